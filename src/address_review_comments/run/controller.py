"""What the user can do in a run. Each command returns at once, and is carried out in order."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.history import is_in
from address_review_comments.journal.store import Planner
from address_review_comments.journal.unsent import Box, save_unsent
from address_review_comments.model import events, run_events
from address_review_comments.model.merge_offer import MergeOffer, Method
from address_review_comments.model.record import UNDECIDED, Action, Approving, Decision, Record
from address_review_comments.model.transitions import MovedOn
from address_review_comments.run.base import move_base
from address_review_comments.run.build.outgoing import Outgoing
from address_review_comments.run.context import Context
from address_review_comments.run.decide import plans
from address_review_comments.run.decide.checkpoint import Checkpoint, reply_checkpoint
from address_review_comments.run.decide.code_edits import leave_out
from address_review_comments.run.decide.log import log_decision
from address_review_comments.run.decide.reply import tidy
from address_review_comments.run.draft.updates import asked_update
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.live import Approval, Live
from address_review_comments.run.looking import Looking
from address_review_comments.run.replay import has_all_of_base
from address_review_comments.run.setting_offers import SettingOffer
from address_review_comments.run.tasks import JobQueue
from address_review_comments.run.view import View, view_of
from address_review_comments.settings import remember_setting

# Becomes False, with nothing done, if the item had moved on.
Done = asyncio.Future[bool]


class Controller:
    def __init__(
        self,
        context: Context,
        live: Live,
        workers: Sequence[Worker],
        looking: Looking,
        unsent: dict[Box, str],
        decision_log: Path | None,
    ) -> None:
        self._context, self._store = context, context.store
        self._live, self._workers, self._looking = live, workers, looking
        self._unsent, self._saved = unsent, dict(unsent)
        self._decision_log = decision_log
        self.commands = JobQueue(live.updates)
        self._interruptions: set[asyncio.Task[None]] = set()
        # Set by a second `end` or `abort`: leave without waiting for a Send that is under way.
        self.is_impatient = False

    def view(self) -> View:
        return view_of(self._context, self._live, len(self._workers))

    def listen(self, listener: Callable[[], object]) -> None:
        """`listener` is called whenever the view may have changed."""
        self._live.updates.listener = listener

    def decide(
        self,
        shown: Checkpoint,
        action: Action,
        instructions: str = "",
        others: Mapping[str, Approving] | None = None,
    ) -> Done:
        """`action` is for the checkpoint's own item, and `others` for the rest of an approval.

        A skip takes along the items that share its change.
        """
        actions: dict[str, Action] = {shown.record.id: action}
        for each in shown.members if action == "skip" else ():
            actions[each.record.id] = "skip"
        for each in shown.group if action in ("resolve", "post") else ():
            actions.setdefault(each.record.id, (others or {}).get(each.record.id, each.recommended))

        async def follow_up() -> None:
            if action in ("resolve", "post"):
                self._approve(shown)
            elif action == "skip":
                self._live.history = (*self._live.history, shown.record.id)
            for each in (each for each in shown.group if each.record.id in actions):
                decision = Decision(actions[each.record.id], instructions or None)
                await self._log([each.record.id], decision, each.reply.body())

        return self._command(
            partial(plans.decide, shown, actions, instructions), actions, follow_up
        )

    def resolve_unseen(self, shown: Record) -> Done:
        """Resolve an item that has no draft, with no reply."""
        run = self._store.run

        async def follow_up() -> None:
            record = replace(shown, draft=plans.draft_by_hand(run, shown))
            self._approve(reply_checkpoint(run, record, "", bool(shown.commit)))
            await self._log([shown.id], Decision("resolve"))

        return self._command(partial(plans.resolve_unseen, run, shown), [shown.id], follow_up)

    def write_reply(self, item_id: str, reply: str, message: str, *, is_new: bool = False) -> Done:
        plan = partial(plans.write_reply, self._store.run, item_id, reply, message, is_new)
        return self._command(plan, [item_id])

    def send_to_agent(self, item_id: str, instructions: str = "") -> Done:
        """For an item with no checkpoint: queued, read by the user, or stalled."""
        return self._event(item_id, events.SentToAgent(instructions))

    def give_task(self, text: str) -> Done:
        return self._command(partial(plans.give_task, self._store.run, text))

    def answer(self, offer: SettingOffer, is_accepted: bool | None) -> None:
        """It holds for this run, and goes into the user's settings. None waits for the next run."""
        value = offer.if_accepted if is_accepted else offer.if_refused

        async def remember() -> None:
            try:
                await in_thread(remember_setting, offer.name, value, self._store.run.repository)
            except Problem as problem:
                self._live.setting_news = f"Your answer holds for this run alone. {problem.cause}"

        self._live.offers = tuple(each for each in self._live.offers if each != offer)
        if is_accepted is not None:
            self._change_run(run_events.OptionChosen(offer.name, value))
            self.commands.add(remember)

    def apply_suggestion(self, item_id: str) -> Done:
        return self._event(item_id, events.SuggestionWanted("alone"))

    def set_typing(self, item_id: str, is_typing: bool) -> Done:
        """While the user types about an item, no agent takes it."""
        event = events.UserBusy("typing" if is_typing else None)
        return self._command(lambda _: [(item_id, event)])

    def open_code(self, item_id: str) -> Done:
        """In a group, the code is that of the lead's change."""
        lead = self._store[item_id].lead or item_id
        return self._event(lead, events.UserBusy("opening the code"))

    def leave_out(self, shown: Checkpoint, paths: Collection[str]) -> None:
        async def job() -> None:
            await in_thread(leave_out, self._context, shown, paths)
            self._live.deciding -= {shown.record.id}

        self._live.deciding |= {shown.record.id}
        self.commands.add(job)

    def group(self, item_ids: Collection[str]) -> Done:
        return self._command(partial(plans.group, item_ids), item_ids)

    def take_out(self, item_id: str) -> Done:
        lead = self._store[item_id].lead or item_id
        return self._command(partial(plans.take_out, item_id), [item_id, lead])

    def trust(self, login: str) -> Done:
        """Whatever this outsider writes on the pull request goes to the agent unread."""
        self._change_run(run_events.OutsiderTrusted(login.lower()))
        return self._command(partial(plans.trust, login.lower()))

    def allow(self, head: str, *, gives_files: bool) -> None:
        """Let the code of an outsider's pull request run, at this head."""
        self._change_run(run_events.Allowed(head, gives_files))

    def skip(self, item_ids: Collection[str]) -> Done:
        undecided = [key for key in item_ids if self._store[key].state in UNDECIDED]
        log = partial(self._log, undecided, Decision("skip"))
        self._live.history = (*self._live.history, *undecided)
        return self._command(partial(plans.skip, undecided), undecided, log)

    def reopen(self, item_ids: Collection[str]) -> Done:
        return self._command(partial(plans.reopen, item_ids))

    def interrupt(self, item_id: str) -> None:
        turn = self._store[item_id].turn
        for worker in self._workers:
            if turn and turn.worker == worker.id:
                self._interruptions.add(task := asyncio.create_task(worker.interrupt()))
                task.add_done_callback(self._interruptions.discard)

    def narrow(self, narrowing: str) -> None:
        self._change_run(run_events.Narrowed(narrowing))

    def unsent_text(self, box: Box) -> str | None:
        return self._unsent.get(box)

    def keep_text(self, box: Box, text: str | None) -> None:
        """Store what is in a text box, or with None forget it."""
        self._unsent.pop(box, None)
        self._unsent |= {} if text is None else {box: text}

        async def save() -> None:
            if self._unsent != self._saved:
                self._saved = dict(self._unsent)
                await in_thread(save_unsent, self._store.key, self._saved)

        self.commands.add(save)

    def undo(self, item_id: str) -> Done:
        """Becomes False if a Send has taken the item."""
        approval = self._live.approvals.get(item_id)
        return self._command(partial(plans.undo, item_id, approval.shared_by if approval else ()))

    def want_to_send(self, is_wanted: bool) -> None:
        """While the user looks at what goes out, that is kept built, checked and up to date."""
        live = self._live

        async def begin() -> None:
            await in_thread(move_base, self._context)
            if live.build and live.build.failure:
                live.build = None

        live.is_sending_wanted = is_wanted
        if is_wanted:
            self.commands.add(begin)

    def send(self, shown: Outgoing, *, may_force: bool = False) -> None:
        """The key press that lets `shown` go out. A forced push has had one of its own."""
        if shown.is_ready and (may_force or not shown.is_forced) and not self._live.is_ending:
            self._live.sending = self._live.sending or shown

    def edit_message(self, item_ids: Sequence[str], message: str) -> None:
        """For the commit that holds these items' changes."""
        if len(item_ids) > 1:
            self._change_run(run_events.SingleMessageEdited(tidy(message) or None, (*item_ids,)))
        else:
            self._command(partial(plans.edit_message, item_ids[0], message))

    def leave_local_commits_out(self, are_left_out: bool) -> None:
        self._change_run(run_events.LocalCommitsChosen(are_left_out))
        self.commands.add(partial(in_thread, move_base, self._context))

    def send_rewritten_branch(self, is_sent: bool) -> None:
        """Build on the local branch that the user has rewritten, in place of the head."""
        self._change_run(run_events.RewrittenBranchChosen(is_sent))
        self.commands.add(partial(in_thread, move_base, self._context))

    def update(self) -> asyncio.Future[str]:
        """Bring the base branch in, as GitHub has it now. The result says why not, or is empty."""
        why_not = asyncio.Future[str]()

        async def errand() -> None:
            await self._looking.look_again()
            run, git = self._store.run, self._context.git
            if await in_thread(is_in, git, run.pull_request.base_tip, run.base.commit):
                why_not.set_result(self._live.last_look.failure or has_all_of_base(run))
            else:
                self._command(lambda records: list(asked_update(run, records)))
                why_not.set_result("")

        self._looking.errands.add(errand)
        return why_not

    def ask_to_merge(self) -> None:
        """Have the view's `merge_offer` worked out anew."""
        self._live.merge_options = None
        self._looking.errands.add(self._looking.look_for_merge)

    def merge(self, shown: MergeOffer, method: Method | None) -> None:
        """The key press that lets the head that was shown be merged."""
        if not self._live.is_ending:
            self._live.merging = self._live.merging or (shown, method)

    def rerun(self, item_id: str) -> None:
        """Have GitHub run a failing check again."""
        self._live.rerunning = self._live.rerunning or self._live.ci.workflow_runs(item_id)

    def confirm_patch(self, item_ids: Collection[str], head: str) -> Done:
        """The user says that `head` holds the changes that `--no-commit` wrote."""
        landed = events.PatchLanded(head)
        return self._command(lambda records: [(k, landed) for k in item_ids if records[k].patch])

    def request_reviews(self, people: Sequence[tuple[str, str]]) -> None:
        self._live.asking = (*self._live.asking, *people)

    def watch(self) -> None:
        self._live.is_watching = True

    def take_arrivals(self) -> None:
        self.commands.add(self._looking.take_arrivals)

    def end(self) -> None:
        """Nothing more is sent. A second call does not even wait for a Send that is under way."""
        self.is_impatient = self._live.is_ending
        self._live.is_ending = True

    def abort(self, item_id: str | None = None) -> None:
        if not self._live.is_ending:
            self._change_run(run_events.PickerClosed(is_aborted=True))
            self.commands.add(partial(self._log, [item_id], Decision("abort")))
        self.end()

    def _approve(self, shown: Checkpoint) -> None:
        live, shared_by = self._live, tuple(each.record.id for each in shown.declined)
        replies = {each.record.id: each.reply for each in shown.group}
        new = {
            key: Approval(reply, shown.diff, self._store[key].resolves, shared_by)
            for key, reply in replies.items()
        }
        live.approvals, live.history = {**live.approvals, **new}, (*live.history, next(iter(new)))

    def _change_run(self, event: run_events.RunEvent) -> None:
        self.commands.add(partial(in_thread, self._store.apply_to_run, event))

    def _event(self, item_id: str, event: events.RecordEvent) -> Done:
        return self._command(lambda _: [(item_id, event)], [item_id])

    def _command(
        self,
        plan: Planner,
        deciding: Collection[str] = (),
        follow_up: Callable[[], Awaitable[None]] | None = None,
    ) -> Done:
        """Until the journal has it, the items in `deciding` ask nothing of the user."""
        live, done = self._live, Done()

        async def carry_out() -> None:
            try:
                await in_thread(self._store.apply_all, plan)
            except MovedOn:
                done.set_result(False)
            else:
                if follow_up:
                    await follow_up()
                done.set_result(True)
            live.deciding -= frozenset(deciding)

        live.deciding |= frozenset(deciding)
        self.commands.add(carry_out)
        return done

    async def _log(self, ids: Sequence[str | None], decision: Decision, reply: str = "") -> None:
        self._live.decisions += len(ids)
        if path := self._decision_log:
            for item_id in ids:
                await in_thread(log_decision, path, self._store.key, item_id, decision, reply)
