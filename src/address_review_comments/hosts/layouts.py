"""Where each host keeps its commands, servers and hooks, and in what form."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from address_review_comments.errors import UsageProblem
from address_review_comments.github.hosts import TOKEN_VARIABLES
from address_review_comments.hosts import RUN_TOOLS
from address_review_comments.hosts.parts import STAMP, JsonEntry, OwnFile, Part, TomlEntry
from address_review_comments.launcher.terminal import TERMINALS
from address_review_comments.paths import STATE_DIR_VARIABLE
from address_review_comments.program import NAME, WORKER_VARIABLE, own_command
from address_review_comments.settings import Values

_COMMANDS = {NAME: "the command", "gh-review-comments": "its alias"}
_DESCRIPTION = "Address a pull request's review threads; you approve every reply"
_HINT = {"argument-hint": "[PR] [--author-comments]"}
_GEMINI_ARTIFACTS = "\nYour file tools cannot reach the artifacts, so read them in the shell.\n"
_SERVER, _GUARD = "the server entry", "the guard"
# Codex starts a server with next to no environment, except for the variables named to it.
_CODEX_VARIABLES = [
    *TOKEN_VARIABLES,
    *("GH_HOST", "GH_REPO", "GH_CONFIG_DIR", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS"),
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY"),
    *(terminal.variable for terminal in TERMINALS),
    *("TMUX_PANE", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID", "WEZTERM_UNIX_SOCKET"),
    *(STATE_DIR_VARIABLE, WORKER_VARIABLE, "ADDREV_CONFIG"),
    *(f"ADDREV_{name.upper()}" for name in Values.model_fields),
]


class HostSetup(NamedTuple):
    parts: list[Part]
    further_steps: list[str]


@dataclass(frozen=True)
class Target:
    """A host, and whether its project's files or the user's own are meant."""

    host: str
    # None for the user's own set-up.
    project: Path | None = None

    def folder(self, in_project: str, for_user: str, moved_by: str = "") -> Path:
        if self.project:
            return self.project / in_project
        return Path(os.environ.get(moved_by) or Path.home() / for_user).absolute()

    def command(self, *arguments: str) -> list[str]:
        """The command that starts us. In a project's shared files it is the name, if on PATH."""
        if self.project and shutil.which(NAME):
            return [NAME, *arguments]
        script = Path(sys.executable).with_name(NAME)
        return [str(script), *arguments] if script.exists() else own_command(*arguments)

    def server(self) -> dict[str, Any]:
        program, *arguments = self.command("mcp", *(["--host", self.host] if self.host else []))
        return {"command": program, "args": arguments}

    def server_entry(self, path: Path, **more: object) -> JsonEntry:
        return JsonEntry(_SERVER, path, ("mcpServers",), self.server() | more)

    def hook_entry(self, path: Path, event: str, tools: str) -> JsonEntry:
        """The guard's entry. It also matches our tools, to learn which conversation is a run's."""
        ours = re.compile(rf"(address[-_]review[-_]comments|addrev)'? hook {self.host}\"")
        hook = {"type": "command", "command": shlex.join(self.command("hook", self.host))}

        def is_ours(group: Any) -> bool:
            # A group to which the user has added hooks of their own is theirs.
            hooks = group.get("hooks") if isinstance(group, dict) else None
            return (
                isinstance(hooks, list) and len(hooks) == 1 and bool(ours.search(json.dumps(hooks)))
            )

        value = {"matcher": f"^({tools}|.*({'|'.join(RUN_TOOLS)}))$", "hooks": [hook]}
        return JsonEntry(_GUARD, path, ("hooks", event), value, is_ours)

    def plugin(self, path: Path) -> OwnFile:
        shared = _read("ask_hook.js").replace("{hook}", json.dumps(self.command("hook", self.host)))
        return OwnFile(_GUARD, path, f"// {STAMP}\n{shared}\n{_read(f'{self.host}.js')}")


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _prompt(arguments: str) -> str:
    return _read("command.md").replace("{arguments}", f"The user's arguments: {arguments}")


def _markdown(fields: dict[str, str], arguments: str = "$ARGUMENTS") -> str:
    fields = {**fields, "description": _DESCRIPTION}
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return f"---\n# {STAMP}\n{front}---\n{_prompt(arguments)}"


def _commands(folder: Path, file: str, content: Callable[[str], str]) -> list[Part]:
    return [
        OwnFile(what, folder / file.format(name), content(name)) for name, what in _COMMANDS.items()
    ]


def _claude(target: Target) -> HostSetup:
    folder = target.folder(".claude", ".claude", "CLAUDE_CONFIG_DIR")
    servers = target.folder("", "", "CLAUDE_CONFIG_DIR")
    reads = [f"Read(//**/{NAME}-*/*/{file})" for file in ("authored.diff", "fetch-response.json")]
    allowed = [*(f"mcp__{NAME}__{tool}" for tool in RUN_TOOLS), *reads]
    fields = _HINT | {"allowed-tools": ", ".join(allowed)}
    approve = ["Claude Code asks once whether to use this project's server: say yes."]
    return HostSetup(
        [
            *_commands(folder / "commands", "{}.md", lambda _: _markdown(fields)),
            target.server_entry(servers / (".mcp.json" if target.project else ".claude.json")),
            target.hook_entry(
                folder / "settings.json",
                "PreToolUse",
                "Bash|Edit|Write|NotebookEdit|Read|Grep|Glob",
            ),
        ],
        [*(approve if target.project else []), f"Restart Claude Code, then type /{NAME} 42."],
    )


def _codex(target: Target) -> HostSetup:
    folder = target.folder(".codex", ".codex", "CODEX_HOME")
    server = target.server() | {
        "startup_timeout_sec": 30,
        # Otherwise its default model has to search for our tools before it can call them.
        "omit_tools_from": ["deferred", "code_mode"],
        "env_vars": _CODEX_VARIABLES,
    }
    return HostSetup(
        [
            *_commands(
                target.folder(".agents", ".agents") / "skills",
                "{}/SKILL.md",
                lambda name: _markdown({"name": name}, "whatever follows this skill's name."),
            ),
            TomlEntry(_SERVER, folder / "config.toml", "mcp_servers", server),
            target.hook_entry(folder / "hooks.json", "PreToolUse", "Bash|apply_patch"),
        ],
        [
            "Restart Codex and trust the new hook (/hooks): until then Codex skips the guard.",
            f"Codex spells the command with $: type ${NAME} 42.",
        ],
    )


def _opencode(target: Target) -> HostSetup:
    top = target.project or target.folder("", ".config", "XDG_CONFIG_HOME") / "opencode"
    folder = top / ".opencode" if target.project else top
    present = [path for path in (top / "opencode.jsonc", top / "opencode.json") if path.is_file()]
    ours = [path for path in present if f'"{NAME}"'.encode() in path.read_bytes()]
    server = {"type": "local", "command": target.command("mcp", "--host", target.host)}
    return HostSetup(
        [
            *_commands(folder / "commands", "{}.md", lambda _: _markdown({})),
            JsonEntry(_SERVER, (*ours, *present, top / "opencode.json")[0], ("mcp",), server),
            target.plugin(folder / "plugins" / f"{NAME}-guard.js"),
        ],
        [
            "With a plugin, OpenCode's next start fetches a package and can take a minute.",
            f"Restart OpenCode, then type /{NAME} 42.",
        ],
    )


def _gemini(target: Target) -> HostSetup:
    folder = target.folder("", "", "GEMINI_CLI_HOME") / ".gemini"
    prompt = tomlkit.string(_prompt("{{args}}") + _GEMINI_ARTIFACTS, multiline=True)
    command = f"# {STAMP}\n" + tomlkit.dumps({"description": _DESCRIPTION, "prompt": prompt})
    # Gemini CLI withholds a variable named like a token unless the entry refers to it.
    tokens = {name: f"${name}" for name in TOKEN_VARIABLES}
    settings = folder / "settings.json"
    return HostSetup(
        [
            *_commands(folder / "commands", "{}.toml", lambda _: command),
            target.server_entry(settings, env=tokens),
            target.hook_entry(settings, "BeforeTool", "run_shell_command|write_file|replace"),
        ],
        [
            "Gemini CLI starts servers only in a folder that you have told it to trust.",
            f"Restart Gemini CLI, then type /{NAME} 42.",
        ],
    )


def _pi(target: Target) -> HostSetup:
    folder = target.folder(".pi", ".pi/agent", "PI_CODING_AGENT_DIR")
    trust = ["pi loads a project's files only once you trust the project: say yes when it asks."]
    return HostSetup(
        [
            *_commands(folder / "prompts", "{}.md", lambda _: _markdown(_HINT)),
            target.server_entry(folder / "mcp.json", exposure="direct"),
            target.plugin(folder / "extensions" / f"{NAME}-guard.ts"),
        ],
        [*(trust if target.project else []), f"Restart pi, then type /{NAME} 42."],
    )


def _editor(target: Target) -> HostSetup:
    if target.project and target.host != "cursor":
        raise UsageProblem(f"{target.host} has no settings per project.", "Leave out --project.")
    settings = (
        Path.home() / "Library/Application Support"
        if sys.platform == "darwin"
        else target.folder("", ".config", "XDG_CONFIG_HOME")
    )
    path = {
        "cursor": target.folder(".cursor", ".cursor") / "mcp.json",
        "windsurf": Path.home() / ".codeium/windsurf/mcp_config.json",
        "claude-desktop": settings / "Claude/claude_desktop_config.json",
    }[target.host]
    return HostSetup(
        [target.server_entry(path)],
        [
            f"Restart {target.host}, then ask its agent to start the review workflow.",
            f"It gets no command and no guard. If no picker opens, run: {NAME} attach",
        ],
    )


def setup_for(target: Target) -> HostSetup:
    hosts = {
        "claude": _claude,
        "codex": _codex,
        "opencode": _opencode,
        "gemini": _gemini,
        "pi": _pi,
    }
    return hosts.get(target.host, _editor)(target)
