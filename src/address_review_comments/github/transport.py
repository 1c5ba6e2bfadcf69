"""gql's transport over httpx: one HTTP request per call, with every failure made a Problem."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import lru_cache

import httpx
from gql import GraphQLRequest
from gql.transport.async_transport import AsyncTransport
from graphql import ExecutionResult, print_ast
from pydantic import SecretStr
from socksio import SOCKSError

from address_review_comments.errors import Problem
from address_review_comments.github.failures import (
    NoAnswer,
    TimedOut,
    Unreachable,
    http_failure,
)
from address_review_comments.github.hosts import Endpoints
from address_review_comments.github.network import Network, find_proxy
from address_review_comments.github.shapes import Json
from address_review_comments.program import NAME

# GitHub itself stops work after 10 s.
_TIMEOUT = httpx.Timeout(30, connect=10)
# For a whole request: httpx puts no limit on a SOCKS handshake, or on an answer that trickles.
_LONGEST_REQUEST_SECONDS = 120
_NEVER_SENT = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    SOCKSError,
)
_CHECK_NETWORK = "Check the network connection, then try again."
# Printing takes milliseconds, which each page would wait for.
_printed = lru_cache(maxsize=64)(print_ast)


class Transport(AsyncTransport):
    def __init__(self, endpoints: Endpoints, token: SecretStr) -> None:
        self._endpoints = endpoints
        self._token = token
        self.has_sent = asyncio.Event()

    async def connect(self) -> None:
        self._http = httpx.AsyncClient(
            headers={"User-Agent": NAME},
            auth=self._authorize,
            timeout=_TIMEOUT,
            transport=Network(),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def execute(self, request: GraphQLRequest) -> ExecutionResult:
        """`errors` and `headers` go in the result's `extensions`, so that gql raises for none."""
        payload = {"query": _printed(request.document), "variables": request.variable_values}
        with _as_problems(self._endpoints.graphql):
            async with asyncio.timeout(_LONGEST_REQUEST_SECONDS):
                response = await self._http.post(
                    self._endpoints.graphql,
                    content=json.dumps(payload),
                    headers={"Content-Type": "application/json"},
                    extensions={"trace": self._trace},
                )
        self._raise_for_status(response)
        body = _json(response)
        data, errors = body["data"] if isinstance(body.get("data"), dict) else {}, _errors_in(body)
        if not data and not errors:
            raise NoAnswer(f"{response.url.host} did not answer in GraphQL.", _CHECK_NETWORK)
        return ExecutionResult(data, extensions={"errors": errors, "headers": response.headers})

    def subscribe(self, request: GraphQLRequest) -> AsyncGenerator[ExecutionResult, None]:
        raise NotImplementedError("GitHub has no subscriptions")

    @asynccontextmanager
    async def rest(self, method: str, path: str) -> AsyncIterator[httpx.Response]:
        """A REST response, not yet read. httpx keeps the token from a redirect's other host."""
        url = f"{self._endpoints.rest}/{path.lstrip('/')}"
        accept = {"Accept": "application/vnd.github+json"}
        with _as_problems(url):
            async with self._http.stream(
                method, url, headers=accept, follow_redirects=True
            ) as reply:
                if not reply.is_success:
                    await reply.aread()
                    self._raise_for_status(reply)
                yield reply

    async def _trace(self, event: str, _: object) -> None:
        if event.endswith("send_request_body.complete"):
            self.has_sent.set()

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {self._token.get_secret_value()}"
        return request

    def _raise_for_status(self, response: httpx.Response) -> None:
        if not response.is_success:
            body = _json(response)
            messages = (each.get("message") for each in (body, *_errors_in(body)))
            said = str(next(filter(None, messages), ""))
            said = said.replace(self._token.get_secret_value(), "[token]")
            raise http_failure(response.status_code, said, response.headers)


def _json(response: httpx.Response) -> Json:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _errors_in(body: Json) -> list[Json]:
    errors = body.get("errors")
    return [one for one in errors if isinstance(one, dict)] if isinstance(errors, list) else []


@contextmanager
def _as_problems(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.InvalidURL as error:
        raise Problem(f"GitHub's address is not valid: {error}.", "Check GH_HOST.") from None
    except (httpx.RequestError, SOCKSError, ssl.SSLError, TimeoutError) as error:
        # A redirect may have led to another host.
        target = error.request.url if isinstance(error, httpx.RequestError) else httpx.URL(url)
        raise _failure(target, error) from None


def _failure(url: httpx.URL, error: Exception) -> Problem:
    why, hint = str(error).rstrip(".") or type(error).__name__, _CHECK_NETWORK
    if refusal := _certificate_error(error):
        why = getattr(refusal, "verify_message", why).rstrip(".")
        return Unreachable(
            f"The certificate of {url.host} is not trusted: {why}.",
            "Add its authority to the system's store, or name that one's file in SSL_CERT_FILE.",
        )
    if proxy := find_proxy(url):
        hint = f"Check the proxy in {proxy.variable}, or list {url.host} in NO_PROXY."
    if isinstance(error, _NEVER_SENT):
        return Unreachable(f"{url.host} cannot be reached: {why}.", hint)
    kind = TimedOut if isinstance(error, httpx.TimeoutException | TimeoutError) else NoAnswer
    return kind(f"{url.host} did not answer: {why}.", hint)


def _certificate_error(error: BaseException | None) -> BaseException | None:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error
