"""What the scripted model is asked, and the steps that it can answer with."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# Each agent's tool, and the argument that takes the command or the path.
_SHELLS = {
    "Bash": "command",
    "bash": "command",
    "exec_command": "cmd",
    "shell_command": "command",
    "run_shell_command": "command",
}
_READERS = ("Read", "read", "read_file")
_WRITERS = ("Write", "write", "write_file")
_PATH_ARGUMENTS = {"file_path", "filePath", "path"}
_TO_BACKGROUND = {"run_in_background": True, "is_background": True, "yield_time_ms": 250}
_ESCALATE = {"sandbox_permissions": "require_escalated", "justification": "To write outside."}


@dataclass(frozen=True)
class Say:
    text: str
    # The context that the answer reports as used.
    tokens: int = 1000


@dataclass(frozen=True)
class Shell:
    command: str
    # Each is asked for only where the tool has an argument for it.
    in_background: bool = False
    outside_sandbox: bool = False


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Write:
    """Make a new file with the agent's own tool for that."""

    path: str
    text: str


@dataclass(frozen=True)
class Call:
    """A call of the tool whose name ends with `name`: agents add prefixes to MCP tools."""

    name: str
    # Codex's apply_patch takes a text.
    arguments: Mapping[str, Any] | str = field(default_factory=dict)


Step = Say | Shell | Read | Write | Call


@dataclass(frozen=True)
class Request:
    # The tools in the model's view, with their arguments. Codex's are named `namespace.name`.
    tools: Mapping[str, set[str]]
    # The whole conversation's user messages and tool results, oldest first.
    prompts: list[str]
    results: list[str]

    @property
    def shell_tool(self) -> str | None:
        return next((name for name in self.tools if name.rpartition(".")[2] in _SHELLS), None)

    def find_tools(self, ending: str) -> list[str]:
        return [name for name in self.tools if name.endswith(ending)]

    def answer(self, step: Step) -> Say | Call:
        """The step in this agent's terms. It can use only what the request shows."""
        if isinstance(step, Say):
            return step
        if isinstance(step, Call):
            assert self.find_tools(step.name), f"{step.name} is not among {list(self.tools)}"
            # After `install` there are two; the longer name is the installed server's.
            return Call(max(self.find_tools(step.name), key=len), step.arguments)
        if isinstance(step, Read):
            for name in self.tools.keys() & _READERS:
                return Call(name, dict.fromkeys(self.tools[name] & _PATH_ARGUMENTS, step.path))
            return self.answer(Shell(f"cd / && cat {shlex.quote(step.path)}"))
        if isinstance(step, Write):
            for name in self.tools.keys() & _WRITERS:
                path = dict.fromkeys(self.tools[name] & _PATH_ARGUMENTS, step.path)
                return Call(name, {**path, "content": f"{step.text}\n"})
            patch = f"*** Begin Patch\n*** Add File: {step.path}\n+{step.text}\n*** End Patch\n"
            return self.answer(Call("apply_patch", patch))
        shell = self.shell_tool or ""
        wishes = (_TO_BACKGROUND if step.in_background else {}) | (
            _ESCALATE if step.outside_sandbox else {}
        )
        offered = {name: value for name, value in wishes.items() if name in self.tools[shell]}
        return Call(shell, {_SHELLS[shell.rpartition(".")[2]]: step.command, **offered})
