"""Writes docs/screenshot.svg from the mock's first checkpoint: `python scripts/screenshot.py`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.flows import Standalone
from address_review_comments.tui.run.screen import RunScreen
from address_review_comments_mock.demo import open_demo

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.svg"


async def first_checkpoint(clone: Path) -> str:
    app = RunApp(Standalone(clone, "42", {}))
    async with app.run_test(size=(132, 33)) as pilot:
        while not (isinstance(app.screen, RunScreen) and app.screen.stage.checkpoint):
            await pilot.pause(0.1)
        await pilot.pause(0.5)
        picture = app.export_screenshot(simplify=True)
        app.action_leave()
        await app.workers.wait_for_complete()
    return picture


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, open_demo(Path(folder), "review") as demo:
        os.environ.update(demo.env)
        picture = asyncio.run(first_checkpoint(demo.world.clone))
    # The picture loads nothing from elsewhere.
    TARGET.write_text(re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL), "utf-8")


if __name__ == "__main__":
    main()
