"""A private tmux server, for using the product as a person does."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.basics import wait_until

# A checkpoint must have been showing for 250 ms, which a busy program starts to count late.
READING_SECONDS = 0.75


class Terminal:
    """Runs `command` in a new pane, which stays after it ends and shows `[exit N]`."""

    def __init__(self, command, cwd, env=None, size=(120, 36)):
        # A socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="tmux-", dir="/tmp"))
        self.socket = self.folder / "socket"
        self.env = {**os.environ, **(env or {})}
        script = f'{shlex.join(map(str, command))}; echo "[exit $?]"; exec cat'
        self.tmux(
            *("-f", "/dev/null", "-u", "new-session", "-d", "-c", cwd),
            *("-x", size[0], "-y", size[1], "sh", "-c", script),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server", check=False)
        shutil.rmtree(self.folder)

    def tmux(self, *arguments, check=True):
        return subprocess.run(
            ["tmux", "-S", self.socket, *map(str, arguments)],
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            check=check,
        ).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, text):
        wait_until(lambda: text in self.screen(), lambda: f"no {text!r} in\n{self.screen()}", 0.1)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def choose(self, shown, *keys):
        """Press keys once `shown` has been on a still screen for long enough that Enter counts."""
        self.wait_for(shown)
        wait_until(lambda: self._stays_still(READING_SECONDS) and shown in self.screen())
        self.press(*keys)

    def _stays_still(self, seconds):
        before, until = self.screen(), time.monotonic() + seconds
        wait_until(lambda: self.screen() != before or time.monotonic() > until, every=0.05)
        return self.screen() == before

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
