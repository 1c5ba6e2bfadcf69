"""How many git processes one more thread costs, in the real run."""

import shlex
import shutil

from benchmarks.figures import Figure
from benchmarks.runs import ENTER, launch
from benchmarks.world import open_world, usual_threads

_TURN = [
    {"append": "package0/module1.py", "text": "fixed = '{thread_id}'\n"},
    {"propose": {"draft_reply": "Reply-{thread_id}.", "commit_message": "Fix {thread_id}"}},
]


def git_processes(is_tiny):
    """A run of two threads less a run of one, counted by a `git` on PATH that logs its calls."""
    one = len(commands_of_a_run(1, reading_seconds=0.8 if is_tiny else 2.5))
    if is_tiny:
        yield Figure("git processes for a run of one thread", one)
        return
    two = len(commands_of_a_run(2, reading_seconds=2.5))
    what = "git processes for one thread with a one-file change, from its draft to its push"
    yield Figure(what, two - one, 35, detail=f"{two} for two threads, {one} for one")


def commands_of_a_run(threads, reading_seconds):
    with open_world(usual_threads(threads), follows_pushes=True) as world:
        log, shim = world.home / "git.log", world.home / "bin/git"
        shim.parent.mkdir()
        real = shlex.quote(shutil.which("git"))
        shim.write_text(f'#!/bin/sh\necho "$*" >>{shlex.quote(str(log))}\nexec {real} "$@"\n')
        shim.chmod(0o755)
        world.env["PATH"] = f"{shim.parent}:{world.env['PATH']}"
        with launch(world, {"*": _TURN}) as terminal:
            for thread_id in world.thread_ids:
                terminal.sees(f"Reply-{thread_id}")
                terminal.idle(reading_seconds)  # the person reads, so whatever polls is counted too
                terminal.press(ENTER)
            terminal.sees(rf"[0-9a-f]{{7}} Fix {thread_id}")  # the last commit is made
            # Enter is refused while the branch is looked at again, which a busy machine prolongs.
            while terminal.last_seen != "Pushed":
                terminal.idle(reading_seconds)
                terminal.press(ENTER)
                terminal.sees("Pushed|too soon|cannot be sent")
            terminal.idle(reading_seconds)
        return log.read_text().splitlines()
