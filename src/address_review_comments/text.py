"""Other people's text, made safe to put on a terminal."""

import re
from collections.abc import Iterable

# Controls that a terminal would obey, and characters that reorder or hide what is around them.
# The joiners U+200C and U+200D stay: emoji and several scripts need them.
UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Replace each control or hidden character with a stand-in. Newlines and tabs stay."""
    return UNSEEN.sub(_stand_in, text)


def one_line(text: str) -> str:
    """Like `visible`, but for newlines and tabs too: in a name they could forge a second row."""
    return visible(text).replace("\n", "␊").replace("\t", "␉")


def backticks_around(text: str, shortest: int = 3) -> str:
    """A Markdown fence, or code span, that nothing in `text` can close."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def name_some(names: Iterable[str]) -> str:
    """The first five names and a count of the rest, for use in a sentence."""
    listed = sorted(names)
    more = f" and {len(listed) - 5:,} more" if len(listed) > 5 else ""
    return one_line(", ".join(listed[:5])) + more


def _stand_in(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x20:
        return chr(0x2400 + code)
    if 0xDC80 <= code <= 0xDCFF:  # a byte that was not UTF-8
        return f"\\x{code - 0xDC00:02x}"
    return f"<U+{code:04X}>"
