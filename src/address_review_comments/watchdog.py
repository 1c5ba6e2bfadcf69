"""Ends the processes that we have started when we end, even by `kill -9`."""

import os
import signal
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path


class Watchdog:
    """A shell script that ends one process group, and its descendants, once its input closes."""

    def __init__(self) -> None:
        # As a variable with the value 1, it tells a descendant whose parent has exited.
        self.mark = f"ADDREV_STARTED_{uuid.uuid4().hex}"
        self._process = self._start()
        assert self._process.stdin is not None
        self._input = self._process.stdin

    def watch(self, group: int) -> None:
        self._input.write(b"%d\n" % group)

    def close(self) -> None:
        """Have it end the group now, unless it has been dismissed. This does not wait."""
        self._input.close()

    def dismiss(self) -> None:
        """Leave the group alone from now on. Its number may be given to a stranger."""
        signal_group(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def end_detached(self, leader: int) -> None:
        """End what `leader` has started and is no longer an ancestor of. This blocks."""
        self._start(str(leader)).communicate()

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            ["/bin/sh", Path(__file__).with_name("watchdog.sh"), self.mark, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ.get("PATH", os.defpath)},
            cwd="/",
            bufsize=0,
            # Our terminal's Ctrl-C and hang-up must not reach it.
            start_new_session=True,
        )


def signal_group(group: int, *signals: signal.Signals) -> None:
    # macOS answers "not permitted" for a group of zombies.
    with suppress(ProcessLookupError, PermissionError):
        for each in signals:
            os.killpg(group, each)
