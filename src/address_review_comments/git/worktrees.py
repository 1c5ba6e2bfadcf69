"""A repository's worktrees, and the throwaway ones in which agents draft."""

import shutil
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.git.snapshot import Snapshot, take_snapshot
from address_review_comments.git.trees import move_files


def list_worktrees(git: Git) -> list[Path]:
    """Every folder that git has on record, whether or not it still exists."""
    lines = git.run("worktree", "list", "--porcelain").text.split("\n")
    return [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]


def add_worktree(git: Git, folder: Path) -> None:
    """Registers it, with no files yet, in place of whatever was there."""
    remove_worktrees(git, folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    git.run("worktree", "add", "--force", "--detach", "--no-checkout", "--", str(folder), "HEAD")


def fill_worktree(worktree: Git) -> None:
    worktree.run("reset", "--quiet", "--hard", "--no-recurse-submodules")


def reset_worktree(worktree: Git, commit: str, work: str) -> Snapshot:
    """Put it on `commit` with the files of `work`. Ignored files stay, so a set-up lasts."""
    worktree.run("update-ref", "--no-deref", "HEAD", commit)
    worktree.run("reset", "--quiet")  # which also ends a merge that an agent left unfinished
    move_files(worktree, take_snapshot(worktree).work, work)
    return take_snapshot(worktree)


def remove_worktrees(git: Git, parent: Path) -> None:
    """Only ours: `git worktree prune` would also forget one of the user's on an absent disk."""
    # The files go first: git refuses to remove a worktree whose `.git` is damaged or missing.
    shutil.rmtree(parent, ignore_errors=True)
    for folder in list_worktrees(git):
        if folder.is_relative_to(parent):
            git.attempt("worktree", "remove", "--force", "--force", "--", str(folder))
