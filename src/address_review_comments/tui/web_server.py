"""Serves one of our screens to a browser, on loopback and with nothing from elsewhere.

The address that a browser is started with is visible among its arguments, so it holds only a ticket
that works once. The page that redeems the ticket is given the key to the screen's socket, and keeps
it in the browser's storage. A cookie would also be sent to every other port of this host.
"""

import asyncio
import math
import secrets
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from string import Template

from aiohttp import web

from address_review_comments.journal import pages
from address_review_comments.journal.pages import ServedPage
from address_review_comments.launcher.browser import PAGE_HOST, open_page
from address_review_comments.tui.web_session import PageSession

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

# A server that nobody watches in a terminal ends once no page has been open for this long.
_IDLE_SECONDS = 30 * 60


def serve(
    command: list[str], tell: Callable[[str], None], is_over: Callable[[], bool]
) -> int | None:
    for page in pages.served_pages():
        if (page.folder, page.command) == (Path.cwd(), command):
            _invite(page, tell)
            return None
    return asyncio.run(_serve(command, tell, is_over))


async def _serve(
    command: list[str], tell: Callable[[str], None], is_over: Callable[[], bool]
) -> int | None:
    loop = asyncio.get_running_loop()
    session = PageSession(command, is_over, math.inf if sys.stderr.isatty() else _IDLE_SECONDS)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, session.ended.set)
    with socket.create_server((PAGE_HOST, 0)) as listener:
        host = f"{PAGE_HOST}:{listener.getsockname()[1]}"
        page = ServedPage(address=f"http://{host}/", folder=Path.cwd(), command=command)
        runner = web.AppRunner(_application(host, page, session), access_log=None)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            with pages.announce(page):
                _invite(page, tell)
                await session.ended.wait()
        finally:
            if sys.stderr.isatty():
                loop.call_later(2, tell, "Finishing what is under way…")
            await session.close()
            await runner.cleanup()
    if session.last_words:
        tell(session.last_words)
    return session.exit_status


def _invite(page: ServedPage, tell: Callable[[str], None]) -> None:
    address = pages.one_time_address(page)
    tell(f"Open {address}")
    open_page(address)


def _application(host: str, page: ServedPage, session: PageSession) -> web.Application:
    ours = f"http://{host}"
    key = secrets.token_urlsafe(32)

    @web.middleware
    async def only_our_page(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Browsers let any site open a socket to any other, but always say which site it was.
        origin = request.headers.get("Origin", None if "Upgrade" in request.headers else ours)
        if request.headers.get("Host") != host or origin != ours:
            raise web.HTTPForbidden(text=f"This server answers only its own page, at {ours}.")
        return await handler(request)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers["Content-Security-Policy"] = (
            "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline';"
            f" font-src 'self'; img-src data:; connect-src ws://{host}; frame-ancestors 'none'"
        )
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["Cache-Control"] = "no-store"

    async def index(request: web.Request) -> web.Response:
        nonlocal key
        ticket = request.match_info.get("ticket")
        if is_admitted := ticket is not None and pages.redeem(page, ticket):
            key = secrets.token_urlsafe(32)  # which shuts out whoever used an earlier ticket
        text = Template(Path(__file__).with_name("web_page.html").read_text("utf-8"))
        # A refusal is the same page without the key, so it works in a browser that has the key.
        return web.Response(
            status=403 if ticket and not is_admitted else 200,
            text=text.substitute(host=host, key=key if is_admitted else ""),
            content_type="text/html",
        )

    async def script(request: web.Request) -> web.FileResponse:
        return web.FileResponse(Path(__file__).with_name("web_page.js"))

    async def connect(request: web.Request) -> web.WebSocketResponse:
        given = request.query.get("key", "").encode(errors="replace")
        if not secrets.compare_digest(given, key.encode()):
            raise web.HTTPForbidden
        return await session.connect(request)

    application = web.Application(middlewares=[only_our_page])
    application.on_response_prepare.append(add_headers)
    application.router.add_get("/", index)
    application.router.add_get("/page.js", script)
    application.router.add_get("/ws", connect)
    application.router.add_get("/{ticket}", index, allow_head=False)
    application.router.add_static("/static", str(files("textual_serve") / "static"))
    return application
