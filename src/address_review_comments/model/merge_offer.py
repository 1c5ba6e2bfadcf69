"""What `M` may do with a pull request.

GitHub's API lets an admin merge past the rules without a word, so they are checked here.
"""

from dataclasses import dataclass
from typing import Literal

from address_review_comments.model.merging import MergeFacts, Standing

Method = Literal["merge", "squash", "rebase"]


@dataclass(frozen=True)
class MergeOptions:
    # The one that the user has used last comes first.
    methods: tuple[Method, ...]
    has_queue: bool = False
    can_auto_merge: bool = False


@dataclass(frozen=True)
class MergeOffer:
    head: str
    base_branch: str
    way: Literal["now", "auto", "queue"]
    # Empty where a queue decides.
    methods: tuple[Method, ...]
    # What speaks against it, though no rule does. With any, nothing is preselected.
    doubts: tuple[str, ...] = ()

    def still_holds(self, now: "MergeOffer", method: Method | None) -> bool:
        is_same = (self.head, self.base_branch, self.way) == (now.head, now.base_branch, now.way)
        return is_same and method in (now.methods or [None]) and {*now.doubts} <= {*self.doubts}


def merge_offer(
    facts: MergeFacts, options: MergeOptions, standing: Standing, doubts: list[str]
) -> MergeOffer | str:
    """The offer, or why there is none."""
    kinds = {blocker.kind for blocker in standing.blockers}
    if kinds & {"unsent", "waiting", "over", "conflict", "behind", "draft", "unknown"}:
        return standing.line
    can_wait = facts.merge_state == "blocked" and options.can_auto_merge
    if not (facts.can_merge and (facts.meets_rules or can_wait)):
        return standing.line
    if not (options.methods or options.has_queue):
        return "The rules of the base branch allow none of the repository's merge methods."
    # Auto-merge is for waiting, so what others still have to do does not speak against it.
    against = [b.text for b in standing.blockers if facts.meets_rules or b.whose == "you"]
    return MergeOffer(
        facts.head,
        facts.base_branch,
        "auto" if can_wait else "queue" if options.has_queue else "now",
        () if options.has_queue else options.methods,
        (*against, *doubts),
    )
