"""A picture of each screen when it is small and dark, and of one when large and light."""

import pytest

from tests.support.person import Person, run_app
from tests.support.script import fix

HUNK = "@@ -1,2 +1,2 @@\n def total(prices):\n-    return 0\n+    return sum(prices)"
FIX = fix(
    "app.py",
    "def total(prices):\n    return sum(prices, start=0)\n",
    "Done: `sum` now has an explicit start.",
    analysis="Right. An empty list gave the **same** result, but this is clearer.",
    commit_message="Give the sum a start",
)
WORKING = [{"think": "Is it so?"}, {"say": "Let me look."}, {"run": "true"}]
SCREENS = {
    "permission": ([*WORKING, {"ask": "make test"}], ["asks permission", "Allow"]),
    "outsider": (FIX, ["Read this first", "Enter Confirm"]),
    "checkpoint": (FIX, ["resolve ★"]),
    "text-box": (FIX, ["resolve ★", ("4", "enter"), "What should change", "Esc Back"]),
    "by-hand": (FIX, ["resolve ★", ("e",), "Commit message", "^s Save"]),
    "help": (FIX, ["resolve ★", ("question_mark",), "Keys"]),
    "what-goes-out": (FIX, ["resolve ★", ("enter",), "❯ ⏎ send"]),
    "summary": (FIX, ["resolve ★", ("enter",), "❯ ⏎ send", ("enter",), "Pushed", "M merges it"]),
}


@pytest.fixture(autouse=True)
def same_commit_ids(home, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-05T10:00:00Z")


@pytest.mark.parametrize("name", [*SCREENS, "checkpoint wide"])
def test_the_screen_looks_right(script, snap_compare, name):
    name, _, is_wide = name.partition(" ")
    size, theme = ((160, 40), "light") if is_wide else ((80, 24), "dark")
    turn, steps = SCREENS[name]
    thread = script.thread(
        turn,
        body="What does `total` give for an empty cart?",
        line=2,
        diff_hunk=HUNK,
        author="maria",
        association="NONE" if name == "outsider" else "MEMBER",
        created_at="2026-01-05T10:00:00Z",
    )

    flags = {"theme": theme, "acp": name == "permission"}

    async def get_there(pilot):
        person = Person(pilot)
        for step in steps:
            await (person.sees(step) if isinstance(step, str) else person.press(*step))
        picture = None
        while picture != (picture := pilot.app.export_screenshot()):
            await pilot.pause(0.05)
        assert thread.is_resolved == (name == "summary")

    assert snap_compare(run_app(script, **flags), terminal_size=size, run_before=get_there)
