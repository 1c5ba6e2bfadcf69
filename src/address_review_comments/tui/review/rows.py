"""The rows that a review adds to a diff: the agent's words on top, headings, and comments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content

from address_review_comments.journal.local_reviews import LocalReview, Note
from address_review_comments.local_review.changes import ChangedFile, Pointer
from address_review_comments.text import count, one_line
from address_review_comments.tui.widgets.diff_view_rows import Row, counts, words
from address_review_comments.tui.widgets.lines import MUTED, printable
from address_review_comments.tui.widgets.prose_markdown import prose_lines

GAP = words(Content(""))
_COLOURS = {"comment": "warning", "ask": "primary"}
_MOST_QUOTED_LINES = 6


class ShownNote(NamedTuple):
    note: Note
    # Its number in the round before. A note of this round has none, and can still be changed.
    earlier_number: int | None = None


def introduction(review: LocalReview, pointers: Sequence[Pointer]) -> Iterator[Row]:
    for line in prose_lines(review.summary) if review.summary else ():
        content = Content(line.text, list(line.spans))
        yield words(content)._replace(margin=Content.styled(line.margin[-20:], MUTED))
    if review.earlier_message:
        said = one_line(review.earlier_message)
        yield words(Content.assemble((f"You, in round {review.round - 1}: ", MUTED), said))
    for number, pointer in enumerate(pointers, 1):
        if pointer.spot is None:
            content = Content.assemble(f"  {pointer.location}", ("  not in this diff", MUTED))
        else:
            content = Content.assemble(
                (f"{number} " if number < 10 else "→ ", "bold $text-accent"),
                (pointer.location, "underline $text-primary"),
                f"  {pointer.reason}",
            )
        yield words(content, subject=pointer)
    if review.summary or review.earlier_message or pointers:
        yield GAP


def target_heading(label: str, scope: str) -> Row:
    title = Content.assemble((label, "bold"), (f"  {one_line(scope)}", MUTED))
    return words(title, background="$primary 25%")


def group_heading(files: Sequence[ChangedFile]) -> Row:
    return heading(
        files[0].group.capitalize(),
        Content.styled(f"  {count(len(files), 'file')}  ", MUTED) + total_counts(files),
    )


def heading(title: str, detail: Content | str = "") -> Row:
    return words(Content.assemble((title, "bold $text-accent"), detail))


def remark(text: str) -> Row:
    return words(Content.styled(text, f"italic {MUTED}"))


def total_counts(files: Sequence[ChangedFile]) -> Content:
    return counts(sum(each.diff.added for each in files), sum(each.diff.removed for each in files))


def note_rows(shown: ShownNote, file: int | None, *, with_code: bool = False) -> Iterator[Row]:
    note = shown.note
    colour = _COLOURS[note.kind]
    is_faded = note.is_dropped or shown.earlier_number is not None
    margin = Content.styled("  ┃ ", MUTED if is_faded else f"${colour}")
    background = "$foreground 6%" if is_faded else f"${colour} 12%"
    for content in _note_lines(shown, with_code):
        yield words(content, file, background, shown)._replace(margin=margin)


def _note_lines(shown: ShownNote, with_code: bool) -> Iterator[Content]:
    note = shown.note
    title = f"Finding, {note.severity}" if note.severity else note.kind.capitalize()
    if shown.earlier_number is not None:
        title = f"Earlier {title.lower()} {shown.earlier_number}"
    yield Content.assemble(
        (title, MUTED if note.is_dropped else f"bold $text-{_COLOURS[note.kind]}"),
        (f"  {note.place.location}", MUTED),
        ("  dropped · d brings it back" if note.is_dropped else "", "italic"),
    )
    for line in note.place.code[-_MOST_QUOTED_LINES:] if with_code else ():
        yield Content.styled(printable(line), MUTED)
    for line in note.body.strip().split("\n"):
        yield Content.styled(printable(line), f"strike {MUTED}" if note.is_dropped else "")
    if note.answer:
        for number, line in enumerate(note.answer.split("\n")):
            yield Content.assemble(
                ("" if number else "Agent: ", "bold $text-success"), printable(line)
            )
    elif shown.earlier_number is not None:
        yield Content.styled("The agent gave no answer.", f"italic {MUTED}")
