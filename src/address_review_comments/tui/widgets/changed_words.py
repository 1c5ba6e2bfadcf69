"""Which words of a diff's line differ from the line that it replaces."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from address_review_comments.git.diff import DiffLine
from address_review_comments.tui.widgets.lines import LONGEST_COLOURED, printable

_WORD = re.compile(r"\w+|\s+|.")
# A longer run of changed lines is a rewrite, and would be slow to pair up.
_LONGEST_RUN = 40
# The share of their words that two lines must have in common to be versions of one line.
_LEAST_ALIKE = 0.5


def changed_words(lines: Sequence[DiffLine], position: int) -> list[tuple[int, int]]:
    """Where each change starts and ends in the line's printable text. Empty if it is all new."""
    kind = lines[position].kind
    if kind not in ("added", "removed") or len(lines[position].text) > LONGEST_COLOURED:
        return []
    own = _run(lines, position, kind)
    neighbour = own.stop if kind == "removed" else own.start - 1
    others = _run(lines, neighbour, "added" if kind == "removed" else "removed")
    if not others or max(len(own), len(others)) > _LONGEST_RUN:
        return []
    words = _words(lines[position].text)
    # Of lines that are equally alike, the one at the same place in its run is taken.
    offset = position - own.start + others.start
    best = max(others, key=lambda n: (_likeness(words, _words(lines[n].text)), -abs(n - offset)))
    if _likeness(words, earlier := _words(lines[best].text)) < _LEAST_ALIKE:
        return []
    starts = [0, *accumulate(map(len, words))]
    edits = SequenceMatcher(None, earlier, words, autojunk=False).get_opcodes()
    return [(starts[a], starts[b]) for how, _, _, a, b in edits if how != "equal" and a < b]


def _run(lines: Sequence[DiffLine], position: int, kind: str) -> range:
    """The lines of that kind around `position`, as far as is needed to tell a run too long."""
    if not (0 <= position < len(lines) and lines[position].kind == kind):
        return range(0)
    start, stop = position, position + 1
    while start and lines[start - 1].kind == kind and stop - start <= _LONGEST_RUN:
        start -= 1
    while stop < len(lines) and lines[stop].kind == kind and stop - start <= _LONGEST_RUN:
        stop += 1
    return range(start, stop)


@lru_cache(maxsize=512)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(printable(text[:LONGEST_COLOURED])))


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """The share of words in common, weighed by length so that punctuation counts for little."""
    first, second = ({word for word in words if word.strip()} for words in (one, other))
    total = sum(map(len, [*first, *second]))
    return 2 * sum(map(len, first & second)) / total if total else 0
