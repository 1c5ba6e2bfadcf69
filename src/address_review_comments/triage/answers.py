"""What is written about an item outside its thread: an answer to it, or a follow-up issue."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from address_review_comments.model.review import Comment, PullRequest, ReviewThread
from address_review_comments.text import UNSEEN
from address_review_comments.triage.asks import request_among
from address_review_comments.triage.edits import is_edited_since
from address_review_comments.triage.findings import reference_for
from address_review_comments.triage.markup import Masked, prose, without_comments
from address_review_comments.triage.titles import shortened, title_of

_ANSWER = re.compile(r"^In reply to .* \(ref `([0-9a-f]+)`\):\r?$", re.MULTILINE)
# A code span; what GitHub would turn into a link; a stray backtick.
_CODE_OR_LINK = re.compile(
    r"(?<!`)(`[^`\n]++`)(?!`)|(?:https?://|www\.)[^\s`<>()\0]++|\bGH-\d++|`", re.IGNORECASE
)
# Workflows look for `@name`, `#2` and `/command` in a comment's raw text, code spans included.
_TRIGGER = re.compile(r"@(?=\w)|#(?=\d)|(?<![^\s`])/(?=[a-z][\w-]*+(?![/.]\w))", re.IGNORECASE)
# A block of code keeps its decorators, and loses only the handles that start an agent.
_AGENT_HANDLE = re.compile(
    r"@(?=claude|codex|copilot|cursor|coderabbit|gemini|greptile|devin|jules|sourcery|\w*bot\b)",
    re.IGNORECASE,
)
_LOOKALIKES = str.maketrans("@#/", "＠＃／")
_QUOTE_LENGTH = 200
_FOLLOW_UP_QUOTE_LENGTH = 4000


def answer_body(item: ReviewThread, reply: str) -> str:
    """The pull-request comment, before its footer, that answers an item with no thread."""
    title = shortened(_request_in(item), _QUOTE_LENGTH)
    opening = f"In reply to {_source(item)} (ref `{reference_for(item.id)}`):"
    return "\n\n".join(filter(None, [opening, title and f"> {_inert(title)}", reply]))


def answered_references(comments: Iterable[Comment], login: str) -> dict[str, str]:
    """When the user last answered each reference. Nobody else can mark a finding answered."""
    own = (comment for comment in comments if comment.author.lower() == login.lower())
    return {
        reference: comment.created_at
        for comment in sorted(own, key=lambda comment: comment.created_at)
        for reference in _ANSWER.findall(comment.body)
    }


def is_answered(item: ReviewThread, references: dict[str, str]) -> bool:
    """True if the user has answered the item, and its writer has not edited it since."""
    answered_at = references.get(reference_for(item.id))
    return answered_at is not None and not is_edited_since(item.comments[0], answered_at)


def is_answer(comment: Comment) -> bool:
    return _ANSWER.search(comment.body) is not None


def follow_up_body(item: ReviewThread, text: str, pull_request: PullRequest) -> str:
    masked = Masked(item.comments[0].body[:_FOLLOW_UP_QUOTE_LENGTH])
    said = without_comments(masked.text).strip()
    said = UNSEEN.sub("", masked.restore(_inert(said, keep="\0")))
    lines = _disarmed(_AGENT_HANDLE, said).split("\n")
    if len(item.comments[0].body) > _FOLLOW_UP_QUOTE_LENGTH:
        lines.append("…")
    quotation = "\n".join(f"> {line}".rstrip() for line in lines)
    origin = f"From {_source(item)} in #{pull_request.number}:"
    return "\n\n".join(filter(None, [text.strip(), origin, quotation]))


def _request_in(item: ReviewThread) -> str:
    """A finding's title. Of a whole comment, the paragraph that asks, or its sentence if long."""
    body = item.comments[0].body
    if item.kind == "finding":
        return title_of(body)
    paragraphs = filter(None, map(title_of, re.split(r"\n\s*\n", prose(body))))
    paragraph = request_among(list(paragraphs)) or title_of(body)
    if len(paragraph) <= _QUOTE_LENGTH:
        return paragraph
    return request_among(re.split(r"(?<=[.!?]) ", paragraph)) or paragraph


def _source(item: ReviewThread) -> str:
    kind = (
        "review"
        if item.comments[0].review_state or "#pullrequestreview-" in item.url
        else "comment"
    )
    author = re.sub(r"[^\w-]", "", item.reviewer.removesuffix("[bot]"))
    name = f"{author}'s {kind}"
    link = f"[{name}]({quote(item.url, safe=':/#?=&%')})" if item.url else name
    place = _disarmed(_AGENT_HANDLE, UNSEEN.sub("", re.sub(r"[`\n]", "", item.location)))
    return f"{link} on `{place}`" if item.path else link


def _inert(text: str, keep: str = "") -> str:
    """The text with no mention, link, trigger or hidden part: it goes out in the user's name."""
    text = UNSEEN.sub(lambda found: found[0] if found[0] == keep else "", text)
    text = _disarmed(_TRIGGER, text)
    pieces, position = [], 0
    for found in _CODE_OR_LINK.finditer(text):
        pieces.append(_escaped(text[position : found.start()]))
        piece = found[1] or (r"\`" if found[0] == "`" else f"`{found[0]}`")
        # Backticks that touch would open a longer span.
        pieces.append(f" {piece}" if position == found.start() > 0 else piece)
        position = found.end()
    return "".join(pieces) + _escaped(text[position:])


def _disarmed(triggers: re.Pattern[str], text: str) -> str:
    return triggers.sub(lambda found: found[0].translate(_LOOKALIKES), text)


def _escaped(text: str) -> str:
    return re.sub(r"[\\<\[&]", r"\\\g<0>", text)
