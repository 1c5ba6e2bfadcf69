"""`review`, `waiting` and `branch`: the commands for local changes that need no agent."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from address_review_comments.cli.output import json_option, print_json, tell
from address_review_comments.errors import ANSWER_WAS_NO
from address_review_comments.text import count, one_line

if TYPE_CHECKING:
    from address_review_comments.journal.local_reviews import LocalReview
    from address_review_comments.local_review.answer import ReviewAnswer


def _numbered(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Read each `--answer N=TEXT`."""
    if any("=" not in answer for answer in given):
        raise click.BadParameter('write it as N=TEXT, as in --answer "2=It is cached".')
    return {answer.partition("=")[0]: answer.partition("=")[2] for answer in given}


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH[@BASE]]...")
@click.option("-m", "--summary", default="", metavar="SUMMARY", help="What changed, and why.")
@click.option("--worktrees", is_flag=True, help="Add every worktree of each repository.")
@click.option("--look-at", multiple=True, metavar="'FILE:LINE WHY'", help="A place to look at.")
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="N=TEXT",
    callback=_numbered,
    help="Answer comment N of the round before.",
)
@click.option("--findings", metavar="ID", help="Keep or drop the findings of a self-review.")
@click.option("--id", "review_id", metavar="ID", help="Go on with a review that is open.")
@click.option("--web", is_flag=True, help="Show it in a browser.")
@json_option
def review(
    paths: tuple[str, ...],
    summary: str,
    worktrees: bool,
    look_at: tuple[str, ...],
    answers: dict[str, str],
    findings: str | None,
    review_id: str | None,
    web: bool,
    as_json: bool,
) -> None:
    """Review local changes like a pull request, and print the comments.

    BASE is a revision, or a range A..B or A...B. Without it: what changed since the agent started,
    else since HEAD, else since the default branch. Exits 0 if approved, else 3.
    """
    from address_review_comments.journal import local_reviews
    from address_review_comments.local_review.findings import open_findings
    from address_review_comments.local_review.rounds import open_review
    from address_review_comments.tui.web import require_web

    describes_one = any((paths, summary, worktrees, look_at, answers))
    if sum((describes_one, findings is not None, review_id is not None)) > 1:
        raise click.UsageError("--findings and --id each name a review, so give nothing else.")
    if web:
        require_web()
    if review_id is not None:
        opened = local_reviews.load(review_id)
    elif findings is not None:
        opened = open_findings(findings)
    else:
        opened = open_review(
            Path.cwd(),
            paths,
            worktrees=worktrees,
            summary=summary,
            look_at=look_at,
            answers=answers,
        )
    answer = _get_answer(opened, web=web, is_new_request=review_id is None)
    if as_json:
        print_json(answer)
    else:
        click.echo(answer.markdown, nl=False)
    sys.exit(0 if answer.verdict == "approved" else ANSWER_WAS_NO)


def _get_answer(review: "LocalReview", *, web: bool, is_new_request: bool) -> "ReviewAnswer":
    from address_review_comments.journal import local_reviews
    from address_review_comments.local_review.answer import answer_of, no_verdict_yet
    from address_review_comments.local_review.request import deliver, how_to_open, reopen_if_edited
    from address_review_comments.tui.base import has_terminal

    if not web and not has_terminal():
        return _ask_the_user(review, is_new_request=is_new_request)
    review = reopen_if_edited(review) or review
    if review.state == "open":
        _show(review, web=web)
        review = local_reviews.load(review.id)
    if review.state == "open":
        answer = no_verdict_yet(review, f"To go on, run {how_to_open(review)}.")
        tell(answer.next_steps)
        return answer
    # A pane that was opened with --id only shows the review. The agent that asked gets the verdict.
    return deliver(review) if is_new_request else answer_of(review)


def _show(review: "LocalReview", *, web: bool) -> None:
    from address_review_comments.journal import local_reviews, reviewed_code
    from address_review_comments.local_review.targets import restore_code
    from address_review_comments.local_review.visualizer import run_visualizer
    from address_review_comments.settings import load_settings
    from address_review_comments.tui.base import in_browser
    from address_review_comments.tui.review.app import show_reviews
    from address_review_comments.tui.web import serve_page

    settings = load_settings(None)
    if not restore_code(review):
        raise reviewed_code.gone(review.id)

    def is_decided() -> bool:
        return local_reviews.load(review.id).state != "open"

    if web:
        if serve_page(["review", "--id", review.id], tell, is_decided) == 1:
            sys.exit(1)  # the cause has been told
    elif settings.visualizer and not review.findings_id and not in_browser():
        run_visualizer(review, settings.visualizer)
    else:
        show_reviews([review], settings.theme)


def _ask_the_user(review: "LocalReview", *, is_new_request: bool) -> "ReviewAnswer":
    """Open the screen somewhere else and wait: with no terminal, an agent is running this."""
    import asyncio

    from address_review_comments.journal.waiting import SECONDS_WITH_PROGRESS
    from address_review_comments.local_review.request import how_to_open, present, wait_for_verdict

    if is_new_request and not present(review):
        tell(f"Waiting for the user's review. To give it, run {how_to_open(review)}.")
    answer = asyncio.run(wait_for_verdict(review, SECONDS_WITH_PROGRESS))
    tell(answer.next_steps)
    return answer


@click.command()
@json_option
def waiting(as_json: bool) -> None:
    """List the open reviews and checkpoints of all repositories."""
    from address_review_comments.local_review.listing import find_waiting

    found = find_waiting()
    if as_json:
        print_json(found)
        return
    lines = []
    for review in found.reviews:
        facts = [
            f"round {review.round}" if review.round > 1 else "",
            count(review.unsent_comments, "unsent comment") if review.unsent_comments else "",
            review.summary.partition("\n")[0][:80],
        ]
        where = ", ".join(map(str, review.checkouts))
        lines.append("  ".join(filter(None, ["review    ", where, review.id, *facts])))
    lines += [
        f"checkpoint  {each.checkout}  {each.pull_request}  {each.location}  @{each.reviewer}"
        for each in found.checkpoints
    ]
    lines += [f"in browser  {page.folder}  {page.address}" for page in found.pages]
    for line in lines or ["Nothing is waiting."]:
        click.echo(one_line(line))
    if found.reviews or found.checkpoints:
        click.echo("To open one, run `address-review-comments attach` in its folder.", err=True)


@click.command()
@click.argument("name")
@click.option("--base", metavar="REF", help="Where it starts.  [default: the default branch]")
@json_option
def branch(name: str, base: str | None, as_json: bool) -> None:
    """Start a new branch, and switch to it."""
    from address_review_comments.git.branches import start_branch
    from address_review_comments.git.runner import Git

    opened = start_branch(Git.find(Path.cwd()), name, base)
    if as_json:
        print_json(opened)
    else:
        start = f"{opened.base_ref} ({opened.commit[:10]})"
        click.echo(one_line(f"On the new branch {opened.branch}, from {start}."))
