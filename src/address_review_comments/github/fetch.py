"""Reading a pull request's review."""

# pydantic would make a class for each `Page[...]` in a signature.
from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from address_review_comments.errors import Problem
from address_review_comments.github.account import lacks_scope, read_account
from address_review_comments.github.client import ApiAnswer, GitHub, PageSize
from address_review_comments.github.documents import QUERIES, load_document, load_operations
from address_review_comments.github.failures import Error, NotFound
from address_review_comments.github.nodes import (
    CommentNode,
    CommentReader,
    PullRequestNode,
    ReviewNode,
    ThreadCommentNode,
    ThreadNode,
)
from address_review_comments.github.paging import both, read_all, read_from_both_ends, together
from address_review_comments.github.shapes import Actor, Count, Node, Page, ReadNext, Shape
from address_review_comments.github.stack import read_stack
from address_review_comments.model.review import (
    Comment,
    PullRequest,
    Repository,
    Review,
    ReviewThread,
    Stack,
)

THREAD_LIMIT = 10_000
# Time for a request to go out. Other work meanwhile would slow each of its many steps.
_SENDING_SECONDS = 0.01
_PARTS = QUERIES / "review_parts.graphql"
_PULL = ("repository", "pullRequest")
_S = TypeVar("_S", bound=Shape)


async def fetch_review(
    github: GitHub,
    repository: Repository,
    number: int,
    bot_logins: Iterable[str] = (),
    *,
    on_first_page: Callable[[PullRequest], object] = lambda pull: None,
) -> Review:
    """Read the stack and the whole review. Resolved threads count: one may ask for more."""

    async def stack_or_warning() -> Stack | str | None:
        try:
            return await read_stack(github, repository, number)
        except Problem as problem:
            return f"The pull request's stack could not be read. {problem.cause}"

    reader = _ReviewReader(github, repository, number, bot_logins)
    review, stack = await both(reader.review(on_first_page), stack_or_warning())
    if isinstance(stack, str):
        return review.but(warnings=[*review.warnings, stack])
    return review.but(stack=stack)


async def read_review(
    github: GitHub, repository: Repository, number: int, bot_logins: Iterable[str], page_size: int
) -> Review:
    """As `fetch_review`, without the request for the stack."""
    reader = _ReviewReader(github, repository, number, bot_logins, PageSize(page_size))
    return await reader.review(lambda pull: None)


async def viewer_login(github: GitHub) -> str:
    return (await read_account(github)).viewer.login


class _RawThread(Node, extra="allow"):
    """A thread of which only the id has been read, so that the next page is asked for sooner."""

    def take(self) -> ThreadNode:
        """Read the rest, and free the JSON, since paging keeps every node to the end."""
        fields = self.model_extra or {}
        node = ThreadNode.at({"thread": {"id": self.id, **fields}}, "thread")
        fields.clear()
        return node


@dataclass(frozen=True)
class _ReviewReader:
    github: GitHub
    repository: Repository
    number: int
    bot_logins: Iterable[str] = ()
    size: PageSize = field(default_factory=PageSize)

    async def review(self, on_first_page: Callable[[PullRequest], object]) -> Review:
        answer, _ = await both(self._ask("Review"), self._build_validators())
        pull, reader = self._read_pull_request(answer)
        first_page = Page[_RawThread].at(answer.data, *_PULL, "reviewThreads")
        if (count := first_page.total_count) > THREAD_LIMIT:
            raise Problem(
                f"#{self.number} has {count:,} review threads, over the limit of {THREAD_LIMIT:,}.",
                "Split the pull request, or answer it on GitHub.",
            )
        on_first_page(pull)
        threads, (comments, reviews) = await both(
            self._threads(first_page, reader),
            self._comments_and_reviews(answer),
        )
        hidden = "fork" if any(map(_is_of_fork, answer.errors)) else "base branch"
        return Review(
            repository=self.repository,
            login=reader.viewer,
            pull_request=pull,
            threads=threads,
            summaries=reader.summaries(reviews),
            comments=reader.comments(comments, reviews),
            submitted_reviews=reader.submitted_reviews(reviews),
            has_pending_review=_has_pending_review(answer),
            warnings=[f"The {hidden} could not be read. {answer.problem}"]
            if answer.problem
            else [],
        )

    async def _ask(self, operation: str, **variables: object) -> ApiAnswer:
        """An answer that has the pull request, and no error but a hidden fork or base branch."""
        where = {"owner": self.repository.owner, "name": self.repository.name}
        file = QUERIES / "review.graphql" if operation == "Review" else _PARTS
        answer = await self.github.query_partial(
            load_document(file, operation),
            {**where, "number": self.number, **variables},
            self.size,
        )
        has_pull = Shape.maybe_at(answer.data, *_PULL) is not None
        if not has_pull and isinstance(answer.problem, NotFound | None):
            raise self._not_found(Shape.maybe_at(answer.data, "repository") is not None)
        is_harmless = all(
            _is_of_fork(e) or "baseRef" in (e.get("path") or ()) for e in answer.errors
        )
        if answer.problem and not (has_pull and is_harmless):
            raise answer.problem
        return answer

    def _read_pull_request(self, answer: ApiAnswer) -> tuple[PullRequest, CommentReader]:
        """The pull request in an answer that has PullRequestFields, and its comments' reader."""
        node, viewer = PullRequestNode.at(answer.data, *_PULL), Actor.at(answer.data, "viewer")
        reading = CommentReader(self.repository.host, self.bot_logins, viewer.login, node)
        pull = node.read(self.repository, fork_is_hidden=any(map(_is_of_fork, answer.errors)))
        pull = pull.but(token_lacks_scope=lacks_scope(self.github, answer))
        return pull.but(author=reading.login(node.author)), reading

    async def _comments_and_reviews(
        self, answer: ApiAnswer
    ) -> tuple[list[CommentNode], list[ReviewNode]]:
        comments = Page[CommentNode].at(answer.data, *_PULL, "comments")
        reviews = Page[ReviewNode].at(answer.data, *_PULL, "reviews")
        return await both(
            read_all(self._pages(Page[CommentNode], "MoreComments", "comments"), comments),
            read_all(self._pages(Page[ReviewNode], "MoreReviews", "reviews"), reviews),
        )

    async def _whole_thread(self, node: ThreadNode, reader: CommentReader) -> ReviewThread | None:
        async def read(cursor: str | None) -> Page[ThreadCommentNode]:
            document = load_document(_PARTS, "MoreThreadComments")
            data = await self.github.query(document, {"id": node.id, "cursor": cursor}, self.size)
            return Page[ThreadCommentNode].at(data, "node", "comments")

        try:
            return reader.thread(node, await read_all(read, node.comments))
        except NotFound:
            return None  # deleted between two pages

    async def _build_validators(self) -> None:
        """Build what the first answer will need, while GitHub works on it."""
        await self.github.first_request_sent()
        pages = Page[_RawThread], Page[CommentNode], Page[ReviewNode]
        shapes = Shape, PullRequestNode, ThreadNode, *pages
        for model in (*shapes, PullRequest, Comment, ReviewThread, Review):
            model.model_rebuild()
        load_operations(_PARTS)

    def _pages(self, page: type[Page[_S]], operation: str, connection: str) -> ReadNext[_S]:
        async def read(cursor: str | None) -> Page[_S]:
            return page.at((await self._ask(operation, cursor=cursor)).data, *_PULL, connection)

        return read

    async def _threads(
        self, first_page: Page[_RawThread], reader: CommentReader
    ) -> list[ReviewThread]:
        """Each page is turned into models while the next one is on its way."""
        backlog = deque(first_page.nodes)
        built: dict[str, ReviewThread | None] = {}
        long: dict[str, ThreadNode] = {}

        async def build_short_threads(delay: float = 0) -> None:
            await asyncio.sleep(delay)
            while backlog:
                node = backlog.popleft().take()
                if node.comments.has_more:
                    long[node.id] = node
                else:
                    built[node.id] = reader.thread(node, node.comments.nodes)
                await asyncio.sleep(0)  # requests and the screen come first

        async def read(operation: str, cursor: str | None) -> Page[_RawThread]:
            reading = self._pages(Page[_RawThread], operation, "reviewThreads")(cursor)
            page, _ = await both(reading, build_short_threads(_SENDING_SECONDS))
            backlog.extend(page.nodes)
            return page

        nodes = await read_from_both_ends(
            first_page, partial(read, "ThreadsAfter"), partial(read, "ThreadsBefore"), self.size
        )
        await build_short_threads()
        whole = await together(*(self._whole_thread(node, reader) for node in long.values()))
        built.update(zip(long, whole, strict=True))
        return [thread for node in nodes if (thread := built[node.id])]

    def _not_found(self, has_repository: bool) -> NotFound:
        name = self.repository.full_name
        if has_repository:
            return NotFound(
                f"Pull request #{self.number} was not found in {name}.",
                "Check the number, or name another repository by a URL, GH_REPO or --repo.",
            )
        return NotFound(
            f"The repository {name} was not found on {self.repository.host}.",
            "Check the name and that the token may see it, or choose one with --repo OWNER/NAME.",
        )


def _is_of_fork(error: Error) -> bool:
    """Whether the error is about the fork, which SAML can hide while the pull request is open."""
    return not {"headRepository", "headRef"}.isdisjoint(error.get("path") or ())


def _has_pending_review(answer: ApiAnswer) -> bool:
    pending = Count.maybe_at(answer.data, *_PULL, "pendingReviews")
    return pending is not None and pending.total_count > 0
