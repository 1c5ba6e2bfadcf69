"""For each pull request: what needs an answer, the review decision and CI."""

import asyncio
from collections import Counter
from dataclasses import replace

from address_review_comments.errors import UsageProblem
from address_review_comments.github.batching import BatchingGitHub
from address_review_comments.github.checks import read_checks
from address_review_comments.github.hosts import find_token
from address_review_comments.github.merging import read_known_overview
from address_review_comments.github.mine import PAGE_SIZE, OwnPullRequest, open_pull_requests
from address_review_comments.github.paging import both, together
from address_review_comments.github.reports import Overview
from address_review_comments.model.base import Model
from address_review_comments.model.merging import CiState, Standing, standing
from address_review_comments.model.obstacles import Obstacle, obstacles
from address_review_comments.model.review import SEVERITIES, Repository, Severity
from address_review_comments.program import NAME
from address_review_comments.reports.reading import Reading, Refused, left_out, read_work, set_aside
from address_review_comments.reports.scope import (
    Report,
    Request,
    listed,
    open_scope,
    own_host,
    unavailable,
)


class PullRequestStatus(Model):
    repository: str
    number: int
    title: str
    url: str
    state: str
    # approved, changes_requested, review_required, none or unavailable.
    review_decision: str
    ci: CiState
    # The counts are None where the token may not read the review.
    unanswered: int | None = None
    by_severity: dict[Severity, int] | None = None
    awaiting_reviewer: int | None = None
    resolved: int | None = None
    # What keeps a fix from landing, or a reply from being posted.
    obstacles: list[Obstacle] = []
    # What keeps it from merging, and whose move it is.
    merging: Standing
    # What to run next, if anything waits for the user.
    command: str | None = None


class Status(Report):
    pull_requests: list[PullRequestStatus]


async def status(request: Request) -> Status:
    async with open_scope(request) as scope:
        numbers = await scope.numbers()
        readings, (overviews, checks) = await both(
            scope.each(numbers, read_work, scope.settings),
            both(scope.each(numbers, read_known_overview), scope.each(numbers, read_checks)),
        )
    rows = [_row(scope.repository, overviews[n], checks[n].state, readings[n]) for n in numbers]
    read = [one for one in readings.values() if isinstance(one, Reading)]
    return Status(
        repository=scope.repository.full_name,
        pull_requests=rows,
        next_steps=[*_next_steps(rows), *left_out(read)],
        warnings=[
            *scope.settings.warnings,
            *unavailable("The review", readings),
            *unavailable("The decision", overviews),
            *unavailable("The checks", checks),
        ],
    )


async def my_status(request: Request) -> Status:
    """Every open pull request of the user's, those that wait for them first."""
    if request.pull_requests:
        raise UsageProblem("--mine takes no pull request.", "Give one or the other.")
    host, only, settings = await asyncio.to_thread(own_host, request)
    token = await asyncio.to_thread(find_token, host)
    async with BatchingGitHub(host, token, request.on_wait, PAGE_SIZE) as github:
        pulls, missing = await open_pull_requests(github, only=only)
        readings = await together(
            *(read_work(github, one.repository, one.overview.number, settings) for one in pulls)
        )
        pulls = await together(*(_once_known(github, one) for one in pulls))
    rows, problems = [], [missing]
    for one, reading in zip(pulls, readings, strict=True):
        rows.append(_row(one.repository, one.overview, one.ci, reading))
        problems += [one.overview.problem, one.ci_problem, str(reading.problem or "")]
    rows.sort(
        key=lambda row: (
            not row.unanswered,
            row.merging.whose_move != "you" or row.merging.is_ready,
            row.ci != "failing",
            row.review_decision != "changes_requested",
        )
    )
    steps = [f"{row.repository}#{row.number}: `{row.command}`" for row in rows if row.command]
    if any(row.merging.whose_move == "you" for row in rows) and not steps:
        steps.append(f"`{NAME} --mine` takes them on to their merges.")
    if any(row.unanswered for row in rows):
        steps.append("Answer each in a clone of its repository.")
    unread = [f"Some of it is unavailable. {why}" for why in dict.fromkeys(problems) if why]
    nothing = (
        "Nothing waits for you" if rows else f"You have no open pull request in {only or host}"
    )
    read = [one for one in readings if isinstance(one, Reading)]
    return Status(
        repository=None,
        pull_requests=rows,
        next_steps=[
            *(steps or [f"{nothing}{', as far as could be read' * bool(unread)}."]),
            *set_aside(read),
        ],
        warnings=[*settings.warnings, *unread],
    )


async def _once_known(github: BatchingGitHub, own: OwnPullRequest) -> OwnPullRequest:
    """Read the pull request again if GitHub was still working out whether it can be merged."""
    if own.overview.facts.is_known_for(own.overview.head_ref_oid):
        return own
    overview = await read_known_overview(github, own.repository, own.overview.number)
    return replace(own, overview=overview)


def _row(
    repository: Repository, overview: Overview, ci: CiState, reading: Reading | Refused
) -> PullRequestStatus:
    decision = "unavailable" if overview.problem else overview.review_decision or "none"
    row = PullRequestStatus(
        **overview.model_dump(include={"number", "title", "url"}),
        repository=repository.full_name,
        state=overview.status,
        review_decision=decision.lower(),
        ci=ci,
        merging=standing(overview.facts, ci),
        command=f"{NAME} ci {overview.url}" if ci == "failing" else None,
    )
    if isinstance(reading, Refused):
        return row
    counts = Counter(item.severity for item in reading.waiting)
    merging = standing(
        overview.facts,
        ci,
        unanswered=sum(item.id not in reading.unsent for item in reading.waiting),
        unsent=len(reading.unsent),
        unresolved=sum(not thread.is_resolved for thread in reading.review.threads),
    )
    return row.but(
        merging=merging,
        unanswered=len(reading.waiting),
        by_severity={severity: counts[severity] for severity in SEVERITIES},
        awaiting_reviewer=reading.work.awaiting_reviewer,
        resolved=sum(thread.is_resolved for thread in reading.review.threads),
        obstacles=list(obstacles(reading.review.pull_request).values()),
        command=f"{NAME} {overview.url}" if reading.waiting or _needs_run(merging) else row.command,
    )


def _needs_run(merging: Standing) -> bool:
    return any(blocker.kind in ("conflict", "unsent") for blocker in merging.blockers)


def _next_steps(rows: list[PullRequestStatus]) -> list[str]:
    steps = []
    if first := next((row for row in rows if row.unanswered), None):
        steps.append(f"Answer #{first.number} with `{NAME} {first.number}`.")
    elif first := next((row for row in rows if _needs_run(row.merging)), None):
        steps.append(f"Go on with #{first.number} with `{NAME} {first.number}`.")
    elif read := [row.number for row in rows if row.unanswered == 0]:
        steps.append(f"Nothing on {listed(read)} needs an answer.")
    if first := next((row for row in rows if row.ci == "failing"), None):
        steps.append(f"See why CI fails with `{NAME} ci {first.number}`.")
    return steps
