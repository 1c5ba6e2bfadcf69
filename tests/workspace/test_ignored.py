import os
import shutil
import subprocess

import pytest

from address_review_comments.errors import Problem
from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import commit, git, new_repository, write
from tests.workspace.support import FIX, changes, contents, leased, names, script, shell, untouched


def on_a_branch(repo, script):
    """The commit of a pull request that the checkout is not on."""
    git(repo, "worktree", "add", "--detach", "../branch")
    script += " && git add -Af && git commit -qm Branch"
    subprocess.run(script, shell=True, cwd=repo.parent / "branch", check=True)
    return git(repo.parent / "branch", "rev-parse", "HEAD")


def big_file(path, gigabytes):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(int(gigabytes * 10**9))


async def test_caches_repositories_and_big_folders_are_left_out_and_named(repo, ws):
    write(repo, {".git/info/exclude": "target\ndata\n__pycache__\n", "docs/__pycache__/a.pyc": ""})
    write(repo, {"target/CACHEDIR.TAG": "", "deps/.cache/a": "", "deps/build/CMakeCache.txt": ""})
    new_repository(repo / "deps/nested", {"a": ""})
    os.mkfifo(repo / "deps/pipe")
    big_file(repo / "data/a", 0.6)
    big_file(repo / "data/b", 0.6)

    assert sorted(await ws.prepare(FIX, "HEAD")) == [
        "Not copied to the workspace (caches): deps/.cache, deps/build, target.",
        "Not copied to the workspace (other repositories): deps/nested.",
        "Not copied to the workspace (over 1 GB; .worktreeinclude can name it): data.",
    ]
    assert names(ws.path) == [".env", ".git", ".gitignore", "app.txt", "deps", "docs"]
    assert names(ws.path / "deps") == ["lib"]


async def test_loose_files_count_together_towards_the_limit(repo, ws):
    big_file(repo / "docs/a.log", 0.6)
    big_file(repo / "docs/b.log", 0.6)
    write(repo, {"docs/small.log": "x"})

    [notice] = await ws.prepare(FIX, "HEAD")

    assert notice.endswith("docs/a.log, docs/b.log.")
    assert (ws.path / "docs/small.log").exists()


async def test_worktreeinclude_narrows_the_copy(repo, ws):
    write(repo, {"deps/other/b.js": "", "a.log": "", "untracked": ""})
    write(repo, {".worktreeinclude": "\ufeff# ours\r\n.env\r\n/deps/lib/\r\nuntracked\r\n"})

    [notice] = await ws.prepare(FIX, "HEAD")

    assert notice.endswith("(not named in .worktreeinclude): a.log, deps.")
    assert names(ws.path) == [".env", ".git", ".gitignore", "app.txt", "deps", "docs"]
    assert names(ws.path / "deps") == ["lib"]


async def test_a_copy_that_only_the_checkouts_branch_ignores_is_in_no_change(repo, ws):
    head = on_a_branch(repo, "rm .gitignore")
    await ws.prepare(FIX, head)
    assert shell(ws, "git add -A; git status --short").stdout == ""
    shell(ws, "git add -f .env deps")
    assert changes(repo, ws.read(), head) == []


async def test_an_environment_comes_along_even_if_it_is_not_ignored(repo, ws):
    write(repo, {".venv/pyvenv.cfg": "", ".venv/a.log": "", "node_modules/a.js": "", "notes": ""})
    assert await ws.prepare(FIX, "HEAD") == ()
    assert {".venv", "node_modules", "notes"} - set(names(ws.path)) == {"notes"}
    assert names(ws.path / ".venv") == ["a.log", "pyvenv.cfg"]
    assert changes(repo, ws.read()) == []


async def test_a_new_file_beside_ignored_ones_is_part_of_the_change(repo, ws):
    write(repo, {"logs/old.log": ""})
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"logs/README": ""})
    assert changes(repo, ws.read()) == ["A logs/README"]


async def test_what_the_pull_request_tracks_wins_over_a_copy(repo, ws, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    write(repo, {"docs/a.log": ""})
    links = f"rm -r docs && ln -s {tmp_path}/elsewhere docs"
    head = on_a_branch(repo, f"echo theirs > .env && mkdir deps && touch deps/b.js && {links}")
    await ws.prepare(FIX, "HEAD")

    await ws.prepare(FIX, head)

    assert (ws.path / ".env").read_text() == "theirs\n"
    assert names(ws.path / "deps") == ["b.js", "lib"]
    assert names(tmp_path / "elsewhere") == []
    assert changes(repo, ws.read(), head) == []
    await ws.prepare(FIX, "HEAD")
    assert (ws.path / ".env").read_text() == "KEY=1\n"


async def test_links_lead_to_the_same_place_in_the_workspace_or_outside(repo, ws, tmp_path):
    for name, target in {"near": "../app.txt", "full": repo / "app.txt", "far": "../../x"}.items():
        (repo / "deps" / name).symlink_to(target)
    with untouched(repo):
        await ws.prepare(FIX, "HEAD")
        shell(ws, "echo x | tee deps/near deps/full deps/lib/a.js .env")
    assert (
        (ws.path / "deps/full").resolve()
        == (ws.path / "deps/near").resolve()
        == ws.path / "app.txt"
    )
    assert (ws.path / "deps/far").resolve() == tmp_path / "x"


async def test_what_an_ignored_link_leads_to_outside_is_copied_in_its_place(repo, ws, tmp_path):
    mine = tmp_path / "mine"
    write(mine, {"shop.env": "KEY=2\n", "other.env": "KEY=3\n", "modules/pad/index.js": "mine\n"})
    (mine / "modules/run").symlink_to("pad/index.js")
    (repo / ".env").unlink()
    (repo / ".env").symlink_to(mine / "shop.env")
    (repo / "node_modules").symlink_to(mine / "modules")
    with untouched(repo, mine):
        await ws.prepare(FIX, "HEAD")
        assert shell(ws, "cat .env node_modules/run").stdout == "KEY=2\nmine\n"
        shell(ws, "echo edited | tee .env node_modules/run")
        assert ws.edited_ignored() == [".env", "node_modules/pad/index.js"]
        assert changes(repo, ws.read()) == []
        await ws.prepare(FIX, "HEAD")
        assert shell(ws, "cat .env node_modules/run").stdout == "KEY=2\nmine\n"
    (repo / ".env").unlink()
    (repo / ".env").symlink_to(mine / "other.env")
    await ws.prepare(FIX, "HEAD")
    assert (ws.path / ".env").read_text() == "KEY=3\n"


async def test_a_link_to_a_program_a_package_or_too_much_data_stays_one(repo, ws, tmp_path):
    commit(repo, {".gitignore": "tool\nshared\ndata\n"})
    write(tmp_path, {"mine/shared/package.json": "{}", "mine/data/large": ""})
    script(tmp_path / "mine/tool", "true")
    os.truncate(tmp_path / "mine/data/large", 2 * 10**9)
    for name in (links := ("tool", "shared", "data")):
        (repo / name).symlink_to(tmp_path / "mine" / name)
    notices = await ws.prepare(FIX, "HEAD")
    assert notices == ("Not copied to the workspace (still a link to your own files): data.",)
    assert [(ws.path / name).resolve().parent for name in links] == [tmp_path / "mine"] * 3


async def test_copied_build_output_is_older_than_the_sources(repo, ws):
    await ws.prepare(FIX, "HEAD")
    write(repo, {"deps/app.o": ""})
    await ws.prepare(FIX, "HEAD")
    assert (ws.path / "deps/app.o").stat().st_mtime < (ws.path / "app.txt").stat().st_mtime


async def test_a_refresh_writes_what_changed_on_either_side_and_nothing_else(repo):
    write(repo, {"deps/same": "", "deps/edited": "a", "deps/gone": "", "deps/kind/a": ""})
    with leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        same = (ws.path / "deps/same").stat().st_ctime_ns
        shell(
            ws,
            f"echo b > deps/edited; rm -r deps/kind; ln -s '{repo}/docs' deps/kind; touch deps/new",
        )
    (repo / "deps/gone").unlink()
    write(repo, {"deps/lib/a.js": "newer\n"})

    with untouched(repo), leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")

    assert sorted(contents(ws.path / "deps").values()) == sorted(contents(repo / "deps").values())
    assert (ws.path / "deps/same").stat().st_ctime_ns == same


async def test_the_next_turn_loses_what_was_installed_and_keeps_a_build_cache(repo, ws):
    commit(repo, {".gitignore": ".env\ndeps\ntarget\n*.log\n"})
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {"deps/lib/new.js": "", ".env": "", "a.log": "", "target/CACHEDIR.TAG": ""})

    await ws.prepare(FIX, "HEAD")

    assert names(ws.path / "deps/lib") == ["a.js"]
    assert (ws.path / ".env").read_text() == "KEY=1\n"
    assert not (ws.path / "a.log").exists()
    assert (ws.path / "target").exists()


async def test_a_stranger_finds_nothing_of_the_users_and_leaves_nothing(repo, ws):
    await ws.prepare(Recipe("fix", setup="cp .env made"), "HEAD")
    write(ws.path, {"target/CACHEDIR.TAG": ""})

    await ws.prepare(Recipe("fix", with_ignored=False), "HEAD")
    assert names(ws.path) == [".git", ".gitignore", "app.txt", "docs"]

    write(ws.path, {"target/CACHEDIR.TAG": ""})
    await ws.prepare(FIX, "HEAD")
    assert not (ws.path / "target").exists()


async def test_workspaces_inside_the_checkout_are_not_copied_into_themselves(repo, monkeypatch):
    monkeypatch.setenv("ADDREV_STATE_DIR", str(repo / "deps/state"))
    with leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        assert names(ws.path / "deps") == ["lib"]


async def test_another_lock_file_means_that_dependencies_may_be_stale(repo, ws):
    commit(repo, {"web/package-lock.json": "1", "web/package.json": "1"})
    commit(repo, {"web/package.json": "2"})
    assert await ws.prepare(FIX, "HEAD~") == ()
    commit(repo, {"web/package-lock.json": "2"})

    [notice] = await ws.prepare(FIX, "HEAD~")

    assert notice.startswith("Dependencies may be stale") and "web/package-lock.json" in notice


@pytest.mark.parametrize(
    ("lock", "command", "is_sound"),
    [
        ("package-lock.json", "true", False),
        ("uv.lock", ": uv run pytest", True),
        ("uv.lock", ": uv run --no-sync pytest", False),
        ("Cargo.lock", "true", True),
    ],
)
async def test_a_pass_on_other_dependencies_is_no_pass(repo, ws, lock, command, is_sound):
    commit(repo, {lock: "1"})
    commit(repo, {lock: "2"})
    await ws.prepare(FIX, "HEAD~")

    why = (await ws.check(FIX, command, 60)).not_checked

    assert why is None if is_sound else f"{lock} differs" in why and "worktree_setup" in why
    assert (await ws.check(FIX, "false", 60)).not_checked is None
    await ws.prepare(FIX, "HEAD")
    assert (await ws.check(FIX, command, 60)).not_checked is None


async def test_dependencies_beside_the_checkout_are_copies(tmp_path):
    manifest = '"file:../near" "file:../../far/packages/a" "cp x ../../photos"'
    repo = new_repository(tmp_path / "code/app", {"package.json": manifest})
    far = new_repository(tmp_path / "far", {"packages/a/package.json": "", "shared": "far\n"})
    write(tmp_path, {"code/near/package.json": "../next", "code/next/setup.py": "", "photos/a": ""})
    (repo / "node_modules").mkdir()
    (repo / "node_modules/a").symlink_to(far / "packages/a")

    with untouched(tmp_path / "code", far), leased(repo) as ws:
        assert await ws.prepare(FIX, "HEAD") == ()
        assert names(ws.path.parent) == ["app", "near", "next"]
        assert names(ws.path.parents[1]) == ["code", "far"]
        shell(ws, "echo x | tee node_modules/a/package.json ../../far/shared ../near/new ../stray")
        edited = ["../../far/packages/a/package.json", "../../far/shared", "../near/new"]
        assert ws.edited_ignored() == edited

        await ws.prepare(FIX, "HEAD")
        assert shell(ws, "cat ../../far/shared").stdout == "far\n"
        assert names(ws.path.parent) == ["app", "near", "next"]


@pytest.mark.parametrize("is_base", [False, True])
async def test_the_active_conda_environment_is_copied_unless_it_is_the_base(
    repo, tmp_path, monkeypatch, is_base
):
    conda = tmp_path / "conda"
    write(conda, {"conda-meta/history": "", **({"condabin/conda": ""} if is_base else {})})
    script(conda / "bin/where", f"echo '{conda}' $CONDA_PREFIX")
    monkeypatch.setenv("CONDA_PREFIX", str(conda))
    monkeypatch.setenv("PATH", f"{conda}/bin:{os.environ['PATH']}")
    with leased(repo) as ws:
        await ws.prepare(FIX, "HEAD")
        said = shell(ws, "where").stdout
        assert (str(conda) in said) == is_base
        assert subprocess.check_output(f"{ws.shell_prefix()}where", shell=True, text=True) == said


async def test_the_set_up_runs_when_new_damaged_or_a_lock_file_has_changed(repo, tmp_path):
    commit(repo, {"uv.lock": "1"})
    recipe = Recipe("fix", f"echo >> {tmp_path}/runs; mkdir deps/made; cp uv.lock deps/made")

    async def runs_after_prepare():
        with leased(repo) as ws:
            await ws.prepare(recipe, "HEAD")
        assert (ws.path / "deps/made/uv.lock").read_text() == (repo / "uv.lock").read_text()
        return ws, len((tmp_path / "runs").read_text())

    await runs_after_prepare()
    commit(repo, {"app.txt": "two\n"})
    assert (await runs_after_prepare())[1] == 1
    commit(repo, {"uv.lock": "2"})
    ws, runs = await runs_after_prepare()
    assert runs == 2
    shutil.rmtree(ws.path / "deps/made")
    assert (await runs_after_prepare())[1] == 3


async def test_what_the_set_up_wrote_stays_and_is_in_no_change(repo, ws):
    recipe = Recipe("fix", "mkdir gen; echo made | tee gen/a .env app.txt")
    assert await ws.prepare(recipe, "HEAD") == (
        "What worktree_setup changed in app.txt was undone.",
    )
    write(ws.path, {"gen/a": "edited", "gen/by-the-agent": "", ".env": ""})
    assert changes(repo, ws.read()) == ["A gen/by-the-agent"]

    await ws.prepare(recipe, "HEAD")

    assert [(ws.path / name).read_text() for name in ("gen/a", ".env")] == ["made\n", "made\n"]
    assert git(ws.path, "status", "--short") == ""
    await ws.prepare(FIX, "HEAD")
    assert not (ws.path / "gen").exists()
    assert (ws.path / ".env").read_text() == "KEY=1\n"


async def test_a_failed_set_up_is_told_and_its_retry_starts_clean(ws, tmp_path):
    recipe = Recipe("fix", f"mkdir half deps/half && echo no network && test -e {tmp_path}/mended")
    with pytest.raises(Problem, match="worktree_setup exited with status 1: no network"):
        await ws.prepare(recipe, "HEAD")
    with pytest.raises(Problem):
        ws.read()
    write(tmp_path, {"mended": ""})
    await ws.prepare(recipe, "HEAD")
