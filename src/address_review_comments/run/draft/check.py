"""`--check`: the user's own command, run in a workspace on each change.

A host's tool call may end before the check does. It starts this module as a process of its own.
"""

import asyncio
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.journal.locks import hold, is_held
from address_review_comments.journal.store import Store
from address_review_comments.launcher.terminal import start_detached
from address_review_comments.model import events, run_events
from address_review_comments.model.record import CheckResult, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.layout import Layout, Placed, needs_check
from address_review_comments.run.replay import replay_drafts
from address_review_comments.settings import load_settings
from address_review_comments.workspace.workspace import Workspace

# After this many items in a row, the command is more likely at fault than the changes.
MOST_FAILURES = 3


def next_to_check(run: Run, records: Records, layout: Layout, busy: Collection[str]) -> str | None:
    """From the bottom, since a result decides what those above it are checked on."""
    right = layout.still_right_for(run, records) if run.options.check and run.may_run else ()
    for record in records.stacked:
        is_due = record.state in (State.CHECKING, State.APPROVED) and record.id not in busy
        if is_due and record.id in right and needs_check(run, record, layout.placed.get(record.id)):
            return record.id
    return None


async def check_tree(context: Context, workspace: Workspace, tree: str) -> CheckResult:
    run = context.store.run
    command = str(run.options.check)
    try:
        await context.prepare(workspace, run.base.commit, tree)
        ran = await workspace.check(context.recipe, command, run.options.check_timeout)
    except Problem as problem:
        return CheckResult(command, None, "", tree, not_checked=str(problem))
    return CheckResult(command, ran.status, ran.output, tree, ran.not_checked)


async def check_item(context: Context, workspace: Workspace, item_id: str) -> None:
    """Does nothing if the item needs no check."""
    placed = (await in_thread(replay_drafts, context)).placed.get(item_id)
    record = context.store[item_id]
    is_due = record.state in (State.CHECKING, State.APPROVED)
    run = context.store.run
    if placed and is_due and run.may_run and needs_check(run, record, placed):
        result = await check_tree(context, workspace, placed.to_check)
        await in_thread(_record, context, item_id, placed, result)


def is_check_process_running(store: Store) -> bool:
    return is_held(_lock(store))


def start_check_process(store: Store) -> None:
    start_detached([sys.executable, "-P", "-m", __name__, store.key], Path(store.run.checkout))


def _record(context: Context, item_id: str, placed: Placed, result: CheckResult) -> None:
    store = context.store
    store.refresh()
    if replay_drafts(context).placed.get(item_id) != placed:
        return  # it ran on what has changed since
    run, records = store.snapshot()
    record = records[item_id]
    if record.state not in (State.CHECKING, State.APPROVED):
        return
    is_first = record.state == State.CHECKING and not (record.check and record.check.has_passed)
    send_back = is_first and placed.to_check == placed.new and _is_for_agent(run, record, result)
    # An item's failure counts once. An agent that then changes nothing brings no second check.
    if is_first and (record.may_send_check_back or result.has_passed):
        store.apply_to_run(run_events.CheckCounted(result.has_failed))
    store.apply_unless_moved(records, [(item_id, events.Checked(result, send_back))])


def _is_for_agent(run: Run, record: Record, result: CheckResult) -> bool:
    is_by_hand = record.draft is not None and record.draft.source == "person"
    may_send = run.has_agent and record.may_send_check_back and not is_by_hand
    has_status = result.has_failed and result.status is not None
    return has_status and may_send and run.failed_checks < MOST_FAILURES


def _lock(store: Store) -> str:
    return f"check {store.key}"


async def _check_all(store: Store) -> None:
    git = Git(Path(store.run.checkout))
    setup = load_settings(git.root, repository=store.run.repository).worktree_setup
    context = Context(git, store, setup)
    with context.pool.lease() as workspace:
        while key := next_to_check(store.run, store.records, replay_drafts(context), ()):
            await check_item(context, workspace, key)


if __name__ == "__main__":
    _store = Store(sys.argv[1])
    with suppress(Problem), hold(_lock(_store), Problem("Another process is checking.", "")):
        asyncio.run(_check_all(_store))
