"""Differences between two trees, from plumbing that the user's diff settings do not change."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from address_review_comments.git.runner import Git

# A submodule's `ignore` setting would hide that its commit changes.
_DIFF_TREE = ("diff-tree", "-r", "--raw", "-z", "--full-index", "--ignore-submodules=none")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_SECTION_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)


class DiffLine(NamedTuple):
    kind: Literal["hunk", "context", "added", "removed", "note"]
    text: str
    old_number: int | None = None
    new_number: int | None = None


@dataclass(frozen=True)
class ChangedPath:
    # git's letter: Added, Deleted, Modified, Renamed or Type changed.
    status: str
    path: str
    old_path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str


@dataclass(frozen=True)
class FileDiff(ChangedPath):
    patch: bytes
    is_generated: bool = False

    @cached_property
    def is_binary(self) -> bool:
        """Git takes a file with any NUL byte for binary, which would let one byte hide code."""
        if b"\0" not in self.patch:
            return False
        return b"\0\0" in self.patch or "\ufffd" in self.patch.decode(errors="replace")

    @cached_property
    def lines(self) -> list[DiffLine]:
        return [] if self.is_binary else parse_hunks(self.patch.decode(errors="surrogateescape"))

    @cached_property
    def added(self) -> int:
        return sum(line.kind == "added" for line in self.lines)

    @cached_property
    def removed(self) -> int:
        return sum(line.kind == "removed" for line in self.lines)


def changed_paths(git: Git, old: str, new: str) -> list[ChangedPath]:
    return _parse_raw(git.run(*_DIFF_TREE, "--no-renames", old, new).stdout)


@lru_cache(maxsize=16)
def commit_changes(git: Git, *commit_ids: str) -> Sequence[ChangedPath]:
    """What each commit changes, one after the other, from one process however many there are."""
    listed = "".join(f"{commit_id}\n" for commit_id in commit_ids).encode()
    arguments = (*_DIFF_TREE, "--no-renames", "--no-commit-id", "--stdin")
    return _parse_raw(git.run(*arguments, stdin=listed).stdout)


def diff_trees(
    git: Git, old: str, new: str, *, context: int = 3, applicable: bool = False
) -> list[FileDiff]:
    """Each file's patch: for reading, or with `applicable` for `git apply`, binary files too."""
    # --text: a `-diff` attribute must not hide a change from the person who approves it.
    form = "--binary" if applicable else "--text"
    output = git.run(*_DIFF_TREE, "-M", "-p", f"-U{context}", form, old, new).stdout
    raw, _, patches = output.partition(b"\0\0")
    sections = iter(_SECTION_START.split(patches)[1:])
    return [
        # git prints a change of type as a deletion and a creation.
        FileDiff(
            **vars(change), patch=next(sections) + (next(sections) if change.status == "T" else b"")
        )
        for change in _parse_raw(raw)
    ]


def mark_generated(git: Git, files: list[FileDiff], tree: str) -> list[FileDiff]:
    """Flag the files that `tree`'s own .gitattributes mark as `linguist-generated`."""
    if not files:
        return files
    with git.scratch_index(tree) as scratch:
        fields = scratch.run(
            *("check-attr", "--cached", "-z", "--stdin", "linguist-generated"),
            stdin=nul_separated(file.path for file in files),
        ).fields
    return [
        replace(file, is_generated=value not in ("unspecified", "unset", "false"))
        for file, value in zip(files, fields[2::3], strict=True)
    ]


def parse_hunks(patch: str) -> list[DiffLine]:
    """Number the lines of a patch, or of GitHub's `diffHunk`, which is shorter than it claims."""
    lines: list[DiffLine] = []
    old = new = 0
    in_hunk = False
    # Not splitlines(): a form feed or a lone CR is part of a line.
    for raw in patch.removesuffix("\n").split("\n"):
        if header := _HUNK_HEADER.match(raw):
            old, new, in_hunk = int(header[1]), int(header[2]), True
            lines.append(DiffLine("hunk", raw))
        elif not in_hunk or raw.startswith("diff --git "):
            in_hunk = False
        elif raw.startswith("+"):
            lines.append(DiffLine("added", raw[1:], None, new))
            new += 1
        elif raw.startswith("-"):
            lines.append(DiffLine("removed", raw[1:], old, None))
            old += 1
        elif raw.startswith("\\"):
            lines.append(DiffLine("note", raw[2:]))
        else:
            lines.append(DiffLine("context", raw[1:], old, new))
            old, new = old + 1, new + 1
    return lines


def fingerprint(files: Iterable[FileDiff]) -> str:
    """A hash that two diffs share if they add and remove the same lines. An empty diff gets ''."""
    parts = [
        (
            *(file.old_path, file.path, file.new_mode, file.new_blob if file.is_binary else ""),
            [(line.kind, line.text) for line in file.lines if line.kind in ("added", "removed")],
        )
        for file in files
    ]
    return hashlib.sha256(ascii(parts).encode()).hexdigest() if parts else ""


@lru_cache(maxsize=512)
def diff_to_show(git: Git, old: str, new: str) -> list[FileDiff]:
    """The diff between two tree ids, with generated files marked."""
    # The old side's attributes, so that a change cannot have itself folded away.
    return [] if old == new else mark_generated(git, diff_trees(git, old, new), old)


def nul_separated(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def _parse_raw(output: bytes) -> list[ChangedPath]:
    fields = filter(None, os.fsdecode(output).split("\0"))
    changes = []
    for entry in fields:
        old_mode, new_mode, old_blob, new_blob, status = entry[1:].split()
        old_path = next(fields)
        path = next(fields) if status[0] == "R" else old_path
        changes.append(
            ChangedPath(status[0], path, old_path, old_mode, new_mode, old_blob, new_blob)
        )
    return changes
