"""The mock keeps GitHub's rules, whatever client talks to it."""

import httpx
import pytest

from address_review_comments_mock.github import branch, checks, faults
from address_review_comments_mock.github.state import Write
from address_review_comments_mock.world import World
from tests.support.basics import commit, git

REPLY = """mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) {
    comment { state }
  }
}"""
COUNT = """query($id: ID!) {
  node(id: $id) { ... on PullRequestReviewThread { comments { totalCount } } }
}"""


@pytest.fixture
def http(github):
    headers = {"Authorization": f"Bearer {github.token}"}
    with httpx.Client(base_url=github.url, headers=headers) as opened:
        yield opened


def send(http, query, **variables):
    return http.post("/graphql", json={"query": query, "variables": variables}).json()


def of_pull(selection):
    pull = f"pullRequest(number: 42) {{ {selection} }}"
    return f'{{ repository(owner: "acme", name: "shop") {{ {pull} }} }}'


@pytest.mark.parametrize(
    ("selection", "kind"),
    [
        ("reviewThreads { nodes { id } }", "MISSING_PAGINATION_BOUNDARIES"),
        ("reviewThreads(first: 101) { nodes { id } }", "EXCESSIVE_PAGINATION"),
        ("reviewThreads(last: 0) { nodes { id } }", "EXCESSIVE_PAGINATION"),
        ('reviewThreads(first: 1, after: "x") { nodes { id } }', "INVALID_CURSOR_ARGUMENTS"),
        (
            "reviewThreads(first: 100) { nodes { pullRequest { reviewThreads(first: 100) {"
            " nodes { comments(first: 100) { nodes { id } } } } } } }",
            "MAX_NODE_LIMIT_EXCEEDED",
        ),
    ],
)
def test_a_query_past_githubs_limits_is_refused(http, pull, selection, kind):
    assert [error["type"] for error in send(http, of_pull(selection))["errors"]] == [kind]


@pytest.mark.parametrize(("header", "status"), [("Authorization", 401), ("User-Agent", 403)])
def test_a_request_needs_the_token_and_a_user_agent(http, header, status):
    del http.headers[header]
    assert http.get("/user").status_code == status


def test_a_reply_is_published_in_an_empty_review_unless_it_is_too_long(github, http, pull):
    thread = pull.add_thread("Why?")
    refused = send(http, REPLY, id=thread.id, body="é" * 131_073)
    assert refused["errors"][0]["message"] == "Body is too long (maximum is 65536 characters)"
    send(http, REPLY, id=thread.id, body="Because.")
    assert github.writes == [Write("addPullRequestReviewThreadReply", thread.id, "Because.")]
    assert [(one.state, one.body) for one in pull.reviews] == [("COMMENTED", "")]


def test_a_pending_review_swallows_a_reply_that_rest_would_refuse(http, pull):
    thread, draft = pull.add_thread("Why?"), pull.start_pending_review()
    answer = send(http, REPLY, id=thread.id, body="Because.")
    assert answer["data"]["addPullRequestReviewThreadReply"]["comment"]["state"] == "PENDING"
    replies = f"/repos/acme/shop/pulls/42/comments/{thread.comments[0].database_id}/replies"
    assert http.post(replies, json={"body": "Because."}).status_code == 422
    pull.reviews.remove(draft)
    assert send(http, COUNT, id=thread.id)["data"]["node"]["comments"]["totalCount"] == 1


def test_a_comment_and_a_labelled_issue_can_be_created(http, pull):
    label = pull.repository.add_label("later")
    both = """mutation($pull: ID!, $repository: ID!, $labels: [ID!]) {
      addComment(input: {subjectId: $pull, body: "Noted."}) { commentEdge { node { body } } }
      createIssue(input: {repositoryId: $repository, title: "Later", labelIds: $labels}) {
        issue { number labels(first: 5) { nodes { name } } }
      }
    }"""
    data = send(http, both, pull=pull.id, repository=pull.repository.id, labels=[label.id])["data"]
    assert data["addComment"]["commentEdge"]["node"]["body"] == pull.comments[0].body == "Noted."
    assert data["createIssue"]["issue"] == {"number": 43, "labels": {"nodes": [{"name": "later"}]}}


@pytest.mark.parametrize(("kind", "finish"), [(faults.LandLate, "land"), (faults.ShowLate, "show")])
def test_a_late_write_is_absent_until_it_arrives(github, http, pull, kind, finish):
    thread = pull.add_thread("Why?")
    late = github.inject(kind(), on="mutation")
    assert send(http, REPLY, id=thread.id, body="Because.")["data"] is None
    assert send(http, COUNT, id=thread.id)["data"]["node"]["comments"]["totalCount"] == 1
    getattr(late, finish)()
    assert send(http, COUNT, id=thread.id)["data"]["node"]["comments"]["totalCount"] == 2


def mutate(http, name, selection="pullRequestReview { id }", **fields):
    """The payload, or the message of its refusal."""
    kind = f"{name[0].upper()}{name[1:]}Input!"
    query = f"mutation($input: {kind}) {{ {name}(input: $input) {{ {selection} }} }}"
    answer = send(http, query, input=fields)
    return answer["errors"][0]["message"] if "errors" in answer else answer["data"][name]


def start_review(http, pull, **fields):
    started = mutate(http, "addPullRequestReview", pullRequestId=pull.id, **fields)
    return {"pullRequestReviewId": started["pullRequestReview"]["id"]}


def reply_in(http, review, thread):
    fields = {"pullRequestReviewThreadId": thread.id, "body": "Because.", **review}
    return mutate(http, "addPullRequestReviewThreadReply", "comment { state }", **fields)["comment"]


def read(http, selection):
    return send(http, of_pull(selection))["data"]["repository"]["pullRequest"]


def test_replies_gather_in_a_pending_review_until_it_is_submitted(http, pull):
    thread = pull.add_thread("Why?")
    review = start_review(http, pull, body="Draft")
    assert "one pending review" in mutate(http, "addPullRequestReview", pullRequestId=pull.id)
    assert reply_in(http, review, thread) == {"state": "PENDING"}
    mutate(http, "updatePullRequestReview", body="Thanks.", **review)
    held = "nodes { body comments(first: 5) { nodes { replyTo { id } } } }"
    assert read(http, f"reviews(states: [PENDING], first: 1) {{ {held} }}")["reviews"]["nodes"] == [
        {"body": "Thanks.", "comments": {"nodes": [{"replyTo": {"id": thread.comments[0].id}}]}}
    ]
    assert "your own" in mutate(http, "submitPullRequestReview", event="APPROVE", **review)
    mutate(http, "submitPullRequestReview", event="COMMENT", **review)
    assert [(one.state, one.body) for one in pull.reviews] == [("COMMENTED", "Thanks.")]
    assert "already" in mutate(http, "submitPullRequestReview", event="COMMENT", **review)
    assert "non-pending" in mutate(http, "deletePullRequestReview", **review)
    assert reply_in(http, review, thread) is None
    assert [one.state for one in thread.comments] == ["SUBMITTED", "SUBMITTED"]


def test_an_empty_review_takes_no_edit_or_submission_and_goes_with_its_replies(http, pull):
    thread, review = pull.add_thread("Why?"), start_review(http, pull)
    assert "missing body" in mutate(http, "updatePullRequestReview", body="Late", **review)
    assert "leave a comment" in mutate(http, "submitPullRequestReview", event="COMMENT", **review)
    reply_in(http, review, thread)
    mutate(http, "deletePullRequestReview", **review)
    assert (pull.reviews, len(thread.comments)) == ([], 1)


def test_a_request_for_reviews_replaces_the_others_unless_it_is_a_union(http, pull):
    def ask(login, **fields):
        user = send(http, f'{{ user(login: "{login}") {{ id }} }}')["data"]["user"]["id"]
        fields |= {"pullRequestId": pull.id, "userIds": [user]}
        return mutate(http, "requestReviews", "pullRequest { id }", **fields)

    pull.requested_reviewers = ["grace"]
    ask("ada", union=True)
    assert pull.requested_reviewers == ["grace", "ada"]
    ask("ada")
    assert pull.requested_reviewers == ["ada"]
    assert "pull request author" in ask("me")
    pull.repository.viewer_permission = "READ"
    assert "correct permissions" in ask("grace")


def test_a_push_moves_the_head_and_the_threads_and_starts_the_checks_afresh(http, project):
    pull, lines = project.pull, [f"line {number}\n" for number in range(1, 10)]
    commit(project.clone, {"app.py": "".join(lines)})
    project.push()
    place = World(project.clone, project.remote, project.repository).place
    above = pull.add_thread("Above", **place(pull, "app.py", "line 1"))
    changed = pull.add_thread("Changed", **place(pull, "app.py", "line 3", until="line 5"))
    below = pull.add_thread("Below", **place(pull, "app.py", "line 7", until="line 8"))
    checks.add_check(pull, "old", "FAILURE")
    pull.remote = project.remote
    pull.on_push = lambda pull: checks.finish_later(checks.add_check(pull, "new", None), "SUCCESS")

    head = commit(project.clone, {"app.py": "".join([*lines[:3], "a\n", "b\n", *lines[4:]])})
    git(project.clone, "push")

    runs = "contexts(first: 5) { nodes { ... on CheckRun { name conclusion } } }"
    of_head = f"commit {{ statusCheckRollup {{ {runs} }} }}"
    for conclusion in (None, "SUCCESS"):
        now = read(http, f"commits(last: 1) {{ nodes {{ {of_head} }} }}")
        rollup = now["commits"]["nodes"][0]["commit"]["statusCheckRollup"]
        assert rollup["contexts"]["nodes"] == [{"name": "new", "conclusion": conclusion}]
    assert pull.head_ref_oid == git(project.remote, "rev-parse", "refs/pull/42/head") == head
    assert [(one.start_line, one.line) for one in (above, below)] == [(None, 1), (8, 9)]
    assert (changed.is_outdated, changed.original_start_line, changed.original_line) == (True, 3, 5)


def test_a_merged_pull_request_loses_its_branch_and_follows_no_later_push(http, project):
    project.pull.remote, merged = project.remote, project.pull.head_ref_oid
    branch.merge(project.pull, delete_branch=True)
    assert read(http, "state headRef { name }") == {"state": "MERGED", "headRef": None}
    commit(project.clone, {"late.py": ""})
    git(project.clone, "push")
    assert read(http, "headRefOid") == {"headRefOid": merged}


def test_auto_merge_strikes_when_the_last_thread_is_resolved(http, pull):
    pull.has_auto_merge, states = True, []
    for thread in [pull.add_thread("One"), pull.add_thread("Two")]:
        mutate(http, "resolveReviewThread", "thread { id }", threadId=thread.id)
        states.append(pull.state)
    assert states == ["OPEN", "MERGED"]


def test_a_body_is_measured_in_bytes(http, pull):
    def post(body):
        return mutate(http, "addComment", "clientMutationId", subjectId=pull.id, body=body)

    assert post("x" * 262_144) == post("😀" * 65_536) == {"clientMutationId": None}
    assert "too long" in post("😀" * 65_537)


def test_a_thread_on_one_line_starts_there_and_one_on_a_file_is_on_line_one(http, pull):
    pull.add_thread("Line", line=7)
    pull.add_thread("File", line=None, subject_type="FILE")
    pull.add_thread("Draft", line=2, author="me", review=pull.start_pending_review())
    threads = read(http, "reviewThreads(first: 3) { nodes { startLine line viewerCanResolve } }")
    assert [tuple(one.values()) for one in threads["reviewThreads"]["nodes"]] == [
        *((7, 7, True), (None, 1, True), (2, 2, False))
    ]


@pytest.mark.parametrize(("scopes", "kind"), [([], "INSUFFICIENT_SCOPES"), (None, "FORBIDDEN")])
def test_no_field_warns_of_a_personal_tokens_limits(github, http, pull, scopes, kind):
    github.scopes, github.is_read_only = scopes, scopes is None
    thread = pull.add_thread("Why?")
    threads = read(http, "reviewThreads(first: 1) { nodes { viewerCanReply viewerCanResolve } }")
    assert all(threads["reviewThreads"]["nodes"][0].values())
    refused = send(http, REPLY, id=thread.id, body="Because.")
    assert (refused["errors"][0]["type"], "data" in refused) == (kind, scopes is None)
    assert http.get("/user").headers.get("x-oauth-scopes") == (None if scopes is None else "")
