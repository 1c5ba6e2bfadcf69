"""Which of the files that git does not track have been written since they were copied."""

import os
import re
import subprocess
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from stat import S_ISREG

from address_review_comments.workspace.copying import CACHE_NAMES
from address_review_comments.workspace.slot import Slot, SlotState

_PATHS_AT_ONCE = 500
# What running, building or installing a project writes. Its dependencies have `dist` folders too.
_BY_PRODUCT = re.compile(
    r"^((?!node_modules/|site-packages/).)*(?<![^/])(dist|_?build|out|obj|bin|target|coverage"
    r"|htmlcov|logs?|tmp|test-results|\.(next|nuxt|svelte-kit|hypothesis|\w+_cache))/"
    r"|node_modules/\.(?!pnpm/.*/)|/\.bin/|\.(egg|dist)-info/|editable[^/]*\.py$"
    r"|(\.(log|pth|lock|tsbuildinfo|eslintcache)|(coverage|junit)\.(xml|out|json))$"
)


def mark(slot: Slot, moment: str) -> None:
    """Whatever is written after this returns counts as later, however coarse the clock."""
    stamp = slot.records / moment
    stamp.touch()
    while (status := stamp.stat()).st_ctime_ns <= status.st_mtime_ns:
        time.sleep(0.001)
        stamp.chmod(0o600)


def written_since(slot: Slot, moment: str, tops: Iterable[str]) -> list[str]:
    """The files and folders, caches aside. `find` is three times as quick at this as Python."""
    names = [word for name in CACHE_NAMES for word in ("-o", "-name", name)]
    skipped = ["-type", "d", "(", "-name", ".git", *names, ")", "-prune"]
    tests = [*skipped, "-o", "-cnewer", str(slot.records / moment), "-print0"]
    paths, found = [str(slot.path / top) for top in tops], []
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        command = ["find", *paths[start : start + _PATHS_AT_ONCE], *tests]
        ran = subprocess.run(command, capture_output=True, check=False)
        found += os.fsdecode(ran.stdout).split("\0")[:-1]
        if ran.returncode:  # something is gone or unreadable, which is a change too
            found.append("..")
    return [path.removeprefix(f"{slot.path}/") for path in found]


def written_since_copying(slot: Slot, state: SlotState) -> tuple[list[str], list[str]]:
    """Among the originals, and among the copies and what the set-up made."""
    with ThreadPoolExecutor() as threads:
        theirs = threads.submit(written_since, slot, "listed", state.copies.values())
        ours = written_since(slot, "copied", {*state.copies, *state.setup_made})
    return theirs.result(), ours


def is_edit(slot: Slot, path: str, said: str = "") -> bool:
    """Whether a person may have written the file. A by-product counts only if `said` names it."""
    with suppress(OSError):
        status = (slot.path / path).lstat()
        # `find` also lists a file to which pnpm or uv has made one more hard link.
        is_written = status.st_mtime_ns > (slot.records / "copied").stat().st_mtime_ns
        counts = path in said or not _BY_PRODUCT.search(path)
        if is_written and counts and S_ISREG(status.st_mode):
            with (slot.path / path).open("rb") as file:
                return b"\0" not in file.read(8000)
    return False
