"""The little of Markdown and HTML that reading a bot needs, each step in one pass over the text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_FENCE = re.compile(r"((?>(?: {0,3}> ?)*))([ \t]*+)(?:[-*+] |\d++\. )?(`{3,}+|~{3,}+)(.*)")
# What follows a block of code in a bot's layout, and hardly ever begins one.
_AFTER_CODE = re.compile(
    r"[\s>]*+</(?:details|blockquote)>|[ >]*+\n[\s>]*+(?:---|___)[ \t]*+\n[ >]*+\n"
)
_QUOTE_MARKS = re.compile(r"(?>(?: {0,3}> ?)*)")
_CODE_SPAN = re.compile(r"(?<![`\\])`[^`\n]++`(?!`)|\0++")
_STAND_IN = re.compile(r"\0(\d+)\0")
_QUOTATION = re.compile(r"(?>(?:^>.*+\n?)+)", re.MULTILINE)
_FOLD_TAG = re.compile(r"<details(?: open)?>|</details>", re.IGNORECASE)
_SUMMARY = re.compile(r"\s*+<summary>((?>(?:[^<]++|<(?!/?(?:summary|details)))*))</summary>", re.I)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>|!\[[^\[\]]*+\]\([^()]*+\)")


class Masked:
    """A body whose code is swapped for stand-ins, so that no rule can match or harm it.

    Line N of `text` is line N of the body. Folds that a bot put in a quotation are unquoted.
    Bots nest fences of one length, which Markdown does not allow. The inner ones are told apart
    by their indent and by what follows them.
    """

    def __init__(self, body: str) -> None:
        self._code: list[str] = []
        self.text = _QUOTATION.sub(_unquote_folds, "\n".join(self._mask_lines(body)))

    def restore(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self._code[int(found[1])], text)

    def _mask_lines(self, body: str) -> Iterable[str]:
        fence, quote, indent, is_diff = "", "", "", False
        body, next_line = body.replace("\r\n", "\n"), 0
        for line in body.split("\n"):
            next_line += len(line) + 1
            if fence and quote and not line.lstrip().startswith(">"):
                fence = ""  # a fence ends with its quotation
            if fence:
                marks = quote if line.startswith(quote) else line[: _quote_width(line)]
                rest = line[len(marks) :]
                if rest.strip().startswith(fence) and not rest.strip().strip(fence[0]):
                    is_context = is_diff and rest.startswith(f"{indent} ")
                    if not is_context or _AFTER_CODE.match(body, next_line):
                        fence = ""
                # The fence's own indent stays in sight, to go when its list item is unindented.
                margin = indent if rest.startswith(indent) or not rest else ""
                yield marks + margin + self._hide(rest[len(margin) :])
            elif not ("`" in line or "~" in line or "\0" in line):
                yield line
            elif (opened := _FENCE.fullmatch(line)) and not ("`" in opened[3] and "`" in opened[4]):
                quote, indent, fence = opened[1], opened[2][:8], opened[3]
                is_diff = opened[4].strip() in ("diff", "patch")
                if not opened[4] and _AFTER_CODE.match(body, next_line):
                    fence = ""
                yield quote + indent + self._hide(line[len(quote + indent) :])
            else:
                yield _CODE_SPAN.sub(self._hide_markup, line)

    def _hide_markup(self, span: re.Match[str]) -> str:
        # Other code spans stay in sight: bots put a finding's file and lines in one.
        return self._hide(span[0]) if re.search("[<&\0]", span[0]) else span[0]

    def _hide(self, code: str) -> str:
        self._code.append(code)
        return f"\0{len(self._code) - 1}\0"


@dataclass(frozen=True)
class Fold:
    """A `<details>` element that is closed. Its content runs from `inside` to `inside_end`."""

    summary: str
    start: int
    inside: int
    inside_end: int
    end: int


def folds_of(text: str) -> list[Fold]:
    """The text's `<details>` elements, in the order in which they open."""
    folds, opened = [], []
    for tag in _FOLD_TAG.finditer(text):
        if not tag[0].startswith("</"):
            opened.append(tag)
        elif opened:
            first = opened.pop()
            summary = _SUMMARY.match(text, first.end())
            title, inside = (summary[1], summary.end()) if summary else ("", first.end())
            folds.append(Fold(plain(title), first.start(), inside, tag.start(), tag.end()))
    return sorted(folds, key=lambda fold: fold.start)


def spans_between(text: str, start: str, end: str) -> list[tuple[int, int]]:
    """The span from the nearest `start` to each `end`, so that a stray `start` begins none."""
    spans, position = [], 0
    while (first := text.find(start, position)) >= 0:
        if (last := text.find(end, first + len(start))) < 0:
            break
        position = last + len(end)
        spans.append((text.rfind(start, first, last), position))
    return spans


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text less the spans, which may nest. Each leaves a line break if it held one."""
    kept, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            kept.append(text[position:start])
            kept.append("\n" if text.find("\n", max(start, position), end) >= 0 else "")
            position = end
    return "".join(kept) + text[position:]


def without_comments(text: str) -> str:
    return without(text, spans_between(text, "<!--", "-->"))


def plain(text: str) -> str:
    """One line with no tags, images or stars."""
    return " ".join(_TAG.sub("", text).replace("*", "").split())


def prose(body: str) -> str:
    """What a reader sees of a body, less its blocks of code."""
    masked = Masked(body)
    lines = without_comments(masked.text).split("\n")
    return masked.restore("\n".join(_TAG.sub("", line) for line in lines if not _is_code(line)))


def _is_code(line: str) -> bool:
    return _STAND_IN.fullmatch(line.lstrip("> \t")) is not None


def _quote_width(line: str) -> int:
    marks = _QUOTE_MARKS.match(line)
    return marks.end() if marks else 0


def _unquote_folds(quotation: re.Match[str]) -> str:
    if "<details" not in quotation[0]:
        return quotation[0]
    return re.sub(r"(?m)^> ?", "", quotation[0])
