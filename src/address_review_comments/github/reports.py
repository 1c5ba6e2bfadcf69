"""What the reports read of a pull request, besides its review, checks and timeline."""

from datetime import datetime

from pydantic import AliasPath, Field

from address_review_comments.github.client import ApiAnswer, GitHub, PageSize
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.failures import NotFound
from address_review_comments.github.nodes import Access, MergeableField
from address_review_comments.github.paging import read_all
from address_review_comments.github.shapes import Count, Node, Page, PageInfo, Shape
from address_review_comments.github.stack import StackedPullRequest
from address_review_comments.model.merging import MergeFacts
from address_review_comments.model.review import Repository

REPORTS = QUERIES / "reports.graphql"
PULL_REQUEST = ("repository", "pullRequest")


class Overview(StackedPullRequest):
    review_decision: str | None
    # Why the decision could not be read.
    problem: str | None = None
    head_ref_oid: str
    mergeable: MergeableField
    merge_state_status: str
    auto_merge_request: Shape | None
    review_requests: Count | None
    repository: Access

    @property
    def facts(self) -> MergeFacts:
        return MergeFacts(
            head=self.head_ref_oid,
            base_branch=self.base_ref_name,
            status=self.status,
            mergeable=self.mergeable,
            merge_state=self.merge_state_status.lower(),
            review_decision=(self.review_decision or "none").lower(),
            is_review_requested=bool(self.review_requests and self.review_requests.total_count),
            has_auto_merge=self.auto_merge_request is not None,
            can_merge=self.repository.may_write,
        )


class _Template(Shape):
    body: str | None


class DescriptionFacts(Shape):
    title: str
    url: str
    body: str
    # None where the token may not read them.
    linked_issues: int | None = Field(
        None, validation_alias=AliasPath("closingIssuesReferences", "totalCount")
    )
    templates: list[_Template] | None
    problem: str | None


class _Merged(Shape):
    number: int
    merged_at: str
    updated_at: str
    repository: Node


async def ask(
    github: GitHub, repository: Repository, operation: str, size: PageSize | None, **more: object
) -> ApiAnswer:
    """Send a report's query. Refused parts stay in the answer; a missing pull request raises."""
    where = {"owner": repository.owner, "name": repository.name}
    answer = await github.query_partial(load_document(REPORTS, operation), where | more, size)
    paths = [tuple(error.get("path") or ()) for error in answer.errors]
    if isinstance(answer.problem, NotFound) and {("repository",), PULL_REQUEST} & {*paths}:
        raise answer.problem
    return answer


def problem_of(answer: ApiAnswer) -> str | None:
    return str(answer.problem) if answer.problem else None


async def read_overview(github: GitHub, repository: Repository, number: int) -> Overview:
    answer = await ask(github, repository, "Decision", None, number=number)
    return Overview.at({**_pull_request_in(answer), "problem": problem_of(answer)})


async def read_activity(github: GitHub, repository: Repository, number: int) -> object:
    """A value that differs from the last one once anything has happened on the pull request."""
    return _pull_request_in(await ask(github, repository, "Activity", None, number=number))


async def read_description(github: GitHub, repository: Repository, number: int) -> DescriptionFacts:
    answer = await ask(github, repository, "Description", None, number=number)
    pull = _pull_request_in(answer)
    return DescriptionFacts.at({**pull, **answer.data["repository"], "problem": problem_of(answer)})


async def merged_since(github: GitHub, repository: Repository, moment: datetime) -> dict[int, str]:
    """When each of the user's pull requests was merged, by number."""
    size, since = PageSize(), moment.strftime("%Y-%m-%dT%H:%M:%SZ")

    async def read(cursor: str | None) -> Page[_Merged]:
        answer = await ask(github, repository, "Merged", size, cursor=cursor)
        # Another organization may keep the token from its own pull requests; they don't matter.
        if answer.problem and not all(answer.data.values()):
            raise answer.problem
        here = Node.at(answer.data, "repository")
        page = Page[_Merged].at(answer.data, "viewer", "pullRequests")
        wanted = [one for one in page.nodes if one.repository == here and one.merged_at >= since]
        is_past = any(pull.updated_at < since for pull in page.nodes)
        rest = PageInfo() if is_past else page.page_info
        return page.model_copy(update={"nodes": wanted, "page_info": rest})

    return {pull.number: pull.merged_at for pull in await read_all(read)}


def _pull_request_in(answer: ApiAnswer) -> dict[str, object]:
    if pull := (answer.data["repository"] or {}).get("pullRequest"):
        return dict(pull)
    raise answer.problem or NotFound("GitHub sent no such pull request.", "Check the number.")
