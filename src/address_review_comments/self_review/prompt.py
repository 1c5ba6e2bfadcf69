"""The prompts of a self-review. Together they hold every changed line, whatever the budget."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from address_review_comments.errors import Problem
from address_review_comments.git.diff import FileDiff, diff_trees, mark_generated, parse_hunks
from address_review_comments.git.ranges import Range
from address_review_comments.git.runner import Git
from address_review_comments.git.utf16 import as_text
from address_review_comments.journal.self_reviews import LeftOut
from address_review_comments.self_review.options import SelfReviewOptions
from address_review_comments.text import backticks_around, count, one_line, visible

# No tokenizer fits every agent's model.
_BYTES_PER_TOKEN = 4
# With less room than this for the diff, a part would show too little to judge.
_LEAST_DIFF_BYTES = 400
_NAMED_LEFT_OUT = 50
_SIGNS = {"added": "+", "removed": "-", "context": " ", "note": "\\"}
_STATUSES = {"A": "added", "D": "deleted", "M": "modified", "R": "renamed", "T": "type changed"}
_PART = (
    "\nThe change is too large for one prompt. This is part {:,} of {:,}, and the other parts are "
    "reviewed apart.\nJudge every line of this one.\n"
)


@dataclass(frozen=True)
class Prompts:
    parts: list[str]
    files: list[FileDiff]
    # The lines of context around each change.
    context: int
    left_out: list[LeftOut]

    @property
    def tokens(self) -> int:
        return sum(-(-_size(part) // _BYTES_PER_TOKEN) for part in self.parts)


def write_prompts(git: Git, change: Range, *, expand: int, token_budget: int) -> Prompts:
    """One prompt, with less context if that makes it fit. Otherwise as many as it takes."""
    context, budget = expand, token_budget * _BYTES_PER_TOKEN
    files = _files(git, change, context)
    left_out = _left_out(git, change, files)
    unread = {each.file for each in left_out}
    while True:
        diff = "\n\n".join("\n".join(_section(file)) for file in files if file.path not in unread)
        if _size(whole := _fill(change, left_out, diff, backticks_around(diff))) <= budget:
            return Prompts([whole], files, context, left_out)
        if context == 0:
            break
        context //= 2
        files = _files(git, change, context)

    context = min(expand, SelfReviewOptions.expand)
    files = _files(git, change, context)
    sections = [_section(file) for file in files if file.path not in unread]
    fence = backticks_around("\n".join(row for section in sections for row in section))
    # Every part repeats the instructions, and the heading of the file that it starts in.
    longest_heading = max((_size(section[0]) for section in sections), default=0)
    repeated = _size(_fill(change, left_out, "", fence, _PART.format(10**6, 10**6)))
    if (least := repeated + longest_heading + _LEAST_DIFF_BYTES) > budget:
        raise Problem(
            f"A budget of {count(token_budget, 'token')} leaves no room for the diff.",
            f"Raise --token-budget to {least // _BYTES_PER_TOKEN + 1:,} or more.",
        )
    diffs = list(_split(sections, budget - repeated))
    parts = [
        _fill(change, left_out, diff, fence, _PART.format(number, len(diffs)))
        for number, diff in enumerate(diffs, 1)
    ]
    return Prompts(parts, files, context, left_out)


def _files(git: Git, change: Range, context: int) -> list[FileDiff]:
    files = diff_trees(git, change.old, change.new, context=context)
    return [as_text(git, file, context) for file in files]


def _left_out(git: Git, change: Range, files: list[FileDiff]) -> list[LeftOut]:
    """The binary and generated files. The base must agree, or a change could hide its own code."""
    before, after = (mark_generated(git, files, end) for end in (change.old, change.new))
    return [
        LeftOut(file=now.path, why="binary" if now.is_binary else "generated")
        for then, now in zip(before, after, strict=True)
        if now.is_binary or (then.is_generated and now.is_generated)
    ]


def _section(file: FileDiff) -> list[str]:
    """A heading, and then the diff's rows."""
    notes = [_STATUSES[file.status]]
    if file.old_path != file.path:
        notes.append(f"was {file.old_path}")
    if file.old_mode != file.new_mode and file.status not in "AD":
        notes.append(f"mode {file.old_mode} to {file.new_mode}")
    rows = [
        line.text
        if line.kind == "hunk"
        else f"{line.new_number or '':>4} {_SIGNS[line.kind]}{line.text}"
        for line in parse_hunks(file.patch.decode(errors="surrogateescape"))
    ]
    # Hidden characters are worth a finding, so the agent should see them.
    return [one_line(f"File: {file.path} ({', '.join(notes)})"), *map(visible, rows)]


def _split(sections: list[list[str]], room: int) -> Iterator[str]:
    """Texts of at most `room` bytes. A file is cut only if it cannot fit in one by itself."""
    part = ""
    for piece in (piece for section in sections for piece in _pieces(section, room)):
        if part and _size(f"{part}\n\n{piece}") > room:
            yield part
            part = ""
        part = f"{part}\n\n{piece}" if part else piece
    yield part


def _pieces(section: list[str], room: int) -> Iterator[str]:
    """One file in texts of at most `room` bytes, each under the file's heading."""
    heading, *rows = section
    # A character takes up to four bytes. Only a line longer than a whole part is cut.
    step = (room - _size(heading) - 1) // 4
    piece, size = [heading], _size(heading)
    for row in rows:
        fits = _size(heading) + 1 + _size(row) <= room
        for cut in [row] if fits else [row[i : i + step] for i in range(0, len(row), step)]:
            if size + 1 + _size(cut) > room:
                yield "\n".join(piece)
                piece, size = [heading], _size(heading)
            piece.append(cut)
            size += 1 + _size(cut)
    yield "\n".join(piece)


def _fill(change: Range, left_out: list[LeftOut], diff: str, fence: str, part: str = "") -> str:
    names = [f"- {json.dumps(each.file)} ({each.why})" for each in left_out[:_NAMED_LEFT_OUT]]
    if more := len(left_out) - len(names):
        names.append(f"- and {more} more")
    return Template(Path(__file__).with_name("prompt.md").read_text("utf-8")).substitute(
        description=change.description,
        base=change.old,
        part=part,
        fence=fence,
        diff=diff,
        left_out="\n".join(["\nAlso changed, but not shown:", *names, ""]) if names else "",
    )


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
