"""Taking a bot's known boilerplate out of a body. A person's words are never touched."""

import re
import textwrap

from address_review_comments.model.review import Comment
from address_review_comments.triage.bots import UNKNOWN_BOT, bot_of
from address_review_comments.triage.markup import (
    Masked,
    folds_of,
    plain,
    spans_between,
    without,
    without_comments,
)
from address_review_comments.triage.rules import Bot, any_of

# Instructions aimed at our agent, whichever bot wrote them.
_AGENT_PROMPT = (
    r"Prompt (?:for|to) (?:\w++ ){0,4}(?:agents?|AI)\b|(?:AI )?Agent Prompt|Fix all issues"
)
_PROMPT_BUTTON = re.compile(
    r"""<a href=["'][^"'<>?]*+\?(?:[^"'<>&]*+&)*?(?:prompt|q)=[^<>]*+>"""
    r"\s*+(?>(?:<(?:/?picture|source|img)[^<>]*+>\s*+)+)</a>"
)
_LEADING_SYMBOLS = re.compile(r"[^a-zA-Z0-9\0]*+")
_SUMMARY = re.compile(r"<summary>((?>(?:[^<]++|<(?!/?summary))*))</summary>")
_LAYOUT_TAGS = re.compile(r"</?(?:details(?: open)?|summary|blockquote|su[bp])>")
_FILLER = re.compile(r"[\s>*_-]*+")


def cleaned(comment: Comment) -> Comment:
    if (bot := bot_of(comment)) is None:
        return comment
    masked = Masked(comment.body)
    text = clean(masked.text, bot)
    if not text or text == masked.text.strip():
        return comment
    return with_body(comment, masked.restore(text))


def with_body(comment: Comment, body: str) -> Comment:
    exact = comment.exact_body
    return comment.but(body=body, raw_body=None if body == exact else exact)


def clean(text: str, bot: Bot) -> str:
    """Take the bot's boilerplate out of a text whose code is masked."""
    text = without(text, boilerplate_spans(text, bot))
    if bot is UNKNOWN_BOT:
        return text.strip()
    text = without_comments(text)
    if bot.lines:
        boilerplate = any_of(*bot.lines)
        lines = text.split("\n")
        text = "\n".join(line for line in lines if not (line and boilerplate.match(_words(line))))
    # A terminal has no folds, so what they hold is laid out under its summary.
    text = _SUMMARY.sub(lambda found: f"\n**{plain(found[1])}**\n", text)
    for pattern, replacement in bot.rewrites:
        text = any_of(pattern).sub(replacement, text)
    return _tidy(_LAYOUT_TAGS.sub("", text))


def boilerplate_spans(text: str, bot: Bot) -> list[tuple[int, int]]:
    known = any_of(_AGENT_PROMPT, *bot.folds)
    spans = [(fold.start, fold.end) for fold in folds_of(text) if known.match(_words(fold.summary))]
    spans += [link.span() for link in _PROMPT_BUTTON.finditer(text)]
    return spans + [span for start, end in bot.spans for span in spans_between(text, start, end)]


def _words(line: str) -> str:
    return _LEADING_SYMBOLS.sub("", plain(line), count=1)


def _tidy(text: str) -> str:
    """Without the blank lines and rules that the boilerplate left behind."""
    lines = [line.rstrip() for line in textwrap.dedent(text).split("\n")]
    filled = [number for number, line in enumerate(lines) if not _FILLER.fullmatch(line)]
    if not filled:
        return ""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines[filled[0] : filled[-1] + 1])).lstrip()
