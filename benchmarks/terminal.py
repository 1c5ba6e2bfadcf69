"""A process on a pseudo-terminal, and the moment at which it writes a given text there."""

import os
import pty
import re
import select
import subprocess
import termios
import time

ROWS, COLUMNS = 40, 140
_PATIENCE_SECONDS = int(os.environ.get("TEST_PATIENCE_SECONDS", 180))
_ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    """Times are `time.time`, which the mock and the file system use too."""

    def __init__(self, command, cwd, env):
        self._near, far = pty.openpty()
        termios.tcsetwinsize(far, (ROWS, COLUMNS))
        self._written = b""
        self.last_seen = ""
        self.launched_at = time.time()
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            **dict.fromkeys(("stdin", "stdout", "stderr"), far),
            start_new_session=True,
        )
        os.close(far)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        deadline = time.time() + _PATIENCE_SECONDS
        while self.process.poll() is None and time.time() < deadline:
            self.press("\x11")  # Ctrl+Q; the second one leaves without posting the rest
            self.idle(0.3)
        self.process.kill()
        self.process.wait()
        os.close(self._near)

    def press(self, key):
        """What was written before no longer counts for `sees`."""
        self._read(0)
        self._written = b""
        pressed_at = time.time()
        os.write(self._near, key.encode())
        return pressed_at

    def sees(self, pattern):
        deadline = time.time() + _PATIENCE_SECONDS
        read_at = time.time()
        while not (found := re.search(pattern, self._text)):
            is_alive = self.process.poll() is None and time.time() < deadline
            assert is_alive, f"no {pattern!r} in: {' '.join(self._text.split())[-3000:]}"
            self._written = self._written[-50_000:]
            self._read(0.1)
            read_at = time.time()
        self.last_seen = found[0]
        return read_at

    def answer_ms(self, key, pattern):
        pressed_at = self.press(key)
        return (self.sees(pattern) - pressed_at) * 1000

    def idle(self, seconds):
        """Keeps reading, as a terminal does."""
        deadline = time.time() + seconds
        while (left := deadline - time.time()) > 0:
            self._read(left)

    @property
    def _text(self):
        return _ESCAPES.sub(b"", self._written).decode(errors="replace")

    def _read(self, seconds):
        while select.select([self._near], [], [], seconds)[0]:
            try:
                chunk = os.read(self._near, 2**16)
            except OSError:  # how Linux says that the process has gone
                chunk = b""
            if not chunk:
                time.sleep(seconds)
                return
            self._written, seconds = self._written + chunk, 0
