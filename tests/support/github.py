"""A running mock GitHub, and a real clone of one of its pull requests."""

from dataclasses import dataclass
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
    clone, remote = new_repository(folder / "shop", base_files), folder / "shop.git"
    git(folder, "init", "--bare", str(remote))
    git(clone, "remote", "add", "origin", f"{repository.url}.git")
    git(clone, "config", f"url.{remote}.insteadOf", f"{repository.url}.git")
    pull = repository.add_pull_request(42, base_ref_oid=git(clone, "rev-parse", "HEAD"))
    git(clone, "switch", "-c", "feature")
    pull.head_ref_oid = commit(clone, head_files, "Add a feature")
    git(clone, "push", "-u", "origin", "main", "feature")
    git(remote, "update-ref", "refs/pull/42/head", pull.head_ref_oid)
    return Project(github, repository, pull, clone, remote)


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
