"""The commands that agents and hosts call. `start` and `checkpoint` are tools without MCP."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from address_review_comments.cli.output import json_option, print_json
from address_review_comments.errors import ANSWER_WAS_NO
from address_review_comments.footer import UNNAMED_AGENT
from address_review_comments.hosts import AGENT_HOSTS

# Variables that hosts set in the shells they start.
_HOST_VARIABLES = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "OPENCODE": "opencode",
    "GEMINI_CLI": "gemini",
    "PI_CODING_AGENT": "pi",
}
_host = click.option("--host", metavar="NAME", help="The agent's name in the footer of replies.")


@click.command()
@click.argument("pull_request", metavar="[PR]", required=False)
@click.option(
    "--author-comments", is_flag=True, help="Also threads in which only the author wrote."
)
@_host
@json_option
def start(pull_request: str | None, author_comments: bool, host: str | None, as_json: bool) -> None:
    """For an agent: start or resume a run, and get the first thread."""
    import asyncio

    from address_review_comments.journal.waiting import SECONDS_WITHOUT_PROGRESS
    from address_review_comments.run.propose.start_tool import start_workflow

    names = (name for variable, name in _HOST_VARIABLES.items() if os.environ.get(variable))
    host = host or next(names, UNNAMED_AGENT)
    work = start_workflow(Path.cwd(), pull_request, author_comments, host, SECONDS_WITHOUT_PROGRESS)
    print_json(asyncio.run(work))


@click.command()
@click.option("--thread-id", required=True, help="Alone, it goes on waiting for the decision.")
@click.option("--analysis", help="For the user: is the reviewer right, and what was done?")
@click.option("--draft-reply", help="The reply, with no footer.")
@click.option("--recommended-action", metavar="resolve|post")
@click.option("--commit-message", help="If files were changed.")
@click.option("--follow-up-title", help="Propose a follow-up issue in place of a fix.")
@click.option("--follow-up-body")
@click.option("--follow-up-label", "follow_up_labels", multiple=True)
@click.option(
    "--also-answers",
    metavar="JSON",
    default="",
    help="Other items that this change answers, or that are declined: "
    "[{thread_id, draft_reply, recommended_action, declined_because}].",
)
@click.option("--question-for-user", help="Something that only the user knows.")
@click.option(
    "--relies-on",
    metavar="ID",
    multiple=True,
    help="An earlier, unsent draft without which this one is wrong.",
)
@click.option("--pull-request-title", help="Propose a new title.")
@click.option("--pull-request-body", help="Propose a new description, whole.")
@json_option
def checkpoint(as_json: bool, **given: Any) -> None:
    """For an agent: propose a reply, and get the user's decision."""
    import asyncio

    from address_review_comments.journal.waiting import SECONDS_WITHOUT_PROGRESS
    from address_review_comments.run.propose import checkpoint_tool
    from address_review_comments.run.propose.submission import Submission, parse_also_answers

    given["also_answers"] = parse_also_answers(given["also_answers"])
    answer = asyncio.run(checkpoint_tool.checkpoint(Submission(**given), SECONDS_WITHOUT_PROGRESS))
    print_json(answer)
    if answer.action == "abort":
        sys.exit(ANSWER_WAS_NO)


@click.command()
@_host
def mcp(host: str | None) -> None:
    """Serve the MCP tools on stdio."""
    from address_review_comments.tools.server import serve

    serve(host)


@click.command()
@click.argument("host", metavar="HOST", type=click.Choice(AGENT_HOSTS, case_sensitive=False))
def hook(host: str) -> None:
    """The guard: a host runs this before a tool call, given as JSON on stdin."""
    from address_review_comments.hosts.hook import serve

    serve(host)
