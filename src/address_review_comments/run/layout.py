"""How the drafts lie on each other: each one replayed on the base and on those before it.

A stored change never depends on this, so skipping a draft and undoing that restores the others.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from address_review_comments.git.runner import Git
from address_review_comments.git.trees import Overlap, replay, tree_of
from address_review_comments.model.record import Record
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run


class Layer(NamedTuple):
    """All that a layout depends on, of one draft."""

    item_id: str
    old: str
    new: str
    has_failed_check: bool


class Placed(NamedTuple):
    """A draft's change, as the trees beneath it and with it."""

    old: str
    new: str
    # As `new`, but without the drafts that fail the check, which would make this one fail too.
    to_check: str


@dataclass(frozen=True)
class Layout:
    base: str
    layers: tuple[Layer, ...]
    # By item. A change that no longer applies is missing.
    placed: Mapping[str, Placed]
    # The tree with every draft.
    top: str

    def still_right_for(self, run: Run, records: Records) -> set[str]:
        """The items beneath which nothing has changed since this was worked out."""
        found = set()
        if run.base.commit == self.base:
            for then, now in zip(self.layers, layers_of(records), strict=False):
                if then[:3] == now[:3]:
                    found.add(now.item_id)
                if then != now:
                    break
        return found


def layers_of(records: Records) -> tuple[Layer, ...]:
    return tuple(
        Layer(each.id, each.change.old, each.change.new, bool(each.check and each.check.has_failed))
        for each in records.stacked
        if each.change
    )


def layout_of(git: Git, run: Run, records: Records) -> Layout:
    return _lay_out(git, run.base.commit, layers_of(records))


def needs_check(run: Run, record: Record, placed: Placed | None) -> bool:
    """Whether the run's check has yet to run on the record's change as it lies now."""
    if not run.options.check or placed is None or placed.old == placed.new or record.patch:
        return False
    check = record.check
    return check is None or (check.command, check.tree) != (run.options.check, placed.to_check)


@lru_cache(maxsize=4)
def _lay_out(git: Git, base: str, layers: tuple[Layer, ...]) -> Layout:
    top = passing = tree_of(git, base)
    placed = {}
    for layer in layers:
        try:
            new = to_check = replay(git, layer.old, layer.new, onto=top)
        except Overlap:
            continue
        with suppress(Overlap):
            to_check = replay(git, top, new, onto=passing)
            passing = passing if layer.has_failed_check else to_check
        placed[layer.item_id], top = Placed(top, new, to_check), new
    return Layout(base, layers, placed, top)
