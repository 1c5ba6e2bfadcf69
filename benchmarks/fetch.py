"""Whole-process `fetch` against gh, on a mock GitHub with 100 ms of latency.

    python benchmarks/fetch.py [--runs N]

Needs gh on PATH. The mock has a process of its own. Every size is measured twice: with the mock
executing each query, which adds its own CPU time to the latency, and with the mock replaying
answers that it has given before, so that a request takes 100 ms whoever sends it.
"""

import argparse
import json
import multiprocessing
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

LATENCY = 0.1
BODY = "This branch can be reached with an empty cart, and then it divides by zero. " * 4
HUNK = "@@ -1,6 +1,8 @@\n" + "+    total += price * quantity\n" * 8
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


def serve(pipe, commits, comment_counts, replay):
    # Imported here: a child's peak memory starts at that of the process that forked it.
    from address_review_comments_mock.github import MockGitHub

    with MockGitHub(latency=LATENCY) as github:
        pull = github.add_repository("acme/shop").add_pull_request(42, **commits)
        pull.add_review("A few things.")
        for count in comment_counts:
            thread = pull.add_thread(BODY, diff_hunk=HUNK)
            for _ in range(count - 1):
                thread.add_comment(BODY)
        answers = {}

        def replayed(request, proceed):
            key = (request.path, request.body)
            if key not in answers:
                answers[key] = proceed()
            return answers[key]

        if replay:
            github.inject(replayed, times=None)
        pipe.send((github.env, github.url))
        while pipe.recv():
            pipe.send(longest_sequence(github.requests))
            github.requests.clear()


def longest_sequence(requests):
    """The most requests of which each was sent after the one before had been answered."""
    length, free_at = 0, 0.0
    for request in sorted(requests, key=lambda request: request.answered_at):
        if request.arrived_at >= free_at:
            length, free_at = length + 1, request.answered_at
    return length


class Bench:
    def __init__(self, clone, pipe):
        self.clone, self.pipe = clone, pipe
        variables, url = pipe.recv()
        empty = {"PATH": os.environ["PATH"], "HOME": str(clone.parent), "TMPDIR": str(clone.parent)}
        self.our_env = {**empty, **variables, "GH_HOST": "github.localhost"}
        self.our_env["GH_ENTERPRISE_TOKEN"] = variables["GH_TOKEN"]
        self.gh_env = {
            **empty,
            "GH_TOKEN": variables["GH_TOKEN"],
            "GH_HOST": "github.localhost",
            "HTTP_PROXY": url,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
        }
        self.peak_mb = 0.0

    def ours(self):
        command = [str(Path(sys.executable).with_name("address-review-comments")), "fetch", "42"]
        with subprocess.Popen(
            command,
            cwd=self.clone,
            env=self.our_env,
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
            ["gh", *arguments], cwd=self.clone, env=self.gh_env, capture_output=True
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

    def compare(self, theirs, runs, threads):
        """Median seconds of each, taking turns, after one round of warming up."""
        rounds = [(timed(self.ours), timed(theirs)) for _ in range(runs + 1)][1:]
        assert (self.artifacts / "fetch-response.json").read_bytes().count(b'"PRRT_') == threads
        assert self.gh_output.count(b'"PRRT_') == threads
        return tuple(statistics.median(times) for times in zip(*rounds, strict=True))

    def requests_in_sequence(self):
        self.ours()
        self.pipe.send(True)
        return self.pipe.recv()


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextmanager
def bench(clone, commits, comment_counts, replay=False):
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    server = context.Process(target=serve, args=(far_end, commits, comment_counts, replay))
    server.start()
    try:
        yield Bench(clone, pipe)
    finally:
        pipe.send(False)
        server.join()


def make_clone(clone):
    def git(*arguments):
        identity = ("-c", "user.name=Me", "-c", "user.email=me@example.com")
        env = {"PATH": os.environ["PATH"], "HOME": str(clone.parent)}
        command = ["git", "-C", str(clone), *identity, *arguments]
        return subprocess.check_output(command, env=env, text=True).strip()

    def commit(line):
        for number in range(20):
            (clone / f"module{number}.py").write_text(f"{line}\n" * 50)
        git("add", ".")
        git("commit", "-qm", line)
        return git("rev-parse", "HEAD")

    clone.mkdir()
    git("init", "-qb", "feature")
    git("remote", "add", "origin", "http://github.localhost/acme/shop.git")
    base, head = commit("before = 1"), commit("after = 2")
    return {"base_ref_oid": base, "head_ref_oid": head, "diff": git("diff", base, head)}


def report(what, figure, goal, detail=""):
    verdict = "met" if figure <= goal else "MISSED"
    print(f"  {what:<46}{figure:7.2f}  goal {goal:<4g} {verdict:<7}{detail}", flush=True)


def measure(clone, commits, runs, replay):
    print("\nThe mock replays its answers" if replay else "\nThe mock executes every query")
    seconds, memory = {}, {}
    for threads, goal in ((30, 0.9), (300, 2.0), (3000, 0.8)):
        counts = [1 + number % 3 for number in range(threads)]
        if threads == 30:
            counts[0] = 105
        with bench(clone, commits, counts, replay) as run:
            theirs = run.gh_same_data if threads == 30 else run.gh_threads
            ours, gh = run.compare(theirs, runs, threads)
        against = "gh for the same data" if threads == 30 else "gh for the threads alone"
        report(f"{threads} threads, over {against}", ours / gh, goal, f"{ours:.2f} s / {gh:.2f} s")
        seconds[threads], memory[threads] = ours, run.peak_mb
    report("peak memory at 3000 threads, MB", memory[3000], 250)
    report("time, 3000 threads over 300", seconds[3000] / seconds[300], 10)
    report("memory, 3000 threads over 300", memory[3000] / memory[300], 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    runs = parser.parse_args().runs
    if not shutil.which("gh"):
        sys.exit("gh is not on PATH. Install it from your package manager or from conda-forge.")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"Medians of {runs} runs; load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "shop")
        commits = make_clone(clone)
        with bench(clone, commits, [100] * 100) as run:
            report("requests in sequence, 100 x 100 comments", run.requests_in_sequence(), 2)
        for replay in (False, True):
            measure(clone, commits, runs, replay)


if __name__ == "__main__":
    main()
