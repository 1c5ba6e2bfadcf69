"""A client on which reading ten pull requests at once takes the round trips of one."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from graphql import DocumentNode
from pydantic import SecretStr

from address_review_comments.github.aliases import repeat_operation, repeat_variables
from address_review_comments.github.client import ApiAnswer, GitHub, OnWait, PageSize
from address_review_comments.github.failures import TimedOut
from address_review_comments.github.paging import together


@dataclass(frozen=True)
class _Call:
    variables: Mapping[str, object]
    page_size: PageSize | None


class BatchingGitHub(GitHub):
    """Reads of one document that start together go out as one query, each under an alias."""

    def __init__(
        self, host: str, token: SecretStr, on_wait: OnWait | None = None, most: int = 10
    ) -> None:
        """`most` reads share a query. Ten reviews are a fifth of the nodes that GitHub allows."""
        super().__init__(host, token, on_wait)
        self._most = most
        self._filling: dict[int, tuple[list[_Call], asyncio.Task[list[ApiAnswer]]]] = {}
        self._sent: set[asyncio.Task[list[ApiAnswer]]] = set()

    async def __aexit__(self, *details: object) -> None:
        for sending in self._sent:
            sending.cancel()
        await asyncio.gather(*self._sent, return_exceptions=True)
        await super().__aexit__(*details)

    async def query_partial(
        self,
        document: DocumentNode,
        variables: Mapping[str, object] | None = None,
        page_size: PageSize | None = None,
    ) -> ApiAnswer:
        calls, sending = self._filling.get(id(document), ([], None))
        if sending is None or len(calls) == self._most:
            calls = []
            sending = asyncio.create_task(self._send_batch(document, calls))
            self._filling[id(document)] = calls, sending
            self._sent.add(sending)
            sending.add_done_callback(self._sent.discard)
        place = len(calls)
        calls.append(_Call(variables or {}, page_size))
        # A caller that is cancelled must not take the others' answers with it.
        return (await asyncio.shield(sending))[place]

    async def _send_batch(self, document: DocumentNode, calls: list[_Call]) -> list[ApiAnswer]:
        if self._filling.get(id(document), (None,))[0] is calls:
            del self._filling[id(document)]
        return await self._ask_together(document, calls)

    async def _ask_together(self, document: DocumentNode, calls: list[_Call]) -> list[ApiAnswer]:
        """A batch that times out is not sent again as it is, but in halves."""
        if len(calls) == 1:
            return [await super().query_partial(document, calls[0].variables, calls[0].page_size)]
        sizes = [call.page_size for call in calls if call.page_size]
        size = min(sizes, key=lambda each: each.value, default=None)
        variables = repeat_variables([call.variables for call in calls])

        async def attempt() -> ApiAnswer | None:
            try:
                return await self._ask(repeat_operation(document, len(calls)), variables, size)
            except TimedOut:
                return None

        if answer := await self._read(attempt):
            return [answer.part(place) for place in range(len(calls))]
        halves = calls[: len(calls) // 2], calls[len(calls) // 2 :]
        first, second = await together(*(self._ask_together(document, half) for half in halves))
        return first + second
