import shutil

import pytest

from tests.git.support import LINES, Clone, sh
from tests.support.basics import write

_first = []


@pytest.fixture
def clone(tmp_path, tmp_path_factory):
    """On `feature`, one unpushed commit ahead of `main` and of `origin/feature`."""
    if not _first:
        _first.append(tmp_path_factory.mktemp("first"))
        write(_first[0], {"long.txt": LINES, ".gitignore": ".env\n", "app.py": "app\n"})
        sh(
            _first[0],
            "git init -q --template=; git add .; git commit -qm Start; git switch -qc feature;"
            "git update-ref refs/remotes/origin/feature HEAD;"
            "echo readme >README.md; git add .; git commit -qm Readme",
        )
    root = shutil.copytree(_first[0], tmp_path / "clone")
    sh(root, "git update-index -q --refresh")
    return Clone(root)


@pytest.fixture
def remote(clone, tmp_path):
    """`origin` has GitHub's URL, which `insteadOf` turns into this bare repository."""
    url, folder = "https://github.com/acme/shop.git", tmp_path / "shop.git"
    clone.sh(
        f"git init -q --bare --template= {folder}; git config url.{folder}.insteadOf {url};"
        f"git remote add origin {url}; git branch -q -u origin/feature"
    )
    return folder
