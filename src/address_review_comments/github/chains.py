"""The stack that a pull request is in."""

from collections import defaultdict

from pydantic import AliasPath, Field

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.paging import both, read_all, together
from address_review_comments.github.shapes import Page, Shape
from address_review_comments.github.stack import StackedPullRequest, read_stack
from address_review_comments.model.review import Repository, Stack

_QUERIES = QUERIES / "chains.graphql"


class _Link(StackedPullRequest):
    is_cross_repository: bool


class _Found(Shape):
    trunk: str | None = Field(None, validation_alias=AliasPath("defaultBranchRef", "name"))
    pull_request: _Link
    pull_requests: Page[_Link]


async def stack_of(github: GitHub, repository: Repository, number: int) -> Stack:
    """GitHub's own stack, else the open pull requests under and on top of this one.

    Each entry comes after the one that it is based on. A lone pull request is a stack of one.
    """

    async def githubs_own() -> Stack | None:
        try:
            return await read_stack(github, repository, number)
        except Problem:
            return (
                None  # the branches still show the stack, and their query reports a lasting fault
            )

    where = {"owner": repository.owner, "name": repository.name}
    document = load_document(_QUERIES, "OpenPullRequests")
    own, found = await both(
        githubs_own(), github.query(document, {**where, "number": number}, PageSize())
    )
    if own:
        return own
    chain = await _complete_chain(github, where, _Found.at(found, "repository"))
    entries = [pull.entry(position, number) for position, pull in enumerate(chain, 1)]
    return Stack(number=None, trunk=entries[0].base_branch, size=len(entries), entries=entries)


async def _complete_chain(github: GitHub, where: dict[str, str], found: _Found) -> list[_Link]:
    """The latest open pull requests usually hold all of it. If there are more, ask by branch."""
    current, trunk = found.pull_request, found.trunk
    known = {pull.number: pull for pull in found.pull_requests.nodes}
    asked: set[tuple[str, str]] = set()
    while True:
        below, above = _chain(current, list(known.values()), trunk)
        questions = {("base", pull.head_ref_name) for pull in above if _can_be_a_base(pull, trunk)}
        if (bottom := (below or above)[0].base_ref_name) != trunk:
            questions.add(("head", bottom))
        questions -= asked
        if not questions or not found.pull_requests.has_more:
            return below + above
        asked |= questions
        answers = await together(
            *(_neighbours(github, {**where, side: branch}) for side, branch in sorted(questions))
        )
        known |= {pull.number: pull for pulls in answers for pull in pulls}


def _chain(
    current: _Link, pulls: list[_Link], trunk: str | None
) -> tuple[list[_Link], list[_Link]]:
    """What `current` is built on, from the bottom; then itself and all that is built on it."""
    pulls = sorted(pulls, key=lambda pull: pull.number, reverse=True)
    with_head = {pull.head_ref_name: pull for pull in pulls if _can_be_a_base(pull, trunk)}
    based_on = defaultdict(list)
    for pull in pulls:
        based_on[pull.base_ref_name].append(pull)
    seen = {current.number}
    below = [current]
    while (parent := with_head.get(below[-1].base_ref_name)) and parent.number not in seen:
        seen.add(parent.number)
        below.append(parent)
    above, waiting = [], [current]
    while waiting:
        above.append(pull := waiting.pop())
        if _can_be_a_base(pull, trunk):
            children = [one for one in based_on[pull.head_ref_name] if one.number not in seen]
            seen.update(child.number for child in children)
            waiting += children
    return below[:0:-1], above


def _can_be_a_base(pull: _Link, trunk: str | None) -> bool:
    """Whether a pull request that is based on its branch's name is stacked on it.

    A fork's branch only shares its name with ours, and to be based on the trunk is no stack.
    """
    return not pull.is_cross_repository and pull.head_ref_name != trunk


async def _neighbours(github: GitHub, variables: dict[str, str]) -> list[_Link]:
    document, size = load_document(_QUERIES, "Neighbours"), PageSize()

    async def read(cursor: str | None) -> Page[_Link]:
        data = await github.query(document, {**variables, "cursor": cursor}, size)
        return Page[_Link].at(data, "repository", "pullRequests")

    return await read_all(read)
