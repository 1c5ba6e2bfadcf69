import os
import shutil
import signal
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from textual import events

from address_review_comments.cli.main import commands
from address_review_comments.errors import UsageProblem
from address_review_comments.program import own_command
from address_review_comments.tui.inbox.flow import Mine
from address_review_comments.tui.run.app import RunApp
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.checks import add_check
from tests.support.basics import git, require, wait_until
from tests.support.person import Person
from tests.support.runs import QUICK
from tests.support.script import propose
from tests.support.terminal import Terminal

# So that it is listed last.
LONG_AGO = "2020-01-01T00:00:00Z"


@asynccontextmanager
async def in_inbox(folder, size=(100, 30), **flags):
    app = RunApp(Mine(folder, flags, pace=replace(QUICK, watching=1)))
    async with app.run_test(size=size, notifications=True) as pilot:
        person = Person(pilot)
        yield person
        await person.until(lambda: app.return_code is not None or app.action_leave())


async def test_the_last_list_is_there_before_github_answers_and_in_any_folder(project, tmp_path):
    project.pull.add_thread("Look.")
    project.pull.updated_at = LONG_AGO
    gone = project.github.add_repository("acme/docs").add_pull_request(7, title="[b]Typos\x1b")
    async with in_inbox(project.clone, agent="none") as person:
        await person.sees("2 open pull requests", "[b]Typos␛", "1 item to answer")
    gone.state = "MERGED"
    held = project.github.inject(faults.Hold(), on="Mine")
    async with in_inbox(tmp_path, agent="none") as person:
        await person.sees("reading…", "1 item to answer", "acme/docs#7")
        await person.press("enter")
        await person.sees("No clone of acme/docs is known")
        for key in ("down", "enter"):  # typed ahead, with no frame between
            person.app.post_message(events.Key(key, None))
        await person.sees("1 remaining")
        held.release()
        await person.press("5", "enter")
        await person.sees("1 skipped", "q Inbox")
        await person.press("q")
        await person.sees("1 open pull request", "ready to merge", "q Quit")
        project.github.inject(faults.refuse("pullRequests"), on="Mine", times=None)
        await person.sees("not accessible", "acme/shop#42")


async def test_an_agent_behind_the_screen_asks_its_permission_over_another_run(script):
    script.thread(
        [{"wait_for": str(gate := script.path.with_name("go"))}, {"ask": "make"}, propose()]
    )
    project = script.project
    project.pull.updated_at = LONG_AGO
    oids = {name: getattr(project.pull, name) for name in ("base_ref_oid", "head_ref_oid")}
    project.repository.add_pull_request(43, **oids)
    async with in_inbox(project.clone, agent=script.command, watch=True) as person:
        await person.sees("drafting…")
        await person.press("enter")
        await person.sees("Summary of acme/shop#43")
        gate.touch()
        await person.sees("acme/shop#42: scripted-agent asks permission", "make")
        await person.press("enter")
        await person.until(lambda: script.seen("permission"))
        await person.press("q")
        await person.sees("1 draft ready")
    assert script.seen("permission")[0]["option"]


def test_bare_on_a_branch_with_no_pull_request_notifies_and_ends_with_its_terminal(
    project, tmp_path
):
    require(shutil.which("tmux"), "tmux is not installed")
    git(project.clone, "switch", "main")
    add_check(project.pull, "test", None)
    output = tmp_path / "output"
    with Terminal(own_command("--agent=none", "--watch"), project.clone) as terminal:
        terminal.wait_for("Waiting for CI")
        terminal.tmux("pipe-pane", f"cat >{output}")
        project.pull.checks[0].conclusion = "SUCCESS"
        terminal.press("r")
        told = b"\x1bPtmux;\x1b\x1b]9;address-review-comments: acme/shop#42: ready to merge\a\x1b\\"
        wait_until(lambda: output.exists() and told in output.read_bytes(), terminal.screen)
        terminal.press("Enter")
        terminal.wait_for("q Inbox")
        shell = terminal.tmux("display", "-p", "#{pane_pid}").strip()
        (child,) = Path(f"/proc/{shell}/task/{shell}/children").read_text().split()
        os.kill(int(child), signal.SIGHUP)
        terminal.wait_for("[exit 0]")


@pytest.mark.parametrize("other", ["42", "--stack"])
def test_mine_takes_no_single_pull_request(other):
    with pytest.raises(UsageProblem, match="--mine takes no"):
        commands(["--mine", other])
