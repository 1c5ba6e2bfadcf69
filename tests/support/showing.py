import time

from textual._xterm_parser import XTermParser
from textual.geometry import Region

from address_review_comments.tui.base import BaseApp
from tests.support.basics import eventually


class Showing(BaseApp):
    def __init__(self, widget, theme=None):
        super().__init__(theme)
        self.widget = widget

    def compose(self):
        yield self.widget


def is_at_rest(app):
    """Whether every message has been handled and the screen laid out.

    Until then new text stands in old places, and a test would assert on half a frame.
    """
    if not app.is_running or not app.screen_stack:
        return True
    widgets = app.screen.walk_children(with_self=True)
    is_due = any(each._layout_required or each.message_queue_size for each in widgets)
    return not (is_due or app.message_queue_size)


async def at_rest(app, condition=lambda: True, *describe, every=0.02):
    """Wait until the condition holds of a whole frame, and give its value."""

    def holds():
        # Drawing the screen for the condition can itself ask for another layout.
        return is_at_rest(app) and (result := condition()) and is_at_rest(app) and result

    return await eventually(holds, *describe, every=every)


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


async def resize(pilot, width, height):
    """Textual passes a new size on through a timer, which `pilot` does not wait for."""
    await pilot.resize_terminal(width, height)
    await at_rest(pilot.app, lambda: pilot.app.screen.size == (width, height))
