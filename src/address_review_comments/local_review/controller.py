"""A review while it is on a screen. The screen calls this, and never git or the journal."""

from contextlib import AbstractContextManager

from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import LocalReview, Note, ReviewTarget, Verdict
from address_review_comments.local_review.changes import ChangedFile, changed_files
from address_review_comments.local_review.rounds import follow_edits


class ReviewController:
    """Writes each change to the journal at once, and keeps `review` as the journal returned it."""

    def __init__(self, review: LocalReview) -> None:
        self.review = review
        self.is_whole = not self._has_news()
        self.has_more_context = False
        # What the user began to read. An approval of anything else must first show what differs.
        self._read = review

    def showing(self) -> AbstractContextManager[None]:
        return local_reviews.showing(self.review.id)

    def files(self) -> list[ChangedFile]:
        context = 30 if self.has_more_context else 3
        return changed_files(self.review, whole=self.is_whole, context=context)

    def scope_of(self, target: ReviewTarget) -> str:
        """Where the diff starts, in words."""
        if self.is_whole or not target.starts[1:]:
            return target.scope
        return "since you read it" if target.seen_head else f"since round {self.review.round - 1}"

    @property
    def has_earlier_version(self) -> bool:
        """Whether there is a choice between the whole change and what is new."""
        return any(target.starts[1:] for target in self.review.targets)

    @property
    def shows_late_edits(self) -> bool:
        return not self.is_whole and any(target.seen_head for target in self.review.targets)

    def reload(self) -> None:
        """Read the review again: another screen or a new request may have changed it."""
        self.review = local_reviews.load(self.review.id)

    def save(self, note: Note) -> None:
        self.review = local_reviews.put_note(self.review.id, note)

    def keep_typing(self, note: Note | None) -> None:
        """Store what is in the comment box, or with None that the box was closed."""
        local_reviews.change_if_open(self.review.id, being_typed=note)

    def keep_message(self, message: str) -> None:
        """Store the closing words that the user has typed so far."""
        local_reviews.change_if_open(self.review.id, message=message)

    def catch_up(self) -> bool:
        """Turn to the edits that the user has not been shown. False if there are none."""
        if (followed := follow_edits(self._read)) is None:
            return False
        self.review = self._read = followed
        self.is_whole = not self._has_news()
        return True

    def decide(self, verdict: Verdict, message: str) -> None:
        """Record the verdict, unless it would approve edits that the user has not been shown."""
        if verdict != "approved" or not self.catch_up():
            self.review = local_reviews.decide(self.review, verdict, message)

    def _has_news(self) -> bool:
        return any(each.starts[1:] and each.starts[0] != each.head for each in self.review.targets)
