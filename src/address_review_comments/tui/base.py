"""What both apps share. First paint comes before pydantic is imported, so this must not load it."""

import asyncio
import gc
import os
import re
import select
import signal
import sys
from pathlib import Path
from typing import Any, TypeVar

from rich.segment import Segment
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.color import Color
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.filter import LineFilter
from textual.message import Message
from textual.messages import ExitApp
from textual.worker import WorkerFailed

from address_review_comments.errors import Problem
from address_review_comments.text import UNSEEN
from address_review_comments.tui.help import HelpScreen
from address_review_comments.tui.keyboard import Keyboard

T = TypeVar("T")

_FRAME_SECONDS = 0.1
_KEY_PROTOCOL_REQUEST = re.compile(r"\x1b\[>\d+u")


def in_browser() -> bool:
    """Whether this process was started by the web server, to draw on a page."""
    return "web_driver" in os.environ.get("TEXTUAL_DRIVER", "")


def has_terminal() -> bool:
    # Textual draws on stderr, so stdout may go to a file or a pipe.
    return in_browser() or (os.isatty(0) and os.isatty(2))


def require_terminal(hint: str = "Run it in a terminal.") -> None:
    if not has_terminal():
        if os.isatty(0):
            hint = "Its screen is drawn on stderr, so redirect only stdout."
        raise Problem("This command needs a terminal, and has none.", hint)


class _StrayControls(LineFilter):
    """Replaces control characters in any text that reached a widget without `visible`."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isprintable()
            else Segment(UNSEEN.sub("\ufffd", segment.text), segment.style, segment.control)
            for segment in segments
        ]


_STRAY_CONTROLS = _StrayControls()


class _TerminalDriver(LinuxDriver):
    """Asks only for the first level of kitty's keyboard protocol, which leaves text as text.

    Textual asks for every key as an escape code. In that mode iTerm2, and some releases of Ghostty
    and WezTerm, drop what an input method composes. Shift+Enter and Esc need only the first level.
    """

    def write(self, data: str) -> None:
        super().write("\x1b[>1u" if _KEY_PROTOCOL_REQUEST.fullmatch(data) else data)


class BaseApp(App[T]):
    """An error in a handler or worker closes the app and is raised by `run`."""

    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding("question_mark", "help", "Help", tooltip="Show this list."),
        Binding("ctrl+t", "toggle_dark", "Theme", show=False, tooltip="Switch light and dark."),
    ]

    def __init__(self, theme: str | None = None) -> None:
        self.keyboard = Keyboard(super().post_message)
        super().__init__()
        self._failure: BaseException | None = None
        self.use_theme(theme)

    def use_theme(self, setting: str | None) -> None:
        """Apply the `theme` setting: `dark`, `light`, or the name of one of Textual's themes."""
        if not setting:
            return
        name = "-".join(setting.lower().replace("_", " ").split())
        name = f"textual-{name}" if name in ("dark", "light") else name
        if name not in self.available_themes:
            raise Problem(
                f"The theme setting is {setting!r}, which is not a theme.",
                f"Use dark, light, or one of {', '.join(sorted(self.available_themes))}.",
            )
        self.theme = name

    def get_driver_class(self) -> type[Driver]:
        usual = super().get_driver_class()
        return _TerminalDriver if usual is LinuxDriver else usual

    def page_closed(self) -> None:
        """The browser's tab or the server has gone. This may be called more than once.

        An app that has work under way overrides this, to finish first. The server waits for it.
        """
        self.exit()

    def post_message(self, message: Message) -> bool:
        # Only `exit` sets the return code, so without one this comes from the web driver.
        if isinstance(message, ExitApp) and self.is_web and self.return_code is None:
            return self.call_later(self.page_closed)
        if isinstance(message, events.InputEvent | events.Paste) and not message.is_forwarded:
            # A browser marks every paste as one, so its keys need not be held back.
            if isinstance(message, events.Key) and not self.is_web:
                self.keyboard.receive(message)
                return True
            self.keyboard.flush()
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.keyboard.begin_handling(event)
            # The key's frame makes thousands of objects, which would start a search for garbage
            # in the middle of it.
            gc.disable()
            self.set_timer(_FRAME_SECONDS, gc.enable)
            if event.key == "ctrl+c" and self._copy_instead_of_leaving():
                return
        await super().on_event(event)

    def on_paste(self) -> None:
        self.notify("Nothing was pasted, because no text box is open.", severity="warning")

    def _copy_instead_of_leaving(self) -> bool:
        """Ctrl+C only copies while text is selected or typed, and always on a page."""
        # A text box always has this attribute, and a review's diff while lines are selected.
        in_box: str | None = getattr(self.focused, "selected_text", None)
        # Selecting in a box clears the screen's selection, so the screen's is the newer.
        if text := self.screen.get_selected_text() or in_box:
            self.copy_to_clipboard(text)
        return bool(self.screen.selections) or in_box is not None or self.is_web

    def get_line_filters(self) -> list[LineFilter]:
        return [*super().get_line_filters(), _STRAY_CONTROLS]

    def on_load(self) -> None:
        # From Python 3.12, Textual has a new task run at once, inside the call that creates it.
        # Our code counts on asyncio's default, by which it starts after the caller's next `await`.
        asyncio.get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        if self.is_web:
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self.page_closed)
            self.set_interval(1, self._leave_if_server_died)
            # The web driver starts blurred, and the page may have had the focus before that.
            self.call_after_refresh(self.post_message, events.AppFocus())

    def on_unmount(self) -> None:
        gc.enable()

    def _leave_if_server_died(self) -> None:
        keys = select.poll()
        keys.register(0, select.POLLHUP)
        if keys.poll(0):
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), 1)  # or the next paint would fail on the broken pipe
            self.page_closed()

    def on_resize(self) -> None:
        # A reloaded page is blank, and announces itself with its size.
        if self.is_web and self.screen_stack:
            self.screen.refresh()

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpScreen):
            self.push_screen(
                HelpScreen([active.binding for active in self.active_bindings.values()])
            )

    async def run_async(self, **options: Any) -> T | None:
        result = await super().run_async(**options)
        if self._failure is not None:
            raise self._failure
        return result

    def _fatal_error(self) -> None:
        # Textual's own report prints every local variable, and has no public switch for that.
        error = sys.exception()
        self._failure = self._failure or (error.error if isinstance(error, WorkerFailed) else error)
        self.panic()
