"""Ways for a request to go wrong. Queue one with `github.inject(fault, on=..., times=...)`.

A fault gets the request and `proceed`, which carries it out. With `applied`, a write takes
effect before the failure, so the client cannot tell whether it did.
"""

import itertools
import math
import threading
import time
from collections.abc import Callable

from address_review_comments_mock.github.exchange import (
    DropConnection,
    Refusal,
    Request,
    Response,
    json_response,
)
from address_review_comments_mock.github.state import Node

Proceed = Callable[[], Response]
Fault = Callable[[Request, Proceed], Response]

_TIMED_OUT = "We couldn't respond to your request in time. Sorry about that."
_SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes."
_SAML = (
    "Resource protected by organization SAML enforcement. "
    "You must grant your OAuth token access to this organization."
)
RATE_LIMITS = (
    "primary",
    "primary-without-data",
    "secondary-200",
    "secondary-403",
    "secondary-403-until-reset",
    "secondary-403-without-headers",
    "too-quickly",
    "rest-403",
    "429",
)


def respond(response: Response, *, applied: bool = False) -> Fault:
    def fault(_: Request, proceed: Proceed) -> Response:
        if applied:
            proceed()
        return response

    return fault


def http_error(status: int = 502, *, applied: bool = False) -> Fault:
    body = {"data": None, "errors": [{"message": _TIMED_OUT}]}
    return respond(json_response(body, status), applied=applied)


def internal_error(*, applied: bool = False) -> Fault:
    error = {"message": "Something went wrong while executing your query."}
    return respond(json_response({"data": None, "errors": [error]}), applied=applied)


def garbage(*, applied: bool = False) -> Fault:
    page = Response(200, b"<html>Sign in to this network</html>", {"Content-Type": "text/html"})
    return respond(page, applied=applied)


def drop_connection(*, applied: bool = False) -> Fault:
    def fault(_: Request, proceed: Proceed) -> Response:
        if applied:
            proceed()
        raise DropConnection

    return fault


def delay(seconds: float) -> Fault:
    def fault(_: Request, proceed: Proceed) -> Response:
        time.sleep(seconds)
        return proceed()

    return fault


def before(action: Callable[[], object]) -> Fault:
    """Someone else acts just before the request is carried out."""

    def fault(_: Request, proceed: Proceed) -> Response:
        action()
        return proceed()

    return fault


def rate_limit(spelling: str = "primary", seconds: int = 1) -> Fault:
    """One of RATE_LIMITS. "too-quickly" and "…-without-headers" name no time to come back."""
    if spelling not in RATE_LIMITS:
        raise ValueError(f"{spelling!r} is not one of {RATE_LIMITS}")

    def fault(*_: object) -> Response:
        reset = str(math.ceil(time.time() + seconds))
        spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
        left = {"x-ratelimit-remaining": "4", "x-ratelimit-reset": reset}
        in_an_hour = {"x-ratelimit-remaining": "4000", "x-ratelimit-reset": str(int(reset) + 3600)}
        told = in_an_hour | {"retry-after": str(seconds)}
        primary = {"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}
        already = {
            "type": "RATE_LIMIT",
            "code": "graphql_rate_limit",
            "message": "API rate limit already exceeded for user ID 1.",
        }
        quickly = {"type": "UNPROCESSABLE", "message": "was submitted too quickly"}
        secondary = {"message": _SECONDARY}
        return {
            "primary": json_response({"data": None, "errors": [primary]}, 200, spent),
            "primary-without-data": json_response({"errors": [already]}, 200, left),
            "secondary-200": json_response({"errors": [secondary]}, 200, told),
            "secondary-403": json_response(secondary, 403, told),
            "secondary-403-until-reset": json_response(secondary, 403, spent),
            "secondary-403-without-headers": json_response(secondary, 403, in_an_hour),
            "too-quickly": json_response({"data": None, "errors": [quickly]}, 200, in_an_hour),
            "rest-403": json_response({"message": primary["message"]}, 403, spent),
            "429": json_response({"message": "Too Many Requests"}, 429, told),
        }[spelling]

    return fault


def time_out_pages_over(size: int, *, partial_data: bool = False) -> Fault:
    """A 504 for big pages, or with `partial_data` a 200 that stops short of the threads."""

    def fault(request: Request, proceed: Proceed) -> Response:
        if request.largest_page <= size:
            return proceed()
        if not partial_data:
            return http_error(504)(request, proceed)
        message = "Resource limits for this query exceeded."
        return refuse("reviewThreads", message, "RESOURCE_LIMITS_EXCEEDED")(request, proceed)

    return fault


def refuse(
    field: str,
    message: str = "Resource not accessible by personal access token",
    kind: str = "FORBIDDEN",
) -> Fault:
    """Null and an error wherever `field` is selected; the rest of the data still comes."""

    def fault(request: Request, proceed: Proceed) -> Response:
        request.refused[field] = Refusal(kind, message)
        return proceed()

    return fault


def saml(field: str = "repository") -> Fault:
    def fault(request: Request, proceed: Proceed) -> Response:
        request.refused[field] = Refusal("FORBIDDEN", _SAML, saml_failure=True)
        response = proceed()
        link = f"https://{request.site.host}/orgs/acme/sso?authorization_request=1"
        response.headers["X-GitHub-SSO"] = f"required; url={link}"
        return response

    return fault


class Hold:
    """Keeps a request waiting until `release()`. `arrived` is set once it waits."""

    def __init__(self, *, applied: bool = False) -> None:
        self.arrived = threading.Event()
        self._applied = applied
        self._released = threading.Event()

    def release(self) -> None:
        self._released.set()

    def __call__(self, request: Request, proceed: Proceed) -> Response:
        response = proceed() if self._applied else None
        self.arrived.set()
        self._released.wait()
        return response or proceed()


class LandLate:
    """Answers 504, and carries the write out later.

    That is at `land()`, or after `seconds`, or once `requests` more requests have been answered,
    or just before the next request about `before` (a name as `inject` takes for `on`).
    """

    def __init__(
        self, seconds: float | None = None, *, requests: int | None = None, before: str = ""
    ) -> None:
        self._seconds, self._requests, self._before = seconds, requests, before
        self._waiting: list[Proceed] = []

    def land(self) -> None:
        waiting, self._waiting = self._waiting, []
        for proceed in waiting:
            proceed()

    def __call__(self, request: Request, proceed: Proceed) -> Response:
        self._waiting.append(proceed)
        _call_later(request, self._seconds, self.land)
        passed = itertools.count()

        def land_if_due(later: Request) -> None:
            is_due = next(passed) == self._requests or (
                self._before and later.is_about(self._before)
            )
            if is_due:
                self.land()

        request.site.on_request.append(land_if_due)
        return http_error(504)(request, proceed)


class ExpireToken:
    """Carries the request out, and answers every later one with 401 until `renew()`.

    With `answered=False` the request's own answer is a 504, so its outcome is unknown.
    """

    def __init__(self, *, answered: bool = True) -> None:
        self._answered = answered

    def renew(self) -> None:
        self._site.is_token_expired = False

    def __call__(self, request: Request, proceed: Proceed) -> Response:
        response = proceed()
        self._site = request.site
        self._site.is_token_expired = True
        return response if self._answered else http_error(504)(request, proceed)


class ShowLate:
    """Takes the write and answers 502; reads show it from `show()` on, or `seconds` later."""

    def __init__(self, seconds: float | None = None) -> None:
        self._seconds = seconds
        self._hidden: list[Node] = []

    def show(self) -> None:
        for node in self._hidden:
            node.visible = True

    def __call__(self, request: Request, proceed: Proceed) -> Response:
        proceed()
        for node in request.created:
            node.visible = False
        self._hidden += request.created
        _call_later(request, self._seconds, self.show)
        return http_error()(request, proceed)


def _call_later(request: Request, seconds: float | None, action: Callable[[], None]) -> None:
    """A timer can be late on a busy machine, so any request that comes in time calls it too."""
    if seconds is None:
        return
    due, waiting = time.monotonic() + seconds, [action]

    def call_if_due(*_: object) -> None:
        with request.site.lock:
            if waiting and time.monotonic() >= due:
                waiting.pop()()

    request.site.on_request.append(call_if_due)
    timer = threading.Timer(seconds, call_if_due)
    timer.daemon = True
    timer.start()
