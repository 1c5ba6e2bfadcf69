"""Which items are listed, and which of them the screen shows."""

from address_review_comments.model.record import UNDECIDED, Record, State
from address_review_comments.run.decide.narrowing import matcher
from address_review_comments.run.view import View

_WORTH_WATCHING = (State.DRAFTING, State.CHECKING, State.PROPOSED, State.QUEUED)


class Cursor:
    def __init__(self) -> None:
        self.listed: list[Record] = []
        # The item that the user turned to, where the screen stays.
        self.visiting: str | None = None
        self.marked = frozenset[str]()
        # The item whose checkpoint the screen last turned to by itself.
        self._asked: str | None = None

    def follow(self, view: View, shown: Record | None, *, is_held: bool) -> Record | None:
        """The item to show after `shown`, or None for the summary. `is_held` keeps `shown`."""
        records = view.records
        self.listed = listed_by(view, view.run.narrowing)
        self.marked = frozenset(key for key in self.marked if records[key].state in UNDECIDED)
        shown = records[shown.id] if shown else None
        if self.visiting:
            shown = records[self.visiting]
            self._asked = None
        elif not (shown and is_held):
            shown = self._most_pressing(view, shown)
            if shown and (shown.lead or shown.id) in view.needing_user:
                self._asked = shown.lead or shown.id
        return shown

    def neighbour(self, shown: Record | None, step: int, *, has_summary: bool) -> str | None:
        """The items form a ring, with the summary as None if there is one."""
        ring: list[Record | None] = [*self.listed]
        ring += [None] if has_summary or not ring else []
        here = next((index for index, each in enumerate(ring) if each is shown), None)
        found = ring[0 if here is None else (here + step) % len(ring)]
        return found.id if found else None

    def next_undecided(self, shown: Record) -> str | None:
        later = (r for r in self.listed if r.position > shown.position and r.state in UNDECIDED)
        return next((record.id for record in later), None)

    def _most_pressing(self, view: View, shown: Record | None) -> Record | None:
        records, lead = view.records, shown and (shown.lead or shown.id)
        ready = (r for r in self.listed if (r.lead or r.id) in view.needing_user)
        if view.needing_user and (first := next(ready, None)):
            # A checkpoint that is only being made anew must not give way to another.
            is_reopening = (
                lead == self._asked and lead not in view.deciding and _is_proposed(view, lead)
            )
            is_due = lead in view.needing_user or is_reopening
            stays = is_due and any(lead == (r.lead or r.id) for r in self.listed)
            if stays and (shared := view.declined.get(str(lead))):  # a list is read from its top
                return next(r for r in self.listed if view.declined.get(r.id) is shared)
            return shown if stays else first
        undecided = [record for record in self.listed if record.state in UNDECIDED]
        # A host's agent waits for the decision on its draft, even if the list hides that.
        if view.needing_user and (view.run.host or not undecided):
            needing = (record for record in records if record.id in view.needing_user)
            return shown if lead in view.needing_user else next(needing)
        if view.summary:
            return None
        # With no agent, the next item is the user's, whatever is being checked.
        is_users_turn = not view.run.has_agent and records.count(State.QUEUED)
        for state in [State.QUEUED] if is_users_turn else _WORTH_WATCHING:
            found = [r for r in undecided or records.listed if r.state == state]
            if state == State.PROPOSED and records.awaits_bots_drafts:
                found = [r for r in found if not r.can_share_checkpoint]  # those are not due yet
            if found := [r for r in found if not (is_users_turn and r.id in view.deciding)]:
                return shown if any(shown is record for record in found) else found[0]
        return undecided[0] if undecided and view.run.narrowing else shown


def _is_proposed(view: View, item_id: str | None) -> bool:
    record = view.records[item_id] if item_id else None
    return record is not None and record.state == State.PROPOSED and not record.user_is


def listed_by(view: View, narrowing: str) -> list[Record]:
    """The items that match, in order, with those that share a checkpoint together."""
    records, listed = view.records, view.records.listed
    order = {r.id: records[r.lead].position + 0.5 for r in records.led if r.lead}
    order |= {key: shared[0].record.position for key, shared in view.declined.items()}
    if order:
        listed = sorted(listed, key=lambda r: order.get(r.id, r.position))
    is_wanted = matcher(narrowing)
    return [record for record in listed if is_wanted(record.item)] if narrowing else listed


def first_match(view: View, narrowing: str) -> Record | None:
    """One that is ready if there is one, and failing that one that is undecided."""
    return min(
        listed_by(view, narrowing),
        key=lambda r: ((r.lead or r.id) not in view.needing_user, r.state not in UNDECIDED),
        default=None,
    )
