"""The agent's side of a review: bring it to the user, and wait for the verdict."""

import asyncio

from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import LocalReview
from address_review_comments.journal.waiting import Undecided, wait_for_user
from address_review_comments.launcher.browser import bring_to_user
from address_review_comments.local_review.answer import ReviewAnswer, answer_of, no_verdict_yet
from address_review_comments.local_review.rounds import follow_edits
from address_review_comments.local_review.visualizer import start_visualizer
from address_review_comments.program import NAME
from address_review_comments.settings import load_settings


def present(review: LocalReview) -> bool:
    """Open the review where the user is. False if it needs them, and no screen could be opened."""
    if review.state != "open" or local_reviews.is_showing(review.id):
        return True
    settings = load_settings(None)
    if settings.visualizer and not review.findings_id:
        start_visualizer(review, settings.visualizer)
        return True
    folder = review.targets[0].checkout
    return bring_to_user(["review", "--id", review.id], folder, settings.terminal)


def how_to_open(review: LocalReview) -> str:
    return f"`{NAME} attach` (or `attach --web`) in {review.targets[0].checkout}"


async def wait_for_verdict(
    review: LocalReview, seconds: float, *, is_first_call: bool = False
) -> ReviewAnswer:
    def decided() -> LocalReview | None:
        now = local_reviews.load(review.id)
        if reopened := reopen_if_edited(now):
            present(now := reopened)
        return None if now.state == "open" else now

    outcome = await wait_for_user(
        decided,
        seconds,
        is_on_screen=lambda: local_reviews.is_showing(review.id),
        asked_at=review.created_at,
        is_first_call=is_first_call,
    )
    if not isinstance(outcome, Undecided):
        return await asyncio.to_thread(deliver, outcome)
    go_on = answer_of(review).next_steps
    resume = f"When they say that they are done: {go_on}"
    steps = outcome.steps(review.targets[0].checkout, go_on=go_on, resume=resume)
    return no_verdict_yet(review, " ".join(steps))


def reopen_if_edited(review: LocalReview) -> LocalReview | None:
    """Withdraw an approval if the files changed between the key press and its delivery."""
    return follow_edits(review) if review.state == "approved" and not review.is_delivered else None


def deliver(review: LocalReview) -> ReviewAnswer:
    """Hand the verdict over. After this, asking for the same change again opens a new review."""
    if review.state != "open":
        local_reviews.change(review.id, lambda _: {"is_delivered": True})
    return answer_of(review)
