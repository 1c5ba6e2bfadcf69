"""Everything that is shown about the current item, or the summary in its place."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.geometry import Size
from textual.reactive import Reactive
from textual.widget import Widget

from address_review_comments.model.record import Record, State
from address_review_comments.run.controller import Controller
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.view import View
from address_review_comments.tui.run import wording
from address_review_comments.tui.run.change_pane import ChangePane
from address_review_comments.tui.run.conversation import ConversationPane
from address_review_comments.tui.run.decision_bar import DecisionBar
from address_review_comments.tui.run.prompt_box import PromptBox
from address_review_comments.tui.run.reply_pane import ReplyPane
from address_review_comments.tui.run.text_lines import entry_lines, lines_of_summary, plain_lines
from address_review_comments.tui.widgets.prose_pane import ProsePane

# From this width the change stands beside the conversation. Below this height a screen is small.
WIDE, _TALL = 160, 30
# With its title, its message and a file's name, this is eight lines of diff.
_ROWS_OF_CHANGE = 11
# About what all the rest takes at a usual checkpoint.
_ROWS_BESIDE_CHANGE = 16
_WITH_ACTIVITY = (State.DRAFTING, State.STALLED, State.CHECKING)


class _Reading(Container):
    """It never scrolls, so a change of its size needs no second layout of the screen."""

    virtual_size = Reactive(Size(0, 0))


class Stage(Vertical):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        # What is on screen, and so the only thing that Enter can decide on.
        self.record: Record | None = None
        self.checkpoint: Checkpoint | None = None
        # The pane that has all the room, if one has.
        self.zoom = ""
        self._view = controller.view()

        self.conversation = ConversationPane()
        self.change = ChangePane(classes="pane")
        self.activity = ProsePane(id="activity", classes="pane")
        self.summary = ProsePane(id="summary", classes="pane")
        self.notices = ProsePane(id="notices")
        self.reply = ReplyPane()
        self.picker = DecisionBar()
        self.box = PromptBox(controller)
        self._reading = _Reading(self.conversation, self.change, self.activity, id="reading")

    def compose(self) -> ComposeResult:
        for widget in (
            self._reading,
            self.summary,
            self.notices,
            self.reply,
            self.picker,
            self.box,
        ):
            widget.display = False
            yield widget

    def on_resize(self) -> None:
        self.show(self._view, self.record)

    def on_text_area_changed(self) -> None:
        self._share_rows()

    def show(self, view: View, record: Record | None) -> None:
        """With no record, it shows the summary."""
        shown = view.checkpoint_of(record) if record else None
        if not (shown and record and self.record and record.id == self.record.id):
            self.zoom = ""
        self._view, self.record, self.checkpoint = view, record, shown
        self._reading.display = self.reply.display = record is not None
        self.summary.display = record is None and view.summary is not None
        self.picker.ask(view, record)
        if record:
            self._show_item(view, record, shown)
            self._share_rows()
        elif view.summary:
            self.notices.display = False
            self.summary.show([*lines_of_summary(view.summary)], "Every thread is decided")

    def _show_item(self, view: View, record: Record, shown: Checkpoint | None) -> None:
        is_small = self.screen.size.height < _TALL
        self.conversation.display = self.zoom != "change"
        self.conversation.show_item(view, record)
        has_change = shown and shown.diffs
        self.change.display = bool(has_change) and self.zoom != "conversation"
        if shown:
            room = self.screen.size.height - _ROWS_BESIDE_CHANGE
            changed = sum(file.added + file.removed + 2 for file in shown.files)
            fits_only_tight = changed <= room < sum(len(file.lines) + 1 for file in shown.files)
            is_tight = (is_small or fits_only_tight) and not self.zoom
            self.change.show_change(shown, not view.run.options.no_commit, is_tight=is_tight)
            width = max(self.size.width - 2, 20)
            self.reply.show_replies(shown, record.id, self.picker.actions, view.places, width)
        else:
            title, sentence = wording.status_of(view, record)
            self.reply.show([*plain_lines(sentence)], title)
        entries = view.transcripts.get(record.id, ()) if record.state in _WITH_ACTIVITY else ()
        self.activity.display = bool(entries)
        title = "What the agent does" if record.state == State.DRAFTING else "What the agent did"
        self.activity.show([line for e in entries for line in entry_lines(e)], title, at="end")
        has_edit = self.screen.is_active and self.box.has_unsaved_reply(record)
        self.notices.show(wording.notice_lines(view, record, is_small=is_small, has_edit=has_edit))
        self.notices.display = bool(self.notices.lines)

    def _share_rows(self) -> None:
        """Each pane claims rows several times, and the claims that matter most come first."""
        talk, reply, notices = self.conversation, self.reply, self.notices
        work = self.change if self.change.display else self.activity
        width, height = self.size
        room = height - 2 * self.picker.display - self.box.rows_needed
        is_beside = self.screen.size.width >= WIDE
        talk_width = (width - 1) * 2 // 5 if is_beside and work.display else width
        newest, with_analysis, whole = (1 + rows for rows in talk.heights(talk_width - 2))
        replies, said = 1 + _height(reply, width), _height(notices, width)
        works = 1 + max(work.virtual_size.height, len(self.change.rows) * self.change.display)
        works = works if self.change.display else room  # the agent's work grows
        # Declined findings are judged from their list, which has the gist of each comment.
        is_list = self.checkpoint is not None and bool(self.checkpoint.declined)
        claims: list[tuple[Widget, int]] = [
            *([(talk, min(newest, 3)), (notices, min(said, 2)), (reply, replies)] * is_list),
            *((reply, min(replies, 3)), (talk, min(newest, 3)), (work, min(works, 5))),
            *([(talk, min(newest, room // 3))] * talk.ends_in_exchange),
            *((notices, min(said, room // 4)), (reply, min(replies, room // 4))),
            *((work, min(works, _ROWS_OF_CHANGE)), (talk, min(newest, room // 3))),
            *((notices, min(said, room // 3)), (reply, min(replies, room // 2))),
            *((work, min(works, room // 3)), (talk, min(with_analysis, room // 2))),
            *((work, works), (talk, with_analysis), (reply, replies), (notices, said)),
            (talk, whole),
        ]
        # Side by side, the two panes have the same rows.
        beside = talk if is_beside and talk.display else work
        rows = _granted(((beside if w is work else w, n) for w, n in claims if w.display), room)
        # Spare rows are left below the reply, so that all there is to read stands together.
        _set_height(self._reading, rows.get(talk, 0) + rows.get(work, 0))
        _set_height(notices, rows.get(notices))
        _set_height(talk, rows.get(talk) if work.display and not is_beside else None)


def _granted(claims: Iterable[tuple[Widget, int]], room: int) -> dict[Widget, int]:
    """Grant each claim in turn, as far as there is room. A later one includes the earlier."""
    rows: dict[Widget, int] = {}
    for widget, wanted in claims:
        more = max(min(wanted - rows.get(widget, 0), room), 0)
        rows[widget], room = rows.get(widget, 0) + more, room - more
    return rows


def _height(pane: ProsePane, width: int) -> int:
    return pane.get_content_height(pane.size, pane.size, max(width - 1, 10))


def _set_height(widget: Widget, rows: int | None) -> None:
    """None: whatever is free. Setting a style lays the screen out, so only a change is set."""
    height = "1fr" if rows is None else str(rows)
    if str(widget.styles.height) != height:
        widget.styles.height = height
