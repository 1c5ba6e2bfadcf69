"""The review screen's keys, declared once for the key bar, the help and the reference."""

from functools import partial

from textual.binding import Binding, BindingType

# A key with priority overtakes those without. All have it, so that a burst acts in its order.
_Key = partial(Binding, priority=True)
_Unlisted = partial(_Key, show=False)

IN_DIFF: list[BindingType] = [
    _Unlisted("up,k", "move(-1)", "Move", key_display="↑↓ k j", tooltip="Move by a line."),
    _Unlisted("down,j", "move(1)"),
    _Unlisted("pageup", "page(-1)", "Page", key_display="PgUp PgDn", tooltip="Move by a page."),
    _Unlisted("pagedown", "page(1)"),
    _Unlisted("home,g", "edge(False)", "Ends", key_display="Home End", tooltip="Top or bottom."),
    _Unlisted("end,G", "edge(True)"),
    _Unlisted("]", "file(1)", "File", key_display="] [", tooltip="The next or previous file."),
    _Unlisted("[", "file(-1)"),
    _Unlisted("space", "fold", "Fold", tooltip="Fold or unfold the file."),
    _Unlisted("1", "look_at(1)", "Look at", key_display="1-9", tooltip="Jump to a listed place."),
    *(_Unlisted(str(number), f"look_at({number})") for number in range(2, 10)),
    _Unlisted("n", "note(1)", "Comments", key_display="n N", tooltip="Next or previous comment."),
    _Unlisted("N", "note(-1)"),
    _Key(
        "v", "mark", "Range", tooltip="Select lines, as Shift+↑↓ and the mouse do. Ctrl+C copies."
    ),
    _Unlisted("shift+up,K", "extend(-1)"),
    _Unlisted("shift+down,J", "extend(1)"),
    _Unlisted("escape", "unmark"),
]

ON_SCREEN: list[BindingType] = [
    _Key(
        "c", "write('comment')", "Comment", tooltip="Ask for a change to this line, range or file."
    ),
    _Key("a", "write('ask')", "Ask", tooltip="Ask a question about it."),
    _Key("e", "edit", "Edit", tooltip="Edit this comment; so do Enter and a double click."),
    _Unlisted("enter", "open"),
    _Key("d", "drop", "Drop", tooltip="Drop this comment, or bring it back."),
    _Unlisted("x", "context", "Context", tooltip="30 unchanged lines around a change, or 3."),
    _Unlisted("w", "whole", "Whole", tooltip="The whole change, or what is new in it."),
    _Key("A", "decide('approved')", "Approve", tooltip="Send the comments, and approve."),
    _Key(
        "R",
        "decide('changes_requested')",
        "Request changes",
        tooltip="Send the comments, and ask for changes.",
    ),
    _Key("q", "leave", "Later", tooltip="Leave with no verdict. Your comments are kept."),
]

# For display and for clicks: the editor handles these itself, in order with the typing.
IN_EDITOR: list[BindingType] = [
    Binding("enter", "save", "Save", key_display="Enter", tooltip="Save the comment."),
    Binding("escape", "cancel", "Cancel", key_display="Esc", tooltip="Put the text aside."),
]
