"""`install` and `uninstall`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from address_review_comments.cli.output import json_option, print_json, tell, warn
from address_review_comments.hosts import ALL_HOSTS
from address_review_comments.program import NAME
from address_review_comments.text import one_line

if TYPE_CHECKING:
    from address_review_comments.hosts.install import Outcome
    from address_review_comments.hosts.layouts import Target

_project_option = click.option(
    "--project", is_flag=True, help="In this project's files, instead of your own."
)


@click.command()
@click.argument(
    "host", metavar="HOST", type=click.Choice([*ALL_HOSTS, "mcp-json"], case_sensitive=False)
)
@_project_option
@json_option
def install(host: str, project: bool, as_json: bool) -> None:
    """Set up the slash command, the server and the guard in an agent host.

    HOST is claude, codex, opencode, gemini or pi. cursor, windsurf and claude-desktop get the
    server entry alone, and mcp-json prints it for any other.
    """
    from address_review_comments.hosts import install as setup

    if host == "mcp-json":
        click.echo(json.dumps({"mcpServers": {NAME: _target("", project).server()}}, indent=2))
    else:
        outcome = setup.install(_target(host, project))
        _report(outcome, as_json, f"Nothing to change: {host} is set up already.")


@click.command()
@click.argument("host", metavar="HOST", type=click.Choice(ALL_HOSTS, case_sensitive=False))
@_project_option
@json_option
def uninstall(host: str, project: bool, as_json: bool) -> None:
    """Take out of a host's files what install put there."""
    from address_review_comments.hosts import install as setup

    where = "this project's" if project else "your own"
    outcome = setup.uninstall(_target(host, project))
    _report(outcome, as_json, f"Nothing to change: {where} {host} files hold nothing of ours.")


def _target(host: str, project: bool) -> "Target":
    from address_review_comments.git.runner import Git
    from address_review_comments.hosts.layouts import Target

    if not project:
        return Target(host)
    return Target(host, Path(Git(Path.cwd()).ask("rev-parse", "--show-toplevel") or Path.cwd()))


def _report(outcome: "Outcome", as_json: bool, when_unchanged: str) -> None:
    if as_json:
        print_json(outcome)
        return
    for change in outcome.changes:
        click.echo(one_line(f"{change.action.capitalize():8}{change.what:18}{change.path}"))
    if not outcome.changes:
        click.echo(when_unchanged)
    warn(outcome.warnings)
    if outcome.further_steps:
        tell("\n" + "\n".join(outcome.further_steps))
