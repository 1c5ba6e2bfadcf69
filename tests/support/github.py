"""A running mock GitHub, and a real clone of one of its pull requests."""

import atexit
import os
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from address_review_comments_mock.github import MockGitHub
from address_review_comments_mock.github.state import PullRequest, Repository
from tests.support.basics import commit, git, new_repository

BASE_FILES = {"app.py": "def total(prices):\n    return 0\n", "README.md": "# Shop\n"}
HEAD_FILES = {"app.py": "def total(prices):\n    return sum(prices)\n"}


@dataclass
class Project:
    github: MockGitHub
    repository: Repository
    pull: PullRequest
    clone: Path
    remote: Path

    def push(self):
        """Push the clone's HEAD as the pull request's head, and let GitHub know."""
        head = (f"refs/heads/{self.pull.head_ref_name}", f"refs/pull/{self.pull.number}/head")
        git(self.clone, "push", "origin", *(f"+HEAD:{ref}" for ref in head))
        self.pull.head_ref_oid = git(self.clone, "rev-parse", "HEAD")

    def remote_head(self):
        return git(self.remote, "rev-parse", f"refs/heads/{self.pull.head_ref_name}")


def new_project(github, folder, base_files=BASE_FILES, head_files=HEAD_FILES):
    """acme/shop#42 by `me`, with no threads yet. The clone is on its head branch, `feature`.

    `origin` has GitHub's URL, which `insteadOf` turns into a bare repository beside the clone.
    """
    repository = github.add_repository("acme/shop")
    clone, remote, url = folder / "shop", folder / "shop.git", f"{repository.url}.git"
    files = tuple(base_files.items()), tuple(head_files.items())
    variables = frozenset(each for each in os.environ.items() if each[0].startswith("GIT_"))
    template, base, head = _template(url, *files, variables)
    for each in (clone, remote):
        shutil.copytree(template / each.name, each, dirs_exist_ok=True)
    git(clone, "config", f"url.{remote}.insteadOf", url)
    git(clone, "update-index", "--refresh")
    pull = repository.add_pull_request(42, base_ref_oid=base, head_ref_oid=head)
    return Project(github, repository, pull, clone, remote)


@cache
def _template(url, base_files, head_files, variables):
    """A folder with the clone and its remote, and the two commits. A copy is quicker than git.

    `variables` only keeps templates apart: a test may set git's dates, to fix the commits' ids.
    """
    template = Path(tempfile.mkdtemp(prefix="shop-"))
    clone, remote = template / "shop", template / "shop.git"
    new_repository(clone, dict(base_files))
    base = git(clone, "rev-parse", "HEAD")
    git(clone, "switch", "-c", "feature")
    head = commit(clone, dict(head_files), "Add a feature")
    git(clone, "init", "--bare", remote)
    git(clone, "remote", "add", "origin", remote)
    git(clone, "push", "-u", "origin", "main", "feature")
    git(clone, "remote", "set-url", "origin", url)
    git(remote, "update-ref", "refs/pull/42/head", head)
    for sample in list(template.rglob("hooks/*.sample")):
        sample.unlink()
    atexit.register(shutil.rmtree, template, ignore_errors=True)
    return template, base, head


@pytest.fixture
def github(home, monkeypatch):
    """An empty mock GitHub, which the environment points at."""
    with MockGitHub() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def project(github, tmp_path):
    return new_project(github, tmp_path)
