"""Turning reviewers' suggestions into a tree."""

import codecs
from collections import defaultdict
from collections.abc import Iterable

from address_review_comments.git.diff import ChangedPath
from address_review_comments.git.places import Place
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import REGULAR_MODES, with_entries


def with_suggestions(git: Git, tree: str, edits: Iterable[tuple[Place, list[str]]]) -> str | None:
    """`tree`, with each place's lines replaced. None if one is not in an ordinary text file."""
    by_path = defaultdict(list)
    for place, lines in edits:
        by_path[place.path].append((place, lines))
    entries = []
    for path, in_file in by_path.items():
        listed = git.with_env(GIT_LITERAL_PATHSPECS="1").run("ls-tree", "-z", tree, "--", path)
        if (mode := listed.text[:6]) not in REGULAR_MODES:
            return None
        content = list(in_file[0][0].lines)
        if not _can_hold(content, [line for _, lines in in_file for line in lines]):
            return None
        for place, lines in sorted(in_file, key=lambda edit: -edit[0].first):
            content[place.first - 1 : place.last] = _replacement(place, lines)
        blob = git.write_blob(b"".join(content))
        entries.append(ChangedPath("M", path, path, mode, mode, "", blob))
    return with_entries(git, tree, entries)


def _can_hold(content: list[bytes], lines: list[str]) -> bool:
    """Text other than ASCII would mix encodings in a file that is not UTF-8."""
    whole = b"".join(content)
    is_utf8 = whole.decode(errors="ignore").encode() == whole
    return b"\0" not in whole and (is_utf8 or all(line.isascii() for line in lines))


def _replacement(place: Place, lines: list[str]) -> list[bytes]:
    """The suggested lines as bytes, with the file's own line ends and byte-order mark."""
    old = place.lines[place.first - 1 : place.last]
    is_crlf = (old[0] if old[0].endswith(b"\n") else place.lines[0]).endswith(b"\r\n")
    end = b"\r\n" if is_crlf else b"\n"
    new = [line.encode(errors="replace") + end for line in lines]
    if new and not old[-1].endswith(b"\n"):
        new[-1] = new[-1].removesuffix(end)
    if place.first == 1 and old[0].startswith(codecs.BOM_UTF8):
        new[:1] = [codecs.BOM_UTF8 + b"".join(new[:1]).removeprefix(codecs.BOM_UTF8)]
    return new
