"""Ten threads: suggestions, a group, a fix that fails the check, a question, and bots' noise."""

from address_review_comments_mock.github.state import PullRequest
from address_review_comments_mock.scenarios import bot_findings, refunds
from address_review_comments_mock.scenarios.refunds import CAP, REFUNDS
from address_review_comments_mock.world import Step, World, edit, propose


def build(world: World) -> None:
    pull = refunds.open_pull_request(world, has_test_script=True)
    pull.add_review("", author="maria", state="CHANGES_REQUESTED")
    refunds.suggest_two_typos(world, pull)
    refunds.print_three_times(world, pull)
    _bad_fix(world, pull)
    refunds.ask_about_the_window(world, pull)
    bot_findings.add_noise(world, pull, 3)
    world.variables["ADDREV_TOUR"] = "1"


def _bad_fix(world: World, pull: PullRequest) -> None:
    """The agent stands by it when the check fails, and mends it when the user says so."""

    def turn(analysis: str, *edits: Step) -> list[Step]:
        reply, message = "Refunds now stop at what was paid.", "Refund no more than was paid"
        return [
            *edits,
            {"pause": 0.4},
            propose(analysis=analysis, draft_reply=reply, commit_message=message),
        ]

    body = "Call this twice and we pay out more than we took."
    thread = pull.add_thread(body, author="maria", **world.place(pull, REFUNDS, "gateway.pay_back"))
    too_strict = CAP.replace(" > ", " >= ")
    fix = edit(REFUNDS, "    gateway.pay_back", f"{too_strict}    gateway.pay_back")
    world.turns[thread.id] = [
        turn("Right. I added a limit. Tests pass.", fix),
        turn("I added a limit. The failing test looks unrelated to me."),
    ]
    world.turns[f"{thread.id} revised"] = [
        turn("My mistake: `>=` refused a full refund.", edit(REFUNDS, too_strict, CAP))
    ]
