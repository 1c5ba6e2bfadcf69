"""Lets an app finish after its terminal has closed, when every write to the terminal fails."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Screen(io.FileIO):
    """stderr, where a failed write becomes SIGHUP. It would end Textual's writer and hang it."""

    def __init__(self) -> None:
        super().__init__(2, "w", closefd=False)
        self._terminals = [number for number in (1, 2) if os.isatty(number)]

    def write(self, data: object, /) -> int:
        assert isinstance(data, bytes | memoryview)
        try:
            return os.write(2, data)
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for number in self._terminals:
                os.dup2(nowhere, number)
            # Only a session's leader is sure to get this from the system.
            os.kill(os.getpid(), signal.SIGHUP)
            return len(data)


@contextmanager
def forgiving_screen() -> Iterator[None]:
    """Replace `sys.__stderr__`, on which Textual draws, with one whose writes never fail."""
    screen = io.TextIOWrapper(io.BufferedWriter(_Screen()), "utf-8", errors="replace")
    before = sys.__stderr__
    sys.__stderr__ = screen  # type: ignore[misc]
    try:
        yield
    finally:
        sys.__stderr__ = before  # type: ignore[misc]
