"""What has changed in an item since it was last seen, during a run or between two."""

from typing import NamedTuple

from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.triage.answers import answered_references, is_answered
from address_review_comments.triage.cleaning import cleaned
from address_review_comments.triage.edits import is_rewritten
from address_review_comments.triage.threads import new_requests


class News(NamedTuple):
    what: str
    # The item as it is now.
    item: ReviewThread


def news_in(seen: ReviewThread, comments: list[Comment], *, is_resolved: bool) -> News | None:
    """`comments` are the item's now, without a reply of ours that `seen` could not hold."""
    known = {comment.id: comment for comment in seen.comments}
    comments = [c for c in comments if c.id in known or not c.is_minimized]
    fresh = {
        c.id: cleaned(c) for c in comments if c.id not in known or is_rewritten(known[c.id], c)
    }
    now = seen.but(comments=[fresh.get(c.id) or known[c.id] for c in comments])
    now = now.but(is_resolved=is_resolved)
    if fresh:
        writers = ", ".join(dict.fromkeys(comment.author for comment in fresh.values()))
        is_new = not known.keys() >= fresh.keys()
        did = "wrote in the thread" if is_new else "edited the comment"
        return News(f"{writers} {did} since the draft was shown", now)
    if seen.kind != "thread":
        return None if comments else News("The comment has been deleted", seen)
    if not comments:
        return News("The thread has been deleted", seen)
    if known.keys() - {comment.id for comment in comments}:
        return News("A comment in the thread has been deleted", now)
    if is_resolved and not seen.is_resolved:
        return News("Someone has resolved the thread since the draft was shown", now)
    return None


def news_since_approval(
    seen: ReviewThread, comments: list[Comment], login: str, *, is_resolved: bool
) -> News | None:
    """For an item with no thread, `comments` are all the pull request's, and its summaries."""
    if seen.kind != "thread":
        source = seen.comments[0]
        if is_answered(seen, answered_references(comments, login)):
            return News("You have answered it on GitHub since", seen)
        if source.author_is_bot or seen.kind == "finding":
            return None  # the item may be one part of its text, which cannot be compared
        comments = [comment for comment in comments if comment.id == source.id]
    return news_in(seen, comments, is_resolved=is_resolved)


def has_new_words(seen: ReviewThread, now: ReviewThread, login: str) -> bool:
    """Whether someone has added a comment to the thread."""
    others = [comment for comment in now.comments if comment.author.lower() != login.lower()]
    last = (others or [c for c in now.comments if not c.had_footer] or now.comments)[-1]
    return now.kind == "thread" and last.id not in {comment.id for comment in seen.comments}


def is_work_again(seen: ReviewThread, now: ReviewThread, login: str) -> bool:
    """Whether a new or edited comment brings back an item that was answered or skipped."""
    is_asked = now.kind in ("thread", "comment") and new_requests(seen, now.comments, login)
    return bool(is_asked) or has_new_words(seen, now, login)
