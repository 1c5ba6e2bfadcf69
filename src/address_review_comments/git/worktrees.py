"""Throwaway worktrees, in which agents draft without touching the user's checkout."""

import shutil
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.git.snapshot import Snapshot, take_snapshot
from address_review_comments.git.trees import move_files, move_index, tree_of


def add_worktree(git: Git, folder: Path) -> None:
    """Registers it, with no files yet."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    git.run("worktree", "add", "--force", "--detach", "--no-checkout", "--", str(folder), "HEAD")


def reset_worktree(worktree: Git, commit: str, work: str) -> Snapshot:
    """Put it on `commit` with the files of `work`. Ignored files stay, so a set-up lasts."""
    now = take_snapshot(worktree)
    move_files(worktree, now.work, work)
    worktree.run("update-ref", "--no-deref", "HEAD", commit)
    move_index(worktree, now.index, tree_of(worktree, commit))
    return take_snapshot(worktree)


def remove_worktrees(git: Git, parent: Path) -> None:
    """Only ours: `git worktree prune` would also forget one of the user's on an absent disk."""
    listed = git.run("worktree", "list", "--porcelain").text.split("\n")
    for folder in (Path(line[9:]) for line in listed if line.startswith("worktree ")):
        if folder.is_relative_to(parent):
            git.attempt("worktree", "remove", "--force", "--force", "--", str(folder))
    shutil.rmtree(parent, ignore_errors=True)
