"""The standalone run."""

import asyncio
import importlib
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from address_review_comments.cli.output import json_option, tell
from address_review_comments.errors import ANSWER_WAS_NO, UsageProblem
from address_review_comments.program import NAME, ONCE_VARIABLE
from address_review_comments.text import visible

if TYPE_CHECKING:
    from address_review_comments.tui.run.app import Flow, RunApp

_COLOURS = {"good": "green", "warning": "yellow"}


class TakesAgentArgs(click.Command):
    """What follows `--` belongs to the agent, and arrives as `agent_args`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        left_over = super().parse_args(ctx, args[:split])
        ctx.params["agent_args"] = args[split + 1 :] or None
        return left_over


def _flag(name: str, help: str) -> click.Option:
    return click.Option([name], is_flag=True, default=None, help=help)


RUN_OPTIONS = [
    click.Option(
        ["--agent"],
        metavar="NAME|COMMAND",
        help="claude, codex, opencode, gemini, pi, none, or any command that speaks ACP.",
    ),
    click.Option(
        ["--jobs"], type=int, metavar="N", help="How many agents draft at once; 1 by default."
    ),
    click.Option(["--check"], metavar="COMMAND", help="Run this on each change before you see it."),
    _flag("--one-review", "Send it all at the end, in one push and one review. The default."),
    click.Option(
        ["--commits"],
        type=click.Choice(["each", "one", "fixup"], case_sensitive=False),
        help="A commit for each draft (the default), one for all, or fixup! commits.",
    ),
    click.Option(
        ["--update"],
        type=click.Choice(["merge", "rebase"], case_sensitive=False),
        help="How the base branch is brought in: by a merge (the default), or a rebase.",
    ),
    _flag("--watch", "Stay on the pull request, and draft whatever arrives."),
    _flag("--author-comments", "Include threads in which only the author has written."),
    _flag(
        "--push-first",
        "Send each answer that needs no push a moment after you approve it. The rest wait for p.",
    ),
    _flag("--no-commit", "Push nothing: write the approved changes into your checkout."),
    _flag("--stack", "Work through the stack's open pull requests from the bottom."),
]


@click.command(cls=TakesAgentArgs, params=[*RUN_OPTIONS], hidden=True)
@click.argument("pull_request", metavar="[PR]", required=False)
@click.option("--mine", is_flag=True, help="The inbox: all your open pull requests.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository, if the remotes do not name it.")
@json_option
def run(pull_request: str | None, mine: bool, as_json: bool, **flags: object) -> None:
    """Answer a pull request's review threads. It resumes an unfinished run."""
    from address_review_comments.git.runner import Git
    from address_review_comments.tui.base import require_terminal

    if mine and (pull_request or flags["stack"]):
        other = "pull request" if pull_request else "--stack"
        raise UsageProblem(f"--mine takes no {other}.", "Give one or the other.")
    folder = Path.cwd() if mine else Git.find(Path.cwd()).root
    require_terminal("Run it in one. A script can use `fetch`, and an agent `start`.")
    arguments = shlex.join(sys.argv[1:])

    async def flow(app: "RunApp") -> None:
        # Loaded behind the first paint, and off the thread that draws.
        if mine:
            app.show_status("Opening the inbox…")
        await asyncio.to_thread(importlib.import_module, "address_review_comments.tui.inbox.flow")
        from address_review_comments.tui.inbox.flow import Mine, run_or_inbox

        if mine:
            await Mine(folder, flags, arguments)(app)
        else:
            await run_or_inbox(app, folder, pull_request, flags, arguments)

    show_and_summarize(flow, as_json, arguments)


def show_and_summarize(flow: "Flow", as_json: bool, arguments: str) -> None:
    """`arguments` are those that resume the run."""
    from address_review_comments.tui.hangup import forgiving_screen
    from address_review_comments.tui.run.app import RunApp

    app = RunApp(flow)
    try:
        with forgiving_screen():
            app.run()
    finally:
        _print_summaries(app, as_json, arguments)
    if status := exit_status(app):
        sys.exit(status)


def exit_status(app: "RunApp") -> int:
    if app.was_page_closed:  # only a Send that was cut short is a failure: a new tab goes on
        return int(any(summary.is_partly_sent for summary in app.summaries))
    if app.was_cancelled or any(summary.aborted for summary in app.summaries):
        return ANSWER_WAS_NO
    return int(bool(app.return_code) or not all(summary.is_complete for summary in app.summaries))


def _print_summaries(app: "RunApp", as_json: bool, arguments: str) -> None:
    if app.summaries:
        from address_review_comments.cli.output import print_json
        from address_review_comments.run.summary import Summaries, summary_lines

        if as_json:
            print_json(Summaries(pull_requests=app.summaries))
        for number, summary in enumerate([] if as_json else app.summaries):
            if number:
                click.echo()
            for tone, text in summary_lines(summary):
                click.secho(visible(text), fg=_COLOURS.get(tone), bold=tone == "heading")
        is_complete = all(summary.is_complete for summary in app.summaries)
        if not (as_json or is_complete or ONCE_VARIABLE in os.environ):
            click.echo(visible(f"To go on, run: {NAME} {arguments}".rstrip()))
    for note in app.notes:
        tell(note)
