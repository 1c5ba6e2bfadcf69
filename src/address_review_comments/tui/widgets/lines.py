"""Wrapping and colouring one line of text, cheaply enough to wrap 20,000 and paint a screenful."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token
from rich.segment import Segment
from textual.content import Content, Span
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from address_review_comments.text import visible

MUTED = "$foreground 60%"
# Longer lines are data, not code, and some lexers take quadratic time on them.
LONGEST_COLOURED = 500
_LONGEST_MEASURED = 70_000
_MAYBE_WIDE = re.compile("[^\x00-\u10ff\u1e00-\u2319\u2400-\u25fc]+")
_TOKEN_STYLES = {
    Token.Comment: f"italic {MUTED}",
    Token.Keyword: "$text-accent",
    Token.Operator.Word: "$text-accent",
    Token.String: "$text-success",
    Token.Number: "$text-warning",
    Token.Name.Builtin: "$text-primary",
    Token.Name.Decorator: "$text-primary",
    Token.Name.Attribute: "$text-primary",
    Token.Name.Tag: "$text-primary",
    Token.Name.Function: "bold $text-primary",
    Token.Name.Class: "bold $text-primary",
    Token.Generic.Heading: "bold",
    Token.Generic.Subheading: "bold",
    Token.Generic.Inserted: "$text-success",
    Token.Generic.Deleted: "$text-error",
}


def printable(line: str) -> str:
    return line if line.isprintable() else visible(line).expandtabs(4)


def wrap_points(text: str, width: int, *, at_words: bool = False) -> Sequence[int]:
    """Where each screen line of `text` starts."""
    width = max(width, 2)
    if len(text) <= width and _most_cells(text) <= width:
        return (0,)
    if text.isascii() and not at_words:
        return range(0, len(text), width)
    if len(text) > _LONGEST_MEASURED:
        return range(0, len(text), width // 2)
    points, start = [], 0
    while start < len(text):
        points.append(start)
        piece = text[start : start + width]
        while (excess := _most_cells(piece) - width) > 0:
            piece = piece[: -((excess + 1) // 2)]
        end = start + len(piece)
        if at_words and end < len(text):
            # A space that falls just past the edge may hang there.
            end = text.rfind(" ", start + 1, end + 1) + 1 or end
        start = end
    return points


def part(points: Sequence[int], number: int) -> slice:
    return slice(points[number], points[number + 1] if number + 1 < len(points) else None)


@lru_cache(maxsize=2048)
def coloured(line: str, language: str | None) -> Content:
    """Highlight one line by itself: a hunk may start inside a string, and spoil the rest."""
    if language is None or len(line) > LONGEST_COLOURED:
        return Content(line)
    spans = []
    for start, token, value in _lexer(language).get_tokens_unprocessed(line + "\n"):
        while token not in _TOKEN_STYLES and token.parent is not None:
            token = token.parent
        end = min(start + len(value), len(line))
        if token in _TOKEN_STYLES and start < end:
            spans.append(Span(start, end, _TOKEN_STYLES[token]))
    return Content(line, spans)


@lru_cache(maxsize=256)
def language_of_file(path: str) -> str | None:
    file = PurePosixPath(path)
    return _languages().get(file.name) or _languages().get(f"*{file.suffix.lower()}")


def language_named(name: str) -> str | None:
    return _languages().get(f"*.{name.lower()}")


def paint(widget: Widget, content: Content, width: int, background: str = "") -> Strip:
    """One screen line, in the current theme."""
    line = content.first_line.expand_tabs().truncate(width, pad=True)
    # The terminal's own 16 colours cannot be thinned to a tint.
    if background and not widget.app.current_theme.ansi:
        line = line.stylize_before(f"on {background}")
    # Not `render_strips`, which gives each piece a style of its own, for selecting with the mouse.
    pieces = line.render(widget.visual_style, end="", parse_style=_parsed)
    return Strip([Segment(text, style.rich_style) for text, style in pieces], line.cell_length)


def _parsed(style: str | Style) -> Style:
    return Style.parse(style) if isinstance(style, str) else style


def _most_cells(text: str) -> int:
    """An upper bound on the text's width. The true width takes ten times as long to measure."""
    return len(text) if text.isascii() else 2 * len(text) - len(_MAYBE_WIDE.sub("", text))


@cache
def _languages() -> dict[str, str]:
    # Pygments' own search by file name compiles a thousand patterns first.
    lexers = [lexer for lexer in get_all_lexers(plugins=False) if lexer[1]]
    by_file = {name: aliases[0] for _, aliases, names, _ in reversed(lexers) for name in names}
    return by_file | {f"*.{alias}": alias for _, aliases, _, _ in lexers for alias in aliases}


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, startinline=True)
