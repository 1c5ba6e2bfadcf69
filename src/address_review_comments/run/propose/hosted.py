"""A run as a host's agent sees it: taking threads, and waiting for the user's decisions."""

import asyncio
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from address_review_comments.git.runner import Git
from address_review_comments.journal.activity import pull_request_lock
from address_review_comments.journal.locks import is_held
from address_review_comments.journal.store import Store
from address_review_comments.journal.waiting import Undecided, wait_for_user
from address_review_comments.launcher.browser import bring_to_user
from address_review_comments.model import run_events
from address_review_comments.model.record import Record, State
from address_review_comments.program import NAME
from address_review_comments.run.context import Context
from address_review_comments.run.draft.brief import brief_for
from address_review_comments.run.draft.check import is_check_process_running, start_check_process
from address_review_comments.run.draft.prompts import proposing_command
from address_review_comments.run.propose.host_turns import hand_out, workspace_of
from address_review_comments.run.propose.results import ThreadForAgent, for_agent
from address_review_comments.settings import load_settings

T = TypeVar("T")

# A picker that has been launched gets this long to take its lock.
_LAUNCH_SECONDS = 20
# How far a call may overrun for its workspace. The strictest host allows ten seconds more.
_PREPARING_SECONDS = 7
_RESUME = f"/{NAME} resumes the run."

ABORTED_STEPS = [f"The user has aborted the run. Stop, and end your turn. /{NAME} resumes it."]


class StillPreparing(Exception):
    """The call must end, and the workspace is not ready. Work on it goes on between calls."""


class Hosted:
    """One tool call's view of the run. `deadline`, on the monotonic clock, is when it must end."""

    def __init__(self, store: Store, deadline: float) -> None:
        self._deadline, self._loop = deadline, asyncio.get_running_loop()
        self.store, git = store, Git(Path(store.run.checkout))
        self._settings = load_settings(git.root, repository=store.run.repository)
        self.context = Context(git, store, self._settings.worktree_setup)
        self._check_started_at = -math.inf

    @property
    def has_picker(self) -> bool:
        return is_held(pull_request_lock(self.store.key))

    @property
    def workspace(self) -> str:
        return str(workspace_of(self.context).path)

    def is_aborted(self) -> bool:
        """Whether the user has aborted, or the picker was killed: it is "open" and has no lock."""
        has_picker = self.has_picker
        self.store.refresh()
        picker = self.store.run.picker
        return picker == "aborted" or (picker == "open" and not has_picker and not self.has_picker)

    def current(self) -> Record | None:
        """The thread that the agent has, after handing it the next one if it has none.

        Call it from a thread. A first copy or `worktree_setup` can take minutes, so that work has
        a thread of its own, which outlasts the call. The next call waits for its lock.
        """
        work = asyncio.to_thread(hand_out, self.context)
        seconds = max(self._deadline - time.monotonic(), 0) + _PREPARING_SECONDS
        try:
            record = asyncio.run_coroutine_threadsafe(work, self._loop).result(seconds)
        except TimeoutError:
            raise StillPreparing from None
        self.keep_check_running()
        return record

    def keep_check_running(self) -> None:
        """Start a process for the user's check if one is due. An open picker runs it itself."""
        is_due = time.monotonic() > self._check_started_at + _LAUNCH_SECONDS / 4
        is_due = is_due and self.store.run.may_run and self.store.records.count(State.CHECKING) > 0
        if is_due and not (self.has_picker or is_check_process_running(self.store)):
            self._check_started_at = time.monotonic()
            start_check_process(self.store)

    def for_agent(self, record: Record | None) -> ThreadForAgent | None:
        run, records = self.store.snapshot()
        return for_agent(brief_for(self.context.git, run, records, record)) if record else None

    def bring_picker(self) -> None:
        if self.has_picker or abs(time.time() - self.store.run.launched_at) < _LAUNCH_SECONDS:
            return
        if bring_to_user(["attach"], self.context.git.root, self._settings.terminal):
            self.store.apply_to_run(run_events.PickerLaunched(time.time()))

    async def wait(self, look: Callable[[], T | None], *, is_new: bool) -> T | Undecided:
        if is_new and not self.is_aborted():
            await asyncio.to_thread(self.bring_picker)
        if self.store.run.waiting_since is None:
            self.restart_clock()
        found = await wait_for_user(
            look,
            self._deadline - time.monotonic(),
            is_on_screen=lambda: self.has_picker or self.store.records.count(State.CHECKING) > 0,
            asked_at=self.store.run.waiting_since or 0,
            is_first_call=is_new,
        )
        if isinstance(found, Undecided) and found.is_overdue:
            self.store.apply_to_run(run_events.WaitingSince(None))
        return found

    def restart_clock(self) -> None:
        self.store.apply_to_run(run_events.WaitingSince(time.time()))

    def steps_while(self, undecided: Undecided, call: str) -> list[str]:
        return undecided.steps(self.context.git.root, go_on=f"Call {call}.", resume=_RESUME)

    def steps_while_preparing(self, call: str) -> list[str]:
        return [f"Your workspace is still being prepared. Change nothing, and call {call}."]

    def where_to_work(self) -> list[str]:
        workspace = workspace_of(self.context)
        return [
            f"Read, edit and test only in `workspace`, {workspace.path}, by absolute paths. It has "
            "the pull request's code; the folder that you were started in is the user's, and "
            f"nothing there counts. Begin each shell command with: {workspace.shell_prefix()}",
            *self.store.run.workspace_notes,
        ]

    def steps_for(self, record: Record | None) -> list[str]:
        if record is not None:
            return [
                f"Address next_thread ({record.id}), by the rules.",
                *self.where_to_work(),
                "Then call github_review_checkpoint with your proposal, and wait for its answer. "
                f"With no such tool, run: {proposing_command(record)}",
            ]
        if self.store.records.remaining:
            return [
                "The next thread needs the user first. Call start_review_workflow to wait for it."
            ]
        return [
            "Every thread is decided. End your turn with a short summary. Do not push, and do not "
            "say that anything is posted or pushed: the user sends it all from the picker."
        ]
