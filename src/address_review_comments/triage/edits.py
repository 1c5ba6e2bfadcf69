"""Whether a person has edited a comment. Bots touch theirs up after every push."""

from address_review_comments.model.bots import is_service_account
from address_review_comments.model.review import Comment


def is_edited_since(comment: Comment, moment: str) -> bool:
    """Times are in whole seconds, and an answer sent in the edit's own second had not seen it."""
    return bool(comment.edited_at) and comment.edited_at >= moment and _is_by_a_person(comment)


def is_rewritten(seen: Comment, now: Comment) -> bool:
    return now.exact_body != seen.exact_body and _is_by_a_person(seen)


def _is_by_a_person(comment: Comment) -> bool:
    return not comment.author_is_bot and not is_service_account(comment.author)
