"""Writes docs/pictures/ by taking the mock's tour: `python scripts/screenshot.py`."""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.flows import Standalone
from address_review_comments_mock.demo import open_demo

ROOT = Path(__file__).resolve().parents[1]
TOUR_FLAGS = {"check": "scripts/test"}
SIZE = (120, 36)


async def take_tour(clone: Path, pull_request: str) -> None:
    from tests.support.person import Person

    app = RunApp(Standalone(clone, pull_request, TOUR_FLAGS))
    async with app.run_test(size=SIZE) as pilot:
        person = Person(pilot)

        async def picture(name: str, text: str) -> None:
            await person.sees(text)
            await pilot.pause(1)
            svg = app.export_screenshot(title="address-review-comments", simplify=True)
            # The picture loads nothing from elsewhere.
            svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
            (ROOT / "docs/pictures" / f"{name}.svg").write_text(svg, "utf-8")

        async def answer(words: str) -> None:
            await person.press("4", "enter")
            await person.sees("Type a few words")
            await person.type(words)
            await person.press("enter")

        # Once all is drafted, the checkpoints open in the order of the list.
        await person.sees("7 ready")
        for tip in ("Suggestions need no agent", "One point, made several times"):
            await person.sees(tip)
            await person.press("enter")
        await picture("failed-check", "The check caught a bad fix")
        await answer("A full refund must still go through.")
        await person.sees("Only you know this")
        await answer("Our terms of sale say so.")
        await person.sees("5 ready", "One Enter covers them")
        await person.press("enter")
        await person.sees("2 ready")
        await picture("checkpoint", "My mistake")
        for remaining in (2, 1):
            await person.sees(f"{remaining} remaining", "Enter approves this change")
            await person.press("enter")
        await person.sees_what_goes_out()
        await picture("publication", "one push, one review")
        await person.press("enter")
        await person.sees("That was the tour")
        await person.press("q")
        await person.sees_it_end()


def main() -> None:
    sys.path.insert(0, str(ROOT))  # the tests' driver presses the keys
    with tempfile.TemporaryDirectory() as folder, open_demo(Path(folder), "tour") as demo:
        os.environ.update(demo.env)
        asyncio.run(take_tour(demo.world.clone, demo.world.arguments[0]))


if __name__ == "__main__":
    main()
