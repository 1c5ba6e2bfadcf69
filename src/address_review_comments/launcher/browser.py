"""Bringing one of our screens to the user: in a new terminal pane, or else in a browser."""

import importlib.util
import os
import sys
import tempfile
import time
import webbrowser
from pathlib import Path

from address_review_comments.launcher.terminal import open_in_terminal, start_detached
from address_review_comments.program import own_command

PAGE_HOST = "127.0.0.1"
_START_SECONDS = 20


def bring_to_user(arguments: list[str], cwd: Path, template: str | None) -> bool:
    """Show one of our commands that takes `--web`. Returns whether it opened, which takes a while.

    The page's address is not returned: whoever has it can press the user's keys.
    """
    if open_in_terminal(own_command(*arguments), cwd, template):
        return True
    return has_desktop() and can_serve() and _start_server([*arguments, "--web"], cwd)


def has_desktop() -> bool:
    # Editors that work on a remote machine set BROWSER to a program that reaches the user's own.
    if any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        return True
    return sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ


def can_serve() -> bool:
    return importlib.util.find_spec("textual_serve") is not None


def open_page(address: str) -> None:
    if has_desktop():
        # In a process of its own, because opening may last as long as the browser, and print.
        start_detached([sys.executable, "-P", webbrowser.__file__, "-t", address], Path.home())


def _start_server(arguments: list[str], cwd: Path) -> bool:
    # A file, not a pipe: the server outlives this process.
    with tempfile.TemporaryFile() as said:
        server = start_detached(own_command(*arguments), cwd, said.fileno())
        deadline = time.monotonic() + _START_SECONDS
        while True:
            is_over = server.poll() is not None or time.monotonic() > deadline
            if f"http://{PAGE_HOST}:".encode() in os.pread(said.fileno(), 65536, 0):
                return True
            if is_over:
                server.terminate()
                return False
            time.sleep(0.05)
