"""Reading a pull request's review: all of it, or one part afresh."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from address_review_comments.errors import Problem
from address_review_comments.github.client import Answer, GitHub, Json, PageSize
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.failures import NotFound
from address_review_comments.github.nodes import Conversation, login_of, pull_request_from
from address_review_comments.github.paging import (
    ReadPage,
    all_nodes,
    all_nodes_from_both_ends,
    dig,
    has_more,
    nodes_of,
    together,
)
from address_review_comments.github.stack import read_stack
from address_review_comments.models import Comment, Repository, Review, ReviewThread, Stack

THREAD_LIMIT = 10_000


@dataclass(frozen=True)
class ThreadNow:
    # None if it has been deleted.
    thread: ReviewThread | None
    has_pending_review: bool


async def viewer_login(github: GitHub) -> str:
    return str((await github.query(load_document(QUERIES / "viewer.graphql")))["viewer"]["login"])


async def fetch_review(
    github: GitHub,
    repository: Repository,
    number: int,
    bot_logins: Iterable[str] = (),
    *,
    whole_resolved_threads: bool = False,
) -> Review:
    """A resolved thread has only its first page of comments, unless `whole_resolved_threads`."""

    async def stack_or_warning() -> Stack | str | None:
        try:
            return await read_stack(github, repository, number)
        except Problem as problem:
            return f"The pull request's stack could not be read. {problem.cause}"

    reading = _Reader(github, repository, number).review(bot_logins, whole_resolved_threads)
    results: list[Any] = await together(reading, stack_or_warning())
    review: Review = results[0]
    if isinstance(results[1], str):
        return review.but(warnings=[*review.warnings, results[1]])
    return review.but(stack=results[1])


async def read_thread(
    github: GitHub,
    repository: Repository,
    number: int,
    thread_id: str,
    bot_logins: Iterable[str] = (),
) -> ThreadNow:
    reader = _Reader(github, repository, number)
    answer = await reader.ask("ThreadNow", id=thread_id)
    is_deleted = all(
        (error.get("type"), error.get("path")) == ("NOT_FOUND", ["node"]) for error in answer.errors
    )
    pull = reader.pull_request(answer, forgive=is_deleted)
    thread = None
    if node := answer.data.get("node"):
        await reader.complete_comments(node)
        thread = _conversation(answer, bot_logins).thread(node, node["comments"])
    return ThreadNow(thread, _has_pending_review(pull))


async def read_pull_request_comments(
    github: GitHub, repository: Repository, number: int, bot_logins: Iterable[str] = ()
) -> list[Comment]:
    reader = _Reader(github, repository, number)
    answer = await reader.ask("Comments")
    first_page = dig(reader.pull_request(answer), "comments")
    nodes = await all_nodes(first_page, reader.pages("Comments", "comments"))
    return _conversation(answer, bot_logins).comments(nodes)


@dataclass(frozen=True)
class _Reader:
    github: GitHub
    repository: Repository
    number: int
    size: PageSize = field(default_factory=PageSize)

    async def review(self, bot_logins: Iterable[str], whole_resolved_threads: bool) -> Review:
        answer = await self.ask("Review")
        # A fork can be closed to the token, by SAML for one, while its pull request is not.
        only_fork = all("headRepository" in (error.get("path") or ()) for error in answer.errors)
        pull = self.pull_request(answer, forgive=only_fork)
        if (count := pull["reviewThreads"]["totalCount"]) > THREAD_LIMIT:
            raise Problem(
                f"#{self.number} has {count:,} review threads, over the limit of {THREAD_LIMIT:,}.",
                "Split the pull request, or answer it on GitHub.",
            )
        thread_nodes, reviews, comments = await together(
            self._threads(pull["reviewThreads"], whole_resolved_threads),
            all_nodes(dig(pull, "reviews"), self.pages("MoreReviews", "reviews")),
            all_nodes(dig(pull, "comments"), self.pages("Comments", "comments")),
        )
        conversation = _conversation(answer, bot_logins)
        threads = (conversation.thread(node, node["comments"]) for node in thread_nodes)
        return Review(
            repository=self.repository,
            login=answer.data["viewer"]["login"],
            pull_request=pull_request_from(pull, self.repository),
            threads=[thread for thread in threads if thread],
            # Every reply comes wrapped in a review with no body.
            summaries=[one for one in conversation.comments(reviews) if one.body.strip()],
            comments=conversation.comments(comments),
            has_pending_review=_has_pending_review(pull),
            warnings=[f"The fork could not be read. {answer.problem}"] if answer.problem else [],
        )

    async def ask(self, operation: str, **variables: object) -> Answer:
        where = {"owner": self.repository.owner, "name": self.repository.name}
        return await self.github.query_partial(
            load_document(QUERIES / "review.graphql", operation),
            {**where, "number": self.number, **variables},
            self.size,
        )

    def pull_request(self, answer: Answer, *, forgive: bool = False) -> Json:
        """The answer's pull request; its errors are raised unless the caller can `forgive` them."""
        pull = dig(answer.data, "repository", "pullRequest")
        if not pull and isinstance(answer.problem, NotFound | None):
            raise self._not_found(has_repository=answer.data.get("repository") is not None)
        if answer.problem and not (forgive and pull):
            raise answer.problem
        return pull

    def pages(self, operation: str, connection: str) -> ReadPage:
        async def read(cursor: str | None) -> Json:
            return dig(self.pull_request(await self.ask(operation, cursor=cursor)), connection)

        return read

    async def complete_comments(self, thread: Json) -> None:
        """Replace the thread's first page of comments with the list of them all."""

        async def read(cursor: str | None) -> Json:
            document = load_document(QUERIES / "review.graphql", "MoreThreadComments")
            data = await self.github.query(
                document, {"id": thread["id"], "cursor": cursor}, self.size
            )
            return dig(data, "node", "comments")

        try:
            thread["comments"] = await all_nodes(dig(thread, "comments"), read)
        except NotFound:
            thread["comments"] = []  # deleted between two pages

    async def _threads(self, first_page: Json, whole_resolved_threads: bool) -> list[Json]:
        threads = await all_nodes_from_both_ends(
            first_page,
            self.pages("ThreadsAfter", "reviewThreads"),
            self.pages("ThreadsBefore", "reviewThreads"),
            self.size,
        )
        long = []
        for thread in threads:
            page = dig(thread, "comments")
            if has_more(page) and (whole_resolved_threads or not thread["isResolved"]):
                long.append(thread)
            else:
                thread["comments"] = nodes_of(page)
        await together(*map(self.complete_comments, long))
        return threads

    def _not_found(self, has_repository: bool) -> NotFound:
        name = self.repository.full_name
        if has_repository:
            return NotFound(
                f"Pull request #{self.number} was not found in {name}.",
                "Check the number, or name another repository with --repo OWNER/NAME.",
            )
        return NotFound(
            f"The repository {name} was not found on {self.repository.host}.",
            "Check the name and that the token may see it, or choose one with --repo OWNER/NAME.",
        )


def _conversation(answer: Answer, bot_logins: Iterable[str]) -> Conversation:
    author = login_of(dig(answer.data, "repository", "pullRequest"))
    return Conversation(bot_logins, author, answer.data["viewer"]["login"])


def _has_pending_review(pull: Json) -> bool:
    return bool(dig(pull, "pendingReviews").get("totalCount"))
