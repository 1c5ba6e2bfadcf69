"""Small reviews, made by hand."""

import itertools
import tomllib
from pathlib import Path

from address_review_comments.model.review import (
    Comment,
    PullRequest,
    Repository,
    Review,
    ReviewThread,
    SubmittedReview,
)
from address_review_comments.triage.items import work_items

PULL_REQUEST = PullRequest(
    number=7, title="T", body="", author="me", base_branch="main", head_branch="b", head_sha="0"
)
FILES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted(Path(__file__).with_name("samples").glob("*.toml"))
}
_numbers = itertools.count(1)


def said(body, author="ana", *, kind="PRRC", **more):
    """A login that ends in `[bot]` is a bot's, and loses the suffix as it does in GraphQL."""
    number = next(_numbers)
    anchor = {"PRRC": "discussion_r", "PRR": "pullrequestreview-", "IC": "issuecomment-"}[kind]
    fields = {
        "id": f"{kind}_{number}",
        "url": f"https://github.com/o/r/pull/7#{anchor}{number}",
        "created_at": f"2026-01-01T00:00:00.{number:09}Z",
    }
    login, is_bot = author.removesuffix("[bot]"), author.endswith("[bot]")
    return Comment(body=body, author=login, author_is_bot=is_bot, **fields | more)


def thread(*comments, lines=(4, 4), **more):
    fields = {
        "id": f"PRRT_{next(_numbers)}",
        "is_resolved": False,
        "is_outdated": False,
        "path": "a.py",
        "diff_hunk": "",
        "current_start_line": lines[0],
        "current_end_line": lines[1],
    }
    return ReviewThread(comments=list(comments), **fields | more)


def work(threads=(), summaries=(), comments=(), author_comments=False, include_done=False, **more):
    """As on GitHub, a review with no body is among the submitted ones, and is no summary."""
    submitted = [
        SubmittedReview(
            id=each.id,
            author=each.author,
            author_is_bot=each.author_is_bot,
            state=each.review_state or "commented",
            submitted_at=each.created_at,
        )
        for each in summaries
    ]
    review = Review(
        repository=Repository(host="github.com", owner="o", name="r"),
        login="me",
        pull_request=PULL_REQUEST,
        threads=list(threads),
        summaries=[each for each in summaries if each.body],
        submitted_reviews=submitted,
        comments=list(comments),
    )
    return work_items(review, author_comments=author_comments, include_done=include_done, **more)


def reviewed(body, state, author="ana", **more):
    return said(body, author, kind="PRR", review_state=state, **more)


def ids(found):
    return [item.id for item in found.items]


def listed(found):
    return [item.id for item in found.information]
