"""Writes and reads a workspace's tracked files.

An agent can write its clone's git directory, so that is not used here. These commands run in the
user's own, with the workspace as the working tree and an index of ours. They add nothing to it
but objects, and so get the user's filters, keys, sparse patterns and promised objects for free.
"""

import filecmp
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.workspace.copying import is_within, remove
from address_review_comments.workspace.slot import REPOSITORY_VARIABLES, Slot

_SETTINGS = {
    "checkout.workers": "0",
    # Otherwise each of these could write to the user's git directory, or hide an edit.
    "core.fsmonitor": "",
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.checkStat": "default",
    "core.trustCtime": "true",
    "core.safecrlf": "false",
    "index.sparse": "false",
    "submodule.recurse": "false",
}


class TrackedFiles:
    """Those of the repository itself, or of the submodule at `prefix`, which ends in a slash."""

    def __init__(self, slot: Slot, prefix: str = "") -> None:
        self.slot, self.prefix = slot, prefix
        self.source = slot.source
        if prefix:
            self.source = Git(slot.checkout / prefix, unset=REPOSITORY_VARIABLES)
        self.folder = slot.path / prefix
        self.index = slot.records / f"index-{hashlib.sha256(os.fsencode(prefix)).hexdigest()[:12]}"

    @cached_property
    def withheld_filters(self) -> list[str]:
        """What git-crypt has encrypted stays so beside a stranger's code."""
        keys = self.source.folders.own.glob("git-crypt/keys/*")
        names = [f"git-crypt-{key.name}".removesuffix("-default") for key in keys]
        return names if names and self.slot.load().is_strangers else []

    @cached_property
    def git(self) -> Git:
        settings = dict(_SETTINGS)
        for name in self.withheld_filters:
            settings |= {f"filter.{name}.{key}": "" for key in ("clean", "smudge", "required")}
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        env = {
            "GIT_DIR": str(self.source.folders.own),
            "GIT_WORK_TREE": str(self.folder),
            "GIT_INDEX_FILE": str(self.index),
            "GIT_CONFIG_COUNT": str(first + len(settings)),
        }
        for number, (key, value) in enumerate(settings.items(), first):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return Git(self.folder, env=env, unset=REPOSITORY_VARIABLES)

    def check_out(self, commit: str, tree: str) -> None:
        """Writes only the files that differ from those of `tree`."""
        Path(f"{self.index}.lock").unlink(missing_ok=True)
        command = ("read-tree", "--reset", "-u", "--end-of-options", tree)
        if not self.git.attempt(*command).ok:
            # The index may be damaged, or a folder closed. All of it can be written again.
            self.index.unlink(missing_ok=True)
            self.git.run(*command)
        if self._is_sparse:
            # What earlier drafts changed is there, whatever the patterns say.
            options = ("-r", "-z", "--name-only", "--diff-filter=d")
            paths = self.git.run("diff-tree", *options, commit, tree).stdout
            self.git.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=paths)
            self.git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=paths)

    def vouch_for_files(self) -> None:
        """Call this only while nothing has touched them since `check_out`.

        Git reads again each file that is as new as the index, which after a checkout is most.
        """
        os.utime(self.index)

    @property
    def _is_sparse(self) -> bool:
        return (self.source.folders.own / "info/sparse-checkout").exists()

    def has_files(self) -> bool:
        """False for a folder that was emptied, which must not be read as deleting every file."""
        present = {child.name for child in self.folder.iterdir()} - {".git"}
        return self.index.exists() and (bool(present) or self.entries() == "\0")

    def entries(self) -> str:
        """Mode, object, stage and path of every file, with a NUL on both sides of each."""
        return "\0" + os.fsdecode(self.git.run("ls-files", "-z", "--stage").stdout)

    def untracked(self) -> list[str]:
        """Ignored or not. A folder stands for all that is in it."""
        found = self.git.run("ls-files", "-z", "--others", "--directory").fields
        return [self.prefix + path.removesuffix("/") for path in found]

    def read(self, excluded: Container[str]) -> str:
        """The tree of the files as they are now."""
        with self._scratch() as git:
            return self._write_tree(git, excluded)

    @contextmanager
    def restoring(self, excluded: Container[str]) -> Iterator[None]:
        """Whatever the block does to the files that `read` would take is undone at its end."""
        with self._scratch() as git:
            tree = self._write_tree(git, excluded)
            try:
                yield
            finally:
                git.run("read-tree", "--reset", "-u", "--no-sparse-checkout", tree)
                for path in self._new_files(git, excluded):
                    remove(self.folder / path)

    @contextmanager
    def _scratch(self) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(dir=self.slot.records) as folder:
            # The time stamp tells git which entries it may trust without reading the file.
            yield self.git.with_env(GIT_INDEX_FILE=shutil.copy2(self.index, f"{folder}/index"))

    def _write_tree(self, git: Git, excluded: Container[str]) -> str:
        if self._is_sparse:
            # An agent may have made a file that the patterns leave out.
            hidden = [f[2:] for f in git.run("ls-files", "-z", "-t").fields if f[0] == "S"]
            present = (path for path in hidden if os.path.lexists(f"{self.folder}/{path}"))
            git.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=_joined(present))
        # Not `git add`, which runs git inside each submodule, under settings that an agent wrote.
        found = git.run("diff-files", "-z", "--ignore-submodules=dirty").fields
        changed = dict(zip(found[1::2], found[::2], strict=True))
        gone = {path for path, how in changed.items() if how.endswith("D")}
        edited = changed.keys() - gone - self._as_checked_out(git, changed)
        new = self._new_files(git, excluded) + self.added_by_force(excluded)
        for option, paths in ("--force-remove", gone), ("--add", [*edited, *new]):
            if paths:
                git.run("update-index", option, "--replace", "-z", "--stdin", stdin=_joined(paths))
        return git.run("write-tree", "--missing-ok").text

    def added_by_force(self, excluded: Container[str]) -> list[str]:
        """The ignored files in the clone's index. Only their names are taken from it."""
        theirs = self.git.with_env(GIT_INDEX_FILE=str(self.folder / ".git/index"))
        found = theirs.attempt("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        wanted = (path for path in found.fields if not is_within(path, excluded))
        return [path for path in wanted if (self.folder / path).is_file()]

    def _new_files(self, git: Git, excluded: Container[str]) -> list[str]:
        found = git.run("ls-files", "-z", "--others", "--exclude-standard").fields
        # A folder is listed only if it is a repository, whose commits nobody else would have.
        return [path for path in found if path[-1] != "/" and not is_within(path, excluded)]

    def _as_checked_out(self, git: Git, changed: dict[str, str]) -> set[str]:
        """The files that only look changed: one committed with CRLF under `text`, for instance."""
        same_mode = [p for p, how in changed.items() if re.match(r":(100\d+) \1 .* M", how)]
        if not same_mode:
            return set()
        with tempfile.TemporaryDirectory(dir=self.slot.records) as folder:
            options = (f"--prefix={folder}/", "-z", "--stdin")
            git.attempt("checkout-index", *options, stdin=_joined(same_mode))
            return {p for p in same_mode if same_content(Path(folder, p), self.folder / p)}


def same_content(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def _joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
