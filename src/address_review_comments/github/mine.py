"""The user's open pull requests, in every repository."""

import asyncio
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import AliasPath, Field

from address_review_comments.github.checks import CHECKS, CheckCounts, read_checks
from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.documents import load_document
from address_review_comments.github.paging import read_all, together
from address_review_comments.github.reports import REPORTS, Overview, problem_of
from address_review_comments.github.shapes import Json, Page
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
    updated_at: str
    reviews: Json | None
    comments: Json | None
    review_threads: Json | None

    @property
    def activity(self) -> str:
        # A reply in a thread counts among the reviews.
        signs = self.updated_at, self.head_ref_oid, self.reviews, self.comments, self.review_threads
        return f"{zlib.crc32(repr(signs).encode()):08x}"


@dataclass(frozen=True)
class OwnPullRequest:
    repository: Repository
    overview: Overview
    # It differs once anybody has written, pushed or resolved.
    activity: str
    counts: CheckCounts
    ci: CiState
    # Why the checks could not be read.
    ci_problem: str | None = None
    is_ci_cut_off: bool = False


async def open_pull_requests(
    github: GitHub,
    page_size: int = PAGE_SIZE,
    *,
    only: str | None = None,
    earlier: Sequence[OwnPullRequest] = (),
) -> tuple[list[OwnPullRequest], str | None]:
    """The most recently updated first; and why some are missing, if any are.

    `only` is OWNER/NAME in lower case. Checks that count as they did `earlier` are not read again.
    """
    size, problems = PageSize(page_size), list[str | None]()
    known = {one.overview.url: one for one in earlier if not one.is_ci_cut_off}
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
        own = partial(OwnPullRequest, repository, overview, pull.activity, pull.counts)
        if pull.counts.state and "commits" not in pull.refused:
            return own(pull.counts.state)
        if (one := known.get(pull.url)) and (one.activity, one.counts) == (
            pull.activity,
            pull.counts,
        ):
            return own(one.ci, one.ci_problem)
        async with listing_checks:
            checks = await read_checks(github, repository, pull.number)
        return own(checks.state, checks.problem, checks.is_cut_off)

    first = await read(None)
    listed = await read_all(read, first)
    missing = next(filter(None, problems), None) if len(listed) < first.total_count else None
    # One that is updated between two pages may be on both.
    wanted = {pull.url: pull for pull in listed if only in (None, pull.full_name.lower())}
    return await together(*map(complete, wanted.values())), missing
