"""The output of the steps that failed, picked from a GitHub Actions log as it streams by."""

import re

from address_review_comments.ci.excerpt import excerpt_of
from address_review_comments.ci.lines import ERROR_MARK, EXIT, GAP, RUN_MARK, LineKind, kind_of

# The most characters kept of one step. Beyond that, the earlier half is cut down to its excerpt.
MOST_OUTPUT = 8_000_000
_LONGEST_LINE = 10_000
_MOST_STEPS = 3
_TIMESTAMP = re.compile(r"\ufeff?\d{4}-\d\d-\d\dT[\d:.]++Z ?")
_ESCAPE = re.compile(r"\x1b(?:\[[0-9;:?]*+[a-zA-Z]|\][^\x07\x1b]*+(?:\x07|\x1b\\)|\(B)")


class FailedSteps:
    """Collects what the failed steps printed. `feed` it the log in pieces of any size."""

    def __init__(self, most_output: int = MOST_OUTPUT) -> None:
        self._most_output = most_output
        self._unfinished = ""
        self._failed: list[list[str]] = []
        self._previous: list[str] = []
        self._step: list[str] = []
        self._size = 0
        self._has_failed = self._is_cleanup = False
        # Where in `_step` a group began that may be the next step's header.
        self._group: int | None = None

    def feed(self, text: str) -> None:
        *lines, unfinished = (self._unfinished + text).split("\n")
        self._unfinished = unfinished[: 2 * _LONGEST_LINE]
        for line in lines:
            self._add(_tidy(line))

    def output(self) -> list[str]:
        """The failed steps' lines; if none says that it failed, the last one's before cleanup."""
        if self._unfinished:
            self.feed("\n")
        self._end_step()
        return [line for step in self._failed or [self._previous] for line in step]

    def _add(self, line: str) -> None:
        if line in ("Post job cleanup.", "Cleaning up orphan processes"):
            self._end_step()
            self._is_cleanup = True
        elif line.startswith("##[endgroup]"):
            if self._group is not None and _is_header(group := self._step[self._group :]):
                del self._step[self._group :]
                self._end_step()
                self._step = group[:1]
            self._group = None
        elif not line.startswith("##[debug]"):
            if line.startswith(RUN_MARK):
                self._group = len(self._step)
            self._has_failed |= line.startswith(ERROR_MARK)
            self._step.append(line)
            self._size += len(line) + 1
            if self._size > self._most_output:
                self._cut_down()

    def _end_step(self) -> None:
        step = self._step
        said = any(line and not line.startswith(RUN_MARK) and not EXIT.match(line) for line in step)
        if self._has_failed:
            # A step that only exits may pass on the failure of one that was allowed to go on.
            if not said and LineKind.CAUSE in map(kind_of, self._previous):
                step = self._previous + step
            self._failed.append(step)
            del self._failed[1 : 1 - _MOST_STEPS]
            self._previous = []
        elif said and not self._is_cleanup:
            self._previous = step
        self._step, self._size, self._has_failed, self._group = [], 0, False, None

    def _cut_down(self) -> None:
        half = len(self._step) // 2
        kept = excerpt_of(self._step[:half]).lines
        self._step[:half] = [*kept, f"{GAP} (too long to keep: up to here, an excerpt only)"]
        self._size, self._group = sum(map(len, self._step)) + len(self._step), None


def _is_header(group: list[str]) -> bool:
    """Whether the group opens a step. Any program can name one "Run …", so its content decides."""
    title, *rest = group
    return rest[:1] in ([], [title.removeprefix(RUN_MARK)]) or any(
        line.startswith("shell: ") or line in ("with:", "env:") for line in rest
    )


def _tidy(line: str) -> str:
    start = stamp.end() if (stamp := _TIMESTAMP.match(line)) else 0
    # A progress bar redraws itself after each carriage return.
    text = _ESCAPE.sub("", line[start : 2 * _LONGEST_LINE]).rstrip().rpartition("\r")[2]
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + GAP
