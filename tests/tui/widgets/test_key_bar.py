from textual.binding import Binding

from address_review_comments.tui.widgets.key_bar import KeyBar
from tests.support.basics import eventually
from tests.support.showing import Showing, resize, text_of


class Keys(Showing):
    BINDINGS = [
        Binding("a,b", "add", "Add"),
        Binding("h", "hide", "Hidden", show=False),
        Binding("r", "remove", "Remove the last"),
    ]
    added = 0

    def action_add(self):
        self.added += 1
        self.refresh_bindings()

    def check_action(self, action, parameters):
        return action != "remove" or self.added > 0


async def test_a_click_presses_the_key_and_the_bar_follows_what_applies_and_fits():
    app = Keys(KeyBar())
    async with app.run_test() as pilot:
        assert text_of(app.widget) == " a Add  ? Help"
        await pilot.click(app.widget, (4, 0))
        await eventually(lambda: text_of(app.widget) == " a Add  r Remove the last  ? Help")
        await resize(pilot, 20, 5)
        assert text_of(app.widget) == " a Add  ? Help"
