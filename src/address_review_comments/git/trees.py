"""Reading trees and blobs, and replaying the difference between two trees on a third."""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from address_review_comments.git.diff import ChangedPath, changed_paths, nul_separated
from address_review_comments.git.lines import Rule, merge_lines
from address_review_comments.git.runner import Git

SUBMODULE_MODE = "160000"
# Those of a missing file and of a submodule.
MODES_WITHOUT_BLOB = ("000000", SUBMODULE_MODE)
REGULAR_MODES = {"100644", "100755"}


class Overlap(Exception):
    """Two changes touch the same lines."""


@lru_cache(maxsize=256)
def tree_of(git: Git, commit_id: str) -> str:
    return git.run("rev-parse", "--verify", "--end-of-options", f"{commit_id}^{{tree}}").text


@lru_cache(maxsize=256)
def differences(git: Git, old_id: str, new_id: str) -> Sequence[ChangedPath]:
    return () if old_id == new_id else changed_paths(git, old_id, new_id)


def paths_between(git: Git, old_id: str, new_id: str) -> set[str]:
    return {entry.path for entry in differences(git, old_id, new_id)}


def _read_blobs(git: Git, *ids: str) -> list[bytes]:
    output = io.BytesIO(git.run("cat-file", "--batch", stdin="\n".join(ids).encode()).stdout)
    # Each comes as the line "ID blob SIZE", its content, and a line end.
    return [output.read(int(output.readline().split()[2]) + 1)[:-1] for _ in ids]


@lru_cache(maxsize=4096)
def replay(git: Git, old: str, new: str, *, onto: str, rule: Rule = "fail") -> str:
    """The tree `onto` with the difference from `old` to `new`. Raises Overlap, by `rule`."""
    if new in (old, onto):
        return onto
    if old == onto:
        return new
    theirs = {change.path: change for change in differences(git, old, onto)}
    entries = []
    for change in differences(git, old, new):
        other = theirs.get(change.path)
        merged = _merge(git, change, other, rule) if other else change
        if merged is None and rule == "fail":
            raise Overlap
        entries.append(merged or change)
    result = with_entries(git, onto, entries)
    # A file that takes a folder's place, or the reverse, would displace paths that are not ours.
    if rule == "fail" and paths_between(git, onto, result) - {entry.path for entry in entries}:
        raise Overlap
    return result


def missing_objects(git: Git, ids: Collection[str]) -> set[str]:
    listed = "".join(f"{each}\n" for each in ids).encode()
    lines = git.run("cat-file", "--batch-check", stdin=listed).text.split("\n") if ids else []
    return {line.split()[0] for line in lines if line.endswith(" missing")}


def tree_of_texts(git: Git, texts: Mapping[str, str]) -> str:
    """A tree with a file for each text, so that texts can be compared as code is."""
    lines = []
    for name, text in texts.items():
        content = f"{text}\n".encode(errors="replace") if text else b""
        lines.append(f"100644 blob {git.write_blob(content)}\t{name}")
    return git.run("mktree", "-z", stdin=nul_separated(lines)).text


def with_paths_from(git: Git, tree: str, source: str, paths: Collection[str]) -> str:
    """`tree`, with `paths` as they are in `source`."""
    if not paths:
        return tree
    return with_entries(git, tree, [e for e in differences(git, tree, source) if e.path in paths])


def with_entries(git: Git, tree: str, entries: Sequence[ChangedPath]) -> str:
    """`tree`, with the new side of each entry."""
    if not entries:
        return tree
    with git.scratch_index(tree) as scratch:
        lines = (f"{entry.new_mode} {entry.new_blob}\t{entry.path}" for entry in entries)
        scratch.run("update-index", "-z", "--index-info", stdin=nul_separated(lines))
        return scratch.run("write-tree").text


def _merge(git: Git, ours: ChangedPath, theirs: ChangedPath, rule: Rule) -> ChangedPath | None:
    if (ours.new_mode, ours.new_blob) == (theirs.new_mode, theirs.new_blob):
        return ours
    new_modes = {ours.new_mode, theirs.new_mode}
    if not {ours.old_mode, *new_modes} <= REGULAR_MODES:
        return None
    old, new, onto = _read_blobs(git, ours.old_blob, ours.new_blob, theirs.new_blob)
    merged = merge_lines(git, old, new, onto=onto, rule=rule)
    if merged is None:
        return None
    return replace(
        ours,
        new_mode=next(iter(new_modes - {ours.old_mode}), ours.old_mode),
        new_blob=git.write_blob(merged),
    )
