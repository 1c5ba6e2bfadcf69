from tests.support.basics import git, write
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
