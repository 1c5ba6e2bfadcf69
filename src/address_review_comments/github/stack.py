"""The stack that GitHub itself knows a pull request to be in."""

from typing import Literal

from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.failures import UnknownField
from address_review_comments.github.paging import read_all
from address_review_comments.github.shapes import Page, Shape
from address_review_comments.model.review import Repository, Stack, StackEntry

_STACK = ("repository", "pullRequest", "stack")


class StackedPullRequest(Shape):
    number: int
    title: str
    url: str
    state: str
    is_draft: bool
    is_in_merge_queue: bool = False
    head_ref_name: str
    base_ref_name: str

    @property
    def status(self) -> Literal["open", "draft", "queued", "merged", "closed"]:
        if self.state != "OPEN":
            return "merged" if self.state == "MERGED" else "closed"
        if self.is_in_merge_queue:
            return "queued"
        return "draft" if self.is_draft else "open"

    def entry(self, position: int, current: int) -> StackEntry:
        return StackEntry(
            position=position,
            number=self.number,
            title=self.title,
            status=self.status,
            head_branch=self.head_ref_name,
            base_branch=self.base_ref_name,
            url=self.url,
            is_current=self.number == current,
        )


class _Entry(Shape):
    position: int
    pull_request: StackedPullRequest | None


class _Stack(Shape):
    number: int
    base_ref_name: str
    size: int
    entries: Page[_Entry]


async def read_stack(github: GitHub, repository: Repository, number: int) -> Stack | None:
    """None outside a stack, and on a server that has no stacks."""
    document, size = load_document(QUERIES / "stack.graphql"), PageSize()
    variables = {"owner": repository.owner, "name": repository.name, "number": number}

    async def read_entries(cursor: str | None) -> Page[_Entry]:
        data = await github.query(document, {**variables, "cursor": cursor}, size)
        return _Stack.at(data, *_STACK).entries

    try:
        stack = _Stack.maybe_at(await github.query(document, variables, size), *_STACK)
    except UnknownField:
        return None
    if stack is None:
        return None
    entries = [
        node.pull_request.entry(node.position, number)
        for node in await read_all(read_entries, stack.entries)
        if node.pull_request
    ]
    entries.sort(key=lambda entry: entry.position)
    return Stack(number=stack.number, trunk=stack.base_ref_name, size=stack.size, entries=entries)
