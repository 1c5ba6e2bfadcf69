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


def waiting(is_tiny):
    """First checkpoint to last decision, over the person's own time."""
    threads, draft_seconds = (1, 0) if is_tiny else (24, DRAFT_SECONDS)
    turns = {"*": [{"pause": draft_seconds}, *_FIX]}
    ways = [(["--jobs", "4"], 1.10), ([], None)]
    for flags, most in ways[:1] if is_tiny else ways:
        with open_world(usual_threads(threads)) as world, launch(world, turns, *flags) as terminal:
            shown_at = first_at = terminal.sees(ANY_REPLY)
            new_reply = _new_replies(terminal)
            for left in reversed(range(threads)):
                terminal.idle(shown_at + DECISION_SECONDS - time.time())
                decided_at = terminal.press(ENTER)
                shown_at = terminal.sees(next(new_reply) if left else "What goes out")
        span = decided_at - first_at
        yield Figure(
            "First checkpoint to last decision, over the person's time: "
            + ("`--jobs 4`" if flags else "no flags"),
            span / (threads * DECISION_SECONDS),
            most,
            detail=f"{span:.1f} s for {threads} threads",
        )


def enter(is_tiny):
    """Enter to the next checkpoint, while earlier decisions are committed."""
    presses, files = (1, 20) if is_tiny else (40, 20_000)
    with (
        open_world(usual_threads(presses + 1), files=files) as world,
        launch(world, {"*": _FIX}, "--jobs", "1" if is_tiny else "4") as terminal,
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
    what = f"Enter to the next ready checkpoint, {files:,} files, 95th percentile"
    yield Figure(what, percentile(times, 95), 60, "ms", detail)


def paint(is_tiny):
    """Launch to first paint, and how long after the fetch the agent starts."""
    threads, rounds = (1, 1) if is_tiny else (300, 6)
    ours, empty, leads = [], [], []
    with open_world(usual_threads(threads), replay=True) as world:
        for _ in range(rounds):
            with Terminal([sys.executable, "-c", EMPTY_APP], world.clone, world.env) as terminal:
                empty.append(terminal.sees("Painted") - terminal.launched_at)
            with launch(world, {"*": [{"say": "Thinking"}, *_NEVER]}) as terminal:
                ours.append(terminal.sees("Reading the pull request") - terminal.launched_at)
                stored_at = _when_stored(world, terminal)
                terminal.sees("Thinking")
                # Later requests are not the fetch's, and may still have no answer.
                answers = [at for _, at in world.take_requests() if at and at < stored_at]
                leads.append((world.home / "started").stat().st_mtime - max(answers))
            world.take_requests()
    mine, theirs, lead = (statistics.median(_warm(each)) * 1000 for each in (ours, empty, leads))
    detail = f"{mine:.0f} ms over {theirs:.0f} ms"
    yield Figure("Launch to first paint, over an empty Textual app", mine / theirs, 1.5, "", detail)
    what = f"The agent's start, counted from the fetch's last answer, {threads} threads"
    yield Figure(what, lead, unit="ms")


def big_screens(is_tiny):
    """A 20,000-line diff and a 60 KB comment, each opened by Enter on the thread before it."""
    rows, size, rounds, presses = (100, 5000, 1, 1) if is_tiny else (20_000, 60_000, 3, 10)
    code = "".join(f"value_{n} = compute({n}, 'text')  # row-{n}.\n" for n in range(rows))
    comment = "".join(f"- **Point-{n}.** `cart` is [empty](https://x.test)\n" for n in range(1200))
    comment = f"{BODY}\n\n{comment}"[:size]
    big_diff = [{"write": "big.py", "text": code}, _PROPOSE]
    opens, keys = {"diff": [], "comment": []}, {"diff": [], "comment": []}
    with open_world([[BODY], [BODY], [comment]]) as world:
        for _ in range(rounds):
            with launch(world, {"*": [_PROPOSE], world.thread_ids[1]: big_diff}) as terminal:
                terminal.sees("3 ready")
                for kind, key, mark in (("diff", PAGE_DOWN, "row"), ("comment", "j", "Point")):
                    terminal.press("1")  # so large a change is not preselected
                    terminal.idle(DECISION_SECONDS)
                    opens[kind].append(terminal.answer_ms(ENTER, rf"{mark}-1\."))
                    keys[kind] += _key_times(terminal, [(key, rf"{mark}-\d+\.")] * presses)
    names = {"diff": f"A {rows:,}-line diff", "comment": f"A {size // 1000} KB comment"}
    for kind, name in names.items():
        yield from _screen_figures(name, opens[kind], keys[kind])


def many_threads(is_tiny):
    """Opening, keys, time and memory at 3,000 threads, beside 300."""
    few, many = (3, 3) if is_tiny else (300, 3000)
    turning = [(RIGHT, rf"· app\.py:{line}\b") for line in range(2, min(few, 12))]
    seconds, memory = {}, {}
    for threads, rounds in {few: 3, many: 1 if is_tiny else 4}.items():
        opens, keys, spans, peaks = [], [], [], []
        with open_world(usual_threads(threads), replay=True) as world:
            for _ in range(rounds):
                with launch(world, {"*": [_PROPOSE]}) as terminal:
                    stored_at = _when_stored(world, terminal)
                    opens.append((terminal.sees(r"app\.py:3\b") - stored_at) * 1000)
                    spans.append(terminal.sees(ANY_REPLY) - terminal.launched_at)
                    keys += _key_times(terminal, [("2", "❯ 2"), ("1", "❯ 1"), *turning])
                    peaks.append(_own_peak_mb(terminal.process.pid))
        seconds[threads], memory[threads] = statistics.median(_warm(spans)), max(peaks)
    name = f"{many:,} threads"
    yield from _screen_figures(name, _warm(opens), keys)
    yield Figure(f"Memory of a run with its MCP server, {name}", memory[many], 250, "MB")
    for what, of, unit in (("Launch to first checkpoint", seconds, "s"), ("Memory", memory, "MB")):
        detail = f"{of[many]:.3g} {unit} over {of[few]:.3g} {unit}"
        yield Figure(f"{what} of a run, {name} over {few}", of[many] / of[few], 10, "", detail)


def _warm(rounds):
    """Without the first round, which fills the caches, unless it is the only one."""
    return rounds[1:] or rounds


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


def _own_peak_mb(pid, parents_words=None):
    """The peaks of the process and of those below it that are ours, added up. Needs Linux."""
    process, total = Path("/proc", str(pid)), 0.0
    with suppress(OSError, IndexError):  # a process that has just ended
        words = (process / "cmdline").read_text().split("\0")
        # A child that has yet to start its program has its parent's words and memory.
        if words != parents_words and (PROGRAM in words or "address_review_comments" in words):
            total += int((process / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        for listing in process.glob("task/*/children"):
            total += sum(_own_peak_mb(child, words) for child in listing.read_text().split())
    return total
