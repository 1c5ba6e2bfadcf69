"""What a new reading of the pull request means for the items that the run already has."""

from collections.abc import Iterator

from address_review_comments.model import events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import DONE, UNSENT, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Comment, Review, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.decide.reply import description_of, reply_for
from address_review_comments.run.reconcile import trusting
from address_review_comments.triage.changes import News, news_since_approval

_LINES = {"current_start_line", "current_end_line", "is_outdated", "path"}


def news_for(review: Review, run: Run, records: Records, *, is_sending: bool = False) -> Happened:
    """Each item takes in its lines and comments as they are now. An outdated approval comes back.

    Only a Send, with `is_sending`, may touch the items that it has taken.
    """
    threads = {thread.id: thread for thread in review.threads}
    for record in records:
        if record.state in DONE - {State.SKIPPED} or (
            record.state == State.SENDING and not is_sending
        ):
            continue
        yield from ((record.id, event) for event in _after_description_edit(record, review))
        if record.item.takes_reply:
            thread = threads.get(record.id)
            yield from ((record.id, e) for e in _events_for(record, thread, review, run))


def _after_description_edit(record: Record, review: Review) -> Iterator[events.RecordEvent]:
    """A proposed description is shown again, against the text that it would now replace."""
    edit, now = (
        record.draft and record.draft.proposal.description,
        description_of(review.pull_request),
    )
    if edit and now not in (edit.old, edit.new) and not record.is_answered:
        yield events.DescriptionChanged(now)


def _events_for(
    record: Record, thread: ReviewThread | None, review: Review, run: Run
) -> Iterator[events.RecordEvent]:
    item = record.item
    comments = thread.comments if thread else []
    if item.kind != "thread":
        comments = [*review.summaries, *review.comments]
    if record.state in UNSENT and (posted := _reply_among(comments, record, run)):
        yield events.ReplyPosted(posted.id, posted.url)
        return
    is_listed_only = record.state in (State.SKIPPED, State.INFORMATION)
    news = None if is_listed_only or record.is_answered else _news(record, thread, comments, run)
    item = trusting(news.item, run) if news else item
    if thread:
        item = item.but(**{name: getattr(thread, name) for name in _LINES})
    if news or item != record.item:
        yield events.StillOpen(item, record.position, news and f"{news.what}.")


def _news(
    record: Record, thread: ReviewThread | None, comments: list[Comment], run: Run
) -> News | None:
    item, is_resolved = record.item, bool(thread and thread.is_resolved)
    is_silent = record.state in UNSENT and not (record.draft and record.draft.proposal.reply)
    if is_silent and item.kind == "thread" and (thread is None or is_resolved):
        return None  # that is all that the user wanted
    if record.commit and record.state in UNSENT:
        # After a push, review bots say that it is fixed, and resolve their own threads.
        known = {comment.id for comment in item.comments}
        comments = [each for each in comments if each.id in known or not each.author_is_bot]
    if item.comments[0].author_is_bot and record.state in UNSENT:
        is_resolved = item.is_resolved
    return news_since_approval(item, comments, run.login, is_resolved=is_resolved)


def _reply_among(comments: list[Comment], record: Record, run: Run) -> Comment | None:
    """Its approved reply, if that is on GitHub though no answer to our request said so."""
    assert record.draft is not None
    text = reply_for(run, record.item, record.draft, names_commit=False).text.strip()
    known = {comment.id for comment in record.item.comments}
    for comment in comments if text and not record.is_answered else ():
        is_ours = comment.had_footer and comment.author.lower() == run.login.lower()
        body = comment.exact_body.replace("\r\n", "\n")
        if is_ours and comment.id not in known and f"{text}\n\n" in body:
            return comment
    return None
