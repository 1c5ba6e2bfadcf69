"""From the output of a failed step to the few lines that say why it failed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from address_review_comments.ci import lines as known
from address_review_comments.ci.lines import ERROR_MARK, GAP, LineKind, gist_of, place_in

MOST_BYTES = 4000
_LONGEST_LINE = 400
# The most that one explanation may take.
_BLOCK_BYTES, _BLOCK_LINES, _BLOCK_FRAMES = 1400, 16, 3
# How many unindented lines an explanation may have after each kind of lead. Otherwise it is five.
_MOST_FLUSH = {LineKind.FAILED: 1, LineKind.ERROR: 2, LineKind.WARNING: 1}
_HIDDEN = (LineKind.FILLER, LineKind.NOISE)


@dataclass(frozen=True)
class Excerpt:
    lines: list[str]
    # The cause's file and line.
    place: tuple[str, int] | None
    # What went wrong, in words that another run of the same failure would share.
    gists: frozenset[str]


def excerpt_of(output: list[str], most_bytes: int = MOST_BYTES) -> Excerpt:
    """Choose the step's last lines, then the likeliest causes with their explanations, that fit."""
    log = _Log(output)
    leads = log.leads()
    is_explained = bool(log.by_kind[LineKind.CAUSE])
    ending = log.ending(4 if is_explained else 20, most_bytes // (6 if is_explained else 3))
    chosen, room = set(ending), most_bytes - log.size(ending)
    for lead in leads:
        for block in (log.block(lead) or [lead], [lead]):
            if (size := log.size([one for one in block if one not in chosen])) <= room:
                chosen.update(block)
                room -= size
                break
    if not is_explained:
        # The cause may be in words that nothing here knows.
        more = [at for at in log.ending(40, most_bytes) if at not in chosen]
        chosen.update(log.fitting(more, room))
    best = [at for at in leads if log.kinds[at] is not LineKind.WARNING][:4] or leads[:4]
    # A warning's place is the cause's only where no tool has summed up another.
    places = filter(None, map(log.place_of, best if log.by_kind[LineKind.VERDICT] else leads[:6]))
    telling = log.by_kind[LineKind.CAUSE] or best or ending[:4]
    gists = frozenset(log.gist(at) for at in telling if not known.EXIT.match(log.lines[at]))
    lines = list(log.shown(sorted(chosen)))
    if not gists and output and output[0].startswith(known.RUN_MARK):
        lines.insert(0, log.lines[0].removeprefix("##[group]"))  # it failed without a word
    return Excerpt(lines, next(places, None), gists)


class _Log:
    """A step's output, with the kind of each line. Methods take and give lines by their index."""

    def __init__(self, output: list[str]) -> None:
        self.lines = [_shortened(line) for line in output]
        self.texts = list(map(known.without_prefix, self.lines))
        self.kinds = list(map(known.kind_of, self.lines))
        self.by_kind: dict[LineKind, list[int]] = defaultdict(list)
        self._heading_of: dict[int, int] = {}
        self._relate()

    def _relate(self) -> None:
        """Find each line's heading, and correct the kinds that depend on the lines above."""
        heading, go_tests, in_traceback, unexplained = None, {}, False, 0
        for at, text in enumerate(self.texts):
            if in_traceback and text.startswith("    ") and self.kinds[at - 1] is LineKind.FILLER:
                self.kinds[at] = LineKind.FILLER  # the code under a library's frame
            elif in_traceback and text[:1].strip():
                in_traceback = False
                if self.kinds[at] is not LineKind.CAUSE:
                    self.kinds[at] = LineKind.ERROR  # an exception can have any name
            in_traceback |= text.startswith('  File "')
            kind = self.kinds[at]
            if kind is LineKind.ERROR and at < unexplained:
                kind = self.kinds[at] = LineKind.CAUSE
                unexplained = 0
            elif text.startswith(("FAIL: ", "FAIL ")) or (kind, text[:6]) == (
                LineKind.CAUSE,
                "ERROR:",
            ):
                unexplained = at + 100  # the next error is this test's
            elif known.POINTS_UP.match(text) and known.IS_AN_ASIDE.match(self.texts[at - 1]):
                kind = self.kinds[at] = LineKind.PLAIN
            if kind in (LineKind.HEADING, LineKind.NOISE):
                heading = at if kind is LineKind.HEADING else None
                # With -v, Go prints what a test says long before its verdict.
                if (test := known.GO_TEST.match(text)) and next(self._after(at), None):
                    go_tests[test[1]] = at
            elif (test := known.GO_FAILURE.match(text)) and test[1] in go_tests:
                self._heading_of[at] = go_tests[test[1]]
            elif heading is not None and (at - heading < 200 or text.lstrip()[:1].isdigit()):
                self._heading_of[at] = heading
            self.by_kind[kind].append(at)

    def leads(self) -> list[int]:
        """The lines worth explaining, best first. Each kind gets its turn."""
        is_explained = bool(self.by_kind[LineKind.CAUSE])
        turns = [
            # Compilers put the root first and test runners sum up last, so causes come from both.
            (0.0, _from_both_ends(self.by_kind[LineKind.CAUSE]), 60),
            (0.5, _from_both_ends(self.by_kind[LineKind.VERDICT]), 3 if is_explained else 60),
            (1.5, _from_both_ends(self.by_kind[LineKind.FAILED]), 4 if is_explained else 20),
            (1.2, _from_both_ends(self.by_kind[LineKind.ERROR][::-1]), 1 if is_explained else 20),
            (2.5, _from_both_ends(self.by_kind[LineKind.WARNING][::-1]), 0 if is_explained else 10),
        ]
        ranked = sorted(
            (start + rank, at)
            for start, found, most in turns
            for rank, at in enumerate(islice(self._distinct(found), most))
        )
        return [at for _, at in ranked]

    def _distinct(self, found: Iterator[int]) -> Iterator[int]:
        """A message that repeats is given three times at most, so that others have room."""
        seen: dict[str, set[str]] = defaultdict(set)
        for at in found:
            alike = seen[gist_of(self.lines[at])]
            if len(alike) < 3 and self.texts[at] not in alike:
                alike.add(self.texts[at])
                yield at

    def ending(self, most_lines: int, most_bytes: int) -> list[int]:
        """The last lines, backwards from the last error. What follows that is only cleaning up."""
        backwards = range(len(self.lines) - 1, -1, -1)
        last = next((at for at in backwards if self.lines[at].startswith(ERROR_MARK)), None)
        shown = (at for at in backwards if last is None or at <= last)
        said = (at for at in shown if self.kinds[at] not in _HIDDEN)
        return self.fitting(list(islice(said, most_lines)), most_bytes)

    def block(self, lead: int) -> list[int]:
        """`lead` and the lines that explain it, the most telling first."""
        text, heading = self.texts[lead], self._heading_of.get(lead)
        above = [] if heading is None else [heading]
        if heading is not None and known.GO_FAILURE.match(text):
            above = list(self._after(heading))
        elif known.POINTS_UP.match(text) or self.kinds[lead] is LineKind.FAILED:
            above += self._before(lead, 1)
        elif known.ENDS_A_TRACEBACK.match(text) or self.kinds[lead] is LineKind.ERROR:
            above += self._before(lead, 4)
        block = [lead, *above, *self._after(lead)]
        if self.kinds[lead] is LineKind.CAUSE and not any(place_in(self.texts[at]) for at in block):
            # It arose in a library: show where the test went in, or else the top of the stack.
            entry = (at for at in range(lead, heading or lead, -1) if place_in(self.texts[at]))
            below = range(lead, min(lead + 6, len(self.lines)))
            block[1:1] = [*islice(entry, 1)] or [
                n for n in below if known.FRAME.match(self.texts[n])
            ]
        return self.fitting(block, _BLOCK_BYTES)

    def _before(self, lead: int, most: int) -> list[int]:
        near = range(lead - 1, max(-1, lead - 60), -1)
        related = takewhile(lambda at: self.kinds[at] is not LineKind.NOISE, near)
        said = [at for at in related if self.kinds[at] is not LineKind.FILLER]
        own_frame = (at for at in said if self.texts[at].startswith('  File "'))
        return [*said[:most], *islice(own_frame, most > 1)]

    def _after(self, lead: int) -> Iterator[int]:
        frames = flush = taken = 0
        most_flush = _MOST_FLUSH.get(self.kinds[lead], 5)
        for at in range(lead + 1, min(len(self.lines), lead + 80)):
            kind, text = self.kinds[at], self.texts[at]
            if kind is LineKind.FILLER:
                continue
            is_frame = known.FRAME.match(text) is not None
            frames += is_frame
            flush += not known.CONTINUES.match(text)
            is_another = kind is LineKind.HEADING or (
                kind is LineKind.WARNING and flush and taken > 1
            )
            if kind is LineKind.NOISE or is_another or flush > most_flush or taken == _BLOCK_LINES:
                return
            if not is_frame or frames <= _BLOCK_FRAMES:
                taken += 1
                yield at

    def gist(self, lead: int) -> str:
        near: Iterable[int] = ()
        if known.POINTS_UP.match(self.texts[lead]):
            near = self._before(lead, 1)
        elif known.POINTS_DOWN.match(self.texts[lead]):
            near = (
                at for at in islice(self._after(lead), 1) if self.kinds[at] is not LineKind.FAILED
            )
        return "".join(gist_of(self.lines[at]) for at in (lead, *near))

    def place_of(self, lead: int) -> tuple[str, int] | None:
        heading = self._heading_of.get(lead)
        # Some linters name the file once, above its findings.
        texts = [] if heading is None else [f"{self.texts[heading]} {self.texts[lead]}"]
        block = self.block(lead)
        # Python's innermost frame is its last.
        frames = [at for at in block if known.PYTHON_FRAME.match(self.texts[at])]
        run = takewhile(lambda at: self.kinds[at] is not LineKind.CAUSE, self._after(lead))
        own = {*self._before(lead, 4), *run}.intersection(frames)
        texts += [self.texts[at] for at in (*sorted(own, reverse=True), *block)]
        return next(filter(None, map(place_in, texts)), None)

    def size(self, block: list[int]) -> int:
        """The bytes that the lines take, with room for a gap mark after each."""
        return sum(len(self.lines[at].encode()) + len(f"\n{GAP}\n".encode()) for at in block)

    def fitting(self, block: list[int], most_bytes: int) -> list[int]:
        block = list(dict.fromkeys(block))
        while block and self.size(block) > most_bytes:
            block.pop()
        return block

    def shown(self, chosen: list[int]) -> Iterator[str]:
        for previous, at in zip([None, *chosen], chosen, strict=False):
            if previous is not None and set(self.kinds[previous + 1 : at]) - {LineKind.FILLER}:
                yield GAP
            yield self.lines[at].removeprefix(ERROR_MARK)


def _from_both_ends(found: list[int]) -> Iterator[int]:
    return (found[-(n + 1) // 2 if n % 2 else n // 2] for n in range(len(found)))


def _shortened(line: str) -> str:
    """Cut out a long line's middle, since a long command often ends with why it failed."""
    return line if len(line) <= _LONGEST_LINE else f"{line[:280]}{GAP}{line[-119:]}"
