"""Changes to the code, as the journal stores them. A new field needs a default."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Update:
    """How a change brings the base branch in."""

    # The commit of the base branch, and the one that it was merged into.
    tip: str
    into: str
    # The tree as git merged it, with its conflict markers.
    merged: str
    # What git said of each conflict, and the files that have one.
    conflicts: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """What differs between two git trees. It can be replayed on any other tree."""

    old: str
    new: str
    # When it was first made. Drafts lie on each other, and are committed, in this order.
    made_at: float = 0
    # Its private commit, which can be cherry-picked, and the ref that keeps that.
    commit: str | None = None
    ref: str | None = None
    update: Update | None = None


@dataclass(frozen=True)
class Start:
    """What a workspace held when an agent, or the user's editor, began on an item."""

    # The tree of its files: the base with every draft.
    files: str
    # The part of those that is the item's own earlier change.
    own: Change | None = None
    # The other drafts in those files: each item's id, and the version of its change.
    drafts: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Base:
    """The commit that drafts are made on."""

    # The pull request's head.
    head: str
    # The head, or the tip of the local branch if that only adds to it.
    commit: str
    # The id and subject of each commit that the local branch adds, oldest first.
    local_commits: tuple[tuple[str, str], ...] = ()
    # Why commits of the local branch are no part of it, if some are not.
    note: str | None = None
    # Whether the local branch has been rewritten, and could take the head's place.
    is_rewritten: bool = False
