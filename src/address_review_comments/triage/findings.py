"""The findings inside a bot's summary or comment, as items with ids that last."""

import hashlib
import re
from collections import Counter

from address_review_comments.model.bots import plain_login
from address_review_comments.model.review import Comment, ReviewThread, Severity
from address_review_comments.triage.cleaning import with_body
from address_review_comments.triage.sections import ListedFinding
from address_review_comments.triage.titles import title_of

# Node ids are base64, which has no dot.
_SUFFIX_MARK = "."


def finding_items(source: Comment, findings: list[ListedFinding]) -> list[ReviewThread]:
    return [
        item_for(item_id, _comment_of(finding, source), finding.severity, finding)
        for finding, item_id in zip(findings, _ids(source, findings), strict=True)
    ]


def item_for(
    item_id: str, comment: Comment, severity: Severity, finding: ListedFinding | None = None
) -> ReviewThread:
    """An item with no thread: one finding, or else a whole comment."""
    first, last = finding.lines if finding and finding.lines else (None, None)
    return ReviewThread(
        id=item_id,
        is_resolved=bool(finding and finding.is_fixed),
        is_outdated=False,
        path=finding.path if finding else None,
        diff_hunk="",
        current_start_line=first,
        current_end_line=last,
        comments=[comment],
        can_resolve=False,
        kind="finding" if finding else "comment",
        severity=severity,
    )


def reference_for(item_id: str) -> str:
    """What an answer names an item by. Answers on GitHub hold these, so it must never change."""
    _, mark, suffix = item_id.rpartition(_SUFFIX_MARK)
    return suffix if mark else _digest(item_id)


def gist_of(comment: Comment) -> tuple[str, str]:
    """Who said what, in a form that survives new line numbers, badges and explanations."""
    return plain_login(comment.author), _letters(title_of(comment.body))


def _ids(source: Comment, findings: list[ListedFinding]) -> list[str]:
    """An id for each finding, from its title and file; then its text and lines, to break ties."""
    names = [
        (f"{gist_of(source.but(body=each.body))}{each.path}", _letters(each.body), str(each.lines))
        for each in findings
    ]
    uses = Counter(name[:length] for name in names for length in (1, 2))
    unique = (next((name[:n] for n in (1, 2) if uses[name[:n]] == 1), name) for name in names)
    return [f"{source.id}{_SUFFIX_MARK}{_digest(' '.join(name))}" for name in unique]


def _comment_of(finding: ListedFinding, source: Comment) -> Comment:
    return with_body(source.but(raw_body=finding.raw), finding.body)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.replace("✓ Resolved", "").lower())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
