"""The run's screen as a picture of the view: which item is current, and what surrounds it."""

from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from address_review_comments.agent.events import PermissionAsked
from address_review_comments.model.record import UNDECIDED, Record, State
from address_review_comments.run.controller import Controller
from address_review_comments.run.decide.narrowing import matcher
from address_review_comments.run.view import View
from address_review_comments.text import visible
from address_review_comments.tui.run import tour, wording
from address_review_comments.tui.run.dialogs import ChoiceDialog
from address_review_comments.tui.run.stage import WIDE, Stage
from address_review_comments.tui.run.thread_list import Rows, ThreadChosen, ThreadList, ThreadStrip
from address_review_comments.tui.run.title_bar import TitleBar
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.too_small import TooSmall


class RunLayout(Screen[None]):
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-medium"), (WIDE, "-wide")]

    def __init__(self, controller: Controller, place: tuple[int, int]) -> None:
        super().__init__()
        self.controller = controller
        self.view = controller.view()
        self.stage = Stage()
        self.too_small = TooSmall(60, 20)
        self.listed: list[Record] = []
        # The item that the user turned to, where the screen stays.
        self.visiting: str | None = None
        self.marked = frozenset[str]()
        self._is_due = False
        # The head of an outsider's pull request that the user was last asked about.
        self._asked_about: str | None = None
        self._dialog: tuple[PermissionAsked, ChoiceDialog] | None = None
        self.title_bar, self._banner = TitleBar(place), Static(id="banner")
        self._tip = Static(id="tip")
        self._list, self._strip = ThreadList(), ThreadStrip()

    def compose(self) -> ComposeResult:
        self._tip.display = tour.is_on_tour()
        yield from (self.title_bar, self._tip, self._banner, self._strip)
        yield Horizontal(self._list, self.stage, id="middle")
        yield from (KeyBar(), self.too_small)

    def on_mount(self) -> None:
        self.controller.listen(self.schedule)
        self.set_interval(1, self._show_banners)
        self.schedule()

    def on_resize(self, event: events.Resize) -> None:
        self.too_small.fit(self.size)
        self.stage.picker.rearm()
        self.schedule()

    def on_screen_resume(self) -> None:
        self.title_bar.arming.rearm()
        self.stage.picker.rearm()
        self.schedule()

    def on_thread_chosen(self, event: ThreadChosen) -> None:
        self.visit(event.thread_id)

    def visit(self, item_id: str | None) -> None:
        if not self.stage.box.display:
            self.visiting = item_id
            self.redraw()

    def go_on(self, *, down_the_list: bool = False) -> None:
        """To whatever needs the user. One who is going down the list gets the next item there."""
        self.app.clear_notifications()
        here, after = self.stage.record, None
        if down_the_list and here and self.visiting:
            later = (r for r in self.listed if r.position > here.position and r.state in UNDECIDED)
            after = next((record.id for record in later), None)
        self.visit(after)

    def warn(self, text: str) -> None:
        self.app.clear_notifications()
        self.notify(visible(text), severity="warning", markup=False, timeout=4)

    def schedule(self) -> None:
        """Many changes in a row are drawn once."""
        if not self._is_due:
            self._is_due = True
            self.call_later(self.redraw)

    def redraw(self) -> None:
        self._is_due = False
        before, view, stage = self.view, self.controller.view(), self.stage
        self.view, self.listed = view, view.records.listed
        if led := [record for record in self.listed if record.lead]:
            # A group's items stand together, for ←→ to go through.
            order = {record.id: view.records[str(record.lead)].position + 0.5 for record in led}
            self.listed = sorted(self.listed, key=lambda r: order.get(r.id, r.position))
        if view.run.narrowing:
            is_wanted = matcher(view.run.narrowing)
            self.listed = [record for record in self.listed if is_wanted(record.item)]
        if _calls_user(before, view):
            self.app.bell()
            # Someone who is going down the list is left there.
            if self.visiting and view.records[self.visiting].state not in UNDECIDED:
                self.visiting = None
        current, was_asking = self._current(), stage.is_asking
        if current:
            stage.show(view, current, self._unsent(current))
        elif view.summary:
            stage.show_summary(view.summary)
        if stage.is_asking != was_asking and not stage.box.display:
            self.set_focus(stage.picker if stage.is_asking else None)
        if current is None and self.focused is None:
            self.set_focus(stage.summary)
        index = next((i for i, record in enumerate(self.listed) if record is current), -1)
        self.marked = frozenset(key for key in self.marked if view.records[key].state in UNDECIDED)
        for widget in (self._list, self._strip):
            widget.show(Rows(self.listed, index, view.places, self.marked))
        self.title_bar.show(view, len(self.listed), len(self.marked))
        self._show_banners()
        self._show_question()
        self._ask_to_run()
        self.refresh_bindings()

    def _current(self) -> Record | None:
        view, records = self.view, self.view.records
        shown = self.stage.record and records[self.stage.record.id]
        if self.visiting:
            return records[self.visiting]
        if shown and (self.stage.box.display or not self.is_active):
            return shown
        lead = records[shown.lead] if shown and shown.lead else shown
        is_listed = matcher(view.run.narrowing)
        needing = sorted((records[key] for key in view.needing_user), key=lambda r: r.position)
        if listed := [record for record in needing if is_listed(record.item)]:
            return shown if lead in listed else listed[0]
        # A host's agent waits for the decision on its draft, even if the list hides that.
        is_independent = not view.run.host
        if needing and not (is_independent and any(r.state in UNDECIDED for r in self.listed)):
            return shown if lead in needing else needing[0]
        if view.summary:
            return None
        for state in (State.DRAFTING, State.CHECKING, State.PROPOSED, State.QUEUED):
            if found := [each for each in records.in_state(state) if self._is_worth_watching(each)]:
                first = next((record for record in found if is_listed(record.item)), found[0])
                return shown if shown in found and shown and is_listed(shown.item) else first
        return shown

    def _is_worth_watching(self, record: Record) -> bool:
        """With no agent, the next item is the user's, whatever is being checked."""
        is_users_turn = not self.view.run.has_agent and self.view.records.count(State.QUEUED)
        return not is_users_turn or (
            record.state == State.QUEUED and record.id not in self.view.deciding
        )

    def _unsent(self, record: Record) -> list[str]:
        is_kept = (
            self.is_active
            and record.state in UNDECIDED
            and self.controller.unsent_text((record.id, "reply")) is not None
        )
        return ["Your unsaved edit of the reply is kept: e opens it."] if is_kept else []

    def _show_banners(self) -> None:
        banners = Content(visible("\n".join(wording.banners_for(self.view))))
        self._banner.display = bool(banners)
        if banners != self._banner.content:
            self._banner.update(banners)
        if self._tip.display:
            tip = tour.tip_for(self.view, self.stage.checkpoint, self.stage.box.display)
            self._tip.update(Content(f"Tour: {tip}"), layout=False)

    def _show_question(self) -> None:
        if self._dialog and self._dialog[0].answer.done():
            self._dialog[1].close()
            self._dialog = None if self._dialog[1] not in self.app.screen_stack else self._dialog
        is_free = self.is_active and not self.stage.box.display and self._dialog is None
        waiting = [(key, asked) for key, asked in self.view.questions if not asked.answer.done()]
        if is_free and waiting:
            self._ask_permission(*waiting[0])

    def _ask_to_run(self) -> None:
        view, head = self.view, self.view.run.base.head
        if not (view.asks_to_run and self.is_active) or head == self._asked_about:
            return

        def answer(index: int | None) -> None:
            if index:
                self.controller.allow(head, gives_files=index == 2)
            else:
                self.controller.abort()

        options = ["Run nothing, and leave", "Run it", "Run it, with my ignored files and hooks"]
        self._asked_about = head
        question = ChoiceDialog("Run an outsider's code?", wording.what_would_run(view), options)
        self.app.push_screen(question, answer)

    def _ask_permission(self, item_id: str, asked: PermissionAsked) -> None:
        def answer(index: int | None) -> None:
            if not asked.answer.done():
                asked.answer.set_result(None if index is None else asked.options[index].id)

        record, kinds = self.view.records[item_id], [option.kind for option in asked.options]
        agent = record.turn.agent if record.turn else "The agent"
        dialog = ChoiceDialog(
            f"{agent} asks permission ({record.item.location})",
            "\n\n".join(dict.fromkeys(filter(None, [asked.title, asked.detail]))),
            [option.label for option in asked.options],
            kinds.index("allow_once") if "allow_once" in kinds else 0,
        )
        self._dialog = asked, dialog
        self.app.bell()
        self.app.push_screen(dialog, answer)


def _calls_user(before: View, now: View) -> bool:
    """Whether there is something to decide, after a time in which there was nothing."""
    if now.is_ending or before.needing_user:
        return False
    if now.needing_user or not now.is_watching:
        return bool(now.needing_user)
    # No agent takes these up, so they never come to a checkpoint by themselves.
    return _left_to_user(now) > _left_to_user(before)


def _left_to_user(view: View) -> int:
    checks = [r for r in view.records.in_state(State.INFORMATION) if r.item.kind == "check"]
    return len(checks) + (0 if view.run.has_agent else view.records.count(State.QUEUED))
