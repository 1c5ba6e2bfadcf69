"""What the scripted model is asked, and the steps that it can answer with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# Each host's shell tool, with the arguments that run a command.
_SHELL_TOOLS: dict[str, Callable[[str], dict[str, Any]]] = {
    "Bash": lambda command: {"command": command},
    "bash": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command},
    "run_shell_command": lambda command: {"command": command},
}


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Call:
    """A call of the tool whose name ends with `name`: hosts add prefixes to MCP tools."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    # The names of the tools on offer; Codex's have the form `namespace.name`.
    tools: list[str]
    # The whole conversation's user messages and tool results, oldest first.
    prompts: list[str]
    results: list[str]

    @property
    def shell_tool(self) -> str | None:
        return next((name for name in self.tools if name in _SHELL_TOOLS), None)

    def find_tool(self, ending: str) -> str | None:
        return next((name for name in self.tools if name.endswith(ending)), None)

    def answer(self, step: Say | Shell | Call) -> Say | Call:
        """The step in this host's terms."""
        if isinstance(step, Say):
            return step
        if isinstance(step, Shell):
            assert self.shell_tool is not None
            return Call(self.shell_tool, _SHELL_TOOLS[self.shell_tool](step.command))
        name = self.find_tool(step.name)
        return Call(name, step.arguments) if name else Say(f"I have no tool named {step.name}.")


Step = Say | Shell | Call | Callable[[Request], Say | Shell | Call]
