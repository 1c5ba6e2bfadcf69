"""The user's open pull requests, two lines each."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widgets import OptionList, Static, TextArea
from textual.widgets.option_list import Option

from address_review_comments.inbox.inbox import Inbox
from address_review_comments.inbox.rows import InboxRow
from address_review_comments.inbox.runs import OpenRun
from address_review_comments.text import count, one_line, visible
from address_review_comments.tui.run.popups import Popups
from address_review_comments.tui.widgets.key_bar import KeyBar
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.notice_line import NoticeLine


class PullRequestList(OptionList):
    # Enter has no priority, or it would overtake the arrows that were pressed before it.
    BINDINGS = [Binding("enter", "select", "Open", key_display="Enter", tooltip="Open its run.")]


class InboxScreen(Screen[None]):
    DEFAULT_CSS = """
    InboxScreen {
        #title { height: 1; padding: 0 1; background: $panel; }
        #news { max-height: 4; padding: 0 1; color: $text-warning; background: $warning-muted; }
        OptionList, OptionList:focus {
            height: 1fr;
            max-height: 100%;
            padding: 0;
            border: none;
            background: $background;
            background-tint: transparent;
            scrollbar-size-vertical: 1;
            text-wrap: nowrap;
            text-overflow: ellipsis;
            & > .option-list--option-highlighted {
                color: $foreground;
                background: $primary 25%;
                text-style: none;
            }
            &:ansi > .option-list--option-highlighted,
            &:nocolor > .option-list--option-highlighted { text-style: reverse; }
        }
        #about { max-height: 4; padding: 0 1; background: $surface; }
    }
    """
    BINDINGS = [
        Binding("r", "refresh", "Refresh", tooltip="Read everything from GitHub again."),
        Binding("q", "quit", "Quit", tooltip="Quit. Drafts and decisions are kept."),
    ]

    def __init__(self, inbox: Inbox) -> None:
        super().__init__()
        # The rows that the user opens, and None when they quit.
        self.chosen = asyncio.Queue[InboxRow | None]()
        self._inbox, self._list = inbox, PullRequestList()
        self._title, self._news, self._about = (Static(id=id) for id in ("title", "news", "about"))
        self._rows: dict[str, InboxRow] = {}
        self._is_away = False
        # The pull request that the user has moved to. Until they move, the first is selected.
        self._selected: str | None = None
        self._popups: dict[OpenRun, Popups] = {}

    def compose(self) -> ComposeResult:
        yield from (self._title, self._news, self._list, self._about, KeyBar(), NoticeLine())

    def on_mount(self) -> None:
        self._inbox.updates.listener = lambda: self.call_later(self.redraw)
        # A question that had to wait for the user to finish typing is asked here.
        self.set_interval(1, self._ask_questions)
        self.redraw()

    def redraw(self) -> None:
        inbox, rows = self._inbox, self._inbox.rows
        waiting = sum(row.waits_for_user for row in rows)
        facts = [count(len(rows), "open pull request"), f"{waiting} for you"] if rows else []
        facts += ["watching"] * inbox.is_watching
        facts += [] if inbox.is_current else ["as last read" if inbox.failure else "reading…"]
        _show(self._title, Content.assemble(("Inbox  ", "bold"), " · ".join(facts)))
        missing = inbox.listing.missing and f"Some are missing. {inbox.listing.missing}"
        is_empty = inbox.is_current and not rows
        news = inbox.failure or missing or "You have no open pull request." * is_empty
        _show(self._news, Content(visible(news)))
        self._list_rows(rows)
        self._describe()
        self._ask_questions()

    def come_back(self) -> None:
        """Take keys again after a run. Any open dialog has closed with the run's screen."""
        self._is_away, self._popups = False, {}
        self.refresh_bindings()
        self.redraw()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._selected = event.option.id
        self._describe()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._is_away

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self._is_away or (row := self._rows.get(event.option.id or "")) is None:
            return
        if row.local.clone is None:
            self.notify(_how_to_clone(row))
        else:
            self._is_away, self._selected = True, row.entry.key
            self.chosen.put_nowait(row)

    def action_refresh(self) -> None:
        self._inbox.refresh()

    def action_quit(self) -> None:
        self.chosen.put_nowait(None)

    def _list_rows(self, rows: list[InboxRow]) -> None:
        earlier, self._rows = list(self._rows.values()), {row.entry.key: row for row in rows}
        # If no row has moved, only texts are replaced, so that the list stays as it is scrolled.
        if list(map(_place, rows)) == list(map(_place, earlier)):
            for row in (row for row in rows if row not in earlier):
                self._list.replace_option_prompt(row.entry.key, _lines(row))
            return
        options = []
        for waits, title in ((True, "Waiting for you"), (False, "Waiting for others")):
            if part := [row for row in rows if row.waits_for_user == waits]:
                options.append(Option(Content.styled(f"\n {title}", MUTED), disabled=True))
                options += [Option(_lines(row), row.entry.key) for row in part]
        key = self._selected if self._selected in self._rows else next(iter(self._rows), None)
        with self._list.prevent(OptionList.OptionHighlighted):
            self._list.set_options(options)
            self._list.highlighted = self._list.get_option_index(key) if key else None

    def _describe(self) -> None:
        """Show, under the list, what the selected row has no room for."""
        option, lines = self._list.highlighted_option, []
        if option and (row := self._rows.get(option.id or "")):
            where = f"In {_short(row.local.clone)}" if row.local.clone else _how_to_clone(row)
            lines = [row.problem or row.standing.line, where]
        _show(self._about, Content(visible("\n".join(lines))))

    def _ask_questions(self) -> None:
        """Show the questions of agents that draft behind the screen, over whatever is on it."""
        app, behind = self.app, {}
        for run in self._inbox.runs.by_key.values():
            if run.session and not run.is_shown:
                controller = run.session.controller
                behind[run] = self._popups.get(run) or Popups(app, controller, name=run.entry.name)
                # A dialog would come to lie beneath the screen of a run that is opening.
                is_opening = self._is_away and self.is_active
                is_busy = isinstance(app.screen, ModalScreen) or isinstance(app.focused, TextArea)
                is_free = not (is_opening or is_busy)
                behind[run].follow(controller.view(), is_free=is_free, is_on_summary=False)
        self._popups = behind


def _show(line: Static, text: Content) -> None:
    line.display = bool(text)
    if text != line.content:
        line.update(text)


def _place(row: InboxRow) -> tuple[str, bool]:
    return row.entry.key, row.waits_for_user


def _lines(row: InboxRow) -> Content:
    standing = row.standing
    mark, style, text_style = "·", MUTED, MUTED
    if standing.is_ready and not row.ready:
        mark, style, text_style = "✓", "$text-success", "$text-success"
    elif row.waits_for_user:
        mark, style, text_style = "●", "$text-accent", "$foreground 80%"
    parts = [
        (row.problem and "failed", "$text-error"),
        (row.ready, "bold $text-accent"),
        (row.doing, "$text-primary"),
        (standing.reasons, text_style),
        (None if row.local.clone else "no clone here", "$text-warning"),
    ]
    return Content.assemble(
        *((f" {mark} ", style), (one_line(row.entry.name), "bold")),
        f"  {one_line(row.entry.title)}\n   ",
        Content(" · ").join(Content.styled(text, style) for text, style in parts if text),
    )


def _short(folder: Path) -> Path:
    return "~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder


def _how_to_clone(row: InboxRow) -> str:
    name = row.entry.repository.full_name
    return f"No clone of {name} is known. Run `addrev --mine` once in one, then press r here."
