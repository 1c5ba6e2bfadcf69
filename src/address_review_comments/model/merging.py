"""What keeps a pull request from merging, and whose move it is."""

from collections.abc import Iterator
from typing import Literal, Self

from address_review_comments.model.base import Model
from address_review_comments.text import count, one_line

CiState = Literal["failing", "running", "cancelled", "passing", "none", "unavailable"]
# GitHub works this out only once it has been asked, so "unknown" is common, and is not "yes".
Mergeable = Literal["yes", "conflict", "unknown"]
Whose = Literal["you", "reviewers", "ci", "github", "maintainers", "nobody"]
BlockerKind = Literal[
    "unsent", "unanswered", "conflict", "behind", "changes_requested", "approval", "checks",
    "draft", "threads", "rule", "unknown", "waiting", "permission", "over",
]  # fmt: skip

_MOVES: dict[Whose, str] = {
    "you": "Your move",
    "reviewers": "The reviewers' move",
    "ci": "Waiting for CI",
    "github": "Waiting for GitHub",
    "maintainers": "A maintainer's move",
    "nobody": "Nothing is left to do",
}


class MergeFacts(Model):
    """What GitHub says of one head."""

    head: str
    base_branch: str
    status: Literal["open", "draft", "queued", "merged", "closed"] = "open"
    mergeable: Mergeable = "unknown"
    # GitHub's `mergeStateStatus`, in lower case.
    merge_state: str = "unknown"
    # approved, changes_requested, review_required or none.
    review_decision: str = "none"
    is_review_requested: bool = False
    has_auto_merge: bool = False
    # Whether the user has write access.
    can_merge: bool = True

    def is_known_for(self, head: str) -> bool:
        """False for a moment after a push, or after the base branch has moved."""
        is_known = "unknown" not in (self.mergeable, self.merge_state)
        return self.status not in ("open", "draft") or (is_known and self.head == head)

    @property
    def meets_rules(self) -> bool:
        """In the state "unstable", a check that is not required has not passed."""
        is_allowed = self.merge_state in ("clean", "has_hooks", "unstable")
        return is_allowed and self.mergeable == "yes" and self.status == "open"


class Blocker(Model):
    kind: BlockerKind
    whose: Whose
    text: str


class Standing(Model):
    # The user's own come first.
    blockers: list[Blocker]
    whose_move: Whose
    line: str

    @classmethod
    def of(cls, blockers: list[Blocker]) -> Self:
        blockers = sorted(blockers, key=lambda each: list(_MOVES).index(each.whose))
        whose = blockers[0].whose if blockers else "you"
        line = f"{_MOVES[whose]}: {_reasons(blockers)}."
        return cls(blockers=blockers, whose_move=whose, line=line)

    @property
    def is_ready(self) -> bool:
        return not self.blockers

    @property
    def reasons(self) -> str:
        return _reasons(self.blockers)


def standing(
    facts: MergeFacts, ci: CiState, *, unanswered: int = 0, unsent: int = 0, unresolved: int = 0
) -> Standing:
    """`unanswered` items wait for the user. `unresolved` counts every thread that is open."""
    found = []
    if unsent:
        found.append(_blocker("unsent", "you", f"{count(unsent, 'decision')} not sent"))
    if unanswered:
        found.append(_blocker("unanswered", "you", f"{count(unanswered, 'item')} to answer"))
    if facts.status in ("merged", "closed"):
        return Standing.of([*found, _blocker("over", "nobody", f"it is {facts.status}")])
    found += [*_from_branch(facts), *_from_review(facts), *_from_ci(facts, ci)]
    if facts.merge_state == "blocked" and not found:
        # GitHub does not say which rule it is.
        rule = f"a rule of {one_line(facts.base_branch)} is not met"
        found.append(
            _blocker("threads", "reviewers", f"{rule} ({count(unresolved, 'thread')} unresolved)")
            if unresolved
            else _blocker("rule", "you", f"{rule} (its page says which)")
        )
    if facts.status == "queued" or facts.has_auto_merge:
        how = "in the merge queue" if facts.status == "queued" else "auto-merge is on"
        found.append(_blocker("waiting", "github", how))
    elif not (found or facts.can_merge):
        found.append(_blocker("permission", "maintainers", "merging needs write access"))
    return Standing.of(found)


def _from_branch(facts: MergeFacts) -> Iterator[Blocker]:
    base = one_line(facts.base_branch)
    if facts.mergeable == "conflict" or facts.merge_state == "dirty":
        yield _blocker("conflict", "you", f"a conflict with {base}")
    elif facts.merge_state == "behind":
        yield _blocker("behind", "you", f"behind {base}")
    elif not facts.is_known_for(facts.head):
        yield _blocker("unknown", "github", "not known yet whether it can be merged")
    if facts.status == "draft":
        yield _blocker("draft", "you", "still a draft")


def _from_review(facts: MergeFacts) -> Iterator[Blocker]:
    # Without write access the user may be unable to request a review.
    is_asked = facts.is_review_requested or not facts.can_merge
    whose: Whose = "reviewers" if is_asked else "you"
    if facts.review_decision == "changes_requested":
        yield _blocker("changes_requested", whose, "changes requested")
    elif facts.review_decision == "review_required":
        yield _blocker("approval", whose, "no approval yet" if is_asked else "a review to request")


def _from_ci(facts: MergeFacts, ci: CiState) -> Iterator[Blocker]:
    optional = " (not required)" if facts.merge_state == "unstable" else ""
    if ci in ("failing", "cancelled"):
        yield _blocker("checks", "you", f"a {ci} check{optional}")
    elif ci == "running":
        yield _blocker("checks", "ci", f"checks still running{optional}")
    elif optional:
        yield _blocker("checks", "ci", f"a check that has not passed{optional}")


def _blocker(kind: BlockerKind, whose: Whose, text: str) -> Blocker:
    return Blocker(kind=kind, whose=whose, text=text)


def _reasons(blockers: list[Blocker]) -> str:
    return ", ".join(blocker.text for blocker in blockers) or "ready to merge"
