"""From PATH[@BASE] to the two ends of each checkout's change."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git import ranges
from address_review_comments.git.runner import Git
from address_review_comments.journal import reviewed_code
from address_review_comments.journal.local_reviews import LocalReview, ReviewTarget
from address_review_comments.journal.review_bases import first_touch
from address_review_comments.text import one_line


def find_targets(
    paths: Sequence[str], folder: Path, *, worktrees: bool = False
) -> list[ReviewTarget]:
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


def is_empty(target: ReviewTarget) -> bool:
    return ranges.is_empty(Git(target.checkout), target.base, target.head)


def keep_code(review: LocalReview) -> LocalReview:
    """Copy the review's uncommitted code to where `git gc` does not reach."""
    for target in review.targets:
        for start in target.starts if target.is_working_tree else ():
            reviewed_code.keep(Git(target.checkout), start, target.head)
    return review


def restore_code(review: LocalReview) -> bool:
    """Put back what git has pruned. False if a checkout, or the code in it, is gone for good."""
    return all(
        reviewed_code.restore(target.checkout, start, target.head)
        for target in review.targets
        for start in target.starts
    )


def label(target: ReviewTarget, among: Sequence[ReviewTarget]) -> str:
    """The checkout's name and branch, with as many parent folders as tell it from the others."""
    parts = target.checkout.parts
    others = [each.checkout.parts for each in among if each.checkout != target.checkout]
    length = next(n for n in itertools.count(1) if all(o[-n:] != parts[-n:] for o in others))
    name = Path(*parts[-length:])
    return one_line(f"{name} ({target.branch})" if target.branch else str(name))


def _split(written: str, folder: Path) -> tuple[Path, str]:
    """Split PATH@BASE. Either may hold an @, so the path is the longest start that is a folder."""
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


def _target(git: Git, revisions: str) -> ReviewTarget:
    scope, base, head = ranges.read_range(git, revisions, first_touch(git.root))
    return ReviewTarget(
        checkout=git.root,
        branch=git.branch(),
        revisions=revisions,
        scope=scope,
        base=base,
        head=head,
        is_working_tree=".." not in revisions,
    )
