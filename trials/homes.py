"""A fresh home folder in which a host talks to the scripted model, with a dummy key."""

import json
import os
from pathlib import Path

DUMMY_KEY = "dummy-key-for-the-scripted-model"


def prepare_home(host: str, home: Path, url: str, project: Path) -> dict[str, str]:
    """Write the host's settings, trusting `project`. Returns its whole environment."""
    _write(home / ".gitconfig", "[user]\nname = Trial\nemail = trial@example.com\n")
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
    return env | _HOSTS[host](home, url, project)


def _claude(home: Path, url: str, project: Path) -> dict[str, str]:
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    _write(home / ".claude.json", state)
    # In `auto` mode a second model judges each call, and the scripted one cannot.
    _write(home / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _codex(home: Path, url: str, project: Path) -> dict[str, str]:
    config = f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[projects.{json.dumps(str(project))}]
trust_level = "trusted"
"""
    _write(home / ".codex/config.toml", config)
    # By default a second model judges each request for permission, and the scripted one cannot.
    return {"SCRIPTED_KEY": DUMMY_KEY, "INITIAL_AGENT_MODE": "workspace-write"}


def _opencode(home: Path, url: str, project: Path) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {"scripted": {"tool_call": True}},
    }
    config = {"model": "scripted/scripted", "provider": {"scripted": provider}, "autoupdate": False}
    _write(home / ".config/opencode/opencode.json", config)
    # Offline, npm would retry for over a minute to install what plugins may import.
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_fetch_retries": "0"}


def _gemini(home: Path, url: str, project: Path) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _write(home / ".gemini/settings.json", settings)
    _write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY}


def _pi(home: Path, url: str, project: Path) -> dict[str, str]:
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": DUMMY_KEY,
        "models": [{"id": "scripted"}],
    }
    _write(home / ".pi/agent/models.json", {"providers": {"scripted": provider}})
    settings = {"defaultProvider": "scripted", "defaultModel": "scripted"}
    _write(home / ".pi/agent/settings.json", settings)
    return {"PI_OFFLINE": "1"}


def _write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), "utf-8")


_HOSTS = {"claude": _claude, "codex": _codex, "opencode": _opencode, "gemini": _gemini, "pi": _pi}
