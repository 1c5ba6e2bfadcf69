"""The agent's reviews of the user's changes, saved for ever under their ids."""

import time
from typing import Literal

from pydantic import Field, ValidationError

from address_review_comments.errors import Problem
from address_review_comments.journal.database import reading, writing
from address_review_comments.model.base import Model

FindingSeverity = Literal["info", "low", "medium", "high", "critical"]
FINDING_SEVERITIES: tuple[FindingSeverity, ...] = ("info", "low", "medium", "high", "critical")
Gate = Literal[FindingSeverity, "none"]


class AgentFinding(Model):
    # A path from the checkout's top. It may be a file that the change breaks without touching.
    file: str
    line: int
    severity: FindingSeverity
    reason: str


class LeftOut(Model):
    file: str
    # The last is found only in stored reviews: a change over the budget is reviewed in parts.
    why: Literal["binary", "generated", "over the token budget"]


class Stats(Model):
    files_changed: int
    lines_added: int
    lines_removed: int
    context_lines_asked: int
    context_lines_sent: int
    parts: int = Field(default=1, description="How many prompts it took to send the change.")
    estimated_tokens: int
    left_out: list[LeftOut] = Field(description="Changed files whose diff the agent was not sent.")
    by_severity: dict[FindingSeverity, int]
    seconds: float


class SelfReview(Model):
    id: str
    findings: list[AgentFinding] = Field(description="Worst first; each line exists in new_tree.")
    stats: Stats
    unplaced_findings: list[AgentFinding] = Field(
        description="Findings whose file or line is not in new_tree. They count for the gate."
    )
    gate: Gate
    passed: bool
    agent: str
    checkout: str
    change: str = Field(description="What was reviewed, in words.")
    old_tree: str
    new_tree: str


def save_self_review(review: SelfReview) -> None:
    with writing() as journal:
        journal.execute(
            "INSERT INTO self_reviews (id, created_at, data) VALUES (?, ?, ?)",
            (review.id, time.time(), review.model_dump_json()),
        )


def load_self_review(review_id: str) -> SelfReview:
    wanted = review_id.strip().lower().encode(errors="replace").decode()
    with reading() as journal:
        row = journal.execute("SELECT data FROM self_reviews WHERE id = ?", (wanted,)).fetchone()
        if row is None:
            latest = journal.execute("SELECT id FROM self_reviews ORDER BY created_at DESC LIMIT 3")
            ids = ", ".join(each for (each,) in latest)
            raise Problem(
                f"No self-review has the id {review_id!r}.",
                f"Use a saved one (newest first: {ids})." if ids else "Run self-review first.",
            )
    try:
        return SelfReview.model_validate_json(row[0])
    except ValidationError:
        raise Problem(
            f"The saved self-review {wanted} is damaged.", "Run self-review again."
        ) from None
