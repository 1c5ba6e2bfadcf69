"""Resolvers for writing. Each write that takes effect is added to `site.writes`."""

from address_review_comments_mock.github.branch import merge
from address_review_comments_mock.github.exchange import Refusal, Request
from address_review_comments_mock.github.queries import Json, no_such_node, node
from address_review_comments_mock.github.resolving import resolves
from address_review_comments_mock.github.state import (
    AnyNode,
    Label,
    PullRequest,
    PullRequestReview,
    PullRequestReviewComment,
    PullRequestReviewThread,
    Repository,
    Write,
)

# GitHub counts bytes of UTF-8, though its refusal speaks of characters.
MOST_BODY_BYTES = 262_144


@resolves("Mutation.addPullRequestReviewThreadReply")
def reply(_: None, request: Request, input: Json) -> Json:
    thread = find(request, input["pullRequestReviewThreadId"], PullRequestReviewThread)
    named = input.get("pullRequestReviewId")
    if named and find(request, named, PullRequestReview) is not thread.pull_request.pending_review:
        return payload(input, comment=None)  # GitHub posts nothing, and gives no error
    return payload(input, comment=add_reply(request, thread, input["body"]))


def add_reply(
    request: Request, thread: PullRequestReviewThread, body: str
) -> PullRequestReviewComment:
    site, pull = request.site, thread.pull_request
    require_open_conversation(pull)
    check_body(body)
    # A pending review takes the reply without a word; otherwise it gets an empty review.
    review = pull.pending_review or pull.add_review("", author=site.viewer)
    comment = thread.add_comment(body, author=site.viewer, review=review)
    request.created.append(comment)
    site.writes.append(Write("addPullRequestReviewThreadReply", thread.id, body))
    return comment


@resolves("Mutation.resolveReviewThread")
def resolve(_: None, request: Request, input: Json) -> Json:
    thread = find(request, input["threadId"], PullRequestReviewThread)
    _require(request.site.can_resolve)
    thread.is_resolved, thread.resolved_by = True, request.site.viewer
    request.site.writes.append(Write("resolveReviewThread", thread.id))
    pull = thread.pull_request
    if (
        pull.has_auto_merge
        and not pull.auto_merge_method
        and all(one.is_resolved for one in pull.threads)
    ):
        merge(pull)
    return payload(input, thread=thread)


@resolves("Mutation.unresolveReviewThread")
def unresolve(_: None, request: Request, input: Json) -> Json:
    thread = find(request, input["threadId"], PullRequestReviewThread)
    _require(request.site.can_resolve)
    thread.is_resolved, thread.resolved_by = False, None
    request.site.writes.append(Write("unresolveReviewThread", thread.id))
    return payload(input, thread=thread)


@resolves("Mutation.addComment")
def add_comment(_: None, request: Request, input: Json) -> Json:
    pull = find(request, input["subjectId"], PullRequest)
    require_open_conversation(pull)
    check_body(input["body"])
    comment = pull.add_comment(input["body"], author=request.site.viewer)
    request.created.append(comment)
    request.site.writes.append(Write("addComment", pull.id, comment.body))
    return payload(input, comment_edge={"node": comment})


@resolves("Mutation.createIssue")
def create_issue(_: None, request: Request, input: Json) -> Json:
    repository = find(request, input["repositoryId"], Repository)
    labels = [find(request, label_id, Label) for label_id in input.get("labelIds") or []]
    _require(request.site.can_reply)
    if not repository.has_issues_enabled:
        raise Refusal("FORBIDDEN", "Issues has been disabled in this repository.")
    if not input["title"].strip():
        raise Refusal("UNPROCESSABLE", "Title can't be blank")
    if body := input.get("body") or "":
        check_body(body)
    issue = repository.add_issue(
        input["title"], body=body, labels=labels, author=request.site.viewer
    )
    request.created.append(issue)
    request.site.writes.append(Write("createIssue", repository.id, body))
    return payload(input, issue=issue)


def find(request: Request, node_id: str, kind: type[AnyNode]) -> AnyNode:
    found = node(None, request, node_id)
    if not isinstance(found, kind):
        raise no_such_node(node_id)
    return found


def _require(permission: bool) -> None:
    if not permission:
        raise Refusal("FORBIDDEN", "Resource not accessible by integration")


def require_open_conversation(pull: PullRequest) -> None:
    _require(pull.repository.site.can_reply)
    if pull.repository.is_archived:
        raise Refusal("FORBIDDEN", "Repository was archived so is read-only.")
    if pull.is_locked_to_viewer:
        raise Refusal("UNPROCESSABLE", "Unable to create comment because issue is locked.")


def check_body(body: str) -> None:
    if not body.strip():
        raise Refusal("UNPROCESSABLE", "Body can't be blank")
    if len(body.encode(errors="replace")) > MOST_BODY_BYTES:
        raise Refusal("UNPROCESSABLE", "Body is too long (maximum is 65536 characters)")


def payload(input: Json, **fields: object) -> Json:
    return {"client_mutation_id": input.get("clientMutationId"), **fields}
