"""A review from its start to its submission, and requests for reviews."""

from typing import Any

from address_review_comments_mock.github.exchange import Refusal, Request
from address_review_comments_mock.github.mutations import (
    check_body,
    find,
    payload,
    require_open_conversation,
)
from address_review_comments_mock.github.queries import Json, actor, no_such_node
from address_review_comments_mock.github.resolving import connection, resolves
from address_review_comments_mock.github.state import (
    PullRequest,
    PullRequestReview,
    PullRequestReviewComment,
    Write,
    timestamp,
)

_STATES = {"APPROVE": "APPROVED", "COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


@resolves("PullRequestReview.comments")
def comments(parent: PullRequestReview, _: Request, **page: Any) -> Json:
    return connection(parent.comments, **page)


@resolves("PullRequestReviewComment.replyTo")
def reply_to(parent: PullRequestReviewComment, request: Request) -> PullRequestReviewComment | None:
    earlier = parent.thread.comments[: parent.thread.comments.index(parent)]
    choices = {"first": earlier[:1], "previous": earlier[-1:], "none": []}
    return next(iter(choices[request.site.reply_to]), None)


@resolves("Query.user")
def user(_: None, request: Request, login: str) -> Json | None:
    if login.endswith("[bot]"):
        raise Refusal("NOT_FOUND", f"Could not resolve to a User with the login of '{login}'.")
    return actor(login)


@resolves("Mutation.addPullRequestReview")
def add(_: None, request: Request, input: Json) -> Json:
    pull, body = find(request, input["pullRequestId"], PullRequest), input.get("body") or ""
    require_open_conversation(pull)
    if pull.pending_review:
        raise Refusal("UNPROCESSABLE", "User can only have one pending review per pull request")
    state = _state(pull, input["event"], body, has_comments=False) if input.get("event") else None
    if body.strip():
        check_body(body)
    review = pull.add_review(body, author=request.site.viewer, state=state or "PENDING")
    request.created.append(review)
    return _written(request, "addPullRequestReview", input, review)


@resolves("Mutation.updatePullRequestReview")
def update(_: None, request: Request, input: Json) -> Json:
    review = _own_review(request, input)
    if not review.body.strip():
        raise Refusal("VALIDATION", "Could not edit a review with a missing body.")
    if input["body"].strip():
        check_body(input["body"])
    review.body = input["body"]
    return _written(request, "updatePullRequestReview", input, review)


@resolves("Mutation.submitPullRequestReview")
def submit(_: None, request: Request, input: Json) -> Json:
    review = _own_review(request, input)
    require_open_conversation(review.pull_request)
    if review.state != "PENDING":
        raise Refusal("UNPROCESSABLE", "Review has already been submitted.")
    body = review.body if input.get("body") is None else input["body"]
    if body.strip():
        check_body(body)
    review.state = _state(review.pull_request, input["event"], body, bool(review.comments))
    review.body, review.published_at = body, timestamp()
    return _written(request, "submitPullRequestReview", input, review)


@resolves("Mutation.deletePullRequestReview")
def delete(_: None, request: Request, input: Json) -> Json:
    review = _own_review(request, input)
    if review.state != "PENDING":
        raise Refusal("UNPROCESSABLE", "Can not delete a non-pending pull request review")
    for comment in review.comments:
        comment.delete()
    review.pull_request.reviews.remove(review)
    return _written(request, "deletePullRequestReview", input, review)


@resolves("Mutation.deletePullRequestReviewComment")
def delete_comment(_: None, request: Request, input: Json) -> Json:
    comment = find(request, input["id"], PullRequestReviewComment)
    comment.delete()
    # Whether a review that has a body goes too is not known.
    review = comment.review
    if review and review.state == "PENDING" and not (review.comments or review.body):
        review.pull_request.reviews.remove(review)
    request.site.writes.append(
        Write("deletePullRequestReviewComment", comment.thread.id, comment.body)
    )
    return payload(input, pull_request_review=comment.review)


@resolves("Mutation.requestReviews")
def request_reviews(_: None, request: Request, input: Json) -> Json:
    pull, site = find(request, input["pullRequestId"], PullRequest), request.site
    if pull.repository.viewer_permission == "READ" or not site.can_reply:
        said = f"{site.viewer} does not have the correct permissions to execute `RequestReviews`"
        raise Refusal("FORBIDDEN", said)
    logins = [_login(one, "User") for one in input.get("userIds") or []]
    logins += [f"{_login(one, 'Bot')}[bot]" for one in input.get("botIds") or []]
    if pull.author in logins:
        raise Refusal("UNPROCESSABLE", "Review cannot be requested from pull request author.")
    if pull.repository.outsiders.intersection(logins):
        said = (
            "Reviews may only be requested from collaborators. One or more of the users or teams "
            "you specified is not a collaborator of the "
            f"{pull.repository.name_with_owner} repository."
        )
        raise Refusal("UNPROCESSABLE", said)
    kept = pull.requested_reviewers if input.get("union") else []
    pull.requested_reviewers = list(dict.fromkeys([*kept, *logins]))
    site.writes.append(Write("requestReviews", pull.id, " ".join(logins)))
    return payload(input, pull_request=pull)


def _own_review(request: Request, input: Json) -> PullRequestReview:
    review = find(request, input.get("pullRequestReviewId") or "", PullRequestReview)
    if review.author != request.site.viewer:
        raise no_such_node(review.id)
    return review


def _state(pull: PullRequest, event: str, body: str, has_comments: bool) -> str:
    could_not = f"Could not {event.lower()} for pull request review."
    if event != "COMMENT" and pull.author == pull.repository.site.viewer:
        verb = "approve" if event == "APPROVE" else "request changes on"
        raise Refusal("UNPROCESSABLE", f"{could_not} Can not {verb} your own pull request")
    if event != "APPROVE" and not (body.strip() or has_comments):
        said = f"{could_not} You need to leave a comment indicating the requested changes."
        raise Refusal("UNPROCESSABLE", said)
    return _STATES[event]


def _written(request: Request, mutation: str, input: Json, review: PullRequestReview) -> Json:
    request.site.writes.append(Write(mutation, review.pull_request.id, review.body))
    return payload(input, pull_request_review=review)


def _login(node_id: str, kind: str) -> str:
    if not node_id.startswith(f"{kind}_"):
        raise no_such_node(node_id)
    return node_id.removeprefix(f"{kind}_")
