"""Which checks failed, and the lines of their logs that say why."""

from address_review_comments.ci.failures import CiDiagnosis, diagnose
from address_review_comments.model.base import Model
from address_review_comments.model.merging import CiState
from address_review_comments.reports.scope import Report, Request, listed, open_scope, unavailable
from address_review_comments.text import count

# A matrix of a hundred jobs would otherwise give an agent the same lines a hundred times.
_REPEATED_LOGS = 10


class FailedCheck(Model):
    name: str
    workflow: str | None
    conclusion: str
    url: str | None
    summary: str | None
    failed_steps: list[str]
    log_lines: list[str]
    # Why there are no `log_lines`.
    log_note: str | None
    annotations: list[str]
    path: str | None
    line: int | None
    # The same for checks that fail for one cause.
    key: str


class PullRequestChecks(Model):
    number: int
    state: CiState
    failures: list[FailedCheck]
    running: list[str]
    cancelled: list[str]
    passed: int


class Ci(Report):
    pull_requests: list[PullRequestChecks]


async def ci(request: Request) -> Ci:
    async with open_scope(request) as scope:
        found = await scope.each(await scope.numbers(merged_too=False), diagnose)
    rows = [_row(number, diagnosis) for number, diagnosis in found.items()]
    checks = {number: diagnosis.checks for number, diagnosis in found.items()}
    return Ci(
        repository=scope.repository.full_name,
        pull_requests=rows,
        next_steps=_next_steps(rows),
        warnings=[*scope.settings.warnings, *unavailable("The checks", checks)],
    )


def _row(number: int, diagnosis: CiDiagnosis) -> PullRequestChecks:
    checks = diagnosis.checks
    failures = [
        FailedCheck(
            **one.check.model_dump(include={"name", "workflow", "url", "summary"}),
            **vars(one),
            conclusion=str(one.check.conclusion).lower(),
            failed_steps=one.check.failed_steps,
        )
        for one in diagnosis.failures
    ]
    first_with_log: dict[str, FailedCheck] = {}
    for place, failure in enumerate(failures):
        first = first_with_log.setdefault(failure.key, failure) if failure.log_lines else failure
        if first is not failure and place >= _REPEATED_LOGS:
            failures[place] = failure.but(log_lines=[], log_note=f"It fails as {first.name} does.")
    return PullRequestChecks(
        number=number,
        state=checks.state,
        failures=failures,
        running=[check.name for check in checks.that_are("running")],
        cancelled=[check.name for check in checks.that_are("cancelled")],
        passed=len(checks.that_are("passing")),
    )


def _next_steps(rows: list[PullRequestChecks]) -> list[str]:
    failures = count(sum(len(row.failures) for row in rows), "check")
    sentences: dict[CiState, str] = {
        "failing": f"{failures} failed on {{}}.",
        "running": "Checks are still running on {}; none has failed so far.",
        "cancelled": "Checks were cancelled on {}; run them again.",
        "passing": "Every check passed on {}.",
        "none": "No check has reported on the latest commit of {}.",
        "unavailable": "The checks of {} could not be read; look at them on GitHub.",
    }
    return [
        sentence.format(listed(numbers))
        for state, sentence in sentences.items()
        if (numbers := [row.number for row in rows if row.state == state])
    ]
