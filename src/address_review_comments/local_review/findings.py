"""A saved self-review, as comments for the user to keep or drop."""

import os
import time
from pathlib import Path

from address_review_comments.git.diff import DiffLine
from address_review_comments.git.runner import Git
from address_review_comments.git.utf16 import lines_of
from address_review_comments.journal import local_reviews, reviewed_code
from address_review_comments.journal.local_reviews import LocalReview, Note, NotePlace, ReviewTarget
from address_review_comments.journal.self_reviews import AgentFinding, load_self_review
from address_review_comments.local_review.changes import quote
from address_review_comments.local_review.rounds import new_id
from address_review_comments.text import count, one_line


def open_findings(findings_id: str) -> LocalReview:
    saved = load_self_review(findings_id)
    if unfinished := [each for each in local_reviews.still_open() if each.findings_id == saved.id]:
        return unfinished[0]
    git = Git.find(Path(saved.checkout))
    if not reviewed_code.restore(git.root, saved.old_tree, saved.new_tree):
        raise reviewed_code.gone(saved.id)
    target = ReviewTarget(
        checkout=git.root,
        branch=git.branch(),
        revisions="",
        scope=saved.change,
        base=saved.old_tree,
        head=saved.new_tree,
        is_working_tree=False,
    )
    notes = [
        Note(
            id=new_id(),
            kind="comment",
            place=_place(git, saved.new_tree, finding),
            body=finding.reason,
            severity=finding.severity,
        )
        for finding in (*saved.findings, *saved.unplaced_findings)
    ]
    return local_reviews.add(
        LocalReview(
            id=new_id(),
            created_at=time.time(),
            targets=[target],
            summary=f"{saved.agent} made {count(len(notes), 'finding')}. "
            "`n` goes to the next, and `d` drops it or brings it back.",
            findings_id=saved.id,
            notes=notes,
        )
    )


def _place(git: Git, tree: str, finding: AgentFinding) -> NotePlace:
    blob = git.ask("rev-parse", "-q", "--verify", f"{tree}:{one_line(finding.file)}") or ""
    lines = lines_of(git.attempt("cat-file", "blob", blob).stdout) if blob else []
    is_there = 1 <= finding.line <= len(lines)
    code = quote([DiffLine("context", os.fsdecode(lines[finding.line - 1]))]) if is_there else []
    return NotePlace(
        checkout=git.root,
        path=one_line(finding.file),
        blob=blob,
        lines=(finding.line, finding.line),
        code=code,
        anchor=code[0][1:] if code else "",
    )
