"""How much a comment matters, read from where its author marked it and from nowhere else."""

import re
from collections.abc import Iterable

from address_review_comments.model.review import Comment, Severity
from address_review_comments.triage.bots import COPILOT, bot_of
from address_review_comments.triage.markup import Masked, without_comments
from address_review_comments.triage.rules import Bot, any_of

_WORDS: dict[Severity, str] = {
    "bug": "🔴 bug critical p0",
    "flagged": "🚩 🟠 major high p1 blocking blocker issue todo chore change-request",
    "warning": "🟡 minor medium p2 suggestion",
    "info": "📝 🔵 nit nits nitpick low p3 trivial typo quibble polish praise thought note"
    " non-blocking if-minor optional fyi imo",
    "unrated": "question",
}
LEVELS = {word: severity for severity, words in _WORDS.items() for word in words.split()}

_HEAD_LENGTH = 4000
_EMOJI = re.compile(r"[\s#*_]*+(🔴|🚩|🟠|🟡|🔵|📝)")
# `label (decorations)!: subject`, `[label] subject`, `**label** subject`, `Severity: label`.
_LABEL = re.compile(
    r"(?P<before>[^a-z]{0,12}+)(?P<named>(?:severity|priority)\W{1,6})?"
    r"(?P<label>p[0-3]|change request|[a-z]++(?:-[a-z]++)?)[*_]*+"
    r" ?(?:\((?P<decorations>[^()\n]{0,80})\))?(?P<bang>!)?(?P<after>[*_]*+(?:[:\]]| [-–—] ))?"
)
# "style nit:", "(very minor nit)", "spelling nit"
_KIND_OF_NIT = re.compile(
    r"[*_(\[]*+(?:(?!(?:not?|hardly)\b)[a-z]{1,15}[ /-]){1,2}nit(?:pick)?s?"
    r"[*_]*+(?:[:,.!;)\]]| [-–—] | s/|\s*+$)"
    r"|[*_(\[]*+(?:spelling|grammar|style|naming|formatting|minor|tiny) nit(?:pick)?s?\b"
)
_HASH = r"[(`]*+(?:https?://\S{1,200}/)?(?=[a-f]*+\d)[0-9a-f]{7,40}\b[`)]*+"
_SUBJECT = r"""(?:["“][^"”\n]*+["”]|\([^\n]{0,200}?\)(?=[:.,]?\s))"""
# Some projects open each comment with the commit that it is about: `In 3f2a9c1 "Add a cache":`
_COMMIT_NAMED = re.compile(
    r"(?:(?:in|re|at|on|for):? )?(?:commit:? )?"
    rf"(?:{_HASH}(?::? {_SUBJECT}| [^\n]{{1,100}}:(?=\s*?\n))?|(?<=commit ){_SUBJECT}(?: {_HASH})?)"
    r"[:.,]?\s++",
    re.IGNORECASE,
)
# GitHub shows these as emoji, and its API gives them as they were typed.
_SHORT_CODE = re.compile(r":(?<!\w:)([a-z_]{2,40}):")
_EMOJI_BY_CODE = {
    "red_circle": "🔴",
    "bug": "🔴",
    "triangular_flag_on_post": "🚩",
    "orange_circle": "🟠",
    "yellow_circle": "🟡",
    "large_blue_circle": "🔵",
    "purple_circle": "🟣",
    "memo": "📝",
    "pencil": "📝",
}
_DISCUSSION = re.compile(r"#discussion_r\d++")


def severity_of(comment: Comment) -> Severity:
    text, bot = Masked(comment.body[:_HEAD_LENGTH]).text, bot_of(comment)
    own = bots_own_severity(text, bot) if bot else "unrated"
    return labelled_severity(text) if own == "unrated" else own


def bots_own_severity(text: str, bot: Bot) -> Severity:
    """The bot's mark in masked text. Boilerplate must still be in it: an image can be the mark."""
    head = _head(text)
    found = next(filter(None, (any_of(mark).search(head) for mark in bot.marks)), None)
    return level_of(found[1], bot) if found else "unrated"


def level_of(word: str, bot: Bot) -> Severity:
    return bot.levels.get(word.lower()) or LEVELS.get(word.lower(), "unrated")


def labelled_severity(text: str) -> Severity:
    """The severity of the emoji or label that the masked text opens with, whoever wrote it."""
    head = without_comments(_head(text)).lstrip()
    if commit := _COMMIT_NAMED.match(head):
        head = head[commit.end() :]
    if emoji := _EMOJI.match(head):
        return LEVELS[emoji[1]]
    line = head.partition("\n")[0].lower()
    return "info" if _KIND_OF_NIT.match(line) else _label_in(line)


def copilot_ratings(summaries: Iterable[Comment]) -> dict[str, Severity]:
    """Copilot rates its threads in the review's body. The key is how a thread's URL ends."""
    ratings = {}
    for summary in summaries:
        if bot_of(summary) is COPILOT:
            for line in summary.body.split("\n"):
                if (link := _DISCUSSION.search(line)) and "severity" in line:
                    ratings[link[0]] = bots_own_severity(line, COPILOT)
    return ratings


def _head(text: str) -> str:
    head = text[:_HEAD_LENGTH].partition("<details")[0]
    return _SHORT_CODE.sub(lambda code: _EMOJI_BY_CODE.get(code[1], ""), head)


def _label_in(line: str) -> Severity:
    """Conventional Comments, and the informal labels that people use."""
    found = _LABEL.match(line)
    if not found or ">" in found["before"] or "`" in found["before"]:
        return "unrated"
    label = found["label"].replace(" ", "-")
    stands_out = found["after"] or found["named"] or line.startswith(f"**{label}**")
    # These are no ordinary words, so they need no colon.
    if label not in LEVELS or not (stands_out or re.fullmatch(r"nit|nitpick|p[0-3]", label)):
        return "unrated"
    decorations = {word.strip() for word in (found["decorations"] or "").split(",")}
    if LEVELS[label] != "bug" and (found["bang"] or "blocking" in decorations):
        return "flagged"
    if decorations & {"non-blocking", "nonblocking", "if-minor"}:
        return "info"
    return LEVELS[label]
