"""What each key does on the run's screen."""

from functools import partial

from address_review_comments.launcher.browser import has_desktop, open_page
from address_review_comments.model.record import UNDECIDED, UNDRAFTED, Record, State
from address_review_comments.run.controller import Controller
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.text import count
from address_review_comments.triage.suggestions import suggestion_in
from address_review_comments.tui.run import wording
from address_review_comments.tui.run.choices import PROMPTS
from address_review_comments.tui.run.dialogs import ChoiceDialog, ListDialog, TextDialog
from address_review_comments.tui.run.keys import KEYS
from address_review_comments.tui.run.panes import plain_lines
from address_review_comments.tui.run.summary_screen import SummaryScreen
from address_review_comments.tui.widgets.arming import TOO_EARLY

_NEXT_ZOOM = {"": "change", "change": "conversation", "conversation": ""}


class RunScreen(SummaryScreen):
    BINDINGS = KEYS

    def __init__(self, controller: Controller, place: tuple[int, int]) -> None:
        super().__init__(controller, place)
        self._is_last = place[0] == place[1]
        self._applies: tuple[object, dict[str, object]] = None, {}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        stage = self.stage
        if self.view.is_ending:
            return False
        if stage.box.display:
            return action == "back"
        if self.too_small.display:
            return action == "finish" and self.view.summary is not None
        if action == "step":
            return stage.is_asking and self.focused in (None, stage.picker)
        # Textual asks about every key, several times for each one that is pressed.
        if self._applies[0] is not self.view:
            self._applies = self.view, self._keys_that_apply()
        return bool(self._applies[1].get(action, True))

    def _keys_that_apply(self) -> dict[str, object]:
        stage, record = self.stage, self.stage.record
        summary, run = self.view.summary, self.view.run
        shown, can_go_back = stage.checkpoint, bool(run.narrowing or (summary and record))
        is_open = record and record.state in UNDECIDED and not record.is_answered
        has_no_commit = is_open and record and not (record.commit or record.patch)
        can_write = is_open and record and (shown or record.state in UNDRAFTED)
        is_check = record and record.item.kind == "check"
        is_suggested = shown and (shown.draft.source == "suggestion" or shown.is_the_suggestion)
        return {
            "confirm": stage.is_asking,
            "select": stage.is_asking,
            "escape": not (summary or can_go_back),
            "back": can_go_back,
            "edit_by_hand": can_write and not (is_check and not (shown and shown.files)),
            "ask_for_issue": is_open and shown and run.has_agent and not is_check,
            "apply_suggestion": has_no_commit
            and record
            and suggestion_in(record.item)
            and not is_suggested,
            "mark": has_no_commit and (run.has_agent or (shown and shown.members)),
            "group": self.marked and run.has_agent,
            "leave_out": shown and shown.files,
            "open_code": can_write and record and not record.turn and not self.app.is_web,
            "show_commands": shown and any(wording.evidence_in_full(shown)),
            "browse": record and record.item.url,
            "fold": shown,
            "zoom": shown,
            "interrupt": record and record.turn and record.turn.worker,
            "reopen": self._to_reopen(),
            **self.summary_keys_that_apply(),
            "finish": summary and self._is_last,
            "next_pull_request": summary and not self._is_last,
        }

    def leave(self) -> None:
        if self.view.records.remaining == 0 and self._is_last:
            self.controller.end()
        else:
            self.controller.abort(self.stage.record.id if self.stage.record else None)

    def on_click(self) -> None:
        self.stage.choose_for_current()

    def action_select(self, key: str) -> None:
        self.stage.picker.select_key(key)
        self.stage.choose_for_current()
        self.set_focus(self.stage.picker)

    def action_step(self, step: int) -> None:
        self.stage.picker.action_step(step)
        self.stage.choose_for_current()

    def action_confirm(self) -> None:
        if not self.stage.picker.when_meant("enter", self._carry_out):
            self.warn(TOO_EARLY)

    def action_escape(self) -> None:
        self.title_bar.arming.when_meant("escape", self.leave)

    def action_back(self) -> None:
        self.title_bar.arming.when_meant("escape", lambda: None)
        if self.stage.box.display:
            self.close_box()
            self.redraw()
        elif self.view.run.narrowing:
            self.controller.narrow("")
        else:
            self.visit(None)

    def action_ask_for_issue(self) -> None:
        self.open_box("issue")

    def action_narrow(self) -> None:
        self.open_box("narrow")

    def action_apply_suggestion(self) -> None:
        if record := self.stage.record:
            self.controller.apply_suggestion(record.id)
            if record.needs_screening:  # the user has it in front of them
                self.controller.send_to_agent(record.id)
            self.visit(record.id)

    def action_mark(self) -> None:
        if (record := self.stage.record) is None:
            return
        if record.lead or (self.stage.checkpoint and self.stage.checkpoint.members):
            self.controller.take_out(record.id)
            self.visit(record.lead)
        elif record.needs_screening:
            self.warn("An outsider has written here. Send it to the agent by itself, with 4.")
        else:
            self.marked ^= {record.id}
            self.redraw()

    def action_group(self) -> None:
        if len(self.marked) < 2:
            return self.warn("Mark at least two items, with m.")
        self.controller.group(self.marked)
        self.marked = frozenset()
        return self.go_on()

    def action_leave_out(self) -> None:
        if shown := self.stage.checkpoint:
            old_paths = {file.path: file.old_path for file in shown.files}

            def leave_out(paths: list[str] | None) -> None:
                if paths:
                    self.visiting = shown.record.id
                    self.controller.leave_out(
                        shown, sorted({*paths, *map(old_paths.__getitem__, paths)})
                    )

            title = "Leave which files out of the change?"
            dialog = ListDialog(title, "leaves out", [*old_paths])
            self.app.push_screen(dialog, leave_out)

    def action_open_code(self) -> None:
        if record := self.stage.record:
            self.controller.open_code(record.lead or record.id)
            self.visit(record.id)

    def action_browse(self) -> None:
        url = self.stage.record.item.url if self.stage.record else ""
        if has_desktop() and url.startswith(("https://", "http://")):
            open_page(url)
        else:
            self.app.copy_to_clipboard(url)
            self.warn(f"There is no browser here. The address is copied: {url}")

    def action_show_commands(self) -> None:
        lines = []
        for command, has_failed, output in (
            wording.evidence_in_full(self.stage.checkpoint) if self.stage.checkpoint else ()
        ):
            mark, style = ("✗ ", "bold $text-error") if has_failed else ("✓ ", "bold")
            lines += [
                *plain_lines(command, style, mark),
                *plain_lines(f"{output.rstrip()}\n", margin="  "),
            ]
        self.app.push_screen(TextDialog("The check, and what the agent ran", lines))

    def action_skip_listed(self) -> None:
        ids = [record.id for record in self.listed if record.state in UNDECIDED]
        question = f"Skip {count(len(ids), 'thread')}?"
        detail = "Nothing is posted for them, and their changes are left out. o reopens them."
        if ids:
            dialog = ChoiceDialog(question, detail, ["Skip them", "Keep them"])
            self.app.push_screen(dialog, partial(self._skip_many, ids))

    def action_interrupt(self) -> None:
        if record := self.stage.record:
            self.controller.interrupt(record.id)

    def action_reopen(self) -> None:
        self.controller.reopen(self._to_reopen())
        self.visit(None)

    def action_next_pull_request(self) -> None:
        self.controller.end()

    def action_go(self, step: int) -> None:
        places = [record.id for record in self.listed]
        ring: list[str | None] = [*places, None] if self.view.summary else [*places]
        here = self.stage.record.id if self.stage.record else None
        if ring:
            self.visit(ring[(ring.index(here) + step) % len(ring)] if here in ring else ring[0])

    def action_zoom(self) -> None:
        self.stage.set_zoom(_NEXT_ZOOM[self.stage.zoom])
        self.redraw()

    def action_page(self, step: int) -> None:
        if self.stage.checkpoint and self.stage.zoom != "conversation":
            self.stage.change.diff.action_page(step)
        else:
            self.action_read(step * max(self.stage.conversation.size.height // 2 - 1, 1))

    def action_read(self, step: int) -> None:
        self.stage.conversation.scroll_relative(y=2 * step, animate=False)

    def action_fold(self) -> None:
        diff = self.stage.change.diff
        generated = {index for index, file in enumerate(diff.files) if file.is_generated}
        diff.folded = set() if diff.folded else generated
        diff.rebuild()

    def action_raw(self) -> None:
        self.stage.is_raw = not self.stage.is_raw
        self.redraw()

    def action_list(self) -> None:
        self.toggle_class("-other-list")

    def _to_reopen(self) -> list[str]:
        """The current item; on the summary, all that were skipped or left unresolved."""
        if record := self.stage.record:
            return [record.id] if record.can_reopen else []
        return [r.id for r in self.listed if r.can_reopen and r.state != State.INFORMATION]

    def _carry_out(self) -> None:
        record, shown, choice = self.stage.record, self.stage.checkpoint, self.stage.picker.selected
        if record is None or self.too_small.display:
            return
        if choice is None:
            self.warn("Nothing is selected. Choose with a number, then press Enter.")
        elif choice.name == "abort":
            self.leave()
        elif shown and choice.name in PROMPTS and (objection := shown.objection_to(choice.name)):
            self.warn(objection)
        elif choice.name in PROMPTS:
            self.open_box(choice.name)
        elif shown:
            self._decide(shown, record, choice.name)
        else:
            self._settle(record, choice.name)

    def _decide(self, shown: Checkpoint, record: Record, name: str) -> None:
        self.stage.choose_for_current()
        actions = self.stage.actions
        if name == "skip" and record.lead:
            self.controller.take_out(record.id)
            self.controller.skip([record.id])
        elif name == "skip":
            self.await_command(self.controller.decide(shown, "skip"))
        elif objection := shown.objection_to_all(actions):
            return self.warn(objection)
        elif shown.members and self.stage.reply.scroll_to_unseen():
            self.stage.picker.rearm()
            return self.warn("More replies: Enter approves once you have seen all.")
        else:
            action = actions[shown.record.id]
            self.await_command(self.controller.decide(shown, action, others=actions))
        return self.go_on(down_the_list=shown.draft.source == "person")

    def _settle(self, record: Record, name: str) -> None:
        """For an item with no checkpoint."""
        if name == "resolve":
            self.await_command(self.controller.resolve_unseen(record))
        elif name == "skip":
            self.controller.skip([record.id])
        elif name == "trust":
            for login in {c.author for c in record.item.comments if not c.author_is_trusted}:
                self.controller.trust(login)
        else:
            self.controller.send_to_agent(record.id)
        self.go_on(down_the_list=name in ("resolve", "skip"))

    def _skip_many(self, ids: list[str], choice: int | None) -> None:
        if choice == 0:
            self.controller.skip(ids)
            self.controller.narrow("")
            self.visit(None)
