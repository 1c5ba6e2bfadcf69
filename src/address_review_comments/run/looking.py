"""Reading GitHub again during a run: the head, the threads, what has arrived, and CI."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.authored import fetch_commits
from address_review_comments.github.checks import Checks
from address_review_comments.github.client import GitHub
from address_review_comments.github.fetch import fetch_review
from address_review_comments.github.merging import read_known_overview, read_merge_options
from address_review_comments.github.paging import both
from address_review_comments.github.reports import read_overview
from address_review_comments.model import events, run_events
from address_review_comments.model.groups import Happened
from address_review_comments.model.merging import MergeFacts
from address_review_comments.model.record import DONE, NOT_TAKEN_UP, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Review, ReviewThread
from address_review_comments.run.base import move_base, true_head
from address_review_comments.run.context import Context
from address_review_comments.run.draft.updates import needed_update
from address_review_comments.run.fetch import failing_checks
from address_review_comments.run.fetch.artifacts import listed_threads, screened, write_response
from address_review_comments.run.last_look import compare_with_run
from address_review_comments.run.live import Live
from address_review_comments.run.news import news_for
from address_review_comments.run.reconcile import arriving
from address_review_comments.run.replay import replay_drafts
from address_review_comments.run.rounds import note_rounds, repeats_declined
from address_review_comments.run.tasks import JobQueue
from address_review_comments.triage.items import work_items

_LAST_LOOK_SECONDS = 15


class Looking:
    def __init__(self, context: Context, live: Live, github: GitHub, bots: list[str]) -> None:
        self._context, self._store, self._live = context, context.store, live
        self._github, self._bots = github, bots
        # As it was last read.
        self.review: Review | None = None
        self._reading, self._looking_at_ci = asyncio.Lock(), asyncio.Lock()
        # What the user has asked for that needs the network, so that no other command waits for it.
        self.errands = JobQueue(live.updates)

    async def work(self) -> None:
        """Look whenever everything has been decided or sent, or the user wants to send."""
        store, live = self._store, self._live

        def is_due() -> bool:
            return not live.sending and (live.is_sending_wanted or not store.records.remaining)

        while await live.updates.until(is_due):
            stood = self._standing()
            await both(self.look_again(), self.look_at_ci())
            await live.updates.until(partial(self._is_outdated, stood))

    async def read(self, *, is_sending: bool = False) -> Review:
        """Read the pull request, and bring the run's head and items in line with it."""
        store, run = self._store, self._store.run
        async with self._reading:
            before = store.records
            number = run.pull_request.number
            review = await fetch_review(self._github, run.repository, number, self._bots)
            await in_thread(self._take_in, review, before, is_sending)
            self.review = review
            look = await in_thread(compare_with_run, review, store.run, before, store.records)
            self._live.last_look = look
        return review

    async def look_again(self) -> None:
        """As `read`, but a failure is only noted."""
        try:
            self._require_no_pause()
            async with asyncio.timeout(_LAST_LOOK_SECONDS):
                await self.read()
        except (Problem, TimeoutError) as error:
            why = error.cause if isinstance(error, Problem) else "GitHub took too long."
            failure = f"The pull request was not checked for new comments. {why}"
            self._live.last_look = replace(self._live.last_look, failure=failure)

    async def look_at_ci(self) -> None:
        """List the failing checks. One that cannot be read shows as that in the summary."""
        live, run = self._live, self._store.run
        with_causes = not live.is_ending and run.is_open
        try:
            self._require_no_pause()
            async with self._looking_at_ci:
                async with asyncio.timeout(None if with_causes else _LAST_LOOK_SECONDS):
                    ci = await failing_checks.read_ci(
                        self._github, run, live.ci, with_causes=with_causes
                    )
                    # Only now: once the checks are seen to be over, nothing looks again.
                    await self.read_merge_facts()
                if with_causes:
                    await in_thread(self._list_failures, ci)
                live.ci = ci
        except (Problem, TimeoutError):
            known = live.ci.checks or Checks("", [], "GitHub did not answer.")
            live.ci = replace(live.ci, checks=replace(known, is_cut_off=True))

    async def note_restart(self, workflow_run: int) -> None:
        async with self._looking_at_ci:  # or a look that is under way would forget it
            self._live.ci = self._live.ci.with_restarted(workflow_run)

    async def read_merge_facts(self) -> MergeFacts:
        run = self._store.run
        overview = await read_overview(self._github, run.repository, run.pull_request.number)
        self._live.merge_facts = overview.facts
        return overview.facts

    async def look_for_merge(self) -> None:
        """Read all that the offer to merge depends on. After a failure there is no offer."""
        live, run = self._live, self._store.run
        try:
            options = read_merge_options(self._github, run.repository, run.pull_request.number)
            _, found = await both(both(self.read(), self.look_at_ci()), options)
            where = run.repository, run.pull_request.number, self._store.run.base.head
            async with self._looking_at_ci:  # or a slow answer could replace a later one
                live.merge_facts = (await read_known_overview(self._github, *where)).facts
            live.merge_options = found
        except Problem as problem:
            live.merge_options = str(problem)

    async def take_arrivals(self) -> None:
        look = self._live.last_look
        self._live.last_look = replace(look, arrivals=(), information=())
        work, information = list(look.arrivals), list(look.information)
        if self._live.is_watching:  # or two programs could answer each other for ever
            information += [item for item in work if _is_bots_answer(item)]
            work = [item for item in work if not _is_bots_answer(item)]
        await in_thread(self._rewrite_artifacts)
        await in_thread(self._add, [*work, *information], {i.id for i in work}, State.INFORMATION)
        await in_thread(self._store.apply_all, repeats_declined)
        if self.review:
            await in_thread(note_rounds, self._context.git, self._store, self.review)

    def _is_outdated(self, stood: object) -> bool:
        return self._standing() != stood

    def _standing(self) -> object:
        records, head, live = self._store.records, self._store.run.base.head, self._live
        sent = records.count(State.POSTED, State.RESOLVED)
        return head, sent, records.remaining > 0, live.is_sending_wanted, live.asked

    def _require_no_pause(self) -> None:
        hold = self._live.hold
        if hold and hold.until and not hold.is_over:
            raise Problem("GitHub has asked for a pause.", "Wait for it to end.")

    def _list_failures(self, ci: failing_checks.CiFacts) -> None:
        store, work = self._store, list[str]()
        items = failing_checks.new_failures(ci, store.run, store.records)
        if self._live.is_watching and store.run.has_agent:
            ids = {item.id for item in items}
            listed = [r.item for r in store.records.in_state(State.FAILING) if r.id not in ids]
            items += [item for item in listed if item.id in ci.causes]
            work, counts = failing_checks.to_draft(
                ci, store.run, store.records, [item.id for item in items]
            )
            store.apply_to_run(run_events.CheckDraftsCounted(counts))
        self._add(items, work, State.FAILING)
        store.apply_all(partial(failing_checks.no_longer_failing, ci))

    def _add(
        self, items: Sequence[ReviewThread], work: Collection[str], others: events.NotWork
    ) -> None:
        """Put items at the end of the list. Those that are not in `work` get the state `others`."""
        store = self._store

        def plan(records: Records) -> Happened:
            for position, item in enumerate(items, records.next_position):
                record = records.by_id.get(item.id)
                if record and record.is_listed and record.state not in DONE | NOT_TAKEN_UP:
                    continue  # the user has reopened it meanwhile
                if item.id in work:
                    yield from arriving(item, position, store.run)
                elif not record or record.item != item or not record.is_listed:
                    yield item.id, events.Arrived(item, position, others)

        # A record that gives way to a new one takes the id of its reply with it.
        known = (store.records.by_id.get(item.id) for item in items)
        if replies := [record.reply_id for record in known if record and record.reply_id]:
            store.apply_to_run(run_events.OwnCommentsNoted(tuple(replies)))
        store.apply_all(plan)

    def _take_in(self, review: Review, before: Records, is_sending: bool) -> None:
        """The commits come first, so that no line is ever counted in one that we lack."""
        context, store, pull = self._context, self._store, review.pull_request
        fetch_commits(context.git, store.run.repository, pull)
        run = store.run  # a Send may move the head from here on
        head = true_head(context.git, run, pull.head_sha)
        read = run_events.PullRequestRead(pull, review.has_pending_review)

        def plan(records: Records) -> Happened:
            # An item that arrived while this was being read need not be in it.
            happened = news_for(review, store.run, records, is_sending=is_sending)
            return [each for each in happened if each[0] in before.by_id]

        with context.locked("lines"):
            store.apply_to_run(read)
            store.apply_all(plan)
        if head != run.base.head:
            move_base(context, head)
        replay_drafts(context)
        note_rounds(context.git, store, review)
        if not (is_sending or self._live.is_ending):
            store.apply_unless_moved(before, needed_update(context, review, store.records))

    def _rewrite_artifacts(self) -> None:
        if review := self.review:
            run = self._store.run
            with_own = run.options.author_comments
            threads = listed_threads(review, work_items(review, author_comments=with_own), with_own)
            write_response(Path(run.artifacts), *screened(review, threads))


def _is_bots_answer(item: ReviewThread) -> bool:
    return item.comments[-1].author_is_bot and any(each.had_footer for each in item.comments)
