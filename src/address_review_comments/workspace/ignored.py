"""The checkout's ignored files, which are what its tests need to run, and their copies."""

import os
import re
import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.paths import state_dir
from address_review_comments.text import one_line
from address_review_comments.workspace.copying import (
    CACHE,
    FOLDER,
    UNREADABLE,
    Listing,
    copy_file,
    is_reachable,
    is_within,
    list_files,
    outermost,
    remove,
    with_parents,
)
from address_review_comments.workspace.relocation import Relocation, holds_paths
from address_review_comments.workspace.slot import Slot
from address_review_comments.workspace.tracked import TrackedFiles

MOST_GB = 1
# For a Python environment or a node_modules, without which no test runs.
MOST_GB_OF_DEPENDENCIES = 10
_INCLUDE_FILE = ".worktreeinclude"
# Copied build output is dated this far back. Else make would take it for newer than the sources.
_BACKDATING_NS = 10 * 365 * 24 * 3600 * 10**9
_YEAR_1981_NS = 11 * 365 * 24 * 3600 * 10**9
_MANIFESTS = ("*pyproject.toml", "*package.json", "*Cargo.toml", "*go.mod", "*requirements*.txt")


class IgnoredFiles:
    """One refresh of the copies. `on_file` is told how many of how many files in what are done."""

    def __init__(
        self, slot: Slot, relocation: Relocation, on_file: Callable[[str, int, int], None]
    ) -> None:
        self._slot, self._relocation, self._on_file = slot, relocation, on_file
        self._left_out: defaultdict[str, list[str]] = defaultdict(list)
        self._named: set[str] = set()
        self.was_blocked = False
        # The folders on both sides. Their time stamps show an install, for a fraction of the cost.
        self.watched = [str(slot.checkout)]

    def choose(
        self, repositories: list[TrackedFiles], untracked: Container[str], hooks: Path
    ) -> list[str]:
        """What is to be copied. A folder stands for all that is in it."""
        checkout = self._slot.checkout
        ignored = {f.prefix + path for f in repositories for path in ignored_by(f.source)}
        # Not every project ignores these, and `.venv/` does not match a link.
        for path in (*self._relocation.inner_venvs, "node_modules"):
            listing = ("--literal-pathspecs", "ls-files", "--", path)
            if (checkout / path).is_dir() and not repositories[0].source.run(*listing).stdout:
                ignored.add(path)
        chosen = ignored = outermost(ignored)
        if (checkout / _INCLUDE_FILE).is_file():
            self._named = ignored_by(repositories[0].source, f"--exclude-from={_INCLUDE_FILE}")
            if hooks.is_relative_to(checkout) and hooks.is_dir():
                self._named.add(str(hooks.relative_to(checkout)))
            chosen = {path for path in self._named if is_within(path, chosen)}
            chosen |= {path for path in ignored if is_within(path, self._named)}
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
            self.was_blocked |= is_tracked_here
            if not is_tracked_here and not any(f.is_relative_to(source) for f in ours):
                found.append(path)
            elif source.is_dir() and not source.is_symlink():
                pending += [f"{path}/{child.name}" for child in source.iterdir()]
        return found

    def copy(self, paths: list[str]) -> list[str]:
        """Bring the copies up to date, and return the paths that have one."""
        checkout, copied, loose = self._slot.checkout, [], Counter[Path]()
        for file in filter(Path.is_file, (checkout / path for path in paths)):
            loose[file.parent] += file.lstat().st_size
        for path in paths:
            source, copy = checkout / path, self._slot.path / path
            if not is_reachable(copy):
                self.was_blocked = True
                continue
            most: float = _most_bytes(source)
            if is_within(path, self._named):
                most = float("inf")
            elif source.is_file() and loose[source.parent] > most:
                # Of a folder's loose files that are too much together, only the small ones come.
                most = 10**6
            if self._refresh(path, source, copy, most):
                copied.append(path)
        return copied

    def copy_outside_venvs(self) -> None:
        for venv, copy in self._relocation.venvs.items():
            self._refresh(str(venv), venv, copy, _most_bytes(venv))

    def link_siblings(self, files: TrackedFiles) -> None:
        """Make a dependency on `../sibling` lead where it does from the checkout."""
        checkout = self._slot.checkout
        for manifest in files.source.run("ls-files", "-z", "--", *_MANIFESTS).fields:
            with suppress(OSError):
                text = (checkout / manifest).read_text(errors="replace")
                for relative in re.findall(r"(?:\.\./)+[\w.@-]+", text):
                    sibling = Path(os.path.normpath((checkout / manifest).parent / relative))
                    link = self._slot.path.parent / sibling.name
                    if sibling.parent == checkout.parent and sibling.exists() and not link.exists():
                        link.symlink_to(sibling)

    def notices(self) -> list[str]:
        return [
            f"Not copied to the workspace ({reason}): {some_of(paths)}."
            for reason, paths in self._left_out.items()
            if paths
        ]

    def _refresh(self, name: str, source: Path, copy: Path, most_bytes: float) -> bool:
        wanted = list_files(source, most_bytes)
        for path, reason in wanted.skipped.items():
            if reason != CACHE or not (name + path).endswith("__pycache__"):
                self._left_out[reason].append(name + path)
        if wanted.size > most_bytes:
            limit = f"over {_most_bytes(source) // 10**9} GB; {_INCLUDE_FILE} can name it"
            self._left_out[limit].append(name)
        if wanted.size > most_bytes or not wanted.files:
            if not is_tagged_cache(copy):
                remove(copy)
            return False
        copy.parent.mkdir(parents=True, exist_ok=True)
        self._mirror(name, str(source), str(copy), wanted)
        folders = [path for path, what in wanted.files.items() if what == FOLDER or not path]
        self.watched += [f"{top}{path}" for top in (source, copy) for path in folders]
        return True

    def _mirror(self, name: str, source: str, copy: str, wanted: Listing) -> None:
        """Write only what differs in kind, size or time stamp."""
        present = list_files(Path(copy))
        strays = [path for path, why in present.skipped.items() if why != CACHE]
        for path in (*strays, *(present.files.keys() - wanted.files.keys())):
            if is_reachable(Path(copy + path)):
                remove(Path(copy + path))
        back = 0 if _holds_dependencies(Path(source)) else _BACKDATING_NS
        for done, (path, (mode, size, time)) in enumerate(wanted.files.items()):
            time = max(time - back, _YEAR_1981_NS) if back and time else time
            if present.files.get(path) == (mode, size, time):
                continue
            self._on_file(name, done, len(wanted.files))
            if path in present.files or path in present.skipped or not path:
                remove(Path(copy + path))
            try:
                self._write(source + path, copy + path, mode, size)
            except (FileNotFoundError, PermissionError):
                self._left_out[UNREADABLE].append(name + path)
                continue
            if not stat.S_ISDIR(mode):
                os.utime(copy + path, ns=(time, time), follow_symlinks=False)

    def _write(self, source: str, copy: str, mode: int, size: int) -> None:
        if stat.S_ISDIR(mode):
            Path(copy).mkdir()
        elif stat.S_ISLNK(mode):
            Path(copy).symlink_to(self._relocation.link(source, copy))
        elif size < 2**20 and holds_paths(source):
            data = self._relocation.content(source, Path(source).read_bytes())
            with Path(copy).open("xb") as file:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
                file.write(data)
        else:
            copy_file(source, copy, mode)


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


def some_of(paths: Iterable[str], most: int = 6) -> str:
    names = sorted(map(one_line, paths), key=lambda path: (path.count("/"), path))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _holds_dependencies(folder: Path) -> bool:
    return folder.name == "node_modules" or os.path.lexists(folder / "pyvenv.cfg")


def _most_bytes(source: Path) -> int:
    return 10**9 * (MOST_GB_OF_DEPENDENCIES if _holds_dependencies(source) else MOST_GB)
