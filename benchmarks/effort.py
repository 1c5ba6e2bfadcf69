"""Count what the mock's typical review costs, beside the last release: python -m benchmarks.effort

The real process runs in tmux. A simulated person lets the agent make its drafts, takes every
recommendation, and sends at the end.
"""

import argparse
import json
import re
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from address_review_comments.program import own_command
from address_review_comments_mock.demo import open_demo
from tests.support.basics import git, wait_until
from tests.support.terminal import Terminal

# With no flags it drafts one item at a time, and posts each reply once it is approved.
LAST_RELEASE = "312de33"
ANSWER = "The terms changed to 30 days in May."
_ANSWER_SECONDS = 15
_AT_CHECKPOINT = "3 edit "
_SUMMARY, _OUTGOING = "Every thread is decided", "What goes out"
# An Enter that follows another sooner than this is held back for a moment.
_DECISION_SECONDS = 0.8
# Shown for the item whose answer only the person knows.
_NEEDS_ANSWER = "says where 30 comes from"


class Person:
    def __init__(self, terminal):
        self.terminal, self.keys, self.checkpoints = terminal, 0, 0
        # The seconds from each decision to the next thing that there is to do.
        self.waits = []
        self._pressed_at = 0.0

    def let_the_agent_draft(self, journal):
        """The list is longer than the screen, so the journal is asked."""
        query = "SELECT json_extract(data, '$.state') FROM records"
        self._until(lambda now: " ready" in now)
        with closing(sqlite3.connect(journal)) as db:
            self._until(lambda _: not {("queued",), ("drafting",)} & {*db.execute(query)})

    def decide_all(self):
        screen = self._next_screen()
        while _SUMMARY not in screen and _OUTGOING not in screen:
            self.checkpoints += 1
            if _asks(screen):
                self._press("4", until=lambda now: "❯ 4" in now)
                self._press("Enter", until=lambda now: "Enter sends" in now)
                self.terminal.type(ANSWER)
                self._press("Enter", until=lambda now: "Enter sends" not in now)
            else:
                if "Choose one" in screen:  # a draft that is in doubt has no recommendation
                    self._press("1", until=lambda now: "❯ 1" in now)
                self._approve(_remaining(screen))
            screen = self._next_screen()
            self.waits.append(time.monotonic() - self._pressed_at)

    def _approve(self, left):
        """Where a list is longer than the screen, Enter first shows the rest."""
        while _remaining(screen := self.terminal.screen()) == left:
            more = _lines_below(screen)
            self._press(
                "Enter",
                until=lambda now, more=more: (
                    _remaining(now) != left or ("More replies" in now and _lines_below(now) != more)
                ),
            )

    def send_and_quit(self):
        self._until(lambda now: _OUTGOING in now and "·······" not in now)
        self.waits[-1] = time.monotonic() - self._pressed_at  # it lasts until the commits are made
        while "read on" in (screen := self.terminal.screen()):
            self._press("Enter", until=lambda now: now != screen)
        self._press("Enter", until=lambda now: _OUTGOING not in now)
        self._until(lambda now: "Ask again" in now)
        self._press("q", until=lambda now: "[exit 0]" in now)

    def push_and_quit(self):
        """In the last release, which has posted each reply by then."""
        self._until(lambda now: "to send" not in now)
        self._press("p", until=lambda now: "Pushed" in now)
        self._press("q", until=lambda now: "[exit 0]" in now)

    def _press(self, key, until):
        """A busy machine may refuse an Enter as too early. That press is not counted."""
        self.keys += 1
        for _ in range(3):
            time.sleep(max(self._pressed_at + _DECISION_SECONDS - time.monotonic(), 0))
            self.terminal.choose("", key)
            self._pressed_at = time.monotonic()
            while time.monotonic() < self._pressed_at + _ANSWER_SECONDS:
                if until(self.terminal.screen()):
                    return
                time.sleep(0.02)
        raise AssertionError(f"{key} does nothing on\n{self.terminal.screen()}")

    def _next_screen(self):
        def has_work(now):
            is_in_doubt = "Choose one" in now and _AT_CHECKPOINT in now
            return is_in_doubt or _asks(now) or any(mark in now for mark in ("★", _SUMMARY))

        return self._until(lambda now: _OUTGOING in now or (has_work(now) and _remaining(now)))

    def _until(self, holds):
        def screen_if_so():
            return holds(screen := self.terminal.screen()) and screen

        return wait_until(screen_if_so, self.terminal.screen, 0.05)


def _asks(screen):
    return _NEEDS_ANSWER in screen and ANSWER not in screen


def _remaining(screen):
    return (found := re.search(r"(\d+) remaining", screen)) and found[1]


def _lines_below(screen):
    return re.findall(r"(\d+) more", screen)


def play(folder, *, last_release=False, is_tiny=False):
    """The counts, by name. `folder` is empty."""
    with open_demo(folder / "mock", "typical") as demo:
        world, env = demo.world, demo.env
        (pull,) = world.repository.pull_requests
        if is_tiny:
            pull.threads[:] = [t for t in pull.threads if _NEEDS_ANSWER in str(world.turns[t.id])]
        git(world.remote, "config", "core.logAllRefUpdates", "true")  # an entry for each push
        reviewed, reviews = pull.head_ref_oid, len(pull.reviews)
        script = {"threads": world.turns, "log": "log"}
        (demo.folder / "script.json").write_text(json.dumps(script))
        if last_release:
            env["PYTHONPATH"] = _unpack_last_release(folder)
        command = own_command(*world.arguments)
        with Terminal(command, world.clone, env, size=(140, 50)) as terminal:
            person = Person(terminal)
            if last_release:
                person.decide_all()
                person.push_and_quit()
            else:
                person.let_the_agent_draft(demo.folder / "state" / "journal.sqlite3")
                person.decide_all()
                person.send_and_quit()
        waited = f"{sum(person.waits):.1f} s; the longest {max(person.waits):.2f} s"
        log = [json.loads(line) for line in (demo.folder / "log").read_text().splitlines()]
        pushed = f"{reviewed}..{pull.head_ref_name}"
        return {
            "Agent turns": sum(entry["event"] == "prompt" for entry in log),
            "Checkpoints": person.checkpoints,
            "Key presses": person.keys,
            "Waiting once the drafts are made": "none are made ahead" if last_release else waited,
            "Commits": int(git(world.remote, "rev-list", "--count", pushed)),
            "Pushes": len(git(world.remote, "reflog", "show", pull.head_ref_name).splitlines()),
            "Reviews": len(pull.reviews) - reviews,
            "Comments outside a review": len(pull.comments),
            "Threads resolved": sum(thread.is_resolved for thread in pull.threads),
            "The pushed tree": git(world.remote, "rev-parse", f"{pull.head_ref_name}^{{tree}}")[:7],
        }


def _unpack_last_release(folder):
    command = ["git", "archive", LAST_RELEASE, "src"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return str(folder / "src")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only see that it runs, on two items")
    is_tiny = parser.parse_args().tiny
    columns = {}
    for name in ["No flags"] if is_tiny else [LAST_RELEASE, "No flags"]:
        with tempfile.TemporaryDirectory() as folder:
            how = {"last_release": name == LAST_RELEASE, "is_tiny": is_tiny}
            columns[name] = play(Path(folder).resolve(), **how)
    print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for what in columns["No flags"]:
        print(f"| {what} | {' | '.join(str(counts[what]) for counts in columns.values())} |")


if __name__ == "__main__":
    main()
