"""Opening a pull request and its threads, and closing things. Set `repository.remote` first."""

import re

from address_review_comments_mock.github import timeline
from address_review_comments_mock.github.branch import run_git
from address_review_comments_mock.github.exchange import Refusal, Request
from address_review_comments_mock.github.mutations import check_body, find, payload
from address_review_comments_mock.github.queries import Json
from address_review_comments_mock.github.resolving import resolves
from address_review_comments_mock.github.state import (
    Issue,
    PullRequest,
    PullRequestReview,
    Repository,
    Write,
)

_HUNK_HEADER = re.compile(r"@@ -(?P<LEFT>\d+)\S* \+(?P<RIGHT>\d+)")


@resolves("Mutation.createPullRequest")
def create_pull_request(_: None, request: Request, input: Json) -> Json:
    repository = find(request, input["repositoryId"], Repository)
    remote, base, head = repository.remote, input["baseRefName"], input["headRefName"]
    assert remote, "the repository has no remote"
    listed = run_git(remote, "branch", "--format=%(refname:lstrip=2) %(objectname)")
    tips = dict(line.split() for line in listed.splitlines())
    for side, name in (("Head", head), ("Base", base)):
        if name not in tips:
            raise Refusal("UNPROCESSABLE", f"{side} ref must be a branch")
    if not run_git(remote, "rev-list", "-1", f"{tips[base]}..{tips[head]}"):
        raise Refusal("UNPROCESSABLE", f"No commits between {base} and {head}")
    pull = repository.add_pull_request(
        remote=remote,
        title=input["title"],
        body=input.get("body") or "",
        base_ref_name=base,
        base_ref_oid=tips[base],
        head_ref_name=head,
        head_ref_oid=tips[head],
    )
    run_git(remote, "update-ref", f"refs/pull/{pull.number}/head", tips[head])
    request.site.writes.append(Write("createPullRequest", repository.id, pull.body))
    return payload(input, pull_request=pull)


@resolves("Mutation.addPullRequestReviewThread")
def add_thread(_: None, request: Request, input: Json) -> Json:
    review = find(request, input.get("pullRequestReviewId") or "", PullRequestReview)
    pull = review.pull_request
    check_body(input["body"])
    if review is not pull.pending_review or (hunk := _hunk(pull, input)) is None:
        return payload(input, thread=None)  # GitHub adds nothing, and gives no error
    thread = pull.add_thread(
        input["body"],
        author=request.site.viewer,
        review=review,
        path=input["path"],
        line=input.get("line"),
        start_line=input.get("startLine"),
        diff_side=input["side"],
        subject_type=input["subjectType"],
        diff_hunk=hunk,
    )
    request.site.writes.append(Write("addPullRequestReviewThread", pull.id, input["body"]))
    return payload(input, thread=thread)


@resolves("Mutation.closePullRequest")
def close_pull_request(_: None, request: Request, input: Json) -> Json:
    pull = find(request, input["pullRequestId"], PullRequest)
    if pull.state == "OPEN":
        pull.state = "CLOSED"
        timeline.add_event(pull, "ClosedEvent")
        request.site.writes.append(Write("closePullRequest", pull.id))
    return payload(input, pull_request=pull)


@resolves("Mutation.closeIssue")
def close_issue(_: None, request: Request, input: Json) -> Json:
    issue = find(request, input["issueId"], Issue)
    issue.state = "CLOSED"
    request.site.writes.append(Write("closeIssue", issue.id))
    return payload(input, issue=issue)


def _hunk(pull: PullRequest, input: Json) -> str | None:
    """The hunk down to the commented line, or None if the diff does not show that line."""
    assert pull.remote, "the pull request has no remote"
    commits = f"{pull.base_ref_oid}...{pull.head_ref_oid}"
    diff = run_git(pull.remote, "diff", commits, "--", f":(literal){input['path']}")
    if input["subjectType"] == "FILE":
        return "" if diff else None
    marks = (" ", "-" if input["side"] == "LEFT" else "+")
    rows: list[str] = []
    for row in diff.split("\n"):
        if header := _HUNK_HEADER.match(row):
            rows, line = [row], int(header[input["side"]]) - 1
        elif rows:
            rows.append(row)
            line += row.startswith(marks)
            if row.startswith(marks) and line == input.get("line"):
                return "\n".join(rows)
    return None
