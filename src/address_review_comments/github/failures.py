"""How a request can fail, sorted by what a writer may conclude. Any other Problem is a refusal."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from address_review_comments.errors import Problem
from address_review_comments.model.obstacles import NEEDS_SCOPE, REQUEST_ON_THE_PAGE

Error = Mapping[str, Any]

# GitHub asks for at least a minute where it names no time.
UNTOLD_WAIT_SECONDS = 60
_RATE_LIMIT = re.compile(r"rate limit|submitted too quickly|abuse detection", re.IGNORECASE)
_SECONDARY = re.compile(r"secondary|submitted too quickly|abuse detection", re.IGNORECASE)
_BROKE_OFF = re.compile(r"something went wrong|in time|timed? ?out", re.IGNORECASE)
_LOCKED = re.compile(r"\bis locked|\block prevents", re.IGNORECASE)
_TRY_LATER = "Try again in a moment."


class RateLimited(Problem):
    """GitHub did nothing, and wants no request before `retry_at` (seconds since the epoch)."""

    def __init__(self, retry_at: float, *, was_told: bool = True) -> None:
        when = time.strftime("%H:%M:%S %Z", time.localtime(retry_at))
        minutes = max(1, math.ceil((retry_at - time.time()) / 60))
        super().__init__(
            "GitHub's rate limit has been reached.",
            f"Try again when it resets at {when}, in about {minutes} min.",
        )
        self.retry_at = retry_at
        # False where `retry_at` is our guess, which should grow if the limit persists.
        self.was_told = was_told


class Unreachable(Problem):
    """No connection was made, so the request was certainly not sent."""


class NoAnswer(Problem):
    """The request may or may not have been carried out."""


class TimedOut(NoAnswer):
    """GitHub gave up on the request; a smaller one may succeed."""


class Forbidden(Problem):
    """The token may not do this."""


class NotFound(Problem):
    """It does not exist, or the token cannot see it."""


class UnknownField(Problem):
    """The server's schema lacks a field of the query, as an older Enterprise Server's may."""


def http_failure(status: int, said: str, headers: Mapping[str, str]) -> Problem:
    """What a status other than 2xx means. `said` is GitHub's message, if it sent one."""
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (limited or _RATE_LIMIT.search(said))):
        return _rate_limited(said, headers)
    cause = f"GitHub answered HTTP {status}" + (f": {_sentence(said)}" if said else ".")
    if status >= 500 or status == 408:
        return (TimedOut if status in (502, 504) else NoAnswer)(cause, _TRY_LATER)
    if status == 401:
        return Problem(
            "GitHub rejected the token (HTTP 401).",
            "Replace the token in GH_TOKEN or its like, or run `gh auth login`.",
        )
    if status == 403:
        return Forbidden(cause, _how_to_get_access({"message": said}, headers))
    if status in (404, 410):
        return NotFound(cause, "Check the name, and that the token may see it.")
    return Problem(cause, "Check GH_HOST, GITHUB_GRAPHQL_URL and GITHUB_API_URL.")


def graphql_failure(errors: Sequence[Error], headers: Mapping[str, str]) -> Problem:
    """What the `errors` of an HTTP 200 mean."""
    for error in errors:
        kind, said = str(error.get("type") or ""), str(error.get("message") or "")
        if kind.startswith("RATE_LIMIT") or (kind != "NOT_FOUND" and _RATE_LIMIT.search(said)):
            return _rate_limited(said, headers)
        if kind in ("RESOURCE_LIMITS_EXCEEDED", "TIMEOUT") or (
            not kind and _BROKE_OFF.search(said)
        ):
            return TimedOut(f"GitHub did not finish: {_sentence(said)}", _TRY_LATER)
        if kind in ("INTERNAL", "SERVICE_UNAVAILABLE"):
            return NoAnswer(f"GitHub did not finish: {_sentence(said)}", _TRY_LATER)
    first = errors[0]
    cause = f"GitHub says: {_sentence(str(first.get('message') or 'an error with no message'))}"
    if _LOCKED.search(cause):
        return Forbidden("The conversation is locked.", "Ask a maintainer to unlock it.")
    if first.get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        return Forbidden(cause, _how_to_get_access(first, headers))
    if "doesn't exist on type" in cause:
        return UnknownField(cause, "An Enterprise Server may need an upgrade for this.")
    if first.get("type") == "NOT_FOUND":
        return NotFound(
            cause, "Check the repository and the number, and that the token may see them."
        )
    return Problem(cause, "Correct that, then try again.")


def _rate_limited(said: str, headers: Mapping[str, str]) -> RateLimited:
    now = time.time()
    if (seconds := _seconds(headers.get("retry-after"))) is not None:
        return RateLimited(now + seconds)
    # Every answer carries the hourly reset, but a secondary limit has nothing to do with it.
    is_hourly = headers.get("x-ratelimit-remaining") == "0" or (
        _RATE_LIMIT.search(said) and not _SECONDARY.search(said)
    )
    if is_hourly and (reset := _seconds(headers.get("x-ratelimit-reset"))) is not None:
        return RateLimited(max(reset, now + 1))
    return RateLimited(now + UNTOLD_WAIT_SECONDS, was_told=False)


def _seconds(header: str | None) -> int | None:
    return int(header) if header and re.fullmatch("[0-9]{1,10}", header) else None


def _how_to_get_access(error: Error, headers: Mapping[str, str]) -> str:
    if "SAML" in str(error.get("message")):
        link = re.search(r"url=(\S+)", headers.get("x-github-sso", ""))
        where = f" at {link[1]}" if link else ""
        return f"Authorize the token for the organization{where}, or run `gh auth login` again."
    if error.get("type") == "INSUFFICIENT_SCOPES":
        return NEEDS_SCOPE
    path = error.get("path") or [""]
    if path[0] == "requestReviews":
        return REQUEST_ON_THE_PAGE
    if path[0] in ("resolveReviewThread", "unresolveReviewThread"):
        return "Resolving needs `contents: write` as well as `pull-requests: write` on the token."
    if path[0] == "addComment" or "PullRequestReview" in path[0]:
        return "Give the token `pull-requests: write`, or use a classic token or `gh auth login`."
    if path[0] == "createIssue":
        return "Check that the repository has issues, and that the token has `issues: write`."
    return "Use a token that has access to it, such as the one from `gh auth login`."


def _sentence(said: str) -> str:
    return " ".join(said.split())[:400].rstrip(".") + "."
