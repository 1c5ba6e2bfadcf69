"""Listing, copying and removing files, without ever following a link."""

import ctypes
import errno
import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

# Linux's request for a copy-on-write clone; `fcntl` has the name from Python 3.12 on.
_FICLONE = 0x40049409
_devices_without_clones: set[int] = set()
CACHE_NAMES = {"__pycache__", ".cache", ".tox", ".nox", ".turbo", ".parcel-cache", ".gradle"}
# A build folder of CMake or Meson is bound to the sources that it was configured for.
_CACHE_MARKS = ("CACHEDIR.TAG", "CMakeCache.txt", "meson-private")

CACHE = "caches"
REPOSITORY = "other repositories"
UNREADABLE = "unreadable"


@dataclass
class Listing:
    """A file or folder and all in it. Keys are "" for itself and "/a/b" below, parents first."""

    # The mode, size and modification time of each.
    files: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    # The folders that were not entered, and why.
    skipped: dict[str, str] = field(default_factory=dict)
    size: int = 0


def list_files(top: Path, most_bytes: float = float("inf"), is_sibling: bool = False) -> Listing:
    """Stops early once the size is past `most_bytes`. Only a sibling may be a repository."""
    found, pending = Listing(), []
    with suppress(FileNotFoundError, NotADirectoryError):
        status = top.lstat()
        if stat.S_ISDIR(status.st_mode):
            pending.append("")
        else:
            _add(found, "", status)
    while pending and found.size <= most_bytes:
        folder = pending.pop()
        try:
            with os.scandir(f"{top}{folder}") as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError:
            found.skipped[folder] = UNREADABLE
            continue
        if is_sibling and not folder:
            entries.pop(".git", None)
        if ".git" in entries or is_cache(folder.rpartition("/")[2] or top.name, entries):
            found.skipped[folder] = REPOSITORY if ".git" in entries else CACHE
            continue
        found.files[folder] = (stat.S_IFDIR, 0, 0)
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}/{name}")
                continue
            try:
                _add(found, f"{folder}/{name}", entry.stat(follow_symlinks=False))
            except OSError:
                continue
    return found


def _add(found: Listing, path: str, status: os.stat_result) -> None:
    mode = status.st_mode
    if stat.S_ISREG(mode):
        found.files[path] = (mode, status.st_size, status.st_mtime_ns)
        found.size += status.st_size
    elif stat.S_ISLNK(mode):
        found.files[path] = (stat.S_IFLNK, 0, status.st_mtime_ns)


def is_cache(name: str, contents: Container[str]) -> bool:
    # uv tags its environments as caches.
    if name == "node_modules" or "pyvenv.cfg" in contents:
        return False
    return name in CACHE_NAMES or any(mark in contents for mark in _CACHE_MARKS)


def is_environment(folder: Path) -> bool:
    """A virtual one, or one of conda's. Its base is conda's own installation, and no project's."""
    is_condas = (folder / "conda-meta").is_dir() and not (folder / "condabin").exists()
    return is_condas or (folder / "pyvenv.cfg").is_file()


def holds_dependencies(folder: Path) -> bool:
    return folder.name == "node_modules" or is_environment(folder)


def copy_file(source: str, target: str, mode: int) -> None:
    """By copy-on-write where there is any. A hard link would let writes reach the original."""
    if sys.platform == "linux":
        old = os.open(source, os.O_RDONLY)
        try:
            new = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                os.fchmod(new, stat.S_IMODE(mode))
                is_copied = _clone(old, new)
                while not is_copied:
                    is_copied = not os.sendfile(new, old, None, 2**30)
            finally:
                os.close(new)
        finally:
            os.close(old)
    elif sys.platform != "darwin" or ctypes.CDLL(None).clonefile(
        os.fsencode(source), os.fsencode(target), 0
    ):
        shutil.copy(source, target)


def _clone(old: int, new: int) -> bool:
    """A refusal is remembered, since asking for each file would make a copy a fifth slower."""
    if (device := os.fstat(old).st_dev) in _devices_without_clones:
        return False
    try:
        fcntl.ioctl(new, _FICLONE, old)
    except OSError as error:
        if error.errno in (errno.EOPNOTSUPP, errno.ENOTTY):
            _devices_without_clones.add(device)
        return False
    return True


def is_reachable(path: Path) -> bool:
    """False if a file or a link is where one of its folders should be. A link may lead anywhere."""
    return path.parent.resolve() == path.parent and not any(map(Path.is_file, path.parents))


def remove(path: Path) -> None:
    """Whatever is there, if anything, read-only folders included."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        empty(path)
        path.rmdir()


def empty(folder: Path, but: Container[str] = ()) -> None:
    for child in list(folder.iterdir()):
        if child.name not in but:
            remove(child)


def with_parents(path: str) -> list[str]:
    """For "a/b/c", that and "a/b" and "a"."""
    found = []
    while path:
        found.append(path)
        path = path.rpartition("/")[0]
    return found


def is_within(path: str, tops: Container[str]) -> bool:
    return any(parent in tops for parent in with_parents(path))


def outermost(paths: set[str]) -> set[str]:
    return {path for path in paths if not is_within(path.rpartition("/")[0], paths)}
