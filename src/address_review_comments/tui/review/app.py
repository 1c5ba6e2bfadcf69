"""Shows reviews one after another."""

import sys

from address_review_comments.journal.local_reviews import LocalReview
from address_review_comments.local_review.controller import ReviewController
from address_review_comments.tui.base import BaseApp, in_browser, require_terminal
from address_review_comments.tui.review.screen import ReviewScreen
from address_review_comments.tui.review.verdict import outcome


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


def show_reviews(reviews: list[LocalReview], theme: str | None) -> None:
    """Show each review until it has a verdict or is left for later."""
    require_terminal("Run it in a terminal, or add --web.")
    app = ReviewApp(reviews, theme)
    app.run()
    if in_browser():  # where stderr is shown once the screen has ended
        print(*(outcome(each.review) for each in app.controllers), file=sys.stderr)
