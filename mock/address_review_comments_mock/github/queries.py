"""Resolvers for reading."""

import time
import zlib
from typing import Any

from address_review_comments_mock.github.exchange import Refusal, Request
from address_review_comments_mock.github.resolving import connection, resolves
from address_review_comments_mock.github.state import (
    Authored,
    Issue,
    Label,
    Node,
    PullRequest,
    PullRequestReview,
    PullRequestReviewComment,
    PullRequestReviewThread,
    PullRequestStack,
    Repository,
    Site,
    timestamp,
)

HOURLY_POINTS = 5000
Json = dict[str, Any]


def actor(login: str | None) -> Json | None:
    if login is None:
        return None
    name = login.removesuffix("[bot]")
    kind = "User" if name == login else "Bot"
    return {"__typename": kind, "id": f"{kind}_{name}", "login": name}


def next_reset() -> int:
    return (int(time.time()) // 3600 + 1) * 3600


def no_such_node(node_id: str) -> Refusal:
    return Refusal("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'.")


@resolves("Query.node")
def node(_: None, request: Request, id: str) -> Node:
    found = request.site.nodes.get(id)
    if found is None or not (found.exists and found.visible):
        raise no_such_node(id)
    return found


@resolves("Query.nodes")
def nodes(_: None, request: Request, ids: list[str]) -> list[Node | Refusal]:
    found = [(id, request.site.nodes.get(id)) for id in ids]
    return [one if one and one.exists and one.visible else no_such_node(id) for id, one in found]


@resolves("Query.viewer")
def viewer(_: None, request: Request) -> Json | None:
    return {"id": f"User_{request.site.viewer}", "login": request.site.viewer}


@resolves("Query.rateLimit")
def rate_limit(_: None, request: Request) -> Json:
    used = request.site.points_used
    return {
        "cost": request.cost,
        "limit": HOURLY_POINTS,
        "used": used,
        "remaining": max(0, HOURLY_POINTS - used),
        "reset_at": timestamp(next_reset()),
    }


@resolves("Query.repository")
def repository(_: None, request: Request, owner: str, name: str) -> Repository:
    if found := request.site.find_repository(f"{owner}/{name}"):
        return found
    raise Refusal("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")


@resolves("User.databaseId", "Bot.databaseId")
def account_number(parent: Json, _: Request) -> int:
    return zlib.crc32(parent["login"].encode()) % 10**8


@resolves("User.name")
def profile_name(parent: Json, request: Request) -> str | None:
    return request.site.names.get(parent["login"])


@resolves("Repository.viewerPermission")
def viewer_permission(parent: Repository, request: Request) -> str | None:
    return None if request.site.viewer.endswith("[bot]") else parent.viewer_permission


@resolves("Repository.owner")
def owner(parent: Repository, _: Request) -> Json | None:
    return actor(parent.owner)


@resolves("Repository.defaultBranchRef")
def default_branch(parent: Repository, _: Request) -> Json:
    return {"name": parent.default_branch}


@resolves("Repository.pullRequest")
def pull_request(parent: Repository, _: Request, number: int) -> PullRequest:
    if found := parent.find_pull_request(number):
        return found
    raise Refusal("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")


@resolves("Repository.pullRequests")
def pull_requests(
    parent: Repository,
    _: Request,
    base_ref_name: str | None = None,
    head_ref_name: str | None = None,
    states: list[str] | None = None,
    order_by: Json | None = None,
    **page: Any,
) -> Json:
    matching = [
        pull
        for pull in parent.pull_requests
        if base_ref_name in (None, pull.base_ref_name)
        and head_ref_name in (None, pull.head_ref_name)
        and (not states or pull.state in states)
    ]
    return connection(_ordered(matching, order_by), **page)


@resolves("Repository.issue")
def issue(parent: Repository, _: Request, number: int) -> Issue:
    if found := next((one for one in parent.issues if one.number == number and one.visible), None):
        return found
    raise Refusal("NOT_FOUND", f"Could not resolve to an Issue with the number of {number}.")


@resolves("Repository.issues")
def issues(
    parent: Repository,
    _: Request,
    filter_by: Json | None = None,
    order_by: Json | None = None,
    **page: Any,
) -> Json:
    wanted = filter_by or {}
    matching = [
        one
        for one in parent.issues
        if wanted.get("createdBy") in (None, one.author)
        and one.created_at >= (wanted.get("since") or "")
    ]
    return connection(_ordered(matching, order_by), **page)


@resolves("Repository.label")
def label(parent: Repository, _: Request, name: str) -> Label | None:
    return next((one for one in parent.labels if one.name.lower() == name.lower()), None)


@resolves("Repository.labels", "Issue.labels")
def labels(parent: Repository | Issue, _: Request, **page: Any) -> Json:
    return connection(parent.labels, **page)


@resolves("Comment.author")
def author(parent: Authored, _: Request) -> Json | None:
    return actor(parent.author)


@resolves("Comment.authorAssociation")
def association(parent: Authored, request: Request) -> str:
    if any(parent.author in one.private_members for one in request.site.repositories):
        return "CONTRIBUTOR"
    is_person = parent.author is not None and not parent.author.endswith("[bot]")
    return parent.association or ("MEMBER" if is_person else "NONE")


@resolves("PullRequestReview.authorCanPushToRepository")
def author_can_push(parent: PullRequestReview, request: Request) -> bool:
    is_member = association(parent, request) in ("OWNER", "MEMBER", "COLLABORATOR")
    return is_member or parent.author in parent.pull_request.repository.private_members


@resolves("PullRequestReviewComment.pullRequestReview")
def holding_review(parent: PullRequestReviewComment, _: Request) -> PullRequestReview:
    """On GitHub every comment in a thread has one; here a scenario need not add it."""
    return parent.review or PullRequestReview(
        id=f"PRR_of_{parent.id}",
        pull_request=parent.thread.pull_request,
        author=parent.author,
        association=parent.association,
        created_at=parent.created_at,
    )


@resolves("PullRequestReviewThread.startLine")
def start_line(parent: PullRequestReviewThread, _: Request) -> int | None:
    """A thread on one line starts there too."""
    return parent.start_line or parent.line


@resolves("PullRequestReviewThread.line")
def line(parent: PullRequestReviewThread, _: Request) -> int | None:
    return (parent.line or 1) if parent.subject_type == "FILE" else parent.line


@resolves("PullRequestReviewThread.originalLine")
def original_line(parent: PullRequestReviewThread, _: Request) -> int | None:
    return (parent.original_line or 1) if parent.subject_type == "FILE" else parent.original_line


@resolves("PullRequestReviewThread.startDiffSide")
def start_diff_side(parent: PullRequestReviewThread, _: Request) -> str | None:
    return (parent.start_diff_side or parent.diff_side) if parent.original_start_line else None


@resolves("Comment.viewerDidAuthor")
def viewer_did_author(parent: Authored, request: Request) -> bool:
    return parent.author == request.site.viewer


@resolves("PullRequestReviewComment.fullDatabaseId")
def full_database_id(parent: Node, _: Request) -> str:
    return str(parent.database_id)


@resolves("PullRequestReviewComment.originalCommit")
def original_commit(parent: PullRequestReviewComment, _: Request) -> Json | None:
    return {"oid": oid} if (oid := parent.thread.original_commit) else None


@resolves("PullRequest.autoMergeRequest")
def auto_merge(parent: PullRequest, _: Request) -> Json | None:
    return {"enabled_at": parent.updated_at} if parent.has_auto_merge else None


@resolves("PullRequest.headRef")
def head_ref(parent: PullRequest, _: Request) -> Json | None:
    is_gone = parent.is_head_deleted or parent.head_repository is None
    return None if is_gone else {"name": parent.head_ref_name}


@resolves("PullRequest.headRepositoryOwner")
def head_owner(parent: PullRequest, _: Request) -> Json | None:
    return actor(parent.head_repository.owner) if parent.head_repository else None


@resolves("PullRequest.comments")
def pull_request_comments(parent: PullRequest, _: Request, **page: Any) -> Json:
    return connection(parent.comments, **page)


@resolves("PullRequest.reviews")
def reviews(
    parent: PullRequest, request: Request, states: list[str] | None = None, **page: Any
) -> Json:
    shown = (
        review
        for review in parent.reviews
        if (review.state != "PENDING" or review.author == request.site.viewer)
        and (not states or review.state in states)
    )
    return connection(shown, **page)


@resolves("PullRequest.reviewThreads")
def review_threads(parent: PullRequest, request: Request, **page: Any) -> Json:
    shown = (
        thread
        for thread in parent.threads
        if any(_can_see(request.site, comment) for comment in thread.comments)
    )
    return connection(shown, **page)


@resolves("PullRequestReviewThread.comments")
def thread_comments(parent: PullRequestReviewThread, request: Request, **page: Any) -> Json:
    return connection((one for one in parent.comments if _can_see(request.site, one)), **page)


@resolves("PullRequestReviewThread.viewerCanReply")
def can_reply(parent: PullRequestReviewThread, request: Request) -> bool:
    pull = parent.pull_request
    return request.site.can_reply and not (pull.is_locked_to_viewer or pull.repository.is_archived)


@resolves("PullRequestReviewThread.resolvedBy")
def resolved_by(parent: PullRequestReviewThread, _: Request) -> Json | None:
    return actor(parent.resolved_by) if parent.is_resolved else None


@resolves("PullRequestReviewThread.viewerCanResolve")
def can_resolve(parent: PullRequestReviewThread, request: Request) -> bool:
    is_published = parent.comments[0].state == "SUBMITTED"
    return request.site.can_resolve and is_published and not parent.is_resolved


@resolves("PullRequestStack.entries")
def stack_entries(parent: PullRequestStack, _: Request, **page: Any) -> Json:
    entries = (
        {"id": f"PRSE_{pull.database_id}", "position": position, "pull_request": pull}
        for position, pull in enumerate(parent.pull_requests, 1)
    )
    return connection(entries, **page)


def _can_see(site: Site, comment: PullRequestReviewComment) -> bool:
    """A draft shows only to its author, and goes when its review is discarded."""
    return comment.state == "SUBMITTED" or (comment.author == site.viewer and comment.exists)


def _ordered(items: list[Any], order: Json | None) -> list[Any]:
    if order is None:
        return items
    key = order["field"].lower()
    return sorted(
        items,
        key=lambda item: (getattr(item, key, item.created_at), item.database_id),
        reverse=order["direction"] == "DESC",
    )
