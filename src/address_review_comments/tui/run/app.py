"""The run's app. It paints first, and only then loads and fetches, so this imports little."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static
from textual.worker import Worker

from address_review_comments.program import NAME
from address_review_comments.text import one_line, visible
from address_review_comments.tui.base import BaseApp
from address_review_comments.tui.widgets.notice_line import NoticeLine

if TYPE_CHECKING:
    from address_review_comments.run.summary import Summary

Flow = Callable[["RunApp"], Awaitable[None]]


@contextmanager
def _passing_signals_on() -> Iterator[None]:
    """While the event loop is blocked, a signal to us must still end whatever has the terminal."""

    def interrupt(*_: object) -> None:
        with suppress(OSError):
            if (group := os.tcgetpgrp(0)) != os.getpgrp():
                os.killpg(group, signal.SIGINT)

    earlier = {each: signal.signal(each, interrupt) for each in (signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class RunApp(BaseApp[None]):
    TITLE = NAME
    CSS = "#starting { height: 1fr; content-align: center middle; text-align: center; }"
    BINDINGS = [
        Binding("ctrl+c,ctrl+q", "leave", "Abort", show=False, priority=True),
        Binding("escape", "leave_while_starting", "Abort", show=False),
    ]

    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.summaries: list[Summary] = []
        # What is printed after the summaries.
        self.notes: list[str] = []
        self.was_cancelled = self.was_page_closed = False
        # Set while a pull request is on screen: one aborts it, and one only closes its screen.
        self.on_leave: Callable[[], None] | None = None
        self.on_page_closed: Callable[[], None] | None = None
        self.was_signalled = False
        self._flow = flow
        self._flow_worker: Worker[None] | None = None
        self._status = Static(Content(f"{NAME}\n\nReading the pull request…"), id="starting")

    def compose(self) -> ComposeResult:
        yield from (self._status, NoticeLine())

    def on_mount(self) -> None:
        if not (self.is_headless or self.is_web):
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal)
            self.set_interval(1, self._look_for_terminal)
        self.call_after_refresh(self._start)

    def show_status(self, text: str) -> None:
        self._status.update(Content(f"{NAME}\n\n{visible(text)}"))

    def notify(self, message: str, **how: Any) -> None:
        """Say it in the top screen's last line, since a toast would cover what is being read."""
        for line in self.screen.children:
            if isinstance(line, NoticeLine):
                line.say(message)

    def notify_desktop(self, text: str) -> None:
        """With OSC 9, which iTerm2, kitty, Ghostty, WezTerm and foot show, and with the bell."""
        # The name comes first, since a text that starts with a digit can mean something else.
        sequence = f"\x1b]9;{NAME}: {one_line(text)}\a"
        if os.environ.get("TMUX"):  # which hands on only what is wrapped like this
            sequence = f"\x1bPtmux;\x1b{sequence}\x1b\\"
        if self._driver and not self.is_headless:
            self._driver.write(sequence)
        self.bell()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.notify("")
        await super().on_event(event)

    def action_leave(self) -> None:
        if self.on_leave:
            self.on_leave()
        elif self._flow_worker and not self.was_cancelled:
            self.was_cancelled = True
            self._flow_worker.cancel()

    def page_closed(self) -> None:
        """A Send that is under way is finished. A new tab goes on with the rest."""
        if not self.was_page_closed:
            self.was_page_closed = True
            (self.on_page_closed or self.exit)()

    def action_leave_while_starting(self) -> None:
        if len(self.screen_stack) == 1:
            self.action_leave()

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        """For another thread, whose program may ask for a passphrase."""
        lent, given_back = threading.Event(), threading.Event()

        def step_aside() -> None:
            # This blocks the event loop on purpose: nothing may paint meanwhile.
            with suppress(SuspendNotSupported), self.suspend(), _passing_signals_on():
                lent.set()
                given_back.wait()
            lent.set()

        self._loop_of_flow.call_soon_threadsafe(step_aside)
        lent.wait()
        try:
            yield
        finally:
            given_back.set()

    def _start(self) -> None:
        self._loop_of_flow = asyncio.get_running_loop()
        self._flow_worker = self.run_worker(self._run_flow())

    async def _run_flow(self) -> None:
        with suppress(asyncio.CancelledError):
            await self._flow(self)
        if self.return_code is None:
            self.exit()

    def _look_for_terminal(self) -> None:
        if not os.isatty(0):
            self._on_signal()

    def _on_signal(self) -> None:
        """A closed terminal sends several, and none of them means "don't finish"."""
        if not self.was_signalled:
            self.was_signalled = True
            self.action_leave()
