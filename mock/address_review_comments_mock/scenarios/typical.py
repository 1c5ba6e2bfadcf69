"""A pull request that two people and two bots have reviewed.

People have made 10 points. Of the bots' 25 comments, 14 are noise, which is the 56% that authors
were found to reject (arXiv 2607.03316), and 4 repeat another's point.
"""

from address_review_comments_mock.github.state import PullRequest
from address_review_comments_mock.scenarios import bot_findings, refunds
from address_review_comments_mock.scenarios.refunds import (
    CAP,
    CAP_TEST,
    EMAILS,
    REFUNDS,
    TESTS,
    answer,
)
from address_review_comments_mock.world import World, edit


def build(world: World) -> None:
    pull = refunds.open_pull_request(world)
    bot_findings.add_right_ones(world, pull)
    bot_findings.add_noise(world, pull)
    for review in (_maria, refunds.print_three_times, _sam):
        review(world, pull)


def _maria(world: World, pull: PullRequest) -> None:
    summary = "Close. Please add a line to the changelog too."
    answer(
        world,
        pull.add_review(summary, author="maria", state="CHANGES_REQUESTED").id,
        "maria asks for this in her review's summary, where there is no thread.",
        "",
        {"append": "CHANGELOG.md", "text": "- Articles can be refunded.\n"},
        commit_message="Mention refunds in the changelog",
    )
    refunds.suggest_two_typos(world, pull)
    body = "Call this twice and we pay out more than we took."
    place = world.place(pull, REFUNDS, "amount = amount_for")
    answer(
        world,
        pull.add_thread(body, author="maria", **place).id,
        "Right: nothing compared the refunds with what was paid. I added that, and a test.",
        "Refunds now stop at what was paid, with a test.",
        edit(REFUNDS, "    gateway.pay_back", f"{CAP}    gateway.pay_back"),
        edit(TESTS, "    def test_one_article", f"{CAP_TEST}    def test_one_article"),
        commit_message="Refund no more than was paid",
    )
    refunds.ask_about_the_window(world, pull)


def _sam(world: World, pull: PullRequest) -> None:
    def thread(path: str, at: str, body: str) -> str:
        return pull.add_thread(body, author="sam", **world.place(pull, path, at)).id

    pull.add_review("", author="sam")
    answer(
        world,
        thread(REFUNDS, "def amount_for", "Is shipping paid back as well?"),
        "A real question. `amount_for` adds up prices, and never reads `shipping`.",
        "No, only the articles' prices; `shipping` is left alone.",
        recommended_action="post",
    )
    answer(
        world,
        thread(EMAILS, "We have paid", "This will need translating before we sell abroad."),
        "Worth doing, but the shop has no translations yet. I propose an issue.",
        "Agreed, but that is too much for this pull request.",
        follow_up_title="Translate the refund email",
        follow_up_body="`refund_email` is in English only.",
    )
