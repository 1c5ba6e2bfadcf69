"""From PATH[@BASE] to the two ends of each checkout's change."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git import ranges
from address_review_comments.git.runner import Git
from address_review_comments.journal.local_reviews import Target
from address_review_comments.journal.review_bases import first_touch


def find_targets(paths: Sequence[str], folder: Path, *, worktrees: bool = False) -> list[Target]:
    wanted: dict[Path, str] = {}
    for written in paths or ["."]:
        path, revisions = _split(written, folder)
        checkout = Git.find(path).root
        if wanted.setdefault(checkout, revisions) != revisions:
            raise Problem(f"{checkout} is given twice, with different bases.", "Keep one of them.")
    if worktrees:
        for checkout, revisions in list(wanted.items()):
            for other in _worktrees(Git(checkout)):
                # A range is the same in every worktree.
                wanted.setdefault(other, "" if ".." in revisions else revisions)
    return [_target(Git(checkout), revisions) for checkout, revisions in wanted.items()]


def is_empty(target: Target) -> bool:
    return ranges.is_empty(Git(target.checkout), target.base, target.head)


def still_exists(target: Target) -> bool:
    """The checkout may have been deleted or cloned anew, and git may have pruned a snapshot."""
    git = Git(target.checkout)
    ends = filter(None, (target.base, target.head, target.earlier_head))
    return all(git.attempt("cat-file", "-e", end).ok for end in ends)


def label(target: Target) -> str:
    return f"{target.checkout.name} ({target.branch})" if target.branch else target.checkout.name


def _split(written: str, folder: Path) -> tuple[Path, str]:
    """Both a path and a base may hold an @, so the longest start that is a folder decides."""
    cuts = [len(written), *(i for i in reversed(range(len(written))) if written[i] == "@")]
    readings = [
        (folder / os.path.expanduser(path), written[cut + 1 :].strip())  # noqa: PTH111 never raises
        for cut in cuts
        for path in (written[:cut], written[:cut].strip())
    ]
    return next((each for each in readings if each[0].is_dir()), readings[-1])


def _worktrees(git: Git) -> Iterator[Path]:
    for line in git.run("worktree", "list", "--porcelain").text.split("\n"):
        path = Path(line.removeprefix("worktree "))
        # Neither a bare repository nor a worktree that was deleted by hand has a `.git`.
        if line.startswith("worktree ") and (path / ".git").exists():
            yield path.resolve()


def _target(git: Git, revisions: str) -> Target:
    scope, base, head = ranges.read_range(git, revisions, first_touch(git.root))
    return Target(
        checkout=git.root,
        branch=git.branch(),
        revisions=revisions,
        scope=scope,
        base=base,
        head=head,
        is_working_tree=".." not in revisions,
    )
