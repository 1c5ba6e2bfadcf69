"""Which program to start for `--agent NAME|COMMAND`."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from address_review_comments.agent.arguments import (
    claude_session_meta,
    codex_config_with_server,
    codex_variables,
    pi_variables,
)
from address_review_comments.agent.gemini import trust_variables
from address_review_comments.errors import Problem


@dataclass(frozen=True)
class Preset:
    # The command that speaks ACP: the agent itself, or an adapter for it.
    argv: tuple[str, ...]
    # Each program that must be on PATH, with the npm package that holds it.
    needs: Mapping[str, str]
    login: str
    env: Mapping[str, str] = field(default_factory=dict)


# Each name is also the name of the agent's own program.
PRESETS = {
    "claude": Preset(
        ("claude-agent-acp",),
        needs={"claude-agent-acp": "@agentclientprotocol/claude-agent-acp"},
        login="Log in with `claude-agent-acp --cli auth login`",
        env={
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
            # A suggestion, which nobody sees, would cost a whole request after each turn.
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        },
    ),
    "codex": Preset(
        ("codex-acp",),
        needs={"codex-acp": "@agentclientprotocol/codex-acp"},
        login="Log in with `codex-acp cli login`",
    ),
    "opencode": Preset(
        ("opencode", "acp"),
        needs={"opencode": "opencode-ai"},
        login="Log in with `opencode auth login`",
    ),
    "gemini": Preset(
        # Only in debug mode does it report a command's exit status.
        ("gemini", "--acp", "--debug"),
        needs={"gemini": "@google/gemini-cli"},
        login="Run `gemini` and log in with /auth",
    ),
    "pi": Preset(
        ("pi-acp",),
        needs={"pi": "@earendil-works/pi-coding-agent", "pi-acp": "pi-acp"},
        login="Run `pi` and log in with /login",
    ),
}


@dataclass(frozen=True)
class AgentCommand:
    # The preset's name, or None for any other command line.
    name: str | None
    argv: tuple[str, ...]
    # Added to the agent's environment.
    env: Mapping[str, str] = field(default_factory=dict)
    # `_meta` of session/new.
    session_meta: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name or Path(self.argv[0]).name

    @property
    def login_advice(self) -> str:
        return PRESETS[self.name].login if self.name else "Log in as the agent's own manual says"

    def for_folders(self, cwd: Path, checkout: Path, readable: Path) -> "AgentCommand":
        """Adds what an agent must be told at its launch. Most are told in session/new."""
        if self.name != "gemini":
            return self
        argv = (*self.argv, f"--include-directories={readable}")
        return replace(self, argv=argv, env={**self.env, **trust_variables(checkout, cwd)})

    def for_server(self, argv: Sequence[str], env: Mapping[str, str]) -> "AgentCommand":
        """Tells Codex of our tool server at its launch. The others hear of it in session/new."""
        if self.name != "codex":
            return self
        config = codex_config_with_server(self.env["CODEX_CONFIG"], argv, env)
        return replace(self, env={**self.env, "CODEX_CONFIG": config})


def installed_presets() -> list[str]:
    """The agents that the user has, even where the adapter is still to be installed."""
    return [
        name
        for name, preset in PRESETS.items()
        if shutil.which(name) or shutil.which(preset.argv[0])
    ]


def choose_agent(choice: str | None, extra_args: Sequence[str] = ()) -> AgentCommand:
    """The agent that was chosen, or else the only one that is installed."""
    candidates = [choice] if choice else installed_presets()
    if len(candidates) > 1:
        raise Problem(
            f"Several agents are installed ({', '.join(candidates)}), and none is chosen.",
            "Name one with --agent, or set `agent` in your settings.",
        )
    if not candidates:
        raise Problem(
            "No coding agent was found on PATH.",
            f"Install one of {', '.join(PRESETS)}, or give --agent a command that speaks ACP.",
        )
    return resolve_agent(candidates[0], extra_args)


def resolve_agent(choice: str, extra_args: Sequence[str] = ()) -> AgentCommand:
    program, *arguments = _split(choice)
    # `claude --model opus` means the preset; `opencode acp` is a whole command line.
    if program.lower() in PRESETS and not any(word.endswith("acp") for word in arguments):
        return _preset_command(program.lower(), [*arguments, *extra_args])
    found = _find(os.path.expanduser(program))  # noqa: PTH111 - Path would drop a leading ./
    if found is None:
        raise Problem(
            f"The agent {program!r} is neither a preset nor a program that can be run.",
            f"Give --agent one of {', '.join(PRESETS)}, or a command that speaks ACP.",
        )
    return AgentCommand(None, (found, *arguments, *extra_args))


def _split(choice: str) -> list[str]:
    if " " in choice.strip() and _find(choice.strip()):
        return [choice.strip()]
    try:
        words = shlex.split(choice)
    except ValueError as error:
        raise Problem(
            f"The agent's command {choice!r} cannot be read: {str(error).lower()}.",
            "Quote it as you would in a shell.",
        ) from None
    if not words:
        raise Problem("The agent's name is empty.", f"Give --agent one of {', '.join(PRESETS)}.")
    return words


def _preset_command(name: str, arguments: Sequence[str]) -> AgentCommand:
    preset = PRESETS[name]
    missing = {program: package for program, package in preset.needs.items() if not _find(program)}
    found = _find(preset.argv[0])
    if missing or found is None:
        raise Problem(
            f"{name} is installed, but its ACP adapter {preset.argv[0]} is not."
            if _find(name)
            else f"{name} is not installed, or is not on PATH.",
            f"Install it with `npm install -g {' '.join(missing.values())}` (Node 22 or newer).",
        )
    env = dict(preset.env)
    if name == "codex":
        env |= codex_variables(arguments)
    if arguments and name == "pi":
        env |= pi_variables(arguments)
    meta = claude_session_meta(arguments) if name == "claude" else {}
    return AgentCommand(name, (found, *preset.argv[1:], *arguments), env, meta)


def _find(program: str) -> str | None:
    """The program's path, made absolute because the agent is started in another folder."""
    found = shutil.which(program)
    return str(Path(found).absolute()) if found else None
