"""What commands share: data goes to stdout, all else to stderr."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from address_review_comments.text import visible

if TYPE_CHECKING:
    from pydantic import BaseModel

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def print_json(result: "BaseModel") -> None:
    import json

    # ASCII escapes keep C1 and bidi controls from reaching a terminal.
    click.echo(json.dumps(result.model_dump(mode="json"), indent=2))


def tell(message: str) -> None:
    click.echo(visible(message), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"{click.style('Warning:', fg='yellow')} {visible(warning)}", err=True)
