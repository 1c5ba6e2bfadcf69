"""Shows reviews one after another."""

from address_review_comments.journal.local_reviews import LocalReview
from address_review_comments.local_review.controller import ReviewController
from address_review_comments.tui.base import BaseApp
from address_review_comments.tui.review.screen import ReviewScreen


class ReviewApp(BaseApp[None]):
    TITLE = "Review"
    CSS_PATH = "review.tcss"

    def __init__(self, reviews: list[LocalReview], theme: str | None = None) -> None:
        super().__init__(theme)
        self.controllers = [ReviewController(review) for review in reviews]
        self._to_show = iter(self.controllers)

    def on_mount(self) -> None:
        self._show_next()

    def _show_next(self, _: None = None) -> None:
        if controller := next(self._to_show, None):
            self.push_screen(ReviewScreen(controller), self._show_next)
        else:
            self.exit()
