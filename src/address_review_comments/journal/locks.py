"""OS locks, which end with their process however it dies."""

import fcntl
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from address_review_comments.errors import Problem
from address_review_comments.paths import state_dir

# `is_held` takes the lock for an instant, so one refusal does not yet mean that it has an owner.
_PATIENCE_SECONDS = 0.3


@contextmanager
def hold(name: str, when_taken: Problem, patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
    with _open(name) as file:
        deadline = time.monotonic() + patience
        while not _try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise when_taken
            time.sleep(0.02)
        yield


def is_held(name: str) -> bool:
    with _open(name) as file:
        return not _try_lock(file, fcntl.LOCK_SH)


def _open(name: str) -> IO[bytes]:
    state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = state_dir() / "locks"
    folder.mkdir(exist_ok=True)
    # hashlib loads OpenSSL, which the hook has no time for.
    key = ascii(name).encode()
    return (folder / f"{zlib.crc32(key):08x}{zlib.adler32(key):08x}").open("ab")


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
