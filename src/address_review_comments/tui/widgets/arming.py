"""Keeps a double or held key from deciding something that nobody has read."""

import asyncio
import math
from collections.abc import Callable

from textual.timer import Timer
from textual.widget import Widget

from address_review_comments.tui.base import BaseApp
from address_review_comments.tui.keyboard import Keyboard

REST_SECONDS = 0.25
TOO_EARLY = "That came too soon after this was shown. Press it again."
# A held key pauses before it starts to repeat, for longer than the rest. So a press that soon
# after another counts only if no third follows at the speed of a repeat.
_FIRST_REPEAT_SECONDS = 0.7
_REPEAT_SECONDS = 0.12


class Arming:
    """A key counts only once `widget` has been showing, and that key has been at rest, a while.

    The times are those of the paint and of the key's arrival. On a busy machine, handlers and
    `call_after_refresh` run long after either.
    """

    def __init__(self, widget: Widget) -> None:
        self._widget = widget
        self._showing = 0
        self._shown_at = math.inf
        self._pressed_at: dict[str, float] = {}
        self._deferred: Timer | None = None

    @property
    def is_shown(self) -> bool:
        return self._shown_at != math.inf

    def rearm(self) -> None:
        """Ignore keys again until the next paint has been showing for `REST_SECONDS`."""
        self._showing += 1
        self._shown_at = math.inf
        self._drop_deferred()
        self._widget.refresh()

    def painting(self) -> None:
        """Note when the widget reaches the screen. Call this from its `render_lines`."""
        if not self.is_shown:
            # A frame is drawn in one step of the loop, so this runs as soon as it is out.
            asyncio.get_running_loop().call_soon(self._painted, self._showing)

    def when_meant(self, key: str, act: Callable[[], object]) -> bool:
        """Run `act` if this press counts. False if it came too early. Report every press."""
        self._drop_deferred()
        now, before = self._keyboard.take_arrival(key), self._pressed_at.get(key, -math.inf)
        self._pressed_at[key] = now
        if now - max(self._shown_at, before) < REST_SECONDS:
            return False
        if now - before < _FIRST_REPEAT_SECONDS:
            self._deferred = self._widget.set_timer(
                _REPEAT_SECONDS, lambda: self._keyboard.is_waiting(key) or act()
            )
        else:
            act()
        return True

    def other_key_pressed(self) -> None:
        """Forget earlier presses, because pressing another key ends a held key's repeats."""
        self._drop_deferred()
        self._pressed_at.clear()

    @property
    def _keyboard(self) -> Keyboard:
        app = self._widget.app
        assert isinstance(app, BaseApp)
        return app.keyboard

    def _painted(self, showing: int) -> None:
        if showing == self._showing and not self.is_shown:
            self._shown_at = self._keyboard.clock()

    def _drop_deferred(self) -> None:
        if self._deferred:
            self._deferred.stop()
            self._deferred = None
