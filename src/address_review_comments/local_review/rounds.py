"""Opening a review: a first round, a later one, or one that is open already."""

import secrets
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.git.ranges import working_tree
from address_review_comments.git.runner import Git
from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import LocalReview, Note, ReviewTarget
from address_review_comments.local_review.targets import (
    find_targets,
    is_empty,
    keep_code,
    label,
    restore_code,
)
from address_review_comments.text import count, visible

# Later than this, a request is about new work, unless it brings answers.
_NEXT_ROUND_SECONDS = 24 * 3600
_LONGEST_TEXT = 65_536
_MOST_POINTERS = 50


def open_review(
    folder: Path,
    paths: Sequence[str] = (),
    *,
    worktrees: bool = False,
    summary: str = "",
    look_at: Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
) -> LocalReview:
    """The review that answers this request.

    If the same change has an open review, that one is updated and keeps its comments. If it has a
    verdict that nobody has fetched yet, that review is returned as it is.
    """
    answers = answers or {}
    _check_size([summary, *look_at, *answers.values()], look_at)
    targets = find_targets(paths, folder, worktrees=worktrees)
    words: dict[str, object] = {"created_at": time.time()}
    words |= {"summary": _tidy(summary)} if summary.strip() else {}
    words |= {"look_at": [_tidy(each) for each in look_at if each.strip()]} if look_at else {}

    last = next((each for each in local_reviews.recent() if _is_same_work(each, targets)), None)
    if last and last.state == "open":
        return keep_code(_join(last, targets, words, answers))
    if last and not last.is_delivered and _heads(last.targets) == _heads(targets):
        return last
    if last and (answers or _awaits_next_round(last)):
        review = _next_round(last, targets, answers)
    else:
        _answered([], answers)  # refuses answers, since a first round has no comments
        _require_changes(targets)
        review = LocalReview(id=new_id(), created_at=0, targets=targets)
    return local_reviews.add(keep_code(review.but(**words)))


def follow_edits(read: LocalReview) -> LocalReview | None:
    """If the files are no longer those of `read`, open the review on what has changed since.

    An approval that has not been delivered is withdrawn. None means that nothing has changed.
    """
    stored = local_reviews.load(read.id)
    targets = [
        target.but(head=current_head(target), seen_head=seen.head)
        for target, seen in _paired(stored.targets, read)
    ]
    if _heads(targets) == _heads(read.targets) == _heads(stored.targets):
        return None
    keep_code(stored.but(targets=targets))

    def reopen(now: LocalReview) -> dict[str, object]:
        if now.state not in ("open", "approved") or now.is_delivered:
            return {}
        return {"targets": targets, "state": "open", "decided_at": None, "created_at": time.time()}

    return local_reviews.change(read.id, reopen)


def current_head(target: ReviewTarget) -> str:
    return working_tree(Git(target.checkout)) if target.is_working_tree else target.head


def new_id() -> str:
    return secrets.token_hex(4)


def _is_same_work(review: LocalReview, targets: list[ReviewTarget]) -> bool:
    earlier = {(each.checkout, each.branch): each.revisions for each in review.targets}
    return (
        review.findings_id is None
        and review.state != "failed"
        and earlier.keys() == {(each.checkout, each.branch) for each in targets}
        and all(
            each.revisions == (was := earlier[each.checkout, each.branch])
            or (not each.revisions and ".." not in was)
            for each in targets
        )
        and restore_code(review)
    )


def _awaits_next_round(review: LocalReview) -> bool:
    age = time.time() - (review.decided_at or 0)
    return review.state == "changes_requested" and age < _NEXT_ROUND_SECONDS


def _join(
    review: LocalReview,
    targets: list[ReviewTarget],
    words: dict[str, object],
    answers: Mapping[str, str],
) -> LocalReview:
    moved_on = [
        _continued(target, was).but(earlier_head=was.earlier_head)
        for target, was in _paired(targets, review)
    ]
    fields = words | {
        "targets": moved_on,
        "earlier_notes": _answered(review.earlier_notes, answers),
    }
    # A verdict given in this very moment stays with the change that it was given on.
    return local_reviews.change_if_open(review.id, **fields)


def _next_round(
    last: LocalReview, targets: list[ReviewTarget], answers: Mapping[str, str]
) -> LocalReview:
    return LocalReview(
        id=new_id(),
        created_at=0,
        round=last.round + 1,
        targets=[
            _continued(target, was).but(earlier_head=was.head, seen_head=None)
            for target, was in _paired(targets, last)
        ],
        earlier_notes=_answered(last.kept_notes, answers),
        earlier_message=last.message,
    )


def _paired(
    targets: list[ReviewTarget], review: LocalReview
) -> list[tuple[ReviewTarget, ReviewTarget]]:
    earlier = {each.checkout: each for each in review.targets}
    return [(target, earlier[target.checkout]) for target in targets]


def _continued(target: ReviewTarget, was: ReviewTarget) -> ReviewTarget:
    """The target anew. With no base given it keeps its old one, whatever was committed since."""
    return target if target.revisions else was.but(head=target.head)


def _heads(targets: list[ReviewTarget]) -> dict[Path, str]:
    return {target.checkout: target.head for target in targets}


def _answered(notes: list[Note], answers: Mapping[str, str]) -> list[Note]:
    by_number = {str(number): note for number, note in enumerate(notes, 1)}
    for written, answer in answers.items():
        number = written.strip().removeprefix("#")
        if number not in by_number:
            raise UsageProblem(
                f"There is an answer to {written!r}, and the last review of this change has "
                f"{count(len(notes), 'comment')}.",
                "Give the same paths as then, and number each answer as its comment was.",
            )
        by_number[number] = by_number[number].but(answer=_tidy(answer))
    return list(by_number.values())


def _require_changes(targets: list[ReviewTarget]) -> None:
    if all(map(is_empty, targets)):
        where = "; ".join(f"{label(target, targets)} {target.scope}" for target in targets)
        raise Problem(
            f"There is nothing to review: no changes in {where}.",
            "Give an earlier base, as in .@HEAD~1.",
        )


def _check_size(texts: list[str], look_at: Sequence[str]) -> None:
    if len(look_at) > _MOST_POINTERS or any(len(text) > _LONGEST_TEXT for text in texts):
        raise UsageProblem(
            f"A review takes up to {_MOST_POINTERS} places to look at, and texts of up to "
            f"{_LONGEST_TEXT:,} characters.",
            "Shorten it.",
        )


def _tidy(text: str) -> str:
    return visible(text.replace("\r\n", "\n")).strip()
