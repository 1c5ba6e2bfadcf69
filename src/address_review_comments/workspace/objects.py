"""Brings what was committed in a clone, and the files that LFS holds, to the user's repository."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.files import replacing
from address_review_comments.workspace.clone import Clone
from address_review_comments.workspace.copying import copy_file
from address_review_comments.workspace.tracked import TrackedFiles


def keep_commit(files: TrackedFiles, commit: str, base: str) -> None:
    """`base` is a commit that the user has, at which the search for new objects may stop."""
    source, clone = files.source, files.folder / ".git"
    objects = str(source.folders.common / "objects")
    # With `--local`, what the user already has is left out.
    both = source.with_env(
        GIT_OBJECT_DIRECTORY=str(clone / "objects"), GIT_ALTERNATE_OBJECT_DIRECTORIES=objects
    )
    if not re.fullmatch(r"[0-9a-f]{40,64}", commit) or not both.commit_id(commit):
        raise Problem(f"The workspace has no commit {commit[:12]}.", "Make the commit again.")
    options = ("--quiet", "--revs", "--local", "--stdout", "--missing=allow-promisor")
    pack = both.run("pack-objects", *options, stdin=f"{commit}\n^{base}\n".encode()).stdout
    source.run("unpack-objects", "-q", stdin=pack)
    if large := list((clone / "lfs/objects").glob("*/*/*")):
        _add_to_store(Clone(files).lfs_store, large)


def back_up_lfs(files: TrackedFiles, base: str, tree: str) -> None:
    """`git lfs prune` deletes a file that only a draft holds."""
    if (
        os.path.lexists(files.folder / ".gitattributes")
        or (files.source.folders.common / "lfs").exists()
    ):
        diff = files.source.run("diff-tree", "-r", "-U0", base, tree).text
        if ids := re.findall(r"(?m)^\+oid sha256:([0-9a-f]{64})$", diff):
            store = Clone(files).lfs_store
            _add_to_store(files.slot.lfs_backup, (store / i[:2] / i[2:4] / i for i in ids))


def restore_lfs(files: TrackedFiles) -> None:
    if backed_up := list(files.slot.lfs_backup.glob("*/*/*")):
        _add_to_store(Clone(files).lfs_store, backed_up)


def _add_to_store(store: Path, objects: Iterable[Path]) -> None:
    for file in objects:
        copy = store.joinpath(*file.parts[-3:])
        if file.is_file() and not copy.exists():
            # Half a file under its final name would pass for a whole one.
            with replacing(copy) as draft:
                copy_file(str(file), str(draft), 0o644)
