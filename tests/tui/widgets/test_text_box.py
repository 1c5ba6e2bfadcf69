import pytest
from textual.binding import Binding
from textual.widgets import Static

from address_review_comments.tui.widgets.text_box import TextBox
from tests.support.basics import eventually
from tests.support.showing import Showing, send


class Typing(Showing):
    BINDINGS = [Binding(key, f"did('{key}')", priority=True) for key in ("ctrl+c", "enter", "p")]

    def __init__(self, widget):
        super().__init__(widget)
        self.done = []

    def action_did(self, key):
        self.done.append(key)

    def on_text_box_submitted(self):
        self.done.append(self.widget.text)


@pytest.mark.parametrize("new_line", ["\n", "\x1b[13;2u"], ids=["ctrl+j", "shift+enter"])
async def test_enter_sends_every_line_and_the_box_grows(new_line):
    app = Typing(TextBox("one"))
    async with app.run_test():
        send(app, f"{new_line}p{new_line}three\r")
        await eventually(lambda: app.done and app.widget.size.height == 3)
        assert app.done == ["one\np\nthree"]


@pytest.mark.parametrize("paste", ["\x1b[200~a\r\rb\r\x1b[201~", "a\r\rb\r", "a\r\n\r\nb\r\n"])
async def test_a_paste_arrives_whole_and_sends_nothing(paste):
    app = Typing(TextBox())
    async with app.run_test():
        send(app, paste)
        await eventually(lambda: app.widget.text == "a\n\nb\n")
        assert app.done == []


async def test_a_paste_outside_a_box_presses_no_key():
    app = Typing(Static())
    async with app.run_test():
        send(app, "please\rstop\r")
        app.keyboard.flush()
        send(app, "\x03")
        await eventually(lambda: app.done)
        assert app.done == ["ctrl+c"]


async def test_in_an_editor_enter_is_a_new_line():
    app = Typing(TextBox("a", enter_sends=False))
    async with app.run_test() as pilot:
        await pilot.press("enter")
        assert (app.widget.text, app.done) == ("a\n", [])


async def test_ctrl_c_in_a_box_copies_and_never_leaves():
    app = Typing(TextBox("mine"))
    async with app.run_test() as pilot:
        await pilot.press("ctrl+c", "shift+home", "ctrl+c")
        assert (app.clipboard, app.widget.text, app.done) == ("mine", "mine", [])


async def test_ctrl_c_copies_text_that_is_selected_on_screen():
    app = Typing(Static("theirs"))
    async with app.run_test() as pilot:
        app.widget.text_select_all()
        await pilot.press("ctrl+c")
        assert (app.clipboard, app.done) == ("theirs", [])
