"""The screen's first line: the pull request, and how much is left."""

from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from address_review_comments.model.record import UNSENT
from address_review_comments.run.view import View
from address_review_comments.text import one_line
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

    def show(self, view: View, matches: int, marked: int) -> None:
        run = view.run
        facts = [f"{matches} match “{one_line(run.narrowing)}”"] if run.narrowing else []
        facts += filter(None, [view.usage, f"{marked} marked" if marked else None])
        if sending := view.records.count(*UNSENT):
            facts.append(f"{sending} to send")
        if view.is_watching:
            facts.append("watching")
        if len(view.needing_user) > 1:
            facts.append(f"{len(view.needing_user)} ready")
        facts.append(f"{view.records.remaining:,} remaining")
        name = f"{run.repository.full_name}#{run.pull_request.number}{self._place}"
        parts = one_line(name), one_line(run.pull_request.title), " · ".join(facts)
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
