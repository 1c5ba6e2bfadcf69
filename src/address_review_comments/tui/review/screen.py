"""The screen of one review: its diff, the comment box and the keys."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from address_review_comments.errors import Problem
from address_review_comments.journal.local_reviews import LocalReview, Note, NoteKind, Verdict
from address_review_comments.local_review.changes import Pointer, Spot, find_place, place_of
from address_review_comments.local_review.controller import ReviewController
from address_review_comments.local_review.rounds import new_id
from address_review_comments.local_review.targets import label
from address_review_comments.text import count, one_line, visible
from address_review_comments.tui.review.diff import ReviewDiff
from address_review_comments.tui.review.editor import NoteEditor
from address_review_comments.tui.review.file_list import FileList
from address_review_comments.tui.review.keys import ON_SCREEN
from address_review_comments.tui.review.rows import total_counts
from address_review_comments.tui.review.verdict import VerdictDialog, tally
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.too_small import TooSmall

_LOOK_SECONDS = 0.5


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = "ReviewDiff"
    HORIZONTAL_BREAKPOINTS = [(0, "-cramped"), (80, "-narrow"), (120, "-wide")]
    BINDINGS = ON_SCREEN

    def __init__(self, controller: ReviewController) -> None:
        super().__init__()
        self.controller = controller
        self.diff = ReviewDiff(controller)
        self.editor = NoteEditor(controller.keep_typing)
        self.too_small = TooSmall(50, 12)
        self._while_showing = ExitStack()

    @property
    def review(self) -> LocalReview:
        return self.controller.review

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Horizontal():
            yield FileList()
            yield self.diff
        yield self.editor
        with Horizontal(id="status"):
            yield Static(id="here")
            yield Static(id="tally")
        yield KeyBar()
        yield self.too_small

    def on_mount(self) -> None:
        self._while_showing.enter_context(self.controller.showing())
        self._load()
        if typed := self.review.being_typed:
            saved = {note.id: note for note in self.review.notes}
            if spot := find_place(typed.place, self.diff.changed):
                self.diff.jump(spot)
            self._edit(saved.get(typed.id) or typed.but(body=""), typed.body)
        self.set_interval(_LOOK_SECONDS, self._look_for_changes)

    def on_unmount(self) -> None:
        self._while_showing.close()

    def on_resize(self, event: events.Resize) -> None:
        self.too_small.fit(event.size)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.editor.display or (self.too_small.display and action != "leave"):
            return False
        if action in ("edit", "drop"):
            return bool(self.diff.own_note_here) or None  # None keeps it in the help
        return action != "whole" or self.controller.has_earlier_version

    def action_write(self, kind: NoteKind) -> None:
        if place := self.diff.place_here():
            self._edit(Note(id=new_id(), kind=kind, place=place, body=""))
        else:
            self.notify("Move to a line of code or a file's name first.")

    def action_open(self) -> None:
        subject = self.diff.subject_here
        if isinstance(subject, Pointer) and subject.spot:
            self.diff.jump(subject.spot)
        elif note := self.diff.own_note_here:
            self._edit(note)
        elif self.diff.rows[self.diff.cursor].is_header:
            self.diff.action_fold()

    def action_edit(self) -> None:
        if note := self.diff.own_note_here:
            self._edit(note)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.diff and event.chain == 2 and not self.editor.display:
            self.action_edit()

    def action_drop(self) -> None:
        if note := self.diff.own_note_here:
            with self._showing_changes():
                self.controller.save(note.but(is_dropped=not note.is_dropped))

    def action_context(self) -> None:
        self.controller.has_more_context ^= True
        self._load()

    def action_whole(self) -> None:
        self.controller.is_whole ^= True
        self._load()

    def action_decide(self, verdict: Verdict) -> None:
        def confirmed(message: str | None) -> None:
            self.too_small.fit(self.app.size)
            if message is not None and not self.too_small.display:
                with self._showing_changes():
                    self.controller.decide(verdict, message)

        with self._showing_changes():
            self.controller.reload()  # for the closing words that were typed before
            has_news = verdict == "approved" and self.controller.catch_up()
            if self.review.state == "open" and not has_news:
                dialog = VerdictDialog(self.review, verdict, self.controller.keep_message)
                self.app.push_screen(dialog, confirmed)

    def action_leave(self) -> None:
        self.dismiss()

    def on_note_editor_closed(self, event: NoteEditor.Closed) -> None:
        self.editor.display = False
        self.diff.can_focus = True
        self.set_focus(self.diff)
        with self._showing_changes():
            if event.saved:
                self.controller.save(event.saved)
            else:
                self.controller.keep_typing(None)
            self.diff.action_unmark()
        self.call_after_refresh(self.diff.reveal_notes_below_cursor)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.diff.jump(Spot(int(event.option_id or 0), None))

    def on_diff_view_cursor_moved(self) -> None:
        self._show_status()

    def _edit(self, note: Note, typed: str | None = None) -> None:
        self.editor.begin(note, self.diff.name_of(note.place), typed)
        self.diff.can_focus = False
        self.call_after_refresh(self.diff.go_to, self.diff.cursor)

    def _look_for_changes(self) -> None:
        if self.is_active and not self.editor.display:
            with self._showing_changes():
                self.controller.reload()

    @contextmanager
    def _showing_changes(self) -> Iterator[None]:
        """Bring the screen up to date with whatever the block does to the review."""
        before = self.review
        try:
            yield
        except Problem as problem:
            self.notify(visible(str(problem)), severity="error", markup=False)
        if self.review.state != "open":
            self.dismiss()
        elif self.review.created_at != before.created_at:
            self._load()
            if self.review.targets != before.targets:
                self._announce_edits()
        elif self.review.notes != before.notes:
            self.diff.show_notes()
            self._show_status()

    def _announce_edits(self) -> None:
        if self.controller.shows_late_edits and self.diff.changed:
            self.diff.jump(Spot(0, None))
            words = "Nothing is approved yet. These lines have changed since you read the files."
        else:
            words = "The code has changed. This is the new diff."
        self.notify(words, severity="warning")

    def _load(self) -> None:
        files = self.controller.files()
        self.query_one(FileList).show(files, self.review.targets)
        self.diff.show_review(files)
        self.query_one("#title", Static).update(self._title())
        self._show_status()

    def _title(self) -> Content:
        first, *others = self.review.targets
        what = count(len(others) + 1, "checkout") if others else label(first, others)
        scope = "" if others and self.controller.is_whole else self.controller.scope_of(first)
        # A terminal is in its folder, but a browser's tab could belong to any checkout.
        where = f" in {first.checkout}" if self.app.is_web and not others else ""
        return Content.assemble(
            (f"Round {self.review.round}" if self.review.round > 1 else "Review", "bold"),
            f"  {count(len(self.diff.changed), 'file')} ",
            total_counts(self.diff.changed),
            f"  {what}",
            (one_line(f" {scope}{where}"), MUTED),
        )

    def _show_status(self) -> None:
        file = self.diff.file_here
        if self.diff.is_selecting and not self.editor.display:
            here = "Selecting: move, then c or a · Esc cancels"
        else:
            here = self.diff.name_of(place_of(file, [])) if file else ""
        other = "w what is new" if self.controller.is_whole else "w whole change"
        facts = [tally(self.review), other if self.controller.has_earlier_version else ""]
        self.query_one("#here", Static).update(Content(here), layout=False)
        summary = Content(" · ".join(filter(None, facts)))
        if (widget := self.query_one("#tally", Static)).content != summary:
            widget.update(summary)
        self.query_one(FileList).point_at(self.diff.rows[self.diff.cursor].file)
        self.refresh_bindings()
