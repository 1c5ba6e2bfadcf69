"""What opens by itself over the run's screen: questions, and "What goes out"."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from address_review_comments.agent.events import PermissionAsked
from address_review_comments.model.merge_offer import MergeOffer
from address_review_comments.model.record import Record
from address_review_comments.run.controller import Controller
from address_review_comments.run.setting_offers import SettingOffer
from address_review_comments.run.view import View
from address_review_comments.tui.run.confirmations import confirm_merge
from address_review_comments.tui.run.dialogs import ChoiceDialog
from address_review_comments.tui.run.outgoing_dialog import OutgoingDialog, Then


class Popups:
    def __init__(
        self,
        app: App[Any],
        controller: Controller,
        then: Callable[[Then], None] = lambda then: None,
        name: str = "",
    ) -> None:
        """`then` is told how "What goes out" was closed. `name` is for a run behind the screen."""
        self._app, self._controller, self._then = app, controller, then
        self._prefix = name and f"{name}: "
        self._outgoing: OutgoingDialog | None = None
        # What things stood at when that was last open, so that Esc keeps it closed.
        self._offered_at: object = None
        self._permission: tuple[PermissionAsked, ChoiceDialog] | None = None
        # The head of an outsider's pull request that the user was last asked about.
        self._asked_about: str | None = None
        self._offered: set[SettingOffer] = set()
        self._wants_to_merge = False

    def follow(self, view: View, *, is_free: bool, is_on_summary: bool) -> None:
        """Close a question that has lapsed, and open what is due if the user `is_free` for it."""
        if self._outgoing:
            self._outgoing.show(view)
        if self._permission and self._permission[0].answer.done():
            self._permission[1].close()
            if self._permission[1] not in self._app.screen_stack:
                self._permission = None
        waiting = [(key, asked) for key, asked in view.questions if not asked.answer.done()]
        # A push can bring an outsider's new code while what goes out waits for its commits.
        may_ask = is_free or self._app.screen is self._outgoing
        if is_free and waiting and self._permission is None:
            self._ask_permission(view.records[waiting[0][0]], waiting[0][1])
        elif may_ask and view.asks_to_run and view.run.base.head != self._asked_about:
            self._ask_to_run(view)
        elif is_free and view.offers and view.run.may_run and not (view.is_ending or self._prefix):
            self._offer(view.offers[0])
        elif is_free and is_on_summary and self._is_time_to_send(view):
            self.open_outgoing()
        elif self._wants_to_merge and view.merge_offer:
            self._wants_to_merge = False
            self._app.notify(view.merge_offer if isinstance(view.merge_offer, str) else "")
            if isinstance(view.merge_offer, MergeOffer) and is_free and is_on_summary:
                confirm_merge(self._app, self._controller, view.merge_offer)

    def ask_to_merge(self) -> None:
        """The confirmation opens once GitHub has said how things stand."""
        self._controller.ask_to_merge()
        self._wants_to_merge = True
        self._app.notify("Asking GitHub whether it can be merged…")

    def open_outgoing(self) -> None:
        def closed(then: Then) -> None:
            view = self._controller.view()
            self._outgoing, self._offered_at = None, (view.decisions, view.outdated_sends)
            self._then(then)

        if self._outgoing is None:
            self._outgoing = OutgoingDialog(self._controller)
            self._app.push_screen(self._outgoing, closed)

    def _is_time_to_send(self, view: View) -> bool:
        """After the last decision, and again if a Send found that something had changed."""
        is_new = (view.decisions, view.outdated_sends) != self._offered_at
        return view.is_time_to_send and is_new and not (view.is_sending or view.is_ending)

    def _ask_permission(self, record: Record, asked: PermissionAsked) -> None:
        def answer(index: int | None) -> None:
            if not asked.answer.done():
                asked.answer.set_result(None if index is None else asked.options[index].id)

        kinds = [option.kind for option in asked.options]
        agent = record.turn.agent if record.turn else "The agent"
        dialog = ChoiceDialog(
            f"{self._prefix}{agent} asks permission ({record.item.location})",
            "\n\n".join(dict.fromkeys(filter(None, [asked.title, asked.detail]))),
            [option.label for option in asked.options],
            kinds.index("allow_once") if "allow_once" in kinds else 0,
        )
        self._permission = asked, dialog
        self._app.bell()
        self._app.push_screen(dialog, answer)

    def _offer(self, offer: SettingOffer) -> None:
        def answer(index: int | None) -> None:
            self._controller.answer(offer, None if index is None else index == 0)

        kept = "Your choice is kept in your settings, for this repository. Esc refuses for now."
        dialog = ChoiceDialog(offer.question, f"{offer.detail}\n\n{kept}", offer.answers)
        if offer not in self._offered:
            self._offered.add(offer)
            self._app.push_screen(dialog, answer)

    def _ask_to_run(self, view: View) -> None:
        run, head = view.run, view.run.base.head

        def answer(index: int | None) -> None:
            if index:
                self._controller.allow(head, gives_files=index == 2)
            else:
                self._controller.abort()

        things = ["your agent, which reads the settings in their tree"] if run.has_agent else []
        things += [f"the set-up, `{view.setup}`"] if view.setup else []
        things += [f"the check, `{run.options.check}`"] if run.options.check else []
        things.append(
            "with choice 3, your git hooks, which may call scripts in their tree, and at the push "
            "can read your token"
        )
        detail = (
            f"@{run.pull_request.author} is no member or collaborator. Their code at {head[:7]} "
            "would be copied, and these would run in it, as you:"
        ) + "".join(f"\n  - {thing}" for thing in things)
        options = ["Run nothing, and leave", "Run it", "Run it, with my ignored files and hooks"]
        self._asked_about = head
        self._app.push_screen(ChoiceDialog("Run an outsider's code?", detail, options), answer)
