"""What a refused agent is told to do instead."""

from enum import Enum
from pathlib import Path

from address_review_comments.program import NAME


class Offence(Enum):
    READS_THREADS = "reads threads"
    READS_DIFF = "reads the diff"
    SPEAKS = "speaks"
    MERGES = "merges"
    PUSHES = "pushes"
    DISTURBS_TREE = "disturbs the tree"
    UNREADABLE = "unreadable"


def advice(offence: Offence, artifacts: Path | None) -> str:
    threads = artifacts / "fetch-response.json" if artifacts else "your prompt"
    diff = artifacts / "authored.diff" if artifacts else "your prompt"
    checkpoint = f"the github_review_checkpoint tool (or `{NAME} checkpoint`)"
    return {
        Offence.READS_THREADS: f"The pull request and its review threads are in {threads}.",
        Offence.READS_DIFF: f"The pull request's diff is in {diff}.",
        Offence.SPEAKS: f"Propose each reply with {checkpoint}; the user decides what is posted.",
        Offence.MERGES: f"Merging is the user's step. Go on with {checkpoint}.",
        Offence.PUSHES: f"The user pushes when the run ends. Go on with {checkpoint}.",
        Offence.DISTURBS_TREE: (
            f"Leave your edits in the working tree and call {checkpoint}; "
            "they are committed or taken back when the user decides."
        ),
        Offence.UNREADABLE: "Write it as plain, separate shell commands.",
    }[offence]


def refusal_text(what: str, artifacts: Path | None, *offences: Offence) -> str:
    instead = " ".join(advice(offence, artifacts) for offence in offences)
    return f"{NAME} refuses {what} while a review run is active. {instead}"
