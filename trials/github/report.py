"""The table of what was expected and what was found."""

import platform
import re
import time
from importlib.metadata import version
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.program import NAME

_NOT_CHECKED = (
    "Not checked: a second person, review requests, bots, forks, stacks, CI, a merge that "
    "succeeds, rate limits and timeouts."
)


class Report:
    def __init__(self, pace):
        self._pace = pace
        self._rows = []
        # The last words that the command wrote to its terminal.
        self.last_shown = ""

    @property
    def mismatches(self):
        return sum(verdict == "MISMATCH" for *_, verdict in self._rows)

    def check(self, assumption, expected, found):
        verdict = "ok" if found == expected else "MISMATCH"
        self._rows.append((assumption, _code(expected), _code(found), verdict))

    def check_soon(self, assumption, expected, read):
        """Give GitHub as long to show a write as the product gives it."""
        deadline = time.monotonic() + self._pace.before_absence_counts
        while (found := read()) != expected and time.monotonic() < deadline:
            time.sleep(self._pace.between_looks)
        self.check(assumption, expected, found)

    def skip(self, assumption, why):
        self._rows.append((assumption, "", why, "skipped"))

    def text(self, host, token):
        here = Git(Path(__file__).parent)
        commit = here.ask("rev-parse", "--short", "HEAD") or "no commit"
        kind = re.match("github_pat_|gh[opsu]_", token)
        lines = [
            f"{NAME} {version(NAME)} ({commit}), Python {platform.python_version()}, "
            f"{here.ask('version')}, {platform.system()} {platform.machine()}",
            f"{host}, with a token of {f'the kind `{kind[0]}`' if kind else 'an unknown kind'}",
            "",
            "| Assumption | Expected | Found | Verdict |",
            "| --- | --- | --- | --- |",
            *(f"| {' | '.join(row)} |" for row in self._rows),
            "",
            f"Mismatches: {self.mismatches} of {len(self._rows)}. {_NOT_CHECKED}",
        ]
        if self.mismatches and self.last_shown:
            lines += ["", f"The command last showed: {_code(self.last_shown)}"]
        return "\n".join(lines).replace(token, "[token]")


def outcome(problem):
    """A write's result as the product tells them apart. None means that it worked."""
    if problem is None:
        return "done"
    return "refused" if type(problem) is Problem else type(problem).__name__


def _code(value):
    """`repr` shows line ends and spaces, and lets no terminal escape through."""
    text = repr(value).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{text}{fence}"
