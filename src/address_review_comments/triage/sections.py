"""The findings that a bot lists inside one body."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote

from address_review_comments.model.review import Severity
from address_review_comments.triage.cleaning import boilerplate_spans, clean
from address_review_comments.triage.markup import Fold, Masked, folds_of, plain, without
from address_review_comments.triage.rules import Bot, Section, any_of
from address_review_comments.triage.severity import bots_own_severity, labelled_severity, level_of

_FILE_SUMMARY = re.compile(r"(.+) \(\d+\)")
_LINES_AFTER_PATH = re.compile(r"-(\d{1,9})(-\d{1,9})?\Z")


@dataclass(frozen=True)
class ListedFinding:
    body: str
    # The lines of GitHub's text that it was read from.
    raw: str
    severity: Severity
    path: str | None = None
    lines: tuple[int, int] | None = None
    is_fixed: bool = False


class BotComment:
    """One review body or comment, read by its bot's rules."""

    def __init__(self, body: str, bot: Bot) -> None:
        self._bot = bot
        self._masked = Masked(body)
        self.text = self._masked.text
        self._raw_lines = body.split("\n")
        self._breaks = [found.start() for found in re.finditer("\n", self.text)]
        self._fold_edges, self._innermost = _nesting(folds_of(self.text))
        self.findings: list[ListedFinding] = []
        # How many more its sections declare.
        self.unread = 0
        taken = []
        for section, heading, start, end in self._sections():
            entries = self._entries(section, heading.end(), end)
            if entries or not section.may_be_empty or _declared(heading):
                self._read_section(section, heading, entries, start, end)
                taken.append((start, end))
        # What is neither a finding nor boilerplate.
        self.rest = self._masked.restore(clean(without(self.text, taken), bot))

    def _sections(self) -> Iterator[tuple[Section, re.Match[str], int, int]]:
        headings: dict[int, tuple[Section, re.Match[str]]] = {}
        for section in self._bot.sections:
            for heading in any_of(section.heading).finditer(self.text):
                fold = self._fold_at(heading.end() - 1)
                start = fold.start if fold and heading.end() <= fold.inside else heading.start()
                headings.setdefault(start, (section, heading))
        position = 0
        for start, following in pairwise([*sorted(headings), len(self.text)]):
            if start >= position:
                fold = self._fold_at(start)
                if fold and fold.start == start:
                    position = fold.end
                else:
                    position = min(following, fold.inside_end) if fold else following
                yield *headings[start], start, position

    def _read_section(
        self,
        section: Section,
        heading: re.Match[str],
        entries: list[re.Match[str]],
        start: int,
        end: int,
    ) -> None:
        read: list[tuple[int, int]] = []
        findings, level, position = [], "", heading.end()
        for entry, limit in zip(entries, [*map(re.Match.start, entries[1:]), end], strict=False):
            above = any_of(section.mark_above).findall(self.text, position, entry.start())
            level = above[-1] if above else level
            position = self._entry_end(section, entry, limit)
            read.append((entry.start() - start, position - start))
            if not any_of(section.passed).search(level + self.text[entry.start() : position]):
                findings.append(self._read_entry(section, entry, position, level))
        missing = max(0, _declared(heading) - len(entries))
        self.unread += missing
        if missing or not (entries or heading.groupdict().get("count")):
            # Some are in a shape that no rule knows, so they are shown as they are.
            body = self._masked.restore(clean(without(self.text[start:end], read), self._bot))
            findings.append(ListedFinding(body, self._source(start, end), section.severity))
        self.findings += [finding for finding in findings if finding.body]

    def _entries(self, section: Section, start: int, end: int) -> list[re.Match[str]]:
        boilerplate = _merged(boilerplate_spans(self.text[start:end], self._bot))
        matches = (any_of(pattern).finditer(self.text, start, end) for pattern in section.entries)
        entries: list[re.Match[str]] = []
        for entry in sorted((found for each in matches for found in each), key=re.Match.start):
            is_boilerplate = bisect_right(boilerplate, entry.end() - 1 - start) % 2
            if not is_boilerplate and (not entries or entry.start() >= entries[-1].end()):
                entries.append(entry)
        return entries

    def _read_entry(
        self, section: Section, entry: re.Match[str], end: int, level: str
    ) -> ListedFinding:
        title, text = entry.groupdict().get("title") or "", self.text[entry.end() : end]
        inside = any_of(section.mark_inside).findall(text)
        ratings = (
            bots_own_severity(title, self._bot),
            bots_own_severity(text, self._bot),
            level_of(inside[-1] if inside else level, self._bot),
            section.severity,
            labelled_severity(title),
            labelled_severity(text),
        )
        body = clean(text, self._bot)
        # CodeRabbit repeats a fold's title inside the fold.
        if title and not any(f"**{part}**" in body for part in plain(title).split(" · ")):
            body = f"**{plain(clean(title, self._bot))}**\n\n{body}".strip()
        path, lines = self._place(section, entry, text)
        return ListedFinding(
            self._masked.restore(body),
            self._source(entry.start(), end),
            severity=next((each for each in ratings if each != "unrated"), "unrated"),
            path=path,
            lines=lines,
            is_fixed=bool(any_of(*self._bot.fixed).search(f"{title}\n{text}")),
        )

    def _entry_end(self, section: Section, entry: re.Match[str], limit: int) -> int:
        if section.until:
            found = any_of(section.until).search(self.text, entry.end(), limit)
            return found.start() if found else limit
        fold = self._fold_at(entry.end() - 1)
        return min(limit, fold.inside_end) if fold else limit

    def _place(
        self, section: Section, entry: re.Match[str], text: str
    ) -> tuple[str | None, tuple[int, int] | None]:
        told = entry.groupdict()
        if not told.get("first") and (linked := any_of(section.place).search(text)):
            told = linked.groupdict()
        if not told.get("first"):
            return told.get("path"), None
        path = told.get("path") or unquote(told.get("url_path") or "")
        fold = self._fold_at(entry.start())
        if not path and fold and (named := _FILE_SUMMARY.fullmatch(fold.summary[:1000])):
            path = named[1]
            # Some folds are named `a.py-70-71`, but a file may be called `notes-2` too.
            lines = _LINES_AFTER_PATH.search(path)
            if lines and (lines[1] == told["first"] or (lines[2] and "." in path)):
                path = path[: lines.start()]
        first, last = sorted([int(told["first"]), int(told.get("last") or told["first"])])
        # Copilot puts a zero-width space after each slash.
        return self._masked.restore(path).replace("\u200b", "") or None, (first, last)

    def _fold_at(self, position: int) -> Fold | None:
        return self._innermost[bisect_right(self._fold_edges, position)]

    def _source(self, start: int, end: int) -> str:
        first, last = bisect_left(self._breaks, start), bisect_left(self._breaks, end - 1)
        return "\n".join(self._raw_lines[first : last + 1])


def _declared(heading: re.Match[str]) -> int:
    return sum(map(int, re.findall(r"\d{1,9}", heading.groupdict().get("count") or "")))


def _nesting(folds: list[Fold]) -> tuple[list[int], list[Fold | None]]:
    """Where any fold opens or closes, and the innermost fold before and after each such edge."""
    closing = [(fold.end, False, fold) for fold in folds]
    edges = sorted([*closing, *((fold.start, True, fold) for fold in folds)], key=lambda e: e[:2])
    opened: list[Fold | None] = [None]
    innermost: list[Fold | None] = [None]
    for _, opens, fold in edges:
        if opens:
            opened.append(fold)
        else:
            opened.pop()
        innermost.append(opened[-1])
    return [position for position, _, _ in edges], innermost


def _merged(spans: list[tuple[int, int]]) -> list[int]:
    """The spans' edges, overlaps joined. A position is inside if an odd number precede it."""
    edges: list[int] = []
    for start, end in sorted(spans):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return edges
