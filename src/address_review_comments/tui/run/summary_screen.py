"""The keys for sending and undoing, and those of the summary."""

from address_review_comments.model.obstacles import why_no_review_request
from address_review_comments.model.record import UNDECIDED, State
from address_review_comments.run.controller import Controller
from address_review_comments.run.last_look import reviewers_to_ask
from address_review_comments.tui.run.dialogs import ListDialog
from address_review_comments.tui.run.outgoing_dialog import OutgoingDialog, Then
from address_review_comments.tui.run.typing_screen import TypingScreen


class SummaryScreen(TypingScreen):
    def __init__(self, controller: Controller, place: tuple[int, int]) -> None:
        super().__init__(controller, place)
        self._outgoing: OutgoingDialog | None = None
        # What things stood at when "What goes out" was last open, so that Esc keeps it closed.
        self._offered_at: object = None

    def redraw(self) -> None:
        super().redraw()
        if self._outgoing:
            self._outgoing.show(self.view)
        elif self._is_time_to_send():
            self.action_send()

    def summary_keys_that_apply(self) -> dict[str, object]:
        view, run, summary = self.view, self.view.run, self.view.summary
        can_draft = not run.host and (view.workers or not run.has_agent)
        to_undo = self._selected_decision() or view.last_decided
        is_all_sent = summary and not view.records.count(State.APPROVED, State.SENDING)
        return {
            "send": view.has_something_to_send and not view.is_sending,
            "take_arrivals": summary and summary.new_threads,
            "ask_again": is_all_sent and reviewers_to_ask(run, view.records),
            "watch": summary and can_draft and not view.is_watching and run.is_open,
            "undo": to_undo and view.records[to_undo].can_undo,
        }

    def action_undo(self) -> None:
        if (item_id := self._selected_decision() or self.view.last_decided) is None:
            return
        undone = self.controller.undo(item_id)

        async def turn_to_it() -> None:
            if await undone:
                self.visit(item_id)
            else:
                self.warn("That is being sent, so it cannot be undone.")

        self.run_worker(turn_to_it())

    def action_send(self) -> None:
        def closed(then: Then) -> None:
            self._outgoing, self._offered_at = None, self._standing()
            self.visiting = None
            if then == "undo":
                self.action_undo()
            elif then == "quit":
                self.action_finish()

        if self._outgoing is None:
            self._outgoing = OutgoingDialog(self.controller)
            self.app.clear_notifications()
            self.app.push_screen(self._outgoing, closed)

    def action_finish(self) -> None:
        self.controller.end()

    def action_take_arrivals(self) -> None:
        self.controller.take_arrivals()
        self.visit(None)

    def action_ask_again(self) -> None:
        if why_not := why_no_review_request(self.view.run.pull_request):
            self.warn(why_not)
            return
        people = dict(reviewers_to_ask(self.view.run, self.view.records))

        def ask(logins: list[str] | None) -> None:
            self.controller.request_reviews([(login, people[login]) for login in logins or ()])

        marked = people.keys() - self.view.approved_by
        dialog = ListDialog("Request another review from", "asks", [*people], marked)
        self.app.push_screen(dialog, ask)

    def action_watch(self) -> None:
        self.controller.watch()

    def _standing(self) -> tuple[int, int]:
        return self.view.decisions, self.view.outdated_sends

    def _is_time_to_send(self) -> bool:
        """After the last decision, and again if a Send found that something had changed."""
        view = self.view
        is_free = self.is_active and not (self.stage.record or view.is_sending or view.is_ending)
        return is_free and view.is_time_to_send and self._standing() != self._offered_at

    def _selected_decision(self) -> str | None:
        record = self.stage.record
        is_decided = record and record.state not in {*UNDECIDED, State.INFORMATION}
        return record.id if record and is_decided else None
