"""Text of ours and of the agent as lines for a pane."""

from collections.abc import Iterator

from textual.content import Content, Span

from address_review_comments.agent.events import Thought, ToolCalled
from address_review_comments.run.draft.transcript import TurnEntry
from address_review_comments.run.summary import Summary, summary_lines
from address_review_comments.text import one_line
from address_review_comments.tui.widgets.lines import MUTED, printable
from address_review_comments.tui.widgets.prose_markdown import ProseLine

_TOOL_MARKS = {"completed": ("✓", "$text-success"), "failed": ("✗", "$text-error")}
_TONES = {"heading": "bold", "good": "$text-success", "quiet": MUTED, "warning": "$text-warning"}


def plain_lines(text: str, style: str = "", margin: str = "") -> Iterator[ProseLine]:
    """Exactly as written, with no Markdown."""
    for line in map(printable, text.split("\n")):
        yield ProseLine(line, (Span(0, len(line), style),) if style else (), margin)
        margin = " " * len(margin)


def styled_line(*parts: str | Content | tuple[str, str]) -> ProseLine:
    """Each part is a text, or a text and its style."""
    content = Content.assemble(*parts)
    return ProseLine(content.plain, tuple(content.spans))


def entry_lines(entry: TurnEntry) -> Iterator[ProseLine]:
    if isinstance(entry, ToolCalled):
        mark = _TOOL_MARKS.get(entry.status, ("…", "$text-primary"))
        yield styled_line(mark, " ", (one_line(entry.title)[:400], MUTED))
    else:
        style = f"italic {MUTED}" if isinstance(entry, Thought) else ""
        yield from plain_lines(entry.text.strip("\n"), style)


def lines_of_summary(summary: Summary) -> Iterator[ProseLine]:
    """Its closing lines, on the Send and CI, come before the list, which may not fit."""
    heading, *lines = summary_lines(summary)
    gap = max(number for number, line in enumerate(lines) if not line.text)
    for tone, text in (heading, *lines[gap + 1 :], lines[gap], *lines[:gap]):
        rest = text.lstrip(" ")
        yield from plain_lines(rest, _TONES.get(tone, ""), " " * (len(text) - len(rest)))
