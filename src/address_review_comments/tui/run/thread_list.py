"""The list of items and their states. A narrow screen hides it until `t` is pressed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from address_review_comments.git.places import Place
from address_review_comments.model.record import Record, State
from address_review_comments.text import one_line
from address_review_comments.triage.titles import one_line_of
from address_review_comments.tui.widgets.line_view import QuietScrollView
from address_review_comments.tui.widgets.lines import MUTED, paint

_LOOKS = {
    State.INFORMATION: ("i", "for info", MUTED),
    State.FAILING: ("✗", "failing", "$text-error"),
    State.CHECKING: ("✎", "checking", "$text-primary"),
    State.GROUPED: ("↳", "grouped", "$text-accent"),
    State.QUEUED: ("·", "queued", MUTED),
    State.SCREENING: ("!", "read first", "$text-warning"),
    State.DRAFTING: ("✎", "drafting", "$text-primary"),
    State.STALLED: ("!", "stalled", "$text-error"),
    State.PROPOSED: ("●", "ready", "$text-accent"),
    State.APPROVED: ("↑", "to send", "$text-primary"),
    State.RESOLVING: ("✓", "posted", "$text-success"),
    State.UNRESOLVED: ("!", "not resolved", "$text-warning"),
    State.SENDING: ("↑", "sending", "$text-primary"),
    State.POSTED: ("✓", "posted", "$text-success"),
    State.RESOLVED: ("✓", "resolved", "$text-success"),
    State.SKIPPED: ("–", "skipped", MUTED),
}
SEVERITY_STYLES = {"bug": "$text-error", "flagged": "$text-warning", "warning": "$text-warning"}
_CURRENT = "$primary 25%"
_ROWS = 2
_MOST_REMEMBERED_LINES = 500


@dataclass
class ThreadChosen(Message):
    thread_id: str


class ThreadRow(NamedTuple):
    record: Record
    place: Place | None
    is_marked: bool
    is_current: bool

    @property
    def look(self) -> tuple[str, str, str]:
        """A mark, a word and a style."""
        mark, word, style = _LOOKS[self.record.state]
        if self.record.can_share_checkpoint:
            word = "declined"
        return ("◆", word, "bold $text-accent") if self.is_marked else (mark, word, style)

    @property
    def location(self) -> str:
        item, where = self.record.item, self.place or self.record.item
        if not item.takes_reply:
            return "CI" if item.kind == "check" else item.kind
        if where.path is None:
            return "summary" if item.comments[0].review_state else "comment"
        return one_line(PurePosixPath(where.path).name + where.location.removeprefix(where.path))


class Rows(NamedTuple):
    """The listed items. A row is made only when it is painted."""

    records: Sequence[Record] = ()
    current: int = -1
    places: Mapping[str, Place] = {}
    marked: Collection[str] = ()

    def row(self, index: int) -> ThreadRow:
        record = self.records[index]
        return ThreadRow(
            record, self.places.get(record.id), record.id in self.marked, index == self.current
        )


class ThreadList(QuietScrollView, can_focus=False):
    """Paints only the rows in view, so that ten thousand threads cost no more than ten."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows()
        # By line: the row and the width that it was painted for. Scrolling asks for every line.
        self._painted: dict[int, tuple[tuple[ThreadRow, int], Strip]] = {}

    def show(self, rows: Rows) -> None:
        earlier, self._rows = self._rows, rows
        self.virtual_size = Size(0, _ROWS * len(rows.records))
        if rows.current != earlier.current:
            # Scrolling repaints every line, so the item itself is drawn first.
            self.call_after_refresh(self._follow)
        if len(rows.records) != len(earlier.records):
            self.refresh()
            return
        first = self.scroll_offset.y // _ROWS
        for index in range(first, min(first + self.size.height // _ROWS + 1, len(rows.records))):
            if rows.row(index) != earlier.row(index):
                self.refresh_lines(_ROWS * index, _ROWS)

    def on_resize(self) -> None:
        self._follow()

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            index = (offset.y + self.scroll_offset.y) // _ROWS
            if index < len(self._rows.records):
                self.post_message(ThreadChosen(self._rows.records[index].id))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted = {}

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        index, line = divmod(y, _ROWS)
        width = self.scrollable_content_region.width
        if index >= len(self._rows.records):
            return paint(self, Content(""), width)
        shown = self._rows.row(index)
        if len(self._painted) > _MOST_REMEMBERED_LINES:
            self._painted = {}
        if y not in self._painted or self._painted[y][0] != (shown, width):
            self._painted[y] = (shown, width), self._paint(shown, line, width)
        return self._painted[y][1]

    def _paint(self, shown: ThreadRow, line_number: int, width: int) -> Strip:
        (mark, word, style), item = shown.look, shown.record.item
        if line_number == 0:
            left = Content.assemble(
                (f"{mark} ", style), shown.location, (f" {one_line(item.reviewer)}", MUTED)
            )
            right = Content.styled(f" {word}", style)
        else:
            severity = "" if item.severity == "unrated" else f" {item.severity}"
            left = Content.styled(f"  {one_line_of(item)}", MUTED)
            right = Content.styled(severity, SEVERITY_STYLES.get(item.severity, MUTED))
        left = left.truncate(max(width - len(right) - 2, 1), ellipsis=True, pad=True)
        line = Content.assemble(("▌" if shown.is_current else " ", "$accent"), left, right)
        return paint(self, line, width, _CURRENT if shown.is_current else "")

    def _follow(self) -> None:
        if self._rows.current >= 0:
            around = Region(0, _ROWS * max(self._rows.current - 1, 0), 1, 3 * _ROWS)
            self.scroll_to_region(around, animate=False, immediate=True)
