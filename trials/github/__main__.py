"""Try address-review-comments on real GitHub, in a scratch repository that you name.

It opens a pull request between two new branches, reviews it as you, answers the review through the
installed command with a scripted agent, and prints a table of what GitHub did beside what the
product assumes. It exits 1 on a mismatch. It needs the token that the product would use, and git
must be able to push over https without asking. For GitHub Enterprise, set GH_HOST.
"""

import argparse
import asyncio
import signal
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from address_review_comments.errors import Problem, as_problem
from address_review_comments.git.remotes import repository_at
from address_review_comments.github.client import GitHub
from address_review_comments.github.hosts import default_host, find_token
from address_review_comments.publish.pacing import Pace
from trials.github import after, before
from trials.github.answering import answer
from trials.github.report import Report
from trials.github.scratch import Scratch

STEPS = {
    "Opening a pull request": lambda scratch, _: scratch.open_pull_request(),
    "Reviewing it": before.write_review,
    "Reading the threads": before.read_threads,
    "Trying a pending review": before.try_pending_review,
    "Trying resolves": before.try_resolves,
    "Trying an issue": before.try_issue,
    "Answering the review": answer,
    "Checking the push": after.check_push,
    "Checking the replies": after.check_replies,
    "Checking the threads' lines": after.check_places,
    "Checking what a merge needs": after.check_merging,
}

_QUESTION = """\
In {host}/{name}, under your name, this will push two branches,
open a pull request with comments on it, and open an issue. It then deletes the branches and closes
the other two, which stay in the repository's history. Whoever watches the repository is notified,
and its workflows may run. The default branch is not touched.

Type {name} to go on: """


def run_trial(repository, pace):
    """Return the report and the number of mismatches. After a Problem, nothing was written."""
    token, report, exits = find_token(repository.host), Report(pace), AsyncExitStack()
    with asyncio.Runner() as runner, tempfile.TemporaryDirectory() as folder:
        github = runner.run(exits.enter_async_context(GitHub(repository.host, token)))
        try:
            scratch = Scratch(repository, github, runner.run, Path(folder).resolve(), pace)
            scratch.look()
            try:
                _take_steps(scratch, report)
            finally:
                scratch.clean_up(report)
        finally:
            runner.run(exits.aclose())
    return report.text(repository.host, token.get_secret_value()), report.mismatches


def _take_steps(scratch, report):
    for name, step in STEPS.items():
        try:
            print(f"{name}…", file=sys.stderr)
            step(scratch, report)
        except (Exception, KeyboardInterrupt) as error:
            why = as_problem(error).cause if isinstance(error, Exception) else "It was interrupted."
            report.check(f"{name} works; the later steps need it", "done", why)
            return


def _is_confirmed(repository):
    name = repository.full_name
    print(_QUESTION.format(host=repository.host, name=name), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() == name.lower()


def main():
    parser = argparse.ArgumentParser("python -m trials.github", description=__doc__)
    parser.add_argument("name", metavar="OWNER/REPO", help="a scratch repository with a commit")
    name = parser.parse_args().name.strip()
    if not (repository := repository_at(f"https://{default_host()}/{name}")):
        parser.error(f"{name!r} is not of the form OWNER/REPO")
    try:
        if not _is_confirmed(repository):
            sys.exit(f"That is not {repository.full_name}, so nothing was done.")
        # Like Ctrl+C, these then lead to the cleaning up.
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        text, mismatches = run_trial(repository, Pace())
    except Problem as problem:
        sys.exit(str(problem))
    except KeyboardInterrupt:
        sys.exit(130)
    print(text)
    sys.exit(mismatches > 0)


if __name__ == "__main__":
    main()
