"""Runs each real agent in each way, from a review thread to a pushed fix and a posted reply.

Needs Linux, tmux, unshare and the agents on PATH. Each trial has no network but loopback, a fresh
home folder, a dummy key and a scripted model. One that fails leaves its folder behind.
"""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trials.offline import is_offline, run_offline, set_up_offline

AGENTS = ("gemini", "opencode", "claude", "codex", "pi")
WAYS = ("command", "installed", "jobs", "standalone", "asking")
# Only these two have a model, not the user, judge their requests by default.
_HAVE_A_JUDGE = ("claude", "codex")


def try_one(agent: str, way: str) -> None:
    from trials.in_host import try_in_host
    from trials.standalone import try_standalone

    # Not in /tmp, where Codex's sandbox lets it write.
    folder, started = Path(tempfile.mkdtemp(prefix="trial-", dir="/var/tmp")), time.monotonic()
    attempt = try_in_host if way in ("command", "project") else try_standalone
    try:
        with set_up_offline():
            models = ", ".join(sorted(attempt(agent, folder, way).model.names))
    except Exception as error:
        sys.exit(f"{agent} {way}: FAILED, see {folder}: {type(error).__name__}: {error}")
    shutil.rmtree(folder)
    print(f"{agent} {way}: passed in {time.monotonic() - started:.0f} s ({models})")


def main() -> None:
    parser = argparse.ArgumentParser("python -m trials", description=__doc__)
    known = (*AGENTS, *WAYS, "project")
    parser.add_argument("only", nargs="*", metavar="AGENT|WAY", help=", ".join(known))
    parser.add_argument("--at-once", type=int, default=2, metavar="N", help="trials; 2 by default")
    arguments = parser.parse_args()
    only = arguments.only
    if unknown := set(only) - set(known):
        parser.error(f"not known: {', '.join(unknown)}")
    if is_offline():
        try_one(*only)
        return
    trials = [
        ["-m", "trials", agent, way]
        for way in [word for word in only if word not in AGENTS] or WAYS
        for agent in [word for word in only if word in AGENTS] or AGENTS
        if way != "asking" or agent in _HAVE_A_JUDGE
    ]
    with ThreadPoolExecutor(arguments.at_once) as pool:
        passed = sum(pool.map(run_offline, trials))
    print(f"{passed} of {len(trials)} passed")
    sys.exit(passed < len(trials))


main()
