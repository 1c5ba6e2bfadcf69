"""`self-review`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from address_review_comments.cli.output import json_option, print_json, tell, warn
from address_review_comments.errors import ANSWER_WAS_NO, UsageProblem
from address_review_comments.program import NAME
from address_review_comments.self_review.options import MAX_EXPAND, SelfReviewOptions
from address_review_comments.text import count, one_line, visible

if TYPE_CHECKING:
    from address_review_comments.agent.events import AgentEvent
    from address_review_comments.journal.self_reviews import AgentFinding, SelfReview

_COLOURS = {"critical": "red", "high": "red", "medium": "yellow", "low": "cyan", "info": "blue"}


@click.command("self-review", context_settings={"show_default": True})
@click.option("--staged", is_flag=True, help="Review what is staged.")
@click.option("--from", "from_ref", metavar="A", help="Review what B has added since it left A.")
@click.option("--to", "to_ref", metavar="B", help="The newer end for --from.  [default: HEAD]")
@click.option("--commit", metavar="C", help="Review one commit.")
@click.option("--get", "saved_id", metavar="ID", help="Print a saved review.")
@click.option(
    "--gate",
    type=click.Choice([*_COLOURS, "none"], case_sensitive=False),
    default=SelfReviewOptions.gate,
    help="Exit with 3 on a finding this severe or worse.",
)
@click.option(
    "--expand",
    type=click.IntRange(0, MAX_EXPAND),
    metavar="LINES",
    default=SelfReviewOptions.expand,
    help="Context around each change.",
)
@click.option(
    "--token-budget",
    type=click.IntRange(1),
    metavar="TOKENS",
    default=SelfReviewOptions.token_budget,
    help="A prompt's size. Over it, context shrinks, or the change is sent in parts.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    default=SelfReviewOptions.timeout,
    help="Fail if the review takes longer.",
)
@click.option("--agent", metavar="NAME|COMMAND", help="A preset, or a command that speaks ACP.")
@json_option
@click.argument("agent_args", nargs=-1, metavar="[-- AGENT ARGS]")
def self_review(saved_id: str | None, as_json: bool, **given: Any) -> None:
    """Have your agent review a change, in a private copy.

    With no change named, it takes the one that `review` would show.
    """
    options = SelfReviewOptions(**given)
    if options.agent_args and "--" not in sys.argv:
        raise UsageProblem(
            f"self-review takes no argument such as {options.agent_args[0]!r}.",
            "Name a commit with --commit; the agent's own arguments follow `--`.",
        )
    review = _run(options) if saved_id is None else _load(saved_id, options)
    if as_json:
        print_json(review)
    else:
        _print(review)
    if saved_id is None and not review.passed:
        sys.exit(ANSWER_WAS_NO)


def _run(options: SelfReviewOptions) -> "SelfReview":
    import asyncio

    from address_review_comments.agent.events import ToolCalled
    from address_review_comments.self_review.run import run_self_review

    def show_progress(event: "AgentEvent") -> None:
        if isinstance(event, ToolCalled) and event.status == "completed" and sys.stderr.isatty():
            click.secho(f"  {one_line(event.title)[:76]}", dim=True, err=True)

    if sys.stderr.isatty():
        tell("Reviewing…")
    return asyncio.run(run_self_review(Path.cwd(), options, show_progress))


def _load(saved_id: str, options: SelfReviewOptions) -> "SelfReview":
    from address_review_comments.journal.self_reviews import load_self_review

    if options != SelfReviewOptions():
        raise UsageProblem("--get prints a review as it was saved.", "Drop the other options.")
    return load_self_review(saved_id)


def _print(review: "SelfReview") -> None:
    stats = review.stats
    for finding in review.findings:
        _print_finding(finding, "")
    for finding in review.unplaced_findings:
        _print_finding(finding, " (no such line in this revision)")
    found = count(sum(stats.by_severity.values()), "finding")
    parts = f", read in {stats.parts:,} parts" if stats.parts > 1 else ""
    outcome = "passed" if review.passed else "failed"
    click.echo(
        one_line(
            f"Review {review.id} of {review.change}, by {review.agent}: {found} in "
            f"{count(stats.files_changed, 'changed file')}{parts}."
            + ("" if review.gate == "none" else f" The gate ({review.gate}) {outcome}.")
        )
    )
    if stats.context_lines_sent < stats.context_lines_asked:
        sent = count(stats.context_lines_sent, "line")
        warn([f"Context was cut from {stats.context_lines_asked} to {sent} for the token budget."])
    warn(one_line(f"Left out: {each.file} ({each.why}).") for each in stats.left_out)
    if review.findings:
        tell(f"To keep or drop each finding: {NAME} review --findings {review.id}")


def _print_finding(finding: "AgentFinding", note: str) -> None:
    severity = click.style(f"{finding.severity:<8}", fg=_COLOURS[finding.severity], bold=True)
    click.echo(f"{severity}  {one_line(finding.file)}:{finding.line}{note}")
    indent = " " * 10
    for paragraph in visible(finding.reason).split("\n"):
        click.echo(click.wrap_text(paragraph, initial_indent=indent, subsequent_indent=indent))
    click.echo()
