"""Moving a difference between trees onto another tree, the index or the working tree."""

import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from address_review_comments.errors import Problem
from address_review_comments.git.diff import ChangedPath, changed_paths, nul_separated
from address_review_comments.git.runner import Git

_REGULAR_MODES = {"100644", "100755"}
_SUBMODULE_MODE = "160000"
_INDEX_PATIENCE_SECONDS = 2


class Overlap(Exception):
    """Two differences touch the same lines of these files."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(", ".join(paths))


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}").text


def transplant(
    git: Git, old: str, new: str, *, onto: str, prefer: Literal["new", "onto"] | None = None
) -> str:
    """A three-way apply of `old`..`new`. Where it overlaps, `prefer` picks that side's lines."""
    if new in (old, onto):
        return onto
    if old == onto:
        return new
    theirs = {change.path: change for change in changed_paths(git, old, onto)}
    entries, overlapping = [], []
    for change in changed_paths(git, old, new):
        other = theirs.get(change.path)
        merged = _merge(git, change, other, prefer) if other else change
        if merged is None:
            overlapping.append(change.path)
        if merged or prefer == "new":
            entries.append(merged or change)
    if overlapping and prefer is None:
        raise Overlap(overlapping)
    result = with_entries(git, onto, entries)
    # A file that takes a folder's place, or the reverse, would displace paths that are not ours.
    ours = {entry.path for entry in entries}
    displaced = [c.path for c in changed_paths(git, onto, result) if c.path not in ours]
    if displaced and prefer is None:
        raise Overlap(displaced)
    return result


def with_entries(git: Git, tree: str, entries: list[ChangedPath]) -> str:
    """`tree`, with the new side of each entry."""
    if not entries:
        return tree
    with git.scratch_index(tree) as scratch:
        _update_index(scratch, entries)
        return scratch.run("write-tree").text


def move_index(git: Git, old: str, new: str) -> None:
    """Touches only the entries that differ, so that the others keep their flags."""
    if old != new:
        wait_for_index(git)
        _update_index(git, changed_paths(git, old, new))
        git.attempt("update-index", "-q", "--refresh")


def wait_for_index(git: Git) -> None:
    """An editor's own git holds the index for a moment now and then."""
    lock = git.root / git.run("rev-parse", "--git-path", "index.lock").text
    deadline = time.monotonic() + _INDEX_PATIENCE_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise Problem(
                f"Another git holds {lock}.", "Let it end, or remove that file if none runs."
            )
        time.sleep(0.05)


def move_files(git: Git, old: str, new: str) -> None:
    """Turn a working tree that holds `old` into one that holds `new`."""
    changes = [
        change
        for change in changed_paths(git, old, new)
        if _SUBMODULE_MODE not in (change.old_mode, change.new_mode)
    ]
    for change in changes:
        if change.status == "D":
            _remove(git.root, Path(change.path))
    if written := [change.path for change in changes if change.status != "D"]:
        with git.scratch_index(new) as scratch:
            scratch.run("checkout-index", "-f", "-z", "--stdin", stdin=nul_separated(written))


def _update_index(git: Git, entries: list[ChangedPath]) -> None:
    lines = (f"{entry.new_mode} {entry.new_blob}\t{entry.path}" for entry in entries)
    git.run("update-index", "-z", "--index-info", stdin=nul_separated(lines))


def _remove(root: Path, path: Path) -> None:
    (root / path).unlink(missing_ok=True)
    with suppress(OSError):  # up to the first folder that holds something else
        for folder in path.parents[:-1]:
            (root / folder).rmdir()


def _merge(
    git: Git, ours: ChangedPath, theirs: ChangedPath, prefer: str | None
) -> ChangedPath | None:
    if (ours.new_mode, ours.new_blob) == (theirs.new_mode, theirs.new_blob):
        return ours
    if not {ours.old_mode, ours.new_mode, theirs.new_mode} <= _REGULAR_MODES:
        return None
    with tempfile.TemporaryDirectory(prefix="addrev-merge-") as folder:
        sides = {"ours": ours.new_blob, "base": ours.old_blob, "theirs": theirs.new_blob}
        for name, blob in sides.items():
            Path(folder, name).write_bytes(git.run("cat-file", "blob", blob).stdout)
        favour = {"new": ["--ours"], "onto": ["--theirs"]}.get(prefer or "", [])
        files = (str(Path(folder, name)) for name in sides)
        merged = git.attempt("merge-file", "-p", *favour, *files)
    if not merged.ok:
        return None
    return replace(
        ours,
        new_mode=theirs.new_mode if ours.new_mode == ours.old_mode else ours.new_mode,
        new_blob=git.run("hash-object", "-w", "--stdin", stdin=merged.stdout).text,
    )
