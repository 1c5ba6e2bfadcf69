"""The mock as a whole: state, a listener, a log of requests and a queue of faults."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar
from urllib.parse import parse_qsl, urlsplit

from address_review_comments_mock.github import branch, execution, merging, rest
from address_review_comments_mock.github.exchange import Request, Response, json_response
from address_review_comments_mock.github.faults import Fault, Hold, Proceed
from address_review_comments_mock.github.listener import Listener
from address_review_comments_mock.github.state import Site

AnyFault = TypeVar("AnyFault", bound=Fault)


@dataclass
class _Queued:
    fault: Fault
    on: str | None
    times: int | None
    skip: int


class MockGitHub(Site):
    """Serves while it is entered. Hold `lock` to make several changes as one."""

    def __init__(self, *, latency: float = 0.0, **site: str) -> None:
        """`site` takes `viewer`, `token` and `host`."""
        super().__init__(**site)
        self.latency = latency
        self.requests: list[Request] = []
        self._faults: list[_Queued] = []

    def __enter__(self) -> Self:
        self._listener = Listener(self._answer)
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()
        self.clear_faults()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._listener.port}"

    @property
    def env(self) -> dict[str, str]:
        return {
            "GH_TOKEN": self.token,
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GITHUB_API_URL": self.url,
        }

    def inject(
        self, fault: AnyFault, *, on: str | None = None, times: int | None = 1, skip: int = 0
    ) -> AnyFault:
        """Play `fault` on the next `times` requests (None: on all), after letting `skip` pass.

        `on` narrows it to an operation's name, a field that is selected, "query", "mutation"
        or a part of a REST path. A request meets one fault: the first queued that fits.
        """
        with self.lock:
            self._faults.append(_Queued(fault, on, times, skip))
        return fault

    def clear_faults(self) -> None:
        with self.lock:
            cleared, self._faults = self._faults, []
        for queued in cleared:
            if isinstance(queued.fault, Hold):
                queued.fault.release()

    def requests_about(self, name: str) -> list[Request]:
        return [request for request in self.requests if request.is_about(name)]

    def go_offline(self) -> None:
        """Cut open connections and refuse new ones."""
        self._listener.stop()
        self._listener = Listener(self._answer, self._listener.port)

    def go_online(self) -> None:
        self._listener.start()

    def _answer(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Response:
        # The target is a whole URL when the mock is used as a proxy.
        path = urlsplit(target).path.removeprefix("/api").removeprefix("/v3")
        request = Request(self, method, path, headers, body, origin=self.url)
        request.parameters = dict(parse_qsl(urlsplit(target).query))
        with self.lock:
            proceed = partial(self._locked, self._route(request))
            fault = self._next_fault(request)
            self.requests.append(request)
            for observe in self.on_request:
                observe(request)
        try:
            time.sleep(self.latency)
            return fault(request, proceed) if fault else proceed()
        finally:
            request.answered_at = time.time()

    def _locked(self, proceed: Proceed) -> Response:
        with self.lock:
            for repository in self.repositories:
                for pull in repository.pull_requests:
                    branch.follow(pull)
                    merging.merge_if_due(pull)
            response = proceed()
            if self.scopes is not None:
                response.headers["X-OAuth-Scopes"] = ", ".join(self.scopes)
            return response

    def _route(self, request: Request) -> Proceed:
        needs_token = True
        proceed: Proceed = rest.not_found
        if (request.method, request.path) == ("POST", "/graphql"):
            proceed = execution.prepare(request)
        elif found := rest.find_route(request):
            route, groups = found
            needs_token, proceed = route.needs_token, partial(route.handler, request, *groups)
        if not request.headers.get("user-agent"):
            return partial(Response, 403, b"Please make sure your request has a User-Agent header.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() in ("bearer", "token") and token == self.token
        if needs_token and (self.is_token_expired or not is_known):
            return partial(json_response, {"message": "Bad credentials"}, 401)
        return proceed

    def _next_fault(self, request: Request) -> Fault | None:
        for queued in self._faults:
            if queued.times == 0 or (queued.on and not request.is_about(queued.on)):
                continue
            if queued.skip:
                queued.skip -= 1
                continue
            if queued.times is not None:
                queued.times -= 1
            return queued.fault
        return None
