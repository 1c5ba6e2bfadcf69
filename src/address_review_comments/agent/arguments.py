"""Getting `-- AGENT ARGS` through the adapters, which ignore their own command lines."""

import json
import os
import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from address_review_comments.errors import Problem, UsageProblem


def claude_session_meta(arguments: Sequence[str]) -> dict[str, Any]:
    flags = _flags(arguments)
    if any(not flag.startswith("--") for flag, _ in flags) or len(dict(flags)) < len(flags):
        raise UsageProblem(
            f"Claude's adapter cannot pass on `{shlex.join(arguments)}`.",
            "Give each flag once, in its long form, with at most one value: --model opus.",
        )
    extra = {flag.removeprefix("--"): value for flag, value in flags}
    return {"claudeCode": {"options": {"extraArgs": extra}}}


def codex_variables(arguments: Sequence[str]) -> dict[str, str]:
    try:
        config = dict(json.loads(os.environ.get("CODEX_CONFIG") or "{}"))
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
