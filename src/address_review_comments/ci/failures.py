"""How CI stands for a pull request, and why each failing check fails."""

import asyncio
import hashlib
import re
from dataclasses import dataclass, field

from address_review_comments.ci.excerpt import MOST_BYTES, Excerpt, excerpt_of
from address_review_comments.ci.lines import EXIT, GAP, gist_of
from address_review_comments.ci.steps import FailedSteps
from address_review_comments.errors import Problem
from address_review_comments.github.checks import Annotation, Check, Checks, read_checks
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import NotFound
from address_review_comments.github.paging import together
from address_review_comments.model.review import Repository

_ANNOTATION_BYTES, _ANNOTATION_LINES = 1500, 8
_MATRIX = re.compile(r" \(.*")


@dataclass(frozen=True)
class Failure:
    check: Check
    # The same for every job that fails for this cause, also after a re-run or a push.
    key: str
    # As the tool names it, which for Go and Java is often without its folder.
    path: str | None
    line: int | None
    # Together under `MOST_BYTES`. A line that the log has is not repeated as an annotation.
    annotations: list[str]
    log_lines: list[str]
    # Why there are no `log_lines`.
    log_note: str | None
    # All that the failed step printed.
    output: str = field(repr=False)

    @property
    def excerpt(self) -> str:
        parts = [self.check.summary, *self.annotations, *self.log_lines, self.log_note]
        return "\n".join(filter(None, parts))


@dataclass(frozen=True)
class CiDiagnosis:
    checks: Checks
    failures: list[Failure]

    @property
    def causes(self) -> dict[str, list[Failure]]:
        """The failures by key. The first of each key has a log, if any of them has."""
        causes: dict[str, list[Failure]] = {one.key: [] for one in self.failures}
        for failure in sorted(self.failures, key=lambda one: not one.log_lines):
            causes[failure.key].append(failure)
        return causes


async def diagnose(github: GitHub, repository: Repository, number: int) -> CiDiagnosis:
    """Read the log of every failing job. What the token may not read is noted, not raised."""
    checks = await read_checks(github, repository, number, "CheckDetails")

    async def examine(check: Check) -> Failure:
        if check.job_id is None:
            return _failure(check, [], "It did not run on GitHub Actions, so GitHub has no log.")
        output, note = await _failed_output(github, repository, check.job_id)
        return await asyncio.to_thread(_failure, check, output, note)

    return CiDiagnosis(checks, await together(*map(examine, checks.that_are("failing"))))


def _family(check: Check) -> tuple[str, ...]:
    """What the jobs of one matrix have in common, if they fail at the same step."""
    return check.workflow or "", _MATRIX.sub("", check.name), *map(gist_of, check.failed_steps)


async def _failed_output(
    github: GitHub, repository: Repository, job_id: int
) -> tuple[list[str], str]:
    """What the job's failed steps printed, and the note to show if that is nothing."""
    steps, path = FailedSteps(), f"repos/{repository.full_name}/actions/jobs/{job_id}/logs"
    try:
        async with github.stream(path) as response:
            async for text in response.aiter_text(2**18):
                await asyncio.to_thread(steps.feed, text)
    except NotFound:
        return [], "The log is unavailable: it has expired, or was never written."
    except Problem as problem:
        return [], f"The log is unavailable. {problem}"
    return steps.output(), "The log is empty."


def _failure(check: Check, output: list[str], note: str) -> Failure:
    annotations = _telling(check)
    excerpt = excerpt_of(output)
    if lines := _lines_of(annotations, excerpt):
        excerpt = excerpt_of(output, MOST_BYTES - _ANNOTATION_BYTES)
        lines = _lines_of(annotations, excerpt)
    places = [(one.path, one.line) for one in annotations if _has_place(one)]
    path, line = next(iter(places), excerpt.place or (None, None))
    gists = excerpt.gists or {*_family(check), *(gist_of(one.message) for one in annotations)}
    return Failure(
        check=check,
        key=hashlib.sha256(repr(sorted(gists)).encode()).hexdigest()[:10],
        path=path,
        line=line,
        annotations=lines,
        log_lines=excerpt.lines,
        log_note=None if excerpt.lines else note,
        output="".join(f"{line}\n" for line in output),
    )


def _telling(check: Check) -> list[Annotation]:
    """The check's failure annotations. With none of those and no log, its warnings instead."""
    every = check.annotations.nodes if check.annotations else []
    every = [one for one in every if not EXIT.match(one.message)]
    failures = [one for one in every if one.annotation_level == "FAILURE"]
    return failures if failures or check.job_id else every


def _has_place(annotation: Annotation) -> bool:
    """Whether it names a line. The runner gives the path `.github` to those that name none."""
    return annotation.path != ".github" and annotation.line > 0


def _lines_of(annotations: list[Annotation], excerpt: Excerpt) -> list[str]:
    shown, lines, room = "\n".join(excerpt.lines), list[str](), _ANNOTATION_BYTES - 10
    for one in annotations:
        where = one.path if _has_place(one) else ""
        if one.message.strip() in shown and where in shown:
            continue
        text = ": ".join(filter(None, [where and f"{where}:{one.line}", one.title, one.message]))
        for line in [line[:300] for line in text.split("\n") if line.strip()][:_ANNOTATION_LINES]:
            if (room := room - len(line.encode()) - 1) < 0:
                return [*lines, GAP]
            lines.append(line.rstrip())
    return lines
