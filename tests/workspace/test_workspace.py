import asyncio
import shutil
from pathlib import Path

import pytest

from address_review_comments.errors import Problem
from address_review_comments.paths import state_dir
from address_review_comments.workspace.workspace import DiskFull, Recipe
from tests.support.basics import commit, eventually, git, write
from tests.workspace.support import FIX, changes, shell


async def test_it_is_on_the_real_branch_with_the_ignored_files_and_reads_as_unchanged(repo, ws):
    assert await ws.prepare(FIX, git(repo, "rev-parse", "HEAD")) == ()

    assert git(ws.path, "status", "--short", "--branch") == "## fix"
    assert git(ws.path, "rev-parse", "origin/main") == git(repo, "rev-parse", "HEAD")
    assert (ws.path / "deps/lib/a.js").read_text() == "a\n"
    assert ws.read() == git(repo, "rev-parse", "HEAD^{tree}")


async def test_a_change_is_read_however_the_agent_left_it(repo, ws):
    await ws.prepare(FIX, "HEAD")
    shell(ws, "echo two > app.txt; git commit -qam Two; git rm -q docs/guide.txt; git stash")
    shell(
        ws, "git stash pop; echo x > 'new é.txt'; echo x > a.log; echo x > b.log; git add -f b.log"
    )
    write(ws.path, {".env": "KEY=2\n", "deps/new.js": ""})
    git(repo, "config", "core.quotePath", "false")

    tree = ws.read()

    assert changes(repo, tree) == ["M app.txt", "A b.log", "D docs/guide.txt", "A new é.txt"]
    assert git(repo, "show", f"{tree}:app.txt") == "two"


async def test_the_files_of_earlier_drafts_are_there_uncommitted(repo, ws):
    await ws.prepare(FIX, "HEAD")
    shell(ws, "echo two > app.txt; echo x > new.txt; rm -r docs")
    tree = ws.read()
    await ws.prepare(FIX, "HEAD")
    assert git(ws.path, "status", "--short") == ""

    await ws.prepare(FIX, "HEAD", files=tree)

    assert git(ws.path, "status", "--short") == " M app.txt\n D docs/guide.txt\n?? new.txt"
    assert ws.read() == tree


async def test_a_commit_of_the_build_is_kept_and_can_be_pushed(repo, ws):
    await ws.prepare(FIX, "HEAD", for_build=True)
    shell(
        ws, "echo two > app.txt; git commit -qam Two; echo three > app.txt; git commit -qam Three"
    )
    made, refs = ws.git.commit_id("HEAD"), git(repo, "for-each-ref")

    ws.keep(made)
    ws.git.run("push", "origin", "fix")

    assert git(repo, "show", f"{made}~:app.txt") == "two"
    assert git(repo, "for-each-ref") == refs
    assert git(repo.parent / "remote.git", "rev-parse", "fix") == made


async def test_what_the_check_wrote_is_no_part_of_the_change(repo, ws):
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"app.txt": "two\n", "new.txt": "new\n"})
    tree = ws.read()

    ran = await ws.check(FIX, "cat app.txt; echo x | tee app.txt junk >&-; rm new.txt; exit 3", 60)

    assert (ran.status, ran.output.split()[0], ran.not_checked) == (3, "two", None)
    assert ws.read() == tree


async def test_a_check_that_takes_too_long_is_ended(ws):
    await ws.prepare(FIX, "HEAD")
    ran = await ws.check(FIX, "sleep 600", 0.1)
    assert (ran.status, ran.not_checked) == (None, None)


async def test_files_and_folders_may_change_places_and_modes(repo, ws):
    await ws.prepare(FIX, "HEAD")
    shell(ws, "rm -r app.txt docs; mkdir app.txt; touch app.txt/a; ln -s app.txt docs")
    shell(ws, "chmod +x .gitignore; git init -q nested")
    expected = ["M .gitignore", "D app.txt", "A app.txt/a", "A docs", "D docs/guide.txt"]
    assert changes(repo, ws.read()) == expected


@pytest.mark.parametrize(
    "damage",
    [
        "git commit --allow-empty -m A; git switch main; git merge --no-ff --no-commit fix",
        "echo a > app.txt; git stash; echo '*' > .gitignore; touch stray; git init nested",
        "git update-index --skip-worktree app.txt; echo a > app.txt; touch .git/index.lock",
        "rm -r docs deps; ln -s .. docs; touch deps; chmod 0 app.txt",
        "rm -rf .git; echo 'gitdir: nowhere' > .git",
        "find . -mindepth 1 -delete",
        'for f in "$RECORDS"/*/1/*; do echo junk > "$f"; touch "$f.lock"; done',
    ],
)
async def test_whatever_was_left_is_repaired_in_the_same_folder(repo, ws, damage):
    await ws.prepare(FIX, "HEAD")
    folder = ws.path.stat().st_ino
    shell(ws, f"RECORDS={state_dir()}/workspace-records; {damage}", check=False)

    await ws.prepare(FIX, "HEAD")

    assert git(ws.path, "status").endswith("fix\nnothing to commit, working tree clean")
    assert git(ws.path, "stash", "list") == ""
    assert shell(ws, "cat app.txt docs/guide.txt deps/lib/a.js").stdout == "one\nguide\na\n"
    assert changes(repo, ws.read()) == []
    assert ws.path.stat().st_ino == folder


async def test_it_is_repaired_after_the_user_prunes_its_commit(repo, ws):
    await ws.prepare(FIX, commit(repo, {"leak.txt": "x"}))
    git(repo, "reset", "--hard", "HEAD~")
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "--prune=now")

    await ws.prepare(FIX, "HEAD")

    assert changes(repo, ws.read()) == []


@pytest.mark.parametrize("how", ["never made", "deleted", "emptied", "deleted and reserved"])
async def test_a_workspace_that_is_gone_is_not_read_as_deleting_everything(pool, how):
    ws = pool.reserve("host")
    if how != "never made":
        await ws.prepare(FIX, "HEAD")
        shutil.rmtree(ws.path)
    if how == "emptied":
        ws.path.mkdir()
    if how == "deleted and reserved":
        write(pool.reserve("host").path, {"new.txt": ""})
    with pytest.raises(Problem, match="is gone"):
        ws.read()


async def test_a_commit_that_the_user_lacks_is_named(ws):
    with pytest.raises(Problem, match="lacks the commit 111111111111"):
        await ws.prepare(FIX, "1" * 40)


async def test_a_first_copy_shows_progress_and_can_be_cancelled(repo, ws):
    write(repo, {f"deps/many/{number}": "" for number in range(2000)})
    task = asyncio.create_task(
        ws.prepare(FIX, "HEAD", on_progress=lambda said: "Copying" in said and task.cancel())
    )
    with pytest.raises(asyncio.CancelledError):
        await task
    with pytest.raises(Problem):
        ws.read()

    await ws.prepare(FIX, "HEAD")
    assert len(list((ws.path / "deps/many").iterdir())) == 2000


async def test_a_set_up_can_be_cancelled(ws):
    task = asyncio.create_task(ws.prepare(Recipe("fix", "touch begun; sleep 600"), "HEAD"))
    await eventually((ws.path / "begun").exists)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await ws.prepare(FIX, "HEAD")
    assert not (ws.path / "begun").exists()


async def test_a_full_disk_is_named_and_the_room_given_back(ws):
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    with pytest.raises(DiskFull, match="The disk is full"):
        await ws.prepare(Recipe("fix", "cat app.txt > /dev/full"), "HEAD")
    assert list(ws.path.iterdir()) == []
