"""A new look at the pull request: what arrived during the run, and what was said in our name."""

from collections.abc import Iterator
from dataclasses import dataclass

from address_review_comments.journal.runs import resolved_items
from address_review_comments.model.record import DONE, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Comment, Review, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.reconcile import is_new_work
from address_review_comments.triage.changes import is_work_again
from address_review_comments.triage.items import WorkItems, state_of, work_items


@dataclass(frozen=True)
class LastLook:
    arrivals: tuple[ReviewThread, ...] = ()
    # New too, and asking for nothing.
    information: tuple[ReviewThread, ...] = ()
    # Under the user's login, new, and not from a checkpoint.
    unapproved: tuple[Comment, ...] = ()
    failure: str | None = None
    # The reviewers whose verdict is an approval.
    approved_by: tuple[str, ...] = ()
    unresolved_threads: int = 0
    # Whether GitHub itself knows the pull request to be in a stack.
    is_in_stack: bool = False


def compare_with_run(review: Review, run: Run, before: Records, after: Records) -> LastLook:
    """`before` and `after` the review was read: a reply may have been sent between the two."""

    def has_arrived(item: ReviewThread) -> bool:
        record = before.by_id.get(item.id)
        is_new = is_new_work(record, item, run.login)
        if record and record.is_listed and record.state == State.INFORMATION:
            return is_work_again(record.item, item, run.login)
        if record and record.is_listed:
            # Also where our reply has the last word, having crossed with the reviewer's.
            return record.state in DONE and is_new
        is_open = record is not None and record.state not in DONE
        return (is_new or is_open) and state_of(item, run.login) == "open"

    everything = after.by_id.values()
    known = {*run.own_comment_ids, *(record.reply_id for record in everything)}
    own = run.own_review
    in_flight = {own.body, *(reply.body for reply in own.replies)} if own else set()
    resolved = resolved_items(after.by_id)
    with_own = run.options.author_comments
    read = work_items(review, author_comments=with_own, include_done=True, resolved_here=resolved)
    return LastLook(
        tuple(i for i in read.items if (i.is_reopened or not i.is_resolved) and has_arrived(i)),
        tuple(filter(has_arrived, read.information)),
        tuple(
            c for c in own_comments(review) if c.id not in known and c.exact_body not in in_flight
        ),
        approved_by=tuple(read.approved_by),
        unresolved_threads=sum(not thread.is_resolved for thread in review.threads),
        is_in_stack=review.stack is not None,
    )


def own_comments(review: Review) -> Iterator[Comment]:
    in_threads = (comment for thread in review.threads for comment in thread.comments)
    for comment in (*in_threads, *review.summaries, *review.comments):
        if comment.author.lower() == review.login.lower():
            yield comment


def earlier_reviewers(review: Review, read: WorkItems) -> tuple[tuple[str, str], ...]:
    """Login and node id of those who ask for changes, or have had a reply from here."""
    found = {
        each.author: each.author_id
        for each in review.submitted_reviews
        if each.author in read.changes_requested_by
    }
    for thread in review.threads:
        if any(c.had_footer and c.author.lower() == review.login.lower() for c in thread.comments):
            found |= {c.author: c.author_id for c in thread.comments if not c.author_is_bot}
    return tuple(found.items())


def reviewers_to_ask(run: Run, records: Records) -> list[tuple[str, str]]:
    """The earlier ones, and the people whom this run has answered."""
    answered = records.in_state(*DONE - {State.SKIPPED})
    comments = (c for record in answered for c in record.item.comments if not c.author_is_bot)
    found = dict(run.reviewers) | {comment.author: comment.author_id for comment in comments}
    ours = {run.login.lower(), run.pull_request.author.lower()}
    return [(login, key) for login, key in found.items() if key and login.lower() not in ours]
