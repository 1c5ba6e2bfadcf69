"""`doctor`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from address_review_comments.cli.output import json_option, print_json
from address_review_comments.program import NAME
from address_review_comments.text import one_line

if TYPE_CHECKING:
    from address_review_comments.doctor import Health

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


@click.command()
@click.option(
    "--agent",
    metavar="NAME|COMMAND",
    help="Also start this agent, and see whether it is logged in and starts our server.",
)
@json_option
def doctor(agent: str | None, as_json: bool) -> None:
    """Check git, the token, the agents, what install wrote and the settings."""
    import asyncio

    from address_review_comments.doctor import examine

    if agent and sys.stderr.isatty():
        click.echo("Starting the agent, which can take half a minute…", err=True)
    health = asyncio.run(examine(Path.cwd(), agent))
    (print_json if as_json else _print)(health)
    sys.exit(0 if health.ok else 1)


def _print(health: "Health") -> None:
    click.secho(f"{NAME} {health.version}", bold=True)
    for check in health.checks:
        mark, colour = _MARKS[check.status]
        click.echo(f"{click.style(mark, fg=colour)} {check.name:15} {one_line(check.detail)}")
        if check.hint:
            click.echo(f"{'':18}{one_line(check.hint)}")
    if health.settings:
        click.secho("\nSettings", bold=True)
    for setting in health.settings:
        value = "unset" if setting.value is None else json.dumps(setting.value, ensure_ascii=False)
        source = click.style(f"({one_line(setting.source)})", dim=True)
        click.echo(f"  {setting.name:16}{one_line(value):7} {source}")
