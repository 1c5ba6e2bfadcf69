"""The user's own hand in a change: `v` opens its code, and `d` leaves files out of it."""

from collections.abc import Collection
from dataclasses import replace

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.refs import keep_change
from address_review_comments.git.trees import with_paths_from
from address_review_comments.launcher.editor import open_in_editor
from address_review_comments.model import events
from address_review_comments.model.change import Change, Start
from address_review_comments.model.record import Decision, Record
from address_review_comments.run.context import Context
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.decide.plans import draft_by_hand
from address_review_comments.run.draft.turns import change_after, start_turn
from address_review_comments.run.live import Live
from address_review_comments.workspace.workspace import Workspace


async def open_code_when_asked(context: Context, live: Live) -> None:
    store = context.store

    def ready() -> Record | None:
        asked = store.records.opening_code if store.run.may_run else ()
        return next((record for record in asked if not record.turn), None)

    while record := await live.updates.until(ready):
        place, lines = live.places.get(record.id), record.item.lines
        files = shown.files if (shown := live.checkpoints.get(record.id)) else []
        update = record.change and record.change.update
        paths = [*(file.path for file in files), *(update.paths if update else ())]
        path = record.item.path or next(iter(paths), "")
        where = (place.path, place.first) if place else (path, lines[0] if lines else None)
        try:
            workspace = context.pool.reserve(_holder(context))
            start = await start_turn(context, workspace, record.id)
            await in_thread(store.apply, record.id, events.EditorOpened(start))
            await in_thread(_edit, context, workspace, *where)
        except Problem as problem:
            await in_thread(store.apply, record.id, events.Noted(str(problem)))
        await in_thread(finish_editing, context, record.id)


def finish_editing(context: Context, item_id: str) -> None:
    """What the user has saved joins the change. An item with no draft gets one by hand."""
    store, happened = context.store, list[events.RecordEvent]()
    try:
        if start := store[item_id].editing:
            files = context.pool.reserve(_holder(context)).read()
            happened = _after_edit(context, store[item_id], start, files)
    except Problem as problem:
        happened = [events.Noted(f"Your edits could not be read. {problem}")]
    store.apply(item_id, *happened, events.UserBusy(None))
    context.pool.release(_holder(context))


def leave_out(context: Context, shown: Checkpoint, paths: Collection[str]) -> None:
    store, record, placed = context.store, shown.record, shown.placed
    if store[record.id] != record or placed is None or record.change is None:
        return
    unapplied = [each.record.id for each in shown.group if each.record.item.path in paths]
    if shown.draft.source == "suggestion" and shown.members and unapplied:
        # Their items must not be resolved with the others, whose change is made anew.
        skips = [(key, events.Decided(Decision("skip"))) for key in unapplied]
        store.apply_all(lambda _: [(record.id, events.SuggestionWanted("together")), *skips])
        return
    start = Start(placed.new, replace(record.change, old=placed.old, new=placed.new))
    update = record.change.update
    files = with_paths_from(context.git, placed.new, update.merged if update else placed.old, paths)
    store.apply(record.id, *_after_edit(context, record, start, files))


def _after_edit(
    context: Context, record: Record, start: Start, files: str
) -> list[events.RecordEvent]:
    if files == start.files:
        return []
    run = context.store.run
    draft = record.draft or draft_by_hand(run, record)
    change = change_after(context, start, files, draft.proposal.commit_message)
    edit = Change(start.files, files)
    edit = keep_change(context.git, run.key, run.base.commit, edit, "Edits by hand")
    edited = events.CodeEdited(change, edit)
    return [edited] if record.draft else [edited, events.Drafted(draft, change)]


def _edit(context: Context, workspace: Workspace, path: str, line: int | None) -> None:
    file = (workspace.path / path).resolve()
    if not file.is_relative_to(workspace.path.resolve()):
        raise Problem(f"{path} leads out of the repository.", "Open it yourself.")
    with context.git.lend_terminal():
        open_in_editor(file, line, folder=workspace.path)


def _holder(context: Context) -> str:
    return f"{context.store.key} editor"
