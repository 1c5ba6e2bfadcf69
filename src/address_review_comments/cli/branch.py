from pathlib import Path

import click

from address_review_comments.cli.output import json_option, print_json
from address_review_comments.text import one_line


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
