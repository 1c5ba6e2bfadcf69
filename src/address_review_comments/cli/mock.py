"""`mock`: the standalone run, on a disposable repository with a local GitHub."""

import shlex
import sys
from pathlib import Path

import click

from address_review_comments.cli.output import json_option, tell
from address_review_comments.cli.run import RUN_OPTIONS, TakesAgentArgs
from address_review_comments.errors import Problem
from address_review_comments.program import ONCE_VARIABLE, own_command


@click.command(cls=TakesAgentArgs, params=[*RUN_OPTIONS])
@click.option(
    "--scenario",
    type=click.Choice(["review", "tour", "typical", "stack", "day"], case_sensitive=False),
    default="review",
    help="Two threads, a guided tour, a typical review, a bot-heavy stack with failing CI, "
    "or an inbox of three pull requests to merge.",
)
@click.option("--shell", is_flag=True, help="Open a shell in the mock, to try the other commands.")
@json_option
def mock(
    scenario: str, shell: bool, as_json: bool, agent_args: list[str] | None, **flags: object
) -> None:
    """Try it on a disposable repository, with no token, network or model.

    It is made afresh in .mock/ here, and does not read your saved settings.
    """
    from address_review_comments.tui.base import require_terminal
    from address_review_comments_mock.demo import FolderInUse, open_demo

    if not shell:
        require_terminal()
    if isinstance(agent := flags["agent"], str) and agent.startswith(("./", "../")):
        flags["agent"] = f"{Path.cwd()}/{agent}"  # the run starts in another folder
    arguments = [*_as_arguments({**flags, "json": as_json or None})]
    arguments += ["--", *agent_args] if agent_args else []
    folder = Path.cwd() / ".mock"
    try:
        with open_demo(folder, scenario) as demo:
            if shell:
                tell("This shell talks to the mock GitHub. Try `addrev status`; `exit` ends it.")
                tell(f"Its settings file is {demo.env['ADDREV_CONFIG']}.")
                sys.exit(demo.run_shell(_as_variables(flags, agent_args)))
            status = demo.run(
                [*own_command(*demo.world.arguments), *arguments], **{ONCE_VARIABLE: "1"}
            )
    except FolderInUse as error:
        raise Problem(f"{error}.", "Run the mock in another folder.") from None
    tell(f"That was a mock, so nothing reached GitHub. Its repository and logs are in {folder}.")
    if status:
        tell("A mock keeps nothing, though. To try leaving and going on, use `mock --shell`.")
    sys.exit(status)


def _as_variables(flags: dict[str, object], agent_args: list[str] | None) -> dict[str, str]:
    given = {**flags, "agent_args": agent_args and shlex.join(agent_args)}
    return {f"ADDREV_{name.upper()}": str(value) for name, value in given.items() if value}


def _as_arguments(flags: dict[str, object]) -> list[str]:
    names = {f"--{name.replace('_', '-')}": value for name, value in flags.items()}
    return [
        name if value is True else f"{name}={value}"
        for name, value in names.items()
        if value is not None
    ]
