"""Pieces of a diff among other text, as lines for a `ProsePane`."""

from collections.abc import Iterator

from textual.content import Span

from address_review_comments.git.diff import DiffLine, FileDiff, parse_hunks
from address_review_comments.text import count, one_line
from address_review_comments.tui.widgets import diff_view_rows as rows
from address_review_comments.tui.widgets.lines import (
    LONGEST_COLOURED,
    MUTED,
    language_of_file,
    printable,
)
from address_review_comments.tui.widgets.prose_markdown import ProseLine

_USUAL_LINES, _MOST_LINES = 4, 60
_SIGNS = {"added": "+", "removed": "-"}


def hunk_lines(
    path: str | None, diff_hunk: str, lines: tuple[int, int] | None, side: str
) -> Iterator[ProseLine]:
    """The hunk's last few lines, or as many as it takes to mark `lines` of that `side`."""
    code = [line for line in parse_hunks(diff_hunk) if line.kind != "hunk"]
    marked = _commented(code, lines, side)
    first = max(min([len(code) - _USUAL_LINES, *marked]), len(code) - _MOST_LINES, 0)
    digits, language = len(str(rows.highest_number(code))), language_of_file(path or "")
    if first:
        yield _left_out(f"{count(first, 'line')} above")
    for index, line in enumerate(code[first:], first):
        mark, number = "▶" if index in marked else " ", line.new_number or line.old_number or ""
        yield ProseLine(
            printable(line.text[:LONGEST_COLOURED]),
            margin=f"{mark}{number:>{digits}} {_SIGNS.get(line.kind, ' ')} ",
            language=language,
            shade=rows.BACKGROUNDS.get(line.kind, ""),
        )
        if len(line.text) > LONGEST_COLOURED:
            yield _left_out(f"{count(len(line.text), 'character')} in that line")


def changed_lines(file: FileDiff, indent: str) -> Iterator[ProseLine]:
    """A file's name, and the lines that it gains and loses. A generated one has only its counts."""
    name = one_line(file.path if file.path == file.old_path else f"{file.old_path} → {file.path}")
    what = "binary" if file.is_binary else f"+{file.added} −{file.removed}"
    yield ProseLine(f"{name}  {what}", (Span(0, len(name), "bold"),), indent)
    language = language_of_file(file.path)
    for line in () if file.is_generated else file.lines:
        if sign := _SIGNS.get(line.kind):
            shade = rows.BACKGROUNDS[line.kind]
            yield ProseLine(printable(line.text), (), f"{indent}{sign} ", language, shade)


def _commented(code: list[DiffLine], lines: tuple[int, int] | None, side: str) -> set[int]:
    """The indexes of the commented lines: the hunk's last, since its numbers may be outdated."""
    numbers = [line.old_number if side == "LEFT" else line.new_number for line in code]
    on_side = [index for index, number in enumerate(numbers) if number is not None]
    if lines is None or not on_side:
        return set()
    return set(on_side[-max(lines[1] - lines[0] + 1, 1) :])


def _left_out(what: str) -> ProseLine:
    return ProseLine(f" ⋯ {what}", (Span(0, len(what) + 3, f"italic {MUTED}"),))
