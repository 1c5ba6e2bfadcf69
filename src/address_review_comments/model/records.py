"""All of a run's records at one moment."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from itertools import chain

from address_review_comments.model.record import UNDECIDED, Record, State

Test = Callable[[Record], object]


class Records:
    """Never changed, so any thread may read it. Iterating gives the listed ones, in order."""

    def __init__(
        self, by_id: Mapping[str, Record], found: Mapping[Test, set[str]] | None = None
    ) -> None:
        self.by_id, self._found = by_id, dict(found or {})
        self.listed = sorted((r for r in by_id.values() if r.is_listed), key=lambda r: r.position)
        # The drafts with a change, in the order in which they lie on each other.
        self.stacked = sorted(
            self.those(_is_stacked),
            key=lambda record: record.change.made_at if record.change else 0,
        )
        self.opening_code = self.those(_is_opening_code)
        # Those that another item's draft answers.
        self.led = self.those(_is_led)
        self._by_state: dict[State, list[Record]] = {state: [] for state in State}
        for record in self.listed:
            self._by_state[record.state].append(record)

    def __getitem__(self, item_id: str) -> Record:
        return self.by_id[item_id]

    def __iter__(self) -> Iterator[Record]:
        return iter(self.listed)

    def replacing(self, changed: Collection[Record]) -> "Records":
        """These records, with the changed ones put in."""
        new = {record.id: record for record in changed}
        found = {
            test: (ids - new.keys()) | {r.id for r in changed if r.is_listed and test(r)}
            for test, ids in self._found.copy().items()
        }
        return Records({**self.by_id, **new}, found)

    def those(self, test: Test) -> list[Record]:
        """The listed ones that pass `test`, in order. It is for finding a few among thousands.

        A record is tested once, and again when it changes. So `test` must be a module's function
        that reads nothing but the record.
        """
        if test not in self._found:
            self._found[test] = {record.id for record in self.listed if test(record)}
        return sorted((self[key] for key in self._found[test]), key=lambda r: (r.position, r.id))

    def in_state(self, *states: State) -> list[Record]:
        """The listed ones, state by state."""
        return list(chain.from_iterable(self._by_state[state] for state in states))

    def members_of(self, lead: str) -> list[Record]:
        """The other items that its draft answers."""
        return [record for record in self.led if record.lead == lead]

    def group_of(self, record: Record) -> list[Record]:
        """The items that share its draft, the lead first."""
        lead = self[record.lead] if record.lead else record
        return [lead, *self.members_of(lead.id)]

    def count(self, *states: State) -> int:
        return sum(len(self._by_state[state]) for state in states)

    @cached_property
    def awaits_bots_drafts(self) -> bool:
        """Whether more may still join the checkpoint that declined findings share."""
        return bool(self.those(_is_undrafted_finding))

    @property
    def next_position(self) -> int:
        """For a new item, at the end of the list."""
        return max((record.position for record in self.by_id.values()), default=0) + 1

    @property
    def remaining(self) -> int:
        return self.count(*UNDECIDED)


def is_update(record: Record) -> bool:
    return record.item.kind == "update"


def _is_stacked(record: Record) -> bool:
    return record.is_stacked


def _is_opening_code(record: Record) -> bool:
    return record.user_is == "opening the code"


def _is_led(record: Record) -> bool:
    return record.lead is not None


def _is_undrafted_finding(record: Record) -> bool:
    is_coming = record.state in (State.QUEUED, State.DRAFTING) and not record.draft
    return is_coming and record.item.is_by_bots
