"""The copies of the user's build output, on which a check could pass in place of the draft."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from address_review_comments.workspace.copying import (
    Listing,
    is_reachable,
    list_files,
    remove,
    with_parents,
)
from address_review_comments.workspace.relocation import MANIFESTS
from address_review_comments.workspace.slot import Slot
from address_review_comments.workspace.tracked import TrackedFiles, same_content

# The name of an ignored output, and the endings of the files that it is built from.
_SOURCES = {
    r"dist|build|lib|out": r"[cm]?[jt]sx?|vue|svelte",
    r".+\.(so|node|wasm)": r"c|cc|cpp|h|hpp|pyx|pxd|rs",
}
_NOT_BUILT_IN = re.compile(r"(?<![a-z])(test|spec|example|doc)s?(?![a-z])")


class StaleOutputs:
    """Those whose package has other sources in the workspace than where they were built."""

    def __init__(self, slot: Slot, untracked: Iterable[str]) -> None:
        self._slot = slot
        outputs = [path for path in untracked if _endings(path)]
        entries = TrackedFiles(slot).entries() if outputs else ""
        self.files: dict[str, Listing] = {
            path: list_files(slot.path / path) for path in outputs if self._is_stale(path, entries)
        }

    def not_rebuilt(self) -> list[str]:
        return [
            path for path, old in self.files.items() if list_files(self._slot.path / path) == old
        ]

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Afterwards they are back, in place of whatever was built meanwhile."""
        aside = self._slot.folder / "aside"
        remove(aside)
        aside.mkdir()
        moves = [(self._slot.path / path, aside / str(n)) for n, path in enumerate(self.files)]
        for place, away in moves:
            place.rename(away)
        try:
            yield
        finally:
            for place, away in moves:
                if is_reachable(place) and place.parent.is_dir():
                    remove(place)
                    away.rename(place)

    def _is_stale(self, output: str, entries: str) -> bool:
        here, there = self._slot.path, self._slot.checkout
        folders = (f"{folder}/" for folder in with_parents(output)[1:])
        package = next((f for f in folders if any((here / f / n).exists() for n in MANIFESTS)), "")
        paths = re.findall(rf"\t{re.escape(package)}([^\0]*\.(?:{_endings(output)}))\0", entries)
        sources = (package + path for path in paths if not _NOT_BUILT_IN.search(path))
        is_there = (here / output).exists()
        return is_there and not all(same_content(here / path, there / path) for path in sources)


def _endings(output: str) -> str | None:
    name = output.rpartition("/")[2]
    return next((found for shape, found in _SOURCES.items() if re.fullmatch(shape, name)), None)
