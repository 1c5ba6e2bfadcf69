"""The run's text boxes. What is typed in one is kept until it has been sent."""

from address_review_comments.journal.unsent import Box
from address_review_comments.model.record import UNDRAFTED, Action
from address_review_comments.run.controller import Controller, Done
from address_review_comments.run.decide.plans import draft_by_hand
from address_review_comments.tui.run.choices import FOLLOW_UP
from address_review_comments.tui.run.dialogs import EditDialog, Texts
from address_review_comments.tui.run.layout import RunLayout


class TypingScreen(RunLayout):
    def __init__(self, controller: Controller, place: tuple[int, int]) -> None:
        super().__init__(controller, place)
        self._box: Box = "", ""

    def open_box(self, purpose: str) -> None:
        self._box = self.stage.record.id if self.stage.record else "", purpose
        is_filter = purpose == "narrow"
        earlier = self.view.run.narrowing if is_filter else self.controller.unsent_text(self._box)
        if purpose == "instruct":
            self.controller.set_typing(self._box[0], True)
        self.stage.open_box(purpose, earlier or "")
        self.schedule()

    def close_box(self) -> None:
        if self._box[1] == "instruct":
            self.controller.set_typing(self._box[0], False)
        self.stage.close_box()

    def on_text_area_changed(self) -> None:
        if self.stage.box.display and self._box[1] != "narrow":
            self.controller.keep_text(self._box, self.stage.box.text or None)

    def on_text_box_submitted(self) -> None:
        self.stage.picker.note_press("enter")
        (item_id, purpose), text = self._box, self.stage.box.text.strip()
        checkpoint = self.stage.checkpoint
        if purpose == "issue":
            text = f"{FOLLOW_UP} {text}".strip()
        elif purpose == "answer" and checkpoint and text:
            text = f"You asked: {checkpoint.draft.proposal.question}\nThe answer: {text}"
        if not self.stage.box.display or not (text or purpose == "narrow"):
            return
        self.on_text_area_changed()
        if purpose == "narrow":
            self.controller.narrow(text)
        elif checkpoint:
            action: Action = "edit" if purpose == "edit" else "feedback"
            self.await_command(self.controller.decide(checkpoint, action, text), self._box)
        else:
            self.await_command(self.controller.send_to_agent(item_id, text), self._box)
        self.close_box()
        self.go_on(down_the_list=purpose == "instruct")

    def action_edit_by_hand(self) -> None:
        record, own, checkpoint = self.stage.record, self.stage.own, self.stage.checkpoint
        if record is None:
            return
        is_new = own is None and record.state in UNDRAFTED
        proposal = (own.draft if own else draft_by_hand(self.view.run, record)).proposal
        boxes = (record.id, "reply"), (record.id, "commit message")

        def keep(texts: Texts | None) -> None:
            for box, text in zip(boxes, texts or (None, None), strict=True):
                self.controller.keep_text(box, text)

        def save(texts: Texts | None) -> None:
            if texts:
                self.visiting = record.id
                written = self.controller.write_reply(record.id, *texts, is_new=is_new)
                self.await_command(written, *boxes)
            if is_new:
                self.controller.set_typing(record.id, False)

        if is_new:
            self.controller.set_typing(record.id, True)
        original = proposal.reply, proposal.commit_message
        reply, message = map(self.controller.unsent_text, boxes)
        texts = original if reply is None or message is None else (reply, message)
        has_change = bool(own and own is checkpoint and own.files)
        has_reply = record.item.kind != "check"
        dialog = EditDialog(original, texts, keep, has_change=has_change, has_reply=has_reply)
        self.app.push_screen(dialog, save)

    def await_command(self, done: Done, *boxes: Box) -> None:
        """Say so if its item had moved on. Otherwise the text of `boxes` has been sent."""

        async def wait() -> None:
            if not await done:
                typed = "The thread moved on as you typed. Your text is kept."
                return self.warn(typed if boxes else "The item had just changed. Decide again.")
            for box in boxes:
                self.controller.keep_text(box, None)
            return None

        self.run_worker(wait())
