"""What the guard adds to a tool call: python -m benchmarks.hook"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from address_review_comments.hosts.layouts import Target
from address_review_comments.journal.database import writing
from address_review_comments.paths import STATE_DIR_VARIABLE

BUDGET_MS = 150
CALLS = 21


def median_ms(checkout: Path, arguments: dict[str, str], refused: bool, new_session: bool) -> float:
    times = []
    for number in range(CALLS):
        session = str(number) if new_session else "one"
        call = {"session_id": session, "cwd": str(checkout), "tool_input": arguments}
        started = time.perf_counter()
        printed = subprocess.check_output(
            Target("claude").command("hook", "claude"), input=json.dumps(call).encode()
        )
        times.append((time.perf_counter() - started) * 1000)
        assert (b'"deny"' in printed) == refused, printed
    return statistics.median(times)


def measure(folder: Path) -> dict[str, float]:
    os.environ[STATE_DIR_VARIABLE] = str(folder / "state")
    checkout = folder / "checkout"
    subprocess.run(["git", "init", "-q", str(checkout)], check=True)
    tests = {"command": "cd src && pytest -q | tail -5"}
    results = {
        "no run, a file edit": median_ms(checkout, {"file_path": "a.py"}, False, False),
        "no run, a command": median_ms(checkout, tests, False, False),
    }
    with writing() as journal:
        journal.execute(
            "INSERT INTO runs (pull_request, checkout, artifacts, last_tool_call, saved_at, data)"
            " VALUES ('o/r#1', ?, '/artifacts', ?, 0, '{}')",
            (str(checkout), time.time()),
        )
    return results | {
        "in a run, allowed": median_ms(checkout, tests, False, False),
        "in a run, refused": median_ms(checkout, {"command": "cd x && gh pr diff"}, True, False),
        "in a run, a conversation's first call": median_ms(checkout, tests, False, True),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder).resolve())
    for name, milliseconds in results.items():
        print(f"{name:40}{milliseconds:5.0f} ms (median of {CALLS}; budget {BUDGET_MS})")
    sys.exit(max(results.values()) > BUDGET_MS)


if __name__ == "__main__":
    main()
