"""The `visualizer` setting: another program shows the change and gives the verdict."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.ranges import as_commit
from address_review_comments.git.runner import Git
from address_review_comments.journal import local_reviews
from address_review_comments.journal.local_reviews import LocalReview, ReviewTarget
from address_review_comments.launcher.terminal import start_detached
from address_review_comments.local_review.rounds import follow_edits
from address_review_comments.local_review.targets import is_empty, label

# A visualizer that itself writes into the checkout would otherwise run for ever.
_MOST_SHOWINGS = 3


def start_visualizer(review: LocalReview, command: str) -> None:
    """Run it in a process of its own, because it may outlast the call that asked for the review."""
    start_detached(
        [sys.executable, "-P", "-m", __name__, review.id, command], review.targets[0].checkout
    )


def run_visualizer(review: LocalReview, command: str) -> LocalReview:
    """Run it until it has given a verdict on the files as they now are."""
    with local_reviews.showing(review.id):
        try:
            for _ in range(_MOST_SHOWINGS):
                if (review := _show(review, command)).state != "open":
                    return review
            cause = f"The files changed each of the {_MOST_SHOWINGS} times that the visualizer ran."
        except Problem as problem:
            cause = problem.cause
        return local_reviews.change_if_open(review.id, state="failed", message=cause)


def _show(review: LocalReview, command: str) -> LocalReview:
    """Run the visualizer for each checkout with changes. An approval needs all accepted."""
    targets = [each for each in review.targets if not is_empty(each)] or review.targets
    if rejected := [label(each, targets) for each in targets if not _accepts(each, command)]:
        message = f"Rejected in the visualizer: {', '.join(rejected)}."
        return local_reviews.decide(review, "changes_requested", message)
    return follow_edits(review) or local_reviews.decide(review, "approved", "")


def _accepts(target: ReviewTarget, command: str) -> bool:
    git = Git(target.checkout)
    base = as_commit(git, target.base)
    with tempfile.TemporaryDirectory(prefix="addrev-verdict-") as folder:
        result = Path(folder, "result")
        variables = {
            "REPO_PATH": str(target.checkout),
            "BASE_REF": base,
            "HEAD_REF": as_commit(git, target.head, git.commit_id("HEAD") or base),
            "RESULT_PATH": str(result),
        }
        # Our stdout is for the answer alone.
        status = subprocess.call(
            command, shell=True, cwd=target.checkout, env=os.environ | variables, stdout=2
        )
        written = result.read_text("utf-8-sig", "replace").strip() if result.is_file() else ""
    if written.lower() == "rejected":
        return False
    if written.lower() == "accepted" and status == 0:
        return True
    wrote = repr(written[:40]) if written else "nothing"
    raise Problem(
        f"The visualizer gave no verdict: it wrote {wrote} and ended with status {status}.",
        "Nothing is approved.",
    )


if __name__ == "__main__":
    run_visualizer(local_reviews.load(sys.argv[1]), sys.argv[2])
