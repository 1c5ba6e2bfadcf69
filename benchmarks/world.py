"""A clone, a new user's home, and a mock GitHub with 100 ms of latency in a process of its own."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

LATENCY = 0.1
PROGRAM = str(Path(sys.executable).with_name("address-review-comments"))
BODY = "This branch can be reached with an empty cart, and then it divides by zero. " * 4
HUNK = "@@ -1,6 +1,8 @@\n" + "+    total += price * quantity\n" * 8
_CHANGED_FILES = 20
_URL = "http://github.localhost/acme/shop.git"


class World:
    def __init__(self, home, pipe):
        self.home, self.clone, self._pipe = home, home / "shop", pipe
        variables, self.url, self.thread_ids = pipe.recv()
        # Nothing is inherited, so Python caches bytecode as it does for an installed package.
        self.bare_env = _bare_env(home)
        self.token = variables["GH_TOKEN"]
        self.env = self.bare_env | variables
        self.env |= {"GH_HOST": "github.localhost", "GH_ENTERPRISE_TOKEN": self.token}

    def take_requests(self):
        """When each request since the last call arrived and was answered, by `time.time`."""
        self._pipe.send(True)
        return self._pipe.recv()


def usual_threads(count):
    """Bodies, thread by thread: one to three comments each."""
    return [[BODY] * (1 + number % 3) for number in range(count)]


@contextmanager
def open_world(threads, *, files=_CHANGED_FILES, replay=False, follows_pushes=False):
    """With `replay`, the mock answers a read that it has seen before without executing it.

    Following pushes costs it a git process for each request.
    """
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        commits = _make_clone(home, files)
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        server = context.Process(
            target=_serve, args=(far_end, home, commits, threads, replay, follows_pushes)
        )
        server.start()
        try:
            yield World(home, pipe)
        finally:
            pipe.send(False)
            server.join()


def _serve(pipe, home, commits, threads, replay, follows_pushes):
    # Imported here: a child's peak memory starts at that of the process that forked it.
    from address_review_comments_mock.github import MockGitHub

    answers = {}

    def replayed(request, proceed):
        key = (request.path, request.body)
        if key not in answers:
            answers[key] = proceed()
        return answers[key]

    with MockGitHub(latency=LATENCY) as github:
        pull = github.add_repository("acme/shop").add_pull_request(42, **commits)
        if follows_pushes:
            pull.remote = home / "shop.git"
        pull.add_review("A few comments inline.")  # asks for nothing, so it is no item
        for number, (first, *others) in enumerate(threads):
            thread = pull.add_thread(first, diff_hunk=HUNK, line=number + 1)
            for body in others:
                thread.add_comment(body)
        if replay:
            github.inject(replayed, times=None)
        pipe.send((github.env, github.url, [thread.id for thread in pull.threads]))
        while pipe.recv():
            pipe.send([(each.arrived_at, each.answered_at) for each in github.requests])
            github.requests.clear()


def _bare_env(home):
    return {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), "LANG": "C.UTF-8"}


def _make_clone(home, files):
    clone, remote = home / "shop", home / "shop.git"

    def git(*arguments):
        command = ["git", "-C", str(clone), *arguments]
        return subprocess.check_output(command, env=_bare_env(home), text=True).strip()

    def commit(count, line):
        for number in range(count):
            path = clone / f"package{number // 100}" / f"module{number}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"{line}  # {number}\n" * 50)
        git("add", ".")
        git("commit", "-qm", line)
        return git("rev-parse", "HEAD")

    (home / ".gitconfig").write_text("[user]\nname = Me\nemail = me@example.com\n[gc]\nauto = 0\n")
    clone.mkdir()
    git("init", "-qb", "feature")
    git("remote", "add", "origin", _URL)
    base, head = commit(files, "before = 1"), commit(_CHANGED_FILES, "after = 2")
    git("repack", "-adq")  # as a clone is
    git("clone", "-q", "--bare", ".", str(remote))
    git("config", "--global", f"url.{remote}.insteadOf", _URL)
    git("fetch", "-q", "origin")
    return {"base_ref_oid": base, "head_ref_oid": head, "diff": git("diff", base, head)}
