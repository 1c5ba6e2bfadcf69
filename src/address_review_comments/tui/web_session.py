"""The one process behind a page. It outlives a reload, so that even half-typed text stays."""

import asyncio
import json
import logging
import re
import shlex
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import WSMsgType, web
from textual_serve.app_service import AppService
from textual_serve.download_manager import DownloadManager

from address_review_comments.errors import ANSWER_WAS_NO
from address_review_comments.text import one_line, visible

# After this long without a page the process is asked to leave, which frees its locks.
_RELOAD_SECONDS = 5
# Alternate screen, mouse, cursor, paste: a new page's terminal must be told them again.
_MODE = re.compile(rb"\x1b\[\?(25|10\d\d|2004)[hl]")
_CLEAR_SCREEN = b"\x1b[?1049l\x1b[?1003l\x1b[0m\x1b[2J\x1b[H"

# textual-serve logs an error for a command that ends with no screen. We show its own words instead.
logging.getLogger("textual-serve").disabled = True


class _App(AppService):
    """Our command, which reports its exit status and what it wrote to stderr when it ends."""

    def __init__(
        self,
        command: list[str],
        draw: Callable[[bytes], Awaitable[None]],
        on_end: Callable[["_App", int, str], None],
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="addrev-page-")
        self._on_end = on_end
        folder = shlex.quote(self._folder.name)
        super().__init__(
            # A signal to the server's process group must not end the shell before the command.
            f"trap : INT TERM HUP; {shlex.join(command)} 2>{folder}/said; echo $? >{folder}/status",
            write_bytes=draw,
            write_str=_ignore,
            close=_ignore,
            download_manager=DownloadManager(),
        )

    async def run(self) -> None:
        with self._folder as folder:
            status, said = 1, ""
            try:
                await super().run()
                with suppress(OSError, ValueError):
                    said = Path(folder, "said").read_text("utf-8", "replace").strip()
                    status = int(Path(folder, "status").read_text("utf-8"))
            finally:
                self._on_end(self, status, said)


class PageSession:
    """Connects the newest tab to the command, which it starts and stops as tabs come and go."""

    def __init__(
        self, command: list[str], is_over: Callable[[], bool], idle_seconds: float
    ) -> None:
        self.ended = asyncio.Event()
        self.exit_status: int | None = None
        self.last_words = ""
        self._command = command
        self._is_over = is_over
        self._idle_seconds = idle_seconds
        self._page: web.WebSocketResponse | None = None
        self._app: _App | None = None
        self._modes: dict[bytes, bytes] = {}
        # A new page waits until a process that is leaving has gone, and its locks with it.
        self._turn = asyncio.Lock()
        self._absence = asyncio.create_task(self._while_no_page())

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        """The newest page takes over from any other."""
        page = web.WebSocketResponse(heartbeat=15, timeout=1)
        await page.prepare(request)
        # The folder tells apart the tabs of two checkouts with the same name.
        await page.send_json(["title", one_line(f"{Path.cwd().name} · {Path.cwd().parent}")])
        try:
            async with self._turn:
                if self.ended.is_set():
                    await _close(page, self._farewell)
                    return page
                self._absence.cancel()
                older, self._page = self._page, page
                if older is not None:
                    await _close(older, "This screen has moved to another tab.")
                app = await self._show(_size(request, "width", 80), _size(request, "height", 24))
            async for message in page:
                if message.type == WSMsgType.TEXT and self._page is page:
                    await _pass_on(app, message.data)
        finally:
            if self._page is page:
                self._page = None
                self._absence = asyncio.create_task(self._while_no_page())
        return page

    async def close(self) -> None:
        await self._stop_app()
        await self._draw(_CLEAR_SCREEN + visible(self.last_words).replace("\n", "\r\n").encode())
        if self._page is not None:
            await _close(self._page, self._farewell)
        self._absence.cancel()

    @property
    def _farewell(self) -> str:
        return self.last_words.partition("\n")[0] or "This screen has ended."

    async def _show(self, width: int, height: int) -> _App:
        if (app := self._app) is None:
            app = self._app = _App(self._command, self._draw, self._app_ended)
            await app.start(width, height)
        else:
            await self._draw(b"".join(self._modes.values()))
            await app.set_terminal_size(width, height)  # on which `BaseApp` paints everything
        return app

    async def _draw(self, data: bytes) -> None:
        self._modes |= {mode[1]: mode[0] for mode in _MODE.finditer(data)}
        if self._page is not None:
            with suppress(ConnectionError):
                await self._page.send_bytes(data)

    def _app_ended(self, app: _App, status: int, said: str) -> None:
        # If we asked it to leave, the next tab starts it again, unless it left work half done.
        if app is self._app or status not in (0, ANSWER_WAS_NO):
            self._app, self.exit_status, self.last_words = None, status, said
            self.ended.set()

    async def _stop_app(self) -> None:
        """Ask the command to leave, and wait while it finishes. See `BaseApp.page_closed`."""
        async with self._turn:
            app, self._app = self._app, None
            if app is not None:
                await app.stop()

    async def _while_no_page(self) -> None:
        await asyncio.sleep(_RELOAD_SECONDS)
        await self._stop_app()
        deadline = time.monotonic() + self._idle_seconds
        while time.monotonic() < deadline and not self._is_over():
            await asyncio.sleep(1)
        self.ended.set()


async def _close(page: web.WebSocketResponse, farewell: str) -> None:
    with suppress(ConnectionError):
        await page.send_json(["farewell", visible(farewell)])
    await page.close()


async def _pass_on(app: AppService, message: str) -> None:
    match json.loads(message):
        case ["stdin", str(keys)]:
            await app.send_bytes(keys.encode(errors="replace"))
        case ["resize", {"width": int(width), "height": int(height)}]:
            await app.set_terminal_size(width, height)
        case ["focus"]:
            await app.focus()
        case ["blur"]:
            await app.blur()


def _size(request: web.Request, name: str, default: int) -> int:
    given = request.query.get(name, "")
    return int(given) if given.isdecimal() else default


async def _ignore(*_: object) -> None:
    pass
