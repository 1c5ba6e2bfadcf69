import hashlib
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from address_review_comments.git.runner import Git
from address_review_comments.program import NAME
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe
from tests.support.basics import git

FIX = Recipe("fix")
_MAY_CHANGE = re.compile(rf"\.git/((.*/)?(objects|lfs)|refs/{NAME})(/|$)")


def shell(workspace, script, check=True):
    """What an agent might type there."""
    env = workspace.git.environment()
    done = subprocess.run(
        ["sh", "-ec", script], cwd=workspace.path, env=env, capture_output=True, text=True
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def changes(repo, tree, base="HEAD"):
    """As the user's repository sees them."""
    return git(repo, "diff-tree", "-r", "--name-status", base, tree).replace("\t", " ").splitlines()


def names(folder):
    return sorted(child.name for child in folder.iterdir())


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


@contextmanager
def leased(repo):
    with Pool(Git(repo)).lease() as workspace:
        yield workspace


def contents(*folders):
    """Every name, mode and byte in them, but for git's and LFS's objects and our refs."""
    found = {}
    for parent, inner, files in (step for folder in folders for step in os.walk(folder)):
        for path in (Path(parent, name) for name in (*inner, *files)):
            if path.is_symlink():
                found[path] = path.readlink()
            elif not _MAY_CHANGE.search(str(path)):
                data = path.read_bytes() if path.is_file() else b""
                found[path] = path.stat().st_mode, hashlib.sha256(data).digest()
    return found


@contextmanager
def untouched(*folders):
    before = contents(*folders)
    yield
    after = contents(*folders)
    assert not (changed := [p for p in before | after if before.get(p) != after.get(p)]), changed


async def tells_bad_from_good(project, recipe=FIX):
    """A bad change fails the check, a good one passes, and nothing of the user's changes."""
    with (
        mock.patch.dict(os.environ, project.env),
        untouched(project.folder, *project.outside),
        leased(project.folder) as workspace,
    ):
        for new, passes in (project.bad, False), (project.good, True), (project.bad, False):
            notices = await workspace.prepare(recipe, "HEAD")
            project.change(workspace.path, new)
            ran = await workspace.check(recipe, project.check, 600)
            assert ran.status is not None and (ran.status == 0) == passes, ran
            assert changes(project.folder, workspace.read()) == [f"M {project.file}"]
    return notices
