import json
import shutil
import sys

import pytest

from address_review_comments.errors import Problem
from address_review_comments.launcher.terminal import open_in_terminal
from address_review_comments.program import own_command
from tests.support.basics import require, wait_until
from tests.support.terminal import Terminal

REPORT = (
    "import json, os, sys; "
    "json.dump([os.getcwd(), sys.argv[1:], dict(os.environ)], open('new', 'w')); "
    "os.rename('new', 'report')"
)
ODD = "it's #(touch hit) $(touch hit) {command};"


@pytest.fixture
def in_tmux(tmp_path, monkeypatch):
    require(shutil.which("tmux"), "needs tmux")

    def enter(size=(120, 36)):
        terminal = Terminal(["cat"], tmp_path, size=size)
        monkeypatch.setenv("TMUX", f"{terminal.socket},0,0")
        monkeypatch.setenv("TMUX_PANE", "%0")
        return terminal

    return enter


def report_in(folder):
    wait_until((folder / "report").exists)
    return json.loads((folder / "report").read_text())


def test_the_pane_gets_our_folder_and_settings_but_no_token(in_tmux, tmp_path, monkeypatch):
    folder = tmp_path / ODD
    folder.mkdir()
    with in_tmux() as terminal:
        monkeypatch.setenv("ADDREV_THEME", ODD)
        monkeypatch.setenv("GH_TOKEN", "secret")
        argv = [sys.executable, "-c", REPORT, ODD]
        assert open_in_terminal(argv, folder, None)
        cwd, arguments, env = report_in(folder)
        wait_until(lambda: terminal.tmux("list-panes").count("\n") == 1)

    assert (cwd, arguments) == (str(folder), [ODD])
    assert env["ADDREV_THEME"] == ODD
    assert "GH_TOKEN" not in env
    assert not list(tmp_path.rglob("hit"))


@pytest.mark.parametrize(("url", "token"), [("", "the-panes"), ("http://127.0.0.1:1/", None)])
def test_the_panes_own_token_goes_to_no_other_github(in_tmux, tmp_path, monkeypatch, url, token):
    monkeypatch.setenv("GH_TOKEN", "the-panes")
    with in_tmux():
        monkeypatch.setenv("GITHUB_GRAPHQL_URL", url)
        open_in_terminal([sys.executable, "-c", REPORT], tmp_path, None)
        assert report_in(tmp_path)[2].get("GH_TOKEN") == token


@pytest.mark.parametrize(("size", "zoomed"), [((100, 30), "1"), ((220, 50), "0")])
def test_the_pane_is_focused_and_big_enough(in_tmux, tmp_path, size, zoomed):
    with in_tmux(size) as terminal:
        open_in_terminal(["cat"], tmp_path, None)
        shown = terminal.tmux("display", "-p", "#{pane_id} #{window_zoomed_flag} #{pane_width}")
    pane, is_zoomed, width = shown.split()
    assert (pane, is_zoomed) == ("%1", zoomed)
    assert int(width) >= 100


def test_a_failure_stays_readable_until_a_key_is_pressed(in_tmux, tmp_path):
    with in_tmux() as terminal:
        open_in_terminal(["sh", "-c", "echo No token. >&2; exit 1"], tmp_path, None)
        terminal.wait_for("Press any key")
        assert "No token." in terminal.screen()
        terminal.press("x")
        wait_until(lambda: terminal.tmux("list-panes").count("\n") == 1)


@pytest.mark.parametrize("template", ["env {command}", "env", "sh -c 'exec {command}'"])
def test_the_terminal_setting_opens_any_other_program(tmp_path, template, capfd):
    argv = [sys.executable, "-c", f"print('noise'); {REPORT}", ODD]
    assert open_in_terminal(argv, tmp_path, template)
    assert report_in(tmp_path)[1] == [ODD]
    assert capfd.readouterr().out == ""


def test_without_a_working_terminal_nothing_opens(tmp_path, monkeypatch):
    assert not open_in_terminal(["true"], tmp_path, None)
    assert not open_in_terminal(["true"], tmp_path, "no-such-terminal {command}")
    monkeypatch.setenv("TMUX", f"{tmp_path}/gone,0,0")
    assert not open_in_terminal(["true"], tmp_path, None)


def test_a_broken_terminal_setting_is_named(tmp_path):
    with pytest.raises(Problem, match="terminal setting cannot be read: no closing quotation"):
        open_in_terminal(["true"], tmp_path, "xterm -e '{command}")


def test_in_the_mocks_shell_a_checkpoint_opens_the_picker_in_a_pane(tmp_path):
    require(shutil.which("tmux"), "needs tmux")
    thread = "addrev start | grep -o 'PRRT_[^\")]*' | head -1"
    proposal = "--analysis Checked --draft-reply 'As it should be.' --recommended-action post"
    env = {"SHELL": "/bin/sh", "GH_TOKEN": "the-users-own"}
    with Terminal(own_command("mock", "--shell"), tmp_path, env) as terminal:
        terminal.wait_for("This shell talks to the mock")
        terminal.type(f"addrev checkpoint --thread-id $({thread}) {proposal}\n")
        terminal.wait_for("❯ 2 post")
