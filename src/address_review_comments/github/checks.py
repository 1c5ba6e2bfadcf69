"""The checks on a pull request's latest commit."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import AliasChoices, AliasPath, Field

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.failures import NotFound, RateLimited
from address_review_comments.github.paging import read_all
from address_review_comments.github.reports import PULL_REQUEST, ask, problem_of
from address_review_comments.github.shapes import Page, Shape
from address_review_comments.model.merging import CiState
from address_review_comments.model.review import Repository

CheckOutcome = Literal["failing", "running", "cancelled", "passing"]

_OUTCOMES: dict[str | None, CheckOutcome] = {
    **dict.fromkeys(("ERROR", "FAILURE", "TIMED_OUT", "ACTION_REQUIRED"), "failing"),
    **dict.fromkeys(("SUCCESS", "SKIPPED", "NEUTRAL"), "passing"),
    **dict.fromkeys(("CANCELLED", "STALE"), "cancelled"),
    "STARTUP_FAILURE": "failing",
}
_JOB_URL = re.compile(r"/actions/runs/([0-9]+)/job/([0-9]+)")
_RUN = ("checkSuite", "workflowRun")
_COMMIT = ("commits", "nodes", -1, "commit")
CHECKS = AliasPath(*_COMMIT, "statusCheckRollup", "contexts")
_BASE_CHECKS = AliasPath("baseRef", "target", "statusCheckRollup", "contexts")


class _Step(Shape):
    name: str
    conclusion: str | None


class Annotation(Shape):
    annotation_level: str | None
    path: str
    line: int = Field(validation_alias=AliasPath("location", "start", "line"))
    title: str | None
    message: str


class Check(Shape):
    """A check run, or a commit status."""

    name: str = Field(validation_alias=AliasChoices("name", "context"))
    url: str | None = Field(validation_alias=AliasChoices("detailsUrl", "targetUrl"))
    summary: str | None = Field(validation_alias=AliasChoices("title", "description"))
    # None while a run is under way.
    conclusion: str | None = Field(validation_alias=AliasChoices("conclusion", "state"))
    started_at: str | None = Field(validation_alias=AliasChoices("startedAt", "createdAt"))
    workflow: str | None = Field(None, validation_alias=AliasPath(*_RUN, "workflow", "name"))
    event: str | None = Field(None, validation_alias=AliasPath(*_RUN, "event"))
    kind: str = Field(alias="__typename")
    database_id: int | None = None
    steps: Page[_Step] | None = None
    annotations: Page[Annotation] | None = None

    @property
    def outcome(self) -> CheckOutcome:
        return _OUTCOMES.get(self.conclusion, "running")

    @property
    def job_id(self) -> int | None:
        """The id of its GitHub Actions job, by which its log is read. Other checks have none."""
        job = _JOB_URL.search(self.url or "") if self.kind == "CheckRun" else None
        return int(job[2]) if job else self.database_id if self.workflow else None

    @property
    def workflow_run(self) -> int | None:
        """The id of its GitHub Actions run. Another app's URL is ignored: it can say anything."""
        job = _JOB_URL.search(self.url or "") if self.workflow else None
        return int(job[1]) if job else None

    @property
    def failed_steps(self) -> list[str]:
        steps = self.steps.nodes if self.steps else []
        return [step.name for step in steps if _OUTCOMES.get(step.conclusion) == "failing"]


class _Head(Shape):
    """A pull request's latest commit, and a page of that commit's checks."""

    sha: str = Field("", validation_alias=AliasPath(*_COMMIT, "oid"))
    checks: Page[Check] = Field(
        default_factory=lambda: Page[Check](nodes=[]),
        validation_alias=AliasChoices(CHECKS, _BASE_CHECKS),
    )


class _StateCount(Shape):
    state: str
    count: int


class CheckCounts(Shape):
    """How many checks are in each state, those that a later run replaced included."""

    total_count: int = 0
    check_run_counts_by_state: list[_StateCount] | None = None
    status_context_counts_by_state: list[_StateCount] | None = None

    @property
    def state(self) -> CiState | None:
        """The state of CI, or None if the checks must be read: a failure may have been rerun."""
        counts = (self.check_run_counts_by_state or []) + (
            self.status_context_counts_by_state or []
        )
        outcomes = {_OUTCOMES.get(one.state, "running") for one in counts if one.count}
        is_whole = sum(one.count for one in counts) == self.total_count
        if not is_whole or outcomes & {"failing", "cancelled"}:
            return None
        return "running" if "running" in outcomes else "passing" if outcomes else "none"


@dataclass(frozen=True)
class Checks:
    head_sha: str
    all: list[Check]
    # Why some or all of them could not be read.
    problem: str | None
    # Whether the last read failed as a whole, so that another may bring more.
    is_cut_off: bool = False

    def that_are(self, outcome: CheckOutcome) -> list[Check]:
        return [check for check in self.all if check.outcome == outcome]

    @property
    def state(self) -> CiState:
        if self.problem and not self.that_are("failing"):
            return "unavailable"
        worst_first: tuple[CheckOutcome, ...] = ("failing", "running", "cancelled", "passing")
        return next((outcome for outcome in worst_first if self.that_are(outcome)), "none")


async def read_checks(
    github: GitHub,
    repository: Repository,
    number: int,
    operation: Literal["Checks", "CheckDetails", "BaseChecks"] = "Checks",
) -> Checks:
    """Read the head's checks, those with their steps and annotations, or the base branch's."""
    size, heads, problems = PageSize(), list[_Head](), list[str | None]()

    async def read(cursor: str | None) -> Page[Check]:
        answer = await ask(github, repository, operation, size, number=number, cursor=cursor)
        heads.append(_Head.maybe_at(answer.data, *PULL_REQUEST) or _Head.at({}))
        problems.append(problem_of(answer))
        return heads[-1].checks

    try:
        found = await read_all(read)
    except (NotFound, RateLimited):
        raise
    except Problem as problem:
        return Checks("", [], str(problem), is_cut_off=True)
    return _latest(heads[0], found, next(filter(None, problems), None))


def _latest(head: _Head, found: list[Check], problem: str | None) -> Checks:
    """The latest run of each check. GitHub also lists the runs that a later one replaced."""
    latest: dict[object, Check] = {}
    for check in found:
        key = check.kind, check.name, check.workflow, check.event
        latest[key] = max(check, latest.get(key, check), key=_started)
    # An error inside a check that still came costs only a detail.
    all_came = 0 < head.checks.total_count <= len(found)
    return Checks(head.sha, list(latest.values()), None if all_came else problem)


def _started(check: Check) -> str:
    """When it started, for sorting. A queued run has not, and counts as the newest."""
    return check.started_at or ("" if check.conclusion else "9999")
