"""What the one who asked for a review gets back."""

from typing import Literal

from pydantic import Field

from address_review_comments.errors import Problem
from address_review_comments.journal.local_reviews import LocalReview, Note, ReviewTarget, Verdict
from address_review_comments.local_review.rounds import current_head
from address_review_comments.model.base import Model
from address_review_comments.program import NAME
from address_review_comments.text import backticks_around, one_line, visible

_TITLES = {"approved": "Approved", "changes_requested": "Changes requested"}
NOTE_TITLES = {"comment": "Comment (change this)", "ask": "Ask (answer this)"}


class ReviewAnswer(Model):
    verdict: Verdict | Literal["waiting"] = Field(description="`waiting` is never an approval.")
    review_id: str
    markdown: str = Field(description="The user's comments, numbered, each with its code.")
    next_steps: str


def answer_of(review: LocalReview) -> ReviewAnswer:
    if review.state == "failed":
        raise Problem(
            review.message,
            "Have the visualizer write accepted or rejected to $RESULT_PATH, or unset it.",
        )
    if review.state == "open":
        return no_verdict_yet(
            review,
            f'Call request_review again with only review_id="{review.id}" '
            f"(or run `{NAME} review --id {review.id}`) to go on waiting.",
        )
    return ReviewAnswer(
        verdict=review.state,
        review_id=review.id,
        markdown=_markdown(review),
        next_steps=_next_steps(review),
    )


def no_verdict_yet(review: LocalReview, next_steps: str) -> ReviewAnswer:
    return ReviewAnswer(
        verdict="waiting",
        review_id=review.id,
        markdown="# No verdict yet\n\nThe review is still open, and nothing is approved.\n",
        next_steps=next_steps,
    )


def _markdown(review: LocalReview) -> str:
    parts = [f"# {_TITLES[review.state]}", visible(review.message)]
    parts += [
        f"{one_line(str(target.checkout))} has changed since; the verdict does not cover that."
        for target in review.targets
        if _has_moved_on(target)
    ]
    for number, note in enumerate(review.kept_notes, 1):
        parts += _note(number, note, full_path=len(review.targets) > 1)
    return "\n\n".join(filter(None, parts)) + "\n"


def _note(number: int, note: Note, *, full_path: bool) -> list[str]:
    place = note.place
    where = f"{one_line(str(place.checkout))}/{place.location}" if full_path else place.location
    facts = [
        "removed lines, numbered as they were" if place.side == "old" else None,
        "the whole file" if place.lines is None else None,
        note.severity,
    ]
    heading = f"## {number}. {NOTE_TITLES[note.kind]}: {_code_span(where)}"
    code = "\n".join(place.code)
    fence = backticks_around(code)
    return [
        heading + "".join(f" ({fact})" for fact in facts if fact),
        f"{fence}diff\n{code}\n{fence}" if code else "",
        visible(note.body.strip()),
    ]


def _next_steps(review: LocalReview) -> str:
    if review.state == "approved":
        if review.kept_notes:
            return "Approved. Act on the comments and answer the asks; no new review is needed."
        return "Approved. Go on with your task."
    if not review.kept_notes and not review.message:
        return "Not approved, and no reason was given. Ask the user what to change."
    return (
        "Make the change that each comment asks for, and answer each ask. Then request a review "
        "of the same paths again, with an answer for each number (`answers`, or --answer N=TEXT)."
    )


def _has_moved_on(target: ReviewTarget) -> bool:
    try:
        return current_head(target) != target.head
    except Problem:
        return True


def _code_span(text: str) -> str:
    ticks = backticks_around(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
