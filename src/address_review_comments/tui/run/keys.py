"""The run's keys, declared once for the footer and the help."""

from textual.binding import Binding, BindingType

KEYS: list[BindingType] = [
    Binding(
        "enter",
        "confirm",
        "Confirm",
        key_display="Enter",
        priority=True,
        tooltip="Carry out the selected action. ★ marks the agent's recommendation.",
    ),
    Binding(
        "escape",
        "escape",
        "Abort",
        key_display="Esc",
        priority=True,
        tooltip="Finish what is approved and stop. The next run goes on from here.",
    ),
    *(Binding(key, f"select('{key}')", show=False) for key in "123456"),
    Binding("e", "edit_by_hand", "By hand", tooltip="Edit the reply and the commit message."),
    Binding("x", "interrupt", "Interrupt", tooltip="Stop the agent's turn."),
    Binding("p", "push", "Push", tooltip="Push the commits to the pull request's head."),
    Binding("n", "take_arrivals", "New threads", tooltip="Go on with the threads that arrived."),
    Binding("o", "reopen", "Reopen", tooltip="Reopen what was skipped, or retry a failed resolve."),
    Binding("q", "finish", "Quit", tooltip="Finish posting, and print the summary."),
    Binding("q", "next_pull_request", "Next pull request", tooltip="Go on up the stack."),
    Binding("left", "go(-1)", "Threads", key_display="←→", tooltip="Look at another thread."),
    Binding("right", "go(1)", "Next thread", show=False),
    Binding("z", "zoom", "Zoom", tooltip="Give the room to the diff, the conversation, or both."),
    Binding("pageup", "page(-1)", "Scroll", show=False, tooltip="Scroll the diff up."),
    Binding("pagedown", "page(1)", "Scroll", show=False, tooltip="Scroll the diff down."),
    Binding("k", "read(-1)", "Scroll", show=False, tooltip="Scroll the conversation up."),
    Binding("j", "read(1)", "Scroll", show=False, tooltip="Scroll the conversation down."),
    Binding("tab", "app.focus_next", "Next pane", show=False, tooltip="Arrows then scroll it."),
    Binding("space", "fold", "Fold", show=False, tooltip="Unfold or fold the generated files."),
    Binding("r", "raw", "Raw", show=False, tooltip="Show the comments as GitHub stores them."),
    Binding(
        "i", "ask_for_issue", "Issue", show=False, tooltip="Ask for a follow-up issue instead."
    ),
    Binding("t", "list", "List", show=False, tooltip="Show or hide the list of threads."),
    Binding("slash", "narrow", "Narrow", show=False, tooltip="By severity, reviewer or path."),
    Binding("S", "skip_listed", "Skip all", show=False, tooltip="Skip every thread in the list."),
]
