import time

from textual._xterm_parser import XTermParser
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


def send(app, text, age=0.0):
    """Keys that arrive all at once, as a terminal sends them, `age` seconds ago."""
    arrived = time.monotonic() - age
    for event in XTermParser().feed(text):
        event.time = arrived
        app.post_message(event)


class Clock:
    """For `app.keyboard.clock`: it runs, and a test can also skip ahead."""

    def __init__(self):
        self.skipped = 0.0

    def __call__(self):
        return time.monotonic() + self.skipped
