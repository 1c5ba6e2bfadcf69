"""Editing JSON, with or without comments, so that every byte outside the edit stays."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"(?>(?:[^"\\\n]|\\.)*)"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Raises ValueError, with the line and column."""
    return json.loads(_plain(text))


def source(text: str, keys: Keys) -> str:
    found = _find(_plain(text), keys)
    return text[found.value_start : found.end]


def replace(text: str, keys: Keys, new_source: str) -> str:
    found = _find(_plain(text), keys)
    return text[: found.value_start] + new_source + text[found.end :]


def append(text: str, keys: Keys, name: str | None, value: object) -> str:
    """Add a last member to the object at `keys`, or with no `name` to the array there."""
    plain = _plain(text)
    parent = _find(plain, keys)
    members = _members(plain, parent)
    close = parent.end - 1
    position = len(text[:close].rstrip())
    label = "" if name is None else f"{json.dumps(name)}: "
    newline = "\r\n" if "\r\n" in text else "\n"
    if members and "\n" not in text[parent.value_start : close]:
        added = f" {label}{json.dumps(value)}"
    else:
        step = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
        outer = _indent_at(text, parent.start)
        indent = _indent_at(text, members[-1].start) if members else outer + step
        added = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", newline + indent)
        if not members and "\n" not in text[position:close]:
            added += newline + outer
    if not members:
        return text[:position] + added + text[position:]
    last = members[-1].end
    if _comma(text, last, close) is not None:
        return f"{text[:position]}{added},{text[position:]}"
    return f"{text[:last]},{text[last:position]}{added}{text[position:]}"


def remove(text: str, keys: Keys) -> str:
    plain = _plain(text)
    parent, member = _find(plain, keys[:-1]), _find(plain, keys)
    members = _members(plain, parent)
    number = members.index(member)
    following = members[number + 1].start if members[number + 1 :] else parent.end
    comma = _comma(text, member.end, following)
    if comma is None and number:
        comma = _comma(text, members[number - 1].end, member.start)
    before, after = text[: member.start], text[member.end :]
    if comma is not None and comma < member.start:
        before = before[:comma] + before[comma + 1 :]
    elif comma is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    # The line break before the member stays if more follows on its line: it may end a comment.
    ends_line = re.match(r"[ \t]*\r?\n", after)
    return (before.rstrip() if ends_line else before.rstrip(" \t")) + after


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    """Strict JSON in which everything is at the same offset."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _comma(text: str, start: int, end: int) -> int | None:
    offset = _blank(_COMMENT, text[start:end]).find(",")
    return start + offset if offset >= 0 else None


def _skip(plain: str, position: int) -> int:
    found = _BETWEEN.match(plain, position)
    return found.end() if found else position


def _find(plain: str, keys: Keys) -> _Member:
    start = _skip(plain, 0)
    found = _Member("", start, start, len(plain.rstrip()))
    for key in keys:
        # Of two members with one name, every JSON reader takes the last.
        found = [member for member in _members(plain, found) if member.key == key][-1]
    return found


def _members(plain: str, parent: _Member) -> list[_Member]:
    members: list[_Member] = []
    end = parent.value_start + 1
    while (start := _skip(plain, end)) < parent.end - 1:
        key, value_start = len(members), start
        if plain[parent.value_start] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value_start = _skip(plain, end)
        _, end = _DECODER.raw_decode(plain, value_start)
        members.append(_Member(key, start, value_start, end))
    return members


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
