"""An edit of a file that git ignores is reported, and does not last into the next turn."""

import os

import pytest

from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import commit, write
from tests.workspace.support import FIX, shell


@pytest.fixture
def repo(repo):
    commit(repo, {".gitignore": ".env*\ndeps\nnode_modules\ndist\n*.log\n*.bin\n__pycache__\n"})
    write(repo, {"node_modules/a/dist/a.js": "a\n", "dist/app.js": "app\n"})
    return repo


async def test_edited_and_new_ignored_files_are_named(ws):
    await ws.prepare(FIX, "HEAD")
    assert ws.edited_ignored() == []
    edited = [".env", ".env.local", "deps/lib/a.js", "node_modules/a/dist/a.js"]
    write(ws.path, dict.fromkeys([*edited, "app.txt", "new.txt", ".env.example"], "b\n"))
    shell(ws, "git add -f .env.example")
    assert ws.edited_ignored() == edited


async def test_what_running_the_project_writes_counts_only_if_the_agent_speaks_of_it(ws):
    await ws.prepare(FIX, "HEAD")
    made = ["dist/app.js", "a.log", "deps/__pycache__/a", "node_modules/.vite/a.json"]
    write(ws.path, dict.fromkeys([*made, "docs/node_modules/installed.js"], "b\n"))
    write(ws.path, {"a.bin": "\0", "deps/lib/a.js": "a\n"})
    assert ws.edited_ignored("Fixed in app.txt.") == []
    assert ws.edited_ignored("Fixed in `dist/app.js`.") == ["dist/app.js"]


@pytest.mark.parametrize("writer", ["agent", "agent, unseen", "check"])
async def test_an_edit_deep_in_a_copy_is_undone(ws, writer):
    edit = "touch -r deps/lib/a.js time; echo bad > deps/lib/a.js; touch -r time deps/lib/a.js"
    await ws.prepare(FIX, "HEAD")
    if writer == "check":
        ws.edited_ignored()
        await ws.check(FIX, edit, 60)
    else:
        shell(ws, edit)
    if writer == "agent":
        ws.edited_ignored()

    await ws.prepare(FIX, "HEAD")

    assert (ws.path / "deps/lib/a.js").read_text() == "a\n"


async def test_an_edit_deep_in_an_original_arrives_with_the_next_turn(repo, ws):
    await ws.prepare(FIX, "HEAD")
    write(repo, {"deps/lib/a.js": "b\n"})
    assert ws.edited_ignored() == []
    await ws.prepare(FIX, "HEAD")
    assert (ws.path / "deps/lib/a.js").read_text() == "b\n"


async def test_the_set_up_runs_again_after_an_edit_of_what_it_made(ws, tmp_path):
    recipe = Recipe("fix", f"echo >> {tmp_path}/runs; echo made > node_modules/b.js")
    await ws.prepare(recipe, "HEAD")
    write(ws.path, {"node_modules/.vite/a.json": ""})
    os.link(ws.path / "node_modules/b.js", tmp_path / "as a package store does")
    assert ws.edited_ignored() == []
    await ws.prepare(recipe, "HEAD")
    assert len((tmp_path / "runs").read_text()) == 1

    write(ws.path, {"node_modules/b.js": "edit\n"})
    await ws.prepare(recipe, "HEAD")

    assert (ws.path / "node_modules/b.js").read_text() == "made\n"
