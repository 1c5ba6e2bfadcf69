"""A repository's worktrees."""

from pathlib import Path

from address_review_comments.git.runner import Git


def worktree_with(git: Git, branch: str) -> Git | None:
    """The folder in which the branch is checked out."""
    listed = git.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}").text
    return Git(Path(listed), git.lend_terminal) if listed and Path(listed).is_dir() else None
