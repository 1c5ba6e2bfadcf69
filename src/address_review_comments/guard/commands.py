"""Which shell commands would go round the picker."""

import re
from itertools import pairwise
from pathlib import Path

from address_review_comments.guard.advice import Offence, refusal_text
from address_review_comments.guard.programs import programs, split_git
from address_review_comments.guard.shell import Command, Unreadable

# What is refused, in words for the agent, and why.
Violation = tuple[str, Offence]

# Every other verb of these commands is refused, so that one which gh adds later is too.
_GH_ALLOWED = {"pr": {"checks", "list", "ls", "status"}, "issue": {"list", "ls", "status", "view"}}
# The refused verbs for which there is closer advice than that for any write.
_GH_OFFENCES = {
    "pr view": Offence.READS_THREADS,
    "pr diff": Offence.READS_DIFF,
    "pr comment": Offence.SPEAKS,
    "pr review": Offence.SPEAKS,
    # It takes the number of a pull request too.
    "issue comment": Offence.SPEAKS,
    "pr merge": Offence.MERGES,
}
# An option of `gh api` that takes a value, and the value if it is in the same word.
_API_OPTION = re.compile(
    r"(?:-i*([XfFHpqt])=?"
    r"|--(method|field|raw-field|input|header|preview|jq|template|cache|hostname)(?:=|$))(.*)",
    re.DOTALL,
)
_API_BODY_OPTIONS = {"f", "F", "field", "raw-field", "input"}
_HTTP_CLIENTS = {"curl", "wget", "http", "https", "xh"}
_REST = re.compile(r"\bpulls/[^/\s]|\bissues/([^/\s]+/)?comments")
_WEB_PAGE = re.compile(r"/pull/[\d$]")
_GRAPHQL = re.compile(r"reviewThread|PullRequest", re.IGNORECASE)
# A document that comes from a file or another command could ask for anything.
_UNSEEN_DOCUMENT = re.compile(r"query=[@$`]|--input|^(-d|--data\S*=)?[@$`]", re.MULTILINE)
_WRITES = re.compile(r"\bmutation\b|\b(POST|PUT|PATCH|DELETE)\b|\bbody\W{0,2}[=:]")


def refusal(command: str, artifacts: Path) -> str | None:
    """Why the agent may not run this during a run, and what to do instead; None if it may."""
    try:
        for program in programs(command):
            if found := _judge(program):
                return refusal_text(found[0], artifacts, found[1])
    except Unreadable:
        return refusal_text("a command that it cannot parse", artifacts, Offence.UNREADABLE)
    return None


def _judge(command: Command) -> Violation | None:
    name = command.words[0]
    if name == "git":
        return _judge_git(split_git(command.words)[1])
    if name == "gh":
        return _judge_gh(command)
    return _judge_request(name, command) if name in _HTTP_CLIENTS else None


def _judge_git(words: list[str]) -> Violation | None:
    match words:
        case [_, "--help" | "-h"]:
            return None
        case ["push" | "send-pack", *_] | ["subtree" | "lfs", "push", *_]:
            return "`git push`", Offence.PUSHES
    return None


def _judge_gh(command: Command) -> Violation | None:
    words = command.words
    if words[-1] in ("--help", "-h") and len(words) <= 4:
        return None
    operands = [
        word
        for before, word in pairwise(words)
        if not word.startswith("-") and before not in ("-R", "--repo")
    ]
    match operands:
        case ["api", *_] if _api_writes(command):
            return "a `gh api` call that writes", Offence.WRITES
        case ["api", *_]:
            return _judge_request("gh api", command)
        case [noun, verb, *_] if noun in _GH_ALLOWED and verb not in _GH_ALLOWED[noun]:
            return f"`gh {noun} {verb}`", _GH_OFFENCES.get(f"{noun} {verb}", Offence.WRITES)
    return None


def _api_writes(command: Command) -> bool:
    method, has_body, is_graphql = "", False, False
    words = iter(command.words)
    for word in words:
        if option := _API_OPTION.fullmatch(word):
            name, value = option[1] or option[2], option[3] or next(words, "")
            method = value.upper() if name in ("X", "method") else method
            has_body |= name in _API_BODY_OPTIONS
        else:
            is_graphql |= bool(re.fullmatch(r"(/|https?://[^/]+/(api/)?)?graphql", word))
    # Unless it is told otherwise, gh posts whenever it has something to send.
    method = method or ("POST" if has_body else "GET")
    if is_graphql and method == "POST":
        # A query that only reads is posted too.
        return any(re.search(r"\bmutation\b", text) for text in (*command.words, command.stdin))
    return method not in ("GET", "HEAD")


def _judge_request(client: str, command: Command) -> Violation | None:
    request = "\n".join([*command.words, command.stdin])
    to_github = client == "gh api" or "github" in request.lower()
    reaches: object
    if re.search(r"(^|/)graphql\b|GRAPHQL_URL", request, re.MULTILINE):
        reaches = _GRAPHQL.search(request) or (
            to_github and (_UNSEEN_DOCUMENT.search(request) or "mutation" in request)
        )
    else:
        reaches = (to_github or "repos/" in request) and (
            _REST.search(request) or _WEB_PAGE.search(request)
        )
    if not reaches:
        return None
    what = f"`{client}` on a pull request or its threads"
    if _WRITES.search(request):
        return what, Offence.SPEAKS
    wants_diff = re.search(r"\.(diff|patch)\b|/files\b", request)
    return what, Offence.READS_DIFF if wants_diff else Offence.READS_THREADS
