import os
import stat
import subprocess
import sys
import time

from address_review_comments.git.runner import Git
from address_review_comments.paths import state_dir
from address_review_comments.workspace.pool import Pool, disk_usage, remove_idle
from tests.support.basics import write
from tests.workspace.support import FIX, changes, names

IN_ANOTHER_PROCESS = """\
import pathlib, sys
from address_review_comments.git.runner import Git
from address_review_comments.workspace.pool import Pool
pool = Pool(Git(pathlib.Path.cwd()))
"""


def start(repo, code):
    command = [sys.executable, "-uc", IN_ANOTHER_PROCESS + code]
    return subprocess.Popen(command, cwd=repo, stdin=-1, stdout=-1, text=True)


def age(days):
    then = time.time() - days * 24 * 3600
    for file in state_dir().glob("workspace-records/*/*/folder"):
        os.utime(file, (then, then))


async def test_leases_differ_and_one_that_is_made_comes_first(pool):
    with pool.lease() as first, pool.lease() as second:
        assert first.path != second.path and first.path.is_dir()
        await second.prepare(FIX, "HEAD")
    with pool.lease() as next_one:
        assert next_one.path == second.path
    assert stat.S_IMODE(first.path.parents[4].stat().st_mode) == 0o700


def test_a_lease_ends_with_its_process(repo, pool):
    with start(repo, "with pool.lease() as ws: print(ws.path); input()") as other:
        theirs = other.stdout.readline().strip()
        with pool.lease() as ours:
            assert str(ours.path) != theirs
        other.kill()
    with pool.lease() as ours:
        assert str(ours.path) == theirs


async def test_a_reserved_workspace_is_its_holders_in_any_process_until_released(repo, pool):
    ws = pool.reserve("run 1")
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"app.txt": "two\n"})
    with pool.lease() as other:
        assert len({ws.path, other.path, pool.reserve("run 2").path}) == 3

    with start(repo, "print(pool.reserve('run 1').read())") as process:
        assert changes(repo, process.stdout.read().strip()) == ["M app.txt"]

    pool.release("run 1")
    with pool.lease() as other:
        assert other.path == ws.path


def test_a_reservation_lapses(pool):
    reserved = pool.reserve("run 1")
    age(15)
    with pool.lease() as ws:
        assert ws.path == reserved.path != pool.reserve("run 1").path


async def test_idle_workspaces_go_under_every_root_unless_leased(repo, pool, tmp_path):
    write(repo, {"deps/big": "x" * 100_000})
    elsewhere = Pool(Git(repo), tmp_path / "root").reserve("run 1")
    await elsewhere.prepare(FIX, "HEAD")
    with pool.lease() as leased:
        await leased.prepare(FIX, "HEAD")
        age(13)
        remove_idle()
        before = disk_usage()
        age(15)
        remove_idle()

    assert (before.workspaces, disk_usage().workspaces) == (2, 1)
    assert before.bytes > 200_000 and before.bytes > disk_usage().bytes > 100_000
    assert names(tmp_path / "root") == []
    assert (leased.path / "app.txt").exists()
