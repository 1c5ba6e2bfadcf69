"""A clone in which a test plays the user and the run, with no GitHub."""

import os
import stat
import subprocess
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.model.review import PullRequest, Repository
from tests.support.basics import git, write

SHOP, FORK = (Repository(host="github.com", owner=owner, name="shop") for owner in ("acme", "ada"))
LINES = "".join(f"line {number}\n" for number in range(1, 31))
# `edit FILE OLD NEW` replaces the first OLD, in place. `sed -i` differs from system to system.
_PRELUDE = """set -e
edit() { text=$(cat "$1"; echo .); text=${text%.}; case $text in *"$2"*) ;; *) exit 9;; esac
  printf %s "${text%%"$2"*}$3${text#*"$2"}" >"$1"; }
"""


def pull_request(head, **fields):
    texts = {"title": "Add", "body": "", "author": "me", "base_branch": "main"}
    fields = {"head_branch": "feature", "head_repository": SHOP, **fields}
    return PullRequest(number=42, head_sha=head, **texts, **fields)


def sh(folder, script):
    done = subprocess.run(["sh", "-c", _PRELUDE + script], cwd=folder, capture_output=True)
    assert done.returncode == 0, (script, done.stdout, done.stderr)


def files_in(folder):
    """Each file's bytes and mode, outside `.git`."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (Path(parent, name) for name in (*names, *folders) if name != ".git"):
            if not stat.S_ISDIR(mode := file.lstat().st_mode):
                data = bytes(file.readlink()) if file.is_symlink() else file.read_bytes()
                found[str(file.relative_to(folder))] = (data, mode)
    return found


class Clone:
    def __init__(self, root):
        self.root, self.runner = root, Git(root)

    def tree(self, script):
        """The tree that `script` makes of HEAD's. The checkout is put back."""
        self.sh(f"{script}\ngit add -A; git write-tree >../tree; git reset -q --hard")
        return self.read("../tree").decode().strip()

    def sh(self, script):
        sh(self.root, script)

    def git(self, *arguments):
        return git(self.root, *arguments)

    def read(self, path):
        return (self.root / path).read_bytes()

    def hook(self, name, body):
        write(self.root, {f".git/hooks/{name}": f"#!/bin/sh\n{_PRELUDE}{body}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def state(self):
        return self.head, self.git("ls-files", "--stage", "-v"), files_in(self.root)
