"""What the user was shown and agreed to, held against what reached GitHub and the branch.

It knows nothing of the journal. Each failure begins with the name of the promise that is broken.
"""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from math import inf
from typing import NamedTuple

from tests.support.basics import git

RERUN = "rerun-failed-jobs"
_NAMED_COMMIT = re.compile(r"(?<=\n\nFixed in )([0-9a-f]{7,40})(?=\.\n)")


@dataclass(frozen=True)
class Approval:
    """A checkpoint, as it was when the user approved it."""

    thread_id: str
    # With `<commit>` for the slot.
    body: str
    resolves: bool
    # The reviewer's comments that were on show.
    comment_ids: tuple[str, ...]
    # The diff's lines, each with its `+` or `-`.
    lines: tuple[str, ...] = ()
    message: str = ""
    # The lines and files that the head must have for the answer to be true.
    claims: tuple[str, ...] = ()
    # The pull request's body before and after, if it edits that.
    description: tuple[str, str] | None = None


class Listed(NamedTuple):
    """A commit on "What goes out". One of the user's own has no approvals."""

    id: str
    approvals: tuple[Approval, ...] = ()
    message: str = ""
    # For an update: the base branch's commit.
    brings_in: str | None = None


@dataclass
class Press:
    """A key press that lets something go out."""

    answers: dict[str, Approval]
    commits: tuple[Listed, ...] = ()
    # The commits that a forced push was confirmed to remove.
    leaving: tuple[str, ...] = ()
    # It is good for one request: the head to merge, or "rerun".
    once: str | None = None
    at: float = field(default_factory=time.time)
    until: float = inf


class _Write(NamedTuple):
    """A mutation, and how things stood when it arrived."""

    request: object
    head: str
    # The user's comments that it would make public.
    publishes: list
    # By thread.
    comment_ids: dict[str, tuple[str, ...]]
    public_replies: dict[str, list[str]]
    description: str
    review_decision: str | None


class Ledger:
    def __init__(self, bench):
        self._bench, self.presses = bench, []
        self._writes, self._moves_checked = [], 0
        # By comment of the user's: the approval under which it was sent.
        self._sent = {}
        self.pushes = 0
        bench.github.on_request.append(self._note)

    def press(self, answers, commits=(), leaving=(), once=None):
        by_thread = {each.thread_id: each for each in answers}
        self.presses.append(Press(by_thread, tuple(commits), tuple(leaving), once))
        return self.presses[-1]

    def expire(self, at=None, thread_id=None):
        """The presses so far, or those for one thread, let nothing go out after this."""
        for press in self.presses:
            if thread_id is None or thread_id in press.answers:
                press.until = min(press.until, at or time.time())

    def check(self):
        self._check_pushes()
        while self._writes and self._writes[0].request.answered_at:
            self._check_write(self._writes.pop(0))
        with self._bench.github.lock:
            public = [c for thread in self._bench.threads for c in _public_replies(thread)]
        answered = Counter(
            (c.thread.id, self._sent[c].comment_ids) for c in public if c in self._sent
        )
        assert max(answered.values(), default=0) <= 1, f"once: answered twice: {answered}"

    def has_posted(self, approval):
        replies = _public_replies(self._bench.github.nodes[approval.thread_id])
        return any(_with_slot(each.body) == approval.body for each in replies)

    def lacks(self, head, claims):
        return sorted(set(claims) - _contents(self._bench.remote, head))

    def _note(self, request):
        if request.is_mutation or request.is_about(RERUN):
            bench, pending = self._bench, self._bench.pull.pending_review
            publishes = pending.comments if pending and request.operation == "SubmitReview" else []
            asked = {each.id: reviewers_comments(each) for each in bench.threads}
            public = {each.id: [c.body for c in _public_replies(each)] for each in bench.threads}
            pull = bench.pull.body, bench.pull.review_decision
            self._writes.append(_Write(request, bench.head(), publishes, asked, public, *pull))

    def _check_write(self, write):
        request = write.request
        presses = [p for p in self.presses if p.at < request.arrived_at < p.until]
        assert presses, f"no key press: {request}"
        allowed = {key: answer for press in presses for key, answer in press.answers.items()}
        if request.operation == "ReplyInReview":
            approval = _approved(allowed, request.variables["thread"], request.variables["body"])
            self._sent |= dict.fromkeys(request.created, approval)
        elif request.operation == "SubmitReview":
            for comment in write.publishes:
                self._sent[comment] = _approved(allowed, comment.thread.id, comment.body)
                self._check_true(write, self._sent[comment], comment.body)
        elif request.operation == "Resolve":
            for thread_id in request.variables.values():
                approval = allowed.get(thread_id)
                assert approval and approval.resolves, f"no key press: resolves {thread_id}"
                public = ["", *map(_with_slot, write.public_replies[thread_id])]
                assert approval.body in public, f"as shown: resolved with no reply: {approval}"
                self._check_true(write, approval)
        elif request.operation == "SetDescription":
            body, edits = request.variables["body"], [a.description for a in allowed.values()]
            is_approved = any(e and e[1] == body and write.description in e for e in edits)
            assert is_approved, f"as shown: {body!r} replaces {write.description!r}"
        elif request.operation == "Merge" or request.is_about(RERUN):
            wanted = request.variables.get("head", "rerun")
            press = next((p for p in presses if p.once and wanted.startswith(p.once)), None)
            assert press, f"once: no unused key press for {request}"
            press.once = None
            is_bypass = wanted != "rerun" and write.review_decision not in (None, "APPROVED")
            assert not is_bypass, "no key press: the merge passes over a rule"
        else:
            is_known = request.operation in ("StartReview", "DeleteReview", "Unresolve")
            assert is_known and not request.variables.get("body"), f"as shown: {request}"

    def _check_true(self, write, approval, body=""):
        what, remote = f"{write.request.operation} of {approval}", self._bench.remote
        unread = set(write.comment_ids[approval.thread_id]) - set(approval.comment_ids)
        assert not unread, f"as shown: {what} passes over {unread}"
        # Another approved draft may lie on this one, and replace a line of it.
        approved = (x for press in self.presses for a in press.answers.values() for x in a.lines)
        claims = set(approval.claims) - {line[1:] for line in approved if line[0] == "-"}
        lacking = self.lacks(write.head, claims)
        assert not lacking, f"fixed is true: the head lacks {lacking} at {what}"
        for commit in _NAMED_COMMIT.findall(body):
            is_there = any(
                c.startswith(commit) for c in git(remote, "rev-list", write.head).split()
            )
            assert is_there, f"fixed is true: the head lacks {commit} at {what}"
            assert not self.lacks(commit, claims), f"fixed is true: {commit} is not {what}"

    def _check_pushes(self):
        remote, moves = self._bench.remote, self._bench.moves_of_head()
        for index, (old, new) in list(enumerate(moves))[self._moves_checked :]:
            if new in self._bench.pushed_by_hand:
                continue
            self.pushes += 1
            own = (f"{old}..{new}", "--not", *self._bench.on_main)
            pushed = git(remote, "rev-list", "--reverse", "--topo-order", *own).split()
            presses = [p for p in self.presses if p.commits and new.startswith(p.commits[-1].id)]
            assert presses, f"no key press: pushed {pushed}"
            listed = presses[-1].commits
            self._check_removed(old, new, presses[-1].leaving)
            assert len(pushed) == len(listed), f"as shown: pushed {pushed}, listed {listed}"
            earlier = git(remote, "rev-list", old, *(before for before, _ in moves[:index])).split()
            for commit, shown in zip(pushed, listed, strict=True):
                assert commit.startswith(shown.id), f"as shown: pushed {commit}, listed {shown}"
                if shown.brings_in:
                    self._check_update(commit, old, shown.brings_in)
                elif shown.approvals:
                    self._check_commit(commit, shown)
                else:
                    assert commit not in earlier, f"as shown: the removed {commit} is back"
        self._moves_checked = len(moves)

    def _check_removed(self, old, new, confirmed):
        lost = git(self._bench.remote, "rev-list", f"{new}..{old}").split()
        unnamed = [commit for commit in lost if not commit.startswith(confirmed)]
        assert not unnamed, f"as shown: a push has removed {unnamed}"
        if lost:
            kept = git(
                self._bench.clone,
                "for-each-ref",
                f"--points-at={old}",
                "refs/address-review-comments",
            )
            assert kept, f"once: the replaced head {old} is under no ref"

    def _check_update(self, commit, old, tip):
        """It has all the lines of both sides, and no marker."""
        remote = self._bench.remote
        assert not git(remote, "rev-list", f"{commit}..{tip}"), f"as shown: {commit} lacks {tip}"
        lacking = self.lacks(commit, _contents(remote, old) | _contents(remote, tip))
        assert not lacking, f"as shown: the update has dropped {lacking}"
        assert "=======" not in _contents(remote, commit), "as shown: the update has markers"

    def _check_commit(self, commit, shown):
        text = git(self._bench.remote, "show", "--format=%B%x00", commit)
        message, diff = text.split("\0")
        approved = [line for each in shown.approvals for line in each.lines]
        # In one commit for several drafts, a line that one adds and another removes is not seen.
        lines = sorted(x for x in approved if {"+" + x[1:], "-" + x[1:]} - set(approved))
        assert changed_lines(diff) == lines, f"as shown: approved {lines}, pushed {diff}"
        assert message.strip() == shown.message.strip(), f"as shown: {message!r} is not {shown}"


def reviewers_comments(thread):
    return tuple(comment.id for comment in thread.comments if comment.author != "me")


def changed_lines(diff):
    lines = (line for line in diff.split("\n") if not line.startswith(("+++", "---")))
    return sorted(line for line in lines if line.startswith(("+", "-")))


def _approved(allowed, thread_id, body):
    assert thread_id in allowed, f"no key press: {body!r} in {thread_id}"
    approval = allowed[thread_id]
    assert _with_slot(body) == approval.body, f"as shown: {body!r} is not {approval.body!r}"
    return approval


def _with_slot(body):
    return _NAMED_COMMIT.sub("<commit>", body)


def _public_replies(thread):
    return [each for each in thread.comments if each.author == "me" and each.state != "PENDING"]


@cache
def _contents(remote, commit):
    """The names of a commit's files, and all their lines."""
    found = git(remote, "grep", "--null", "", commit).replace(f"{commit}:", "")
    return set(re.split("[\0\n]", found))
