"""`start_review_workflow`: starts or resumes a run for a host's agent."""

import asyncio
import time
from contextlib import ExitStack
from pathlib import Path

from address_review_comments.errors import NothingToDo, Problem
from address_review_comments.git.runner import Git
from address_review_comments.github.finding import settings_here
from address_review_comments.journal.activity import checkout_of_workspace, pull_request_lock
from address_review_comments.journal.locks import hold, is_held
from address_review_comments.journal.store import Store
from address_review_comments.journal.waiting import Undecided
from address_review_comments.model.record import UNSENT, Record, State
from address_review_comments.run.draft import prompts
from address_review_comments.run.open import (
    PENDING_REVIEW,
    Opening,
    run_asked_for,
    settings_for_run,
)
from address_review_comments.run.propose.host_roots import root_for
from address_review_comments.run.propose.host_turns import drop_needless_turns, join, with_the_user
from address_review_comments.run.propose.hosted import ABORTED_STEPS, Hosted, StillPreparing
from address_review_comments.run.propose.results import Started
from address_review_comments.settings import Settings

_CALL_AGAIN = "start_review_workflow again"


async def start_workflow(
    folder: Path, selector: str | None, author_comments: bool, host: str, seconds: float
) -> Started:
    deadline = time.monotonic() + seconds
    # A host's working folder follows its agent into the workspace.
    checkout = await asyncio.to_thread(checkout_of_workspace, folder)
    git = Git.find(checkout or folder)
    selector = (selector or "").strip() or None
    settings = settings_here(git, {"author_comments": author_comments or None}, selector)
    try:
        store = await _open(git, settings, selector, host)
    except NothingToDo as nothing:
        return Started(next_steps=[f"Tell the user, and end your turn: {nothing}"])
    store.note_tool_call()
    hosted = Hosted(store, deadline)
    if checkout is None:
        await asyncio.to_thread(join, hosted.context, host, root_for(host, git.root))
    await asyncio.to_thread(drop_needless_turns, hosted.context)
    try:
        record, steps = await _first_thread(hosted)
    except StillPreparing:
        record, steps = None, hosted.steps_while_preparing(_CALL_AGAIN)
    store.note_tool_call()
    run = store.run
    if not store.records.remaining and hosted.has_picker:
        steps.append("GitHub is read again once the user has quit the picker's last screen.")
    return Started(
        repository=run.repository.full_name,
        pull_request=run.pull_request.number,
        rules=prompts.rules(run, settings.reply_style),
        artifacts=sorted(map(str, Path(run.artifacts).glob("[!.]*"))),
        remaining=store.records.remaining,
        workspace=hosted.workspace,
        next_thread=hosted.for_agent(record),
        warnings=[*run.warnings, *([PENDING_REVIEW] if run.has_pending_review else [])],
        next_steps=steps,
    )


async def _open(git: Git, settings: Settings, selector: str | None, host: str) -> Store:
    busy = Problem("The run is still being started.", "Call again in a moment.")
    with ExitStack() as locks:
        await asyncio.to_thread(locks.enter_context, hold(f"start {git.root}", busy, patience=30))
        run = run_asked_for(git, settings, selector)
        if run and run.picker in ("open", "web") and is_held(pull_request_lock(run.key)):
            # Its records are the picker's to change, so it is resumed as it stands.
            return Store(run.key)
        settings = settings_for_run(git, settings, selector)
        arguments = " ".join(
            filter(None, [selector, "--author-comments" if settings.author_comments else ""])
        )
        return await Opening(git, settings, locks, host).open(selector, arguments, None)


async def _first_thread(hosted: Hosted) -> tuple[Record | None, list[str]]:
    def look() -> tuple[Record | None, list[str]] | None:
        if hosted.is_aborted():
            return None, ABORTED_STEPS
        if (record := hosted.current()) or not hosted.store.records.remaining:
            return record, hosted.steps_for(record)
        if record := with_the_user(hosted.store.records):
            return record, [
                f"Your proposal for next_thread ({record.id}) is with the user. Change "
                "nothing, and call github_review_checkpoint with thread_id alone to wait."
            ]
        return None

    found = await asyncio.to_thread(look)
    if found and hosted.store.records.count(State.PROPOSED, State.SCREENING, *UNSENT):
        await asyncio.to_thread(hosted.bring_picker)
    result = found or await hosted.wait(look, is_new=True)
    if isinstance(result, Undecided):
        return None, hosted.steps_while(result, _CALL_AGAIN)
    hosted.restart_clock()
    return result
