"""One review. Each comment goes to the journal as it is typed, and so does the verdict."""

from contextlib import ExitStack
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import LocalReview, Note, NoteKind, Verdict
from address_review_comments.local_review.changes import Pointer, Spot, changed_files, place_of
from address_review_comments.local_review.rounds import new_id
from address_review_comments.local_review.targets import label
from address_review_comments.text import count, one_line
from address_review_comments.tui.review.diff import ReviewDiff
from address_review_comments.tui.review.editor import NoteEditor
from address_review_comments.tui.review.file_list import FileList
from address_review_comments.tui.review.keys import ON_SCREEN
from address_review_comments.tui.review.rows import ShownNote, total_counts
from address_review_comments.tui.review.verdict import VerdictDialog, tally
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.too_small import TooSmall

_LOOK_SECONDS = 0.5
_CONTEXT_LINES = {False: 3, True: 30}


class ReviewScreen(Screen[None]):
    AUTO_FOCUS = "ReviewDiff"
    HORIZONTAL_BREAKPOINTS = [(0, "-cramped"), (80, "-narrow"), (120, "-wide")]
    BINDINGS = ON_SCREEN

    def __init__(self, review: LocalReview) -> None:
        super().__init__()
        self.review = review
        self.diff = ReviewDiff(review)
        self.editor = NoteEditor(partial(local_reviews.put_note, review.id))
        self.too_small = TooSmall(50, 12)
        # A later round opens on what is new, if anything is.
        self._is_whole = all(each.earlier_head in (None, each.head) for each in review.targets)
        self._has_more_context = False
        self._while_showing = ExitStack()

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
        self._while_showing.enter_context(local_reviews.showing(self.review.id))
        self._load()
        self.set_interval(_LOOK_SECONDS, self._look_at_journal)

    def on_unmount(self) -> None:
        self._while_showing.close()

    def on_resize(self, event: events.Resize) -> None:
        self.too_small.fit(event.size)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.editor.display or (self.too_small.display and action != "leave"):
            return False
        if action in ("edit", "drop"):
            return self.diff.is_on_own_note or None  # None keeps it in the help
        return action != "whole" or self.review.round > 1

    def action_write(self, kind: NoteKind) -> None:
        if place := self.diff.place_here():
            self._edit(Note(id=new_id(), kind=kind, place=place, body=""))
        else:
            self.notify("Move to a line of code or a file's name first.")

    def action_open(self) -> None:
        subject = self.diff.subject_here
        if isinstance(subject, Pointer) and subject.spot:
            self.diff.jump(subject.spot)
        elif note := self._own_note_here():
            self._edit(note)
        elif self.diff.rows[self.diff.cursor].is_header:
            self.diff.action_fold()

    def action_edit(self) -> None:
        if note := self._own_note_here():
            self._edit(note)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.diff and event.chain == 2 and not self.editor.display:
            self.action_edit()

    def action_drop(self) -> None:
        if note := self._own_note_here():
            self._save(note.but(is_dropped=not note.is_dropped))

    def action_context(self) -> None:
        self._has_more_context = not self._has_more_context
        self._load()

    def action_whole(self) -> None:
        self._is_whole = not self._is_whole
        self._load()

    def action_decide(self, verdict: Verdict) -> None:
        shown = self.review.but(message=local_reviews.load(self.review.id).message)

        def confirmed(message: str | None) -> None:
            self.too_small.fit(self.app.size)
            if message is not None and not self.too_small.display:
                self._take_up(local_reviews.decide(shown, verdict, message))

        self.app.push_screen(VerdictDialog(shown, verdict), confirmed)

    def action_leave(self) -> None:
        self.dismiss()

    def on_note_editor_closed(self, event: NoteEditor.Closed) -> None:
        self.editor.display = False
        self.diff.can_focus = True
        self.set_focus(self.diff)
        self._save(event.note)
        self.call_after_refresh(self.diff.reveal_notes_below_cursor)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.diff.jump(Spot(int(event.option_id or 0), None))

    def on_diff_view_cursor_moved(self) -> None:
        self._show_status()

    def _edit(self, note: Note) -> None:
        self.editor.begin(note, self.diff.name_of(note.place))
        self.diff.can_focus = False
        self.call_after_refresh(self.diff.go_to, self.diff.cursor)

    def _own_note_here(self) -> Note | None:
        shown = self.diff.subject_here
        return shown.note if isinstance(shown, ShownNote) and not shown.earlier_number else None

    def _save(self, note: Note) -> None:
        self._take_up(local_reviews.put_note(self.review.id, note), always=True)

    def _look_at_journal(self) -> None:
        if self.is_active and not self.editor.display:
            self._take_up(local_reviews.load(self.review.id))

    def _take_up(self, review: LocalReview, *, always: bool = False) -> None:
        """Another screen may have written to it, and the agent may have asked again."""
        before, self.review = self.review, review
        if review.state != "open":
            self.dismiss()
        elif review.created_at != before.created_at:
            self._load()
            if review.targets != before.targets:
                self.notify(
                    "The agent has changed the code. This is the new diff.", severity="warning"
                )
        elif always or review.notes != before.notes:
            self.diff.show_notes(review)
            self._show_status()

    def _load(self) -> None:
        context = _CONTEXT_LINES[self._has_more_context]
        files = changed_files(self.review, whole=self._is_whole, context=context)
        self.query_one(FileList).show(files, with_repositories=len(self.review.targets) > 1)
        self.diff.show_review(self.review, files, self._is_whole)
        self.query_one("#title", Static).update(self._title())
        self._show_status()

    def _title(self) -> Content:
        first, *others = self.review.targets
        what = count(len(others) + 1, "checkout") if others else one_line(label(first))
        scope = "" if others and self._is_whole else f" {one_line(self.diff.scope_of(first))}"
        return Content.assemble(
            (f"Round {self.review.round}" if self.review.round > 1 else "Review", "bold"),
            f"  {count(len(self.diff.changed), 'file')} ",
            total_counts(self.diff.changed),
            f"  {what}",
            (scope, MUTED),
        )

    def _show_status(self) -> None:
        file = self.diff.file_here
        if self.diff.is_selecting and not self.editor.display:
            here = "Selecting: move, then c or a · Esc cancels"
        else:
            here = self.diff.name_of(place_of(file, [])) if file else ""
        other = "w what is new" if self._is_whole else "w whole change"
        facts = [tally(self.review), other if self.review.round > 1 else ""]
        self.query_one("#here", Static).update(Content(here), layout=False)
        summary = Content(" · ".join(filter(None, facts)))
        if (widget := self.query_one("#tally", Static)).content != summary:
            widget.update(summary)
        self.query_one(FileList).point_at(self.diff.rows[self.diff.cursor].file)
        self.refresh_bindings()
