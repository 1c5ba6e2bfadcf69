"""The one diff widget. It wraps every line, and colours and paints only those in view."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from address_review_comments.git.diff import FileDiff
from address_review_comments.tui.widgets import diff_view_rows as rows
from address_review_comments.tui.widgets.diff_view_rows import Gutter, Row
from address_review_comments.tui.widgets.line_view import LineView
from address_review_comments.tui.widgets.lines import paint, part

_CURSOR = Content.styled("▌", "$accent")
_CURSOR_BACKGROUND = "$primary 22%"


class DiffView(LineView, can_focus=True):
    """Changed files that fold, with a cursor. It leaves Enter, Esc and digits to the screen."""

    BINDINGS = [
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("home,g", "edge(False)", "Top", show=False),
        Binding("end,G", "edge(True)", "Bottom", show=False),
        Binding("space", "fold", "Fold", tooltip="Fold or unfold the file at the cursor."),
        Binding("]", "file(1)", "Next file", show=False, tooltip="Go to the next file."),
        Binding("[", "file(-1)", "Previous file", show=False, tooltip="Go back by one file."),
    ]

    class CursorMoved(Message):
        pass

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.files: list[FileDiff] = []
        self.folded: set[int] = set()
        self.rows: list[Row] = []
        self.cursor = 0
        self._rows_by_file: dict[tuple[int, bool], list[Row]] = {}
        self._gutter = Gutter(1, 1)
        self._points: list[Sequence[int]] = []
        # The screen line on which each row starts, and then the height of all.
        self._tops = [0]
        self.show([])

    def show(self, files: Sequence[FileDiff]) -> None:
        """Show these files. If they are the same as before, the cursor and the folds stay."""
        if list(files) != self.files:
            self.files = list(files)
            self.folded = {index for index in range(len(files)) if self.starts_folded(index)}
            self._rows_by_file = {}
            self.cursor = 0
            self.scroll_y = self.scroll_target_y = 0
        self.rebuild()

    def starts_folded(self, index: int) -> bool:
        return self.files[index].is_generated

    def build_rows(self) -> Iterator[Row]:
        if not self.files:
            yield rows.words(Content(""))  # the cursor always needs a row
        for index in range(len(self.files)):
            yield from self.rows_of_file(index)

    def rows_of_file(self, index: int) -> list[Row]:
        key = (index, index in self.folded)
        if key not in self._rows_by_file:
            self._rows_by_file[key] = list(rows.file_rows(self.files[index], *key))
        return self._rows_by_file[key]

    def rebuild(self) -> None:
        self.rows = list(self.build_rows())
        self.cursor = min(self.cursor, len(self.rows) - 1)
        self.rewrap()

    def is_marked(self, index: int) -> bool:
        return index == self.cursor and self.has_focus and bool(self.files)

    def go_to(self, index: int, *, lines_above: int | None = None) -> None:
        """Move the cursor to a row and scroll to it, leaving `lines_above` if that is given."""
        self.cursor = max(0, min(index, len(self.rows) - 1))
        if self.text_width:
            top, bottom = self._tops[self.cursor : self.cursor + 2]
            if lines_above is None:
                region = Region(0, top, 1, min(bottom - top, self._height))
                self.scroll_to_region(region, animate=False, immediate=True)
            else:
                self.scroll_to(y=top - lines_above, animate=False)
        self.refresh()
        self.post_message(self.CursorMoved())

    def bring_cursor_into_view(self) -> None:
        """Move the cursor to the nearest visible row, since the wheel may have left it behind."""
        if not self.text_width:
            return
        y = self.scroll_offset.y
        nearest = max(self.row_at(y), min(self.cursor, self.row_at(y + self._height - 1)))
        if nearest != self.cursor:
            self.cursor = nearest
            self.refresh()
            self.post_message(self.CursorMoved())

    def header_of(self, file: int) -> int:
        return next(index for index, row in enumerate(self.rows) if row.file == file)

    def row_under(self, event: events.MouseEvent) -> int | None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y + self.scroll_offset.y >= self._tops[-1]:
            return None
        return self.row_at(offset.y + self.scroll_offset.y)

    def action_move(self, step: int) -> None:
        self.bring_cursor_into_view()
        top, bottom = self._tops[self.cursor : self.cursor + 2]
        y = self.scroll_offset.y
        if (bottom > y + self._height) if step > 0 else (top < y):
            self.scroll_to(y=y + step, animate=False)  # the rest of a wrapped line comes first
        else:
            self.go_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        before = self.scroll_offset.y
        self.scroll_to(y=before + step * max(self._height - 1, 1), animate=False)
        if self.scroll_offset.y == before:
            self.action_edge(step > 0)
        self.bring_cursor_into_view()

    def action_edge(self, is_end: bool) -> None:
        self.go_to(len(self.rows) if is_end else 0)
        self.scroll_to(y=self.max_scroll_y if is_end else 0, animate=False)

    def action_file(self, step: int) -> None:
        self.bring_cursor_into_view()
        ahead = range(self.cursor + step, len(self.rows) if step > 0 else -1, step)
        if (index := next((i for i in ahead if self.rows[i].is_header), None)) is not None:
            self.go_to(index, lines_above=0)

    def action_fold(self) -> None:
        self.bring_cursor_into_view()
        if (file := self.rows[self.cursor].file) is not None:
            self.folded ^= {file}
            self.rebuild()
            header = self.header_of(file)
            place = self._tops[header] - self.scroll_offset.y
            is_cramped = file not in self.folded and place > self._height - 4
            self.go_to(header, lines_above=0 if is_cramped else None)

    def on_click(self, event: events.Click) -> None:
        # Textual reports the end of a drag as a click too.
        if not self.text_selection and (index := self.row_under(event)) is not None:
            self.row_clicked(index)

    def row_clicked(self, index: int) -> None:
        self.cursor = index
        self.refresh()
        self.post_message(self.CursorMoved())
        if self.rows[index].is_header:
            self.action_fold()

    def width_changed(self) -> None:
        first = self.row_at(self.scroll_offset.y)
        self.rewrap()
        self.scroll_to(y=self._tops[first], animate=False)

    def look_of(self, y: int) -> Hashable:
        return y, self.is_marked(self.row_at(y))

    def paint_line(self, y: int) -> Strip:
        index = self.row_at(y)
        row, number = self.rows[index], y - self._tops[index]
        file = None if row.file is None else self.files[row.file]
        line = rows.screen_line(row, part(self._points[index], number), self._gutter, file)
        if self.is_marked(index):
            return paint(self, _CURSOR + line, self.text_width, _CURSOR_BACKGROUND)
        return paint(self, line.pad_left(1), self.text_width, rows.background(row))

    def source_of(self, y: int) -> tuple[int, str, slice]:
        index = self.row_at(y)
        row = self.rows[index]
        margin = 1 + (self._gutter.width if row.line else len(row.margin))
        return margin, row.text, part(self._points[index], y - self._tops[index])

    def wrap(self) -> int:
        highest = max((rows.highest_number(file.lines) for file in self.files), default=0)
        self._gutter = Gutter.fitting(highest, self.text_width)
        # Most rows plainly fit, and before the first layout there is no width to wrap to.
        room = self.text_width - 1 - self._gutter.width
        self._points = [
            (0,)
            if not self.text_width or (row.line and len(row.text) <= room and row.text.isascii())
            else rows.wrap(row, self._gutter, self.text_width - 1)
            for row in self.rows
        ]
        self._tops = [0, *accumulate(map(len, self._points))]
        return self._tops[-1]

    @property
    def _height(self) -> int:
        return self.scrollable_content_region.height

    def row_at(self, y: int) -> int:
        return min(bisect_right(self._tops, y), len(self.rows)) - 1
