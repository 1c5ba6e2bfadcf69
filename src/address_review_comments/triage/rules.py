"""The shape of what is known about a bot. The bots themselves are in bots.py."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from address_review_comments.model.review import Severity


@dataclass(frozen=True)
class Section:
    """A part of a review's body, or of a pull-request comment, that lists findings."""

    # Matches the line that opens it. The numbers in its group `count` add up to its findings.
    heading: str
    # Each matches the start of a finding, with groups for what it tells: `path`, `first` and
    # `last` line, and a `title`. The match itself is left out of the finding's text.
    entries: tuple[str, ...]
    # For a finding with no mark of its own.
    severity: Severity = "unrated"
    # Ends a finding, which otherwise ends with its fold or at the next one.
    until: str | None = None
    # Searched in a finding's text for a `path` and lines that its entry does not tell.
    place: str | None = None
    # Group 1 is a level: of the finding that holds it, or of all that follow it.
    mark_inside: str | None = None
    mark_above: str | None = None
    # Searched in an entry with its level from above: this one reports that all is well.
    passed: str | None = None
    # A heading with no entries under it is no sign of findings in an unknown layout.
    may_be_empty: bool = False


@dataclass(frozen=True)
class Bot:
    """Patterns ignore case, and `^` is the start of a line. None of them can see code."""

    # As in model/bots.py, which has its logins.
    name: str
    # Searched in a comment's head, in this order. Group 1 is a key of `levels` or `LEVELS`.
    marks: tuple[str, ...] = ()
    levels: Mapping[str, Severity] = field(default_factory=dict)
    # Boilerplate: `<details>` by the start of their summary, text between two exact markers,
    # and whole lines by how they start once tags and leading symbols are set aside.
    folds: tuple[str, ...] = ()
    spans: tuple[tuple[str, str], ...] = ()
    lines: tuple[str, ...] = ()
    # Pattern and replacement.
    rewrites: tuple[tuple[str, str], ...] = ()
    sections: tuple[Section, ...] = ()
    # What is left of a body without its sections is for information if the body holds one of
    # `notices`, and otherwise left out if it holds one of `boilerplate` and no file and line.
    notices: tuple[str, ...] = ()
    boilerplate: tuple[str, ...] = ()
    # A body that holds one of these repeats the bot's threads, where it has any.
    recaps: tuple[str, ...] = ()
    # Group 1 is how many threads a review opened, or how many findings it kept off GitHub.
    thread_count: str | None = None
    withheld_count: str | None = None
    # The bot's own note that a finding has been dealt with.
    fixed: tuple[str, ...] = ()
    # A comment on the pull request that holds this is a review: it asks unless it says otherwise.
    review_heading: str | None = None


@cache
def any_of(*patterns: str | None) -> re.Pattern[str]:
    """One pattern that matches where any of these does; with none, it matches nothing."""
    either = "|".join(f"(?:{pattern})" for pattern in patterns if pattern is not None)
    return re.compile(either or "(?!)", re.IGNORECASE | re.MULTILINE)
