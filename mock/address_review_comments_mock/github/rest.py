"""The REST side: a table of routes, and the few that concern review threads."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from address_review_comments_mock.github.exchange import Refusal, Request, Response, json_response
from address_review_comments_mock.github.mutations import add_reply
from address_review_comments_mock.github.state import PullRequest

Handler = Callable[..., Response]


class Route(NamedTuple):
    method: str
    pattern: re.Pattern[str]
    handler: Handler
    needs_token: bool


ROUTES: list[Route] = []


def route(method: str, pattern: str, *, needs_token: bool = True) -> Callable[[Handler], Handler]:
    """Register `handler(request, *groups of the pattern)`."""

    def register(handler: Handler) -> Handler:
        ROUTES.append(Route(method, re.compile(pattern), handler, needs_token))
        return handler

    return register


def find_route(request: Request) -> tuple[Route, tuple[str, ...]] | None:
    for candidate in ROUTES:
        found = candidate.pattern.fullmatch(request.path)
        if found and candidate.method == request.method:
            return candidate, found.groups()
    return None


def not_found() -> Response:
    return json_response({"message": "Not Found"}, 404)


@route("GET", "/user")
def user(request: Request) -> Response:
    return json_response({"login": request.site.viewer})


@route("GET", r"/repos/([^/]+/[^/]+)/pulls/(\d+)")
def pull_request(request: Request, repository: str, number: str) -> Response:
    pull = _find_pull(request, repository, number)
    if pull is None:
        return not_found()
    if "diff" in request.headers.get("accept", ""):
        return Response(body=pull.diff.encode(), headers={"Content-Type": "text/plain"})
    return json_response({"number": pull.number, "title": pull.title, "body": pull.body})


@route("GET", r"/repos/([^/]+/[^/]+)/activity")
def pushes(request: Request, repository: str) -> Response:
    """Only the last push to the branch that `ref` names."""
    branch = request.parameters.get("ref", "").removeprefix("refs/heads/")
    return json_response(
        [
            {"timestamp": pull.pushed_at, "activity_type": "push", "actor": {"login": pull.author}}
            for each in request.site.repositories
            for pull in each.pull_requests
            if pull.pushed_at and pull.head_ref_name == branch
            if pull.head_repository and pull.head_repository.name_with_owner == repository
        ]
    )


@route("POST", r"/repos/([^/]+/[^/]+)/pulls/(\d+)/comments/(\d+)/replies")
def reply(request: Request, repository: str, number: str, root: str) -> Response:
    pull = _find_pull(request, repository, number)
    threads = pull.threads if pull else []
    thread = next((one for one in threads if one.comments[0].database_id == int(root)), None)
    if thread is None:
        return not_found()
    if request.site.is_read_only:
        return json_response({"message": "Resource not accessible by personal access token"}, 403)
    if thread.pull_request.pending_review:
        said = "user_id can only have one pending review per pull request"
        error = {
            "resource": "PullRequestReview",
            "code": "custom",
            "field": "user_id",
            "message": said,
        }
        return json_response({"message": "Validation Failed", "errors": [error]}, 422)
    try:
        comment = add_reply(request, thread, json.loads(request.body)["body"])
    except Refusal as refusal:
        return json_response({"message": str(refusal)}, 403 if refusal.kind == "FORBIDDEN" else 422)
    return json_response({"id": comment.database_id, "html_url": comment.url}, 201)


def _find_pull(request: Request, repository: str, number: str) -> PullRequest | None:
    found = request.site.find_repository(repository)
    return found.find_pull_request(int(number)) if found else None
