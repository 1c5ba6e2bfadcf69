"""The screen's first lines: the pull request, how much is left, and news of the whole run."""

import time

from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from address_review_comments.model.record import UNSENT
from address_review_comments.run.open import PENDING_REVIEW
from address_review_comments.run.rounds import what_rounds_did
from address_review_comments.run.view import View
from address_review_comments.text import one_line, visible
from address_review_comments.tui.widgets.arming import Arming
from address_review_comments.tui.widgets.lines import paint


class TitleBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, place: tuple[int, int]) -> None:
        """`place`: which pull request of how many this is."""
        super().__init__()
        # For Esc, which also works while no picker is drawn.
        self.arming = Arming(self)
        self._place = " ({} of {})".format(*place) if place[1] > 1 else ""
        self._parts = "", "", ""

    def show(self, view: View, index: int, listed: int, marked: int) -> None:
        """`index` is the current item's among those `listed`, or -1."""
        run = view.run
        facts = [f"{listed} match “{one_line(run.narrowing)}”"] if run.narrowing else []
        facts += filter(None, [view.usage, f"{marked} marked" if marked else None])
        if sending := view.records.count(*UNSENT):
            facts.append(f"{sending} to send")
        if view.is_watching:
            facts.append("watching")
        if len(view.needing_user) > 1:
            facts.append(f"{len(view.needing_user)} ready")
        facts.append(f"{view.records.remaining:,} remaining")
        name = f"{run.repository.full_name}#{run.pull_request.number}{self._place}"
        name += f" · round {run.rounds.number}" * (run.rounds.number > 1)
        title = f"· item {index + 1}/{listed} · " * (index >= 0) + run.pull_request.title
        parts = one_line(name), one_line(title), " · ".join(facts)
        if parts != self._parts:
            self._parts = parts
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self.arming.painting()
        name, title, facts = self._parts
        right = Content.styled(f"  {facts}", "bold $text-accent")
        room = max(self.size.width - right.cell_length, 1)
        left = Content.assemble((name, "bold"), " ", title).truncate(room, ellipsis=True, pad=True)
        return paint(self, left + right, self.size.width)


class Banner(Static):
    """It takes no room while there is no news."""

    def __init__(self, view: View) -> None:
        super().__init__(id="banner")
        self._view = view

    def on_mount(self) -> None:
        self.set_interval(1, lambda: self.show(self._view))  # a wait counts down

    def show(self, view: View) -> None:
        self._view, news = view, Content(visible("\n".join(_news(view))))
        self.display = bool(news)
        if news != self.content:
            self.update(news)


def _news(view: View) -> list[str]:
    banners, hold = list(view.run.warnings) if view.decisions == 0 else [], view.hold
    if hold and hold.until is None:
        banners.insert(0, hold.reason)
    elif hold and hold.until and (left := round(hold.until - time.time())) >= 0:
        banners.insert(0, f"{hold.reason} {left // 60}:{left % 60:02} to go.")
    elif view.run.has_pending_review:
        banners.insert(0, PENDING_REVIEW)
    banners += filter(None, [view.watch_news, view.progress])
    if view.decisions == 0:
        banners += filter(None, [what_rounds_did(view.run.rounds), view.run.base.note])
        banners += view.run.workspace_notes
    if view.send_news and not view.summary:
        banners.insert(0, view.send_news)
    if lines := view.hook_output.strip().splitlines():
        banners.insert(0, f"Hook: {lines[-1]}")
    if view.is_ending and view.is_sending:
        banners.insert(0, "Finishing the Send… Ctrl+Q leaves now, and the next run goes on.")
    return banners
