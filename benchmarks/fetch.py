"""Whole-process `fetch` against gh, which must be on PATH.

The mock replays answers that it has given before, so that a request takes 100 ms whoever sends it.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.world import BODY, PROGRAM, open_world, usual_threads

COMMENTS = "pageInfo { hasNextPage endCursor } nodes { body diffHunk author { __typename login } }"
THREADS_QUERY = f"""query($endCursor: String) {{
  repository(owner: "acme", name: "shop") {{ pullRequest(number: 42) {{
    reviewThreads(first: 100, after: $endCursor) {{
      pageInfo {{ hasNextPage endCursor }}
      nodes {{ id isResolved isOutdated path line startLine comments(first: 100) {{ {COMMENTS} }} }}
    }}
  }} }}
}}"""
LONG_THREAD_QUERY = f"""query($id: ID!, $endCursor: String) {{
  node(id: $id) {{ ... on PullRequestReviewThread {{
    comments(first: 100, after: $endCursor) {{ {COMMENTS} }}
  }} }}
}}"""


class Contest:
    def __init__(self, world):
        self.world = world
        self.gh_env = world.bare_env | {
            "GH_TOKEN": world.token,
            "GH_HOST": "github.localhost",
            "HTTP_PROXY": world.url,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            "GIT_CONFIG_GLOBAL": os.devnull,  # or gh sees the local folder that stands for origin
        }
        self.peak_mb = 0.0

    def ours(self):
        with subprocess.Popen(
            [PROGRAM, "fetch", "42"],
            cwd=self.world.clone,
            env=self.world.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, process.stderr.read().decode()
            self.artifacts = Path(process.stdout.read().decode().strip())
        self.peak_mb = max(
            self.peak_mb, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        )

    def gh(self, *arguments):
        done = subprocess.run(
            ["gh", *arguments], cwd=self.world.clone, env=self.gh_env, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def gh_threads(self):
        self.gh_output = self.gh("api", "graphql", "--paginate", "-f", f"query={THREADS_QUERY}")

    def gh_same_data(self):
        self.gh("repo", "view", "--json", "nameWithOwner")
        fields = "number,title,body,author,baseRefName,headRefName,headRefOid"
        self.gh("pr", "view", "42", "--json", fields)
        self.gh("api", "user")
        self.gh("pr", "diff", "42")
        self.gh_threads()
        threads = json.loads(self.gh_output)["data"]["repository"]["pullRequest"]["reviewThreads"]
        for thread in threads["nodes"]:
            if (page := thread["comments"]["pageInfo"])["hasNextPage"]:
                where = ("-f", f"id={thread['id']}", "-f", f"endCursor={page['endCursor']}")
                self.gh("api", "graphql", "-f", f"query={LONG_THREAD_QUERY}", *where)

    def compare(self, theirs, runs):
        """Median seconds of each, taking turns. The first round counts only if it is alone."""
        rounds = [(_timed(self.ours), _timed(theirs)) for _ in range(runs + 1)][-runs:]
        threads = len(self.world.thread_ids)
        assert (self.artifacts / "fetch-response.json").read_bytes().count(b'"PRRT_') == threads
        assert self.gh_output.count(b'"PRRT_') == threads
        return tuple(statistics.median(times) for times in zip(*rounds, strict=True))


def fetch(is_tiny):
    """`fetch` over gh, its requests in sequence, and its memory."""
    side = 2 if is_tiny else 100
    with open_world([[BODY] * side] * side) as world:
        Contest(world).ours()
        in_sequence = _longest_sequence(world.take_requests())
    yield Figure(
        f"`fetch`: requests in sequence, {side} threads of {side} comments", in_sequence, 2
    )
    few, some, many = (1, 2, 2) if is_tiny else (30, 300, 3000)
    seconds, memory = {}, {}
    for count, (most, runs) in {few: (0.9, 5), some: (2.0, 5), many: (0.8, 3)}.items():
        threads = usual_threads(count)
        if count == few:
            threads[0] = [BODY] * 105
        with open_world(threads, replay=True) as world:
            contest = Contest(world)
            theirs = contest.gh_same_data if count == few else contest.gh_threads
            ours, gh = contest.compare(theirs, 0 if is_tiny else runs)
        what = f"`fetch`, {count:,} threads, over gh for the "
        what += "same data" if count == few else "threads alone"
        yield Figure(what, ours / gh, most, detail=f"{ours:.2f} s over {gh:.2f} s")
        seconds[count], memory[count] = ours, contest.peak_mb
    yield Figure(f"Memory of `fetch`, {many:,} threads", memory[many], 250, "MB")
    for what, of in (("Time", seconds), ("Memory", memory)):
        yield Figure(f"{what} of `fetch`, {many:,} threads over {some}", of[many] / of[some], 10)


def _longest_sequence(requests):
    """The most requests of which each was sent after the one before had been answered."""
    length, free_at = 0, 0.0
    for arrived_at, answered_at in sorted(requests, key=lambda request: request[1]):
        if arrived_at >= free_at:
            length, free_at = length + 1, answered_at
    return length


def _timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
