"""Bringing one of our screens to the user: in a new terminal pane, or else in a browser."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import threading
import time
import webbrowser
from pathlib import Path
from typing import Literal

from address_review_comments.launcher.terminal import open_in_terminal
from address_review_comments.program import own_command

PAGE_HOST = "127.0.0.1"
_START_SECONDS = 20


def bring_to_user(
    arguments: list[str], cwd: Path, template: str | None
) -> Literal["terminal", "browser"] | None:
    """Start one of our commands that takes `--web`, such as ["attach"]. This may block a while.

    The page's address is not returned: whoever has it can press the user's keys.
    """
    if open_in_terminal(own_command(*arguments), cwd, template):
        return "terminal"
    if has_desktop() and can_serve() and _start_server([*arguments, "--web"], cwd):
        return "browser"
    return None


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


def start_detached(
    argv: list[str], cwd: Path, stderr: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        argv,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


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
