"""Questions that cover the screen: a choice, the reply to edit by hand, or text to read."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import SelectionList, Static

from address_review_comments.errors import Problem
from address_review_comments.journal.unsent import Box
from address_review_comments.launcher.editor import open_in_editor
from address_review_comments.run.controller import Controller
from address_review_comments.text import one_line, visible
from address_review_comments.tui.widgets.arming import TOO_EARLY
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.notice_line import NoticeLine
from address_review_comments.tui.widgets.picker import Choice, Picker
from address_review_comments.tui.widgets.prose_markdown import ProseLine
from address_review_comments.tui.widgets.prose_pane import ProsePane
from address_review_comments.tui.widgets.text_box import TextBox

# The reply and the commit message.
Texts = tuple[str, str]

_STYLES = Path(__file__).with_suffix(".tcss")


class ChoiceDialog(ModalScreen[int | None]):
    """Gives the index of the option, or None for Esc."""

    CSS_PATH = _STYLES
    AUTO_FOCUS = "Picker"
    BINDINGS = [
        Binding("enter", "answer('enter')", "Confirm"),
        Binding("escape", "answer('escape')", "Refuse"),
        Binding("question_mark", "app.help", "Help"),
        *(Binding(key, f"select('{key}')", show=False) for key in "123456789"),
    ]

    def __init__(self, title: str, detail: str, options: Sequence[str], first: int = 0) -> None:
        super().__init__()
        self._title, self._detail, self._first = title, detail, first
        self._choices = [Choice(str(n), one_line(label)) for n, label in enumerate(options, 1)]
        self.picker = Picker()

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(one_line(self._title))
            box.border_subtitle = "Enter confirms · Esc refuses"
            with VerticalScroll(id="detail"):
                yield Static(Content(visible(self._detail)))
            yield self.picker
        yield NoticeLine()

    def on_mount(self) -> None:
        self.picker.offer(self._choices)
        self.action_select(str(self._first + 1))

    def action_select(self, key: str) -> None:
        self.picker.select_key(key)

    def action_answer(self, key: str) -> None:
        selected = self.picker.selected
        index = self._choices.index(selected) if key == "enter" and selected else None
        if not self.picker.when_meant(key, lambda: self.close(index)):
            self.notify(TOO_EARLY)

    def close(self, index: int | None = None) -> None:
        if self.is_active:
            self.dismiss(index)


class EditDialog(ModalScreen[Texts | None]):
    CSS_PATH = _STYLES
    BINDINGS = [
        Binding("ctrl+s", "save", "Save"),
        Binding("ctrl+o", "open_editor", "Open in $EDITOR"),
        Binding("escape", "discard", "Discard"),
    ]

    def __init__(
        self,
        controller: Controller,
        boxes: tuple[Box, Box],
        original: Texts,
        shows: tuple[bool, bool],
    ) -> None:
        """Each pair is for the reply and the message. Every edit is kept in `boxes`."""
        super().__init__()
        self._controller, self._boxes, self._original = controller, boxes, original
        # What the boxes held when Esc last gave its warning.
        self._warned_about = original
        reply, message = map(controller.unsent_text, boxes)
        texts = original if reply is None or message is None else (reply, message)
        self._reply = TextBox(texts[0], enter_sends=False, id="reply-text")
        self._message = TextBox(texts[1], enter_sends=False, id="message-text")
        self._reply.display, self._message.display = shows
        self._reply.can_focus = self._reply.display

    @property
    def _texts(self) -> Texts:
        return self._reply.text, self._message.text

    def compose(self) -> ComposeResult:
        self._reply.border_title = "Reply (the footer is added; empty with resolve only resolves)"
        self._message.border_title = "Commit message (Tab)"
        with Vertical(id="editors"):
            yield self._reply
            yield self._message
        yield from (KeyBar(), NoticeLine())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "open_editor" and self.app.is_web)

    def on_text_area_changed(self) -> None:
        self._keep(None if self._texts == self._original else self._texts)

    def _keep(self, texts: Texts | None) -> None:
        for box, text in zip(self._boxes, texts or (None, None), strict=True):
            self._controller.keep_text(box, text)

    def action_save(self) -> None:
        self.on_text_area_changed()
        self.dismiss(self._texts)

    def action_discard(self) -> None:
        if self._texts in (self._original, self._warned_about):
            self._keep(None)
            self.dismiss(None)
        else:
            self._warned_about = self._texts
            self.notify("Esc again discards your edits. Ctrl+S keeps them.")

    def action_open_editor(self) -> None:
        area = self._message if self._message.has_focus else self._reply
        with tempfile.TemporaryDirectory(prefix="addrev-edit-") as folder:
            file = Path(folder, "COMMIT_EDITMSG" if area is self._message else "reply.md")
            file.write_text(f"{area.text}\n", "utf-8")
            try:
                with self.app.suspend():
                    open_in_editor(file)
                area.set_text(file.read_text("utf-8-sig").rstrip())
            except (SuspendNotSupported, Problem, OSError, ValueError) as error:
                self.notify(f"Nothing was changed: {error}")


class _Names(SelectionList[str]):
    # The list's own, or Enter would overtake an arrow that was pressed just before it.
    BINDINGS = [Binding("enter", "screen.confirm", "Confirm")]


class ListDialog(ModalScreen[list[str] | None]):
    """Gives the names that are marked. With no `marked` given, failing that the current one."""

    CSS_PATH = _STYLES
    BINDINGS = [Binding("escape", "dismiss", "Back")]

    def __init__(
        self, title: str, does: str, names: Sequence[str], marked: Collection[str] | None = None
    ) -> None:
        super().__init__()
        self._names, self._marked = names, marked
        self._list = _Names(*((Content(one_line(n)), n, n in (marked or ())) for n in names))
        self._list.border_title = title
        self._list.border_subtitle = f"Space marks · Enter {does} · Esc goes back"

    def compose(self) -> ComposeResult:
        yield from (self._list, NoticeLine())

    def action_confirm(self) -> None:
        current = [] if self._marked is not None else [self._names[self._list.highlighted or 0]]
        self.dismiss(self._list.selected or current)


class TextDialog(ModalScreen[None]):
    CSS_PATH = _STYLES
    BINDINGS = [Binding("escape,c,q", "dismiss", "Close")]

    def __init__(self, title: str, lines: Sequence[ProseLine]) -> None:
        super().__init__()
        self._pane = ProsePane()
        self._shown = lines, title

    def compose(self) -> ComposeResult:
        yield from (self._pane, KeyBar(), NoticeLine())

    def on_mount(self) -> None:
        self._pane.show(*self._shown)
