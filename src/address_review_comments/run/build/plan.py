"""Which approved changes can go out now, and the commits that they are to become."""

from dataclasses import dataclass
from typing import NamedTuple

from address_review_comments.git.commits import single_message, trailers_of, with_trailers
from address_review_comments.git.diff import FileDiff, diff_to_show, fingerprint
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import Overlap, replay, tree_of
from address_review_comments.model.change import Base
from address_review_comments.model.record import UNSENT, Record
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.decide import warnings
from address_review_comments.run.decide.reply import commit_message


class Step(NamedTuple):
    """One commit to be made."""

    # The items whose changes it holds.
    item_ids: tuple[str, ...]
    tree: str
    message: str
    # For an update, which is always the first step: the base branch's commit.
    brings_in: str | None = None


@dataclass(frozen=True)
class Plan:
    """All that a build depends on."""

    base: Base
    # The tree beneath the first step.
    start: str
    steps: tuple[Step, ...]
    # The user may accept a check in the middle of a run.
    check: str | None = None

    @property
    def tree(self) -> str:
        return self.steps[-1].tree if self.steps else self.start

    def goes_on_from(self, earlier: "Plan") -> bool:
        """Whether it only adds steps to that one."""
        is_same_start = (self.base, self.start) == (earlier.base, earlier.start)
        return is_same_start and self.steps[: len(earlier.steps)] == earlier.steps


class _MustWait(Exception):
    """The item's id, and why its change cannot go out yet."""


def plan_commits(
    git: Git, run: Run, records: Records, token: str
) -> tuple[Plan, dict[str, str], dict[str, list[FileDiff]]]:
    """Also returns, by item, why the other approved changes wait, and the diffs that go."""
    start, waiting = tree_of(git, run.base.commit), {}
    for record in records.stacked:
        if record.change and record.patch:  # it is in the user's files, and perhaps in the base
            start = replay(git, record.change.old, record.change.new, onto=start, rule="new")
    approved = [r for r in records.stacked if r.state in UNSENT and not r.patch]
    while True:
        try:
            going = {record.id: record for record in approved if record.id not in waiting}
            steps = _steps(git, run, records, going, start, token)
        except _MustWait as wait:
            waiting[wait.args[0]] = wait.args[1]
        else:
            # Of an update, only what differs from git's own merge is anybody's work.
            trees = [start, *(step.tree for step in steps)]
            diffs = {}
            for old, step in zip(trees, steps, strict=False):
                change = records[step.item_ids[0]].change
                pair = (change.update.merged, change.new) if change and change.update else None
                diffs[step.item_ids[0]] = diff_to_show(git, *(pair or (old, step.tree)))
            return (
                Plan(run.base, start, _as_committed(run, steps), run.options.check),
                waiting,
                diffs,
            )


def needed_drafts(record: Record) -> list[str]:
    """The items whose unsent changes it rests on."""
    return [item_id for item_id, version in record.grounds.drafts if version]


def _steps(
    git: Git, run: Run, records: Records, going: dict[str, Record], tree: str, token: str
) -> list[Step]:
    steps = []
    for record in going.values():
        assert record.change is not None and record.draft is not None
        if obstacle := run.obstacle_to_changes:
            raise _MustWait(record.id, str(obstacle))
        if (update := record.change.update) and run.options.no_commit:
            raise _MustWait(record.id, "An update needs a commit, and --no-commit makes none.")
        for other in (records[key] for key in needed_drafts(record)):
            if other.id not in going and not other.patch:
                raise _MustWait(record.id, f"It rests on the change for {other.item.location}.")
        try:
            new = replay(git, record.change.old, record.change.new, onto=tree)
        except Overlap:
            new = None
        files = diff_to_show(git, tree, new) if new else []
        if new is None or fingerprint(files) != record.approved_diff:
            raise _MustWait(record.id, "Its change is built on a draft that is not going out yet.")
        message = commit_message(run, record.draft)
        if objection := warnings.about_token(warnings.texts_of_change(files, message), token):
            raise _MustWait(record.id, objection)
        if files or update:
            steps.append(Step((record.id,), new, message, update.tip if update else None))
        tree = new
    return steps


def _as_committed(run: Run, steps: list[Step]) -> tuple[Step, ...]:
    if steps and steps[0].brings_in:
        return steps[0], *_as_committed(run, steps[1:])
    if run.options.commits != "one" or len(steps) < 2:
        return tuple(steps)
    message = run.single_message or single_message(run.style, [step.message for step in steps])
    item_ids = tuple(item_id for step in steps for item_id in step.item_ids)
    # A change that was approved after the message was edited still credits its authors.
    later = (step for step in steps if step.item_ids[0] not in run.single_message_for)
    trailers = [*(line for step in later for line in trailers_of(step.message)), run.style.sign_off]
    return (Step(item_ids, steps[-1].tree, with_trailers(message, trailers)),)
