"""What a workspace costs, beside plain git and cp."""

import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

from address_review_comments.git.runner import Git
from address_review_comments.paths import STATE_DIR_VARIABLE
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe
from benchmarks.figures import Figure

RECIPE = Recipe("fix")
TURNS = 7


def make_checkout(folder, tracked):
    """For every two tracked files, five ignored ones of 1 to 13 kB, ten to a folder."""
    for top, count, size in ("src", tracked, 300), ("node_modules", tracked * 5 // 2, 2000):
        for number in range(count):
            file = folder / top / f"a{number // 200}" / f"b{number // 10}" / f"file{number}.js"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{number}\n".rjust(1000 + number % 7 * size, "/"))
    (folder / ".gitignore").write_text("node_modules/\n")
    git = Git(folder)
    git.run("init")
    git.run("add", "--all")
    git.run(
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.com",
        "-c",
        "gc.auto=0",
        "commit",
        "-m",
        "Start",
    )
    git.run("repack", "-ad")
    return git


class Timer:
    def __init__(self):
        self.times = []

    def __enter__(self):
        self._start = time.perf_counter()

    def __exit__(self, *_):
        self.times.append(time.perf_counter() - self._start)

    @property
    def median(self):
        return statistics.median(self.times)


def settle():
    """Let the disk catch up, and the second pass in which git trusts no time stamp."""
    os.sync()
    time.sleep(1.1)


async def measure(folder, tracked, rounds, settle):
    git = make_checkout(folder / "checkout", tracked)
    plain, first, later, status, turn, reading = (Timer() for _ in range(6))
    for number in range(rounds):
        copy, pool = folder / f"plain{number}", Pool(git, folder / f"root{number}")
        settle()
        with plain:
            git.run("worktree", "add", "--detach", str(copy))
            subprocess.run(["cp", "-a", git.root / "node_modules", copy], check=True)
        settle()
        with first, pool.lease() as workspace:
            await workspace.prepare(RECIPE, "HEAD")
        settle()
        with pool.lease() as workspace:
            with later:
                await workspace.prepare(RECIPE, "HEAD")
            for step in range(TURNS):
                with status:
                    subprocess.run(["git", "status"], cwd=workspace.path, stdout=subprocess.DEVNULL)
                (workspace.path / f"src/a0/b0/file{step}.js").write_text("changed\n")
                with reading:
                    tree = workspace.read()
                    assert not workspace.edited_ignored()
                with turn:
                    await workspace.prepare(RECIPE, "HEAD", files=tree)
            assert (
                len(git.run("diff-tree", "-r", "-z", "--name-only", "HEAD", tree).fields) == TURNS
            )
    return [
        _ratio("The first workspace, over `git worktree add` plus `cp -a`", first, plain, 1.3),
        _ratio("A later run's workspace, over the first", later, first, 0.15),
        _ratio("From one turn to the next, over `git status` there", turn, status, 5),
        _ratio(
            "Reading a turn's edits, ignored files too, over `git status`", reading, status, None
        ),
    ]


def _ratio(what, timer, other, most):
    detail = f"{timer.median:.3f} s over {other.median:.3f} s, medians of {len(timer.times)}"
    return Figure(what, timer.median / other.median, most, detail=detail)


def workspaces(is_tiny):
    """Making a workspace, using it again, and going from turn to turn."""
    size = (10, 1, lambda: None) if is_tiny else (20_000, 2, settle)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {STATE_DIR_VARIABLE: f"{folder}/state"}),
    ):
        os.environ.pop("VIRTUAL_ENV", None)  # ours, which would be copied too
        return asyncio.run(measure(Path(folder).resolve(), *size))
