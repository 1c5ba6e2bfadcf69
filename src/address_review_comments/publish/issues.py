"""Opening a follow-up issue, exactly once."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import partial

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.github.failures import NoAnswer, RateLimited, Unreachable
from address_review_comments.github.writes import Posted, Writes, is_same_text
from address_review_comments.journal.store import Store
from address_review_comments.model import events
from address_review_comments.model.record import FollowUp, IssueRequest
from address_review_comments.publish.pacing import MOST_SENDS, Pacer


@dataclass(frozen=True)
class IssueSender:
    store: Store
    writes: Writes
    pacer: Pacer

    async def send(self, item_id: str, issue: FollowUp) -> None:
        """`issue` has its finished body."""
        labels, misses = await self._label_ids(item_id, issue), 0
        while not await self._has_arrived(item_id):
            repository_id, earlier = await self.pacer.read(self.writes.latest_issues)
            request = IssueRequest(issue.body, time.time(), tuple(each.id for each in earlier))
            if given_up := self.store[item_id].issue_request:
                request = replace(request, earlier_ids=given_up.earlier_ids)
            await in_thread(self.store.apply, item_id, events.IssueRequested(request))
            try:
                create = partial(self.writes.create_issue, repository_id, issue, labels)
                await self._record(item_id, await self.pacer.write(create))
            except (RateLimited, Unreachable) as problem:
                await self.pacer.wait_out(problem)
            except NoAnswer:
                if (misses := misses + 1) == MOST_SENDS and not await self._has_arrived(item_id):
                    raise

    async def _has_arrived(self, item_id: str) -> bool:
        """Looks for a request that is on record, until that can no longer turn up."""
        pace = self.pacer.pace
        deadline = time.monotonic() + pace.before_absence_counts
        while request := self.store[item_id].issue_request:
            # Before the read: only one that began after the deadline shows an absence.
            is_overdue = (
                time.monotonic() >= deadline or time.time() - request.at > pace.longest_journey
            )
            _, issues = await self.pacer.read(self.writes.latest_issues)
            for issue in issues:
                if issue.id not in request.earlier_ids and is_same_text(request.body, issue.body):
                    await self._record(item_id, issue)
                    return True
            if is_overdue:
                break
            await asyncio.sleep(pace.between_looks)
        return self.store[item_id].issue_number is not None

    async def _label_ids(self, item_id: str, issue: FollowUp) -> list[str]:
        ids = []
        for name in issue.labels:
            if (label := await self.pacer.read(partial(self.writes.label_id, name))) is None:
                await in_thread(self._drop_label, item_id, name)
                raise Problem(f"The repository has no label {name!r}.", "Decide again.")
            ids.append(label)
        return ids

    def _drop_label(self, item_id: str, name: str) -> None:
        why = f"Nothing was posted. The repository has no label {name!r}. It is now left out."
        draft = self.store.apply(item_id, events.Returned(why)).draft
        if draft and (issue := draft.proposal.follow_up):
            issue = replace(issue, labels=tuple(each for each in issue.labels if each != name))
            self.store.apply(item_id, events.Rewritten(replace(draft.proposal, follow_up=issue)))

    async def _record(self, item_id: str, issue: Posted) -> None:
        await in_thread(self.store.apply, item_id, events.IssueOpened(issue.number or 0))
