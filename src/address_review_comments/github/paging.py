"""Reading connections to their end."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from address_review_comments.errors import Problem
from address_review_comments.github.client import Json, PageSize

# Given a cursor (None at the end where paging starts), returns a page of the connection.
ReadPage = Callable[[str | None], Coroutine[Any, Any, Json]]
_T = TypeVar("_T")
_U = TypeVar("_U")


def dig(data: Any, *path: str) -> Json:
    """The object at `path`; empty if anything on the way is null."""
    for key in path:
        data = (data or {}).get(key)
    return data or {}


def nodes_of(page: Json) -> list[Json]:
    return [node for node in page.get("nodes") or () if node]


def has_more(page: Json) -> bool:
    return bool(dig(page, "pageInfo").get("hasNextPage"))


async def together(*work: Coroutine[Any, Any, _T]) -> list[_T]:
    """Run all at once. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one) for one in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def both(one: Coroutine[Any, Any, _T], other: Coroutine[Any, Any, _U]) -> tuple[_T, _U]:
    """`together`, for two results of different types."""
    results: list[Any] = await together(one, other)
    return results[0], results[1]


async def all_nodes(page: Json, read_after: ReadPage) -> list[Json]:
    """The nodes of `page` and of every page after it."""
    nodes, cursors = nodes_of(page), set[str | None]([None])
    while has_more(page):
        page = await read_after(_fresh(page["pageInfo"]["endCursor"], cursors))
        nodes += nodes_of(page)
    return nodes


async def all_nodes_from_both_ends(
    page: Json, read_after: ReadPage, read_before: ReadPage, size: PageSize
) -> list[Json]:
    """As `all_nodes`, in half the round trips. Pages need `totalCount`, and nodes an `id`."""
    total = page["totalCount"]
    totals, cursors = {total}, set[str | None]([None])
    front = _by_id(page)
    back: dict[str, Json] = {}  # last first
    unclaimed = total - len(front)

    def claim_page() -> bool:
        nonlocal unclaimed
        was_left, unclaimed = unclaimed > 0, unclaimed - size.value
        return bool(was_left)

    async def forwards(go_on: Callable[[], bool]) -> None:
        nonlocal page
        while has_more(page) and go_on():
            page = await read_after(_fresh(page["pageInfo"]["endCursor"], cursors))
            front.update(_by_id(page))
            totals.add(page.get("totalCount"))

    async def backwards() -> None:
        cursor = None
        while has_more(page) and claim_page():
            tail = await read_before(cursor)
            back.update(reversed(_by_id(tail).items()))
            totals.add(tail.get("totalCount"))
            cursor = dig(tail, "pageInfo").get("startCursor")

    await together(forwards(claim_page), backwards())
    # Short pages leave a gap. And once the list has changed, a full count proves nothing.
    await forwards(lambda: len(totals) > 1 or len(front.keys() | back.keys()) < total)
    return list((front | dict(reversed(back.items())) if has_more(page) else front).values())


def _by_id(page: Json) -> dict[str, Json]:
    return {node["id"]: node for node in nodes_of(page)}


def _fresh(cursor: str | None, used: set[str | None]) -> str | None:
    if cursor in used:
        raise Problem("GitHub sent the same page twice.", "Try again in a moment.")
    used.add(cursor)
    return cursor
