"""Reading a tool call, which each agent describes in its own way."""

import difflib
import json
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import schema

from address_review_comments.agent.events import ToolCalled, ToolStatus
from address_review_comments.agent.output import without_colour

CallReport = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate

_OUTPUT_CHARACTERS = 4000
# Claude puts a command's output in a fence, and Gemini puts it between labelled lines.
_FENCED = re.compile(r"(`{3,})\w*\n(?P<output>.*)\n\1", re.DOTALL)
_GEMINI_START = "Output: "
_GEMINI_FACT = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): [\w, ]+")
_GEMINI_BACKGROUND = "Command moved to background"


@dataclass
class ToolCall:
    """The sum of the reports on one call. Each report holds only what has changed."""

    id: str
    title: str = ""
    kind: str = "other"
    status: ToolStatus = "pending"
    arguments: dict[str, Any] = field(default_factory=dict)
    content: list[Any] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    output: str = ""
    _has_detached: bool = False

    def merge(self, report: CallReport) -> None:
        self.title = report.title or self.title
        # OpenCode asks about a folder outside its own as `other`, whatever the call does there.
        self.kind = self.kind if report.kind in (None, "other") else str(report.kind)
        self.status = report.status or self.status
        self.content = report.content or self.content
        self.paths = [place.path for place in report.locations or []] or self.paths
        self.meta |= report.field_meta or {}
        if isinstance(report.raw_input, dict) and report.raw_input:
            self.arguments = report.raw_input
        if self.command:
            self._take_output(report)

    def _take_output(self, report: CallReport) -> None:
        """Add a command's output, and note a failure that OpenCode or Gemini calls `completed`."""
        meta = report.field_meta or {}
        match meta.get("terminal_output") or meta.get("terminal_output_delta"):  # pi, Codex
            case {"data": str(piece)}:
                self.output += piece
        match report.raw_output:
            case {"metadata": {"exit": status}} if status != 0:  # OpenCode
                self.status = "failed"
        text = "\n".join(filter(None, map(_describe, report.content or [])))
        if text and report.status in ("completed", "failed"):
            fenced = _FENCED.fullmatch(text)
            self.output = fenced["output"] if fenced else self._without_gemini_facts(text)
        self.output = self.output[-_OUTPUT_CHARACTERS:]

    def _without_gemini_facts(self, text: str) -> str:
        lines, facts = text.removeprefix(_GEMINI_START).split("\n"), set()
        while lines and (fact := _GEMINI_FACT.fullmatch(lines[-1])):
            facts.add(fact[1])
            lines.pop()
        self._has_detached = "Background PIDs" in facts or text.startswith(_GEMINI_BACKGROUND)
        if "Process Group PGID" not in facts:
            return text
        if facts & {"Exit Code", "Signal"}:
            self.status = "failed"
        return "\n".join(lines).removeprefix("(empty)")

    def as_event(self) -> ToolCalled:
        title, output = self.title or self.kind, without_colour(self.output).rstrip()
        return ToolCalled(self.id, title, self.status, self.kind, self.command, output)

    @property
    def is_running_command(self) -> bool:
        return bool(self.command) and (self.status == "in_progress" or self._has_detached)

    def only_reads_in(self, folder: Path) -> bool:
        places = [Path(os.path.realpath(path)) for path in self.paths if "\0" not in path]
        inside = [place for place in places if place.is_relative_to(folder.resolve())]
        return self.kind in ("read", "search") and 0 < len(inside) == len(self.paths)

    def is_mcp_tool(self, server: str, tool: str) -> bool:
        """Whether this calls that tool. The model can give a shell call any title or arguments."""
        if self.meta.get("is_mcp_tool_call") is True:  # Codex
            return (self.arguments.get("server"), self.arguments.get("tool")) == (server, tool)
        if isinstance(gemini := self.meta.get("gemini-cli"), dict):
            return gemini.get("mcp") == {"server_name": server, "tool_name": tool}
        claude, opencode = f"mcp__{server}__{tool}", f"{server}_{tool}"
        match self.meta:
            case {"claudeCode": {"toolName": name}}:  # its title changes between versions
                return bool(name == claude)
        return self.kind == "other" and self.title in (claude, opencode)

    @property
    def command(self) -> str | None:
        if self.kind != "execute" or self.meta.get("is_mcp_tool_call"):
            return None
        command = self.arguments.get("command")
        if isinstance(command, list):
            return shlex.join(map(str, command))
        # Gemini gives the command only as the title.
        return command if isinstance(command, str) else self.title or None

    @property
    def detail(self) -> str:
        if self.command:
            return self.command
        if described := "\n".join(filter(None, map(_describe, self.content))):
            return described
        return json.dumps(self.arguments, indent=2, ensure_ascii=False) if self.arguments else ""


def _describe(content: object) -> str:
    match content:
        case schema.FileEditToolCallContent(path=path, old_text=old, new_text=new):
            return "\n".join(
                difflib.unified_diff(_lines(old), _lines(new), path, path, lineterm="")
            )
        case schema.ContentToolCallContent(content=schema.TextContentBlock(text=text)):
            return text
    return ""


def _lines(text: str | None) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
