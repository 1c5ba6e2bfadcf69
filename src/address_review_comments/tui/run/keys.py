"""The run's keys, declared once for the key bar and the help, and when each applies."""

from functools import partial

from textual.binding import Binding, BindingType

from address_review_comments.run.offers import commands_for
from address_review_comments.run.view import View
from address_review_comments.tui.run.cursor import Cursor
from address_review_comments.tui.run.decision_bar import AT_CHECKPOINT
from address_review_comments.tui.run.stage import Stage

# A key with priority overtakes those without. So that `5`, Enter can never act as Enter, `5`,
# all keys that bear on a decision have it.
_Key = partial(Binding, priority=True)
_Unlisted = partial(_Key, show=False)
_Scroll = partial(Binding, description="Scroll", show=False)

KEYS: list[BindingType] = [
    _Key("enter", "confirm", "Confirm", key_display="Enter", tooltip="Do what is selected."),
    _Key("escape", "escape", "Abort", key_display="Esc", tooltip="Stop; the next run goes on."),
    _Key(
        "escape",
        "back",
        "Back",
        key_display="Esc",
        tooltip="Close the text box, end the narrowing, or return to what waits.",
    ),
    *(
        _Unlisted(key, f"select('{key}')", name, tooltip=f"{effect.capitalize()}.")
        for key, name, effect in AT_CHECKPOINT
    ),
    _Unlisted("up", "step(-1)", "Select", key_display="↑↓", tooltip="★ is the agent's advice."),
    _Unlisted("down", "step(1)"),
    _Key("e", "edit_by_hand", "By hand", tooltip="Write or edit the reply and the commit message."),
    _Key("a", "apply_suggestion", "Apply", tooltip="Apply the reviewer's suggestion."),
    _Key("g", "group", "Group", tooltip="Give the marked items to the agent together."),
    _Key("c", "show_commands", "Commands", tooltip="What the agent ran, and the check's output."),
    _Key("C", "rerun", "Run again", tooltip="Have GitHub run the workflow's failed jobs again."),
    _Key("x", "interrupt", "Interrupt", tooltip="Stop the agent's turn."),
    _Key("p", "send", "Send", tooltip="See what goes out of all that is decided, and send it."),
    _Key("u", "undo", "Undo", tooltip="Take back an unsent decision: this item's, or the last."),
    _Key("n", "take_arrivals", "New threads", tooltip="Go on with the threads that arrived."),
    _Key("o", "reopen", "Reopen", tooltip="Reopen a skip, or retry a resolve."),
    _Key("o", "take_up", "Take up", tooltip="Make work of what is only listed."),
    _Key("q", "inbox", "Inbox", tooltip="Go back to the inbox. What is not sent is kept."),
    _Key("q", "finish", "Quit", tooltip="Print the summary. What is not sent is kept."),
    _Key("q", "next_pull_request", "Next pull request", tooltip="Go on up the stack."),
    _Key("M", "merge", "Merge", tooltip="On the summary: merge, after a confirmation."),
    _Key("R", "ask_again", "Ask again", tooltip="On the summary: request another review."),
    _Key("w", "watch", "Watch", tooltip="On the summary: stay, and draft whatever arrives."),
    _Key("left", "go(-1)", "Threads", key_display="←→", tooltip="Look at another thread."),
    _Unlisted("right", "go(1)"),
    _Key("z", "zoom", "Zoom", tooltip="Give the room to the diff, the conversation, or both."),
    _Unlisted(
        "m", "mark", "Mark", tooltip="Mark the item for g, or take it out of those decided with it."
    ),
    _Unlisted("d", "leave_out", "Leave out", tooltip="Leave files out of the change."),
    _Unlisted(
        "v", "open_code", "Code", tooltip="Open the code in $EDITOR; your edits join the change."
    ),
    _Unlisted("T", "give_task", "Task", tooltip="Give the agent a task that has no thread."),
    _Unlisted("U", "update", "Update", tooltip="Bring the base branch in, as a draft."),
    _Unlisted("b", "browse", "Browser", tooltip="Open the thread in the browser."),
    _Unlisted("i", "ask_for_issue", "Issue", tooltip="Ask for a follow-up issue instead."),
    _Unlisted("slash", "narrow", "Narrow", tooltip="By words, path, reviewer or severity."),
    _Unlisted("S", "skip_listed", "Skip all", tooltip="Skip every thread in the list."),
    _Unlisted("r", "raw", "Raw", tooltip="Show the comments as GitHub stores them."),
    _Unlisted("t", "list", "List", tooltip="Show or hide the list of threads."),
    _Unlisted(
        "tab",
        "app.focus_next",
        "Next pane",
        tooltip="Give the arrows to the next pane, to scroll it.",
    ),
    _Scroll("pageup", "page(-1)", key_display="PgUp PgDn", tooltip="Scroll the diff."),
    _Scroll("pagedown", "page(1)"),
    _Scroll("k", "read(-1)", key_display="k j", tooltip="Scroll the conversation."),
    _Scroll("j", "read(1)"),
    Binding("space", "fold", "Fold", show=False, tooltip="Unfold or fold the generated files."),
]


def actions_that_apply(view: View, stage: Stage, cursor: Cursor, way_out: str) -> set[str]:
    """The core says which commands can be given. The other keys depend on what is on screen."""
    record, shown, summary = stage.record, stage.checkpoint, view.summary
    can_go_back = view.run.narrowing or (summary and record)
    applies = {
        **dict.fromkeys(commands_for(view, record), True),
        **dict.fromkeys(("go", "narrow", "skip_listed", "raw", "list", "page", "read"), True),
        **dict.fromkeys(("confirm", "select"), stage.picker.display),
        **dict.fromkeys(("fold", "zoom"), shown and shown.diffs),
        **({"open_code": False} if stage.app.is_web else {}),
        "escape": not (summary or can_go_back),
        "back": can_go_back,
        "group": cursor.marked and view.run.has_agent,
        "show_commands": shown
        and (shown.check or (shown.draft.turn and shown.draft.turn.commands)),
        "browse": record and record.item.url,
        way_out: summary,
    }
    return {action for action, holds in applies.items() if holds}
