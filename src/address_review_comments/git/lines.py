"""Three-way merges of one file's bytes."""

import io
import re
import tempfile
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Literal, NamedTuple

from address_review_comments.git.runner import Git

# What to do where both sides changed the same lines: fail, or take those of the new side.
# Unlike in git, lines that only adjoin are no conflict.
Rule = Literal["fail", "new"]

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DIFF = (
    *("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text"),
    *("--unified=0", "--inter-hunk-context=0"),
)


class _Edit(NamedTuple):
    """Lines `start` up to `end` become `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    def overlaps(self, other: "_Edit") -> bool:
        return self[:2] == other[:2] or (self.start < other.end and other.start < self.end)


def merge_lines(git: Git, old: bytes, new: bytes, *, onto: bytes, rule: Rule) -> bytes | None:
    """`onto` with the edits that lead from `old` to `new`. None if `rule` does not allow it."""
    if new in (old, onto):
        return onto
    if old == onto:
        return new
    if any(b"\0" in side for side in (old, new, onto)):
        return None
    with tempfile.TemporaryDirectory(prefix="addrev-merge-") as folder:
        files = [Path(folder, name) for name in ("new", "old", "onto")]
        for file, content in zip(files, (new, old, onto), strict=True):
            file.write_bytes(content)
        merged = git.attempt("merge-file", "-p", *map(str, files))
        if merged.ok:
            return merged.stdout
        winners, losers = _edits(git, files[1], files[0]), _edits(git, files[1], files[2])
    if rule == "fail":  # a line may be inserted among lines that the other side deletes
        winners, losers = _by_single_deletions(winners), _by_single_deletions(losers)
    losers -= winners
    ordered = sorted(winners)
    apart = {edit for edit in losers if not any(map(edit.overlaps, _near(ordered, edit)))}
    if rule == "fail" and apart != losers:
        return None
    return _apply(split_lines(old), sorted(winners | apart))


def split_lines(content: bytes) -> list[bytes]:
    """As git splits: a lone CR is part of a line."""
    return io.BytesIO(content).readlines()


def hunk_ranges(patch: bytes) -> list[tuple[int, int, int, int]]:
    """Each hunk's old start and count, then its new. An empty side starts at the next line."""
    numbers = ([int(each or 1) for each in hunk] for hunk in _HUNK.findall(patch))
    return [(a + (not b), b, c + (not d), d) for a, b, c, d in numbers]


def _edits(git: Git, old: Path, new: Path) -> set[_Edit]:
    lines, edits = split_lines(new.read_bytes()), set()
    # Even outside the repository, git would convert line ends before it compares.
    patch = git.attempt("-c", "core.autocrlf=false", *_DIFF, "--", str(old), str(new)).stdout
    for line, removed, first, added in hunk_ranges(patch):
        start, written = line - 1, tuple(lines[first - 1 : first - 1 + added])
        if removed == added:
            edits |= {_Edit(at, at + 1, (line,)) for at, line in enumerate(written, start)}
        else:
            edits.add(_Edit(start, start + removed, written))
    return edits


def _near(ordered: list[_Edit], edit: _Edit) -> list[_Edit]:
    first = bisect_left(ordered, edit.start, key=lambda each: each.end)
    return ordered[first : bisect_right(ordered, edit.end, key=lambda each: each.start)]


def _by_single_deletions(edits: set[_Edit]) -> set[_Edit]:
    single = {_Edit(at, at + 1, ()) for e in edits if not e.lines for at in range(e.start, e.end)}
    return single | {edit for edit in edits if edit.lines}


def _apply(old: list[bytes], edits: list[_Edit]) -> bytes:
    lines, done = [], 0
    for edit in edits:
        lines += [*old[done : edit.start], *edit.lines]
        done = edit.end
    lines += old[done:]
    # One side's last line may lack its end, and the other side have added lines after it.
    return b"".join([line.removesuffix(b"\n") + b"\n" for line in lines[:-1]] + lines[-1:])
