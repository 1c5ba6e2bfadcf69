"""Whether a summary or a comment, taken as a whole, asks for something."""

import re

from address_review_comments.triage.markup import prose
from address_review_comments.triage.rules import Bot, any_of

# A person's comment is left out only if every word of it is one of these.
_COURTESY = frozenset(
    """
    lgtm sgtm ack ok okay approved approve approving ship shipit it looks look looking good great
    fine nice neat awesome excellent perfect cool clean solid very really all overall now to me this
    that is a the for and so much lot work job change changes pr one thanks thank thx ty you cheers
    well done love left some few couple of comment comments inline below see
    """.split()  # noqa: SIM905
)
_BOT_COMMAND = re.compile(
    r"(?:/[\w-]+|@(?:coderabbitai|codex|claude|cursor|greptile\w*|sourcery-ai|sentry|dependabot)"
    r"|bugbot|cursor)(?: (?:full |please )?(?:review|run|summary|rebase|resume|pause|all))?",
    re.IGNORECASE,
)
_DECORATION = re.compile(r"@[\w-]++|:[\w+-]++:|\+1")
_DISAPPROVAL = re.compile(r"[?👎❌🚫🛑🤔]|-1|:thumbsdown:|:x:|```|~~~")
_ALL_CLEAR = re.compile(
    r"\b(?:no|0) (?:\w++ ){0,2}(?:issues|problems|bugs|findings|comments|concerns)\b|\blgtm\b",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"\b(?:should|must|consider|recommend\w*|suggest\w*|needs? to|bugs?|vulnerab\w+|code review"
    r"|please (?:fix|add|update|remove|change|rename|use|address))\b",
    re.IGNORECASE,
)
# A longer body that calls one aspect clear usually goes on to the others.
_ALL_CLEAR_LENGTH = 300


def person_asks(body: str) -> bool:
    if _BOT_COMMAND.fullmatch(body.strip()):
        return False
    if _DISAPPROVAL.search(body):
        return True
    if "\n" not in body.strip() and body.strip(" *").lower().startswith("praise:"):
        return False
    words = re.findall(r"\w+", _DECORATION.sub("", body).lower())
    return not _COURTESY.issuperset(words)


def bot_asks(bot: Bot, whole: str, rest: str, *, is_review: bool) -> bool:
    """`whole` is all that it wrote, masked; `rest` is what is neither boilerplate nor a finding."""
    if not rest or any_of(*bot.notices).search(whole):
        return False
    text = prose(rest)
    if _REQUEST.search(_ALL_CLEAR.sub("", text)):
        return True
    if len(text) < _ALL_CLEAR_LENGTH and _ALL_CLEAR.search(text):
        return False
    return is_review or not bot.mostly_notices
