"""A review's files as the screen lists them, and where its comments and pointers lie in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from address_review_comments.git.diff import DiffLine, FileDiff, diff_trees, mark_generated
from address_review_comments.git.runner import Git
from address_review_comments.journal.local_reviews import LocalReview, NotePlace, ReviewTarget
from address_review_comments.local_review.groups import GROUPS, Group, group_of
from address_review_comments.text import count, one_line, visible

_MARKS = {"added": "+", "removed": "-", "context": " "}
# These keep the answer within what a tool may return.
_MOST_QUOTED_LINES = 120
_LONGEST_QUOTED_LINE = 500
_AFTER_NAME = re.compile(r"(?::(\d{1,9})(?:-\d+)?)?(?:[:,]?\s+(.*))?", re.DOTALL)
_FILE_AND_LINE = re.compile(r"[\w./@+-]+:\d+")


class ChangedFile(NamedTuple):
    target: ReviewTarget
    group: Group
    diff: FileDiff

    @property
    def path(self) -> str:
        return one_line(self.diff.path)


class Spot(NamedTuple):
    """A file's index in the list, and a line's index in its diff or None for the whole file."""

    file: int
    position: int | None


class Pointer(NamedTuple):
    """A place where the agent says to look."""

    location: str
    reason: str
    spot: Spot | None


def changed_files(review: LocalReview, *, whole: bool, context: int = 3) -> list[ChangedFile]:
    """The whole change, or only what is new since the user last read it."""
    files = []
    for target in review.targets:
        git = Git(target.checkout)
        old = target.base if whole else target.starts[0]
        diffs = mark_generated(git, diff_trees(git, old, target.head, context=context), target.head)
        found = [ChangedFile(target, group_of(diff), diff) for diff in diffs]
        files += sorted(found, key=lambda file: GROUPS.index(file.group))
    return files


def place_of(file: ChangedFile, lines: Sequence[DiffLine]) -> NotePlace:
    """Where these lines are, or with no lines the file. Only removed lines get old numbers."""
    code = [line for line in lines if line.kind in _MARKS]
    if not code:
        return NotePlace(checkout=file.target.checkout, path=file.path)
    side: Literal["old", "new"] = "new" if any(line.new_number for line in code) else "old"
    numbered = [(number, line) for line in code if (number := _number(line, side))]
    return NotePlace(
        checkout=file.target.checkout,
        path=file.path,
        side=side,
        blob=file.diff.new_blob if side == "new" else file.diff.old_blob,
        lines=(numbered[0][0], numbered[-1][0]),
        code=quote(code),
        anchor=_clipped(numbered[-1][1].text),
    )


def quote(code: Sequence[DiffLine]) -> list[str]:
    quoted = [_MARKS[line.kind] + _clipped(line.text) for line in code]
    half = _MOST_QUOTED_LINES // 2
    if len(quoted) > _MOST_QUOTED_LINES + 1:
        quoted[half:-half] = [f" … {count(len(quoted) - 2 * half, 'more line')} …"]
    return quoted


def find_place(place: NotePlace, files: Sequence[ChangedFile]) -> Spot | None:
    """Where the place is in the diff. If its file has changed, the nearest line with its text."""
    for index, file in enumerate(files):
        names = (file.diff.path, file.diff.old_path)
        if file.target.checkout == place.checkout and place.path in map(one_line, names):
            if place.lines is None:
                return Spot(index, None)
            position = _position(place, place.lines[1], file.diff)
            return None if position is None else Spot(index, position)
    return None


def pointers(review: LocalReview, files: Sequence[ChangedFile]) -> list[Pointer]:
    """The places that the agent listed, and each FILE:LINE in the change that its summary names."""
    listed = [_pointer(written, files) for written in review.look_at]
    words = re.split(r"[^\w./@+:-]+", review.summary)
    mentions = dict.fromkeys(found[0] for word in words if (found := _FILE_AND_LINE.match(word)))
    known = {pointer.spot for pointer in listed} | {None}
    named = (_pointer(mention, files) for mention in mentions)
    return listed + [pointer for pointer in named if pointer.spot not in known]


def _position(place: NotePlace, last: int, diff: FileDiff) -> int | None:
    for side, blob in (("new", diff.new_blob), ("old", diff.old_blob)):
        if blob == place.blob:
            return next(
                (i for i, line in enumerate(diff.lines) if _number(line, side) == last), None
            )
    same = (
        (position, number)
        for position, line in enumerate(diff.lines)
        if (number := line.new_number or line.old_number) and _clipped(line.text) == place.anchor
    )
    return _nearest(same, last)


def _pointer(written: str, files: Sequence[ChangedFile]) -> Pointer:
    written = one_line(" ".join(written.split("\n"))).strip().removeprefix("./")
    for index, name in _names(files):
        if written.startswith(name) and (rest := _AFTER_NAME.fullmatch(written, len(name))):
            if rest[1] is None:
                return Pointer(name, rest[2] or "", Spot(index, None))
            numbers = (
                (position, line.new_number)
                for position, line in enumerate(files[index].diff.lines)
                if line.new_number
            )
            spot = Spot(index, _nearest(numbers, int(rest[1])))
            return Pointer(f"{name}:{rest[1]}", rest[2] or "", spot)
    return Pointer(written, "", None)


def _names(files: Sequence[ChangedFile]) -> Iterator[tuple[int, str]]:
    """The ways to write each file, the most exact first."""
    for index, file in enumerate(files):
        checkout = file.target.checkout
        tails = [Path(*checkout.parts[start:]) for start in range(len(checkout.parts))]
        for prefix in ("", *(f"{up}{tail}/" for tail in tails for up in ("", "../", "../../"))):
            yield index, prefix + file.path
    for index, file in enumerate(files):
        yield index, file.path.rpartition("/")[2]


def _nearest(numbered: Iterable[tuple[int, int]], wanted: int) -> int | None:
    return min(numbered, key=lambda each: abs(each[1] - wanted), default=(None, 0))[0]


def _number(line: DiffLine, side: str) -> int | None:
    return line.new_number if side == "new" else line.old_number


def _clipped(text: str) -> str:
    more = "…" if len(text) > _LONGEST_QUOTED_LINE else ""
    return visible(text[:_LONGEST_QUOTED_LINE].removesuffix("\r")) + more
