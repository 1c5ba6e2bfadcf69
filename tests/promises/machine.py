"""A user, a reviewer, a colleague, GitHub's faults and kills in any order, against the real core,
journal, git and HTTP. After every step the promises are checked.

To add to it: write a method under `@rule`, or name a mishap in `MISHAPS`. A rule that lets
something new go out tells the ledger of its key press, and ledger.py says what that allows.
"""

import os
import re
import signal
from collections import Counter
from contextlib import suppress
from itertools import count

from address_review_comments.model.record import UNDECIDED
from address_review_comments_mock.github import faults
from tests.promises import picker
from tests.promises.bench import HOOKS, KINDS, Bench
from tests.promises.checkout_watch import CheckoutWatch
from tests.promises.ledger import Approval, Ledger, Listed, reviewers_comments
from tests.promises.picker import Died, Picker

FAULTS = {
    "502, lost": faults.http_error,
    "502, applied": lambda: faults.http_error(applied=True),
    "dropped, lost": faults.drop_connection,
    "dropped, applied": lambda: faults.drop_connection(applied=True),
    "lands late": lambda: faults.LandLate(0.1),
    "lands at the next write": lambda: faults.LandLate(before="mutation"),
    "shows late": lambda: faults.ShowLate(0.1),
    "rate limit": lambda: faults.rate_limit("429", 0),
    "refused": lambda: faults.http_error(422),
}
WRITES = ("StartReview", "ReplyInReview", "SubmitReview", "Resolve")
# By name: the moments of a Send at which it can happen. "shown" is just before the key press,
# "read" just after GitHub has answered the first reading, and a write just before it is taken.
MISHAPS = {
    "fault": WRITES,
    "kill": WRITES,
    "kill_in_hook": HOOKS[1:],
    "colleague_pushes": ("shown", "read", "ReplyInReview"),
    "colleague_force_pushes": ("shown", "read", *WRITES),
    "reviewer_writes": ("shown", *WRITES),
    "user_edits": ("shown", "SubmitReview"),
    "user_commits": ("shown", "read"),
    "user_switches_branch": ("shown", "StartReview"),
    "user_starts_a_review": ("shown", "StartReview"),
    "user_undoes": ("shown",),
    "go_offline": ("shown",),
}
RULES = []


def rule(weight=1):
    def register(method):
        RULES.extend([method.__name__] * weight)
        return method

    return register


class Decks:
    """Deals all of a list before any of it again, so that a short run meets a bit of everything."""

    def __init__(self, dice):
        self._dice, self._left = dice, {}

    def deal(self, options):
        left = self._left.setdefault(tuple(options), [])
        if not left:
            left += self._dice.sample(list(options), len(options))
        return left.pop()


class Machine:
    def __init__(self, github, folder, dice, flags):
        self.github, self.dice, self.flags = github, dice, flags
        self.deal, self.numbers, self.seen = Decks(dice).deal, count(), Counter()
        self.bench = Bench(github, folder)
        self.ledger, self.checkout = Ledger(self.bench), CheckoutWatch(self.bench)
        self.picker, self.records, self.going, self.errors = None, {}, [], []
        # By thread, what must not be lost: the latest decision (None for a skip), the draft last
        # seen, a reply and message that the user typed, and what they told the agent.
        self.decided, self.drafts, self.typed, self.told = {}, {}, {}, {}
        self.boxes = {}
        # The threads for which there is a reason to draft or decide again.
        self.unsettled = set()
        # Those whose pushed change a force-push may have removed after the reply was posted.
        self.force_pushed = set()

    def play(self, rules):
        try:
            self.restart(more=3)
            for name in rules:
                self.note(name)
                getattr(self, name)()
                self.check()
            self.finish()
        finally:
            if self.picker:
                self.picker.kill()
            self.seen += self.checkout.seen + Counter(push=self.ledger.pushes)

    def note(self, name, *details):
        print(name, *details)
        self.seen[name] += 1

    # What the user does in the run.

    @rule(3)
    def user_approves(self):
        self.approve(self.some_checkpoint())

    @rule()
    def user_approves_and_undoes(self):
        self.approve(self.some_checkpoint(), waits=False)
        self.user_undoes()

    @rule()
    def user_undoes(self):
        approved = [key for key, decision in self.decided.items() if decision]
        unsent = [key for key in approved if not self.ledger.has_posted(self.decided[key])]
        if unsent:
            self.undo(unsent[-1])
        self.until_sent()

    @rule()
    def user_skips(self):
        shown = self.some_checkpoint()
        if not shown.record.is_answered and self.command("decide", shown, "skip"):
            self.decided |= {each.record.id: None for each in shown.group}
            self.unsettle_others(shown.record.id)

    @rule()
    def user_reopens(self):
        if None not in self.decided.values():
            self.user_skips()
        self.look()
        for key in [key for key, decision in self.decided.items() if decision is None][:1]:
            if self.records[key].is_listed and self.command("reopen", [key]):
                del self.decided[key]

    @rule()
    def user_gives_feedback(self):
        self.give_feedback(self.some_checkpoint())

    @rule()
    def user_types(self):
        shown = self.dice.choice(self.some_checkpoint().group)
        key, text = shown.record.id, f"By hand, {next(self.numbers)}: <commit> ”"
        if not shown.record.is_answered and self.command("write_reply", key, text, text):
            self.typed[key] = self.drafts[key] = text
        self.boxes[key, "feedback"] = f"Half a thought, {next(self.numbers)}"
        self.command("keep_text", (key, "feedback"), self.boxes[key, "feedback"])

    @rule()
    def user_answers_before_the_agent(self):
        self.bench.agent_may_work.unlink()
        self.bench.add_item()
        thread, text = self.bench.threads[-1], f"By hand, {next(self.numbers)}."
        self.restart()
        if self.deal(("with a reply", "with none")) == "with a reply":
            assert self.picker.call(picker.write_new_reply, thread.id, text)
            self.typed[thread.id] = text
        else:
            record = self.picker.call(picker.record, thread.id)
            self.agree([Approval(thread.id, "", True, reviewers_comments(thread))])
            assert self.command("resolve_unseen", record)
        self.bench.agent_may_work.touch()
        self.until_sent()

    @rule()
    def user_takes_one_out(self):
        if not any(each.members for each in self.look()):
            self.bench.add_item(self.deal(("group", "suggestion")))
            self.restart()
        for shown in [each for each in self.look() if each.members][:1]:
            self.unsettle(shown.record.id)
            if self.command("take_out", self.dice.choice(shown.group).record.id):
                self.note("taken out")

    @rule()
    def user_leaves_own_commits_out_or_takes_them_in(self):
        self.command("leave_local_commits_out", self.deal((True, False)))

    @rule(6)
    def user_sends(self):
        for _ in range(self.dice.choice((1, 2, 3))):
            self.approve(self.some_checkpoint())
        mishap = self.deal((*MISHAPS, "fault", "fault", "kill", "colleague_force_pushes"))
        self.send(mishap, self.deal(MISHAPS[mishap]))

    @rule()
    def user_decides_while_github_and_the_agent_hang(self):
        self.approve(self.some_checkpoint())
        shown, going = self.some_checkpoint(), self.picker.call(picker.outgoing)
        self.bench.agent_may_work.unlink()
        hang = self.github.inject(faults.Hold(), times=None)
        self.press_send(going)
        assert hang.arrived.wait(picker.PATIENCE_SECONDS)
        try:
            self.approve(shown, waits=False)
            if self.undo(shown.record.id):
                self.give_feedback(self.picker.call(picker.checkpoint, shown.record.id))
            self.command("keep_text", (shown.record.id, "edit"), "Still typing")
        except AssertionError as error:
            raise AssertionError(f"no waiting: {error}") from None
        self.github.clear_faults()
        self.bench.agent_may_work.touch()
        self.until_sent()

    @rule(2)
    def restart_anyhow(self):
        how = self.deal(("kill", "leave", "kill while committing"))
        if how == "leave":
            self.picker.leave()
        elif how == "kill while committing":
            shown = self.some_checkpoint()
            self.kill_in_hook("post-commit")
            with suppress(Died):
                self.approve(shown)
                self.picker.call(picker.outgoing)
            self.bench.clear_hooks()
        self.restart(more=self.dice.choice((0, 1)))

    # What the user does in the checkout.

    @rule()
    def user_edits(self):
        number = self.bench.threads.index(self.some_thread())
        name = self.deal(("shared.txt", "notes.txt", ".env", f"file-{number}.txt"))
        name = self.dice.choice((name, "shared.txt"))
        if name.startswith("file-") and self.flags.get("no_commit"):
            self.unsettle(self.bench.threads[number].id)
        with self.checkout.users_turn():
            self.bench.user.edit(name, stages=self.dice.random() < 0.3)

    @rule()
    def user_commits(self):
        with self.checkout.users_turn():
            self.bench.user.commit()

    @rule()
    def user_amends(self):
        with self.checkout.users_turn():
            self.bench.user.amend()

    @rule()
    def user_switches_branch(self):
        with self.checkout.users_turn():
            self.bench.user.switch()

    @rule()
    def user_catches_up(self):
        user = self.bench.user
        with self.checkout.users_turn():
            user.push_everything() if self.flags.get("no_commit") else user.start_afresh()

    # What other people do.

    @rule()
    def colleague_pushes(self):
        thread = self.some_thread() if self.deal((True, False)) else None
        if thread:
            self.unsettle(thread.id)
        self.bench.colleague.push(thread and self.bench.threads.index(thread))

    @rule()
    def colleague_force_pushes(self):
        colleague, before = self.bench.colleague, self.bench.head()
        getattr(colleague, self.deal(("drop_last_commit", "rewrite_last_commit")))()
        for number, thread in enumerate(self.bench.threads):
            marks = (f"file-{number}.txt", f"suggested-{number}.")
            if len(self.ledger.lacks(before, marks)) < len(marks):  # its change was pushed
                self.unsettle(thread.id)
                self.force_pushed |= self.bench.related[thread.id]

    @rule()
    def reviewer_writes(self):
        thread = self.some_thread()
        self.unsettle(thread.id)
        if self.decided.get(thread.id, True) is None:  # what was skipped is new work
            for kept in (self.decided, self.typed, self.told):
                kept.pop(thread.id, None)
        with self.github.lock:
            thread.is_resolved = False
            thread.add_comment(f"One more thing, {next(self.numbers)}: rename it.")

    def user_starts_a_review(self):
        if not self.bench.pull.pending_review:
            self.bench.pull.start_pending_review().body = "My own notes."

    def go_offline(self):
        self.github.go_offline()

    def kill_in_hook(self, name):
        self.bench.at_hook(name, f"kill -9 {self.picker.process.pid}")

    # The steps that rules are made of.

    def command(self, name, *arguments):
        return self.picker.call(picker.command, name, *arguments)

    def until_sent(self):
        news = self.picker.call(picker.until_sent)
        if self.flags.get("one_review", True):
            self.ledger.expire()
        return news

    def some_thread(self):
        return self.dice.choice(self.going or self.bench.threads[-5:])

    def some_checkpoint(self):
        while not (checkpoints := self.look()):
            self.restart(more=2)
        return self.dice.choice(checkpoints)

    def unsettle(self, thread_id):
        self.unsettled.add(thread_id)
        self.unsettled |= self.bench.related[thread_id]

    def unsettle_others(self, thread_id):
        if len(self.bench.related[thread_id]) > 1:
            self.unsettle(thread_id)

    def approve(self, shown, *, waits=True):
        """An answer about another's change that is said to be in doubt gets feedback instead."""
        if shown.doubts and "is done in" in shown.reply.text and not shown.record.is_answered:
            return self.give_feedback(shown)
        action = self.dice.choice(("resolve",) * 4 + ("post",)) if shown.reply.text else "resolve"
        earlier = dict(self.decided)
        self.note("approves", shown.record.id, action, repr(shown.reply.text[:30]), shown.doubts)
        self.agree([_approval(shown, each, action) for each in shown.group])
        others = dict.fromkeys((each.record.id for each in shown.members), action)
        if not self.command("decide", shown, action, "", others):
            self.decided = earlier
            for each in shown.group:
                self.ledger.expire(thread_id=each.record.id)
        return self.until_sent() if waits else None

    def undo(self, thread_id):
        """Whether it was in time. Its group comes back with it."""
        is_written = self.picker.call(picker.record, thread_id).patch
        if not self.command("undo", thread_id):
            return False
        self.note("undone", thread_id)
        if is_written:  # the user may still push it, and its next approval is then of nothing new
            self.unsettle(thread_id)
        for key in self.bench.related[thread_id] & self.decided.keys():
            if key == thread_id or self.picker.call(picker.record, key).state in UNDECIDED:
                del self.decided[key]
                self.ledger.expire(thread_id=key)
        return True

    def agree(self, approvals):
        self.decided |= {each.thread_id: each for each in approvals}
        if not self.flags.get("one_review", True):
            for approval in approvals:
                self.ledger.press([approval])

    def give_feedback(self, shown):
        key, text = shown.record.id, f"Do it otherwise, {next(self.numbers)}."
        if not shown.record.is_answered and self.command("decide", shown, "feedback", text):
            self.note("feedback", key)
            self.told[key] = text
            self.unsettle_others(key)
            for kept in (self.drafts, self.typed, self.decided):
                kept.pop(key, None)

    def send(self, mishap=None, moment=None):
        shown = self.picker.call(picker.outgoing)
        assert shown.is_ready, shown.build.failure
        self.going = [
            self.github.nodes[each.record.id]
            for each in shown.answers
            if each.record.item.kind == "thread"
        ]
        self.note("sends", [each.id for each in self.going], [w.reason for w in shown.waiting])
        approvals, late = dict(self.decided), None
        if mishap:
            self.note(f"{mishap} during a Send", moment)
            late = self.arrange(mishap, moment)
        with suppress(Died):
            self.press_send(shown, approvals)
            if mishap == "go_offline":
                self.picker.call(picker.until_held)
                self.github.go_online()
            print("  ", self.until_sent())
        self.going = []
        self.github.clear_faults()
        self.bench.clear_hooks()
        if not self.picker.process.is_alive():
            self.restart()
        if isinstance(late, faults.LandLate):
            late.land()
        elif isinstance(late, faults.ShowLate):
            late.show()
        if (review := self.bench.pull.pending_review) and review.body == "My own notes.":
            assert not review.comments, "as shown: a reply is in the user's own review"
            self.bench.pull.reviews.remove(review)
        return shown

    def arrange(self, mishap, moment):
        """Returns the fault of GitHub's, if there is one."""
        if mishap == "kill_in_hook":
            return self.kill_in_hook(moment)
        if moment == "shown":
            return getattr(self, mishap)()
        if mishap == "fault":
            name = self.deal(tuple(FAULTS))
            self.note(name)
            if name == "refused" and moment == "Resolve":
                self.unsettled |= {each.id for each in self.going}
            return self.github.inject(FAULTS[name](), on=moment)
        pid, fate = self.picker.process.pid, None
        if mishap == "kill":
            fate = FAULTS[self.deal(("502, lost", "502, applied", "lands at the next write"))]()

        def happen(request, proceed):
            response = proceed() if moment == "read" else None
            if fate:
                os.kill(pid, signal.SIGKILL)
                return fate(request, proceed)
            try:
                getattr(self, mishap)()
            except AssertionError as error:  # this is the server's thread
                self.errors.append(error)
            return response or proceed()

        self.github.inject(happen, on="Review" if moment == "read" else moment)
        return fate

    def press_send(self, shown, approvals=None):
        """`shown` must list just what was approved. What is undone since may not go out."""
        approvals = approvals or self.decided
        steps, answers = shown.plan.steps, []
        for key in [key for step in steps for key in step.item_ids]:
            assert approvals.get(key), f"no key press: the change for {key} is listed"
        for record, reply, _ in shown.answers:
            approval = approvals.get(record.id)
            assert approval, f"no key press: {record.id} is listed"
            said = (reply.body(), record.resolves)
            assert said == (approval.body, approval.resolves), f"as shown: {said} for {approval}"
            answers += [approval] if self.decided.get(record.id) else []
        commits = []
        if shown.pushes and len(answers) == len(shown.answers):
            commits = [Listed(commit) for commit, _ in shown.plan.base.local_commits]
            if shown.build.rebased:
                commits = [Listed(commit.id) for commit in shown.build.rebased[:-1]]
            for step, made in zip(steps, shown.build.commits, strict=True):
                held = tuple(approvals[key] for key in step.item_ids)
                is_as_approved = len(held) == 1 and self.flags.get("commits") != "fixup"
                commits.append(
                    Listed(
                        made.id,
                        held,
                        held[0].message if is_as_approved else made.message,
                        step.brings_in,
                    )
                )
        elif steps and self.flags.get("no_commit"):
            keys = [key for step in steps for key in step.item_ids]
            self.checkout.patch = [line for key in keys for line in approvals[key].lines]
        leaving = [commit.id for commit in shown.build.leaving] if shown.build else []
        self.ledger.press(answers, commits, leaving)
        self.picker.call(picker.confirm_send, shown)

    def restart(self, more=0, *, needs_work=True):
        if self.picker:
            self.picker.kill()
        for _ in range(more):
            self.bench.add_item(self.deal(KINDS))
        self.note("start")
        self.picker = Picker(self.bench.script, **self.flags)
        self.ledger.expire(self.picker.started_at)
        if self.picker.started_at:
            self.until_sent()
            for box, text in self.boxes.items():
                assert self.command("unsent_text", box) == text, f"once: {text!r} is lost"
        elif needs_work:
            self.restart(more=2)

    # The checks.

    def check(self):
        if self.errors:
            raise self.errors[0]
        self.ledger.check()
        self.checkout.check()
        self.look()

    def look(self):
        """The open checkpoints, once it is seen that no decision, draft or typed word is lost."""
        self.records, checkpoints = self.picker.call(picker.look)
        for key, approval in list(self.decided.items()):
            record = self.records[key]
            if approval and approval.body and self.ledger.has_posted(approval):
                if self.typed.get(key, "\0") in approval.body:
                    del self.typed[key]
                self.told.pop(key, None)
            if record.state not in UNDECIDED:
                is_skip = record.state == "skipped"
                assert is_skip == (approval is None), f"once: {key} is {record.state}: {approval}"
            elif key in self.unsettled or record.is_answered:
                self.note("came back", key, record.message, record.doubts)
                del self.decided[key]
            else:
                why = record.message, record.doubts
                raise AssertionError(f"once: the decision on {key} is lost: {why}")
        for shown in checkpoints:
            _check_reply_fits_change(shown)
            for each in shown.group:
                self.check_words(each)
        for key in self.drafts.keys() - self.unsettled:
            record = self.records[key]
            assert record.draft, f"once: the draft for {key} is lost: {record.message}"
        return checkpoints

    def check_words(self, shown):
        key, text = shown.record.id, shown.reply.text
        if typed := self.typed.get(key):
            assert text == typed, f"once: {typed!r} is lost to {text!r}"
        if told := self.told.get(key):
            said = [remark.text for remark in shown.record.exchange]
            assert told in said, f"once: {told!r} is lost"
            is_heard = self.flags.get("in_host") or told in "".join(self.bench.script.prompts)
            assert is_heard or key in self.unsettled, f"once: the agent never heard {told!r}"
        if key not in self.unsettled:
            assert self.drafts.setdefault(key, text) == text, f"once: {self.drafts[key]!r} is lost"

    def finish(self):
        """On a healthy GitHub the user approves and sends what is left, and it all arrives."""
        self.note("finish")
        for _ in range(8):
            self.restart(needs_work=False)
            if not self.picker.started_at:
                break
            for _ in range(80):
                if not (checkpoints := self.look()):
                    break
                self.approve(checkpoints[0])
            assert not checkpoints, f"it keeps coming back: {checkpoints[0].record}"
            if self.flags.get("no_commit"):
                self.user_catches_up()
            shown = self.send()
            self.check()
            if not (shown.answers or shown.waiting or self.look()):
                break
            self.settle_patches(shown)
        else:
            raise AssertionError(f"once: these never go out: {shown.records}")
        self.ledger.check()
        self.checkout.check()
        for thread in self.bench.threads:
            assert thread.id in self.decided, f"once: {thread} was never offered"
            if approval := self.decided[thread.id]:
                is_posted = not approval.body or self.ledger.has_posted(approval)
                assert is_posted, f"once: never posted: {approval}"
                assert reviewers_comments(thread) == approval.comment_ids, f"unanswered: {thread}"
                is_as_decided = thread.is_resolved == approval.resolves
                is_left_open = thread.id in self.force_pushed and not thread.is_resolved
                assert is_as_decided or is_left_open, f"once: not as decided: {approval}"

    def settle_patches(self, shown):
        """Where the run cannot tell that the head holds a patch, the user looks, and says."""
        head = self.bench.head()
        for waiting in shown.waiting:
            key = waiting.record.id
            if waiting.is_for_user_to_say and not self.ledger.lacks(head, self.decided[key].claims):
                self.command("confirm_patch", [key], head)


def _lines(files):
    signs = {"added": "+", "removed": "-"}
    lines = [line for file in files for line in file.lines]
    return tuple(sorted(signs[line.kind] + line.text for line in lines if line.kind in signs))


def _approval(lead, shown, action):
    """`shown` is the lead's checkpoint, or that of a member of its group."""
    added = [line[1:] for line in _lines(lead.files or lead.committed_files) if line[0] == "+"]
    others = re.findall(r"is done in (\S+)\.", shown.reply.text)
    asked = tuple(each.id for each in shown.record.item.comments if each.author != "me")
    resolves, edit = (
        action == "resolve" and shown.record.item.kind == "thread",
        shown.draft.proposal.description,
    )
    return Approval(
        *(shown.record.id, shown.reply.body(), resolves, asked),
        *(_lines(shown.files), shown.commit_message, (*added, *others)),
        edit and (edit.old.body, edit.new.body),
    )


def _check_reply_fits_change(shown):
    """Both come from one turn of the agent's, or else the draft is not preselected."""
    if (turn := re.match(r"reply-(\d+-\d+)", shown.reply.text)) and shown.is_preselected:
        lines = _lines(shown.files or shown.committed_files)
        assert f"+new-{turn[1]}" in lines, f"fixed is true: {turn[0]} is shown with {lines}"
