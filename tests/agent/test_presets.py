import subprocess
import sys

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
    command = resolve_agent(" Gemini -m flash ", ["--debug"])
    assert (command.name, command.argv) == ("gemini", (program, "--acp", "-m", "flash", "--debug"))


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
