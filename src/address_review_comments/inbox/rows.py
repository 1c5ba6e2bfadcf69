"""What the inbox says of one pull request, from GitHub and from this machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from address_review_comments.inbox.listing import Entry
from address_review_comments.journal.activity import active_runs, pull_request_lock
from address_review_comments.journal.inbox import clone_for, item_states
from address_review_comments.journal.locks import is_held
from address_review_comments.model.merging import Standing, standing
from address_review_comments.model.record import UNSENT, State
from address_review_comments.text import count


@dataclass(frozen=True)
class Local:
    """What this machine knows of a pull request."""

    clone: Path | None = None
    # The state of each of its run's items, by id.
    states: Mapping[str, State] = field(default_factory=dict)
    # Whether a run on it is open, or a host's agent is at work on it.
    is_taken: bool = False


def read_local(entries: list[Entry]) -> dict[str, Local]:
    keys = [entry.key for entry in entries]
    taken = {run.pull_request for run in active_runs()}
    taken |= {key for key in keys if is_held(pull_request_lock(key))}  # a first run, as it opens
    return {key: Local(clone_for(key), item_states(key), key in taken) for key in keys}


@dataclass(frozen=True)
class InboxRow:
    entry: Entry
    local: Local
    # What is being done with it, such as "drafting".
    doing: str | None = None
    # Why its run could not be opened, or has stopped.
    problem: str | None = None

    @cached_property
    def standing(self) -> Standing:
        entry = self.entry
        unsent = {key for key, state in self.local.states.items() if state in UNSENT}
        return standing(
            *(entry.facts, entry.ci),
            unanswered=len(set(entry.waiting) - unsent),
            unsent=len(unsent),
            unresolved=entry.unresolved,
        )

    @property
    def ready(self) -> str | None:
        """What its run has for the user to decide."""
        drafts = self.count(State.PROPOSED)
        parts = {
            f"{count(drafts, 'draft')} ready": drafts,
            f"{self.count(State.SCREENING)} to read first": self.count(State.SCREENING),
            f"{self.count(State.STALLED)} stalled": self.count(State.STALLED),
        }
        return ", ".join(text for text, number in parts.items() if number) or None

    @property
    def waits_for_user(self) -> bool:
        return bool(self.ready) or self.standing.whose_move == "you"

    @property
    def work(self) -> object:
        """A value that changes whenever an agent may have more to do, or None if it has nothing."""
        entry = self.entry
        is_failing = entry.ci == "failing"
        is_outdated = any(each.kind in ("conflict", "behind") for each in self.standing.blockers)
        if entry.waiting or self.ready or is_failing or is_outdated:
            return entry.activity, is_failing, is_outdated
        return None

    def count(self, *states: State) -> int:
        return sum(state in states for state in self.local.states.values())
