"""What two review bots say of the refunds pull request, and what the agent makes of it."""

from address_review_comments_mock.github.state import PullRequest
from address_review_comments_mock.scenarios.refunds import EMAILS, GATEWAY, REFUNDS, TESTS, answer
from address_review_comments_mock.world import Step, World, edit, suggestion

COPILOT, CODERABBIT = "copilot-pull-request-reviewer[bot]", "coderabbitai[bot]"
LATE_TEST = """
    def test_too_late(self):
        self.assertRaises(refunds.RefundError, self.refund, {"mug"}, date(2025, 5, 1))
"""
# The file, the line, the comment, why the agent declines it, and the reply.
NOISE = (
    (
        *(EMAILS, "cents // 100", "Floor division drops the cents. Use `/` to keep them."),
        *("Wrong: the rest of that line prints the cents.", "The cents come from `cents % 100`."),
    ),
    (
        *(GATEWAY, "for attempt", "A retry after a timeout may pay the customer twice."),
        *("Wrong: every attempt sends the same key.", "The provider pays once for each key."),
    ),
    (
        *(EMAILS, "def money", "Use `Decimal` for money, to avoid rounding errors."),
        *("Wrong: whole cents do not round.", "Amounts are whole cents, so nothing rounds."),
    ),
    (
        *(REFUNDS, "def is_refundable", "Consider adding a docstring to `is_refundable`."),
        *("True, but not worth doing: it would repeat the name.", "The name says it all."),
    ),
    (
        *(REFUNDS, "age = today", "Subtracting dates ignores time zones."),
        *("Wrong: these are dates, which have no time zone.", "Both are plain dates."),
    ),
    (
        *(REFUNDS, "order.refunded += ", "This update is not thread-safe. Guard it with a lock."),
        *("True, but nothing here uses threads.", "No order is shared between threads."),
    ),
    (
        *(REFUNDS, "class RefundError", "Consider a subclass for each kind of refusal."),
        *("Taste: no caller tells the refusals apart.", "No caller needs to tell them apart."),
    ),
    (
        *(REFUNDS, "def refund(", "Validate that `order` is not None before using it."),
        *("It cannot happen: the parameter is not optional.", "Its type rules that out."),
    ),
    (
        *(REFUNDS, "from datetime", "`date` is imported but never used."),
        *("Wrong: two signatures use it.", "It is used in two signatures."),
    ),
    (
        *(GATEWAY, "raise TimeoutError", "`TimeoutError` is not defined. Import it."),
        *("Wrong: it is a built-in.", "It is built in."),
    ),
    (
        *(GATEWAY, "class Gateway", "Consider making `Gateway` a dataclass."),
        *("Taste, and it would save two lines.", "It is fine as a plain class."),
    ),
    (
        *(GATEWAY, "self.attempts = ", "A negative `attempts` is not rejected."),
        *("True, but it is a constant that we pass ourselves.", "Only our own code sets it."),
    ),
    (
        *(EMAILS, "def refund_email", "Escape `order_id`, to prevent HTML injection."),
        *("Wrong: the email is plain text.", "The email is plain text."),
    ),
    (
        *(TESTS, "import unittest", "Consider pytest's fixtures in place of `setUp`."),
        *("Taste: the project uses unittest.", "The project uses unittest."),
    ),
)


def add_noise(world: World, pull: PullRequest, how_many: int = len(NOISE)) -> None:
    for number, (path, at, body, why, reply) in enumerate(NOISE[:how_many]):
        bot = CODERABBIT if number % 2 else COPILOT
        thread = pull.add_thread(body, author=bot, **world.place(pull, path, at))
        answer(world, thread.id, why, reply)


def add_right_ones(world: World, pull: PullRequest) -> None:
    def fix(
        path: str, at: str, bodies: list[str], why: str, reply: str, message: str, *edits: Step
    ) -> None:
        """Where there are two comments, both bots make the point."""
        first, *repeats = (
            pull.add_thread(body, author=bot, **world.place(pull, path, at)).id
            for body, bot in zip(bodies, (COPILOT, CODERABBIT), strict=False)
        )
        also = {"also_answers": [{"thread_id": each} for each in repeats]} if repeats else {}
        answer(world, first, why, reply, *edits, commit_message=message, **also)
        for each in repeats:
            answer(world, each, why, reply, *edits, commit_message=message)

    last_day = suggestion("    return age.days <= WINDOW_DAYS")
    fix(
        *(REFUNDS, "import os"),
        [f"`os` is imported but never used.\n\n{suggestion()}", "Remove the unused import."],
        *("Right. I took the suggestion as it is.", "", "Drop an unused import"),
        edit(REFUNDS, "import os\n", ""),
    )
    fix(
        *(GATEWAY, "except Exception"),
        ["Catching `Exception` retries programming errors too.", "Avoid this broad `except`."],
        "Right: only a failure of the network is worth another attempt.",
        *("It now retries on `OSError` only.", "Retry only when the network fails"),
        edit(GATEWAY, "except Exception", "except OSError"),
    )
    fix(
        *(REFUNDS, "age.days <"),
        [f"The last day should count too.\n\n{last_day}", "Off by one: day 30 is refused."],
        *("Right: day 30 was refused. I took the suggestion.", "", "Allow the last day"),
        edit(REFUNDS, "age.days < ", "age.days <= "),
    )
    fix(
        *(TESTS, "test_the_whole_order"),
        ["Add a test for a late refund.", "The refusal of a late refund is untested."],
        *("That path had no test.", "Added `test_too_late`.", "Test a late refund"),
        {"append": TESTS, "text": LATE_TEST},
    )
    fix(
        *(REFUNDS, "return amt", ["`amt` is not needed: return the sum."]),
        *("A small, plain improvement.", "", "Return the sum directly"),
        edit(REFUNDS, "amt = sum(", "return sum("),
        edit(REFUNDS, "    return amt\n", ""),
    )
    fix(
        *(REFUNDS, '"too late"', ["This message does not say which order is too old."]),
        *("Fair, and one line.", "It now names the order.", "Name the order that is too old"),
        edit(REFUNDS, '"too late"', 'f"order {order.id} is over {WINDOW_DAYS} days old"'),
    )
    fix(
        *(GATEWAY, "attempts=3", ["Make `attempts` keyword-only, so that calls are clear."]),
        *("No caller passes it by position.", "", "Make attempts keyword-only"),
        edit(GATEWAY, "send, attempts", "send, *, attempts"),
    )
