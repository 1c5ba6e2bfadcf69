"""Send, the only way out: the push, the issues, one review, the resolves, the fast-forward."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.checkout import fast_forward, write_patch
from address_review_comments.git.diff import fingerprint
from address_review_comments.git.history import is_in
from address_review_comments.git.push import note_push, push, remote_head
from address_review_comments.git.refs import keep_head
from address_review_comments.github.writes import Writes
from address_review_comments.model import events, run_events
from address_review_comments.model.change import Change
from address_review_comments.model.groups import Happened
from address_review_comments.model.obstacles import obstacles
from address_review_comments.model.record import UNSENT, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Review
from address_review_comments.model.run import OwnReview, ReviewReply
from address_review_comments.publish.issues import IssueSender
from address_review_comments.publish.pacing import Pacer
from address_review_comments.publish.resolves import Resolver
from address_review_comments.publish.review import ForeignReview, ReviewSender
from address_review_comments.run.base import move_base
from address_review_comments.run.build.builder import Builder
from address_review_comments.run.build.outgoing import Answer, Outgoing, review_body
from address_review_comments.run.context import Context
from address_review_comments.run.decide.reply import description_of
from address_review_comments.run.live import Live
from address_review_comments.run.looking import Looking
from address_review_comments.run.replay import replay_drafts

_LOOK_AGAIN = "Look at what goes out again."


class Outdated(Problem):
    """What was shown is no longer true, so it is to be shown again."""


@dataclass(frozen=True)
class Sender:
    context: Context
    live: Live
    looking: Looking
    builder: Builder
    writes: Writes
    pacer: Pacer

    @property
    def _reviews(self) -> ReviewSender:
        return ReviewSender(self.context.store, self.writes, self.pacer)

    async def send(self, shown: Outgoing) -> None:
        """Each step can be cut off, and is safe to take again. Raises a Problem if it stops."""
        store = self.context.store
        self.live.send_news = "Reading the pull request again…"
        if shown.replies or store.run.own_review:
            await self._reviews.settle()
        review = await self._read()
        self._require_no_obstacle(shown)
        await in_thread(store.apply_all, partial(self._take, shown))
        try:
            await self._send_code(shown)
            await self._send_description(shown)
            await self._send_replies(shown)
            self.live.send_news = "Resolving…"
            has_written = shown.pushes or shown.replies
            await self._close_threads(shown, await self._read() if has_written else review)
        finally:
            is_pushed = any(store[each.record.id].commit for each in shown.answers)
            is_pushed |= shown.pushes and store.run.base.head == shown.tip
            if is_pushed and not store.run.options.no_commit:
                await in_thread(self._fast_forward)

    async def settle(self) -> None:
        """Find out what became of a Send that stopped. This only reads."""
        store = self.context.store
        if store.run.own_review:
            with suppress(ForeignReview):
                await self._reviews.settle()

        def give_back(records: Records) -> Happened:
            return [(each.id, events.SendStopped()) for each in records.in_state(State.SENDING)]

        await in_thread(store.apply_all, give_back)

    async def _read(self) -> Review:
        review = await self.pacer.read(partial(self.looking.read, is_sending=True))
        self.pacer.go_on()
        return review

    def _require_no_obstacle(self, shown: Outgoing) -> None:
        run = self.context.store.run
        if shown.replies and (locked := obstacles(run.pull_request).get("reply")):
            raise Problem(f"Nothing was sent. {locked.cause}", locked.hint)
        if shown.has_code and (blocked := run.obstacle_to_changes):
            raise Outdated(f"Nothing was sent. {blocked.cause}", blocked.hint)
        if shown.has_code and run.base.head != shown.plan.base.head:
            raise Outdated("Nothing was sent: someone has pushed meanwhile.", _LOOK_AGAIN)

    def _take(self, shown: Outgoing, records: Records) -> Happened:
        """From here on these cannot be undone. All are as they were shown, or none is taken."""
        in_steps = [key for step in shown.plan.steps for key in step.item_ids]
        seen = {record.id: record for record in shown.records}
        for key in dict.fromkeys((*in_steps, *(each.record.id for each in shown.answers))):
            now = records[key]
            if now.is_answered and now.state not in UNSENT and key not in in_steps:
                continue  # an earlier Send has delivered it
            if now.state not in UNSENT or _decided(now) != _decided(seen[key]):
                where = now.item.location
                raise Outdated(f"Nothing was sent: {where} has changed meanwhile.", _LOOK_AGAIN)
            yield key, events.SendStarted()

    async def _send_code(self, shown: Outgoing) -> None:
        if shown.pushes:
            self.live.send_news = "Pushing…"
            await self._push(shown)
        elif shown.plan.steps:
            await in_thread(self._write_patch, shown)

    async def _push(self, shown: Outgoing) -> None:
        store, head = self.context.store, shown.plan.base.head
        commits = shown.build.commits if shown.build else ()
        started = [
            (item_id, events.PushStarted(commit.id))
            for step, commit in zip(shown.plan.steps, commits, strict=True)
            for item_id in step.item_ids
        ]
        await in_thread(store.apply_all, lambda _: started)
        if store.run.is_by_outsider:  # the new head holds nothing that the user has not approved
            await in_thread(store.apply_to_run, run_events.Allowed(shown.tip, store.run.is_trusted))
        kept = None
        if shown.is_forced:
            kept = await in_thread(keep_head, self.context.git, store.key, head)
        try:
            async with self.builder.workspace_at(shown.tip) as workspace:
                to_push = partial(push, workspace.git, store.run, head, shown.tip)
                await self.live.with_hooks(partial(to_push, is_forced=shown.is_forced))
        except Problem:
            # It may have arrived all the same, or have been refused since the branch has moved.
            now = await in_thread(remote_head, self.context.git, store.run)
            if now is None or now == head:
                raise
            await in_thread(self._take_head, now)
            if not is_in(self.context.git, shown.tip, now):
                moved = "Nothing was sent: someone has pushed meanwhile."
                raise Outdated(moved, _LOOK_AGAIN) from None
        else:
            await in_thread(self._take_head, shown.tip)
        chosen = run_events.SingleMessageEdited(None), run_events.RewrittenBranchChosen(False)
        await in_thread(store.apply_to_run, *chosen)
        self.live.own_head = shown.tip
        rebased = shown.build.rebased if shown.build else ()
        self.live.pushed += len(rebased[:-1] if rebased else shown.plan.base.local_commits) + len(
            commits
        )
        if kept:
            self.live.replaced_heads = (*self.live.replaced_heads, kept)

    def _take_head(self, head: str) -> None:
        move_base(self.context, head)
        replay_drafts(self.context)

    def _write_patch(self, shown: Outgoing) -> None:
        store, patch = self.context.store, Change(shown.plan.start, shown.plan.tree)
        folder = write_patch(self.context.git, store.run.branch, patch)
        written = [(k, events.PatchWritten(patch)) for s in shown.plan.steps for k in s.item_ids]
        store.apply_all(lambda _: written)
        self.live.checkout_news = (
            f"The changes are in {folder}, uncommitted. Their answers wait until you have pushed."
        )

    async def _send_description(self, shown: Outgoing) -> None:
        """Setting the same text twice is harmless. GitHub has no way to say "only if unchanged"."""
        store = self.context.store
        for answer in shown.answers:
            if (edit := answer.description) is None:
                continue
            now = description_of((await self._read()).pull_request)
            if store[answer.record.id].state != State.SENDING and now != edit.new:
                raise Outdated("The description has been edited meanwhile.", _LOOK_AGAIN)
            if now != edit.new:
                await self.pacer.write_harmless(partial(self.writes.set_description, edit))

    async def _send_replies(self, shown: Outgoing) -> None:
        store = self.context.store
        if not self._unanswered(shown):
            if store.run.own_review:
                await self._reviews.discard()
            return
        self.live.send_news = "Sending the review…"
        self._require_true(shown)
        for record, reply, _ in self._unanswered(shown):
            if reply.issue and store[record.id].issue_number is None:
                await IssueSender(store, self.writes, self.pacer).send(record.id, reply.issue)

        async def before_submit() -> None:
            await self._read()
            self._require_true(shown)

        await self._reviews.send(self._review_of(self._unanswered(shown)), before_submit)

    def _require_true(self, shown: Outgoing) -> None:
        """Each reply still answers what the user read, and the head holds what it rests on."""
        store = self.context.store
        for record in (store[each.record.id] for each in self._unanswered(shown)):
            if record.state != State.SENDING or not self._is_in_head(record):
                why = f"{record.item.location} has changed meanwhile"
                raise Outdated(f"The review was not sent: {why}.", _LOOK_AGAIN)

    def _is_in_head(self, record: Record) -> bool:
        git, head = self.context.git, self.context.store.run.base.head
        # A late review can answer an item whose commit was lost, and whose change is unsent again.
        is_unsent = record.change is not None and record.approved_diff != fingerprint([])
        return not is_unsent and all(is_in(git, commit, head) for commit in record.needed_commits)

    async def _close_threads(self, shown: Outgoing, review: Review) -> None:
        store, to_resolve = self.context.store, []
        for answer in shown.answers:
            record = store[answer.record.id]
            is_due = record.state == State.SENDING and (record.is_answered or not answer.reply.text)
            if is_due and record.is_answered:
                record = await in_thread(store.apply, record.id, events.ReplyPosted())
            elif is_due and not record.resolves:  # it has no thread, and nothing is to be said
                await in_thread(store.apply, record.id, events.Resolved())
                continue
            # As it was shown: the journal may have been written to since.
            if (is_due or record.state == State.RESOLVING) and answer.record.resolves:
                if self._is_in_head(record):
                    to_resolve.append(record.id)
                elif record.is_answered:
                    why = "The commit that its reply rests on has left the branch, so it is open."
                    await in_thread(store.apply, record.id, events.LeftOpen(why))
        await Resolver(store, self.writes, self.pacer, self._read).resolve(to_resolve, review)

    def _fast_forward(self) -> None:
        git, run = self.context.git, self.context.store.run
        self.live.checkout_news = None
        if run.base.note:  # it says why the branch's commits stay out, and what to do
            return
        try:
            fast_forward(git, run.branch, run.base.head, with_hooks=run.is_trusted)
            # Only now: this ref is the lease that keeps a forced push from dropping our commits.
            note_push(git, run.pull_request, run.base.head, *self.live.replaced_heads)
        except Problem as problem:
            self.live.checkout_news = str(problem)

    def _unanswered(self, shown: Outgoing) -> list[Answer]:
        return [
            each for each in shown.replies if not self.context.store[each.record.id].is_answered
        ]

    def _review_of(self, replies: list[Answer]) -> OwnReview:
        in_threads, in_body = list[ReviewReply](), dict[str, str]()
        for each in replies:
            record = self.context.store[each.record.id]
            body = each.reply.body(str(record.commit), f"#{record.issue_number}")
            if record.item.kind == "thread":
                in_threads.append(ReviewReply(record.id, body))
            else:
                in_body[record.id] = body
        return OwnReview(review_body([*in_body.values()]), tuple(in_body), tuple(in_threads))


def _decided(record: Record) -> object:
    """What of a record the user's key press was for."""
    action = record.decision and record.decision.action
    return record.draft, action, record.change or record.committed
