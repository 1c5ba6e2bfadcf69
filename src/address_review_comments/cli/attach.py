"""`attach`: the screen for whatever an agent is waiting on."""

import sys
from pathlib import Path

import click

from address_review_comments.cli.output import json_option, tell
from address_review_comments.errors import NothingToDo


@click.command()
@click.option("--web", is_flag=True, help="Show it in a browser.")
@json_option
def attach(web: bool, as_json: bool) -> None:
    """Show whatever waits for you in this repository."""
    from address_review_comments.cli.run import show_and_summarize
    from address_review_comments.git.runner import Git
    from address_review_comments.journal.runs import latest_run
    from address_review_comments.local_review.listing import open_reviews
    from address_review_comments.settings import load_settings
    from address_review_comments.tui.base import in_browser, require_terminal
    from address_review_comments.tui.run.flows import Attached
    from address_review_comments.tui.web import serve_page

    checkout = Git.find(Path.cwd()).root

    def is_over() -> bool:
        run = latest_run(checkout)
        return not open_reviews(checkout) and (run is None or run.is_finished)

    if web and not is_over():
        sys.exit(serve_page(["attach"], tell, is_over))
    if in_browser():
        sys.stdout = sys.stderr  # stdout carries the page, and stderr is shown on it at the end
    theme = load_settings(checkout).theme
    if reviews := open_reviews(checkout):
        from address_review_comments.journal import local_reviews
        from address_review_comments.local_review.answer import answer_of
        from address_review_comments.tui.review.app import show_reviews

        show_reviews(reviews, theme)
        # The one who asked may have left. If not, they still get the verdict.
        for review in (local_reviews.load(each.id) for each in reviews):
            if review.state in ("approved", "changes_requested"):
                click.echo(answer_of(review).markdown, nl=False, err=as_json)
    run = latest_run(checkout)
    if run and not run.is_finished and reviews and in_browser():
        tell("A run is open too: `attach --web` shows it.")  # a page holds one app
    elif run and not run.is_finished:
        require_terminal("Run it in a terminal, or add --web.")
        show_and_summarize(Attached(run), as_json, str(run.pull_request.number))
    elif not reviews:
        raise NothingToDo(
            f"Nothing waits in {checkout}.",
            "Start a run with /address-review-comments in your agent, then attach.",
        )
