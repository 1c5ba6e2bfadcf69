"""Everything that waits for the user, in all repositories."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from address_review_comments.journal import local_reviews
from address_review_comments.journal.pages import served_pages
from address_review_comments.journal.runs import OpenCheckpoint, waiting_checkpoints
from address_review_comments.local_review.targets import restore_code
from address_review_comments.model.base import Model


class OpenReview(Model):
    id: str
    checkouts: list[Path]
    summary: str
    round: int
    unsent_comments: int
    requested_at: datetime


class OpenPage(Model):
    address: str = Field(description="It opens only in a browser that has shown this page before.")
    folder: Path


class Waiting(Model):
    reviews: list[OpenReview]
    checkpoints: list[OpenCheckpoint]
    pages: list[OpenPage]


def open_reviews(checkout: Path | None = None) -> list[local_reviews.LocalReview]:
    return [
        review
        for review in local_reviews.still_open()
        if checkout in (None, *(target.checkout for target in review.targets))
        and restore_code(review)
    ]


def find_waiting() -> Waiting:
    return Waiting(
        reviews=[
            OpenReview(
                id=review.id,
                checkouts=[target.checkout for target in review.targets],
                summary=review.summary,
                round=review.round,
                unsent_comments=review.unsent_comments,
                requested_at=datetime.fromtimestamp(round(review.created_at), UTC),
            )
            for review in open_reviews()
        ],
        checkpoints=waiting_checkpoints(),
        pages=[OpenPage(address=page.address, folder=page.folder) for page in served_pages()],
    )
