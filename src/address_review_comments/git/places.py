"""Where the lines that a reviewer commented on are now."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from address_review_comments.git.diff import FileDiff, diff_trees
from address_review_comments.git.lines import hunk_ranges, split_lines
from address_review_comments.git.runner import Git
from address_review_comments.model.review import ReviewThread


class Place(NamedTuple):
    path: str
    first: int
    last: int
    # Whether the lines still read as they did. If not, these are what took their place.
    is_intact: bool
    # The whole file, each line with its end.
    lines: tuple[bytes, ...]

    @property
    def location(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")

    def around(self, before: int, after: int, most: int) -> list[tuple[int, str]]:
        """Its lines with their numbers, and some on either side."""
        start = max(self.first - before, 1)
        shown = self.lines[start - 1 : self.last + after][:most]
        return [
            (n, raw.decode(errors="replace").rstrip("\r\n")) for n, raw in enumerate(shown, start)
        ]


def place_of(git: Git, item: ReviewThread, head_sha: str, now: str) -> Place | None:
    """Find the item's lines in `now`, a commit or tree. None if the file or lines are not known.

    `head_sha` is the pull request's head, which the item's current lines refer to.
    """
    if item.path is None or item.lines is None or item.diff_side == "LEFT":
        return None
    seen_in = head_sha if item.current_end_line is not None else item.original_commit
    (first, last), old = item.lines, _lines(git, seen_in, item.path) if seen_in else None
    if seen_in is None or old is None or not 1 <= first <= last <= len(old):
        return None
    file = _changed_files(git, seen_in, now).get(item.path)
    if file is None:
        return Place(item.path, first, last, True, old)
    if not (new := _lines(git, now, file.path)):
        return None
    wanted, start = old[first - 1 : last], _follow(file, first)
    if new[start - 1 : start - 1 + len(wanted)] != wanted or _touches(file, first, last):
        # Moved lines are taken for the same only where they cannot be mistaken for others.
        found = _starts(new, wanted)
        if len(found) != 1 or len(_starts(old, wanted)) != 1:
            start = min(start, len(new))
            return Place(
                file.path, start, min(max(_follow(file, last), start), len(new)), False, new
            )
        start = found[0]
    return Place(file.path, start, start + len(wanted) - 1, True, new)


def has_moved(git: Git, item: ReviewThread, head_sha: str, now: str) -> bool:
    """Whether the item's file in `now` differs from the one that GitHub shows with it."""
    return item.is_outdated or item.path in _changed_files(git, head_sha, now)


@lru_cache(maxsize=8)
def _changed_files(git: Git, old: str, new: str) -> Mapping[str, FileDiff]:
    files = diff_trees(git, old, new, context=0) if old != new else []
    return {file.old_path: file for file in files}


@lru_cache(maxsize=32)
def _lines(git: Git, tree: str, path: str) -> tuple[bytes, ...] | None:
    found = git.attempt("cat-file", "blob", "--end-of-options", f"{tree}:{path}")
    return tuple(split_lines(found.stdout)) if found.ok else None


def _follow(file: FileDiff, line: int) -> int:
    shift = 0
    for old, removed, new, added in hunk_ranges(file.patch):
        if line < old:
            break
        if line < old + removed:
            return new + min(line - old, max(added - 1, 0))
        shift = new + added - old - removed
    return line + shift


def _touches(file: FileDiff, first: int, last: int) -> bool:
    hunks = hunk_ranges(file.patch)
    return any(old <= last and first < old + removed for old, removed, _, _ in hunks)


def _starts(lines: tuple[bytes, ...], wanted: tuple[bytes, ...]) -> list[int]:
    candidates = (n for n, line in enumerate(lines) if line == wanted[0])
    return [n + 1 for n in candidates if lines[n : n + len(wanted)] == wanted]
