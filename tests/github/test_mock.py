"""The mock keeps GitHub's rules, whatever client talks to it."""

import httpx
import pytest

from address_review_comments_mock.github import faults
from address_review_comments_mock.github.state import Write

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
    refused = send(http, REPLY, id=thread.id, body="x" * 65_537)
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
