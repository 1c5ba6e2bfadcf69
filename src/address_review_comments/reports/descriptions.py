"""Descriptions that tell a reviewer nothing: empty, an untouched template, no linked issue."""

import re
from typing import Literal

from address_review_comments.github.reports import DescriptionFacts, read_description
from address_review_comments.model.base import Model
from address_review_comments.reports.scope import Report, Request, listed, open_scope, unavailable
from address_review_comments.triage.markup import without_comments

Flaw = Literal["empty", "untouched_template", "no_linked_issue"]

_SCAFFOLDING = re.compile(r"#+ .*|[-*] \[ \].*|\*\*[^*]*\*\*:?|\W*")
# GitHub links an issue only from a pull request into the default branch, so the text counts too.
# A bare #41 does not: in a stack it is usually the pull request below.
_ISSUE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|part of|relate[sd] to|issue|ticket)\W{1,4}?"
    r"(?:(?:[\w.-]{1,100}/[\w.-]{1,100})?#|(?-i:[A-Z]{2,10})-)\d"
    r"|/issues/\d|/(?:browse|issue)/[A-Z]{2,10}-\d",
    re.IGNORECASE,
)
_ADVICE: dict[Flaw, str] = {
    "empty": "Say what {} changes, and why.",
    "untouched_template": "Fill in the template of {}.",
    "no_linked_issue": "Link an issue from {}, if there is one.",
}


class PullRequestDescription(Model):
    number: int
    title: str
    url: str
    body: str
    problems: list[Flaw]


class Descriptions(Report):
    pull_requests: list[PullRequestDescription]


async def descriptions(request: Request) -> Descriptions:
    async with open_scope(request) as scope:
        numbers = await scope.numbers(merged_too=False)
        read = await scope.each(numbers, read_description)
    rows = [
        PullRequestDescription(**dict(one), number=number, problems=_flaws(one))
        for number, one in read.items()
    ]
    steps = [
        advice.format(listed(flawed))
        for flaw, advice in _ADVICE.items()
        if (flawed := [row.number for row in rows if flaw in row.problems])
    ]
    return Descriptions(
        repository=scope.repository.full_name,
        pull_requests=rows,
        next_steps=steps or [f"Nothing was found missing from {listed(numbers)}."],
        warnings=[*scope.settings.warnings, *unavailable("The template or issues", read)],
    )


def _flaws(description: DescriptionFacts) -> list[Flaw]:
    given = {line for one in description.templates or () for line in _lines(one.body or "")}
    written = [line for line in _lines(description.body) if line not in given]
    flaws: list[Flaw] = []
    if all(map(_SCAFFOLDING.fullmatch, written)):
        flaws.append("untouched_template" if description.body.strip() else "empty")
    if description.linked_issues == 0 and not any(map(_ISSUE.search, written)):
        flaws.append("no_linked_issue")
    return flaws


def _lines(text: str) -> list[str]:
    shown = without_comments(text).removeprefix("\ufeff")
    return [" ".join(line.split()) for line in shown.split("\n")]
