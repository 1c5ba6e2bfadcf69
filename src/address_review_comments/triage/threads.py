"""Who has the last word in a thread, and what that calls for."""

from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.triage import asks
from address_review_comments.triage.cleaning import cleaned
from address_review_comments.triage.edits import is_edited_since, is_rewritten


def without_minimized(thread: ReviewThread) -> ReviewThread | None:
    """The thread without its minimized comments, or None if it has no others."""
    shown = [comment for comment in thread.comments if not comment.is_minimized]
    if len(shown) == len(thread.comments):
        return thread
    return thread.but(comments=shown) if shown else None


def awaits_reviewer(thread: ReviewThread, login: str) -> bool:
    """True for an open thread that ends in a reply of ours, with no request edited in since."""
    is_last = not thread.is_resolved and _is_our_reply(thread.comments[-1], login)
    return is_last and not any(map(_asks_again, _since_our_reply(thread, login)))


def is_acknowledged(thread: ReviewThread, login: str) -> bool:
    """True if only bots have written since our reply, and none of them asks for more."""
    later = _since_our_reply(thread, login)
    return bool(later) and all(each.author_is_bot and not _asks_again(each) for each in later)


def is_agreed(thread: ReviewThread, login: str) -> bool:
    """True if a person agrees and nobody asks for anything: since our reply, or else at all."""
    said = _since_our_reply(thread, login) or thread.comments
    if thread.kind != "thread" or thread.is_resolved or all(c.author_is_bot for c in said):
        return False
    if said is thread.comments:  # a bot's own finding need not object, to be work
        is_by_others = all(c.author.lower() != login.lower() for c in said)
        return is_by_others and all(asks.only_agrees(comment.body) for comment in said)
    # To agree to an offer or a promise is to wait for it.
    ours = next(c for c in reversed(thread.comments) if c.author.lower() == login.lower())
    is_settled = ours.had_footer and not (asks.promises(ours.body) or asks.offers(ours.body))
    # Another person's "good catch" or "+1" may well side with the one who asked.
    people = (c for c in thread.comments if not c.author_is_bot and c.author != ours.author)
    asker = next(people).author
    has_asker_spoken = any(comment.author == asker for comment in said)
    return is_settled and has_asker_spoken and not any(map(_asks_again, said))


def new_requests(seen: ReviewThread, comments: list[Comment], login: str) -> list[Comment]:
    """Of a thread's comments now, those that others have added or edited, and that ask."""
    known = {comment.id: comment for comment in seen.comments}
    others = (c for c in comments if c.author.lower() != login.lower() and not c.is_minimized)
    fresh = (c for c in others if c.id not in known or is_rewritten(known[c.id], c))
    return list(filter(_asks_again, fresh))


def is_reopened(thread: ReviewThread, login: str, author: str, seen: ReviewThread | None) -> bool:
    """True if the thread was resolved on our side, and a reviewer has asked for more in it.

    `seen` is the thread as the user saw it when they had it resolved here, if they did.
    """
    ours, last = {login.lower(), author.lower()}, thread.comments[-1]
    resolver = (thread.resolved_by or login).lower()
    is_answered_by_hand = last.author.lower() in ours and not _is_our_reply(last, login)
    if not thread.is_resolved or resolver not in ours or is_answered_by_hand:
        return False
    if seen and new_requests(seen, thread.comments, login):
        return True
    if later := _since_our_reply(thread, login):
        return any(map(_asks_again, later))
    # GitHub does not tell when a thread was resolved, so here only plain words count.
    is_theirs = len(thread.comments) > 1 and last.author.lower() not in ours
    return is_theirs and asks.objects(cleaned(last).body)


def _since_our_reply(thread: ReviewThread, login: str) -> list[Comment]:
    """What others wrote or edited after our last reply; nothing if there is no such reply."""
    replies = [n for n, comment in enumerate(thread.comments) if _is_our_reply(comment, login)]
    if not replies:
        return []
    replied_at = thread.comments[replies[-1]].created_at
    return [
        comment
        for n, comment in enumerate(thread.comments)
        if comment.author.lower() != login.lower()
        and (n > replies[-1] or is_edited_since(comment, replied_at))
    ]


def _is_our_reply(comment: Comment, login: str) -> bool:
    return comment.had_footer and comment.author.lower() == login.lower()


def _asks_again(comment: Comment) -> bool:
    # A bot answers every reply, so taking its answer for work would never end.
    if comment.author_is_bot:
        return asks.objects(cleaned(comment).body)
    return not asks.only_agrees(comment.body)
