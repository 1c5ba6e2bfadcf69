"""From all that was said on a pull request to the list of what needs an answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from address_review_comments.model.base import Model
from address_review_comments.model.review import (
    SEVERITIES,
    Comment,
    Review,
    ReviewState,
    ReviewThread,
    Severity,
)
from address_review_comments.text import count
from address_review_comments.triage.answers import answered_references, is_answered
from address_review_comments.triage.asks import objects
from address_review_comments.triage.cleaning import cleaned
from address_review_comments.triage.findings import gist_of
from address_review_comments.triage.overlaps import same_lines
from address_review_comments.triage.severity import copilot_ratings, severity_of
from address_review_comments.triage.threadless import read_threadless
from address_review_comments.triage.threads import (
    awaits_reviewer,
    is_acknowledged,
    is_agreed,
    is_reopened,
    without_minimized,
)
from address_review_comments.triage.titles import title_of

ItemState = Literal["open", "answered", "resolved"]
SuggestedAction = Literal["fix", "reply", "acknowledge", "none"]


class WorkItems(Model):
    # Most severe first, then in GitHub's order, threads before what has none.
    items: list[ReviewThread]
    # Asks for nothing: listed, and drafted only if the user makes work of it. Oldest first.
    information: list[ReviewThread] = []
    # Sentences about what is in neither list.
    notes: list[str] = []
    # People whose latest verdict asks for changes.
    changes_requested_by: list[str] = []
    # People whose latest verdict is an approval.
    approved_by: list[str] = []
    # Open threads left out because nobody but the pull request's author wrote in them.
    author_only: int
    # Open threads whose last word is a reply that the user approved here.
    awaiting_reviewer: int


def work_items(
    review: Review,
    *,
    author_comments: bool,
    include_done: bool = False,
    resolved_here: Mapping[str, ReviewThread] | None = None,
) -> WorkItems:
    """Sort a review into work and information.

    With `include_done`, an answered item that has no thread comes with `is_resolved` set.
    `resolved_here` has, by id, each thread as the user saw it when they had it resolved.
    """
    ratings = copilot_ratings(review.summaries)
    login, author = review.login, review.pull_request.author
    items, acknowledged, author_only, awaiting = [], [], 0, 0
    for thread in filter(None, map(without_minimized, review.threads)):
        if is_reopened(thread, login, author, (resolved_here or {}).get(thread.id)):
            thread = thread.but(is_reopened=True)
        state = state_of(thread, login)
        awaiting += state == "answered"
        if thread.is_only_by(author) and not author_comments:
            author_only += state == "open"
        elif state == "open" and is_acknowledged(thread, login):
            acknowledged.append(_read(thread, ratings))
        elif include_done or state == "open":
            items.append(_read(thread, ratings))
    threadless = read_threadless(review, author_comments=author_comments)
    answered = answered_references([*review.summaries, *review.comments], login)
    for item in _without_echoes(threadless.work, review):
        item = item.but(is_resolved=True) if is_answered(item, answered) else item
        if include_done or not item.is_resolved:
            items.append(item)
    items.sort(key=lambda item: SEVERITIES.index(item.severity))
    neighbours = same_lines([item for item in items if item.is_reopened or not item.is_resolved])
    information = [item.but(is_resolved=False) for item in threadless.information] + acknowledged
    return WorkItems(
        items=[item.but(same_lines_as=neighbours.get(item.id, [])) for item in items],
        information=sorted(information, key=lambda item: item.comments[-1].created_at),
        notes=[*_left_out(review, author_only, threadless.own), *threadless.shortfalls],
        changes_requested_by=_whose_verdict_is("changes_requested", review),
        approved_by=_whose_verdict_is("approved", review),
        author_only=author_only,
        awaiting_reviewer=awaiting,
    )


def state_of(item: ReviewThread, login: str) -> ItemState:
    """The state of one of `WorkItems.items`. Only an "open" one needs an answer."""
    if item.is_resolved and not item.is_reopened:
        return "resolved" if item.kind == "thread" else "answered"
    return "answered" if awaits_reviewer(item, login) else "open"


def suggested_action(item: ReviewThread, login: str) -> SuggestedAction:
    """What the newest comment by someone other than the user calls for."""
    if state_of(item, login) != "open":
        return "none"
    if is_agreed(item, login):
        return "acknowledge"
    newest = newest_comment(item, login)
    if newest is not item.comments[0] and objects(newest.body):
        return "fix"
    severity = item.severity if newest is item.comments[0] else severity_of(newest)
    if severity == "info":
        return "acknowledge"
    return "reply" if severity == "unrated" and "?" in title_of(newest.body) else "fix"


def newest_comment(item: ReviewThread, login: str) -> Comment:
    """The last one that the user did not write; failing that, the first."""
    others = (each for each in reversed(item.comments) if each.author.lower() != login.lower())
    return next(others, item.comments[0])


def _read(thread: ReviewThread, ratings: dict[str, Severity]) -> ReviewThread:
    severity = ratings.get(thread.url[thread.url.rfind("#") :]) or severity_of(thread.comments[0])
    return thread.but(severity=severity, comments=[cleaned(each) for each in thread.comments])


def _left_out(review: Review, own_threads: int, own_comments: int) -> Iterator[str]:
    how = "--author-comments, or the author_comments setting"
    if own_threads:
        yield f"Left out: {count(own_threads, 'thread')} in which only the author wrote ({how})."
    if own_comments:
        yield f"Left out: {count(own_comments, 'comment')} by you or the author ({how})."
    replies = (
        each for thread in review.threads if not thread.is_resolved for each in thread.comments
    )
    if hidden := sum(each.is_minimized for each in (*replies, *review.summaries, *review.comments)):
        yield f"Left out: {count(hidden, 'minimized comment')}."


def _whose_verdict_is(verdict: ReviewState, review: Review) -> list[str]:
    verdicts = {
        each.author: each.state
        for each in review.submitted_reviews
        if each.state != "commented" and not each.author_is_bot and each.author != "ghost"
    }
    return [author for author, state in verdicts.items() if state == verdict]


def _without_echoes(items: list[ReviewThread], review: Review) -> list[ReviewThread]:
    """Drop findings that only repeat a bot's thread, unless written after it was closed."""
    bots = {item.reviewer for item in items if item.comments[0].author_is_bot}
    # Until when a mention of the thread says nothing new; for an open thread, for ever.
    covered_until: dict[object, str] = defaultdict(str)
    for thread in review.threads:
        if thread.reviewer in bots:
            is_done = thread.is_resolved or awaits_reviewer(thread, review.login)
            until = thread.comments[-1].created_at if is_done else "9999"
            gist = gist_of(cleaned(thread.comments[0]))
            for key in ((gist, thread.path), (gist, None)):
                covered_until[key] = max(covered_until[key], until)

    def is_echo(item: ReviewThread) -> bool:
        comment = item.comments[0]
        _, title = gist = gist_of(comment)
        if item.kind != "finding" or not title:
            return False  # a whole summary says more than its first line
        until = covered_until.get((gist, item.path))
        return until is not None and comment.created_at <= until

    return [item for item in items if not is_echo(item)]
