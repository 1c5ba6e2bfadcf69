"""Notices a check that has tested the user's build output, and not the draft's sources."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from stat import S_ISREG

from address_review_comments.workspace.copying import Listing, list_files, with_parents
from address_review_comments.workspace.relocation import MANIFESTS
from address_review_comments.workspace.slot import Slot
from address_review_comments.workspace.tracked import TrackedFiles, same_content

# The name of an ignored output, and the endings of the files that it is built from.
_SOURCES = {
    r"dist|build|lib|out": r"[cm]?[jt]sx?|vue|svelte",
    r".+\.(so|node|wasm)": r"c|cc|cpp|h|hpp|pyx|pxd|rs",
}
_TEST = re.compile(r"(?<![a-z])(tests?|specs?)(?![a-z])")


class BuiltFiles:
    """Make it just before the check. It goes by access times, so with `noatime` it sees nothing."""

    def __init__(self, slot: Slot, untracked: Iterable[str]) -> None:
        self._slot = slot
        self._before = {path: list_files(slot.path / path) for path in untracked if _endings(path)}
        for path, listing in self._before.items():
            for file, written_at in self._read_files(path, listing):
                # Linux notes only the first read after a write.
                os.utime(file, ns=(written_at, written_at))

    def stale(self) -> list[str]:
        """Those that have been read and not built again, though their sources have changed."""
        return [
            path
            for path, listing in self._before.items()
            if self._read_files(path, listing)
            and list_files(self._slot.path / path) == listing
            and self._have_sources_changed(path)
        ]

    def _read_files(self, path: str, listing: Listing) -> list[tuple[str, int]]:
        found = []
        for below, (mode, _, written_at) in listing.files.items():
            file = f"{self._slot.path / path}{below}"
            with suppress(FileNotFoundError, NotADirectoryError):
                if S_ISREG(mode) and os.lstat(file).st_atime_ns > written_at:
                    found.append((file, written_at))
        return found

    def _have_sources_changed(self, output: str) -> bool:
        """In the package that holds it, compared with the checkout, where it was built."""
        here, there = self._slot.path, self._slot.checkout
        folders = (f"{folder}/" for folder in with_parents(output)[1:])
        package = next((f for f in folders if any((here / f / n).exists() for n in MANIFESTS)), "")
        source = rf"\t{re.escape(package)}([^\0]*\.(?:{_endings(output)}))\0"
        paths = re.findall(source, TrackedFiles(self._slot).entries())
        sources = (package + path for path in paths if not _TEST.search(path))
        return not all(same_content(here / path, there / path) for path in sources)


def _endings(output: str) -> str | None:
    name = output.rpartition("/")[2]
    return next((found for shape, found in _SOURCES.items() if re.fullmatch(shape, name)), None)
