"""What a diff is made of on screen: rows, each of which wraps into one or more screen lines."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content

from address_review_comments.git.diff import DiffLine, FileDiff
from address_review_comments.text import UNSEEN, one_line
from address_review_comments.tui.widgets.changed_words import changed_words
from address_review_comments.tui.widgets.lines import (
    LONGEST_COLOURED,
    MUTED,
    coloured,
    language_of_file,
    printable,
    wrap_points,
)

HEADER_BACKGROUND = "$foreground 12%"
BACKGROUNDS = {"added": "$success 16%", "removed": "$error 16%", "hunk": "$primary 10%"}
_CHANGED_WORDS = {
    "added": "bold $foreground on $success 40%",
    "removed": "bold $foreground on $error 40%",
}
_MARKS = {"added": ("+", "bold $text-success"), "removed": ("-", "bold $text-error")}
_STATUSES = {"A": "new", "D": "deleted", "R": "renamed", "T": "type changed"}
_MODES = {"100644": "file", "100755": "executable", "120000": "symlink", "160000": "submodule"}
_BOTH_NUMBERS_FROM_WIDTH = 76
_STAND_IN = re.compile(r"[␀-␟]|<U\+[0-9A-F]+>")


class Row(NamedTuple):
    """A line of a patch (`line`), or else words of ours (`content`)."""

    text: str
    # Indexes: of the file in the view, and of the line in that file.
    file: int | None = None
    position: int | None = None
    line: DiffLine | None = None
    content: Content | None = None
    background: str = ""
    # Starts every screen line of `content`.
    margin: Content = Content("")
    # Whatever the row stands for, for the view that made it.
    subject: object = None

    @property
    def is_header(self) -> bool:
        return isinstance(self.subject, FileDiff)


class Gutter(NamedTuple):
    digits: int
    columns: int

    @classmethod
    def fitting(cls, highest_number: int, width: int) -> "Gutter":
        return cls(len(str(highest_number)), 2 if width >= _BOTH_NUMBERS_FROM_WIDTH else 1)

    @property
    def width(self) -> int:
        return self.columns * (self.digits + 1) + 2

    def beside(self, line: DiffLine, is_first: bool) -> Content:
        old, new = (line.old_number, line.new_number) if is_first else (None, None)
        numbers = (old, new) if self.columns == 2 else (new or old,)
        return Content.assemble(
            ("".join(f"{number or '':>{self.digits}} " for number in numbers), MUTED),
            _MARKS.get(line.kind, " "),
            " " if is_first else ("↪", MUTED),
        )


def words(
    content: Content, file: int | None = None, background: str = "", subject: object = None
) -> Row:
    return Row(content.plain, file, content=content, background=background, subject=subject)


def line_row(line: DiffLine, file: int | None = None, position: int | None = None) -> Row:
    return Row(printable(line.text), file, position, line)


def file_rows(file: FileDiff, index: int, is_folded: bool) -> Iterator[Row]:
    yield words(_header(file, is_folded), index, HEADER_BACKGROUND, file)
    if is_folded:
        return
    if not file.lines:
        yield words(Content.styled(f"  {_why_no_lines(file)}", f"italic {MUTED}"), index)
    for position, line in enumerate(file.lines):
        yield line_row(line, index, position)


def highest_number(lines: Sequence[DiffLine]) -> int:
    old = next((line.old_number for line in reversed(lines) if line.old_number), 0)
    new = next((line.new_number for line in reversed(lines) if line.new_number), 0)
    return max(old, new)


def wrap(row: Row, gutter: Gutter, width: int) -> Sequence[int]:
    if row.line is None:
        return wrap_points(row.text, width - row.margin.cell_length, at_words=True)
    return wrap_points(row.text, width - gutter.width)


def screen_line(row: Row, piece: slice, gutter: Gutter, file: FileDiff | None) -> Content:
    if row.line is None:
        return row.margin + (row.content or Content(""))[piece]
    if row.line.kind in ("hunk", "note"):
        body = Content.styled(row.text[piece], MUTED)
    elif len(row.text) > LONGEST_COLOURED:
        body = Content(row.text[piece])
    else:
        body = _code(row.text, row.line.text, language_of_file(file.path) if file else None)
        if file and row.position is not None:
            for start, end in changed_words(file.lines, row.position):
                body = body.stylize(_CHANGED_WORDS[row.line.kind], start, end)
        body = body[piece]
    return gutter.beside(row.line, piece.start == 0) + body


def background(row: Row) -> str:
    return row.background if row.line is None else BACKGROUNDS.get(row.line.kind, "")


def counts(added: int, removed: int) -> Content:
    return Content.assemble((f"+{added:,}", "$text-success"), " ", (f"-{removed:,}", "$text-error"))


def _code(shown: str, original: str, language: str | None) -> Content:
    ending = "␍" if original.endswith("\r") else ""
    code = coloured(shown.removesuffix(ending), language)
    if UNSEEN.search(original.removesuffix("\r")):
        code = code.highlight_regex(_STAND_IN, style="reverse $text-warning")
    return code + Content.styled(ending, "$foreground 35%")


def _header(file: FileDiff, is_folded: bool) -> Content:
    facts = [_STATUSES.get(file.status), _mode(file), "generated" if file.is_generated else None]
    name = file.path if file.old_path == file.path else f"{file.old_path} → {file.path}"
    return Content.assemble(
        "▸ " if is_folded else "▾ ",
        (one_line(name), "bold"),
        "  ",
        ("binary", "$text-warning") if file.is_binary else counts(file.added, file.removed),
        ("".join(f" · {fact}" for fact in facts if fact), "$text-warning"),
        (" · folded" if is_folded else "", MUTED),
    )


def _mode(file: FileDiff) -> str | None:
    old, new = _MODES.get(file.old_mode), _MODES.get(file.new_mode)
    if old and new and old != new:
        return f"{old} → {new}"
    mode = new or old
    return None if mode == "file" or (old == new == "executable") else mode


def _why_no_lines(file: FileDiff) -> str:
    if file.is_binary:
        return "A binary file, which cannot be shown."
    return "The file is empty." if file.status in "AD" else "The content is the same."
