"""Running a git command whose hooks may print, take long, or ask on the terminal.

It runs as a shell's background job does. If it touches the terminal the system stops it, and
only then does the screen step aside.
"""

import codecs
import os
import re
import select
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from address_review_comments.git.runner import Git
from address_review_comments.watchdog import Watchdog, signal_group

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()].)|\r(?=\n)")
_JOB_SIGNALS = (signal.SIGTTIN, signal.SIGTTOU, signal.SIGINT)
_KEPT_BYTES = 64_000
_POLL_SECONDS = 0.02
# Signals to end a job with, and seconds to wait. On SIGINT a hook manager restores its stash.
_ENDINGS = ((signal.SIGINT, 3), (signal.SIGTERM, 2), (signal.SIGKILL, 1))
# Makes the job stop at its start, as it would at the terminal.
_STOP_FIRST = ("/bin/sh", "-c", 'kill -s STOP $$; exec "$@"', "sh")


@dataclass(frozen=True)
class HookWatch:
    # Gets what git and its hooks print, as it comes.
    on_output: Callable[[str], object] = lambda text: None
    # Set it to end them.
    stop: threading.Event = field(default_factory=threading.Event)


class HookResult(NamedTuple):
    ok: bool
    was_stopped: bool
    # The end of what was printed.
    output: str


def run_with_hooks(
    git: Git, *arguments: str, watch: HookWatch, will_ask: bool = False
) -> HookResult:
    """Run git. `will_ask` lends it the terminal at once, since gpg asks from outside the job."""
    with ExitStack() as stack:
        terminal = stack.enter_context(_foreground_terminal())
        output = stack.enter_context(_Output(terminal, watch.on_output))
        watchdog = stack.enter_context(closing(Watchdog()))
        asks, is_lent = will_ask and terminal is not None, False

        def lend() -> None:
            nonlocal is_lent
            if terminal is not None and not is_lent:
                stack.enter_context(_lent(git, terminal, group))
                is_lent = True
                output.show_on(terminal)

        # tmux starts programs with some of these ignored, which the job would inherit.
        are_ignored = signal.SIG_IGN in map(signal.getsignal, _JOB_SIGNALS)
        process = subprocess.Popen(
            [*(_STOP_FIRST if asks else ()), *git.command(*arguments)],
            # gpg and ssh-keygen look for the terminal on stdin.
            stdin=None if asks else subprocess.DEVNULL,
            stdout=output.far_end,
            stderr=output.far_end,
            env=git.environment(),
            process_group=0,
            preexec_fn=_heed_job_signals if are_ignored else None,
        )
        watchdog.watch(group := process.pid)
        while process.returncode is None and not watch.stop.is_set():
            output.read(_POLL_SECONDS)
            pid, status = os.waitpid(process.pid, os.WNOHANG | os.WUNTRACED)
            if pid and not os.WIFSTOPPED(status):
                process.returncode = os.waitstatus_to_exitcode(status)
            elif pid:
                lend()
                # With no terminal to give, it would only stop again.
                signal_group(group, signal.SIGCONT, *([] if is_lent else [signal.SIGINT]))
        # Only now: macOS drops a pseudo-terminal's unread output when its last writer closes it.
        output.drain()
        output.close_far_end()
        was_stopped = process.returncode in (None, -signal.SIGINT)
        if was_stopped:
            _end(group, process, output)
        output.drain()
        watchdog.dismiss()  # a hook's background job goes on
        return HookResult(process.wait() == 0, was_stopped, output.text)


class _Output:
    """A pseudo-terminal for the job's output, so that hooks print as they do for a person."""

    def __init__(self, terminal: int | None, on_output: Callable[[str], object]) -> None:
        self._near_end, self.far_end = os.openpty()
        size = (24, 80) if terminal is None else termios.tcgetwinsize(terminal)
        termios.tcsetwinsize(self.far_end, size)
        self._on_output = on_output
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._kept = b""
        self._shown_on: int | None = None
        # True once no process of the job is left to write.
        self.has_ended = False

    def __enter__(self) -> "_Output":
        return self

    def __exit__(self, *_: object) -> None:
        if not self.has_ended:
            # A hook's background job must be able to go on printing, even after we have left.
            drain = ["sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &"]
            subprocess.run(drain, stdin=self._near_end, start_new_session=True, check=False)
        os.close(self._near_end)

    @property
    def text(self) -> str:
        return _ESCAPES.sub("", self._kept.decode(errors="replace")).strip()

    def close_far_end(self) -> None:
        os.close(self.far_end)

    def show_on(self, terminal: int) -> None:
        self._shown_on = terminal
        with _as_if_in_foreground():
            os.write(terminal, self._kept)

    def read(self, seconds: float) -> bool:
        """Wait for output and pass it on. Returns whether any came in that time."""
        if self.has_ended:
            time.sleep(seconds / 10)
        if self.has_ended or not select.select([self._near_end], [], [], seconds)[0]:
            return False
        chunk = b""
        with suppress(OSError):  # how Linux says that the last writer has gone
            chunk = os.read(self._near_end, 2**16)
        self.has_ended = not chunk
        self._kept = (self._kept + chunk)[-_KEPT_BYTES:]
        if self._shown_on is not None:
            with suppress(OSError), _as_if_in_foreground():
                os.write(self._shown_on, chunk)
        if text := _ESCAPES.sub("", self._decoder.decode(chunk)):
            self._on_output(text)
        return bool(chunk)

    def drain(self) -> None:
        deadline = time.monotonic() + 0.2  # a background job may never stop printing
        while self.read(0) and time.monotonic() < deadline:
            pass


def _heed_job_signals() -> None:
    for each in _JOB_SIGNALS:
        signal.signal(each, signal.SIG_DFL)


def _end(group: int, process: subprocess.Popen[bytes], output: _Output) -> None:
    # If the terminal's own Ctrl+C has ended git, the hooks have had that signal too.
    was_interrupted = process.returncode is not None
    for ending, seconds in _ENDINGS:
        if not (was_interrupted and ending == signal.SIGINT):
            signal_group(group, ending, signal.SIGCONT)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if output.has_ended and process.poll() is not None:
                signal_group(group, signal.SIGTERM)  # whatever ignores SIGINT and prints elsewhere
                return
            output.read(_POLL_SECONDS)


@contextmanager
def _foreground_terminal() -> Iterator[int | None]:
    """Our terminal, if it is ours to lend. Meanwhile even a write to it stops a background job."""
    with ExitStack() as stack:
        found = None
        with suppress(OSError):
            terminal = os.open("/dev/tty", os.O_RDWR)
            stack.callback(os.close, terminal)
            if os.tcgetpgrp(terminal) == os.getpgrp():
                found = terminal
                _stop_background_writes(terminal, True)
                stack.callback(_stop_background_writes, terminal, False)
        yield found


def _stop_background_writes(terminal: int, stops: bool) -> None:
    with suppress(termios.error):  # the terminal has gone
        modes = termios.tcgetattr(terminal)
        if bool(modes[3] & termios.TOSTOP) != stops:
            modes[3] ^= termios.TOSTOP
            termios.tcsetattr(terminal, termios.TCSANOW, modes)


@contextmanager
def _lent(git: Git, terminal: int, group: int) -> Iterator[None]:
    _stop_background_writes(terminal, False)
    with git.lend_terminal():
        modes = termios.tcgetattr(terminal)
        os.tcsetpgrp(terminal, group)
        try:
            yield
        finally:
            with suppress(OSError, termios.error), _as_if_in_foreground():
                os.tcsetpgrp(terminal, os.getpgrp())
                termios.tcsetattr(terminal, termios.TCSANOW, modes)


@contextmanager
def _as_if_in_foreground() -> Iterator[None]:
    """While the terminal is lent, using it would otherwise stop us."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
