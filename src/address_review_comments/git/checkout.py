"""The two ways in which a run writes to the user's checkout. Each refuses to lose anything."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.base import file_stamp
from address_review_comments.git.diff import ChangedPath, diff_trees, nul_separated
from address_review_comments.git.runner import FETCH, Git, Result
from address_review_comments.git.trees import (
    REGULAR_MODES,
    SUBMODULE_MODE,
    Overlap,
    differences,
    replay,
)
from address_review_comments.model.change import Change
from address_review_comments.text import name_some

# What git leaves in its folder while a merge, a rebase or the like waits for the user.
_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def edited_paths(git: Git) -> list[str]:
    """The files with uncommitted changes, untracked ones included."""
    status = git.attempt("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return [entry[3:] for entry in status.fields]


def checkout_stamp(git: Git) -> str:
    """A value that changes whenever a file that git does not ignore is edited, or committed."""
    stamps = [(path, file_stamp(git.root / path)) for path in edited_paths(git)]
    return hashlib.sha256(ascii((stamps, git.commit_id("HEAD"))).encode()).hexdigest()


def fast_forward(git: Git, branch: str, commit: str, *, with_hooks: bool = True) -> None:
    """Move the local branch, if there is one, on to `commit`. After a Problem it is as it was."""
    tip = git.commit_id(f"refs/heads/{branch}")
    if tip is None or git.is_ancestor(commit, tip):
        return
    name, short = shlex.quote(branch), commit[:12]
    if not git.is_ancestor(tip, commit):
        raise Problem(
            f"Your branch {branch} was not moved, since it has other commits.",
            f"To put them on top of what was pushed, run: git rebase {short} {name}",
        )
    if folder := _worktree_with(git, branch):
        why = _merge(folder, branch, tip, commit, with_hooks)
    elif _is_being_rebased(git, branch):
        why = "a rebase of it is unfinished"
    else:
        # Unlike update-ref, this refuses a branch that has been checked out or moved meanwhile.
        moved = git.attempt(*FETCH, ".", f"{commit}:refs/heads/{branch}")
        why = None if moved.ok else _said(moved)
    if why:
        raise Problem(
            f"Your branch {branch} was not moved: {why}.",
            f"When you are ready, run this on it: git merge --ff-only {short}",
        )


def write_patch(git: Git, branch: str, patch: Change) -> Path:
    """Write the change into the branch's files, or nothing of it. Returns their folder."""
    folder = require_checked_out(git, branch)
    if why := _unfinished_operation(folder) or _write(folder, patch):
        raise Problem(
            f"Nothing was written to {folder.root}: {why}.",
            "Put that right, or bring the branch up to date; then send again.",
        )
    return folder.root


def require_checked_out(git: Git, branch: str) -> Git:
    if (folder := _worktree_with(git, branch)) is None:
        raise Problem(
            f"Nothing can be written, since {branch} is not checked out.",
            "Switch to it, then open “What goes out” anew.",
        )
    return folder


def _worktree_with(git: Git, branch: str) -> Git | None:
    """The folder in which the branch is checked out."""
    listed = git.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}").text
    return Git(Path(listed), git.lend_terminal) if listed and Path(listed).is_dir() else None


def _is_being_rebased(git: Git, branch: str) -> bool:
    """In any worktree. Its HEAD is detached then, and an older git would let the branch move."""
    folders = (git.folders.common, *git.folders.common.glob("worktrees/*"))
    names = (file for folder in folders for file in folder.glob("rebase-*/head-name"))
    return any(os.fsdecode(file.read_bytes()).strip() == f"refs/heads/{branch}" for file in names)


def _merge(git: Git, branch: str, tip: str, commit: str, with_hooks: bool) -> str | None:
    """Fast-forward a branch that is checked out. Returns why that was refused, or else None."""
    if why := _unfinished_operation(git):
        return why
    # git itself overlooks what a clean filter strips, such as a notebook's outputs.
    touched = differences(git, tip, commit)
    if edited := [each.path for each in touched if not _is_as_committed(git, each)]:
        return f"you have uncommitted changes in {name_some(edited)}"
    # In a sparse checkout it would delete an ignored file that is in the way.
    if in_the_way := _in_the_way(git, touched):
        return f"{name_some(in_the_way)} is in the way"
    merged = replace(git, runs_hooks=with_hooks).attempt(
        *("-c", f"branch.{branch}.mergeOptions=", "-c", "submodule.recurse=false", "merge"),
        *("--ff-only", "--quiet", "--no-overwrite-ignore", "--no-autostash"),
        *("--no-verify-signatures", commit),
    )
    return None if git.commit_id(f"refs/heads/{branch}") == commit else _said(merged)


def _is_as_committed(git: Git, entry: ChangedPath) -> bool:
    file = git.root / entry.path
    if entry.old_mode not in REGULAR_MODES:
        return True  # git sees any change to a link, and any file in the way
    if not os.path.lexists(file):
        return git.is_set("core.sparseCheckout")
    return _holds(git, entry.path, entry.old_blob)


def _write(git: Git, patch: Change) -> str | None:
    """Returns why it was refused, or else None.

    It is merged first: by its context alone, `git apply` can take one block for another like it.
    """
    touched = differences(git, patch.old, patch.new)
    try:
        now = _with_working_files(git, patch.old, touched)
        merged = replay(git, patch.old, patch.new, onto=now)
    except (Overlap, Problem):
        if in_the_way := _in_the_way(git, touched):
            return f"{name_some(in_the_way)} is in the way"
        edited = [each.path for each in touched if not _is_as_committed(git, each)]
        return f"it overlaps your own changes to {name_some(edited) or 'its files'}"
    # There is nothing left to do if a run that was killed has written it.
    entries = differences(git, now, merged)
    if filtered := [each.path for each in entries if not _survives_rewriting(git, each)]:
        return f"git would not write back all that is in {name_some(filtered)}"
    if in_the_way := _in_the_way(git, entries):
        return f"{name_some(in_the_way)} is in the way"
    text = b"".join(file.patch for file in diff_trees(git, now, merged, applicable=True))
    apply = ("-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn")
    return None if not text or (applied := git.attempt(*apply, stdin=text)).ok else _said(applied)


def _with_working_files(git: Git, tree: str, entries: Sequence[ChangedPath]) -> str:
    """`tree`, with these paths as they are on disk."""
    paths = [each.path for each in entries if SUBMODULE_MODE not in (each.old_mode, each.new_mode)]
    there = {p for p in paths if (git.root / p).is_file() or (git.root / p).is_symlink()}
    with git.scratch_index(tree) as scratch:
        for how, some in (("--force-remove", {*paths} - there), ("--add", there)):
            scratch.run("update-index", how, "-z", "--stdin", stdin=nul_separated(some))
        return scratch.run("write-tree").text


def _survives_rewriting(git: Git, entry: ChangedPath) -> bool:
    """Whether the file comes back the same from git's filters and line-end conversion."""
    if entry.old_mode not in REGULAR_MODES or not (git.root / entry.old_path).is_file():
        return True
    blob = git.attempt("hash-object", "-w", "--", entry.old_path)
    return blob.ok and _holds(git, entry.old_path, blob.text)


def _in_the_way(git: Git, entries: Sequence[ChangedPath]) -> list[str]:
    """What lies where a change adds a file or a folder. `git apply` stops half-way there."""
    deleted = {entry.path for entry in entries if entry.status == "D"}
    found = set()
    for added in (Path(entry.path) for entry in entries if entry.status == "A"):
        places = (added, *added.parents)
        found |= {p for p in places if (git.root / p).is_file() or (git.root / p).is_symlink()}
        found |= {p.relative_to(git.root) for p in (git.root / added).rglob("*") if not p.is_dir()}
    return sorted(set(map(str, found)) - deleted)


def _holds(git: Git, path: str, blob: str) -> bool:
    """Whether the file is, byte for byte, what a checkout of the blob would write."""
    file = git.root / path
    written = git.attempt("cat-file", "--filters", f"--path={path}", blob)
    return written.ok and file.is_file() and file.read_bytes() == written.stdout


def _unfinished_operation(git: Git) -> str | None:
    is_busy = any((git.folders.own / marker).exists() for marker in _OPERATIONS)
    return "a merge, rebase or cherry-pick of yours is unfinished" if is_busy else None


def _said(result: Result) -> str:
    return " ".join(result.messages.split()[:60]).removeprefix("error: ").rstrip(".")
