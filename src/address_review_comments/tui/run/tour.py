"""The line that says what to try next, in `mock --scenario tour`. It follows what is on screen."""

import os

from textual.content import Content
from textual.widgets import Static

from address_review_comments.model.record import State
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.view import View

_ON_TOUR = "ADDREV_TOUR"


class Tip(Static):
    def __init__(self) -> None:
        super().__init__(id="tip")
        self.display = _ON_TOUR in os.environ

    def show(self, view: View, shown: Checkpoint | None, *, is_typing: bool) -> None:
        if self.display:
            self.update(Content(f"Tour: {_tip_for(view, shown, is_typing)}"), layout=False)


def _tip_for(view: View, shown: Checkpoint | None, is_typing: bool) -> str:
    if view.offers:
        return "This project has a test command. Enter checks each change with it."
    if is_typing:
        return "Type a few words, and press Enter. This agent is a script: any will do."
    if shown:
        return _at_checkpoint(shown)
    if view.is_sending:
        return "One push, one review, then the resolves."
    if view.summary and view.summary.kept_decisions:
        return "Nothing has been sent yet. Press p to read what will go out."
    if view.summary:
        return "That was the tour. R asks for another review, and q quits."
    if view.records.count(State.CHECKING):
        return "Your check runs on each change before you see it."
    return "While the agent works, ←→ show the other items, and ? every key."


def tip_for_sending() -> str:
    return "Tour: nothing has been sent yet. Enter sends all of this." * (_ON_TOUR in os.environ)


def _at_checkpoint(shown: Checkpoint) -> str:
    if shown.check and shown.check.has_failed:
        return "The check caught a bad fix. Press 4, then Enter, to tell the agent."
    if shown.draft.proposal.question:
        return "Only you know this, so the agent asks. Press 4, then Enter, to answer."
    if shown.draft.source == "suggestion":
        return "Suggestions need no agent. Read the diff, and press Enter to approve."
    if shown.declined:
        return "Bots' noise, declined. One Enter covers them; m takes one out."
    if shown.members:
        return "One point, made several times. Read each reply, and Enter approves all."
    return "Enter approves this change and reply, e edits the reply, and u undoes."
