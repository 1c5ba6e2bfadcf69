"""What starts each write: the user's key, or for Send with `--push-first` a timer."""

import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer
from address_review_comments.model.record import State
from address_review_comments.publish.merge import merge
from address_review_comments.publish.send import Outdated, Sender
from address_review_comments.run.build.outgoing import Answer, Outgoing, without_push
from address_review_comments.run.live import Approval
from address_review_comments.run.view import current_outgoing


class Publisher:
    def __init__(self, sender: Sender) -> None:
        self._sender, self._live, self._store = sender, sender.live, sender.context.store
        # The approvals for which the timer has called Send. After a failure they wait for `p`.
        self._timed: set[Approval] = set()
        self._is_settling = bool(
            self._store.run.own_review or self._store.records.count(State.SENDING)
        )

    @property
    def is_idle(self) -> bool:
        return not (self._is_called or self._is_settling)

    @property
    def _is_called(self) -> bool:
        live = self._live
        return bool(live.sending or live.asking or live.merging or live.rerunning)

    async def work(self) -> None:
        live = self._live
        if self._is_settling:
            await self._settle()
        while True:
            await self._until_called()
            if shown := live.sending:
                await self._send(shown)
            elif live.asking:
                await self._request_reviews()
            elif live.merging:
                await self._tell("Merging…", merge(self._sender, *live.merging))
                live.merging = None
            elif live.rerunning:
                await self._tell("Asking GitHub to run the check again…", self._rerun())
                live.rerunning = ()

    async def _until_called(self) -> None:
        live = self._live
        while not self._is_called:
            ready = self._ready_for_timer()
            due = (
                tuple(each for each in ready.answers if self._seconds_left(each) <= 0)
                if ready
                else ()
            )
            if ready and due:
                self._timed |= {live.approvals[each.record.id] for each in due}
                live.sending = replace(ready, answers=due)
                return
            seconds = min(map(self._seconds_left, ready.answers if ready else ()), default=None)
            await live.updates.changed(seconds)

    def _ready_for_timer(self) -> Outgoing | None:
        """Only what was approved in this process, exactly as it was shown."""
        run, live = self._store.run, self._live
        if run.options.one_review or live.is_ending or live.is_sending_wanted:
            return None
        if (outgoing := current_outgoing(run, self._store.records, live)) is None:
            return None
        ready = without_push(outgoing, run)
        return replace(ready, answers=tuple(filter(self._is_approved_here, ready.answers)))

    def _is_approved_here(self, answer: Answer) -> bool:
        approval = self._live.approvals.get(answer.record.id)
        if approval is None or approval in self._timed or answer.record.state != State.APPROVED:
            return False
        return (approval.reply, approval.resolves) == (answer.reply, answer.record.resolves)

    def _seconds_left(self, answer: Answer) -> float:
        approved_at = self._live.approvals[answer.record.id].at
        return approved_at + self._store.run.options.undo_seconds - time.monotonic()

    async def _send(self, shown: Outgoing) -> None:
        live, news, is_outdated = self._live, None, False
        try:
            await self._sender.send(shown)
        except Problem as problem:
            news, is_outdated = str(problem), isinstance(problem, Outdated)
        await self._settle()
        if live.hold and live.hold.until is None:  # nothing waits for the network any more
            self._sender.pacer.go_on()
        if is_outdated and shown.inputs is None:  # the timer goes on with the others
            self._timed -= {live.approvals[each.record.id] for each in shown.answers}
            news = None
        elif is_outdated:
            live.outdated_sends += 1
        live.send_news, live.sending = news, None

    async def _settle(self) -> None:
        # If GitHub cannot be read, the items stay taken, and the next Send looks again.
        with suppress(Problem):
            await self._sender.settle()
        self._is_settling = False
        self._live.updates.notify()

    async def _request_reviews(self) -> None:
        live, people = self._live, dict(self._live.asking)
        request = partial(self._sender.writes.request_each_review, people)
        try:
            failures = await self._sender.pacer.write_harmless(request)
        except Problem as problem:
            failures = dict.fromkeys(people, problem)
        asked = [login for login, failure in failures.items() if failure is None]
        live.asked = tuple(dict.fromkeys((*live.asked, *asked)))
        refusals = [f"{login} was not asked. {why}" for login, why in failures.items() if why]
        live.send_news = " ".join(refusals) or None
        live.asking = tuple(each for each in live.asking if each[0] not in people)

    async def _rerun(self) -> None:
        """Each request is sent once, since a second would use CI's time again."""
        sender = self._sender
        try:
            for workflow_run in self._live.rerunning:
                await sender.pacer.write(partial(sender.writes.rerun_failed_jobs, workflow_run))
                await sender.looking.note_restart(workflow_run)
        except Problem as problem:
            verdict = "may not run" if isinstance(problem, NoAnswer) else "was not run"
            hint = "That needs write access, and every job of its workflow to have finished."
            raise Problem(f"The check {verdict} again. {problem.cause}", hint) from None
        finally:
            await sender.looking.look_at_ci()

    async def _tell(self, doing: str, work: Awaitable[None]) -> None:
        self._live.send_news = doing
        try:
            await work
            self._live.send_news = None
        except Problem as problem:
            self._live.send_news = str(problem)
