"""The two ways in which a run writes to the user's checkout. Each refuses to lose anything."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.base import file_stamp
from address_review_comments.git.diff import ChangedPath, diff_trees
from address_review_comments.git.runner import FETCH, Git, Result
from address_review_comments.git.trees import REGULAR_MODES, differences
from address_review_comments.model.change import Change
from address_review_comments.text import name_some

# What git leaves in its folder while a merge, a rebase or the like waits for the user.
_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def edited_paths(git: Git) -> list[str]:
    """The files with uncommitted changes, untracked ones included."""
    status = git.attempt("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return [entry[3:] for entry in status.fields]


def checkout_stamp(git: Git) -> str:
    """A value that changes whenever a file that git does not ignore is edited."""
    stamps = [(path, file_stamp(git.root / path)) for path in edited_paths(git)]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()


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
    files = diff_trees(git, patch.old, patch.new, applicable=True)
    text = b"".join(file.patch for file in files)
    apply = ("-c", "apply.ignoreWhitespace=no", "apply", "--whitespace=nowarn")
    # A run that was killed may have written it already.
    has_modes = all(_has_new_mode(folder, file) for file in files)
    if has_modes and folder.attempt(*apply, "--check", "--reverse", stdin=text).ok:
        return folder.root
    why = _unfinished_operation(folder)
    if not why and (filtered := [f.old_path for f in files if not _survives_rewriting(folder, f)]):
        why = f"git would not write back all that is in {name_some(filtered)}"
    if not why and (in_the_way := _in_the_way(folder, differences(git, patch.old, patch.new))):
        why = f"{name_some(in_the_way)} is in the way"
    if not why and not (applied := folder.attempt(*apply, stdin=text)).ok:
        why = _said(applied)
    if why:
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
    merged = git.attempt(
        *([] if with_hooks else ["-c", f"core.hooksPath={os.devnull}"]),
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


def _has_new_mode(git: Git, entry: ChangedPath) -> bool:
    """`git apply --check` accepts a file whether or not it is executable."""
    is_changed = {entry.old_mode, entry.new_mode} == REGULAR_MODES
    is_executable = os.access(git.root / entry.path, os.X_OK)
    return not is_changed or is_executable == (entry.new_mode == "100755")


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
