"""Going on from wherever the last process stopped. The caller holds the pull request's lock."""

from address_review_comments.git.refs import restore_refs
from address_review_comments.git.trees import missing_objects
from address_review_comments.model import events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import State
from address_review_comments.model.records import Records
from address_review_comments.run.context import Context
from address_review_comments.run.decide.code_edits import finish_editing
from address_review_comments.run.replay import replay_drafts


def recover(context: Context) -> None:
    store = context.store
    _forget_missing_changes(context)
    for record in store.records:
        if record.editing:
            finish_editing(context, record.id)
        elif record.user_is:
            store.apply(record.id, events.UserBusy(None))

    def plan(records: Records) -> Happened:
        for record in records:
            # A host's agent lives on without us, and may still be at work.
            if record.turn and (record.turn.worker or not store.run.host):
                yield record.id, events.TurnDropped()
            elif not record.is_consistent:
                yield record.id, events.DraftOutdated("Its draft is missing from the journal.")
            elif record.state == State.STALLED:
                yield record.id, events.Requeued()
            elif record.state == State.UNRESOLVED and not record.item.is_resolved:
                yield record.id, events.Reopened()
            elif record.state == State.PROPOSED and record.check and record.check.not_checked:
                yield record.id, events.CheckWanted()

    store.apply_all(plan)
    replay_drafts(context)


def _forget_missing_changes(context: Context) -> None:
    """Their refs have been deleted, or the clone in which they were made is gone."""
    store = context.store
    everything = store.records.by_id.values()
    changes = [c for r in everything for c in (r.change, r.committed, r.patch) if c]
    missing = missing_objects(context.git, {tree for c in changes for tree in (c.old, c.new)})
    unsent = (r.change for r in store.records if r.change)
    restore_refs(context.git, store.key, unsent)
    if missing:
        gone = events.ObjectsLost(frozenset(missing))
        store.apply_all(lambda records: [(item_id, gone) for item_id in records.by_id])
