"""How likely a person's words are to ask for something, by a small learned model.

Each clause gets the sum of its features' weights. The comment gets about the highest of those
sums, plus the weights of its words taken together. scripts/wording/train.py writes the weights.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from address_review_comments.triage.markup import prose
from address_review_comments.triage.rules import any_of

# Where the words stand: in an approval, in a review whose writer opened threads, or by themselves.
WrittenIn = Literal["approval", "above_threads", "alone"]

WEIGHTS = Path(__file__).with_name("wording.txt")
FILE_AND_LINE = r"\w\.[a-z]{1,5}(?::|#L|`?,? line )\d"
# A question mark at its end is the sentence's.
URL = r"https?://(?>(?:[^\s)?]|\?(?=\w))+)"

_STAND_INS = {
    rf"(?<![\w/-])[\w/-]*{FILE_AND_LINE}": "_place",
    rf"{URL}|#\d++": "_link",
    r"@[\w/-]++": "_name",
    r"\b[0-9a-f]{7,40}\b": "_commit",
    r"`[^`\n]++`|\b[a-z0-9]++(?>(?:[./_]\w++)+)": "_code",
    r"(?<![+-])\b\d++": "_number",
    r"[-=]>|→": "_arrow",
    r"n't\b|\bcannot\b": "not",
}
_CLAUSE_END = r"(?<=[.!?,:;])\s|(?<=[。！？、，])|\n| [-–—] |\b(?=but |however|please|though)"
# Chinese, Japanese and Korean are read by the character.
_WORD = (
    r"[\u3040-\u9fff\uac00-\ud7af]|[+-]1|:\w++:|^/|'?[^\W\u3040-\u9fff\uac00-\ud7af]++"
    r"|[^\w\s*#\[\]()\"'\ufe0f.|-]"
)
_NOT_OWN = r"^ *+>.*|^On .{1,200}wrote:\s*?$|~~[^~]++~~|(?<=\])\([^()\s]*+\)|&#?\w++;"
_SHOWN = {"_block": "```", "_image": r"<img|!\["}
_LEADING = {"_name", "_link", ",", "also", "and", "but", "just", "maybe", "so", "then"}
_SCOPING = {"no", "not", "i", "we", "you"}
# What is learned of one word carries over to the others of its kind. No kind decides anything.
_KINDS = {
    "DO": "add remove fix rename use drop update move change delete make split rebase squash revert"
    " replace avoid keep check ensure document handle address run bump mention put include resolve"
    " refactor extract create write set apply explain clarify describe link try consider switch"
    " simplify restore adjust provide implement return call wrap pass define specify test verify"
    " sign format reduce separate store convert exclude rework reword reorder improve",
    "MUST": "should must need needs needed require requires required ought shall necessary",
    "MAY": "could would might 'd can maybe perhaps probably possibly",
    "WISH": "suggest suggesting recommend prefer propose wonder better worth rather instead",
    "BAD": "wrong broken break breaks breaking fail fails failing failed failure crash crashes leak"
    " leaks bug error errors missing incorrect unclear confusing misleading unused redundant"
    " duplicate duplicated outdated conflicts conflict regression problem concern concerned slow"
    " hard difficult unnecessary typo weird nack nak unrelated stale dead invalid lacks",
    "GOOD": "good great nice awesome excellent perfect cool clean solid neat amazing fantastic"
    " lovely beautiful brilliant fine ok okay reasonable correct love happy glad excited helpful"
    " useful clear wonderful super sweet",
    "ACK": "ack utack tack reack crack lgtm lg sgtm approve approved approving",
    "THANKS": "thanks thank thx ty cheers appreciate appreciated congrats kudos sorry apologies",
    "NOTES": "comment comments nit nits nitpick nitpicks suggestion suggestions notes remarks"
    " feedback questions thoughts inline below",
    "FEW": "few some couple minor small tiny several one two",
    "BUT": "but however though although except otherwise unless besides unfortunately",
    "IF": "if once after before until when pending assuming provided",
    "DID": "merged merging closed closing landed rebased pushed released deployed backported"
    " superseded fixed addressed resolved done tested verified confirmed checked reviewed ran"
    " opened filed created added left updated discussed",
    "WILL": "will 'll gonna going",
    "WHY": "why what how where which who",
    "IS": "is are was were 's 're be seems looks seem look",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_TELLING = {*_KINDS, *_SCOPING, "?", "please", "still"}


@dataclass(frozen=True)
class Features:
    clauses: list[set[str]]
    # The features of the comment as a whole, and how much each counts.
    whole: dict[str, float]

    def score(self, weights: Mapping[str, float]) -> tuple[float, list[float]]:
        """The log-odds that it asks, and each clause's share in them."""
        sums = [sum(weights.get(name, 0) for name in clause) for clause in self.clauses]
        highest = max(sums)
        odds = [math.exp(each - highest) for each in sums]
        total = sum(odds)
        whole = sum(weights.get(name, 0) * value for name, value in self.whole.items())
        return highest + math.log(total) + whole, [each / total for each in odds]


def odds_of_asking(body: str, place: WrittenIn) -> float:
    """The log-odds that the words ask for something. At 0 it is as likely as not."""
    return features_of(body, place).score(_weights())[0]


def has_unknown_language(body: str) -> bool:
    """True if in some clause of three words or more, the model knows a third at most."""
    clauses = ([word for word in clause if word.isalpha()] for clause in _clauses(body))
    return any(
        len(words) >= max(3, 3 * sum(word in _weights() for word in words)) for words in clauses
    )


def own_words(body: str) -> str:
    """The body less quotations, a mail's lead-in, code blocks, strikeouts and links' targets."""
    text = prose(body).replace("’", "'")
    # GitHub's alerts are written as quotations.
    text = any_of(r"^> ?\[!\w++\](?>(?:\n>.*+)*)").sub(
        lambda alert: alert[0].replace(">", ""), text
    )
    return any_of(_NOT_OWN).sub("", text)


def features_of(body: str, place: WrittenIn) -> Features:
    clauses = _clauses(body)
    clauses += [[name] for name, mark in _SHOWN.items() if any_of(mark).search(body)]
    clauses = clauses or [["_empty"]]
    words = {word for clause in clauses for word in clause}
    whole = dict.fromkeys((f"all:{word}" for word in words), len(words) ** -0.25)
    whole |= {f"all:{_KIND_OF[word]}": 1 for word in words if word in _KIND_OF}
    whole[f"#{place}"] = 3
    return Features([_clause_features(clause) for clause in clauses], whole)


def _clauses(body: str) -> list[list[str]]:
    text = own_words(body).lower()
    for pattern, name in _STAND_INS.items():
        text = any_of(pattern).sub(f" {name} ", text)
    clauses = (re.findall(_WORD, clause.strip()) for clause in re.split(_CLAUSE_END, text))
    return [words for words in clauses if words]


def _clause_features(words: list[str]) -> set[str]:
    kinds = [_KIND_OF.get(word, word) for word in words]
    telling = [kind for kind in kinds if kind in _TELLING]
    in_order = (f"{a}>>{b}" for n, a in enumerate(telling) for b in telling[n + 1 : n + 4])
    return {*_phrases(words), *_phrases(kinds), *in_order}


def _phrases(words: list[str]) -> Iterable[str]:
    opening = [word for word in words if word not in _LEADING] or words
    yield from (f"^^{opening[0]}", f"^^{'+'.join(opening[:2])}")
    yield f"#length{min(len(words).bit_length(), 5)}"
    yield from words
    yield from (f"{word[:4]}~" for word in words if len(word) >= 4)
    yield from map("+".join, pairwise(["^", *words, "$"]))
    for number, word in enumerate(words):
        if word in _SCOPING:
            yield from (f"{word}>{later}" for later in words[number + 1 : number + 5])


@cache
def _weights() -> dict[str, float]:
    """Each line of the file is a weight, and the features that have it."""
    rows = (line.split() for line in WEIGHTS.read_text("utf-8").splitlines())
    return {name: float(weight) for weight, *names in rows for name in names}
