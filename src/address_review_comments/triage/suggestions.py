"""A reviewer's `suggestion` block: the lines that are to replace those that were commented on."""

from typing import NamedTuple

from address_review_comments.model.review import Comment, ReviewThread


class Suggestion(NamedTuple):
    comment: Comment
    # Empty if it suggests deleting the lines.
    lines: list[str]
    # The comment says nothing else.
    is_whole: bool


def suggestion_in(item: ReviewThread) -> Suggestion | None:
    """The newest suggestion, unless its comment has several or it is not on the new code."""
    sides = {item.diff_side, item.start_diff_side or "RIGHT"}
    if item.kind != "thread" or item.lines is None or sides != {"RIGHT"}:
        return None
    for comment in reversed(item.comments):
        if "suggestion" in comment.exact_body.lower():
            blocks, says_more = suggestion_blocks(comment.exact_body)
            if blocks:
                return Suggestion(comment, blocks[0], not says_more) if len(blocks) == 1 else None
    return None


def is_only_a_suggestion(item: ReviewThread) -> bool:
    """Whether a person's suggestion is all that the thread holds."""
    found = suggestion_in(item) if len(item.comments) == 1 else None
    return found is not None and found.is_whole and not found.comment.author_is_bot


def suggestion_blocks(body: str) -> tuple[list[list[str]], bool]:
    """Each block's lines, and whether the body says anything else. A quoted block is not one."""
    # Imported here because most reviews have no suggestion, and `fetch` should start quickly.
    from markdown_it import MarkdownIt

    blocks: list[list[str]] = []
    says_more, quote_depth = False, 0
    for token in MarkdownIt("commonmark").disable("inline").parse(body):
        if token.tag == "blockquote":
            quote_depth += token.nesting
        is_suggestion = token.type == "fence" and token.info.strip().lower() == "suggestion"
        lines = token.content.removesuffix("\n").split("\n") if token.content else []
        # A fence that is never closed takes in whatever was written after it.
        is_closed = token.map is not None and token.map[1] - token.map[0] == len(lines) + 2
        if is_suggestion and is_closed and not quote_depth:
            blocks.append(lines)
        else:
            says_more = True
    return blocks, says_more
