"""The entry point: finds the command, and is the one place that prints an error."""

import gc
import importlib
import io
import os
import sys
from typing import TYPE_CHECKING

import click

from address_review_comments.errors import as_problem
from address_review_comments.program import NAME
from address_review_comments.text import visible

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# By who uses them: each command's module in this package. Its function has the command's name.
GROUPS = {
    "Answering a review": {"run": "run", "mock": "mock", "attach": "attach", "fetch": "fetch"},
    "Reports": dict.fromkeys(
        ("status", "triage", "ci", "activity", "late", "descriptions"), "reports"
    ),
    "Local changes": {
        "review": "local",
        "self-review": "self_review",
        "waiting": "local",
        "branch": "local",
    },
    "Set-up": {"doctor": "doctor", "install": "hosts", "uninstall": "hosts"},
    "Called by agents": dict.fromkeys(("start", "checkpoint", "mcp", "hook"), "for_agents"),
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}


def load_command(name: str) -> click.Command:
    module = importlib.import_module(f"{__package__}.{COMMANDS[name]}")
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first.lower() in COMMANDS:
            args = [first.lower(), *args[1:]]
        elif ctx.resilient_parsing:  # a shell is completing
            args = args and ["run", *args]
        elif first.replace("-", "").isalpha() and not first.startswith("-"):
            raise click.NoSuchCommand(first, possibilities=list(COMMANDS), ctx=ctx)
        elif first not in ("-h", "--help", "--version"):
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        run = load_command("run")
        of_run = run.shell_complete(click.Context(run), incomplete)
        return [
            *(each for each in of_run if each.value != "--help"),
            *super().shell_complete(ctx, incomplete),
        ]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            with formatter.section(title):
                # With a limit, click would cut each line at the terminal's edge.
                formatter.write_dl(
                    [(f"{name:12}", load_command(name).get_short_help_str(200)) for name in names]
                )
        with formatter.section("Options of a run"):
            params = [*load_command("run").params, *self.get_params(ctx)]
            records = (
                each.get_help_record(ctx) for each in params if isinstance(each, click.Option)
            )
            formatter.write_dl(list(filter(None, records)))


@click.group(
    cls=Commands,
    options_metavar="[PR] [OPTIONS] [-- AGENT ARGS]",
    subcommand_metavar="| COMMAND",
    epilog="\b\nFor completion, put this in ~/.bashrc (with zsh_source, in ~/.zshrc):\n"
    '  eval "$(_ADDREV_COMPLETE=bash_source addrev)"',
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name=NAME)
def commands() -> None:
    """Your coding agent answers a pull request's review threads; you approve every reply.

    \b
    addrev [PR]                   a run, on 42, #42, a URL or this branch's PR
    addrev mock --scenario tour   try it, with no token, network or model
    """


def main() -> None:
    # By default, a tenth of the time to start goes into searching new modules for garbage.
    gc.set_threshold(10_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        commands(prog_name="addrev" if "_ADDREV_COMPLETE" in os.environ else NAME)
    except Exception as error:
        if sys.flags.dev_mode:
            sys.__excepthook__(type(error), error, error.__traceback__)
        problem = as_problem(error)
        label = click.style("Error: ", fg="red") if problem.exit_status else ""
        click.echo(label + visible(problem.cause), err=True)
        click.echo(visible(problem.hint), err=True)
        sys.exit(problem.exit_status)
