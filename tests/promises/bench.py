"""A pull request on which every draft and change can be told from every other, and the people who
work on it beside the run. The state machine and benchmarks/kills.py both use it."""

import shlex
import subprocess
from itertools import count

from address_review_comments_mock.github import branch
from tests.support.basics import commit, git, write
from tests.support.github import new_project
from tests.support.merging import UPDATE, main_moves
from tests.support.script import Script, propose

KINDS = ("plain", "group", "suggestion", "fails its check", "same line", "relies", "no change")
CHECK = "! ls bad-*"
# The user's hooks, and the remote's.
HOOKS = ("post-commit", "pre-push", "post-merge", "post-receive")

_MOST_THREADS = 80
_MOST_TURNS = 20
_SHARED = "top\n" + "".join(f"\n.\n.\n.\nend-{n}.\n" for n in range(_MOST_THREADS)) + "\n.\n.\n.\n"


class Bench:
    def __init__(self, github, folder):
        files = {"shared.txt": _SHARED, "mine.txt": "mine\n", ".gitignore": ".env\n"}
        self.project = project = new_project(github, folder, head_files=files)
        self.github, self.folder, self.pull = github, folder, project.pull
        self.clone, self.remote, self.start = project.clone, project.remote, self.pull.head_ref_oid
        self.pull.remote = self.remote
        git(self.remote, "config", "core.logAllRefUpdates", "always")
        self.script, self.threads = Script(project), []
        # By thread: the threads that are answered with it, or whose changes meet its own.
        self.related = {}
        # No turn of the agent's gets anywhere while this file is missing.
        self.agent_may_work = folder / "agent-may-work"
        self.agent_may_work.touch()
        # The heads that the people here have pushed themselves.
        self.pushed_by_hand = set()
        self.user, self.colleague = User(self), Colleague(self)
        self._suggestions = set()
        # The commits that the base branch has gained.
        self.on_main = []
        for name in HOOKS:
            self._install_hook(name)

    def add_item(self, kind="plain"):
        """Turn T of thread N drafts `reply-N-T`, and adds the lines `fix-N-T` and `new-N-T`."""
        number = len(self.threads)
        turns = [_turn(number, turn) for turn in range(_MOST_TURNS)]
        if kind == "suggestion":
            lines = git(self.remote, "show", "feature:shared.txt").split("\n")
            line = lines.index(f"end-{number}.") + 1
            body = f"```suggestion\nsuggested-{number}.\n```"
            thread = self._add_thread(turns, body, path="shared.txt", line=line)
            self._suggestions.add(thread.id)
            self.related[thread.id] = self._suggestions
            return
        if kind == "fails its check":
            turns = [[{"run": f"rm -f bad-{number}"}, *turn] for turn in turns]
            turns[0][0] = {"write": f"bad-{number}", "text": "x\n"}
        elif kind == "no change":
            turns[0] = [propose(f"It is meant, number {number}.", "post")]
        first = self._add_thread(turns)
        if kind not in ("group", "same line", "relies"):
            return
        place = number if kind == "same line" else number + 1
        others = [_turn(number + 1, turn, place) for turn in range(_MOST_TURNS)]
        if kind == "relies":
            relying = propose(f"That is done in file-{number}.txt.", relies_on=[first.id])
            others[0] = [relying | {"else": others[0]}]
        second = self._add_thread(others)
        if kind == "group":
            also = [{"thread_id": second.id, "draft_reply": f"Too, number {number + 1}."}]
            alone = turns[0].pop()
            turns[0].append({"propose": alone["propose"] | {"also_answers": also}, "else": [alone]})
            self._set_turns(first, turns)
        self.related[first.id] = self.related[second.id] = {first.id, second.id}

    def add_description_item(self):
        number = len(self.threads)
        self._add_thread(
            [[propose(f"It is meant, number {number}.", pull_request_body=f"About {number}.")]]
        )

    def move_main(self, *, conflicts):
        """Both sides only add lines to `both.txt`, and the agent keeps them all."""
        name = f"main-{len(self.on_main)}"
        self.script.turns(UPDATE, [{"run": "sed -i '/^[<|=>]\\{7\\}/d' both.txt"}, propose("")])
        lines = "".join(f"main-{n}\n" for n in range(len(self.on_main) + 1))
        files = {f"{name}.txt": f"{name}\n"} | ({"both.txt": lines} if conflicts else {})
        self.on_main.append(main_moves(self.project, files))
        if conflicts:
            self.colleague.add_line("both.txt")

    def head(self):
        return (self.remote / "refs/heads/feature").read_text().strip()

    def moves_of_head(self):
        """Each as the commits before and after, in order."""
        log = self.remote / "logs/refs/heads/feature"
        lines = log.read_text().splitlines() if log.exists() else []
        return [tuple(line.split()[:2]) for line in lines]

    def at_hook(self, name, command):
        """The next time that git calls the hook, it runs the shell command."""
        (self.folder / f"at-{name}").write_text(command)

    def clear_hooks(self):
        for name in HOOKS:
            (self.folder / f"at-{name}").unlink(missing_ok=True)

    def _install_hook(self, name):
        hook = (self.remote if name == "post-receive" else self.clone / ".git") / "hooks" / name
        file = shlex.quote(str(self.folder / f"at-{name}"))
        hook.write_text(f"#!/bin/sh\n[ -f {file} ] || exit 0\nc=$(cat {file})\nrm {file}\n$c\n")
        hook.chmod(0o755)

    def _add_thread(self, turns, body=None, **fields):
        number = len(self.threads)
        fields = {"line": 10 * number + 1, "original_commit": self.head(), **fields}
        with self.github.lock:
            branch.follow(self.pull)
            thread = self.pull.add_thread(body or f"Fix number {number}.", **fields)
            self._set_turns(thread, turns)
        self.threads.append(thread)
        self.related[thread.id] = {thread.id}
        return thread

    def _set_turns(self, thread, turns):
        wait = {"wait_for": str(self.agent_may_work)}
        self.script.turns(thread.id, *([wait, *turn] for turn in turns))


class User:
    """What the user does in their checkout with other tools. git may refuse some of it."""

    def __init__(self, bench):
        self._bench, self._clone, self._numbers = bench, bench.clone, count()
        self.edit("mine.txt", stages=True)
        for name in ("mine.txt", "notes.txt", ".env"):
            self.edit(name)

    def edit(self, name, *, stages=False):
        with (self._clone / name).open("a") as file:
            file.write(f"mine-{next(self._numbers)}\n")
        if stages:
            self._try("add", name)

    def commit(self, *options):
        self.edit("mine.txt", stages=True)
        self._try("commit", *options, "-m", f"Mine {next(self._numbers)}", "mine.txt")

    def amend(self):
        self.commit("--amend")

    def switch(self):
        is_away = git(self._clone, "branch", "--show-current") != "feature"
        self._try("switch", *(["feature"] if is_away else ["-C", "other"]))

    def start_afresh(self):
        """They put their edits aside, and take the pull request's head."""
        self._try("stash", "--include-untracked")
        git(self._clone, "fetch")
        git(self._clone, "switch", "-C", "feature", "origin/feature")

    def push_everything(self):
        """They commit all that is in their files, merge the head in, and push."""
        git(self._clone, "switch", "-C", "feature")
        git(self._clone, "add", "--all")
        self._try("commit", "-m", f"Mine {next(self._numbers)}")
        git(self._clone, "fetch")
        git(self._clone, "merge", "--no-edit", "--strategy-option=ours", "origin/feature")
        self._bench.pushed_by_hand.add(git(self._clone, "rev-parse", "HEAD"))
        git(self._clone, "push", "origin", "feature")

    def _try(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self._clone, capture_output=True, check=False)


class Colleague:
    """Works on the same branch, in a clone of their own."""

    def __init__(self, bench):
        self._bench, self._clone, self._numbers = bench, bench.folder / "colleague", count()
        git(bench.folder, "clone", "--branch=feature", str(bench.remote), str(self._clone))

    def push(self, meets=None):
        """With `meets`, the commit changes the line that the thread of that number is about."""
        self._take("origin/feature")
        name = f"theirs-{next(self._numbers)}"
        shared = (self._clone / "shared.txt").read_text()
        shared = shared.replace(f"end-{meets}.", f"end-{meets}. {name}")
        commit(self._clone, {"theirs.txt": f"{name}\n", "shared.txt": shared}, name)
        self._push()

    def add_line(self, file):
        self._take("origin/feature")
        before = (self._clone / file).read_text() if (self._clone / file).exists() else ""
        commit(self._clone, {file: f"{before}theirs-{next(self._numbers)}\n"}, "theirs-line")
        self._push()

    def drop_last_commit(self):
        self._take("origin/feature")
        if git(self._clone, "rev-parse", "HEAD") != self._bench.start:
            self._take("HEAD~")
            self._push()

    def rewrite_last_commit(self):
        self._take("origin/feature")
        is_first = git(self._clone, "rev-parse", "HEAD") == self._bench.start
        name = f"theirs-{next(self._numbers)}"
        write(self._clone, {"theirs.txt": f"{name}\n"})
        git(self._clone, "add", "theirs.txt")
        git(self._clone, "commit", *([] if is_first else ["--amend"]), "-m", name)
        self._push()

    def _take(self, revision):
        git(self._clone, "fetch")
        git(self._clone, "reset", "--hard", revision)

    def _push(self):
        self._bench.pushed_by_hand.add(git(self._clone, "rev-parse", "HEAD"))
        git(self._clone, "push", "--force", "origin", "feature")


def reply_text(name):
    return f'reply-{name} of `$HOME` in "a"  \n\n> it\'s done'


def _turn(number, turn, place=None):
    name, end = f"{number}-{turn}", f"end-{number if place is None else place}."
    return [
        {"replace": "shared.txt", "old": end, "new": f"fix-{name}\n{end}"},
        {"write": f"file-{number}.txt", "text": f"new-{name}\n"},
        propose(reply_text(name), commit_message=f"Commit {name}"),
    ]
