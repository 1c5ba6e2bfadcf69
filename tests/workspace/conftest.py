import pytest

from address_review_comments.git.runner import Git
from address_review_comments.workspace.pool import Pool
from tests.support.basics import git, new_repository, write


@pytest.fixture
def repo(tmp_path):
    """A checkout with ignored files, and a remote on the same disk."""
    files = {"app.txt": "one\n", "docs/guide.txt": "guide\n", ".gitignore": ".env\ndeps/\n*.log\n"}
    folder = new_repository(tmp_path / "my app", files)
    git(tmp_path, "init", "--bare", "remote.git")
    git(folder, "remote", "add", "origin", "../remote.git")
    git(folder, "push", "-u", "origin", "main")
    write(folder, {".env": "KEY=1\n", "deps/lib/a.js": "a\n"})
    return folder


@pytest.fixture
def pool(repo):
    return Pool(Git(repo))


@pytest.fixture
def ws(pool):
    with pool.lease() as workspace:
        yield workspace
