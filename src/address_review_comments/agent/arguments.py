"""Getting our settings and `-- AGENT ARGS` through the adapters, which ignore their arguments."""

import json
import os
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.program import WORKER_SERVER

# Each of these can act after the turn has ended, or outside the folder that the user is shown.
_CLAUDE_TOOLS_OFF = ["Monitor", "ScheduleWakeup", "CronCreate", "Workflow", "EnterWorktree"]
_CODEX_SETTINGS = {
    # Otherwise our tool is deferred, out of the model's view.
    "features.code_mode.direct_only_tool_namespaces": [f"mcp__{WORKER_SERVER}"],
    # Debian's login shell resets PATH, which drops the guard's programs.
    "allow_login_shell": False,
    # Goals and other agents go on after the turn.
    "features.goals": False,
    "agents.enabled": False,
}


def claude_session_meta(arguments: Sequence[str]) -> dict[str, Any]:
    flags = _flags(arguments)
    if any(not flag.startswith("--") for flag, _ in flags) or len(dict(flags)) < len(flags):
        raise UsageProblem(
            f"Claude's adapter cannot pass on `{shlex.join(arguments)}`.",
            "Give each flag once, in its long form, with at most one value: --model opus.",
        )
    extra = {flag.removeprefix("--"): value for flag, value in flags}
    return {"claudeCode": {"options": {"extraArgs": extra, "disallowedTools": _CLAUDE_TOOLS_OFF}}}


def codex_variables(arguments: Sequence[str]) -> dict[str, str]:
    try:
        config = _CODEX_SETTINGS | dict(json.loads(os.environ.get("CODEX_CONFIG") or "{}"))
    except (ValueError, TypeError):
        raise Problem("CODEX_CONFIG is not a JSON object.", "Correct it or unset it.") from None
    for flag, value in _flags(arguments):
        if flag in ("-m", "--model") and value:
            config["model"] = value
        elif flag in ("-c", "--config") and value and "=" in value:
            key, _, written = value.partition("=")
            config[key.strip()] = _toml_value(written.strip())
        else:
            raise UsageProblem(
                f"Codex's adapter cannot pass on `{flag}`.", "Use --model NAME or -c KEY=VALUE."
            )
    return {"CODEX_CONFIG": json.dumps(config, default=str)}


def codex_config_with_server(config: str, argv: Sequence[str], env: Mapping[str, str]) -> str:
    """CODEX_CONFIG with our server. One that comes by ACP is dropped if it takes 10 s to start."""
    server = {"command": argv[0], "args": argv[1:], "env": env}
    # Unless it is required, the first turn begins without it.
    waiting = {"startup_timeout_sec": 60, "required": True}
    return json.dumps(json.loads(config) | {f"mcp_servers.{WORKER_SERVER}": server | waiting})


def pi_variables(arguments: Sequence[str]) -> dict[str, str]:
    return {
        "PI_ACP_PI_COMMAND": str(Path(__file__).with_name("pi.sh")),
        "ADDREV_PI_PROGRAM": os.environ.get("PI_ACP_PI_COMMAND", "pi"),
        "ADDREV_PI_ARGUMENTS": shlex.join(arguments),
    }


def _flags(arguments: Sequence[str]) -> list[tuple[str, str | None]]:
    flags: list[tuple[str, str | None]] = []
    for word in arguments:
        if not word.startswith("-") and flags and flags[-1][1] is None:
            flags[-1] = (flags[-1][0], word)
        else:
            flag, equals, value = word.partition("=")
            flags.append((flag, value if equals else None))
    return flags


def _toml_value(written: str) -> object:
    """As Codex reads it: TOML, or else a bare string."""
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except tomllib.TOMLDecodeError:
        return written
