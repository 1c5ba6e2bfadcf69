"""Splits a long result into pages. Each has the result's own shape, so it fits the tool's schema.

Short fields are on every page. Long lists and texts go on from one page to the next, and are empty
on the pages that hold none of them.
"""

import json
import uuid
from collections import deque
from collections.abc import Iterator
from typing import Any

from address_review_comments.errors import Problem

ResultPage = dict[str, Any]

# Hosts cut the middle out of a longer result: pi at 20 KB, the others at 40 or more.
HOST_PAGE_BYTES = 18_000
_NEXT_PAGE_BYTES = 300
# A value this short is never split or emptied: it may be one of a fixed set.
_SHORT_BYTES = 200
_RESULTS_KEPT = 16


class Pages:
    """The pages of the latest long results, kept so that asking for one repeats no work."""

    def __init__(self) -> None:
        self._results: deque[dict[str, ResultPage]] = deque(maxlen=_RESULTS_KEPT)

    def first(self, result: ResultPage, limit: int) -> ResultPage:
        pages, name = list(_split(result, limit - _NEXT_PAGE_BYTES)), uuid.uuid4().hex[:8]
        for number, page in enumerate(pages[:-1], 1):
            page["next_page"] = (
                f"This is page {number} of {len(pages)}. Read them all before you act: call this "
                f'tool again with the same arguments and page="{name}-{number + 1}".'
            )
        self._results.append({f"{name}-{number}": page for number, page in enumerate(pages, 1)})
        return dict(pages[0])

    def get(self, key: str) -> ResultPage:
        for pages in self._results:
            if key in pages:
                return pages[key]
        raise Problem(f"There is no page {key!r}, or no longer.", "Call the tool without `page`.")


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(value: object) -> int:
    return len(as_text(value).encode(errors="replace"))


def _split(value: Any, limit: int) -> Iterator[Any]:
    limit = max(limit, _SHORT_BYTES)
    if _size(value) <= limit:
        yield value
    elif isinstance(value, str):
        yield from _split_text(value, limit)
    elif isinstance(value, list):
        yield from _split_list(value, limit)
    else:
        yield from _split_fields(value, limit)


def _split_text(text: str, limit: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = limit
        while (size := _size(text[start : start + length])) > limit:
            length = length * limit // size
        yield text[start : start + length]
        start += length


def _split_list(items: list[Any], limit: int) -> Iterator[list[Any]]:
    page: list[Any] = []
    used = 2
    for piece in (piece for item in items for piece in _split(item, limit - 3)):
        if page and used + _size(piece) + 1 > limit:
            yield page
            page, used = [], 2
        page.append(piece)
        used += _size(piece) + 1
    yield page


def _split_fields(fields: ResultPage, limit: int) -> Iterator[ResultPage]:
    shared = _emptied(fields)
    for name in sorted(fields, key=lambda name: _size(fields[name])):
        if _size(shared) + _size(fields[name]) <= limit // 3:
            shared[name] = fields[name]
    long_fields = [name for name in fields if shared[name] != fields[name]]
    if not long_fields:
        yield fields
    for name in long_fields:
        room = limit - _size(shared) + _size(shared[name])
        yield from (shared | {name: piece} for piece in _split(fields[name], room))


def _emptied(value: Any) -> Any:
    if _size(value) <= _SHORT_BYTES:
        return value
    if isinstance(value, dict):
        return {name: _emptied(field) for name, field in value.items()}
    return value[:0]
