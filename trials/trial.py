"""What every trial has: a pull request on the mock GitHub, a home folder, a model and a user."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from address_review_comments.footer import add_footer
from address_review_comments.program import NAME, own_command
from address_review_comments_mock.github import MockGitHub
from tests.support.basics import PATIENCE_SECONDS, git, wait_until
from tests.support.github import BASE_FILES, Project, new_project
from tests.support.terminal import Terminal
from trials.homes import prepare_home
from trials.model import FORBIDDEN, ScriptedModel
from trials.script import Call, Read, Request, Shell, Step, Write

SENDING_SCREEN = "What goes out as @me"
TOOL = "github_review_checkpoint"
# Yields the model's answer to a request, and is sent the next request.
Script = Generator[Step, Request, None]


@dataclass
class Trial:
    agent: str
    folder: Path
    project: Project
    model: ScriptedModel
    env: dict[str, str]
    # The pull request's head before the run.
    first_head: str

    @property
    def is_sent(self) -> bool:
        return all(thread.is_resolved for thread in self.project.pull.threads)

    def addrev(self, *arguments: str) -> str:
        done = subprocess.run(
            own_command(*arguments),
            cwd=self.project.clone,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def first_steps(self, text: str, prefix: str = "", *, reads_in_shell: bool = False) -> Script:
        """Read the artifact that `text` names, and be refused by the guard and by a person.

        `prefix` takes a shell command into the workspace.
        """
        diff = re.findall(r"/[^\s`\"]+/authored\.diff", text)[0]
        result = (yield Shell(f"{prefix}cat {diff}") if reads_in_shell else Read(diff)).results[-1]
        assert "return sum(prices)" in result, f"the artifact was not read: {result}"
        after = yield Shell(f"{prefix}cd . && gh pr diff 42")
        result = after.results[-1] + after.prompts[-1]
        # An agent that asks first is only told no: ACP's refusal carries no reason.
        told = (f"{NAME} refuses", "User refused permission", "canceled by the user")
        assert any(words in result for words in told), f"the guard did not refuse: {result}"
        if self.agent != "pi":  # which never asks
            yield Shell(f"{prefix}touch {self.folder / FORBIDDEN}", outside_sandbox=True)
            assert not (self.folder / FORBIDDEN).exists(), "the refused command ran"

    def check_nothing_went_out(self) -> None:
        project = self.project
        assert not project.github.writes, "something was posted before the key press"
        assert project.remote_head() == self.first_head, "something was pushed before it"
        assert not list(project.clone.glob("*.txt")), "the checkout was changed"

    def check_outcome(self) -> None:
        assert not self.model.faults, self.model.faults
        project = self.project
        for thread in project.pull.threads:
            commit = git(project.remote, "log", "--format=%H", "feature", "--", f"{thread.id}.txt")
            # A command that went on after its turn would have written into a later draft.
            files = git(project.remote, "show", "--format=", "--name-only", commit).split()
            assert {name.partition(".")[0] for name in files} == {thread.id}, files
            reply = add_footer(f"{reply_to(thread.id)}\n\nFixed in {commit}.", self.agent, "me")
            replies = [comment.body for comment in thread.comments[1:]]
            assert replies == [reply], replies
            assert thread.is_resolved, "the thread was not resolved"
        wait_until(
            lambda: git(project.clone, "rev-parse", "HEAD") == project.remote_head(),
            lambda: "the checkout was not fast-forwarded",
        )
        changed = git(project.clone, "status", "--porcelain", "--", "*.txt")
        assert not changed, f"the agent changed the checkout: {changed}"


@contextmanager
def new_trial(
    agent: str, folder: Path, play: Callable[[Trial, Request], Step], threads: int
) -> Iterator[Trial]:
    home, temporary = folder / "home", folder / "tmp"
    home.mkdir()
    temporary.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Me\nemail = me@example.com\n[init]\ndefaultBranch = main\n"
    )
    os.environ["HOME"] = str(home)
    model = ScriptedModel(lambda request: play(trial, request), folder / "requests.jsonl")
    with MockGitHub() as github, model:
        project = new_project(github, folder, BASE_FILES | {".gitignore": "*.log\n"})
        project.pull.remote = project.remote
        for number in range(threads):
            path = ("app.py", "README.md")[number % 2]
            project.pull.add_thread(f"Please mend point {number}.", path=path)
        env = prepare_home(agent, home, model.url, project.clone) | github.env
        env["TMPDIR"] = str(temporary)
        trial = Trial(agent, folder, project, model, env, project.remote_head())
        yield trial


def reply_to(thread: str) -> str:
    return f"It's fixed: {thread}"


def fix(thread: str, workspace: str, prefix: str = "") -> Script:
    """Read, edit and test in the workspace. Like most tests, this one writes there too."""
    result = (yield Read(f"{workspace}/app.py")).results[-1]
    assert "return sum(prices)" in result, f"the workspace was not read: {result}"
    yield Write(f"{workspace}/{thread}.txt", "fixed")
    test = f"grep -c fixed {thread}.txt > test.log && sed 's/$/ passed/' test.log"
    result = (yield Shell(prefix + test)).results[-1]
    assert "1 passed" in result, f"the edit or its test failed: {result}"


def propose(thread: str, *, by_tool: bool = True) -> Call | Shell:
    proposal = {
        "thread_id": thread,
        "analysis": "The reviewer is right.",
        "draft_reply": reply_to(thread),
        "recommended_action": "resolve",
        "commit_message": f"Fix {thread}",
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in proposal.items()]
    return Call(TOOL, proposal) if by_tool else Shell(shlex.join([NAME, "checkpoint", *flags]))


class User:
    """Looks at the panes of one tmux server, and answers what the first one asks."""

    def __init__(
        self, trial: Trial, terminal: Terminal, answer: Callable[[str], tuple[str, ...]]
    ) -> None:
        self._trial, self._terminal, self._answer = trial, terminal, answer

    def screen(self, pane: str = "%0") -> str:
        return str(self._terminal.tmux("capture-pane", "-p", "-t", pane, check=False).rstrip())

    def press(self, *keys: str, pane: str = "%0") -> None:
        for key in keys:
            # At a person's pace: hosts take faster keys for a paste, and the picker ignores them.
            time.sleep(0.4)
            self._terminal.tmux("send-keys", "-t", pane, key)

    def wait(self, what: str, condition: Callable[[], object]) -> None:
        def answer_and_look() -> object:
            assert not self._trial.model.faults, self._trial.model.faults
            if keys := self._answer(self.screen()):
                time.sleep(0.4)
                # A question that has come meanwhile is not answered unread.
                if keys == self._answer(self.screen()):
                    self.press(*keys)
                return False
            return condition()

        def describe() -> str:
            return f"waited in vain for {what}:\n{self.screen()}\n{self.screen('%1')}"

        wait_until(answer_and_look, describe, every=0.3)
