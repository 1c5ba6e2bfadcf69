"""The workspaces of one checkout: handing them out, and removing the idle ones."""

import fcntl
import hashlib
import itertools
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from address_review_comments.git.runner import Git
from address_review_comments.paths import state_dir
from address_review_comments.workspace.copying import remove
from address_review_comments.workspace.slot import Slot
from address_review_comments.workspace.workspace import Workspace, disk_errors_as_problems

IDLE_DAYS = 14
# Longer than a draft is kept after its run.
_LFS_BACKUP_DAYS = 60


class DiskUsage(NamedTuple):
    workspaces: int
    # Blocks that copy-on-write shares with the checkout are counted too.
    bytes: int


class Pool:
    def __init__(self, checkout: Git, root: Path | None = None) -> None:
        self._checkout = checkout
        root = (root or state_dir() / "workspaces").resolve()
        digest = hashlib.sha256(bytes(checkout.root.resolve()) + b"\0" + bytes(root)).hexdigest()
        name = re.sub(r"[^A-Za-z0-9]+", "-", checkout.root.name)[:24].strip("-")
        self._folder = root / f"{name}-{digest[:10]}"
        self._records = _all_records() / self._folder.name

    @contextmanager
    def lease(self) -> Iterator[Workspace]:
        """A workspace that nobody else gets until the block, or the process, ends."""
        with self._free_slot() as slot:
            try:
                yield Workspace(self._checkout, slot)
            finally:
                with suppress(OSError):
                    os.utime(slot.records / "folder")

    def reserve(self, holder: str) -> Workspace:
        """The same workspace for the same holder in any process, until it is released or idle."""
        with disk_errors_as_problems(self._folder), _lock(self._records / "holders", wait=True):
            if slot := self._held_by(holder):
                slot.create()
            else:
                with self._free_slot() as slot:
                    (slot.records / "holder").write_bytes(os.fsencode(holder))
        return Workspace(self._checkout, slot)

    def release(self, holder: str) -> None:
        with _lock(self._records / "holders", wait=True):
            if slot := self._held_by(holder):
                (slot.records / "holder").unlink()

    def _slot(self, name: str) -> Slot:
        return Slot(self._checkout.root.resolve(), self._folder / name, self._records / name)

    def _held_by(self, holder: str) -> Slot | None:
        for file in self._records.glob("*/holder"):
            with suppress(FileNotFoundError):
                if file.read_bytes() == os.fsencode(holder):
                    return self._slot(file.parent.name)
        return None

    @contextmanager
    def _free_slot(self) -> Iterator[Slot]:
        made = sorted(file.parent.name for file in self._records.glob("*/state.json"))
        for name in itertools.chain(made, map(str, itertools.count(1))):
            slot = self._slot(name)
            with _lock(slot.records) as is_ours:
                holder = slot.records / "holder"
                if is_ours and (not holder.exists() or _is_idle(slot.records / "folder")):
                    with disk_errors_as_problems(self._folder):
                        holder.unlink(missing_ok=True)
                        slot.create()
                    yield slot
                    return


def remove_idle() -> None:
    """Remove the workspaces, of every checkout and under every root, that have long been unused."""
    for file in list(_all_records().glob("*/*/folder")):
        records = file.parent
        with suppress(OSError):
            if _is_idle(file):
                with _lock(records.parent / "holders", wait=True), _lock(records) as is_ours:
                    folder = _folder_named_in(file) if is_ours and _is_idle(file) else None
                    if folder:
                        (records / "state.json").unlink(missing_ok=True)
                        (records / "holder").unlink(missing_ok=True)
                # Deleting can take a minute, for which `reserve` should not have to wait.
                with _lock(records) as is_ours:
                    if folder and is_ours and _is_idle(file):
                        remove(folder)
                        remove(records)
                        folder.parent.rmdir()
    for file in _all_records().glob("*/lfs-backup/*/*/*"):
        if _is_idle(file, _LFS_BACKUP_DAYS):
            file.unlink(missing_ok=True)


def disk_usage() -> DiskUsage:
    named = map(_folder_named_in, _all_records().glob("*/*/folder"))
    folders = [folder for folder in named if folder and folder.is_dir()]
    said = subprocess.run(["du", "-skc", *folders, _all_records()], capture_output=True).stdout
    return DiskUsage(len(folders), int(said.splitlines()[-1].split()[0]) * 1024)


def _all_records() -> Path:
    return state_dir().resolve() / "workspace-records"


def _folder_named_in(file: Path) -> Path | None:
    """None if the record is damaged, so that nothing but a workspace is ever removed."""
    with suppress(FileNotFoundError):
        folder = Path(os.fsdecode(file.read_bytes()))
        if folder.is_absolute() and folder.parts[-2:] == file.parent.parts[-2:]:
            return folder
    return None


def _is_idle(file: Path, days: int = IDLE_DAYS) -> bool:
    try:
        return time.time() - file.stat().st_mtime > days * 24 * 3600
    except FileNotFoundError:
        return True


@contextmanager
def _lock(path: Path, wait: bool = False) -> Iterator[bool]:
    """Yields whether the lock was got. Its file stays, as another process may have it open."""
    with disk_errors_as_problems(path.parent):
        state_dir().mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        file = path.with_suffix(".lock").open("ab")
    with file:
        is_ours = False
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_ours = True
        yield is_ours
