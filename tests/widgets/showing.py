from textual.geometry import Region

from address_review_comments.tui.base import BaseApp


class Showing(BaseApp):
    def __init__(self, widget, theme=None):
        super().__init__(theme)
        self.widget = widget

    def compose(self):
        yield self.widget


def lines_of(widget):
    """What the widget paints, after the app's filters."""
    return [line.text.rstrip() for line in widget.render_lines(Region(0, 0, *widget.outer_size))]


def text_of(widget):
    return "\n".join(lines_of(widget)).rstrip()
