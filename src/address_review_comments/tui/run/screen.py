"""The run's screen. It hands the view to its widgets, and turns keys into commands."""

from collections.abc import Collection
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from address_review_comments.journal.unsent import Box
from address_review_comments.launcher.browser import has_desktop, open_page
from address_review_comments.model.obstacles import why_no_review_request
from address_review_comments.model.record import UNDECIDED, Record
from address_review_comments.run import offers
from address_review_comments.run.controller import Controller, Done
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.decide.plans import draft_by_hand
from address_review_comments.run.last_look import reviewers_to_ask
from address_review_comments.run.view import View
from address_review_comments.text import count, one_line
from address_review_comments.tui.run import dialogs, keys, tour, wording
from address_review_comments.tui.run.cursor import Cursor, first_match
from address_review_comments.tui.run.decision_bar import part_for
from address_review_comments.tui.run.outgoing_dialog import Then
from address_review_comments.tui.run.popups import Popups
from address_review_comments.tui.run.prompt_box import PROMPTS
from address_review_comments.tui.run.stage import WIDE, Stage
from address_review_comments.tui.run.thread_list import Rows, ThreadChosen, ThreadList
from address_review_comments.tui.run.title_bar import Banner, TitleBar
from address_review_comments.tui.widgets.arming import TOO_EARLY
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.notice_line import NoticeLine
from address_review_comments.tui.widgets.too_small import TooSmall

_NEXT_ZOOM = {"": "change", "change": "conversation", "conversation": ""}


class RunScreen(Screen[None]):
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-medium"), (WIDE, "-wide")]
    BINDINGS = keys.KEYS

    def __init__(self, controller: Controller, place: tuple[int, int], in_inbox: bool) -> None:
        """`place`: which pull request of how many this is."""
        super().__init__()
        self.controller, self.view = controller, controller.view()
        self.cursor, self.stage = Cursor(), Stage(controller)
        self._title_bar, self._banner, self._tip = TitleBar(place), Banner(self.view), tour.Tip()
        self._list, self._too_small = ThreadList(), TooSmall(60, 20)
        self._popups = Popups(self.app, controller, self._outgoing_closed)
        self._is_last = place[0] == place[1]
        # The action of `q`.
        self._way_out = "inbox" if in_inbox else "finish" if self._is_last else "next_pull_request"
        self._is_due = False
        # Textual asks about every key several times for each press, so this is worked out once.
        self._actions: Collection[str] = ()

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self._tip, self._banner)
        yield Horizontal(self._list, self.stage, id="middle")
        yield from (KeyBar(), NoticeLine(), self._too_small)

    def on_mount(self) -> None:
        self.controller.listen(self.schedule)
        self.schedule()

    def on_resize(self) -> None:
        self._too_small.fit(self.size)
        self.on_screen_resume()

    def on_screen_resume(self) -> None:
        self._title_bar.arming.rearm()
        self.stage.picker.rearm()
        self.schedule()

    def on_thread_chosen(self, event: ThreadChosen) -> None:
        self.visit(event.thread_id)

    def on_click(self) -> None:
        self.schedule()

    def schedule(self) -> None:
        """Many changes in a row are drawn once."""
        if not self._is_due:
            self._is_due = True
            self.call_later(self.redraw)

    def redraw(self) -> None:
        self._is_due = False
        before, view, stage, cursor = self.view, self.controller.view(), self.stage, self.cursor
        self.view, is_free = view, self.is_active and not stage.box.display
        if _calls_user(before, view):
            self.app.bell()
            # Someone who is going down the list is left there.
            if cursor.visiting and view.records[cursor.visiting].state not in UNDECIDED:
                cursor.visiting = None
        record, was_asking = (
            cursor.follow(view, stage.record, is_held=not is_free),
            stage.picker.display,
        )
        stage.show(view, record)
        if stage.picker.display != was_asking and not stage.box.display:
            self.set_focus(stage.picker if stage.picker.display else None)
        if record is None and self.focused is None:
            self.set_focus(stage.summary)
        index = next((i for i, each in enumerate(cursor.listed) if each is record), -1)
        self._list.show(Rows(cursor.listed, index, view.places, cursor.marked))
        self._title_bar.show(view, index, len(cursor.listed), len(cursor.marked))
        self._banner.show(view)
        self._tip.show(view, stage.checkpoint, is_typing=stage.box.display)
        if (actions := self._actions_now()) != self._actions:
            self._actions = actions
            self.refresh_bindings()
        self._popups.follow(view, is_free=is_free, is_on_summary=record is None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "step":
            return "select" in self._actions and self.focused in (None, self.stage.picker)
        if action == "select" and not any(c.key in parameters for c in self.stage.picker.choices):
            return False
        return action in self._actions

    def _actions_now(self) -> Collection[str]:
        if self.view.is_ending:
            return ()
        if self.stage.box.display:
            return {"back"}
        if self._too_small.display:
            return {self._way_out} if self.view.summary else ()
        return keys.actions_that_apply(self.view, self.stage, self.cursor, self._way_out)

    def visit(self, item_id: str | None) -> None:
        if not self.stage.box.display:
            self.cursor.visiting = item_id
            self.redraw()

    def leave(self) -> None:
        if self.view.records.remaining == 0 and self._is_last:
            self.controller.end()
        else:
            self.controller.abort(self.stage.record.id if self.stage.record else None)

    # Deciding

    def action_select(self, key: str) -> None:
        self.stage.picker.select_key(key)
        self.set_focus(self.stage.picker)
        self.stage.show(self.view, self.stage.record)

    def action_step(self, step: int) -> None:
        self.stage.picker.action_step(step)
        self.stage.show(self.view, self.stage.record)

    def action_confirm(self) -> None:
        if not self.stage.picker.when_meant("enter", self._carry_out):
            self.notify(TOO_EARLY)

    def _carry_out(self) -> None:
        record, shown, choice = self.stage.record, self.stage.checkpoint, self.stage.picker.selected
        if record is None or self._too_small.display or not self.stage.picker.display:
            return
        if choice is None:
            self.notify("Nothing is selected. Choose with a number, then press Enter.")
        elif choice.name == "abort":
            self.leave()
        elif shown and choice.name in PROMPTS and (objection := shown.objection_to(choice.name)):
            self.notify(objection)
        elif choice.name in PROMPTS:
            self._open_box(choice.name)
        elif shown:
            self._decide(shown, record, choice.name)
        else:
            self._decide_undrafted(record, choice.name)

    def _decide(self, shown: Checkpoint, record: Record, name: str) -> None:
        actions = self.stage.picker.actions
        if name == "skip" and record.lead:
            self.controller.take_out(record.id)
            self.controller.skip([record.id])
        elif name == "skip":
            self._await_command(self.controller.decide(shown, "skip"))
        elif objection := shown.objection_to_all(actions):
            return self.notify(objection)
        elif len(shown.group) > 1 and self.stage.reply.scroll_to_unseen():
            self.stage.picker.rearm()
            return self.notify("More replies: Enter approves once you have seen all.")
        else:
            action = actions[shown.record.id]
            self._await_command(self.controller.decide(shown, action, others=actions))
        return self._go_on(down_the_list=shown.draft.source == "person")

    def _decide_undrafted(self, record: Record, name: str) -> None:
        if name == "resolve":
            self._await_command(self.controller.resolve_unseen(record))
        elif name == "skip":
            self.controller.skip([record.id])
        elif name == "trust":
            for login in {c.author for c in record.item.comments if not c.author_is_trusted}:
                self.controller.trust(login)
        else:
            self.controller.send_to_agent(record.id)
        self._go_on(down_the_list=name in ("resolve", "skip"))

    def _go_on(self, *, down_the_list: bool = False) -> None:
        """To whatever needs the user. One who is going down the list gets the next item there."""
        here = self.stage.record if down_the_list and self.cursor.visiting else None
        self.visit(self.cursor.next_undecided(here) if here else None)

    def _await_command(self, done: Done, *boxes: Box) -> None:
        """Say so if its item had moved on. Otherwise the text of `boxes` has been sent."""

        async def wait() -> None:
            if await done:
                for box in boxes:
                    self.controller.keep_text(box, None)
            elif boxes:
                self.notify("The thread moved on as you typed. Your text is kept.")
            else:
                self.notify("The item had just changed. Decide again.")

        self.run_worker(wait())

    # Typing

    def action_ask_for_issue(self) -> None:
        self._open_box("issue")

    def action_give_task(self) -> None:
        self._open_box("task")

    def action_narrow(self) -> None:
        self._open_box("narrow", self.view.run.narrowing)

    def on_text_box_submitted(self) -> None:
        box = self.stage.box
        self.stage.picker.note_press("enter")
        if box.display and box.purpose == "narrow":
            self._narrow(box.text.strip())
        elif box.display and (done := box.send_to_agent(self.stage.checkpoint)):
            self._await_command(done, (box.item_id, box.purpose))
            self._close_box()
            if box.purpose == "task":
                self.notify("The agent takes your task next.")
            self._go_on(down_the_list=box.purpose == "instruct")

    def action_edit_by_hand(self) -> None:
        record, shown = self.stage.record, self.stage.checkpoint
        if record is None:
            return
        draft = part_for(shown, record.id).draft if shown else draft_by_hand(self.view.run, record)
        has_change = shown and shown.files and not record.lead
        boxes = (record.id, "reply"), (record.id, "commit message")

        def save(texts: dialogs.Texts | None) -> None:
            if texts:
                self.cursor.visiting = record.id
                written = self.controller.write_reply(record.id, *texts, is_new=shown is None)
                self._await_command(written, *boxes)
            if shown is None:
                self.controller.set_typing(record.id, False)

        if shown is None:
            self.controller.set_typing(record.id, True)
        original = draft.proposal.reply, draft.proposal.commit_message
        shows = record.item.takes_reply, bool(has_change)
        self.app.push_screen(dialogs.EditDialog(self.controller, boxes, original, shows), save)

    def _open_box(self, purpose: str, text: str = "") -> None:
        self.stage.box.open(purpose, self.stage.record, text)
        self.redraw()

    def _close_box(self) -> None:
        picker = self.stage.picker
        self.stage.box.close()
        picker.rearm()
        self.set_focus(picker if picker.display else None)

    def _narrow(self, narrowing: str) -> None:
        if (first := first_match(self.view, narrowing)) or not narrowing:
            self.controller.narrow(narrowing)
            self._close_box()
            self.visit(first.id if first and narrowing else None)
        else:
            self.notify("Nothing matches that.")

    # Changing the current item

    def action_apply_suggestion(self) -> None:
        if record := self.stage.record:
            self.controller.apply_suggestion(record.id)
            if record.needs_screening:  # the user has it in front of them
                self.controller.send_to_agent(record.id)
            self.visit(record.id)

    def action_mark(self) -> None:
        if (record := self.stage.record) is None:
            return
        group = self.stage.checkpoint.group if self.stage.checkpoint else ()
        if record.lead or len(group) > 1:
            self.controller.take_out(record.id)
            self.notify("Taken out. It gets a checkpoint of its own.")
            others = (each.record.id for each in self.view.declined.get(record.id, ()))
            self.visit(next((key for key in others if key != record.id), record.lead))
        elif record.needs_screening:
            self.notify("An outsider has written here. Send it to the agent by itself, with 4.")
        else:
            self.cursor.marked ^= {record.id}
            self.redraw()

    def action_group(self) -> None:
        if len(self.cursor.marked) < 2:
            return self.notify("Mark at least two items, with m.")
        self.controller.group(self.cursor.marked)
        self.cursor.marked = frozenset()
        return self._go_on()

    def action_leave_out(self) -> None:
        if shown := self.stage.checkpoint:
            old_paths = {file.path: file.old_path for file in shown.files}

            def leave_out(paths: list[str] | None) -> None:
                if paths:
                    self.cursor.visiting = shown.record.id
                    self.controller.leave_out(shown, {*paths, *(old_paths[p] for p in paths)})

            title = "Leave which files out of the change?"
            self.app.push_screen(dialogs.ListDialog(title, "leaves out", [*old_paths]), leave_out)

    def action_open_code(self) -> None:
        if record := self.stage.record:
            self.controller.open_code(record.lead or record.id)
            self.visit(record.id)

    def action_interrupt(self) -> None:
        if record := self.stage.record:
            self.controller.interrupt(record.id)

    def action_reopen(self) -> None:
        self.controller.reopen(offers.items_to_reopen(self.view, self.stage.record))
        self.visit(None)

    action_take_up = action_reopen

    def action_undo(self) -> None:
        async def turn_to(item_id: str, undone: Done) -> None:
            if await undone:
                self.visit(item_id)
            else:
                self.notify("That is being sent, so it cannot be undone.")

        if record := offers.decision_to_undo(self.view, self.stage.record):
            self.run_worker(turn_to(record.id, self.controller.undo(record.id)))

    def action_skip_listed(self) -> None:
        def skip(choice: int | None) -> None:
            if choice == 0:
                self.controller.skip(ids)
                self.controller.narrow("")
                self.visit(None)

        if ids := [record.id for record in self.cursor.listed if record.state in UNDECIDED]:
            question = f"Skip {count(len(ids), 'thread')}?"
            detail = "Nothing is posted for them, and their changes are left out. o reopens them."
            self.app.push_screen(
                dialogs.ChoiceDialog(question, detail, ["Skip them", "Keep them"]), skip
            )

    # Sending and leaving

    def action_send(self) -> None:
        self._popups.open_outgoing()

    def _outgoing_closed(self, then: Then) -> None:
        self.cursor.visiting = None
        if then == "undo":
            self.action_undo()
        elif then == "quit":
            self.action_finish()

    def action_take_arrivals(self) -> None:
        self.controller.take_arrivals()
        self.visit(None)

    def action_ask_again(self) -> None:
        if why_not := why_no_review_request(self.view.run.pull_request):
            return self.notify(why_not)
        people = dict(reviewers_to_ask(self.view.run, self.view.records))

        def ask(logins: list[str] | None) -> None:
            if logins == []:
                self.notify("Nobody was marked, so nobody is asked.")
            self.controller.request_reviews([(login, people[login]) for login in logins or ()])

        marked = people.keys() - self.view.approved_by
        self.app.push_screen(
            dialogs.ListDialog("Request another review from", "asks", [*people], marked), ask
        )
        return None

    def action_update(self) -> None:
        why_not = self.controller.update()
        why_not.add_done_callback(lambda _: self.notify(why_not.result()))
        self.notify(f"Fetching {one_line(self.view.run.pull_request.base_branch)}…")
        self.visit(None)

    def action_rerun(self) -> None:
        if record := self.stage.record:
            self.controller.rerun(record.id)
            if record.state in UNDECIDED:  # its checkpoint stays, so nothing else would show it
                self.notify("GitHub is asked to run the check again.")
            self.visit(None)

    def action_merge(self) -> None:
        self._popups.ask_to_merge()

    def action_watch(self) -> None:
        self.controller.watch()

    def action_finish(self) -> None:
        self.controller.end()

    action_next_pull_request = action_inbox = action_finish

    def action_escape(self) -> None:
        self._title_bar.arming.when_meant("escape", self.leave)

    def action_back(self) -> None:
        self._title_bar.arming.when_meant("escape", lambda: None)
        if self.stage.box.display:
            self._close_box()
            return self.redraw()
        if self.view.run.narrowing:
            self.controller.narrow("")
        return self.visit(None)

    # Looking

    def action_go(self, step: int) -> None:
        has_summary = self.view.summary is not None
        self.visit(self.cursor.neighbour(self.stage.record, step, has_summary=has_summary))

    def action_zoom(self) -> None:
        self.stage.zoom = _NEXT_ZOOM[self.stage.zoom]
        self.redraw()

    def action_page(self, step: int) -> None:
        if self.stage.change.display:
            self.stage.change.action_page(step)
        else:
            self.action_read(step * max(self.stage.conversation.size.height // 2 - 1, 1))

    def action_read(self, step: int) -> None:
        self.stage.conversation.scroll_relative(y=2 * step, animate=False)

    def action_fold(self) -> None:
        self.stage.change.toggle_generated()
        self.redraw()

    def action_raw(self) -> None:
        self.stage.conversation.is_raw ^= True
        self.redraw()

    def action_list(self) -> None:
        self.toggle_class("-other-list")

    def action_show_commands(self) -> None:
        if shown := self.stage.checkpoint:
            lines = [*wording.command_lines(shown)]
            self.app.push_screen(dialogs.TextDialog("The check, and what the agent ran", lines))

    def action_browse(self) -> None:
        url = self.stage.record.item.url if self.stage.record else ""
        if has_desktop() and url.startswith(("https://", "http://")):
            open_page(url)
        else:
            self.app.copy_to_clipboard(url)
            self.notify(f"There is no browser here. The address is copied: {url}")


def _calls_user(before: View, now: View) -> bool:
    """Whether there is something to decide, after a time in which there was nothing."""
    if now.is_ending or before.needing_user:
        return False
    if now.needing_user or not now.is_watching:
        return bool(now.needing_user)
    return offers.left_to_user(now) > offers.left_to_user(before)
