"""Joining what GitHub says now with what the journal remembers."""

from address_review_comments.model import events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import DONE, UNSENT, Draft, Proposal, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Review, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.decide.reply import default_commit_message
from address_review_comments.triage.changes import is_work_again, news_in
from address_review_comments.triage.items import WorkItems
from address_review_comments.triage.suggestions import is_only_a_suggestion
from address_review_comments.triage.threads import is_agreed


def reconcile(
    known: Records, read: WorkItems, review: Review, run: Run, *, resumes: bool
) -> Happened:
    """With `resumes`, what is answered stays listed."""
    asked_for_changes = {login.lower() for login in read.changes_requested_by}
    work = sorted(read.items, key=lambda item: item.reviewer.lower() not in asked_for_changes)
    work = [item for item in work if resumes or not _is_settled_here(known, item, review.login)]
    wanted = {item.id for item in (*work, *read.information)}
    unresolved = {thread.id for thread in review.threads if not thread.is_resolved}
    others = [record for record in known.by_id.values() if record.id not in wanted]
    for position, record in enumerate(sorted(others, key=lambda record: record.position)):
        yield record.id, events.NoLongerOpen(position, record.id not in unresolved, resumes)
    for position, item in enumerate(work, len(others)):
        yield from _open(known.by_id.get(item.id), trusting(item, run), position, run)
    for position, item in enumerate(read.information, len(others) + len(work)):
        yield (
            item.id,
            _for_information(known.by_id.get(item.id), trusting(item, run), position, run),
        )


def arriving(item: ReviewThread, position: int, run: Run) -> Happened:
    yield item.id, events.Arrived(trusting(item, run), position)
    if is_only_a_suggestion(item):
        yield item.id, events.SuggestionWanted("together")
    elif item.can_resolve and is_agreed(item, run.login):
        said = "The reviewer agrees, and asks for nothing."
        proposal = Proposal(said, "", "resolve", default_commit_message(run, item))
        yield item.id, events.Drafted(Draft(proposal, source="agreement"))


def is_new_work(record: Record | None, item: ReviewThread, login: str) -> bool:
    if record is None or record.state == State.INFORMATION:
        return True
    # Resolved without a word, and opened again.
    is_undone = record.state == State.RESOLVED and not record.is_answered and item.kind == "thread"
    return is_work_again(record.item, item, login) or (is_undone and not item.is_resolved)


def _is_settled_here(known: Records, item: ReviewThread, login: str) -> bool:
    """Resolved with nothing posted, of which GitHub shows nothing."""
    record = known.by_id.get(item.id)
    return bool(record and record.state == State.RESOLVED and not is_new_work(record, item, login))


def _open(record: Record | None, item: ReviewThread, position: int, run: Run) -> Happened:
    happened: list[events.RecordEvent] = [events.StillOpen(item, position)]
    if record is None or record.state == State.INFORMATION:
        return arriving(item, position, run)
    if record.state in UNSENT:  # `news_for` compares it with what the user approved
        happened = [events.StillOpen(record.item, position)]
    elif not is_new_work(record, item, run.login):
        comments = [comment for comment in item.comments if comment.id != record.reply_id]
        news = news_in(record.item, comments, is_resolved=record.item.is_resolved)
        happened = [events.StillOpen(item, position, f"{news.what}." if news else None)]
    elif record.state in DONE or record.is_answered:
        return arriving(item, position, run)
    elif record.draft and record.state != State.DRAFTING:
        reason = f"{item.comments[-1].author} has written or edited in it since the draft."
        is_for_agent = run.has_agent and record.draft.source != "person"
        happened.append(
            events.DraftOutdated(reason, True) if is_for_agent else events.Doubted(reason)
        )
    elif record.applies_suggestion:
        happened.append(events.SuggestionWanted(None))
    return [(item.id, event) for event in happened]


def _for_information(
    record: Record | None, item: ReviewThread, position: int, run: Run
) -> events.RecordEvent:
    """What the user has taken up, or has a draft or a decision for, stays what it is."""
    has_work = record and (record.is_taken_up or record.draft or record.change or record.lead)
    is_over = record and record.state in DONE and is_new_work(record, item, run.login)
    if has_work and not is_over:
        return events.StillOpen(
            record.item if record and record.state in UNSENT else item, position
        )
    return events.Arrived(item, position, State.INFORMATION)


def trusting(item: ReviewThread, run: Run) -> ReviewThread:
    """The item, with the comments of outsiders whom the user has cleared marked as trusted."""
    if not run.trusted_logins:
        return item
    return item.but(
        comments=[
            each.but(author_is_trusted=True) if each.author.lower() in run.trusted_logins else each
            for each in item.comments
        ]
    )
