"""Hooks run as under `git commit`: they may print, be stopped, and use the terminal."""

import os
import shutil
import signal
import sys

import pytest

from address_review_comments.git.commits import commit_tree
from address_review_comments.git.hooks import HookWatch
from tests.support.basics import require, wait_until
from tests.support.terminal import Terminal

# Commits from a thread, as a run does, and says when it lends the terminal.
COMMIT = """
import contextlib, os, pathlib, sys
from concurrent.futures import ThreadPoolExecutor
from address_review_comments.git.commits import Git, HookWatch, commit_tree

@contextlib.contextmanager
def lend():
    print("[lent]")
    yield
    print("[back]")

pathlib.Path("../pid").write_text(str(os.getpid()))
git = Git(pathlib.Path.cwd(), lend)
made = ThreadPoolExecutor().submit(commit_tree, git, sys.argv[1], "Fix", HookWatch()).result()
print("Committed." if made.ok else "The commit was stopped." if made.was_stopped else made)
print("Read:", input())
"""
FIX = "echo fixed >fix.txt"


def commit_fix(clone, watch=None):
    return commit_tree(clone.runner, clone.tree(FIX), "Fix", watch or HookWatch())


def is_running(pid_file):
    state = os.popen(f"ps -o stat= -p {int(pid_file.read_text())}").read().strip()
    return state[:1] not in ("", "Z")


def in_a_terminal(clone):
    require(shutil.which("tmux"), "tmux is not installed")
    return Terminal([sys.executable, "-c", COMMIT, clone.tree(FIX)], clone.root)


def test_a_failing_hook_sees_the_files_and_its_output_comes_back_as_plain_text(clone):
    clone.hook("pre-commit", "printf '\\033[31mlint:\\033[0m\\n'; cat fix.txt; exit 1")
    head = clone.head
    assert (commit_fix(clone), clone.head) == ((False, False, "lint:\nfixed"), head)


def test_output_shows_while_a_hook_runs_and_stopping_ends_it(clone, tmp_path):
    clone.hook("pre-commit", "sleep 600 & echo $! >../job; echo started; sleep 600")
    watch = HookWatch(on_output=lambda text: "started" in text and watch.stop.set())
    head = clone.head
    assert (commit_fix(clone, watch), clone.head) == ((False, True, "started"), head)
    wait_until(lambda: not is_running(tmp_path / "job"))


def test_a_hooks_background_job_is_not_waited_for_and_goes_on(clone, tmp_path):
    clone.hook("post-commit", "(read -r _ <../go; echo printed; touch ../done) &")
    clone.sh("mkfifo ../go")
    assert commit_fix(clone).ok
    (tmp_path / "go").write_text("\n")
    wait_until((tmp_path / "done").exists)


@pytest.mark.parametrize("prompt", ["printf 'Sure? '", "printf 'Sure? ' >/dev/tty"])
def test_a_hook_can_ask_on_the_terminal(clone, prompt):
    clone.hook("prepare-commit-msg", f'exec </dev/tty; {prompt}; read -r x; echo "$x" >"$1"')
    with in_a_terminal(clone) as terminal:
        terminal.wait_for("[lent]\nSure?")
        terminal.press("yes", "Enter")
        terminal.wait_for("[back]\nCommitted.")
        terminal.press("ours", "Enter")
        terminal.wait_for("Read: ours")
    assert clone.git("log", "-1", "--format=%s") == "yes"


def test_ctrl_c_at_a_hooks_prompt_ends_the_hook_alone(clone):
    clone.hook("pre-commit", "echo Sure?; read -r x </dev/tty")
    with in_a_terminal(clone) as terminal:
        terminal.wait_for("Sure?")
        terminal.press("C-c")
        terminal.wait_for("The commit was stopped.")
        terminal.press("ours", "Enter")
        terminal.wait_for("Read: ours")


def test_a_signing_program_has_the_terminal_from_the_start(clone):
    clone.hook(
        "sign",
        'cat >/dev/null; test "$(ps -o tpgid= -p $$)" = "$(ps -o pgid= -p $$)";'
        "printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature",
    )
    clone.sh("git config commit.gpgsign true; git config gpg.program $PWD/.git/hooks/sign")
    with in_a_terminal(clone) as terminal:
        terminal.wait_for("[lent]\n[back]\nCommitted.")
    assert "gpgsig signature" in clone.git("cat-file", "commit", "HEAD")


def test_an_ordinary_hook_leaves_us_the_terminal_and_ends_when_we_are_killed(clone, tmp_path):
    clone.hook("pre-commit", "echo linting; echo $$ >../new; mv ../new ../hook; exec sleep 600")
    with in_a_terminal(clone) as terminal:
        wait_until((tmp_path / "hook").exists)
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        wait_until(lambda: not is_running(tmp_path / "hook"))
        assert "[lent]" not in terminal.screen()
