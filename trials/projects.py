"""A run in real projects of each kind: a bad draft is caught, a good one passes, nothing leaks.

Run it as `python -m trials.projects`. The projects are installed from their registries, with the
uv, poetry, npm, pnpm and cargo that are on PATH.
"""

import argparse
import asyncio
import json
import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from address_review_comments.paths import STATE_DIR_VARIABLE
from tests.support.basics import write
from tests.workspace import projects
from tests.workspace.projects import PYTHON_FILES, Project, node_files, pyproject
from tests.workspace.real_run import a_run_tells_bad_from_good

PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: calc, name: calc, entry: calc, language: system, pass_filenames: false}
"""
RUST = """\
pub fn add(a: i32, b: i32) -> i32 { a + b }

#[test]
fn adds() { assert_eq!(add(2, 3), 5); }
"""


def pip(parent, backend, requires, flat=False):
    """With the environment active, pytest called in three ways, and pre-commit."""
    project = Project(parent / "calc", "pytest && python -m pytest && .venv/bin/pytest")
    project.activate(project.folder / ".venv")
    project.has_hook = True
    config = pyproject(backend, [requires])
    files = PYTHON_FILES | {"pyproject.toml": config, ".pre-commit-config.yaml": PRE_COMMIT}
    if flat:
        # For this layout setuptools writes an import hook, and not a path.
        files = {name.removeprefix("src/"): text for name, text in files.items()}
        project.file = "calc/__init__.py"
    install = "pip install -e . pytest pre-commit; pre-commit install"
    return project.install(files, f"'{sys.executable}' -m venv .venv; {install}")


def uv_hatchling(parent):
    project = Project(parent / "calc", "uv run pytest")
    config = pyproject("hatchling.build", ["hatchling"])
    return project.install(PYTHON_FILES | {"pyproject.toml": config}, "uv add --dev pytest")


def poetry(parent, in_project=False):
    """Not activated. By default its environment is in Poetry's cache."""
    project = Project(parent / "calc", "poetry run pytest")
    project.env = {
        "POETRY_CACHE_DIR": str(parent / "cache"),
        "POETRY_VIRTUALENVS_IN_PROJECT": str(in_project).lower(),
        "POETRY_KEYRING_ENABLED": "false",
    }
    project.outside = [parent / "cache/virtualenvs"]
    config = pyproject("poetry.core.masonry.api", ["poetry-core"], ["pytest<9"])
    return project.install(PYTHON_FILES | {"pyproject.toml": config}, "poetry install")


def with_husky(parent, tool, version, **root):
    project = Project(parent / "shop", f"{tool} test", "packages/calc/index.js", has_hook=True)
    files = node_files(
        version,
        scripts={"test": "node packages/app/test.js", "prepare": "husky"},
        devDependencies={"husky": "^9", "lint-staged": "^15"},
        **root,
    )
    files[".husky/pre-commit"] = "lint-staged\n"
    files[".lintstagedrc"] = json.dumps({"*.js": "node packages/app/test.js"})
    if tool == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: ['packages/*']\n"
    return project.install(files, f"{tool} install")


def cargo(parent, shared_target=False):
    project = Project(parent / "calc", "cargo test", "src/lib.rs")
    if shared_target:
        project.env = {"CARGO_TARGET_DIR": str(parent / "target")}
        project.outside = [parent / "target"]
    manifest = '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n'
    files = {".gitignore": "/target\n", "Cargo.toml": manifest, "src/lib.rs": RUST}
    return project.install(files, "cargo test")


# Each with the program that it needs.
PROJECTS = {
    "pip-hatchling": ("git", partial(pip, backend="hatchling.build", requires="hatchling")),
    "pip-setuptools": (
        "git",
        partial(pip, backend="setuptools.build_meta", requires="setuptools", flat=True),
    ),
    "uv-hatchling": ("uv", uv_hatchling),
    "uv-sibling": ("uv", projects.uv),
    "poetry": ("poetry", poetry),
    "poetry-in-project": ("poetry", partial(poetry, in_project=True)),
    "npm-husky": ("npm", partial(with_husky, tool="npm", version="*", workspaces=["packages/*"])),
    "pnpm-husky": ("pnpm", partial(with_husky, tool="pnpm", version="workspace:*")),
    "cargo": ("cargo", cargo),
    "cargo-shared-target": ("cargo", partial(cargo, shared_target=True)),
}


def try_project(name):
    """Whether it passed, and what there is to say."""
    program, make = PROJECTS[name]
    if not shutil.which(program):
        return False, f"{program} is not on PATH"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        write(folder, {"gitconfig": "[user]\nname = Me\nemail = me@example.com\n"})
        os.environ[STATE_DIR_VARIABLE] = str(folder / "state")
        os.environ["ADDREV_CONFIG"] = str(folder / "no-settings.toml")
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        try:
            return True, " ".join(asyncio.run(a_run_tells_bad_from_good(make(folder))))
        except AssertionError as error:
            return False, str(error)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=", ".join(PROJECTS))
    parser.add_argument("names", nargs="*", metavar="PROJECT", help="without any, all of them")
    names = parser.parse_args().names or list(PROJECTS)
    if unknown := set(names) - set(PROJECTS):
        parser.error(f"there is no project {', '.join(sorted(unknown))}")
    os.environ.pop("VIRTUAL_ENV", None)  # ours, into which Poetry would install
    failed = 0
    for name in names:
        start = time.monotonic()
        passed, said = try_project(name)
        failed += not passed
        verdict = "passed" if passed else "FAILED"
        print(f"{name}: {verdict} in {time.monotonic() - start:.0f} s. {said}", flush=True)
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
