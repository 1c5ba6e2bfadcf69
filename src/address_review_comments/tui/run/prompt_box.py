"""The box under the choices, for words to the agent or a narrowing. It keeps what is typed."""

from textual.content import Content

from address_review_comments.model.record import UNDECIDED, Action, Record
from address_review_comments.run.controller import Controller, Done
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.tui.widgets.text_box import TextBox

# What the box is opened for, and what it then asks.
PROMPTS = {
    "edit": "How should the draft be reworded?",
    "feedback": "What should change in the code and the draft? Or ask a question",
    "answer": "Your answer to the agent's question",
    "instruct": "How should the agent go about it?",
    "issue": "Follow-up issue: anything it should say? (optional)",
    "task": "A task for the agent. Its change becomes a draft",
    "narrow": "Narrow to: words, a path, @reviewer, bug flagged warning info unrated",
}
_MOST_ROWS = 8
_FOLLOW_UP = (
    "Don't fix this here. Undo your change for this thread, and propose a follow-up issue "
    "(follow_up_title, follow_up_body, follow_up_labels) with a reply that says so."
)


class PromptBox(TextBox):
    def __init__(self, controller: Controller) -> None:
        super().__init__(id="box")
        self.item_id = self.purpose = ""
        self._controller = controller

    @property
    def rows_needed(self) -> int:
        return min(self.wrapped_document.height + 2, _MOST_ROWS) if self.display else 0

    def open(self, purpose: str, record: Record | None, text: str = "") -> None:
        self.item_id, self.purpose = record.id if record and purpose != "task" else "", purpose
        if purpose == "instruct":
            self._controller.set_typing(self.item_id, True)
        self.border_title = Content(PROMPTS[purpose])
        self.border_subtitle = f"Enter sends · {self.hint} · Esc goes back"
        self.set_text(self._controller.unsent_text((self.item_id, purpose)) or text)
        self.display = True
        self.screen.set_focus(self)

    def close(self) -> None:
        if self.purpose == "instruct":
            self._controller.set_typing(self.item_id, False)
        self.display = False

    def has_unsaved_reply(self, record: Record) -> bool:
        is_kept = self._controller.unsent_text((record.id, "reply")) is not None
        return is_kept and record.state in UNDECIDED

    def on_text_area_changed(self) -> None:
        if self.display and self.purpose != "narrow":
            self._controller.keep_text((self.item_id, self.purpose), self.text or None)

    def send_to_agent(self, shown: Checkpoint | None) -> Done | None:
        """None if there is nothing to send yet."""
        text = self.text.strip()
        if self.purpose == "issue":
            text = f"{_FOLLOW_UP} {text}".strip()
        if not text:
            return None
        self.on_text_area_changed()
        if self.purpose == "task":
            return self._controller.give_task(text)
        if shown is None:
            return self._controller.send_to_agent(self.item_id, text)
        action: Action = "edit" if self.purpose == "edit" else "feedback"
        return self._controller.decide(shown, action, text)
