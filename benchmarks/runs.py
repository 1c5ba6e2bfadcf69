"""The real run on a pseudo-terminal. A script plays the agent, and a timer the person."""

import json
import re
import shlex
import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.figures import Figure, percentile
from benchmarks.terminal import Terminal
from benchmarks.world import BODY, PROGRAM, open_world, usual_threads

ENTER, PAGE_DOWN, RIGHT, LEFT = "\r", "\x1b[6~", "\x1b[C", "\x1b[D"
DRAFT_SECONDS, DECISION_SECONDS = 3, 1
ANY_REPLY = r"Reply-PRRT_\d+\."
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Painted")
Empty().run()
"""
_PROPOSE = {"propose": {"draft_reply": "Reply-{thread_id}."}}
_FIX = [{"write": "fixes/{thread_id}.py", "text": "fixed = True\n"}, _PROPOSE]
_NEVER = [{"pause": 600}]


def launch(world, turns, *flags):
    """A new run. `turns` maps a thread's id, or `*`, to what the agent does for it."""
    script = world.home / "script.json"
    script.write_text(json.dumps({"threads": {key: [steps] for key, steps in turns.items()}}))
    agent = shlex.join([sys.executable, "-m", "address_review_comments_mock.agent", str(script)])
    # The file's time stamp says when the agent's process was started.
    agent = shlex.join(["sh", "-c", f": >{shlex.quote(str(world.home))}/started; exec {agent}"])
    shutil.rmtree(world.home / "state", ignore_errors=True)
    env = world.env | {"ADDREV_STATE_DIR": str(world.home / "state")}
    return Terminal([PROGRAM, "42", "--agent", agent, *flags], world.clone, env)


def waiting():
    """First checkpoint to last decision, over the person's own time."""
    threads = 24
    for flags, most in ((["--jobs", "4"], 1.10), ([], None)):
        turns = {"*": [{"pause": DRAFT_SECONDS}, *_FIX]}
        with open_world(usual_threads(threads)) as world, launch(world, turns, *flags) as terminal:
            shown_at = first_at = terminal.sees(ANY_REPLY)
            new_reply = _new_replies(terminal)
            for left in reversed(range(threads)):
                terminal.idle(shown_at + DECISION_SECONDS - time.time())
                decided_at = terminal.press(ENTER)
                shown_at = terminal.sees(next(new_reply) if left else "Every thread is decided")
        span = decided_at - first_at
        yield Figure(
            "First checkpoint to last decision, over the person's time: "
            + ("`--jobs 4`" if flags else "no `--jobs`"),
            span / (threads * DECISION_SECONDS),
            most,
            detail=f"{span:.1f} s for {threads} threads",
        )


def enter():
    """Enter to the next checkpoint, while earlier decisions are committed and posted."""
    presses = 40
    with (
        open_world(usual_threads(presses + 1), files=20_000) as world,
        launch(world, {"*": _FIX}, "--jobs", "4") as terminal,
    ):
        terminal.sees(ANY_REPLY)
        new_reply, times = _new_replies(terminal), []
        pattern = next(new_reply)
        terminal.sees(f"{presses + 1} ready")
        for _ in range(presses):
            terminal.idle(DECISION_SECONDS)
            times.append(terminal.answer_ms(ENTER, pattern))
            pattern = next(new_reply)
    detail = f"median {statistics.median(times):.0f} ms; {presses} presses"
    what = "Enter to the next ready checkpoint, 20,000 files, 95th percentile"
    yield Figure(what, percentile(times, 95), 100, "ms", detail)


def paint():
    """Launch to first paint, and whether the agent starts while the fetch runs."""
    ours, empty, leads = [], [], []
    with open_world(usual_threads(300), replay=True) as world:
        for _ in range(8):
            with Terminal([sys.executable, "-c", EMPTY_APP], world.clone, world.env) as terminal:
                empty.append(terminal.sees("Painted") - terminal.launched_at)
            with launch(world, {"*": [{"say": "Thinking"}, *_NEVER]}) as terminal:
                ours.append(terminal.sees("Reading the pull request") - terminal.launched_at)
                terminal.sees("Thinking")
                fetched_at = max(answered_at for _, answered_at in world.take_requests())
                leads.append((world.home / "started").stat().st_mtime - fetched_at)
            world.take_requests()
    # The first round fills the caches.
    mine, theirs, lead = (statistics.median(each[1:]) * 1000 for each in (ours, empty, leads))
    detail = f"{mine:.0f} ms over {theirs:.0f} ms"
    yield Figure("Launch to first paint, over an empty Textual app", mine / theirs, 1.5, "", detail)
    what = "The agent's start, counted from the fetch's last answer, 300 threads"
    yield Figure(what, lead, 0, "ms")


def big_screens():
    """A 20,000-line diff and a 60 KB comment, each opened by Enter on the thread before it."""
    code = "".join(f"value_{n} = compute({n}, 'text')  # row-{n}.\n" for n in range(20_000))
    comment = "".join(f"- **Point-{n}.** `cart` is [empty](https://x.test)\n" for n in range(1200))
    comment = (comment + BODY * 10)[:60_000]
    big_diff = [{"write": "big.py", "text": code}, _PROPOSE]
    opens, keys = {"diff": [], "comment": []}, {"diff": [], "comment": []}
    for _ in range(3):
        with open_world([[BODY], [BODY], [comment]]) as world:
            turns = {"*": [_PROPOSE], world.thread_ids[1]: big_diff}
            with launch(world, turns, "--jobs", "1") as terminal:
                terminal.sees("3 ready")
                for kind, key, mark in (("diff", PAGE_DOWN, "row"), ("comment", "j", "Point")):
                    terminal.idle(DECISION_SECONDS)
                    opens[kind].append(terminal.answer_ms(ENTER, rf"{mark}-1\."))
                    keys[kind] += _key_times(terminal, [(key, rf"{mark}-\d+\.")] * 10)
    for kind, name in (("diff", "A 20,000-line diff"), ("comment", "A 60 KB comment")):
        yield from _screen_figures(name, opens[kind], keys[kind])


def many_threads():
    """Opening, keys, time and memory at 3,000 threads, beside 300."""
    seconds, memory = {}, {}
    for threads in (300, 3000):
        opens, keys, spans, peaks = [], [], [], []
        with open_world(usual_threads(threads), replay=True) as world:
            for _ in range(4):
                with launch(world, {"*": [_PROPOSE]}) as terminal:
                    stored_at = _when_stored(world, terminal)
                    opens.append((terminal.sees(r"app\.py:3\b") - stored_at) * 1000)
                    spans.append(terminal.sees(ANY_REPLY) - terminal.launched_at)
                    turning = [(RIGHT, rf"· app\.py:{line}\b") for line in range(2, 12)]
                    keys += _key_times(terminal, [("2", "❯ 2"), ("1", "❯ 1"), *turning])
                    peaks.append(_own_peak_mb(terminal.process.pid))
        seconds[threads], memory[threads] = statistics.median(spans[1:]), max(peaks)
    yield from _screen_figures("3,000 threads", opens[1:], keys)
    yield Figure("Memory of a run with its MCP server, 3,000 threads", memory[3000], 250, "MB")
    for what, of, unit in (("Launch to first checkpoint", seconds, "s"), ("Memory", memory, "MB")):
        detail = f"{of[3000]:.3g} {unit} over {of[300]:.3g} {unit}"
        yield Figure(f"{what} of a run, 3,000 threads over 300", of[3000] / of[300], 10, "", detail)


def _new_replies(terminal):
    """Patterns for a reply other than those seen so far: a decided thread still shows its own."""
    seen = []
    while True:
        seen.append(re.escape(terminal.last_seen))
        yield f"(?!{'|'.join(seen)}){ANY_REPLY}"


def _key_times(terminal, presses):
    times = []
    for key, pattern in presses:
        terminal.idle(0.3)
        times.append(terminal.answer_ms(key, pattern))
    return times


def _screen_figures(name, opens, keys):
    detail = f"slowest of {len(opens)}: {max(opens):.0f} ms"
    yield Figure(f"{name}: opening", statistics.median(opens), 300, "ms", detail)
    detail = f"median {statistics.median(keys):.0f} ms; {len(keys)} presses"
    yield Figure(f"{name}: a key, 95th percentile", percentile(keys, 95), 50, "ms", detail)


def _when_stored(world, terminal):
    """The screen is built as soon as the threads are in the journal."""
    address = f"{(world.home / 'state/journal.sqlite3').as_uri()}?mode=ro"
    while terminal.process.poll() is None:
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, 0, uri=True)) as journal:
            if journal.execute("SELECT 1 FROM records LIMIT 1").fetchone():
                break
        terminal.idle(0.005)
    return time.time()


def _own_peak_mb(pid):
    """The peaks of the process and of those below it that are ours, added up. Needs Linux."""
    process, total = Path("/proc", str(pid)), 0.0
    with suppress(OSError):  # a git that has just ended
        words = (process / "cmdline").read_text().split("\0")
        if PROGRAM in words or "address_review_comments" in words:
            total += int((process / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        for listing in process.glob("task/*/children"):
            total += sum(map(_own_peak_mb, listing.read_text().split()))
    return total
