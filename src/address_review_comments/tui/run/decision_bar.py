"""The line of choices for the current item. Its title says what Enter would do."""

from textual import events
from textual.content import Content
from textual.strip import Strip

from address_review_comments.model.record import Approving, Record, State
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.offers import choices_for
from address_review_comments.run.view import View
from address_review_comments.tui.widgets.lines import MUTED, paint
from address_review_comments.tui.widgets.picker import Choice, Picker

AT_CHECKPOINT = (
    Choice("1", "resolve", "approve it, to resolve the thread"),
    Choice("2", "post", "approve it, to leave the thread open"),
    Choice("3", "edit", "have the draft reworded"),
    Choice("4", "feedback", "ask the agent, or have code and draft changed"),
    Choice("5", "skip", "no reply, drop the change"),
    Choice("6", "abort", "stop, and summarize"),
)
_ELSEWHERE = (
    Choice("1", "send", "hand it to the agent"),
    Choice("1", "apply", "draft its suggestion"),
    Choice("1", "retry", "try it again"),
    Choice("2", "trust", "go on with it, and ask no more about them"),
    Choice("4", "instruct", "tell the agent how, first"),
    Choice("4", "answer", "answer the agent's question"),
)
_BY_NAME = {choice.name: choice for choice in (*AT_CHECKPOINT, *_ELSEWHERE)}


class DecisionBar(Picker):
    def __init__(self) -> None:
        super().__init__(id="picker")
        self.add_class("pane")
        # What Enter would do to each item of the checkpoint.
        self.actions: dict[str, Approving] = {}
        # What the choices are about, and the checkpoint that `actions` is for.
        self._asked: object = None
        self._identity: object = None
        self._current = ""

    def ask(self, view: View, record: Record | None) -> None:
        """Enter is armed anew only when something that is shown has changed."""
        shown = view.checkpoint_of(record) if record else None
        offered = _choices(view, record, shown) if record else []
        asked = (record.id, shown.identity if shown else _undrafted(record)) if record else None
        self.display = bool(offered)
        if record is None or (asked, offered) == (self._asked, self.choices):
            self._asked = asked
            return
        kept = self.selected if asked == self._asked else None
        self._asked, self._current = asked, record.id
        if shown:
            self._offer_at(shown, offered)
        else:
            self.actions, self._identity = {}, None
            self.offer(offered, preselect=record.id in view.needing_user)
        # Not with `select_key`: that stands for a key press, after which a held Enter would count.
        self._index = offered.index(kept) if kept and kept in offered else self._index
        self._follow_selection()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        end = 0
        for choice in self.choices:
            if end <= event.x < (end := end + self._cell(choice).cell_length):
                self.select_key(choice.key)

    def render_line(self, y: int) -> Strip:
        return paint(self, Content("").join(map(self._cell, self.choices)), self.size.width)

    def _offer_at(self, shown: Checkpoint, offered: list[Choice]) -> None:
        if shown.identity != self._identity:
            self._identity = shown.identity
            # What the user has chosen for one declined finding holds when another comes or goes.
            kept = self.actions if shown.declined else {}
            self.actions = {c.record.id: kept.get(c.record.id, c.recommended) for c in shown.group}
        own = part_for(shown, self._current)
        is_advised = shown.is_preselected and own.draft.source != "person"
        self.offer(offered, own.recommended if is_advised else None, preselect=False)
        if shown.is_preselected:
            self._index = [choice.name for choice in offered].index(self.actions[self._current])

    def _select(self, index: int | None) -> None:
        super()._select(index)
        self._follow_selection()

    def _follow_selection(self) -> None:
        """In a group, selecting resolve or post sets that for the current item alone."""
        choice = self.selected
        if choice and choice.name in ("resolve", "post") and self._current in self.actions:
            self.actions[self._current] = "post" if choice.name == "post" else "resolve"
        title = f"Enter: {choice.effect}" if choice else "Choose one, then Enter"
        self.border_title = Content(f" {title} ")

    def _height(self, width: int) -> int:
        return 1

    def _cell(self, choice: Choice) -> Content:
        is_selected = choice == self.selected
        # Beside the list on a small screen, there is room to name only the selected one.
        name = f" {choice.name}" if is_selected or not 0 < self.size.width < 60 else ""
        cell = Content.assemble(
            "❯ " if is_selected else "  ",
            (choice.key, "" if is_selected else MUTED),
            (f"{name}{' ★' * (choice.name == self._recommended)}", "bold" * is_selected),
            " " * (self.size.width >= 66),
        )
        return cell.stylize_before("$text-primary on $primary-muted") if is_selected else cell


def part_for(shown: Checkpoint, item_id: str) -> Checkpoint:
    """The part of a group's checkpoint that is for one of its items."""
    return next((each for each in shown.members if each.record.id == item_id), shown)


def _undrafted(record: Record) -> object:
    """What the user has selected holds when the agent takes a queued item up."""
    is_held = record.state in (State.SCREENING, State.STALLED)
    return is_held and (record.state, record.message), record.item.comments


def _choices(view: View, record: Record, shown: Checkpoint | None) -> list[Choice]:
    has_reply = shown and part_for(shown, record.id).reply.text
    effects = {}
    if record.is_answered:
        effects = {"resolve": "only resolve the thread", "post": "leave the thread open"}
    elif record.item.kind == "update":
        effects = {"resolve": "approve the update"}
    elif shown and shown.declined:
        every = f"approve all {len(shown.declined)}"
        effects = {"resolve": every, "post": f"{every}, and leave this one open"}
    elif shown and not record.item.takes_reply:
        effects = {"resolve": "approve the change" if shown.files else "done; it needs no change"}
    elif record.item.kind != "thread":
        resolve = "as post: it has no thread" if has_reply else "done, and post nothing"
        effects = {"resolve": resolve, "post": "approve it, for the review's body"}
    elif not has_reply:
        effects = {"resolve": "approve it, to resolve with no reply"}
    effects["skip"] = _skip_effect(record, shown)
    offered = (_BY_NAME[name] for name in choices_for(view, record))
    return [each._replace(effect=effects.get(each.name, each.effect)) for each in offered]


def _skip_effect(record: Record, shown: Checkpoint | None) -> str:
    if shown and record.lead:
        return "take this one out, and skip it"
    what = f"skip all {len(shown.group)};" if shown and shown.members else "no reply,"
    if record.patch:
        return f"{what} its edits stay in your files"
    if record.commit:
        return f"{what} its commit stays"
    has_change = shown.placed if shown else record.change or record.turn
    return f"{what} {'drop the change' if has_change else 'leave it open'}"
