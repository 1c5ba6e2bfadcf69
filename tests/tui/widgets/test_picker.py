"""Which presses of Enter count, and what the picker shows. The clock is the test's own."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from textual.binding import Binding

from address_review_comments.tui.widgets.picker import Choice, Picker
from tests.support.basics import eventually
from tests.support.showing import Showing, lines_of, send

CHOICES = [Choice("1", "resolve", "commit, reply and resolve"), Choice("2", "skip", "do nothing")]


class Asking(Showing):
    BINDINGS = [Binding("enter", "confirm", priority=True)]

    def __init__(self):
        super().__init__(Picker())
        self.now, self.acted, self.answers = 0.0, [], []
        self.keyboard.clock = lambda: self.now

    def action_confirm(self):
        self.answers.append(self.widget.when_meant("enter", lambda: self.acted.append(self.now)))


@asynccontextmanager
async def asking(width=80, **options):
    app = Asking()
    async with app.run_test(size=(width, 10)) as pilot:
        app.widget.offer(CHOICES, "skip", **options)
        await eventually(lambda: app.widget.arming.is_shown)
        yield app, pilot


@pytest.mark.parametrize(
    ("presses", "counted"),
    [
        ([0.2], []),
        ([0.3], [0.3]),
        ([0.3, 0.4], [0.3]),
        ([0.2, 0.4, 0.6], []),
        # Held since the checkpoint before: a pause, and then the keyboard's repeats.
        ([0.0, 0.5, 0.53, 0.56], []),
        ([0.0, 0.5], [0.5]),
    ],
)
async def test_a_double_or_held_enter_confirms_nothing(presses, counted):
    acted, later = [], []
    async with asking() as (app, _):
        for app.now in presses:
            app.widget.when_meant("enter", lambda at=app.now: acted.append(at))
        app.widget.set_timer(0.13, lambda: later.append("past any deferred press"))
        await eventually(lambda: later and len(acted) >= len(counted))
    assert acted == counted


async def test_a_press_is_judged_by_when_it_arrived_and_an_early_one_is_reported():
    async with asking() as (app, _):
        app.now = 100
        send(app, "\r", age=99.9)
        await eventually(lambda: app.answers)
        assert (app.answers, app.acted) == ([False], [])
        send(app, "\r")
        await eventually(lambda: app.acted)
        assert app.answers == [False, True]


async def test_the_rest_starts_at_the_paint_though_the_picker_is_behind_with_its_messages():
    async with asking() as (app, _):
        caught_up = asyncio.Event()
        app.widget.call_later(caught_up.wait)
        app.widget.rearm()
        app.screen.refresh()
        try:
            await eventually(lambda: app.widget.arming.is_shown)
        finally:
            caught_up.set()


async def test_with_nothing_preselected_an_arrow_or_a_number_selects():
    async with asking(preselect=False) as (app, pilot):
        assert app.widget.selected is None
        assert not any("❯" in line for line in lines_of(app.widget))
        await pilot.press("down")
        assert app.widget.selected.name == "resolve"


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (44, ["❯ 1 resolve    commit, reply and resolve", "  2 skip ★     do nothing"]),
        (20, ["❯ 1 resolve", "  2 skip ★", "  commit, reply and", "  resolve"]),
    ],
)
async def test_the_effect_is_explained_at_every_width(width, lines):
    async with asking(width) as (app, _):
        app.widget.select_key("1")
        assert lines_of(app.widget) == lines
