"""Everything that is shown about the current item, or the summary in its place."""

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from address_review_comments.model.record import Approving, Record, State
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.summary import Summary
from address_review_comments.run.view import View
from address_review_comments.tui.run import choices, panes, wording
from address_review_comments.tui.run.conversation import Conversation
from address_review_comments.tui.run.panes import ChangePane, plain_lines
from address_review_comments.tui.run.reply_pane import ReplyPane
from address_review_comments.tui.widgets.picker import Choice, Picker
from address_review_comments.tui.widgets.prose_markdown import prose_lines
from address_review_comments.tui.widgets.prose_pane import ProsePane
from address_review_comments.tui.widgets.text_box import TextBox

WIDE = 160
_HEIGHT_FOR_CONTEXT = 30
_HEIGHT_FOR_CODE = 45
# The title, the key bar and one to spare.
_OTHER_ROWS = 3
# Notices scroll rather than take these from the comment and the diff.
_ROWS_TO_READ = 8
_WITH_ACTIVITY = (State.DRAFTING, State.STALLED, State.CHECKING)


class Stage(Vertical):
    def __init__(self) -> None:
        super().__init__()
        # What is on screen, and so the only thing that Enter can decide on.
        self.record: Record | None = None
        self.checkpoint: Checkpoint | None = None
        self.is_raw = False
        self.zoom = ""
        # What Enter would do to each item of the checkpoint.
        self.actions: dict[str, Approving] = {}
        self._asked: object = None
        self._group_shown: object = None

        self.conversation = Conversation()
        self.analysis = ProsePane(id="analysis", classes="pane")
        self.change = ChangePane()
        self.activity = ProsePane(id="activity", classes="pane")
        self.summary = ProsePane(id="summary", classes="pane")
        self.notices = ProsePane(id="notices")
        self.reply = ReplyPane()
        self.picker = Picker(id="picker")
        self.box = TextBox(id="box")
        self._words = Vertical(self.conversation, self.analysis, id="words")
        self._reading = Container(self._words, self.change, self.activity, id="reading")
        self._deciding = Horizontal(self.reply, self.picker, id="deciding")

    @property
    def is_asking(self) -> bool:
        return self._asked is not None

    def compose(self) -> ComposeResult:
        self.picker.border_title = panes.pane_title("Decide")
        for widget in (self.summary, self.notices, self._deciding, self.box, self.change):
            widget.display = False
        yield from (self._reading, self.summary, self.notices, self._deciding, self.box)

    @property
    def own(self) -> Checkpoint | None:
        """The current item's part of the checkpoint."""
        group = self.checkpoint.group if self.checkpoint else ()
        return next(
            (each for each in group if self.record and each.record.id == self.record.id), None
        )

    def show_summary(self, summary: Summary) -> None:
        self.record = self.checkpoint = self._asked = None
        self._reading.display = self.notices.display = self._deciding.display = False
        self.summary.display = True
        self.summary.show(panes.lines_of_summary(summary), "Every thread is decided")

    def show(self, view: View, record: Record, more_notices: list[str]) -> None:
        checkpoint = view.checkpoints.get(record.lead or record.id)
        if checkpoint is None or self.record is None or record.id != self.record.id:
            self.set_zoom("")
        self.record, self.checkpoint = record, checkpoint
        self.summary.display = False
        self._reading.display = self._deciding.display = True
        place, self.reply.places = view.places.get(record.id), view.places
        width, height = self.screen.size
        is_tight = bool(checkpoint) and width < WIDE and height < _HEIGHT_FOR_CODE and not self.zoom
        self.conversation.show_item(
            record, place, view.run.login, is_raw=self.is_raw, is_tight=is_tight
        )
        lead = checkpoint.record if checkpoint else record
        draft = None if lead.needs_agent else lead.draft
        self.analysis.display = bool(draft and draft.proposal.analysis)
        if draft:
            self.analysis.show(prose_lines(draft.proposal.analysis), f"{draft.agent}'s analysis")
        self._show_notices(view, lead, more_notices)
        self.change.display = checkpoint is not None
        self.change.diff.set_tight(height < _HEIGHT_FOR_CONTEXT and not self.zoom)
        self.activity.display = checkpoint is None and record.state in _WITH_ACTIVITY
        if self.activity.display:
            self._show_activity(view, record)
        self._ask(view, record, checkpoint)
        self._share_rows()

    def choose_for_current(self) -> None:
        """In a group, selecting resolve or post sets that for the current item alone."""
        choice = self.picker.selected
        if self.record and self.checkpoint and choice:
            if choice.name in ("resolve", "post"):
                self.actions[self.record.id] = "post" if choice.name == "post" else "resolve"
            self.reply.show_group(self.checkpoint, self.record.id, self.actions)

    def _show_notices(self, view: View, record: Record, more: list[str]) -> None:
        said = [*more, *wording.notices_for(view, record, self.checkpoint)]
        output_lines = 5 if self.screen.size.height >= _HEIGHT_FOR_CONTEXT else 1
        evidence = wording.evidence_for(self.checkpoint, output_lines) if self.checkpoint else ()
        notices = [*evidence, *(wording.Notice("!", text) for text in said)]
        # What is in order comes last, where it may be out of view.
        notices.sort(key=lambda notice: notice.mark in "✓$")
        self.notices.display = bool(notices)
        self.notices.show(
            [line for n in notices for line in plain_lines(n.text, n.style, margin=f"{n.mark} ")]
        )

    def _ask(self, view: View, record: Record, checkpoint: Checkpoint | None) -> None:
        """Enter is armed anew only when something that is shown has changed."""
        asked: object = None
        offered = choices.without_checkpoint(view, record) if record.id not in view.deciding else []
        if checkpoint and (own := self.own):
            asked, offered = (
                (record.id, checkpoint.identity),
                choices.at_checkpoint(view, checkpoint, own),
            )
        elif offered:
            # What the user has selected holds when the agent takes a queued item up.
            is_held = record.state in (State.SCREENING, State.STALLED)
            asked = record.id, is_held and (record.state, record.message), record.item.comments
        self.picker.display = bool(offered)
        if checkpoint is None:
            title, sentence = wording.status_of(view, record)
            self.reply.show(list(plain_lines(sentence)), title)
        if asked == self._asked and offered == self.picker.choices:
            return
        kept = self.picker.selected if asked == self._asked else None
        self._asked = asked
        if checkpoint:
            self.change.show(checkpoint, makes_commits=not view.run.options.no_commit)
            self._ask_at(checkpoint, record.id, offered)
        else:
            self.picker.offer(offered, preselect=record.id in view.needing_user)
        if kept in offered and kept:
            self.picker.select_key(kept.key)

    def _ask_at(self, checkpoint: Checkpoint, current: str, offered: list[Choice]) -> None:
        if checkpoint.identity != self._group_shown:
            self._group_shown = checkpoint.identity
            self.actions = {each.record.id: each.recommended for each in checkpoint.group}
            self.reply.forget_what_was_seen()
        self.reply.show_group(checkpoint, current, self.actions)
        is_sure = checkpoint.is_preselected
        own = self.own
        is_advised = is_sure and own is not None and own.draft.source != "person"
        self.picker.offer(offered, own.recommended if own and is_advised else None, preselect=False)
        if is_sure:
            self.picker.select_key("1" if self.actions[current] == "resolve" else "2")

    def _share_rows(self) -> None:
        """Each pane gets the rows that it needs, and the diff or the agent's work the rest."""
        width, height = self.screen.size
        text_width = self.size.width or width
        size = self.screen.size

        def needs(pane: ProsePane, of_width: int) -> int:
            return pane.get_content_height(size, size, max(of_width - 1, 10)) if pane.display else 0

        picker = self.picker.get_content_height(size, size, self.picker.size.width or 27)
        reply = needs(self.reply, text_width - (self.picker.size.width or 27) - 1)
        deciding = 1 + max(picker if self.picker.display else 0, min(reply, height // 3))
        left = height - _OTHER_ROWS - deciding
        notices = min(needs(self.notices, text_width), height // 3, max(left - _ROWS_TO_READ, 2))
        left -= notices
        _set_height(self.notices, notices)
        _set_height(self._deciding, deciding)
        if width >= WIDE:
            analysis = min(needs(self.analysis, text_width * 2 // 5) + 1, left // 2)
            words: int | None = None
        else:
            analysis = min(needs(self.analysis, text_width) + 1, max(left // 4, 2))
            wanted = needs(self.conversation, text_width) + 1 + analysis * self.analysis.display
            below = (
                len(self.change.diff.rows) + 3 if self.checkpoint else left * self.activity.display
            )
            words = min(wanted, max(left - below, left * 2 // 5, 3)) if below else None
            analysis = min(analysis, (words or left) // 2)
        _set_height(self.analysis, analysis)
        _set_height(self._words, None if self.zoom else words)

    def _show_activity(self, view: View, record: Record) -> None:
        entries = view.transcripts.get(record.id, ())
        lines = [line for entry in entries for line in panes.entry_lines(entry)]
        title = "What the agent does" if record.state == State.DRAFTING else "What the agent did"
        self.activity.show(lines, title, at="end")

    def set_zoom(self, zoom: str) -> None:
        """Give all the room to "change" or to "conversation"; "" shares it."""
        if zoom != self.zoom:
            self.zoom = zoom
            self.set_classes(zoom and f"-zoom-{zoom}")

    def open_box(self, purpose: str, text: str = "") -> None:
        self.box.border_title = Content(choices.PROMPTS[purpose])
        self.box.border_subtitle = f"Enter sends · {self.box.hint} · Esc goes back"
        self.box.set_text(text)
        self.box.display = True
        self.screen.set_focus(self.box)
        self.screen.refresh_bindings()

    def close_box(self) -> None:
        self.box.display = False
        self.picker.rearm()
        self.screen.set_focus(self.picker if self.is_asking else None)


def _set_height(widget: Widget, rows: int | None) -> None:
    """None: whatever is free. Setting a style lays the screen out, so only a change is set."""
    height = "1fr" if rows is None else str(rows)
    if str(widget.styles.height) != height:
        widget.styles.height = height
