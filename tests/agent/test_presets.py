import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from address_review_comments.agent.presets import installed_presets, resolve_agent
from address_review_comments.errors import Problem


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(*names):
        for name in names:
            (tmp_path / name).touch(0o755)
        return str(tmp_path / names[0])

    return install


def test_a_preset_is_found_in_any_letter_case_with_its_arguments(install):
    program = install("gemini")
    command = resolve_agent(" Gemini -m flash ", ["-y"])
    assert command.name == "gemini"
    assert command.argv == (program, "--acp", "--debug", "-m", "flash", "-y")


def test_any_command_line_is_taken_as_written(install):
    program = install("opencode")
    command = resolve_agent("opencode acp 'a b'")
    assert (command.name, command.argv) == (None, (program, "acp", "a b"))


@pytest.mark.parametrize("typed", ["./my agent", "'./my agent'", "'~/my agent'"])
def test_a_path_works_from_any_folder(install, tmp_path, monkeypatch, typed):
    program = install("my agent")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert resolve_agent(typed).argv == (program,)


def test_an_agent_without_its_adapter_counts_as_installed_and_gets_the_command(install):
    install("claude", "codex-acp")
    assert installed_presets() == ["claude", "codex"]
    with pytest.raises(Problem) as raised:
        resolve_agent("claude")
    assert raised.value.cause == "claude is installed, but its ACP adapter claude-agent-acp is not."
    assert "`npm install -g @agentclientprotocol/claude-agent-acp`" in raised.value.hint


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("pi", "npm install -g @earendil-works/pi-coding-agent pi-acp"),
        ("cluade", "neither a preset nor a program"),
        ("  ", "empty"),
        ("agent 'open", "no closing quotation"),
    ],
)
def test_a_choice_that_cannot_run_says_why(install, choice, message):
    with pytest.raises(Problem, match=message):
        resolve_agent(choice)


def test_presets_and_events_load_without_the_protocol_library():
    program = (
        "import sys, address_review_comments.agent.presets, address_review_comments.agent.events;"
        "sys.exit('acp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_claudes_arguments_travel_in_the_session(install):
    install("claude-agent-acp")
    command = resolve_agent("claude", ["--model", "opus", "--verbose", "--effort=low"])
    extra = {"model": "opus", "verbose": None, "effort": "low"}
    assert command.session_meta["claudeCode"]["options"]["extraArgs"] == extra


def test_claude_gets_no_way_to_work_after_its_turn(install, monkeypatch):
    install("claude-agent-acp")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "0")
    command = resolve_agent("claude")
    assert command.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] == "1"
    assert "ENABLE_TOOL_SEARCH" not in command.env
    tools_off = command.session_meta["claudeCode"]["options"]["disallowedTools"]
    assert {"Monitor", "ScheduleWakeup"} <= set(tools_off)


def test_codexs_arguments_join_its_configuration(install, monkeypatch):
    install("codex-acp")
    monkeypatch.setenv("CODEX_CONFIG", '{"model": "old", "kept": 1}')
    command = resolve_agent("codex", ["-m", "new", "-c", "a.b=true", "--config=c=high"])
    config = {"model": "new", "kept": 1, "a.b": True, "c": "high"}
    config["features.code_mode.direct_only_tool_namespaces"] = ["mcp__addrev_checkpoint"]
    assert json.loads(command.env["CODEX_CONFIG"]).items() >= config.items()
    launched = json.loads(command.for_server(["ours", "mcp"], {"A": "1"}).env["CODEX_CONFIG"])
    server = launched["mcp_servers.addrev_checkpoint"]
    assert (server["command"], server["args"], server["env"]) == ("ours", ["mcp"], {"A": "1"})
    assert server["startup_timeout_sec"] > 10 and launched["kept"] == 1


def test_pis_arguments_reach_it_untouched_by_the_shell(install):
    Path(install("pi", "pi-acp")).write_text('#!/bin/sh\nprintf "[%s]" "$@"\n')
    env = resolve_agent("pi", ["--name", "it's $HOME"]).env
    printed = subprocess.check_output([env["PI_ACP_PI_COMMAND"], "rpc"], env=os.environ | env)
    assert printed == b"[rpc][--name][it's $HOME]"


@pytest.mark.parametrize("choice", ["claude -c", "claude --add-dir a b", "codex --oss"])
def test_an_argument_that_the_adapter_would_drop_is_refused(install, choice):
    install("claude-agent-acp", "codex-acp")
    with pytest.raises(Problem, match="adapter cannot pass on"):
        resolve_agent(choice)
