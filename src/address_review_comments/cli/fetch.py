"""`fetch`: write a review's artifacts, and change nothing else."""

import gc
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from address_review_comments.cli.output import json_option, print_json, tell, warn
from address_review_comments.cli.reports import announce_wait


@click.command()
@click.argument("pull_request", metavar="[PR]", required=False)
@click.option(
    "--author-comments",
    is_flag=True,
    default=None,
    help="Include threads in which only the author has written.",
)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write here, not in a private temporary folder.",
)
@click.option("--repo", metavar="OWNER/NAME", help="The repository, if the remotes do not name it.")
@json_option
def fetch(
    pull_request: str | None,
    author_comments: bool | None,
    out: Path | None,
    repo: str | None,
    as_json: bool,
) -> None:
    """Write a pull request's review to four files, and print their folder."""
    click.get_current_context().with_resource(_lean_process())
    import asyncio

    from address_review_comments.git.runner import Git
    from address_review_comments.github.finding import settings_here
    from address_review_comments.run.fetch.intake import take_in
    from address_review_comments.text import count

    git = Git.find(Path.cwd())
    settings = settings_here(git, {"author_comments": author_comments, "repo": repo}, pull_request)
    warn(settings.warnings)
    intake = asyncio.run(
        take_in(
            git,
            settings,
            pull_request,
            arguments=shlex.join(sys.argv[2:]),
            out=out and out.expanduser(),
            on_wait=announce_wait,
        )
    )
    warn(intake.warnings)
    fetched = intake.summary()
    threads = count(fetched.threads, "unresolved thread")
    tell(f"{fetched.repository}#{fetched.pull_request_number}: {threads} to address.")
    if fetched.author_only_threads:
        notes = count(fetched.author_only_threads, "thread")
        tell(f"Left out: {notes} in which only the author has written (see --author-comments).")
    if as_json:
        print_json(fetched)
    else:
        click.echo(fetched.artifacts)


@contextmanager
def _lean_process() -> Iterator[None]:
    # All that a fetch loads and reads is needed to its end, so a search for garbage finds none.
    gc.disable()
    # pydantic would look through every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Where Pygments can be imported, httpx loads it and rich for a command line of its own.
    hides_pygments = sys.modules.setdefault("pygments", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if hides_pygments:
            del sys.modules["pygments"]
        gc.freeze()
        gc.enable()
