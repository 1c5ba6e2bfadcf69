"""The few words that say what a comment is about."""

import re

from address_review_comments.model.review import ReviewThread
from address_review_comments.text import one_line
from address_review_comments.triage.markup import prose
from address_review_comments.triage.suggestions import suggestion_blocks

_BOLD_LINE = re.compile(r"(?:#++ (.++)|[^\w*]*+\*\*((?>(?:[^*]|\*(?!\*))+))\*\*\W*+)")
# CodeRabbit's kind and level, and Bugbot's level, which have a line to themselves.
_RATING = re.compile(r"_[^_]++_(?: \| .*)?|\*\*[^*]++\*\* [|·] .*|\*\*\w++ Severity\*\*")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")


def title_of(body: str) -> str:
    """A cleaned body's own title, or else its first paragraph, as one line."""
    paragraph: list[str] = []
    for line in map(str.strip, prose(body).split("\n")):
        if not line or line.startswith(">") or _RATING.fullmatch(line):
            if paragraph:
                break
        elif not paragraph and (bold := _BOLD_LINE.fullmatch(line)):
            paragraph = [bold[1] or bold[2]]
            break
        else:
            paragraph.append(line)
    return " ".join(_LINK.sub(r"\1", " ".join(paragraph)).replace("**", "").split())


def headline_of(body: str, diff_hunk: str = "") -> str:
    """The title; failing that, what the body suggests; failing that, all of it on one line."""
    return title_of(body) or " ".join((_suggested(body, diff_hunk) or body).split())


def one_line_of(item: ReviewThread, length: int = 160) -> str:
    """What an item says, for a list. It is plain text that is safe on a terminal."""
    return one_line(shortened(headline_of(item.comments[0].body, item.diff_hunk), length))


def shortened(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return (text[:length].rpartition(" ")[0] or text[: length - 1]) + "…"


def _suggested(body: str, diff_hunk: str) -> str | None:
    """Names the first line of a suggestion that the hunk does not have already."""
    blocks, _ = suggestion_blocks(body)
    if not blocks:
        return None
    if not blocks[0]:
        return "Suggests deleting these lines"
    present = {line[1:] for line in diff_hunk.splitlines() if not line.startswith("-")}
    lines = [line for line in blocks[0] if line.strip()] or ["(a blank line)"]
    return f"Suggests: {next((line for line in lines if line not in present), lines[0])}"
