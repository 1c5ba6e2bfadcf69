"""A check runs the draft's code, or says that it could not."""

import os
import shutil
import subprocess
import sys

import pytest

from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import commit, git, require, write
from tests.workspace import projects
from tests.workspace.real_run import a_run_tells_bad_from_good
from tests.workspace.support import FIX, leased, script, tells_bad_from_good


def use(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)


async def test_a_run_in_a_real_project_needs_no_set_up(tmp_path):
    require(shutil.which("uv"), "uv is not installed")
    await a_run_tells_bad_from_good(projects.uv(tmp_path))


async def test_npm_workspaces_need_no_set_up(tmp_path):
    require(shutil.which("npm"), "npm is not installed")
    await tells_bad_from_good(projects.npm(tmp_path))


async def test_an_active_venv_is_pointed_at_the_workspace_even_by_its_full_path(
    tmp_path, monkeypatch
):
    project = projects.pip(tmp_path)
    project.check += f" && {project.folder}/.venv/bin/calc"
    # A `#!` line cannot hold this.
    monkeypatch.setenv("ADDREV_STATE_DIR", str(tmp_path / "state"))
    assert await tells_bad_from_good(project) == ()

    monkeypatch.setenv("ADDREV_STATE_DIR", str(tmp_path / "my state"))
    project.check = "calc"
    assert await tells_bad_from_good(project) == ()


async def test_reinstalling_leaves_the_users_outside_venv_alone(tmp_path):
    project = projects.pip(tmp_path, venv="outside")
    assert await tells_bad_from_good(project) == ()
    await tells_bad_from_good(project, Recipe("fix", setup=projects.pip_install()))

    del project.env["VIRTUAL_ENV"]
    assert await tells_bad_from_good(project) == ()

    project.env, project.check = {}, ".venv/bin/calc"
    (project.folder / ".venv").symlink_to(tmp_path / "outside")
    assert await tells_bad_from_good(project) == ()


async def test_a_venv_shared_with_the_main_worktree_is_pointed_at_the_workspace(tmp_path):
    project = projects.pip(tmp_path)
    git(project.folder, "worktree", "add", "../linked")
    project.folder = tmp_path / "linked"
    assert await tells_bad_from_good(project) == ()


async def test_an_installed_copy_of_the_project_does_not_stand_in_for_the_draft(tmp_path):
    [notice] = await tells_bad_from_good(projects.pip(tmp_path, editable=False))
    assert "PYTHONPATH=" in notice


@pytest.fixture
def without_venv(tmp_path):
    """A project whose editable install is in the user's site-packages."""
    python = os.path.realpath(sys.executable)
    project = projects.Project(tmp_path / "calc", "python3 -m unittest discover -s tests")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(python)
    project.env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    site = subprocess.check_output([python, "-m", "site", "--user-site"], text=True).strip()
    write(tmp_path, {f"{site}/calc.pth": f"{project.folder}/src\n"})
    return project.install(projects.PYTHON_FILES, "true"), site


async def test_an_editable_install_with_no_venv_is_mended(without_venv, monkeypatch):
    project, _ = without_venv
    await tells_bad_from_good(project)

    use(project, monkeypatch)
    with leased(project.folder) as ws:
        assert ws.environment({})["PYTHONPATH"] == str(ws.path / "src")
        typed = ws.shell_prefix() + "python3 -c 'import calc; print(calc.__file__)'"
        assert subprocess.check_output(typed, shell=True, text=True).startswith(str(ws.path))


async def test_a_package_that_the_draft_removed_is_not_taken_from_the_checkout(
    without_venv, monkeypatch
):
    project, _ = without_venv
    use(project, monkeypatch)
    with leased(project.folder) as ws:
        await ws.prepare(FIX, "HEAD")
        shutil.rmtree(ws.path / "src/calc")
        ran = await ws.check(FIX, project.check, 60)

    assert ran.status is None
    assert ran.not_checked.startswith(f"Python imports calc from {project.folder}/src/calc, not")
    assert "`pip install -e .`" in ran.not_checked


async def test_an_install_that_cannot_be_mended_is_not_checked(without_venv, monkeypatch):
    project, site = without_venv
    write(
        project.folder,
        {f"{site}/calc.pth": f"import sys; sys.path.insert(0, '{project.folder}/src')"},
    )
    use(project, monkeypatch)
    with leased(project.folder) as ws:
        await ws.prepare(FIX, "HEAD")
        assert "imports calc from" in (await ws.check(FIX, project.check, 60)).not_checked


async def test_a_script_that_goes_to_the_checkout_is_not_run(repo, ws, tmp_path):
    script(tmp_path / "test-it", f"cd '{repo}' && touch ran")
    await ws.prepare(FIX, "HEAD")

    ran = await ws.check(FIX, f"{tmp_path}/test-it --all", 60)

    assert ran.not_checked.startswith("test-it names your checkout or its environment by its full")
    assert ran.not_checked.endswith("Use a relative path there.")
    assert not (repo / "ran").exists()


async def test_node_modules_that_lead_to_the_main_worktree_are_not_checked(repo, tmp_path):
    commit(repo, {"calc/index.js": "", ".gitignore": "node_modules\n"})
    (repo / "node_modules").mkdir()
    (repo / "node_modules/calc").symlink_to("../calc")
    git(repo, "worktree", "add", "../linked")
    (tmp_path / "linked/node_modules").symlink_to(repo / "node_modules")
    with leased(tmp_path / "linked") as ws:
        await ws.prepare(FIX, "HEAD")
        why = (await ws.check(FIX, "true", 60)).not_checked
    assert why.startswith("Node loads calc from") and "a node_modules of its own" in why


@pytest.mark.parametrize(
    ("changed", "check", "stale"),
    [
        ("calc/src/add.ts", "cat calc/dist/add.js web/dist/page.js", "calc/dist"),
        ("native/add.c", "cat native/add.so", "native/add.so"),
        ("calc/src/add.ts", "cp calc/src/add.ts calc/dist/add.js && cat calc/dist/*", None),
        ("calc/src/add.ts", "cat calc/src/add.ts web/dist/page.js native/add.so", None),
        ("calc/src/add.ts", "mkdir -p calc/dist && cp calc/src/add.ts calc/dist/add.js", None),
        ("calc/src/add.ts", "find calc -type f -exec cat {} +", None),
        ("calc/src/add.test.ts", "cat calc/dist/add.js", None),
    ],
)
async def test_a_pass_on_the_users_build_of_changed_sources_is_not_checked(
    repo, ws, changed, check, stale
):
    sources = ("calc/src/add.ts", "calc/src/add.test.ts", "web/page.ts", "native/add.c")
    files = dict.fromkeys((*sources, "calc/package.json", "web/package.json"), "{}")
    commit(repo, {**files, ".gitignore": "dist/\n*.so\n"})
    built = ("calc/dist/add.js", "calc/dist/more.js", "web/dist/page.js", "native/add.so")
    write(repo, dict.fromkeys(built, "built"))
    await ws.prepare(FIX, "HEAD")
    write(ws.path, {changed: "changed"})
    ran = await ws.check(FIX, check, 60)
    why = f"It passes only with {stale}, built from other code than this."
    assert (ran.status, ran.not_checked and ran.not_checked[: len(why)]) == (0, stale and why)
    assert (ws.path / "calc/dist/more.js").read_text() == "built"
    assert (await ws.check(FIX, f"{check} && exit 3", 60)).status == 3


def test_the_environment_is_right_before_the_workspace_is_made(repo, ws):
    env = ws.environment(
        {
            "PATH": f"{repo}/.venv/bin:{repo}-old/bin:/bin",
            "DB": f"sqlite:///{repo}/db",
            "GIT_DIR": "x",
        }
    )

    assert env["PATH"] == f"{ws.path}/.venv/bin:{repo}-old/bin:/bin"
    assert env["DB"] == f"sqlite:///{ws.path}/db"
    assert "GIT_DIR" not in env


async def test_a_hosts_shell_is_taken_into_the_workspaces_venv(tmp_path):
    project = projects.pip(tmp_path)
    with leased(project.folder) as ws:
        await ws.prepare(FIX, "HEAD")
        where = "python -c 'import calc; print(calc.__file__)'"
        project.run(f'{ws.shell_prefix()}test "$({where})" = "{ws.path}/src/calc/__init__.py"')
