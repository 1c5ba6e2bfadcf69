"""What a host asks before a tool call of its agent. It must start quickly."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from address_review_comments.errors import Problem
from address_review_comments.guard.advice import Offence, refusal_text, to_the_workspace
from address_review_comments.hosts import RUN_TOOLS
from address_review_comments.journal.activity import (
    ActiveRun,
    active_runs,
    is_run_conversation,
    keep_active,
    note_run_conversation,
)
from address_review_comments.journal.review_bases import record_touch
from address_review_comments.program import NAME

_FOLDER_KEYS = ("workdir", "dir_path")
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+?)\s*$", re.MULTILINE)
_MOST_PLACES = 100
# Only Claude Code asks about reading, so that the hook can allow it in the workspace.
_READING_TOOLS = ("Read", "Grep", "Glob")
_RUN_COMMAND = re.compile(r"""\b(address[-_]review[-_]comments|addrev)['"]? (start|checkpoint)\b""")


class HookCall(NamedTuple):
    # The host's name and its id for the conversation, if it gives one.
    conversation: str | None
    tool: str
    # None for a tool that runs no shell.
    command: str | None
    # Where the command starts.
    folder: Path
    # What the tool reads or edits.
    files: list[Path]
    # Those, the working folder, and the folders that the command names.
    places: list[Path]
    # Whether the user has told the host to plan, and to edit nothing.
    is_planning: bool

    @property
    def is_part_of_a_run(self) -> bool:
        return self.tool.endswith(RUN_TOOLS) or bool(_RUN_COMMAND.search(self.command or ""))

    @property
    def only_reads(self) -> bool:
        return self.tool in _READING_TOOLS


def serve(host: str) -> None:
    payload = sys.stdin.buffer.read()
    try:
        decision = answer(host, payload)
    except Exception as error:
        if not _needs_the_guard(host, payload):
            # On exit status 1 a host shows the message and goes on. 2 would block the call.
            sys.exit(f"Error: {error}")
        why = f"{NAME} refuses this call, since its guard has failed. Tell the user: {error}"
        decision = _decision(host, "deny", why)
    if decision:
        print(decision)


def _needs_the_guard(host: str, payload: bytes) -> bool:
    """Only a conversation that has taken part in a run is stopped by a guard that fails."""
    with suppress(Exception):
        event = json.loads(payload)
        is_reading = event["tool_name"] in _READING_TOOLS
        return not is_reading and is_run_conversation(f"{host} {event['session_id']}")
    return False


def answer(host: str, payload: bytes) -> str | None:
    """The host's JSON for a decision, or None to leave the call to the host's own rules."""
    try:
        call = _read_call(host, payload)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        if runs := _runs_at([Path.cwd()]):
            what = "a call that it cannot read"
            return _decision(
                host, "deny", refusal_text(what, runs[0].artifacts, Offence.UNREADABLE)
            )
        raise Problem(
            f"The hook's input is not a tool call as {host} sends it.",
            "Give it a JSON object with cwd and tool_input.",
        ) from None
    runs = _runs_at(call.places)
    if runs and call.command:
        from address_review_comments.guard.commands import refusal

        if reason := refusal(call.command, runs[0].artifacts):
            return _decision(host, "deny", reason)
    if call.is_part_of_a_run and call.conversation:
        note_run_conversation(call.conversation)
    held = [run for run in runs if run.holds_item]
    if held and (call.conversation is None or is_run_conversation(call.conversation)):
        return _while_holding_an_item(host, call, held)
    if call.conversation and not call.only_reads:
        for place in call.places[:_MOST_PLACES]:
            record_touch(call.conversation, place)
    return None


def _read_call(host: str, payload: bytes) -> HookCall:
    event = json.loads(payload)
    tool, arguments = str(event.get("tool_name")), event["tool_input"]
    cwd = Path(event.get("cwd") or ".").absolute()
    folder = next((cwd / arguments[key] for key in _FOLDER_KEYS if arguments.get(key)), cwd)
    command = arguments.get("command")
    names = [arguments[key] for key in _FILE_KEYS if arguments.get(key)]
    if tool == "apply_patch":
        names += _PATCHED_FILE.findall(command or arguments.get("patchText", ""))
        command = None
    if "\0" in str(folder) + "".join(names):
        raise ValueError("no path can hold a null character")
    files = [folder / os.path.expanduser(name) for name in names]  # noqa: PTH111
    places = [cwd, folder, *files]
    if command is not None and re.search(r"\b(cd|pushd|git)\b", command):
        from address_review_comments.guard.programs import folders_named

        places += folders_named(command, folder)
    conversation = event.get("session_id") and f"{host} {event['session_id']}"
    is_planning = event.get("permission_mode") == "plan"
    places = list(dict.fromkeys(places))
    return HookCall(conversation or None, tool, command, folder, files, places, is_planning)


def _runs_at(places: list[Path]) -> list[ActiveRun]:
    return [
        run
        for run in active_runs()
        if any(run.is_in_checkout(place) or run.is_in_workspace(place) for place in places)
    ]


def _while_holding_an_item(host: str, call: HookCall, runs: list[ActiveRun]) -> str | None:
    """Turn the agent from the checkout to its workspace. A checkout can have several runs."""
    if call.is_part_of_a_run:
        return None
    if call.command:
        from address_review_comments.guard.programs import working_folders

        touched = working_folders(call.command, call.folder)
    else:
        touched = call.files
    for path in () if call.only_reads else touched:
        if owners := [run for run in runs if run.is_in_checkout(path)]:
            relative = Path(os.path.realpath(path)).relative_to(owners[0].checkout)
            same = {run.pull_request: run.workspace / relative for run in owners if run.workspace}
            return _decision(host, "deny", to_the_workspace(same, is_command=bool(call.command)))
    for run in runs:
        if touched and all(map(run.is_in_workspace, touched)):
            keep_active(run)
            if host == "claude" and _may_allow(call):
                return _decision(host, "allow", "It is in the workspace of a review run.")
    return None


def _may_allow(call: HookCall) -> bool:
    """Commands are the user's to allow, and so is an edit in `.git`, which can run one."""
    parts = {part.lower() for file in call.files for part in Path(os.path.realpath(file)).parts}
    return not call.command and (call.only_reads or not (call.is_planning or ".git" in parts))


def _decision(host: str, decision: str, reason: str) -> str:
    if host not in ("claude", "codex"):
        return json.dumps({"decision": decision, "reason": reason})
    output = {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }
    return json.dumps({"hookSpecificOutput": output})
