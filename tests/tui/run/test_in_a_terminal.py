"""The real process in tmux: mock mode, bad input, signals and the terminal itself."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from address_review_comments.program import own_command
from tests.support.basics import addrev, git, require, require_git, wait_until, write
from tests.support.script import FOOTER, fix, replies
from tests.support.terminal import Terminal

READY_TO_SEND = "❯ ⏎ send"


@pytest.fixture(autouse=True)
def tmux():
    require(shutil.which("tmux"), "tmux is not installed")


def run(script, *arguments, env=None):
    command = own_command("42", "--agent", script.command, *arguments)
    return Terminal(command, script.project.clone, env)


def child_of(terminal):
    shell = terminal.tmux("display", "-p", "#{pane_pid}").strip()
    return int(subprocess.check_output(["pgrep", "-P", shell]))


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def test_the_mock_runs_to_its_summary_with_no_token_and_no_git_identity(tmp_path, home):
    (home / ".gitconfig").write_text("[commit]\ngpgsign = true\n")
    git(tmp_path, "init")
    with Terminal(own_command("mock"), tmp_path, size=(80, 24)) as terminal:
        terminal.choose("resolve ★", "Enter")
        terminal.choose("No change to the code", "2", "Enter")
        terminal.choose(READY_TO_SEND, "Enter")
        terminal.wait_for("1 resolved, 1 posted")
        terminal.press("q")
        terminal.wait_for("[exit 0]")
        assert "Pushed 1 commit" in terminal.screen()
    mock = tmp_path / ".mock"
    logged = [json.loads(line) for line in (mock / "actions.jsonl").read_text().splitlines()]
    assert [entry["action"] for entry in logged] == ["resolve", "post"]
    assert git(mock / "repo", "log", "-1", "--format=%s") == "Stop the total at zero"
    assert git(tmp_path, "status", "--porcelain") == ""
    assert not (home / ".local").exists()


def test_the_mock_deletes_only_a_folder_that_it_made(tmp_path):
    write(tmp_path, {".mock/repo/mine.txt": "mine"})
    refused = addrev("mock", "--shell", cwd=tmp_path)
    assert (refused.returncode, "did not make it" in refused.stderr) == (1, True)
    assert (tmp_path / ".mock/repo/mine.txt").exists()

    shutil.rmtree(tmp_path / ".mock")
    for _ in range(2):
        done = addrev("mock", "--shell", cwd=tmp_path, stdin="ls stale || touch stale; gh pr list")
        assert (done.stdout, "gh is disabled" in done.stderr) == ("", True)


def test_the_mocks_shell_has_its_flags_and_every_command_the_repositorys_settings(tmp_path):
    typed = """printf '[repos."acme/shop"]\\nauthor_comments = true' >"$ADDREV_CONFIG"
        addrev doctor --json >doctor.json; addrev fetch 42 --out fetched"""
    addrev("mock", "--shell", "--check", "make it", "--one-review", cwd=tmp_path, stdin=typed)
    listed, request = (
        json.loads((tmp_path / ".mock/repo" / name).read_text())
        for name in ("doctor.json", "fetched/command-request.json")
    )
    values = {each["name"]: each["value"] for each in listed["settings"]}
    assert (values["check"], values["one_review"]) == ("make it", True)
    assert values["author_comments"] and request["include_author_comments"]


@pytest.mark.parametrize(
    ("fault", "said", "status"),
    [
        ("no token", "GH_TOKEN", 1),
        ("unknown pull request", "number", 1),
        ("broken settings", "config.toml cannot be read", 1),
        ("flags that exclude each other", "Drop one", 2),
        ("nothing to address", "--author-comments", 0),
    ],
)
def test_bad_input_gets_its_cause_and_changes_nothing(script, project, home, fault, said, status):
    script.thread(author="me" if fault == "nothing to address" else "reviewer")
    git(project.clone, "switch", "main")
    if fault == "unknown pull request":
        project.pull.number = 41
    elif fault == "broken settings":
        write(home, {".config/address-review-comments/config.toml": "agent = claude"})
    env = {"GH_TOKEN": ""} if fault == "no token" else None
    flags = ["--stack", "--no-commit"] if fault.startswith("flags") else []
    with run(script, *flags, env=env) as terminal:
        terminal.wait_for(f"[exit {status}]")
        assert said in terminal.screen() and "Traceback" not in terminal.screen()
    assert git(project.clone, "branch", "--show-current") == "main"
    assert script.prompts == []


@pytest.mark.parametrize(
    ("arguments", "said", "status"),
    [
        (["42"], "needs a terminal", 1),
        (["fetsh"], "fetch", 2),
        (["attach"], "Nothing waits", 0),
    ],
)
def test_what_cannot_start_says_why(project, arguments, said, status):
    done = addrev(*arguments, cwd=project.clone)
    assert (done.returncode, said in done.stderr, done.stdout) == (status, True, "")


def test_a_burst_of_enters_approves_one_draft_only(script):
    script.thread(fix(reply="First."))
    script.thread(fix("b", reply="Second."))
    with run(script) as terminal:
        terminal.choose("2 ready", *["Enter"] * 20)
        terminal.choose("1 remaining", "6", "Enter")
        terminal.wait_for("[exit 3]")
        assert "1 not posted yet, 1 undecided" in terminal.screen()
        assert "To go on, run: address-review-comments 42 --agent" in terminal.screen()
    assert script.project.github.writes == []


@pytest.mark.parametrize("ending", ["closed terminal", "kill -9"])
def test_a_second_run_is_refused_and_an_ended_one_leaves_no_orphan(script, project, ending):
    thread = script.thread([{"write": "fix.txt", "text": "half\n"}, {"hang": True}], fix("b"))
    with run(script) as terminal:
        terminal.wait_for("Write fix.txt")
        with run(script) as second:
            second.wait_for("Another run is already working on")
        product, agent = child_of(terminal), script.seen("start")[0]["pid"]
        if ending == "kill -9":
            os.kill(product, signal.SIGKILL)
    wait_until(lambda: has_ended(product) and has_ended(agent))
    with run(script) as terminal:
        terminal.choose("resolve ★", "Enter")
        terminal.choose(READY_TO_SEND, "Enter")
        terminal.wait_for("1 resolved")
    # The turn that was cut off is made again, and leaves nothing in the commit.
    assert git(project.remote, "show", "--format=", "--name-only", "feature") == "b"
    assert len(replies(thread)) == 1


def test_a_full_disk_gets_a_clear_message_and_the_next_run_goes_on(script, project):
    require(shutil.which("prlimit"), "prlimit is not installed")
    thread = script.thread(fix())
    with run(script) as terminal:
        terminal.wait_for("resolve ★")
        # From here on no file can grow, which is what a full disk amounts to.
        subprocess.run(["prlimit", f"--pid={child_of(terminal)}", "--fsize=0"], check=True)
        terminal.choose("resolve ★", "Enter")
        terminal.wait_for("[exit 1]")
        assert "disk space" in terminal.screen() and "Traceback" not in terminal.screen()
    assert replies(thread) == []
    with run(script) as terminal:
        terminal.choose("resolve ★", "Enter")
        terminal.wait_for(READY_TO_SEND)
    assert len(script.prompts) == 1


def test_signing_may_ask_for_a_passphrase_and_the_editor_may_take_the_screen(script, project, home):
    require_git(2, 34)
    require(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    key = home / "key"
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", key], check=True
    )
    for name, value in {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": key,
    }.items():
        git(project.clone, "config", name, str(value))
    write(
        home, {"my editor": '#!/bin/sh\nprintf "Your words: "; read words; echo "$words" > "$1"\n'}
    )
    Path(home, "my editor").chmod(0o755)
    thread = script.thread(fix())
    with run(script, env={"EDITOR": f"'{home}/my editor'"}) as terminal:
        terminal.choose("resolve ★", "e")
        terminal.choose("Commit message", "C-o")
        terminal.choose("Your words:", "By hand.", "Enter")
        terminal.choose("Commit message", "C-s")
        terminal.choose("Reply as @me", "Enter")
        terminal.choose("passphrase", "open sesame", "Enter")
        terminal.choose(READY_TO_SEND, "Enter")
        terminal.wait_for("1 resolved")
    assert "SSH SIGNATURE" in git(project.remote, "cat-file", "commit", "feature")
    assert replies(thread) == [f"By hand.\n\nFixed in {project.remote_head()}.{FOOTER}"]


def test_v_and_the_hooks_of_commit_and_push_may_use_the_terminal(script, project, home):
    hooks = project.clone / ".git/hooks"
    programs = {
        home / "editor": 'printf "At $1: "; read -r x; echo "$x" >>"$2"',
        hooks / "prepare-commit-msg": 'exec </dev/tty; printf "Subject? "; read x; echo "$x" >"$1"',
        hooks / "pre-push": 'exec </dev/tty; printf "Really? "; read -r x; [ "$x" = yes ]',
    }
    for path, text in programs.items():
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    script.thread(fix())
    with run(script, env={"EDITOR": str(home / "editor")}) as terminal:
        terminal.choose("resolve ★", "v")
        terminal.choose("At +1:", "# by hand", "Enter")
        terminal.choose("2 files", "1", "Enter")
        terminal.choose("Subject?", "Mine", "Enter")
        terminal.wait_for(READY_TO_SEND)
        assert "Mine" in terminal.screen()
        assert git(project.clone, "status", "--porcelain") == ""
        terminal.choose(READY_TO_SEND, "Enter")
        terminal.choose("Really?", "yes", "Enter")
        terminal.wait_for("1 resolved")
    assert git(project.remote, "log", "-1", "--format=%s", "feature") == "Mine"
    assert git(project.remote, "show", "feature:app.py").endswith("\n# by hand")
