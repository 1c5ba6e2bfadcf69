"""Keeping the layout of the drafts up to date, and a checkpoint ready for each of them."""

from collections.abc import Iterator

from address_review_comments.blocking import in_thread
from address_review_comments.model.record import Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.decide.checkpoint import Checkpoint, build_checkpoint
from address_review_comments.run.layout import Layout, needs_check
from address_review_comments.run.live import Live
from address_review_comments.run.replay import replay_drafts


def open_checkpoints(run: Run, records: Records, live: Live) -> dict[str, Checkpoint]:
    """Those that the user can decide on now.

    With no check, one stays open while it is replayed: it comes back if its diff then differs.
    """
    layout, found = live.layout, {}
    checked = layout.still_right_for(run, records) if layout and run.options.check else ()
    for record in _at_checkpoint(records):
        built = live.checkpoints.get(record.id)
        if not (layout and built and _is_for(built, record, records)):
            continue
        is_checked = record.id in checked and layout.placed.get(record.id) == built.placed
        if is_checked or not (run.options.check and record.change):
            found[record.id] = built
    return found


async def keep_checkpoints(context: Context, live: Live) -> None:
    store, built_for = context.store, object()
    while True:
        run, records = store.run, store.records
        layout = await in_thread(replay_drafts, context)
        if layout is not live.layout:
            live.layout = layout
        # All that a checkpoint shows of the run.
        terms = run.obstacle_to_changes, run.options, run.failed_checks
        is_outdated, built_for = terms != built_for, terms
        built = {k: c for k, c in live.checkpoints.items() if records[k].state == State.PROPOSED}
        for record in _at_checkpoint(records):
            if is_outdated or not _is_current(built.get(record.id), record, records, layout):
                placed = layout.placed.get(record.id)
                if store.records is not records and not is_outdated:
                    break  # start again from what is true now
                if not needs_check(run, record, placed) and (placed or not _must_be_placed(record)):
                    built[record.id] = await in_thread(_build, context, record, records, layout)
                    live.checkpoints = dict(built)
        await live.updates.until(lambda: store.records is not records or store.run is not run)  # noqa: B023


def _at_checkpoint(records: Records) -> Iterator[Record]:
    for record in records.in_state(State.PROPOSED):
        if not record.user_is and all(each.draft for each in records.members_of(record.id)):
            yield record


def _must_be_placed(record: Record) -> bool:
    return record.change is not None and record.patch is None


def _is_for(built: Checkpoint, record: Record, records: Records) -> bool:
    return [each.record for each in built.group] == records.group_of(record)


def _is_current(built: Checkpoint | None, record: Record, records: Records, layout: Layout) -> bool:
    placed = layout.placed.get(record.id)
    return built is not None and built.placed == placed and _is_for(built, record, records)


def _build(context: Context, record: Record, records: Records, layout: Layout) -> Checkpoint:
    members, placed = records.members_of(record.id), layout.placed.get(record.id)
    checkpoint = build_checkpoint(context, record, members, placed)
    # These are cached, and for a long diff too slow for the thread that draws.
    _ = [(file.added, file.removed) for file in checkpoint.files]
    return checkpoint
