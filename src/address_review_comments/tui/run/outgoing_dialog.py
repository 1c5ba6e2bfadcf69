"""The screen "What goes out", on which one Enter sends all that it lists."""

from functools import partial
from pathlib import Path
from typing import Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from address_review_comments.model.record import UNDECIDED
from address_review_comments.run.build.outgoing import Outgoing
from address_review_comments.run.controller import Controller
from address_review_comments.run.offers import commands_for
from address_review_comments.run.view import View
from address_review_comments.text import one_line
from address_review_comments.tui.run import tour
from address_review_comments.tui.run.confirmations import confirm_forced_push
from address_review_comments.tui.run.dialogs import ChoiceDialog, EditDialog, TextDialog, Texts
from address_review_comments.tui.run.outgoing_lines import outgoing_lines, totals
from address_review_comments.tui.run.reply_pane import ReplyPane
from address_review_comments.tui.run.text_lines import plain_lines
from address_review_comments.tui.widgets.arming import TOO_EARLY
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.notice_line import NoticeLine
from address_review_comments.tui.widgets.picker import Choice, Picker

# What the run's screen is to do next.
Then = Literal["undo", "quit"] | None


class OutgoingDialog(ModalScreen[Then]):
    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    AUTO_FOCUS = "ReplyPane"
    BINDINGS = [
        Binding("enter", "confirm('send')", "Send", key_display="Enter", priority=True),
        Binding("enter", "confirm('read on')", "Read on", key_display="Enter", priority=True),
        Binding("1", "select", show=False, priority=True),
        Binding("escape", "dismiss", "Back", key_display="Esc"),
        Binding("question_mark", "app.help", "Help"),
        Binding("t", "toggle_text", "Full text", tooltip="Show every text exactly as it is sent."),
        Binding("e", "edit_message", "Message", tooltip="Edit a commit's message."),
        Binding("l", "local_commits(True)", "Leave mine out", tooltip="Push none of your commits."),
        Binding("l", "local_commits(False)", "Take mine in", tooltip="Push your commits too."),
        Binding("f", "rewritten(True)", "Send my branch", tooltip="Force-push it, once confirmed."),
        Binding(
            "f", "rewritten(False)", "Keep the head", tooltip="Leave your rewritten branch out."
        ),
        Binding("c", "show_check", "Check", tooltip="All that the check printed."),
        Binding("y", "confirm_patch", "It is pushed", tooltip="Say that the head has the patch."),
        Binding("u", "dismiss('undo')", "Undo", tooltip="Take back the last decision."),
        Binding("q", "dismiss('quit')", "Quit", tooltip="Send nothing. Decisions are kept."),
    ]

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._view = controller, controller.view()
        # What is on screen, and so the only thing that Enter can send.
        self.outgoing: Outgoing | None = None
        self._in_full = False
        # Enter came while the list was being worked out again. It counts if that stays the same.
        self._is_enter_waiting = False
        self._shown: object = None
        self._pane, self.picker = ReplyPane(), Picker()

    def compose(self) -> ComposeResult:
        yield from (self._pane, self.picker, KeyBar(), NoticeLine())

    def on_mount(self) -> None:
        self._controller.want_to_send(True)
        self._pane.border_subtitle = tour.tip_for_sending()

    def on_unmount(self) -> None:
        self._controller.want_to_send(False)

    def on_resize(self) -> None:
        self._shown = None
        self.show(self._view)

    def on_screen_resume(self) -> None:
        self.picker.rearm()

    def on_reply_pane_all_seen(self) -> None:
        if self.picker.choices and self.picker.choices[0].name == "read on":
            self._offer()

    def show(self, view: View) -> None:
        """Enter is armed anew whenever what it would send has changed."""
        earlier, self._view = self.outgoing, view
        if earlier and any(view.records[each.id].state in UNDECIDED for each in earlier.records):
            return self._close()  # one has come back to its checkpoint
        if (outgoing := view.outgoing) is None or not self.size.width:
            return None
        self.outgoing = outgoing
        lines = outgoing_lines(view, outgoing, self.size.width - 5, in_full=self._in_full)
        texts = [(each.reply, each.record.resolves) for each in outgoing.answers]
        if (shown := (lines, texts, outgoing.tip, outgoing.is_ready)) != self._shown:
            self._shown = shown
            self._pane.forget_what_was_seen()
            self._pane.show(lines, f"What goes out as @{view.run.login}")
            self._offer()
        elif self._is_enter_waiting:
            self.call_later(self._send)
        self._is_enter_waiting = False
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        outgoing, run = self.outgoing, self._view.run
        applies = {
            "confirm": (parameters == ("read on",)) == self._must_read_on(),
            "edit_message": outgoing and outgoing.pushes and outgoing.plan.steps,
            "local_commits": run.leaves_local_commits_out
            if parameters == (False,)
            else outgoing
            and outgoing.pushes
            and run.base.local_commits
            and not run.base.is_rewritten,
            "rewritten": run.base.is_rewritten
            and not run.options.no_commit
            and parameters != (run.sends_rewritten_branch,),
            "show_check": outgoing and outgoing.build and outgoing.build.check,
            "confirm_patch": outgoing and any(w.is_for_user_to_say for w in outgoing.waiting),
            "dismiss": parameters != ("undo",) or "undo" in commands_for(self._view, None),
        }
        return bool(applies.get(action, True))

    def action_select(self) -> None:
        self.picker.select_key("1")

    def action_confirm(self, _: str) -> None:
        if not self.picker.when_meant("enter", self._send):
            self.notify(TOO_EARLY)

    def action_toggle_text(self) -> None:
        self._in_full = not self._in_full
        self.show(self._view)

    def action_local_commits(self, are_left_out: bool) -> None:
        self._controller.leave_local_commits_out(are_left_out)

    def action_rewritten(self, is_sent: bool) -> None:
        self._controller.send_rewritten_branch(is_sent)

    def action_show_check(self) -> None:
        if self.outgoing and self.outgoing.build and (check := self.outgoing.build.check):
            lines = list(plain_lines(check.not_checked or check.output))
            self.app.push_screen(TextDialog(f"$ {check.command}", lines))

    def action_edit_message(self) -> None:
        steps = self.outgoing.plan.steps if self.outgoing else ()

        def edit(index: int | None) -> None:
            if index is not None:
                self._edit(steps[index].item_ids, steps[index].message)

        subjects = [step.message.partition("\n")[0] for step in steps]
        if len(steps) == 1:
            return edit(0)
        self.app.push_screen(ChoiceDialog("Edit which message?", "", subjects), edit)
        return None

    def action_confirm_patch(self) -> None:
        if (outgoing := self.outgoing) is None:
            return
        head = outgoing.plan.base.head
        unsure = [each.record for each in outgoing.waiting if each.is_for_user_to_say]

        def answer(index: int | None) -> None:
            if index == 1:
                self._controller.confirm_patch([record.id for record in unsure], head)

        listed = "\n".join(one_line(record.item.location) for record in unsure)
        question = f"Does the head, {head[:7]}, hold the changes for these?"
        self.app.push_screen(ChoiceDialog(question, listed, ["Not yet", "Yes, it does"]), answer)

    def _edit(self, item_ids: tuple[str, ...], message: str) -> None:
        boxes = (item_ids[0], "no reply"), (item_ids[0], "message of its commit")

        def save(texts: Texts | None) -> None:
            if texts:
                self._controller.edit_message(item_ids, texts[1])
                for box in boxes:
                    self._controller.keep_text(box, None)

        editor = EditDialog(self._controller, boxes, ("", message), (False, True))
        self.app.push_screen(editor, save)

    def _offer(self) -> None:
        """The one choice says what Enter would do now."""
        if (outgoing := self.outgoing) is None:
            return
        choice, is_preselected = Choice("⏎", "send", totals(outgoing)), outgoing.is_preselected
        if self._must_read_on():
            choice, is_preselected = Choice("⏎", "read on", "you have not seen all of this"), True
        elif outgoing.is_ready and not is_preselected:
            choice = Choice("1", "send", f"though the check did not pass: {totals(outgoing)}")
        self.picker.offer([choice], preselect=is_preselected)
        self.refresh_bindings()

    def _must_read_on(self) -> bool:
        has_unseen = self._pane.first_unseen is not None
        return has_unseen and self.outgoing is not None and self._view.must_be_read(self.outgoing)

    def _send(self) -> None:
        outgoing, choice = self.outgoing, self.picker.selected
        if self._must_read_on() or (choice and choice.name == "read on"):
            self._pane.scroll_to_unseen()
            self._offer()
        elif outgoing is None or not outgoing.is_ready:
            self.notify("It cannot be sent yet.")
        elif self._view.outgoing is None:
            self._is_enter_waiting = True
        elif choice is None:
            self.notify("The check did not pass. To send all the same, press 1, then Enter.")
        elif outgoing.build and outgoing.is_forced:
            confirm_forced_push(
                self.app, self._view.run, outgoing.build, partial(self._let_go, outgoing)
            )
        else:
            self._let_go(outgoing)

    def _let_go(self, outgoing: Outgoing) -> None:
        self._controller.send(outgoing, may_force=outgoing.is_forced)
        self._close()

    def _close(self) -> None:
        if self.is_active:
            self.dismiss(None)
