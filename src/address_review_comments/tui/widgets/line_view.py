"""The base of the diff and prose widgets: scrolling lines that are cheap to replace and paint."""

import re
from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Offset, Region, Size
from textual.reactive import Reactive
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from address_review_comments.text import count, one_line

_MOST_REMEMBERED_LINES = 1000


class QuietScrollView(ScrollView):
    """Repaints its scrollbar only when a size has changed. Textual does so at every layout."""

    _scrollbar_is_for: tuple[Size, Size] | None = None

    def _scroll_update(self, virtual_size: Size) -> None:
        if (sizes := (virtual_size, self.container_size)) != self._scrollbar_is_for:
            self._scrollbar_is_for = sizes
            super()._scroll_update(virtual_size)


class LineView(QuietScrollView):
    """A subclass wraps its text in `wrap`, and paints one screen line in `paint_line`."""

    # The scrollbar always has its column, and is blank while all fits.
    DEFAULT_CSS = """
    LineView {
        overflow: hidden scroll;
        scrollbar-size-vertical: 1;
        scrollbar-background: transparent;
        scrollbar-background-hover: transparent;
        scrollbar-background-active: transparent;
    }
    """
    ALLOW_SELECT = True
    # Textual's own lays the whole screen out when it changes.
    virtual_size = Reactive(Size(0, 0))

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        # What the text is wrapped to; 0 until the first layout.
        self.text_width = 0
        self._painted: dict[Hashable, Strip] = {}
        # It stands in the border, if there is one.
        self.title = self._caption = ""
        self._is_painting = False
        self._blank = Strip([])

    def wrap(self) -> int:
        """Wrap to `text_width`, and return the number of screen lines."""
        raise NotImplementedError

    def paint_line(self, y: int) -> Strip:
        raise NotImplementedError

    def source_of(self, y: int) -> tuple[int, str, slice]:
        """For copying: a screen line's margin width, its unwrapped text, and the slice it shows."""
        raise NotImplementedError

    def look_of(self, y: int) -> Hashable:
        """The key under which a painted line is cached. When it changes, the line is repainted."""
        return y

    @property
    def lines_below(self) -> int:
        return max(self.max_scroll_y - self.scroll_offset.y, 0)

    def caption_for(self, title: str) -> str:
        """The title, and how many lines are still below."""
        more = f"↓ {count(self.lines_below, 'more line')}" if self.lines_below else ""
        return " · ".join(filter(None, [one_line(title), more]))

    def write_caption(self) -> None:
        if (caption := self.caption_for(self.title)) != self._caption:
            self._caption = caption
            self.border_title = Content(f" {caption} ") if caption else None

    def rewrap(self) -> None:
        self.text_width = self.scrollable_content_region.width if self.is_mounted else 0
        self._painted = {}
        self.virtual_size = Size(self.text_width, self.wrap())
        if self.text_width:
            self.vertical_scrollbar.window_virtual_size = self.virtual_size.height
            self.scroll_y = self.scroll_target_y = min(self.scroll_y, self.max_scroll_y)
            if self.text_selection:
                self.screen.clear_selection()
        self.refresh()

    def width_changed(self) -> None:
        self.rewrap()

    def on_resize(self) -> None:
        if self.scrollable_content_region.width != self.text_width:
            self.width_changed()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painted = {}

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Resize if anything asked for a size between our showing and its layout.
        self.on_resize()
        self.write_caption()
        self._is_painting = True
        self._blank = Strip.blank(self.size.width, self.rich_style)  # too slow for each line
        lines = super().render_lines(crop)
        self._is_painting = False
        return lines

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= self.virtual_size.height:
            return self._blank
        if (look := self.look_of(y)) not in self._painted:
            if len(self._painted) > _MOST_REMEMBERED_LINES:
                self._painted = {}
            # Under the scrollbar too: with NO_COLOR, Textual fails on padding that has no style.
            line = self.paint_line(y)
            self._painted[look] = line + self._blank.crop(line.cell_length)
        line = self._painted[look]
        if not self._is_painting:
            return line.apply_offsets(0, y)  # for finding the text under the mouse; it is slow
        span = self.text_selection and self.text_selection.get_span(y)
        return _highlighted(line, *span) if span else line

    def on_click(self, event: events.Click) -> None:
        """A double click selects a word, and a triple click a line. Textual would select all."""
        if event.chain == 1 or event.widget is not self:
            return
        event.prevent_default()
        _, at = self.screen.get_widget_and_offset_at(*event.screen_offset)
        if at is None or at.y >= self.virtual_size.height:
            return
        for found in re.finditer(r"\w+" if event.chain == 2 else ".+", self.paint_line(at.y).text):
            if found.start() <= at.x < found.end():
                start, end = (Offset(x, at.y) for x in found.span())
                self.screen.selections = {self: Selection(start, end)}

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """The text as it was written, with no line numbers and no wrapping."""
        pieces = []
        for y in range(self.virtual_size.height):
            if span := selection.get_span(y):
                margin, whole, part = self.source_of(y)
                text = whole[part] + ("\n" if part.stop is None else "")
                start, end = (max(x - margin, 0) for x in span)
                pieces.append(text[start : None if span[1] < 0 else end])
        return "".join(pieces).removesuffix("\n"), "\n"


def _highlighted(line: Strip, start: int, end: int) -> Strip:
    cuts = [cell_len(line.text[:x]) if x >= 0 else line.cell_length for x in (start, end)]
    inside = Segment.apply_style(line.crop(*cuts), post_style=Style(reverse=True))
    return Strip.join([line.crop(0, cuts[0]), Strip(inside), line.crop(cuts[1])])
