"""What goes out with the next Send: the commits, the answers, and what has to wait."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from address_review_comments.git.diff import FileDiff
from address_review_comments.git.history import GitCommit, is_in
from address_review_comments.git.runner import Git
from address_review_comments.model.obstacles import obstacles
from address_review_comments.model.record import UNSENT, CheckResult, DescriptionEdit, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.build.plan import Plan, needed_drafts, plan_commits
from address_review_comments.run.decide.checkpoint import reply_checkpoint
from address_review_comments.run.decide.reply import MAX_CHARACTERS, FullReply
from address_review_comments.run.replay import patch_in

_UNTIL_PUSHED = "It waits until you have pushed its change."
_CANNOT_TELL = "The pull request's head has changed its files, but not exactly as the patch did."


class Answer(NamedTuple):
    record: Record
    reply: FullReply
    # Whether it is true only after this Send's push.
    needs_push: bool

    @property
    def description(self) -> DescriptionEdit | None:
        draft = self.record.draft
        return draft.proposal.description if draft and not self.record.is_answered else None

    @property
    def posts(self) -> bool:
        return bool(self.reply.text) and not self.record.is_answered


class HeldBack(NamedTuple):
    record: Record
    reason: str

    @property
    def is_for_user_to_say(self) -> bool:
        """Whether only the user can tell that the head holds its patch."""
        return self.reason == _CANNOT_TELL


@dataclass(frozen=True)
class Build:
    """The real commits for a plan, one for each step."""

    plan: Plan
    commits: tuple[GitCommit, ...] = ()
    check: CheckResult | None = None
    # What a push would take off the branch, and with `--update rebase` what takes its place.
    leaving: tuple[GitCommit, ...] = ()
    rebased: tuple[GitCommit, ...] = ()
    # Why it could not be finished, or may not be pushed.
    failure: str | None = None


@dataclass(frozen=True)
class Outgoing:
    """Shown whole, and sent only on the key press that follows."""

    # What it was worked out from.
    inputs: object
    plan: Plan
    # Whether the plan's commits, and the user's own beneath them, are pushed.
    pushes: bool
    answers: tuple[Answer, ...]
    waiting: tuple[HeldBack, ...] = ()
    # By item: the diff that it adds to the plan.
    diffs: Mapping[str, list[FileDiff]] = field(default_factory=dict)
    # None until the plan has been built and checked.
    build: Build | None = None

    @property
    def has_code(self) -> bool:
        """Whether it pushes, or with `--no-commit` writes a patch."""
        return self.pushes or bool(self.plan.steps)

    @property
    def is_ready(self) -> bool:
        return not self.has_code or (self.build is not None and not self.build.failure)

    @property
    def is_forced(self) -> bool:
        """Whether its push rewrites the branch, which needs a confirmation of its own."""
        return self.build is not None and bool(self.build.leaving)

    @property
    def is_preselected(self) -> bool:
        check = self.build.check if self.build else None
        return self.is_ready and (check is None or check.has_passed)

    @property
    def tip(self) -> str:
        made = self.build.commits if self.build else ()
        return made[-1].id if made else self.plan.base.commit

    @property
    def records(self) -> list[Record]:
        """Every item that it lists, as that was."""
        return [*(each.record for each in self.answers), *(each.record for each in self.waiting)]

    @property
    def replies(self) -> list[Answer]:
        return [each for each in self.answers if each.posts]


def decided_records(records: Records) -> list[Record]:
    """Those of which something is still to be sent."""
    return sorted(records.in_state(*UNSENT, State.RESOLVING), key=lambda record: record.position)


def inputs_of(run: Run, records: Records) -> object:
    """Differs whenever what goes out may."""
    terms = run.base, run.options, run.single_message, run.pull_request
    return terms, decided_records(records), [(r.id, r.version) for r in records.stacked if r.patch]


def work_out(git: Git, run: Run, records: Records, token: str) -> Outgoing:
    plan, held, diffs = plan_commits(git, run, records, token)
    can_push = not (run.options.no_commit or run.obstacle_to_changes)
    pushes = can_push and bool(plan.steps or plan.base.commit != plan.base.head)
    in_steps = {item_id for step in plan.steps for item_id in step.item_ids}
    answers, waiting, body_size = list[Answer](), [], 0
    for record in decided_records(records):
        lead = records[record.lead or record.id]
        shown = reply_checkpoint(run, record, token, lead.id in in_steps or bool(record.commit))
        changes = [records[key] for key in (lead.id, *needed_drafts(lead))]
        changes = [each for each in changes if each.change or each.patch]
        is_local = any(not is_in(git, commit, plan.base.head) for commit in lead.needed_commits)
        is_new = bool(plan.steps) or plan.base.commit != plan.base.head
        needs_push = not record.is_answered and (is_local or bool(changes and is_new))
        why = shown.objection or next(
            filter(None, (_why(git, run, c, held) for c in changes)), None
        )
        if needs_push and not (why or pushes):
            why = str(run.obstacle_to_changes or _UNTIL_PUSHED)
        answer = Answer(record, shown.reply, needs_push)
        if answer.posts and not why and record.item.kind != "thread":
            body_size += len(review_body([shown.reply.body("0" * 40, "#" * 9), ""]))
            why = "This review's body is full." if body_size > MAX_CHARACTERS else None
        if answer.description and any(each.description for each in answers):
            why = why or "Another draft edits the description too."
        if why and not record.is_answered:
            waiting.append(HeldBack(record, why))
        else:
            answers.append(answer)
    return Outgoing(inputs_of(run, records), plan, pushes, tuple(answers), tuple(waiting), diffs)


def without_push(outgoing: Outgoing, run: Run) -> Outgoing:
    """The part that needs no push, which is what the timer of `--push-first` may send."""
    # With auto-merge on, a resolve could merge the pull request before its other fixes.
    may_resolve = not (outgoing.has_code and "resolve" in obstacles(run.pull_request))
    answers = tuple(
        each
        for each in outgoing.answers
        if not (each.needs_push or each.description) and (may_resolve or not each.record.resolves)
    )
    return Outgoing(None, Plan(outgoing.plan.base, outgoing.plan.start, ()), False, answers)


def review_body(answers: list[str]) -> str:
    return "\n\n---\n\n".join(answers)


def _why(git: Git, run: Run, record: Record, held: Mapping[str, str]) -> str | None:
    """Why an answer that rests on this record's change must wait."""
    if record.patch:
        is_unsure = patch_in(git, record.patch, run.base.head) == "cannot tell"
        return _CANNOT_TELL if is_unsure else _UNTIL_PUSHED
    if record.state not in UNSENT:
        return f"It rests on the change for {record.item.location}, which is not decided."
    return held.get(record.id)
