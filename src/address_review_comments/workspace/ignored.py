"""The checkout's ignored files, which are what its tests need to run, and their copies."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.paths import state_dir
from address_review_comments.text import name_some, one_line
from address_review_comments.workspace.clone import Clone
from address_review_comments.workspace.copying import (
    CACHE,
    UNREADABLE,
    Listing,
    holds_dependencies,
    is_reachable,
    is_within,
    list_files,
    outermost,
    remove,
    with_parents,
)
from address_review_comments.workspace.relocation import Relocation
from address_review_comments.workspace.slot import Slot
from address_review_comments.workspace.tracked import TrackedFiles

MOST_GB = 1
# For a Python environment, a node_modules or a sibling, without which no test runs.
MOST_GB_OF_DEPENDENCIES = 10
_INCLUDE_FILE = ".worktreeinclude"
# Copied build output is dated this far back. Else make would take it for newer than the sources.
_BACKDATING_NS = 10 * 365 * 24 * 3600 * 10**9
_YEAR_1981_NS = 11 * 365 * 24 * 3600 * 10**9
_FILES_PER_REPORT = 500


class IgnoredFiles:
    """One refresh of the copies."""

    def __init__(self, slot: Slot, relocation: Relocation, tell: Callable[[str], object]) -> None:
        self._slot, self._relocation, self._tell = slot, relocation, tell
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        self.named: set[str] = set()
        # For each chosen link that leads outside, what is copied in its place.
        self.linked: dict[str, Path] = {}

    def choose(self, repositories: list[TrackedFiles], untracked: Container[str]) -> list[str]:
        """What is to be copied. A folder stands for all that is in it."""
        checkout = self._slot.checkout
        ignored = {f.prefix + path for f in repositories for path in ignored_by(f.source)}
        # Not every project ignores these, and `.venv/` does not match a link.
        for path in {*self._relocation.inner_venvs, "node_modules"} - ignored:
            listing = ("--literal-pathspecs", "ls-files", "--", path)
            if (checkout / path).is_dir() and not repositories[0].source.run(*listing).stdout:
                ignored.add(path)
        chosen = ignored = outermost(ignored)
        if (checkout / _INCLUDE_FILE).is_file():
            self.named = ignored_by(repositories[0].source, f"--exclude-from={_INCLUDE_FILE}")
            hooks = Clone(repositories[0]).hooks
            if hooks.is_relative_to(checkout) and hooks.is_dir():
                self.named.add(str(hooks.relative_to(checkout)))
            chosen = {path for path in self.named if is_within(path, chosen)}
            chosen |= {path for path in ignored if is_within(path, self.named)}
            unnamed = (path for path in ignored if path not in chosen and "__pycache__" not in path)
            self._left_out[f"not named in {_INCLUDE_FILE}"] += unnamed
        ours = (state_dir().resolve(), self._slot.folder)
        pending, found = sorted(outermost(chosen), reverse=True), []
        while pending:
            path = pending.pop()
            source, copy = checkout / path, self._slot.path / path
            if source in (state_dir().resolve(), self._slot.folder.parent.parent):
                continue
            is_tracked_here = os.path.lexists(copy) and not is_within(path, untracked)
            if not is_tracked_here and not any(f.is_relative_to(source) for f in ours):
                found.append(path)
            elif source.is_dir() and not source.is_symlink():
                pending += [f"{path}/{child.name}" for child in source.iterdir()]
        found = [path for path in found if is_reachable(self._slot.path / path)]
        behind = {path: self._relocation.leads_outside(checkout / path) for path in found}
        self.linked = {path: target for path, target in behind.items() if target}
        return [*found, *self._relocation.outside]

    def copy(self, paths: list[str]) -> dict[str, str]:
        """Bring the copies up to date. Returns the original of each that there is."""
        outside, copied, loose = self._relocation.outside, {}, Counter[Path]()
        for file in filter(Path.is_file, (self._slot.checkout / path for path in paths)):
            loose[file.parent] += file.lstat().st_size
        for path in paths:
            source = outside[path].resolve() if path in outside else self._slot.checkout / path
            copy, relocation = Path(os.path.normpath(self._slot.path / path)), self._relocation
            is_dependency = path in outside or holds_dependencies(source)
            limit = MOST_GB_OF_DEPENDENCIES if is_dependency else MOST_GB
            most = float("inf") if is_within(path, self.named) else limit * 10**9
            if source.is_file() and loose[source.parent] > most:
                # Of a folder's loose files that are too much together, only the small ones come.
                most = 10**6
            wanted = list_files(source, most, is_sibling=path in outside)
            if target := self.linked.get(path):
                behind = list_files(target, limit * 10**9, is_sibling=True)
                if behind.files and behind.size <= limit * 10**9:
                    source, wanted, relocation = target, behind, relocation.with_move(target, copy)
                else:
                    self._left_out["still a link to your own files"].append(path)
            name = str(source) if path in outside else path
            for below, reason in wanted.skipped.items():
                if not (name + below).endswith("__pycache__"):
                    self._left_out[reason].append(name + below)
            if wanted.size > most:
                cure = "" if path in outside else f"; {_INCLUDE_FILE} can name it"
                self._left_out[f"over {limit} GB{cure}"].append(name)
            if wanted.files and wanted.size <= most:
                copy.parent.mkdir(parents=True, exist_ok=True)
                self._mirror(relocation, name, str(source), str(copy), wanted, is_dependency)
                copied[path] = str(source)
            elif not is_tagged_cache(copy):
                remove(copy)
        return copied

    def notices(self) -> list[str]:
        return [
            f"Not copied to the workspace ({reason}): {name_some(paths)}."
            for reason, paths in self._left_out.items()
            if paths
        ]

    def _mirror(
        self,
        relocation: Relocation,
        name: str,
        source: str,
        copy: str,
        wanted: Listing,
        keeps_dates: bool,
    ) -> None:
        """Write only what differs in kind, size or time stamp."""
        present = list_files(Path(copy))
        strays = [path for path, why in present.skipped.items() if why != CACHE]
        for path in (*strays, *(present.files.keys() - wanted.files.keys())):
            if is_reachable(Path(copy + path)):
                remove(Path(copy + path))
        for done, (path, (mode, size, time)) in enumerate(wanted.files.items()):
            if done and done % _FILES_PER_REPORT == 0:
                self._tell(f"Copying {one_line(name)}: {done:,} of {len(wanted.files):,} files")
            time = time if keeps_dates or not time else max(time - _BACKDATING_NS, _YEAR_1981_NS)
            if present.files.get(path) == (mode, size, time):
                continue
            if path in present.files or path in present.skipped or not path:
                remove(Path(copy + path))
            if stat.S_ISDIR(mode):
                os.mkdir(copy + path)  # noqa: PTH102 (a Path for each would be slow)
                continue
            try:
                relocation.copy(source + path, copy + path, mode, size)
                os.utime(copy + path, ns=(time, time), follow_symlinks=False)
            except (FileNotFoundError, PermissionError):
                self._left_out[UNREADABLE].append(name + path)


def ignored_by(git: Git, patterns: str = "--exclude-standard") -> set[str]:
    """The untracked paths that match. A folder stands for all that is in it."""
    listed = git.run("ls-files", "-z", "--others", "--ignored", "--directory", patterns).fields
    found = {path.removesuffix("/") for path in listed}
    # Git also lists a folder that merely holds nothing else. A new file there would not be ignored.
    holders = {parent for path in found for parent in with_parents(path)[1:]}
    return outermost(found - {folder for folder in holders if f"{folder}/.gitignore" not in found})


def remove_all_but(root: Path, untracked: Iterable[str], kept: set[str]) -> list[str]:
    """Returns the caches that were spared, without which every check would build from nothing."""
    above = {parent for path in kept for parent in with_parents(path)[1:]}
    pending, caches = list(untracked), []
    while pending:
        path = pending.pop()
        if is_within(path, kept):
            continue
        if path in above and (root / path).is_dir() and not (root / path).is_symlink():
            pending += [f"{path}/{child.name}" for child in (root / path).iterdir()]
        elif is_tagged_cache(root / path):
            caches.append(path)
        else:
            remove(root / path)
    return caches


def is_tagged_cache(folder: Path) -> bool:
    return not folder.is_symlink() and os.path.lexists(folder / "CACHEDIR.TAG")
