"""What resolvers are made with: registration, and GitHub's paging."""

import base64
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from address_review_comments_mock.github.exchange import Refusal

Resolver = TypeVar("Resolver", bound=Callable[..., Any])

RESOLVERS: dict[str, Callable[..., Any]] = {}


def resolves(*fields: str) -> Callable[[Resolver], Resolver]:
    """Register `resolver(parent, request, **arguments in snake case)` for each "Type.field".

    The type may be an interface.
    """

    def register(resolver: Resolver) -> Resolver:
        RESOLVERS.update(dict.fromkeys(fields, resolver))
        return resolver

    return register


@cache
def snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()


def connection(
    nodes: Iterable[Any],
    first: int | None = None,
    after: str | None = None,
    last: int | None = None,
    before: str | None = None,
) -> dict[str, Any]:
    items = [node for node in nodes if getattr(node, "visible", True)]
    start = 0 if after is None else _span(items, after)[1]
    end = len(items) if before is None else _span(items, before)[0]
    if first is not None:
        end = min(end, start + first)
    if last is not None:
        start = max(start, end - last)
    page = items[start:end]
    return {
        "nodes": page,
        "total_count": len(items),
        "page_info": {
            "has_previous_page": start > 0,
            "has_next_page": end < len(items),
            "start_cursor": _cursor(page[0], start) if page else None,
            "end_cursor": _cursor(page[-1], start + len(page) - 1) if page else None,
        },
    }


def _cursor(item: Any, index: int) -> str:
    return base64.b64encode(f"{index}:{getattr(item, 'id', '')}".encode()).decode()


def _span(items: list[Any], cursor: str) -> tuple[int, int]:
    """Where the cursor's item lies now: like GitHub's, a cursor outlives changes to its list."""
    try:
        written, node_id = base64.b64decode(cursor).decode().split(":", 1)
        index = int(written)
    except ValueError:
        message = f"`{cursor}` does not appear to be a valid cursor."
        raise Refusal("INVALID_CURSOR_ARGUMENTS", message) from None
    if not node_id:
        return index, index + 1
    found = next((at for at, item in enumerate(items) if item.id == node_id), None)
    return (index, index) if found is None else (found, found + 1)
