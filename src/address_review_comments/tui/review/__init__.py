"""The screen on which the user reviews local changes."""

import sys
from pathlib import Path

from address_review_comments.journal.local_reviews import LocalReview
from address_review_comments.local_review.listing import open_reviews


def show_open_reviews(checkout: Path, theme: str | None = None) -> bool:
    """Show each until it has a verdict or is left for later. Returns whether there were any."""
    if reviews := open_reviews(checkout):
        show_reviews(reviews, theme)
    return bool(reviews)


def show_reviews(reviews: list[LocalReview], theme: str | None) -> None:
    from address_review_comments.tui.base import in_browser, require_terminal
    from address_review_comments.tui.review.app import ReviewApp
    from address_review_comments.tui.review.verdict import outcome

    require_terminal("Run it in a terminal, or add --web.")
    app = ReviewApp(reviews, theme)
    app.run()
    if in_browser():  # where stderr is shown once the screen has ended
        print(*(outcome(each.review) for each in app.controllers), file=sys.stderr)
