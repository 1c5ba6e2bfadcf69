"""A run on screen, with Textual's pilot: a person who reads it and presses keys."""

from contextlib import asynccontextmanager

from textual import events
from textual._context import visible_screen_stack

from address_review_comments.model.events import Drafted
from address_review_comments.model.record import Draft, Proposal
from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.flows import Standalone, show_session
from address_review_comments.tui.run.screen import RunScreen
from tests.support.basics import eventually
from tests.support.runs import open_session
from tests.support.showing import Clock, at_rest


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.clock = self.app.keyboard.clock = Clock()

    @property
    def text(self):
        """What the terminal would show, row by row."""
        with self.app._context():
            # Without this, what lies behind a dialog is drawn blank, and stays so.
            visible_screen_stack.set(self.app._background_screens)
            return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def screen(self):
        """The run's screen, even while a dialog covers it."""
        return next(each for each in self.app.screen_stack if isinstance(each, RunScreen))

    async def sees(self, *texts):
        def is_there():
            screen = self.text
            return all(text in screen for text in texts)

        await at_rest(self.app, is_there, lambda: f"no {texts} in\n{self.text}", every=0.1)

    async def until(self, condition):
        return await at_rest(self.app, condition, lambda: self.text)

    async def press(self, *keys):
        for key in keys:
            if key in ("enter", "escape"):
                await self.rest()
            await self.hit(key)

    async def hit(self, key):
        """With no rest before it."""
        self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause(0.004)
        await self.pilot.pause(0)

    async def type(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)

    async def rest(self):
        """Enter and Esc count only after the screen has been painted and left alone a while."""
        await self.pilot.pause(0)
        assert self.text
        await self.pilot.pause(0)
        self.clock.skipped += 1

    async def at_checkpoint(self, thread):
        def is_open():
            screen = self.app.screen
            shown = isinstance(screen, RunScreen) and screen.stage.checkpoint
            return shown and shown.record.id == getattr(thread, "id", thread)

        await self.until(is_open)

    async def sees_what_goes_out(self, *texts):
        """Its commits are made and checked by then."""

        def is_ready():
            outgoing = getattr(self.app.screen, "outgoing", None)
            return outgoing and outgoing.is_ready

        await self.until(is_ready)
        await self.sees("What goes out", *texts)

    async def sends(self, *texts_after):
        """Enter on "What goes out", which has opened by itself or with `p`."""
        await self.sees_what_goes_out()
        await self.press("enter")
        await self.until(lambda: (on := self.app.screen) is self.screen and not on.view.is_sending)
        await self.sees(*texts_after)

    async def sees_it_end(self):
        await eventually(lambda: self.app.return_code is not None, lambda: self.text)
        return self.app.summaries


def run_app(script, *, whole=False, theme=None, drafts=None, **flags):
    """With `whole`, it starts as the command does: it chooses its agent, and runs it over ACP.

    With `drafts`, every item has that reply ready at the start.
    """

    async def flow(app):
        app.use_theme(theme)
        async with open_session(script, **flags) as session:
            if drafts:
                drafted = Drafted(Draft(Proposal("", drafts, "resolve", "Fix it")))
                session.store.apply_all(lambda records: [(each.id, drafted) for each in records])
            await show_session(app, session, (1, 1))

    whole_flags = {"agent": script.command, "theme": theme, **flags}
    return RunApp(Standalone(script.project.clone, "42", whole_flags) if whole else flow)


@asynccontextmanager
async def on_screen(script, size=(120, 36), **flags):
    app = run_app(script, **flags)
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Person(pilot)
        await eventually(lambda: app.return_code is not None or app.action_leave())
