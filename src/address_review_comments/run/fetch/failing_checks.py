"""How CI stands, and an item for each cause of a failure."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from address_review_comments.ci.failures import Failure, diagnose
from address_review_comments.github.checks import Checks, read_checks
from address_review_comments.github.client import GitHub
from address_review_comments.github.paging import both
from address_review_comments.model import events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import DONE, UNDECIDED, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.fetch.artifacts import write_file
from address_review_comments.text import backticks_around, one_line

_MOST_DRAFTS_UNASKED = 2


@dataclass(frozen=True)
class CiFacts:
    # None until they have been read.
    checks: Checks | None = None
    # By item id: the jobs that fail for that cause.
    causes: Mapping[str, list[Failure]] = field(default_factory=dict)
    # The base branch's checks, read only when some fail here.
    on_base: Checks | None = None
    # Whether any head of this run has had a check.
    has_had_checks: bool = False
    # The URLs of the failed jobs that GitHub has agreed to run again. A new attempt has a new URL.
    restarted: frozenset[str | None] = frozenset()

    @property
    def are_checks_coming(self) -> bool:
        """After a push, GitHub lists no checks until the first of them has been queued."""
        if self.checks is None:
            return False
        is_awaited = self.has_had_checks and self.checks.state == "none"
        return is_awaited or bool(self.checks.that_are("running"))

    def with_checks(self, checks: Checks) -> "CiFacts":
        """GitHub can go on listing a job as failed for a while after it has been restarted."""
        running = {"conclusion": None}
        now = [c.model_copy(update=running) if c.url in self.restarted else c for c in checks.all]
        has_had_checks = self.has_had_checks or bool(now)
        return replace(self, checks=replace(checks, all=now), has_had_checks=has_had_checks)

    def with_restarted(self, workflow_run: int) -> "CiFacts":
        failing = self.checks.that_are("failing") if self.checks else []
        urls = {check.url for check in failing if check.workflow_run == workflow_run}
        return replace(self, restarted=self.restarted | urls)

    def is_behind(self, run: Run) -> bool:
        """Whether all that has been read is of an earlier head."""
        head = self.checks and self.checks.head_sha
        return head != run.base.head and head in run.earlier_heads

    def workflow_runs(self, item_id: str) -> tuple[int, ...]:
        """Those to start again for an item. Only GitHub Actions can be asked to."""
        runs = (failure.check.workflow_run for failure in self.causes.get(item_id, ()))
        return tuple(dict.fromkeys(filter(None, runs)))


async def read_ci(github: GitHub, run: Run, known: CiFacts, *, with_causes: bool) -> CiFacts:
    """Logs are read again only when other jobs fail than before."""
    repository, number = run.repository, run.pull_request.number
    now = known.with_checks(await read_checks(github, repository, number))
    checks = now.checks
    assert checks is not None
    failing = {(check.name, check.url) for check in checks.that_are("failing")}
    earlier = {(f.check.name, f.check.url) for jobs in known.causes.values() for f in jobs}
    is_same = known.checks and known.checks.head_sha == checks.head_sha and failing == earlier
    if is_same or not with_causes or checks.state == "unavailable":
        return now
    if not failing:
        return replace(now, causes={}, on_base=None)
    found, on_base = await both(
        diagnose(github, repository, number), read_checks(github, repository, number, "BaseChecks")
    )
    failures = [each for each in found.failures if each.check.url not in known.restarted]
    by_key = replace(found, failures=failures).causes
    causes = {f"CHECK_{number}_{key}": jobs for key, jobs in by_key.items()}
    return replace(now.with_checks(found.checks), causes=causes, on_base=on_base)


def new_failures(ci: CiFacts, run: Run, records: Records) -> list[ReviewThread]:
    """An item for each cause that is not listed yet. Its job's output is written to a file."""
    head = ci.checks.head_sha if ci.checks else ""
    return [
        _item(item_id, jobs, head, Path(run.artifacts), _on_base(ci, jobs, run))
        for item_id, jobs in ci.causes.items()
        if _is_news(records.by_id.get(item_id), head)
    ]


def to_draft(
    ci: CiFacts, run: Run, records: Records, item_ids: list[str]
) -> tuple[list[str], dict[str, int]]:
    """Those that a watch drafts unasked, and the run's counts of such drafts with them."""
    passing = {check.name for check in ci.checks.that_are("passing")} if ci.checks else set()
    counts = {name: n for name, n in run.check_drafts.items() if name not in passing}
    chosen = []
    for item_id in item_ids:
        record = records.by_id.get(item_id)
        # A fix that does not work often changes the message, so the job's name counts too.
        names = [item_id, *(failure.check.name for failure in ci.causes[item_id])]
        is_declined = record is not None and record.state == State.SKIPPED
        if not is_declined and all(counts.get(n, 0) < _MOST_DRAFTS_UNASKED for n in names):
            chosen.append(item_id)
            counts |= {name: counts.get(name, 0) + 1 for name in names}
    return chosen, counts


def no_longer_failing(ci: CiFacts, records: Records) -> Happened:
    for record in records:
        if record.item.kind == "check" and record.id not in ci.causes:
            if record.state == State.FAILING:
                yield record.id, events.NoLongerOpen(record.position, True, True)
            elif record.state in UNDECIDED and ci.checks and ci.checks.state == "passing":
                yield record.id, events.Doubted("The check no longer fails on GitHub.")


def _is_news(record: Record | None, head: str) -> bool:
    if record is None or not record.is_listed:
        return True
    is_settled = record.state in DONE or record.state == State.FAILING
    return is_settled and record.item.comments[0].id != f"{record.id}@{head}"


def _on_base(ci: CiFacts, jobs: list[Failure], run: Run) -> list[str]:
    """A sentence on how the same checks stand on the base branch, if they have finished there."""
    names = {(failure.check.workflow, failure.check.name) for failure in jobs}
    there = ci.on_base.all if ci.on_base else []
    outcomes = {check.outcome for check in there if (check.workflow, check.name) in names}
    branch = one_line(run.pull_request.base_branch)
    if "failing" in outcomes:
        return [f"The same check also fails on {branch}."]
    return [f"The same check passes on {branch}."] if outcomes == {"passing"} else []


def _item(
    item_id: str, jobs: list[Failure], head: str, artifacts: Path, notes: list[str]
) -> ReviewThread:
    first, names = jobs[0], ", ".join(failure.check.name for failure in jobs)
    fence = backticks_around(first.excerpt)
    cause = next(filter(None, map(str.strip, (*first.annotations, *first.log_lines))), "")
    parts = [f"Fails: {cause or first.check.summary or names}"[:200]]
    parts += [*notes, f"In {names}:", f"{fence}\n{first.excerpt}\n{fence}"]
    if first.output:
        write_file(file := artifacts / f"{item_id}.log", first.output.encode(errors="replace"))
        parts.append(f"The failed step's whole output is in `{file}`.")
    said = Comment(
        id=f"{item_id}@{head}",
        body="\n\n".join(parts),
        author=first.check.name,
        author_is_bot=True,
        url=first.check.url or "",
    )
    item = ReviewThread.without_place(item_id, "check", said)
    return item.but(path=first.path, current_end_line=first.line)
