import asyncio
import os
import pty
import re
import subprocess
import sys

import pytest
from textual import events
from textual.content import Content
from textual.widgets import Static

from address_review_comments.errors import Problem
from address_review_comments.tui.widgets.diff_view import DiffView
from address_review_comments.tui.widgets.text_box import TextBox
from tests.support.showing import Showing, text_of


async def test_controls_that_reach_a_widget_do_not_reach_the_terminal():
    widget = Static(Content("a\x1b[2Jb\u202ec"))
    async with Showing(widget).run_test():
        assert text_of(widget) == "a\ufffd[2Jb\ufffdc"


async def test_help_explains_the_keys_that_work_now():
    app = Showing(DiffView())
    async with app.run_test() as pilot:
        await pilot.press("?")
        texts = [str(each.content) for each in app.screen.query(Static)]
        assert texts[:3] == ["space", "Fold", "Fold or unfold the file at the cursor."]
        await pilot.press("escape")
        assert app.focused is app.widget


@pytest.mark.parametrize(
    ("setting", "theme"), [(" Light", "textual-light"), ("Tokyo Night", "tokyo-night")]
)
def test_the_theme_setting_is_read_as_people_write_it(setting, theme):
    assert Showing(Static(), setting).theme == theme


def test_an_unknown_theme_lists_the_known_ones():
    with pytest.raises(Problem, match=r"'neon'.*nord"):
        Showing(Static(), "neon")


async def test_a_crash_is_raised_and_no_local_variable_is_printed(capfd):
    class Crashing(Showing):
        def on_mount(self):
            token = "ghp_" + "x" * 8
            raise ValueError(len(token))

    with pytest.raises(ValueError, match="12"):
        await Crashing(Static()).run_async(headless=True)
    assert capfd.readouterr().err == ""


async def test_a_problem_in_a_worker_is_raised_with_no_traceback_printed(capfd):
    class Failing(Showing):
        async def fail(self):
            raise Problem("The disk is full.", "Free some space.")

        def on_mount(self):
            self.run_worker(self.fail())

    with pytest.raises(Problem, match="disk is full"):
        await Failing(Static()).run_async(headless=True)
    assert capfd.readouterr().err == ""


def test_the_base_app_loads_no_pydantic_and_refuses_to_run_without_a_terminal():
    script = (
        "import sys; from address_review_comments.tui import base;"
        "print('pydantic' in sys.modules); base.require_terminal()"
    )
    done = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True)
    assert done.stdout == "False\n"
    assert "needs a terminal" in done.stderr


@pytest.mark.parametrize(("kind", "notices"), [(DiffView, 1), (Static, 1), (TextBox, 0)])
async def test_a_paste_with_no_box_open_is_said(kind, notices):
    app = Showing(kind())
    async with app.run_test(notifications=True) as pilot:
        app.post_message(events.Paste("some words"))
        await pilot.pause()
        await pilot.pause()
        assert len(app.screen.query("Toast")) == notices


@pytest.mark.parametrize("terminal", ["iTerm.app", "ghostty"])
def test_a_terminal_is_not_asked_to_send_text_as_escape_codes(terminal):
    script = (
        "from address_review_comments.tui.base import BaseApp\n"
        "async def leave(pilot): pilot.app.exit()\n"
        "BaseApp().run(auto_pilot=leave)"
    )
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM_PROGRAM": terminal}
    done = subprocess.run(
        [sys.executable, "-c", script], stdin=theirs, capture_output=True, env=env
    )
    os.close(ours)
    os.close(theirs)
    assert re.findall(rb"\x1b\[([<>]\d*)u", done.stderr) == [b">1", b"<"]


async def test_tasks_start_in_an_app_as_they_do_outside_one():
    def usual(loop, work, **options):
        return asyncio.Task(work, loop=loop, **options)

    # As Textual does when it runs an app, though not under `run_test`.
    loop = asyncio.get_running_loop()
    loop.set_task_factory(getattr(asyncio, "eager_task_factory", usual))
    async with Showing(Static()).run_test():
        assert loop.get_task_factory() is None
