"""All of a run's records at one moment."""

from collections.abc import Iterator, Mapping
from itertools import chain

from address_review_comments.model.record import UNDECIDED, Record, State


class Records:
    """Never changed, so any thread may read it. Iterating gives the listed ones, in order."""

    def __init__(self, by_id: Mapping[str, Record]) -> None:
        self.by_id = by_id
        self.listed = sorted((r for r in by_id.values() if r.is_listed), key=lambda r: r.position)
        # The drafts with a change, in the order in which they lie on each other.
        self.stacked = sorted(
            (record for record in self.listed if record.change and record.is_stacked),
            key=lambda record: record.change.made_at if record.change else 0,
        )
        self.opening_code = [r for r in self.listed if r.user_is == "opening the code"]
        self._led = [record for record in self.listed if record.lead]
        self._by_state: dict[State, list[Record]] = {state: [] for state in State}
        for record in self.listed:
            self._by_state[record.state].append(record)

    def __getitem__(self, item_id: str) -> Record:
        return self.by_id[item_id]

    def __iter__(self) -> Iterator[Record]:
        return iter(self.listed)

    def in_state(self, *states: State) -> list[Record]:
        """The listed ones, state by state."""
        return list(chain.from_iterable(self._by_state[state] for state in states))

    def members_of(self, lead: str) -> list[Record]:
        """The other items that its draft answers."""
        return [record for record in self._led if record.lead == lead]

    def group_of(self, record: Record) -> list[Record]:
        """The items that share its draft, the lead first."""
        lead = self[record.lead] if record.lead else record
        return [lead, *self.members_of(lead.id)]

    def count(self, *states: State) -> int:
        return sum(len(self._by_state[state]) for state in states)

    @property
    def remaining(self) -> int:
        return self.count(*UNDECIDED)
