"""Reading connections to their end."""

# pydantic would make a class for each `Page[...]` in a signature.
from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from address_review_comments.errors import Problem
from address_review_comments.github.client import PageSize
from address_review_comments.github.shapes import Node, Page, ReadNext

_T = TypeVar("_T")
_U = TypeVar("_U")
_Node = TypeVar("_Node", bound=Node)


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


async def read_all(read_after: ReadNext[_T], first: Page[_T] | None = None) -> list[_T]:
    """The nodes of every page. Give `first` if that page has been read already."""
    page = first or await read_after(None)
    nodes, cursors = list(page.nodes), set[str | None]([None])
    while page.has_more:
        page = await read_after(_unused_cursor(page.page_info.end_cursor, cursors))
        nodes += page.nodes
    return nodes


async def read_from_both_ends(
    page: Page[_Node], read_after: ReadNext[_Node], read_before: ReadNext[_Node], size: PageSize
) -> list[_Node]:
    """As `read_all`, in half the round trips. The query must select `totalCount`."""
    total = page.total_count
    totals, cursors = {total}, set[str | None]([None])
    front = {node.id: node for node in page.nodes}
    back: dict[str, _Node] = {}  # last first
    unclaimed = total - len(front)

    def claim_page() -> bool:
        nonlocal unclaimed
        was_left, unclaimed = unclaimed > 0, unclaimed - size.value
        return bool(was_left)

    async def forwards(go_on: Callable[[], bool]) -> None:
        nonlocal page
        while page.has_more and go_on():
            page = await read_after(_unused_cursor(page.page_info.end_cursor, cursors))
            front.update((node.id, node) for node in page.nodes)
            totals.add(page.total_count)

    async def backwards() -> None:
        cursor = None
        while page.has_more and claim_page():
            tail = await read_before(cursor)
            back.update((node.id, node) for node in reversed(tail.nodes))
            totals.add(tail.total_count)
            cursor = tail.page_info.start_cursor

    await together(forwards(claim_page), backwards())
    # Read on if short pages have left a gap, or if the list has changed, which could hide one.
    await forwards(lambda: len(totals) > 1 or len(front.keys() | back.keys()) < total)
    return list((front | dict(reversed(back.items())) if page.has_more else front).values())


def _unused_cursor(cursor: str | None, used: set[str | None]) -> str | None:
    if cursor in used:
        raise Problem("GitHub sent the same page twice.", "Try again in a moment.")
    used.add(cursor)
    return cursor
