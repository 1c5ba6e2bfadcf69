"""The two questions before a step that cannot be taken back: a merge, and a forced push."""

from collections.abc import Callable
from typing import Any

from textual.app import App

from address_review_comments.model.merge_offer import MergeOffer
from address_review_comments.model.run import Run
from address_review_comments.run.build.outgoing import Build
from address_review_comments.run.controller import Controller
from address_review_comments.text import count, one_line
from address_review_comments.tui.run.dialogs import ChoiceDialog

_METHODS = {
    "merge": "Create a merge commit",
    "squash": "Squash and merge",
    "rebase": "Rebase and merge",
}
# By way: the question, what will happen, and the choice where a queue decides the method.
_WAYS = {
    "now": ("Merge #{}?", "It is merged at once.", ""),
    "queue": (
        "Add #{} to the merge queue?",
        "GitHub merges it in its turn.",
        "Add it to the queue",
    ),
    "auto": (
        "Switch on auto-merge for #{}?",
        "GitHub merges it once the rules are met, with whatever has been pushed by then.",
        "Add it to the queue when it is ready",
    ),
}


def confirm_merge(app: App[Any], controller: Controller, offer: MergeOffer) -> None:
    pull, methods = controller.view().run.pull_request, offer.methods or (None,)
    question, effect, for_queue = _WAYS[offer.way]

    def answer(index: int | None) -> None:
        if index is not None and index < len(methods):
            controller.merge(offer, methods[index])

    what = f"{one_line(pull.head_branch)} at {offer.head[:7]} into {one_line(offer.base_branch)}"
    lines = [one_line(pull.title), f"{what}. {effect}"]
    lines += ["", "Against it:"] * bool(offer.doubts) + [f"  ! {each}" for each in offer.doubts]
    options = [*(_METHODS[method] if method else for_queue for method in methods), "Not now"]
    first = len(methods) if offer.doubts else 0
    app.push_screen(
        ChoiceDialog(question.format(pull.number), "\n".join(lines), options, first), answer
    )


def confirm_forced_push(app: App[Any], run: Run, build: Build, push: Callable[[], None]) -> None:
    def answer(index: int | None) -> None:
        if index == 1:
            push()

    branch, head = one_line(run.pull_request.head_branch), build.plan.base.head[:7]
    lines = [
        f"Only if {branch} is still at {head}, which is then kept under a ref.",
        f"It takes {count(len(build.leaving), 'commit')} off that branch:",
        *(f"  {commit.id[:7]} {one_line(commit.subject)}" for commit in build.leaving),
    ]
    options = ["Send nothing", "Force the push, and send the rest"]
    app.push_screen(ChoiceDialog("Force the push?", "\n".join(lines), options), answer)
