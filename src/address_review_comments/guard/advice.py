"""What a refused agent is told to do instead."""

import shlex
from collections.abc import Mapping
from enum import Enum
from pathlib import Path

from address_review_comments.program import NAME


class Offence(Enum):
    READS_THREADS = "reads threads"
    READS_DIFF = "reads the diff"
    SPEAKS = "speaks"
    WRITES = "writes"
    MERGES = "merges"
    PUSHES = "pushes"
    UNREADABLE = "unreadable"


def advice(offence: Offence, artifacts: Path | None) -> str:
    threads = artifacts / "fetch-response.json" if artifacts else "your prompt"
    diff = artifacts / "authored.diff" if artifacts else "your prompt"
    checkpoint = f"the github_review_checkpoint tool (or `{NAME} checkpoint`)"
    return {
        Offence.READS_THREADS: f"The pull request and its review threads are in {threads}.",
        Offence.READS_DIFF: f"The pull request's diff is in {diff}.",
        Offence.SPEAKS: f"Propose each reply with {checkpoint}; the user decides what is posted.",
        Offence.WRITES: (
            f"The user decides what changes on GitHub. With {checkpoint}, propose a reply in "
            "draft_reply, a new description in pull_request_body, or an issue in follow_up_title. "
            "Ask for anything else in analysis."
        ),
        Offence.MERGES: f"Merging is the user's step. Go on with {checkpoint}.",
        Offence.PUSHES: f"The user pushes what they approve. Go on with {checkpoint}.",
        Offence.UNREADABLE: "Write it as plain, separate shell commands.",
    }[offence]


def refusal_text(what: str, artifacts: Path | None, *offences: Offence) -> str:
    instead = " ".join(advice(offence, artifacts) for offence in offences)
    return f"{NAME} refuses {what} while a review run is active. {instead}"


def to_the_workspace(same_place: Mapping[str, Path], *, is_command: bool) -> str:
    """`same_place` is the refused file or folder in the workspace of each pull request's run."""
    choices = " or ".join(
        (f"`cd {shlex.quote(str(path))} &&`" if is_command else str(path))
        + (f" (for {pull_request})" if len(same_place) > 1 else "")
        for pull_request, path in same_place.items()
    )
    what, instead = (
        ("a command", f"Begin it with {choices} to run it in your workspace.")
        if is_command
        else ("an edit", f"Read and edit the same file in your workspace instead: {choices}")
    )
    return (
        f"{NAME} refuses {what} in the user's checkout while you have a review thread, since "
        f"nothing there counts. (To end that, the user can abort the run.) {instead}"
    )
