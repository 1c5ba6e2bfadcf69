"""The diff of a review: grouped files, with ranges to select and comments in place."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from textual import events

from address_review_comments.git.diff import DiffLine
from address_review_comments.journal.local_reviews import LocalReview, Note, NotePlace, ReviewTarget
from address_review_comments.local_review.changes import (
    ChangedFile,
    Pointer,
    Spot,
    find_place,
    place_of,
    pointers,
)
from address_review_comments.local_review.controller import ReviewController
from address_review_comments.local_review.targets import label
from address_review_comments.text import one_line
from address_review_comments.tui.review import rows
from address_review_comments.tui.review.keys import IN_DIFF
from address_review_comments.tui.review.rows import ShownNote
from address_review_comments.tui.widgets.diff_view import DiffView
from address_review_comments.tui.widgets.diff_view_rows import Row


class ReviewDiff(DiffView, inherit_bindings=False):
    """The diff. A drag over a file's lines selects a range to comment on; others select text."""

    BINDINGS = IN_DIFF

    def __init__(self, controller: ReviewController) -> None:
        self._controller = controller
        self.changed: list[ChangedFile] = []
        self._pointers: list[Pointer] = []
        self._notes: dict[Spot | None, list[ShownNote]] = {}
        self._mark: int | None = None
        self._pressed_on: int | None = None
        super().__init__()

    @property
    def review(self) -> LocalReview:
        return self._controller.review

    def show_review(self, changed: list[ChangedFile]) -> None:
        here = self._file_and_line()
        was_open = {each.diff.path for i, each in enumerate(self.changed) if i not in self.folded}
        self.changed = changed
        self._pointers = pointers(self.review, changed)
        self._place_notes()
        self.show([file.diff for file in changed])
        if reopened := {i for i in self.folded if changed[i].diff.path in was_open}:
            self.folded -= reopened
            self.rebuild()
        if here and (spot := find_place(here, changed)):
            self.jump(spot)

    def show_notes(self) -> None:
        self._place_notes()
        self.rebuild()

    @property
    def file_here(self) -> ChangedFile | None:
        index = self.rows[self.cursor].file
        return None if index is None else self.changed[index]

    @property
    def subject_here(self) -> object:
        return self.rows[self.cursor].subject

    @property
    def own_note_here(self) -> Note | None:
        """The comment under the cursor, if it is of this round and so can still be changed."""
        shown = self.subject_here
        if isinstance(shown, ShownNote) and not shown.earlier_number and not self.is_selecting:
            return shown.note
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        # Edit and Drop take Range's room in the key bar. None keeps it in the help.
        return None if action == "mark" and self.own_note_here else True

    def place_here(self) -> NotePlace | None:
        """What a new comment would be about: the range, the line, the file, or a comment's code."""
        self.bring_cursor_into_view()
        if self._mark is None and isinstance(self.subject_here, ShownNote):
            return self.subject_here.note.place
        if (file := self.file_here) is None:
            return None
        return place_of(file, self._selected_lines())

    @property
    def selected_text(self) -> str | None:
        """What Ctrl+C copies."""
        lines = (line for line in self._selected_lines() if line.kind not in ("hunk", "note"))
        return "\n".join(line.text for line in lines) if self.is_selecting else None

    def name_of(self, place: NotePlace) -> str:
        """The place's file and lines, after its checkout if the review has several."""
        targets = self.review.targets
        labels = [label(each, targets) for each in targets if each.checkout == place.checkout]
        return one_line(f"{labels[0]} · {place.location}" if targets[1:] else place.location)

    def starts_folded(self, index: int) -> bool:
        """Only the first kind of file starts open: the code, unless none has changed."""
        file = self.changed[index]
        if self._controller.shows_late_edits:
            return False
        first = next(each for each in self.changed if each.target == file.target)
        has_notes = any(spot and spot.file == index for spot in self._notes)
        return file.group != first.group and not has_notes

    def bring_cursor_into_view(self) -> None:
        if not self.is_selecting:  # the wheel must not stretch a range
            super().bring_cursor_into_view()

    def go_to(self, index: int, *, lines_above: int | None = None) -> None:
        if self._mark is not None:  # a range stays in its file
            file = self.rows[self._mark].file
            inside = [i for i, row in enumerate(self.rows) if row.file == file]
            index = max(inside[0], min(index, inside[-1]))
        super().go_to(index, lines_above=lines_above)

    def is_marked(self, index: int) -> bool:
        # The lines stay marked even without the focus, while their comment is typed.
        return index in self._range()

    def build_rows(self) -> Iterator[Row]:
        self._mark = self._pressed_on = None
        yield from rows.introduction(self.review, self._pointers)
        for target in self.review.targets:
            yield from self._target_rows(target)

    def jump(self, spot: Spot) -> None:
        if spot.file in self.folded:
            self.folded.remove(spot.file)
            self.rebuild()
        self._mark = None
        index = next(i for i, row in enumerate(self.rows) if (row.file, row.position) == spot)
        self.go_to(index, lines_above=0 if spot.position is None else self.size.height // 3)

    def reveal_notes_below_cursor(self) -> None:
        cursor = last = self.cursor
        while last + 1 < len(self.rows) and isinstance(self.rows[last + 1].subject, ShownNote):
            last += 1
        self.go_to(last)
        self.go_to(cursor)

    def action_look_at(self, number: int) -> None:
        if number <= len(self._pointers) and (spot := self._pointers[number - 1].spot):
            self.jump(spot)

    def action_mark(self) -> None:
        self.bring_cursor_into_view()
        self._mark = self.cursor if self._mark is None and self.file_here else None
        self.go_to(self.cursor)

    def action_unmark(self) -> None:
        self.screen.clear_selection()
        if self._mark is not None:
            self.action_mark()

    def action_extend(self, step: int) -> None:
        if self._mark is None:
            self.action_mark()
        self.action_move(step)

    def action_page(self, step: int) -> None:
        if self.is_selecting:
            self.go_to(self.cursor + step * self.size.height)
        else:
            super().action_page(step)

    def action_note(self, step: int) -> None:
        firsts = [
            index
            for index, row in enumerate(self.rows)
            if isinstance(row.subject, ShownNote) and row.subject != self.rows[index - 1].subject
        ][::step]
        if firsts:
            index = next((each for each in firsts if (each - self.cursor) * step > 0), firsts[0])
            self._mark = None
            self.go_to(index, lines_above=self.size.height // 3)

    @property
    def is_selecting(self) -> bool:
        return self._mark is not None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if not self.can_focus:  # a comment is being typed, and its range stays as it is
            return
        self._pressed_on = self.row_under(event)
        # Terminals keep Shift+click for themselves, so Alt+click does the same.
        if not (event.shift or event.meta):
            self._mark = None
        elif self._mark is None and self.file_here:
            self._mark = self.cursor

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button and self._pressed_on is not None:
            index = self.row_at(max(event.y + self.scroll_offset.y, 0))
            is_in_file = self.rows[self._pressed_on].file is not None
            if self._mark is None and index != self._pressed_on and is_in_file:
                self._mark = self._pressed_on
            if self.is_selecting:
                self.screen.clear_selection()
                self.capture_mouse()
            self.go_to(index)

    def on_mouse_up(self) -> None:
        self._pressed_on = None
        self.release_mouse()

    def row_clicked(self, index: int) -> None:
        if not self.can_focus:
            return
        subject = self.rows[index].subject
        if isinstance(subject, Pointer) and subject.spot:
            self.jump(subject.spot)
        elif self._mark is None:
            super().row_clicked(index)
        else:
            self.go_to(index)

    def _range(self) -> range:
        ends = (self.cursor, self.cursor if self._mark is None else self._mark)
        return range(min(ends), max(ends) + 1)

    def _selected_lines(self) -> list[DiffLine]:
        return [line for index in self._range() if (line := self.rows[index].line)]

    def _file_and_line(self) -> NotePlace | None:
        line = self.rows[self.cursor].line
        return place_of(file, [line] if line else []) if (file := self.file_here) else None

    def _place_notes(self) -> None:
        earlier = [ShownNote(note, n) for n, note in enumerate(self.review.earlier_notes, 1)]
        self._notes = defaultdict(list)
        for shown in (*earlier, *map(ShownNote, self.review.notes)):
            self._notes[find_place(shown.note.place, self.changed)].append(shown)

    def _target_rows(self, target: ReviewTarget) -> Iterator[Row]:
        scope = self._controller.scope_of(target)
        if len(self.review.targets) > 1:
            yield rows.target_heading(label(target, self.review.targets), scope)
        indexes = [i for i, file in enumerate(self.changed) if file.target == target]
        if not indexes:
            yield rows.remark(f"No changes {one_line(scope)}.")
            yield rows.GAP
        for _, same in groupby(indexes, lambda index: self.changed[index].group):
            group = list(same)
            yield rows.group_heading([self.changed[index] for index in group])
            for index in group:
                yield from self._file_rows(index)
            yield rows.GAP
        unplaced = self._notes.get(None, [])
        if elsewhere := [each for each in unplaced if each.note.place.checkout == target.checkout]:
            yield rows.heading("On lines that are not in this diff")
            for shown in elsewhere:
                yield from rows.note_rows(shown, None, with_code=True)
            yield rows.GAP

    def _file_rows(self, index: int) -> Iterator[Row]:
        here = {
            spot.position: notes
            for spot, notes in self._notes.items()
            if spot and spot.file == index
        }
        is_folded = index in self.folded
        if not here:  # the usual case, and a large diff has many rows
            yield from self.rows_of_file(index)
            return
        for row in self.rows_of_file(index):
            yield row
            if is_folded:
                for shown in (shown for notes in here.values() for shown in notes):
                    yield from rows.note_rows(shown, index, with_code=True)
            elif row.position in here and (row.line or row.is_header):
                for shown in here[row.position]:
                    yield from rows.note_rows(shown, index)
