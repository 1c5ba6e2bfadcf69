"""The smaller panes: the change, the reply, the agent at work, and the summary."""

from collections.abc import Callable, Iterator

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content, Span
from textual.geometry import Region
from textual.strip import Strip

from address_review_comments.agent.events import Thought, ToolCalled
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.draft.transcript import Entry
from address_review_comments.run.summary import Summary, summary_lines
from address_review_comments.text import count, one_line
from address_review_comments.tui.widgets.diff_view import DiffView
from address_review_comments.tui.widgets.diff_view_rows import Row, words
from address_review_comments.tui.widgets.lines import MUTED, printable
from address_review_comments.tui.widgets.prose_markdown import ProseLine
from address_review_comments.tui.widgets.prose_pane import ProsePane

_TOOL_MARKS = {"completed": ("✓", "$text-success"), "failed": ("✗", "$text-error")}
_TONES = {"heading": "bold", "good": "$text-success", "quiet": MUTED, "warning": "$text-warning"}


def pane_title(text: str) -> Content:
    return Content(f" {one_line(text)} ")


def plain_lines(text: str, style: str = "", margin: str = "") -> Iterator[ProseLine]:
    """Exactly as written, with no Markdown."""
    for line in map(printable, text.split("\n")):
        yield ProseLine(line, (Span(0, len(line), style),) if style else (), margin)
        margin = " " * len(margin)


class ChangeDiff(DiffView):
    """In a few rows, the changed lines come into view only with less around them."""

    is_tight = False

    def __init__(self, on_paint: Callable[[], None]) -> None:
        super().__init__()
        self._on_paint = on_paint

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        self._on_paint()
        return strips

    def build_rows(self) -> Iterator[Row]:
        rows = super().build_rows()
        return self._tightened(list(rows)) if self.is_tight else rows

    def _tightened(self, rows: list[Row]) -> Iterator[Row]:
        is_changed = [bool(row.line and row.line.kind in ("added", "removed")) for row in rows]
        for index, row in enumerate(rows):
            if row.line is None:
                yield row
            elif row.line.kind == "hunk":
                if row.position:
                    yield words(Content.styled("  ⋯", MUTED), row.file)
            elif row.line.kind == "note" or any(is_changed[index - 1 : index + 1]):
                yield row

    def set_tight(self, is_tight: bool) -> None:
        if is_tight != self.is_tight:
            self.is_tight = is_tight
            self.rebuild()


class ChangePane(Vertical):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.diff = ChangeDiff(self._write_caption)
        self._title = self._caption = ""
        self._message = ProsePane(id="message", can_focus=False)

    def compose(self) -> ComposeResult:
        yield self._message
        yield self.diff

    def show(self, checkpoint: Checkpoint, *, makes_commits: bool) -> None:
        files, commit = checkpoint.files, checkpoint.record.commit
        title, nothing = "Change · none", "No change."
        if checkpoint.draft.source == "agent" and not checkpoint.doubts:
            nothing = "No change: the agent left the code as it is."
        if files:
            added, removed = sum(f.added for f in files), sum(f.removed for f in files)
            what = "Suggestion" if checkpoint.draft.source == "suggestion" else "Change"
            title = f"{what} · {count(len(files), 'file')} +{added} −{removed}"
        elif commit:
            title = f"Change · committed as {commit[:7]}"
            nothing = "Its change is committed already; only the reply is open."
        self._title = title
        shown = files or checkpoint.committed_files
        self.diff.show(sorted(shown, key=lambda file: file.is_generated), nothing)
        self._message.display = bool(files) and makes_commits
        message = checkpoint.commit_message.replace("\n\n", "\n")
        self._message.show(list(plain_lines(message, "bold", margin=" commit: ")))
        self._write_caption()

    def _write_caption(self) -> None:
        if (caption := self.diff.caption_for(self._title)) != self._caption:
            self._caption, self.border_title = caption, pane_title(caption)


def entry_lines(entry: Entry) -> Iterator[ProseLine]:
    if isinstance(entry, ToolCalled):
        mark, style = _TOOL_MARKS.get(entry.status, ("…", "$text-primary"))
        title = one_line(entry.title)[:400]
        yield ProseLine(f"{mark} {title}", (Span(0, 1, style), Span(2, len(title) + 2, MUTED)))
    else:
        style = f"italic {MUTED}" if isinstance(entry, Thought) else ""
        yield from plain_lines(entry.text.strip("\n"), style)


def lines_of_summary(summary: Summary) -> list[ProseLine]:
    return [
        line
        for tone, text in summary_lines(summary)
        for rest in [text.lstrip(" ")]
        for line in plain_lines(rest, _TONES.get(tone, ""), " " * (len(text) - len(rest)))
    ]
