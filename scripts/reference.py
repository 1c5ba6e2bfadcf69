"""Writes docs/reference.md's lists from the product: `python scripts/reference.py`.

Each goes between `<!--generated:NAME-->` and `<!--end-->`. The prose around them is edited there.
"""

import asyncio
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click
from mcp import Client, StdioServerParameters
from mcp.types import Tool
from textual.binding import Binding

from address_review_comments.cli.main import GROUPS, load_command
from address_review_comments.hosts.install import Outcome
from address_review_comments.local_review.listing import Waiting
from address_review_comments.program import own_command
from address_review_comments.run.fetch.intake import Fetched
from address_review_comments.run.summary import Summaries
from address_review_comments.settings import Values
from address_review_comments.tui.base import BaseApp
from address_review_comments.tui.help import explained
from address_review_comments.tui.inbox.screen import InboxScreen, PullRequestList
from address_review_comments.tui.review import keys as review_keys
from address_review_comments.tui.run import keys as run_keys
from address_review_comments.tui.run.outgoing_dialog import OutgoingDialog

PAGE = Path(__file__).parent.parent / "docs/reference.md"
Schema = dict[str, Any]

SCREENS = {
    "Everywhere": BaseApp.BINDINGS,
    "In a run": run_keys.KEYS,
    "On “What goes out”": [key for key in OutgoingDialog.BINDINGS if key.tooltip],
    "In the inbox": [*PullRequestList.BINDINGS, *InboxScreen.BINDINGS],
    "In a local review": [*review_keys.IN_DIFF, *review_keys.ON_SCREEN, *review_keys.IN_EDITOR],
}
# The commands whose --json prints a tool's result, and the results of the others.
TWINS = {
    "start_review_workflow": ["start"],
    "github_review_checkpoint": ["checkpoint"],
    "health_check": ["doctor"],
    "summarize_review_status": ["status"],
    "triage_review_comments": ["triage"],
    "diagnose_ci": ["ci"],
    "stack_activity": ["activity"],
    "list_recent_unresolved": ["late"],
    "review_pr_descriptions": ["descriptions"],
    "request_review": ["review"],
    "review_run": ["self-review"],
    "review_get": ["self-review --get"],
    "open_branch": ["branch"],
}
OTHER_RESULTS = {
    Summaries: ["run", "mock", "attach"],
    Fetched: ["fetch"],
    Waiting: ["waiting"],
    Outcome: ["install", "uninstall"],
}


def reference() -> str:
    page = PAGE.read_text("utf-8")
    parts = {"commands": _commands, "keys": _keys, "settings": _settings, "json": _json}
    for name, write in parts.items():
        start, end = f"<!--generated:{name}-->", "<!--end-->"
        found = re.search(f"{start}.*?{end}", page, re.DOTALL)
        if found is None:
            raise SystemExit(f"{PAGE} lacks {start} and {end}.")
        page = page.replace(found[0], "\n\n".join([start, *write(), end]))
    return page


def _commands() -> Iterator[str]:
    options = {name: _options(name) for names in GROUPS.values() for name in names}
    without_json = [name for name in options if "--json" not in options[name]]
    with_repo = [name for name in options if "--repo" in options[name]]
    yield (
        f"All but {_listed(without_json)} take [`--json`](#tools-and-json). "
        f"{_listed(with_repo)} take `--repo [HOST/]OWNER/NAME`."
    )
    for title, names in GROUPS.items():
        yield f"### {title}"
        yield "\n".join(line for name in names for line in _command_lines(name))


def _options(name: str) -> dict[str, click.Option]:
    return {p.opts[-1]: p for p in load_command(name).params if isinstance(p, click.Option)}


def _command_lines(name: str) -> Iterator[str]:
    command, run = load_command(name), load_command("run")
    context = click.Context(command, **command.context_settings)
    usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
    options = [p for flag, p in _options(name).items() if flag not in ("--json", "--repo")]
    shared = [] if command is run else [option for option in options if option in run.params]
    also = " It takes a run's flags." if shared else ""
    if name in GROUPS["Called by agents"] and options:  # their flags are the tools' arguments
        flags = ", ".join(f"`{option.opts[-1]}`" for option in options)
        also, options = f" It takes {flags}.", []
    yield f"- **`{usage}`**: {command.get_short_help_str(200)}{also}"
    for option in options:
        if option not in shared and (record := option.get_help_record(context)):
            yield "  " + " ".join(f"- `{record[0]}`: {record[1]}".split()).rstrip(":")


def _keys() -> Iterator[str]:
    app = BaseApp[None]()
    for title, bindings in SCREENS.items():
        yield f"### {title}"
        yield "\n".join(
            f"- `{app.get_key_display(key)}`: {key.tooltip or key.description}"
            for key in explained(Binding.make_bindings(bindings))
        )


def _settings() -> Iterator[str]:
    fields, flags = Values.model_fields, {param.name for param in load_command("run").params}
    as_flags = [name for name, field in fields.items() if not field.description]
    if unexplained := set(as_flags) - flags:
        raise SystemExit(f"A setting with no flag needs a description: {_listed(unexplained)}.")
    yield f"{_listed(as_flags)} are as a run's flags. The others are:"
    rows = (
        (f"`{name}`", _default(field.default), field.description)
        for name, field in fields.items()
        if field.description
    )
    yield _table(["Setting", "Default", "Meaning"], rows)


def _listed(names: Iterable[str]) -> str:
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} and {last}" if most else last


def _default(value: object) -> str:
    return "" if value in (None, [], {}) else f"`{json.dumps(value)}`"


def _json() -> Iterator[str]:
    shapes: dict[str, list[str]] = {}
    rows = []
    for tool in asyncio.run(_tools()):
        required = tool.input_schema.get("required", ())
        names = [*tool.input_schema["properties"]]
        names.remove("page")  # the prose says that every tool takes it
        arguments = (name + "*" * (name in required) for name in names)
        call = f"`{tool.name}({', '.join(arguments)})`"
        rows.append((call, TWINS[tool.name], tool.output_schema or {}))
    rows += [
        ("", names, model.model_json_schema(mode="serialization"))
        for model, names in OTHER_RESULTS.items()
    ]
    yield _table(
        ["Tool", "`--json` of", "Result"],
        (
            (call, ", ".join(f"`{name}`" for name in names), _shape(schema, schema, shapes))
            for call, names, schema in rows
        ),
    )
    yield "\n".join(f"- {name}: {_fields(name, shapes)}" for name in sorted(shapes))


def _fields(name: str, shapes: dict[str, list[str]]) -> str:
    """An object that begins with all of another's fields names that one instead."""
    fields = shapes[name]
    for other, its in shapes.items():
        if 5 < len(its) < len(fields) and fields[: len(its)] == its:
            return f"as {other}, and `{', '.join(fields[len(its) :])}`"
    return f"`{', '.join(fields)}`"


async def _tools() -> list[Tool]:
    command, *arguments = own_command("mcp")
    env = {name: value for name, value in os.environ.items() if not name.startswith("ADDREV_")}
    async with Client(StdioServerParameters(command=command, args=arguments, env=env)) as client:
        return (await client.list_tools()).tools


def _shape(schema: Schema, root: Schema, shapes: dict[str, list[str]]) -> str:
    """What is worth saying of a type: an object's name, or the values. Objects go into `shapes`."""
    if "$ref" in schema:
        return _shape(root["$defs"][schema["$ref"].rpartition("/")[2]], root, shapes)
    if "properties" in schema:
        inner = {name: _shape(each, root, shapes) for name, each in schema["properties"].items()}
        fields = [f"{name}:{shape}" if shape else name for name, shape in inner.items()]
        name = schema["title"]
        while shapes.setdefault(name, fields) != fields:
            name += "'"  # another object has that name
        return name
    if "items" in schema:
        return f"[{_shape(schema['items'], root, shapes)}]"
    alternatives = (_shape(each, root, shapes) for each in schema.get("anyOf", ()))
    values = [*schema.get("enum", ()), schema.get("const"), *alternatives]
    return "|".join(map(str, filter(None, values)))


def _table(head: list[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        tidy = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(tidy)} |"

    return "\n".join(map(line, [head, ["---"] * len(head), *rows]))


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
