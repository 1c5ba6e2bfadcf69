"""The read-only commands."""

import time
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from address_review_comments.cli.output import json_option, print_json, tell, warn

if TYPE_CHECKING:
    from address_review_comments.reports.scope import Report, Request

_repo = click.option("--repo", metavar="OWNER/NAME", help="The repository, if not this clone's.")
_several = click.argument("pull_requests", metavar="[PR]...", nargs=-1)
_one = click.argument("pull_request", metavar="[PR]", required=False)
_STACK = "With no PR, it covers the current branch's stack."


@click.command(epilog=_STACK)
@_several
@click.option("--mine", is_flag=True, help="All your open pull requests, in every repository.")
@_repo
@json_option
def status(pull_requests: tuple[str, ...], mine: bool, repo: str | None, as_json: bool) -> None:
    """Count what needs an answer; show review decision and CI."""
    from address_review_comments.reports.status import my_status, status

    _show((my_status if mine else status)(_request(pull_requests, repo)), as_json)


@click.command(epilog=_STACK)
@_several
@click.option("--all", "include_done", is_flag=True, help="Add what needs no answer.")
@_repo
@json_option
def triage(
    pull_requests: tuple[str, ...], include_done: bool, repo: str | None, as_json: bool
) -> None:
    """List what needs an answer, most severe first."""
    from address_review_comments.reports.triage import triage

    _show(triage(_request(pull_requests, repo), include_done=include_done), as_json)


@click.command(epilog=_STACK)
@_one
@_repo
@json_option
def ci(pull_request: str | None, repo: str | None, as_json: bool) -> None:
    """Show failed checks, with the log lines that say why."""
    from address_review_comments.reports.ci import ci

    _show(ci(_request([pull_request] if pull_request else [], repo)), as_json)


@click.command(epilog=_STACK)
@_one
@_repo
@json_option
def activity(pull_request: str | None, repo: str | None, as_json: bool) -> None:
    """Show what happened, and whether bots and checks are quiet."""
    from address_review_comments.reports.activity import activity

    _show(activity(_request([pull_request] if pull_request else [], repo)), as_json)


@click.command()
@click.option(
    "--days", type=click.IntRange(1, 365), default=14, show_default=True, help="How far to look."
)
@_repo
@json_option
def late(days: int, repo: str | None, as_json: bool) -> None:
    """List open threads on your recently merged pull requests."""
    from address_review_comments.reports.late import late

    _show(late(_request([], repo), days=days), as_json)


@click.command(epilog=_STACK)
@_several
@_repo
@json_option
def descriptions(pull_requests: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Find empty, untouched and unlinked descriptions."""
    from address_review_comments.reports.descriptions import descriptions

    _show(descriptions(_request(pull_requests, repo)), as_json)


def announce_wait(reason: str, until: float) -> None:
    tell(f"{reason} Waiting {max(1, round(until - time.time()))} s.")


def _request(pull_requests: Sequence[str], repo: str | None) -> "Request":
    from address_review_comments.reports.scope import Request

    return Request(Path.cwd(), pull_requests, repo, announce_wait)


def _show(reading: Coroutine[Any, Any, "Report"], as_json: bool) -> None:
    import asyncio

    report = asyncio.run(reading)
    if as_json:
        print_json(report)
    else:
        from address_review_comments.cli.tables import print_report

        print_report(report)
    warn(report.warnings)
