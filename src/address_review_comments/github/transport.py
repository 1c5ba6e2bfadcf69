"""gql's transport over httpx: one HTTP request per call, with every failure made a Problem."""

import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx
from gql import GraphQLRequest
from gql.transport.async_transport import AsyncTransport
from graphql import ExecutionResult
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.github.failures import (
    NoAnswer,
    TimedOut,
    Unreachable,
    http_failure,
)
from address_review_comments.github.hosts import Endpoints
from address_review_comments.program import NAME

# GitHub itself stops work after 10 s.
_TIMEOUT = httpx.Timeout(30, connect=10)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_CHECK_NETWORK = "Check the network connection, then try again."


class Transport(AsyncTransport):
    def __init__(self, endpoints: Endpoints, token: SecretStr) -> None:
        self._endpoints = endpoints
        self._token = token

    async def connect(self) -> None:
        # Loading the certificate authorities is slow, and of no use to a server on loopback.
        uses_tls = any(url.lower().startswith("https:") for url in self._endpoints)
        try:
            self._http = httpx.AsyncClient(
                headers={"User-Agent": NAME},
                auth=self._authorize,
                timeout=_TIMEOUT,
                verify=uses_tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                # Plain http is for loopback: a proxy must not get the token in the clear.
                mounts={"http://": None},
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise Problem(
                f"The proxy or certificate settings cannot be used: {str(error).rstrip('.')}.",
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
            ) from None

    async def close(self) -> None:
        await self._http.aclose()

    async def execute(self, request: GraphQLRequest) -> ExecutionResult:
        """The result's `extensions` hold the response's headers."""
        with _as_problems(self._endpoints.graphql):
            response = await self._http.post(
                self._endpoints.graphql,
                content=json.dumps(request.payload),
                headers={"Content-Type": "application/json"},
            )
        self._raise_for_status(response)
        body = self._json(response)
        data = body.get("data") if isinstance(body.get("data"), dict) else None
        errors = body.get("errors")
        errors = (
            [one for one in errors if isinstance(one, dict)] if isinstance(errors, list) else []
        )
        if not data and not errors:
            raise NoAnswer(f"{response.url.host} did not answer in GraphQL.", _CHECK_NETWORK)
        listed: Any = errors  # gql passes them on as they are
        return ExecutionResult(data, listed or None, {"headers": response.headers})

    def subscribe(self, request: GraphQLRequest) -> AsyncGenerator[ExecutionResult, None]:
        raise NotImplementedError("GitHub has no subscriptions")

    @asynccontextmanager
    async def get(self, path: str) -> AsyncIterator[httpx.Response]:
        """A REST response, not yet read. httpx keeps the token from a redirect's other host."""
        url = f"{self._endpoints.rest}/{path.lstrip('/')}"
        accept = {"Accept": "application/vnd.github+json"}
        with _as_problems(url):
            async with self._http.stream(
                "GET", url, headers=accept, follow_redirects=True
            ) as reply:
                if not reply.is_success:
                    await reply.aread()
                    self._raise_for_status(reply)
                yield reply

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        request.headers["Authorization"] = f"Bearer {self._token.get_secret_value()}"
        return request

    def _raise_for_status(self, response: httpx.Response) -> None:
        if not response.is_success:
            body = self._json(response)
            said = str(body.get("message") or _first_message(body.get("errors")))
            said = said.replace(self._token.get_secret_value(), "[token]")
            raise http_failure(response.status_code, said, response.headers)

    @staticmethod
    def _json(response: httpx.Response) -> dict[str, Any]:
        try:
            body = response.json()
        except ValueError:
            return {}
        return body if isinstance(body, dict) else {}


def _first_message(errors: object) -> object:
    match errors:
        case [{"message": message}, *_]:
            return message
    return ""


@contextmanager
def _as_problems(url: str) -> Iterator[None]:
    try:
        yield
    except httpx.InvalidURL as error:
        raise Problem(f"GitHub's address is not valid: {error}.", "Check GH_HOST.") from None
    except httpx.RequestError as error:
        host, why = httpx.URL(url).host, str(error).rstrip(".") or type(error).__name__
        if isinstance(error, _NEVER_SENT):
            raise Unreachable(f"{host} cannot be reached: {why}.", _CHECK_NETWORK) from None
        kind = TimedOut if isinstance(error, httpx.TimeoutException) else NoAnswer
        raise kind(f"{host} did not answer: {why}.", _CHECK_NETWORK) from None
