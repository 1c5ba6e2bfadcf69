"""What the guard adds to a tool call."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

from address_review_comments.hosts.layouts import Target
from address_review_comments.journal.database import writing
from address_review_comments.paths import STATE_DIR_VARIABLE
from benchmarks.figures import Figure


def median_ms(checkout, calls, arguments, refused, new_session):
    times = []
    for number in range(calls):
        session = str(number) if new_session else "one"
        call = {"session_id": session, "cwd": str(checkout), "tool_input": arguments}
        started = time.perf_counter()
        printed = subprocess.check_output(
            Target("claude").command("hook", "claude"), input=json.dumps(call).encode()
        )
        times.append((time.perf_counter() - started) * 1000)
        assert (b'"deny"' in printed) == refused, printed
    return statistics.median(times)


def measure(checkout, calls):
    timed = partial(median_ms, checkout, calls)
    subprocess.run(["git", "init", "-q", str(checkout)], check=True)
    tests = {"command": "cd src && pytest -q | tail -5"}
    results = {
        "no run, a file edit": timed({"file_path": "a.py"}, False, False),
        "no run, a command": timed(tests, False, False),
    }
    with writing() as journal:
        journal.execute(
            "INSERT INTO runs (pull_request, checkout, artifacts, last_tool_call, saved_at, data)"
            " VALUES ('o/r#1', ?, '/artifacts', ?, 0, '{}')",
            (str(checkout), time.time()),
        )
    return results | {
        "in a run, allowed": timed(tests, False, False),
        "in a run, refused": timed({"command": "cd x && gh pr diff"}, True, False),
        "in a run, a conversation's first call": timed(tests, False, True),
    }


def hook(is_tiny):
    """What the guard's hook adds to a host's tool call."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, {STATE_DIR_VARIABLE: f"{folder}/state"}),
    ):
        results = measure(Path(folder).resolve() / "checkout", calls=1 if is_tiny else 21)
    for case, milliseconds in results.items():
        yield Figure(f"The guard's hook: {case}", milliseconds, 150, "ms")
