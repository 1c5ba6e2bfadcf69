"""What a comment's words say, for when its place in the review does not decide.

People's words go to the model in wording.py. Bots write from templates, of which a model learns
little about the next one, so they have patterns. These ignore case, and must stay linear.
"""

import re
from functools import partial

from address_review_comments.triage.rules import any_of
from address_review_comments.triage.wording import (
    FILE_AND_LINE,
    URL,
    WrittenIn,
    has_unknown_language,
    odds_of_asking,
    own_words,
)

# The log-odds from which words count as a request. Missing one costs more than drafting a reply,
# so words with neither a verdict nor thanks in them are work unless the model is nearly sure.
_IN_APPROVAL, _WITH_PRAISE, _OTHERWISE = 0.0, -1.5, -3.0

_COMMAND = (
    r"(?:/[\w-]+|bugbot|cursor|bors|@(?:coderabbitai|codex|claude|copilot|cursor|greptile\w*"
    r"|ellipsis|sourcery-ai|sentry|gemini-code-assist|\w*bot|bors))"
    r"(?: (?:full |please )?(?:review|run|summary|rebase|resume|pause|all|merge|try|r\+|retest"
    r"|recreate|approve|resolve)(?: (?:this|the)(?: \w++){0,2}| again)?)?\.?"
    r"|(?:jenkins )?(?:re)?test this please|/(?:test|assign|cc|kind|area|label) \S++"
)
_REQUEST = (
    r"[?？](?!\w)|\b(?:please|pls)\b(?! (?:ignore|disregard|feel|let me|ping|merge))"
    rf"|\b(?:can|could) (?:you|we)\b|\bnits?:(?=\s*+\S)|{FILE_AND_LINE}"
    r"|\b(?:you (?:might|may) want|but i would)\b|(?<!no )(?<!not )(?<!n't )\bneeds? to be\b"
    r"|ください|下さい|请|請|주세요"
)
_OBJECTION = (
    r"\b(?:not|n't|never)(?: \w++){0,2} (?:fixed|addressed|resolved|solved|work(?:ing)?)\b"
    r"|n't (?:\w++ ){0,2}(?:fix|address|resolv|solv|work)|\bnot (?:fix|address|resolve|solve)\b"
    r"|\bstill (?:\w++ ){0,2}(?:broken|fail\w*|wrong|missing|crash\w*|leak\w*|present|there|occurs"
    r"|happens|needs?|throws|unresolved|applies|stands|not|see|seeing|reproduc\w*)\b"
    r"|\b(?:issue|problem|bug|concern) (?:remains|persists)|\bi disagree|\breopening\b"
)
_VERDICT = (
    r"\b(?:(?:ut|t|re-?|cr)?ack|lgtm|approved?|all good|(?:look|seem|sound)s? (?:good|great|fine)"
    r"|(?:good|ready) to (?:go|merge)|no action (?:required|needed))\b"
)
_THANKS = (
    r"\b(?:thanks?|thx|ty|cheers|great|perfect|nice|cool|awesome|good|fine|ok(?:ay)?|fair|agreed?"
    r"|makes sense|got it|understood|i see|you're right|never ?mind|confirmed|danke\w*|dank|merci"
    r"|gracias|obrigad[oa]|valeu|grazie|bedankt|tack|takk|kiitos|dzięk\w+|děkuji|díky|спасибо"
    r"|дякую|teşekkür\w*|terima kasih|cảm ơn)\b|[👍🙏🎉❤🚀]|\+1"
    r"|ありがと|確認しました|了解|感謝|感谢|谢谢|謝謝|多谢|감사|고맙|شكر|תודה|धन्यवाद|ขอบคุณ"
)
# Agreement has no room for a request: beside a verdict or thanks, it has only these words.
_SETTLED = (
    r"\b(?:thank you|i agree|(?:you are|that's|that is) (?:right|true|correct|better)|much better"
    r"|(?:good|fair|nice|great) (?:catch|point|call|idea|fix|work|to know)"
    r"|no (?:problem|worries)|my (?:bad|mistake)|sorry|(?:that|it) works"
    r"|works for me|sgtm|appreciated?|fixed|resolved|addressed|yes|yep|yeah|indeed|right|alright"
    r"|excellent|i (?:missed|misread|(?:did not|didn't) (?:see|know)))\b"
    r"|[👌✅💯🙌]|:(?:\+1|thumbsup|tada|pray|heart|rocket|ok_hand|100|white_check_mark):"
    r"|(?:ご?対応|修正)?ありがとうございま(?:す|した)|(?:了解|承知)(?:です|しました)|감사합니다"
)
_FILLER = (
    r"@[\w-]++|\b(?:ah|oh|then|now|a lot|so much|very much|enough|(?:it|this|that|all)(?:'s| is)?"
    r"|(?:to|by|with|from) me|with you|many|vielen|beaucoup|muchas|muito"
    r"|for (?:fix|chang|updat|explain|clarify|check|address|add|confirm)ing"
    r"(?: (?:the|my) (?:tests?|docs|comments?))?"
    r"|for (?:the|your) (?:quick )?(?:fix(?:es)?|changes?|updates?|explanation|clarification"
    r"|context|reply|link|tests?|noise))\b"
)
_PROMISE = r"\?|\b(?:will|going to|plan to|working on|on it|tomorrow|later|soon|next week)\b|'ll\b"
_OFFER = r"\b(?:(?:i|we) (?:can|could|might)(?!'t)|if you|happy to|let me know|say the word)\b"

_SERVICE = (
    r"\b(?:(?:rate|usage|review|spend\w*|daily|monthly|character|file)[ -]limit|quota|trial|credits"
    r"|subscription|billing|paid seat|suspended|paused|skipp(?:ed|ing)|working on|is (?:\w++ )?"
    r"(?:working|reviewing|running|analy[sz]ing|crafting)|in progress|(?:has |have )?started"
    r"|(?:unable|failed|n't able|not able) to (?:\w++ )?(?:review|generate|execute|run|process"
    r"|complete)|encountered an error|not completed|deploy(?:ed|ing|ment)|preview|coverage"
    r"|benchmark|thanks? (?:\w++ ){0,3}for|welcome"
    r"|reporting for duty|walkthrough|to use \w++ here"
    r"|(?:request|trigger) (?:another|a new) review)\b"
)
_ALL_CLEAR = (
    r"\b(?:no|0|zero|(?:n't|not) (?:find|identify|see) any) (?:[\w-]++,? ){0,4}(?:issues?|problems"
    r"|bugs|findings|comments?|concerns|defects|violations|feedback|suggestions|vulnerabilities"
    rf"|secrets|changes (?:needed|required))\b|\A\W*(?:✅|white_check_mark)|{_VERDICT}"
)
# These count even in a greeting or a notice about the service.
_ORDER = (
    r"^\W*+bug:|\b(?:please|could you|review and) (?:fix|add|remove|change|rename"
    r"|address|rebase|resolve|sign (?!up|in))|\b(?:needs? to|ask that you) (?:sign|be \w+ed)\b"
)
_FINDING = (
    r"\b(?:should(?! (?:see|be (?:ready|available)))|must(?! have an?)|(?<!to )consider"
    r"|needs? to|probably want|(?:i|we|is|it's) (?:\w++ )?(?:recommend|suggest)\w*|vulnerabilit\w+"
    r"|(?:critical|blocking|major|severe|potential|high)[ -](?:\w++ ){0,2}(?:issue|bug|defect|flaw"
    r"|violation)s?|violates"
    r"|(?:request(?:s|ing)?|requir\w*) changes|changes required|(?:issues|bugs) found:"
    r"|with suggestions|is missing|please (?:update|use|run|make sure|follow|backport))\b"
)
# A sentence that tells what the pull request mends is no finding, whatever it names.
_MENDED = (
    r"✅|\b(?:fixe[sd]|resolve[sd]|to resolve|resolving|addresses|prevent(?:s|ing)"
    r"|eliminates|correctly|successfully|properly)\b(?<!be fixed)(?<!be resolved)"
)
# The opening of a review that describes the change, counts its threads or praises.
_RECAP = (
    r"\A\W*+(?:(?:pr|pull request) )?(?:summary|description|overview)|\b(?:successfully|correctly)"
    r"|^(?:this|the) (?:pr|pull request|changes?)\b|\bfound \d++ (?:\w++ )?(?:issue|comment)"
    r"|\d++ (?:issues? found|comments?)\b"
)
_TURN = r"\b(?:however|suggestions?)\b"
_OPENING_LENGTH = 400
# The model takes seconds over the thousands of sentences that a comment can hold.
_MOST_PASSAGES = 100


def is_command(body: str) -> bool:
    """True for an order to a bot, such as `@coderabbitai review`."""
    return bool(any_of(_COMMAND).fullmatch(body.strip()))


def person_asks(body: str, place: WrittenIn = "alone") -> bool:
    """Whether a person asks for something. Outside approvals, any unknown language counts."""
    if is_command(body):
        return False
    text = _said(body)
    if "```suggestion" in body or any_of(_REQUEST, _OBJECTION).search(text):
        return True
    if place == "approval":
        return odds_of_asking(body, place) >= _IN_APPROVAL
    least = _WITH_PRAISE if any_of(_VERDICT, _THANKS).search(text) else _OTHERWISE
    return has_unknown_language(body) or odds_of_asking(body, place) >= least


def only_agrees(body: str) -> bool:
    """True for thanks or agreement and nothing else. Any other word may be a new point."""
    agreement, padding = any_of(_SETTLED, _VERDICT, _THANKS), any_of(_FILLER, r"[^\w?？👎❌🤔😕]")
    text, at, agrees = _said(body), 0, False
    # From the left, since every thread is asked this and most fail at their first word.
    while at < len(text):
        if found := agreement.match(text, at):
            agrees = True
        elif not (found := padding.match(text, at)):
            return False
        at = found.end()
    shows_more = any_of(r"```|<img|!\[", URL).search(any_of(r"^ *+>.*").sub("", body))
    return agrees and not shows_more


def request_among(passages: list[str]) -> str | None:
    """The first passage that plainly asks, else the likeliest to; None if none seems to."""
    passages = passages[:_MOST_PASSAGES]
    plain = (each for each in passages if any_of(_REQUEST, _OBJECTION).search(_said(each)))
    likely = (each for each in passages if person_asks(each))
    return next(plain, None) or max(
        likely, key=partial(odds_of_asking, place="alone"), default=None
    )


def is_brief(body: str) -> bool:
    """True if it has room for little more than a verdict."""
    return len(_said(body).strip()) < _OPENING_LENGTH


def promises(body: str) -> bool:
    """True for an answer that puts the work off, or asks back."""
    return bool(any_of(_PROMISE).search(_said(body)))


def offers(body: str) -> bool:
    """True for an answer that offers to do more."""
    return bool(any_of(_OFFER).search(_said(body)))


def objects(body: str) -> bool:
    """True if it says in so many words that something is not mended."""
    return bool(any_of(_OBJECTION).search(_said(body)))


def bot_asks(body: str, *, is_review: bool) -> bool:
    """True if a bot names a defect, or writes a review that is neither all-clear nor a recap."""
    text = _said(body).strip()
    opening = text if is_brief(body) else text[:_OPENING_LENGTH].partition("\n")[0]
    is_notice = any_of(_SERVICE).search(opening)
    # What a bot folds away under its verdict is its working, such as comments that it dropped.
    in_sight = _said(body.partition("<details")[0])
    if any_of(_ALL_CLEAR).search(in_sight):
        text = in_sight
    sentences = re.split(r"\.\s|\n|, but ", any_of(_ALL_CLEAR).sub("", text))
    finding = any_of(FILE_AND_LINE, None if is_notice else _FINDING)
    unmended = (each for each in sentences if not any_of(_MENDED).search(each))
    if any_of(_ORDER).search(text) or any(map(finding.search, unmended)):
        return True
    is_recap = any_of(_RECAP).search(text[:_OPENING_LENGTH]) and not any_of(_TURN).search(text)
    return is_review and not (is_notice or is_recap or any_of(_ALL_CLEAR).search(text))


def _said(body: str) -> str:
    return any_of(URL).sub("", own_words(body))
