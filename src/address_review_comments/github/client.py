"""The one GitHub client. Reads are retried; a write is sent exactly once."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import httpx
import stamina
from gql import Client, GraphQLRequest
from graphql import DocumentNode
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.github.aliases import aliased, repeat_operation, repeat_variables
from address_review_comments.github.failures import (
    UNTOLD_WAIT_SECONDS,
    Error,
    NoAnswer,
    RateLimited,
    TimedOut,
    Unreachable,
    graphql_failure,
)
from address_review_comments.github.hosts import find_endpoints
from address_review_comments.github.shapes import Json
from address_review_comments.github.transport import Transport

# Told why reading has paused, and until when, in seconds since the epoch.
OnWait = Callable[[str, float], None]
_T = TypeVar("_T")

READS_IN_FLIGHT = 4
LONGEST_WAIT_SECONDS = 130
_MOST_WAITS = 3
_SMALLEST_PAGE = 5

# stamina would log each retry over the screen.
stamina.instrumentation.set_on_retry_hooks([])


@dataclass
class PageSize:
    """A query's `$pageSize`. A timeout halves it, for every query that shares it."""

    value: int = 100


@dataclass(frozen=True)
class ApiAnswer:
    data: Json
    errors: list[Error]
    headers: Mapping[str, str]

    @property
    def problem(self) -> Problem | None:
        """What the errors amount to, or None if there are none."""
        return graphql_failure(self.errors, self.headers) if self.errors else None

    def part(self, place: int) -> "ApiAnswer":
        """The answer that one call of a repeated operation would have had by itself."""
        prefix = aliased("", place)
        data = {
            key.removeprefix(prefix): value
            for key, value in self.data.items()
            if key.startswith(prefix)
        }
        errors = []
        for error in self.errors:
            if not (path := error.get("path")):
                errors.append(error)
            elif path[0].startswith(prefix):
                errors.append({**error, "path": [path[0].removeprefix(prefix), *path[1:]]})
        return ApiAnswer(data, errors, self.headers)


class GitHub:
    def __init__(self, host: str, token: SecretStr, on_wait: OnWait | None = None) -> None:
        self.host = host
        self.token = token
        self.on_wait = on_wait
        self._transport = Transport(find_endpoints(host), token)
        self._client = Client(transport=self._transport, execute_timeout=None)
        self._reads = asyncio.Semaphore(READS_IN_FLIGHT)
        self._paused_until = 0.0

    async def __aenter__(self) -> Self:
        self._exits = AsyncExitStack()
        self._session = await self._exits.enter_async_context(self._client)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def first_request_sent(self) -> None:
        """Wait until a request has gone out, so that other work can run while GitHub answers."""
        await self._transport.has_sent.wait()

    async def query(
        self,
        document: DocumentNode,
        variables: Mapping[str, object] | None = None,
        page_size: PageSize | None = None,
    ) -> Json:
        """The data, or a Problem if GitHub reported any error."""
        answer = await self.query_partial(document, variables, page_size)
        if answer.problem:
            raise answer.problem
        return answer.data

    async def query_partial(
        self,
        document: DocumentNode,
        variables: Mapping[str, object] | None = None,
        page_size: PageSize | None = None,
    ) -> ApiAnswer:
        """Whatever data came, with the errors beside it. With no data at all it still raises."""
        return await self._read(partial(self._ask, document, variables or {}, page_size))

    async def mutate(self, document: DocumentNode, variables: Mapping[str, object]) -> Json:
        """Send a write once. After NoAnswer it may have happened; after any other error, not."""
        answer = await self._send(document, variables)
        if problem := _write_failure(answer):
            raise problem
        return answer.data

    async def mutate_each(
        self, document: DocumentNode, calls: Sequence[Mapping[str, object]]
    ) -> list[Problem | None]:
        """One request for all the calls. For each: None, or what `mutate` would have raised.

        It raises if the request fails as a whole.
        """
        answer = await self._send(repeat_operation(document, len(calls)), repeat_variables(calls))
        if answer.problem and not answer.data:
            raise answer.problem
        return [_write_failure(answer.part(place)) for place in range(len(calls))]

    async def post(self, path: str) -> None:
        """A REST write with no body, sent once."""
        async with self._transport.rest("POST", path):
            pass

    @asynccontextmanager
    async def stream(self, path: str) -> AsyncIterator[httpx.Response]:
        """A REST GET of a path such as `repos/o/r/…`, redirects followed, the body not yet read."""

        async def open_it() -> httpx.Response:
            return await exits.enter_async_context(self._transport.rest("GET", path))

        # The place among the reads in flight is kept until the body has been read.
        async with self._reads, AsyncExitStack() as exits:
            yield await self._with_retries(open_it)

    async def _read(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        async with self._reads:
            return await self._with_retries(attempt)

    async def _with_retries(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        """Retry with a backoff, and wait for a rate limit to end if that is soon."""
        waits = 0
        while True:
            try:
                return await self._with_backoff(attempt)
            except RateLimited as limit:
                until = limit.retry_at
                if not limit.was_told:
                    until = time.time() + UNTOLD_WAIT_SECONDS * 2**waits
                if waits == _MOST_WAITS or until - time.time() > LONGEST_WAIT_SECONDS:
                    raise RateLimited(until, was_told=limit.was_told) from None
                waits += 1
                self._pause(limit.cause, until)

    def _pause(self, reason: str, until: float) -> None:
        # Reads that were in flight together hit the same limit: one announcement serves.
        if self.on_wait and (self._paused_until < time.time() or until > self._paused_until + 1):
            self.on_wait(reason, until)
        self._paused_until = max(self._paused_until, until)

    @stamina.retry(
        on=(NoAnswer, Unreachable), attempts=5, timeout=75, wait_initial=0.1, wait_jitter=0.1
    )
    async def _with_backoff(self, attempt: Callable[[], Awaitable[_T]]) -> _T:
        while (pause := self._paused_until - time.time()) > 0:
            await asyncio.sleep(pause)
        return await attempt()

    async def _ask(
        self, document: DocumentNode, variables: Mapping[str, object], page_size: PageSize | None
    ) -> ApiAnswer:
        sized = {"pageSize": page_size.value} if page_size else {}
        try:
            answer = await self._send(document, {**variables, **sized})
            if answer.problem and (
                not answer.data or isinstance(answer.problem, RateLimited | NoAnswer)
            ):
                raise answer.problem
        except TimedOut:
            if page_size:
                page_size.value = min(page_size.value, max(_SMALLEST_PAGE, sized["pageSize"] // 2))
            raise
        return answer

    async def _send(self, document: DocumentNode, variables: Mapping[str, object]) -> ApiAnswer:
        request = GraphQLRequest(document, variable_values=dict(variables))
        result = await self._session.execute(request, get_execution_result=True)
        return ApiAnswer(result.data or {}, **result.extensions or {})


def _write_failure(answer: ApiAnswer) -> Problem | None:
    has_result = any(answer.data.values())
    if has_result and not answer.errors:
        return None
    # An error below the mutation's own field arose after the write.
    ran = has_result or any(len(error.get("path") or ()) > 1 for error in answer.errors)
    if answer.problem and not ran:
        return answer.problem
    why = f" {answer.problem.cause}" if answer.problem else ""
    return NoAnswer(f"GitHub did not confirm the write.{why}", "Look before sending it again.")
