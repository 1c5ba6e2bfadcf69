"""The user's open pull requests, in every repository."""

import asyncio
from dataclasses import dataclass

from pydantic import AliasPath, Field

from address_review_comments.github.checks import CHECKS, CheckCounts, read_checks
from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.documents import load_document
from address_review_comments.github.paging import read_all, together
from address_review_comments.github.reports import REPORTS, Overview, problem_of
from address_review_comments.github.shapes import Page
from address_review_comments.model.merging import CiState
from address_review_comments.model.review import Repository

PAGE_SIZE = 50
# Reads that start together become one query, and GitHub is slow to list checks.
_CHECK_LISTS_AT_ONCE = 8


class _Listed(Overview):
    counts: CheckCounts = Field(default_factory=CheckCounts, validation_alias=CHECKS)
    full_name: str = Field(validation_alias=AliasPath("repository", "nameWithOwner"))
    # For each field of it in which GitHub reported an error, why.
    refused: dict[str, str] = {}


@dataclass(frozen=True)
class OwnPullRequest:
    repository: Repository
    overview: Overview
    ci: CiState
    # Why the checks could not be read.
    ci_problem: str | None = None


async def open_pull_requests(github: GitHub) -> tuple[list[OwnPullRequest], str | None]:
    """The most recently updated first; and why some are missing, if any are."""
    size, problems = PageSize(PAGE_SIZE), list[str | None]()
    listing_checks = asyncio.Semaphore(_CHECK_LISTS_AT_ONCE)

    async def read(cursor: str | None) -> Page[_Listed]:
        answer = await github.query_partial(
            load_document(REPORTS, "Mine"), {"cursor": cursor}, size
        )
        if answer.problem and not answer.data["viewer"]:
            raise answer.problem
        problems.append(problem_of(answer))
        nodes = answer.data["viewer"]["pullRequests"]["nodes"]
        for error in answer.errors:
            match error.get("path"):
                case [_, _, "nodes", int(place), field, *_] if nodes[place]:
                    nodes[place].setdefault("refused", {})[field] = problems[-1]
        return Page[_Listed].at(answer.data, "viewer", "pullRequests")

    async def complete(pull: _Listed) -> OwnPullRequest:
        owner, _, name = pull.full_name.partition("/")
        repository = Repository(host=github.host, owner=owner, name=name)
        overview = pull.model_copy(update={"problem": pull.refused.get("reviewDecision")})
        if pull.counts.state and "commits" not in pull.refused:
            return OwnPullRequest(repository, overview, pull.counts.state)
        async with listing_checks:
            checks = await read_checks(github, repository, pull.number)
        return OwnPullRequest(repository, overview, checks.state, checks.problem)

    first = await read(None)
    listed = await read_all(first, read)
    missing = next(filter(None, problems), None) if len(listed) < first.total_count else None
    return await together(*map(complete, listed)), missing
