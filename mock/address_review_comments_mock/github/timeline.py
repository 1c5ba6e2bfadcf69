"""A pull request's history, and what else the reports read about it."""

from dataclasses import dataclass
from typing import Any

from address_review_comments_mock.github.exchange import Request
from address_review_comments_mock.github.queries import Json, actor
from address_review_comments_mock.github.resolving import connection, resolves, snake_case
from address_review_comments_mock.github.state import Authored, PullRequest, Repository


@dataclass(eq=False, repr=False, kw_only=True)
class Event(Authored):
    """`body` is a commit's headline or a label's name."""

    prefix = "E"
    # The name of its GraphQL type.
    kind: str


def add_event(pull: PullRequest, kind: str, text: str = "", **fields: Any) -> None:
    fields = {"author": pull.author, **fields}
    pull.repository.site.add(Event(kind=kind, body=text, **fields), pull.events)


def merge(pull: PullRequest, at: str) -> None:
    pull.state, pull.merged_at, pull.updated_at = "MERGED", at, at
    add_event(pull, "MergedEvent", created_at=at)
    add_event(pull, "ClosedEvent", created_at=at)


@resolves("PullRequest.timelineItems")
def timeline_items(
    parent: PullRequest, request: Request, item_types: list[str] | None = None, **page: Any
) -> Json:
    viewer = request.site.viewer
    reviews = [one for one in parent.reviews if one.state != "PENDING" or one.author == viewer]
    items = [
        _as_json(item) if isinstance(item, Event) else item
        for item in sorted([*parent.events, *reviews, *parent.comments], key=_order)
        if item.visible and (not item_types or _item_type(item) in item_types)
    ]
    return connection(items, **page)


@resolves("PullRequest.reviewRequests")
def review_requests(parent: PullRequest, _: Request, **page: Any) -> Json:
    asked = ({"requested_reviewer": actor(login)} for login in parent.requested_reviewers)
    return connection(asked, **page)


@resolves("PullRequest.closingIssuesReferences")
def closing_issues(parent: PullRequest, _: Request, **page: Any) -> Json:
    return connection(parent.linked_issues, **page)


@resolves("Repository.pushedAt")
def pushed_at(parent: Repository, request: Request) -> str | None:
    pulls = (pull for each in request.site.repositories for pull in each.pull_requests)
    times = (pull.pushed_at for pull in pulls if pull.head_repository is parent)
    return max(filter(None, times), default=None)


@resolves("Repository.pullRequestTemplates")
def templates(parent: Repository, _: Request) -> list[Json]:
    return [{"body": body} for body in parent.templates]


@resolves("User.pullRequests")
def authored_pull_requests(
    parent: Json,
    request: Request,
    states: list[str] | None = None,
    order_by: Json | None = None,
    **page: Any,
) -> Json:
    pulls = [
        pull
        for repository in request.site.repositories
        for pull in repository.pull_requests
        if pull.author == parent["login"] and (not states or pull.state in states)
    ]
    if order_by:
        key, descends = order_by["field"].lower(), order_by["direction"] == "DESC"
        pulls.sort(key=lambda pull: getattr(pull, key), reverse=descends)
    return connection(pulls, **page)


def _order(item: Authored) -> tuple[str, int]:
    return item.created_at, item.database_id


def _item_type(item: Authored) -> str:
    kind = item.kind if isinstance(item, Event) else type(item).__name__
    return snake_case(kind).upper().removeprefix("_")


def _as_json(event: Event) -> Json:
    """With the fields of every kind; a query can select only those of its own."""
    return {
        "__typename": event.kind,
        "id": event.id,
        "created_at": event.created_at,
        "actor": actor(event.author),
        "label": {"name": event.body},
        "commit": {
            "committed_date": event.created_at,
            "message_headline": event.body,
            "author": {"name": event.author, "user": actor(event.author)},
        },
    }
