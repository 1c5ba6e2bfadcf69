import asyncio
import time

import pytest
from graphql import parse
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import (
    Forbidden,
    NoAnswer,
    NotFound,
    RateLimited,
    Unreachable,
)
from address_review_comments.github.fetch import viewer_login
from address_review_comments_mock.github import MockGitHub, faults
from address_review_comments_mock.github.exchange import Response, json_response
from tests.support.basics import eventually

RESOLVE = parse(
    "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
)
REPLY = parse("""mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) {
    comment { id }
  }
}""")
UNKNOWN_OUTCOMES = [
    faults.http_error,
    faults.drop_connection,
    faults.garbage,
    faults.internal_error,
]
UNTOLD = ("too-quickly", "secondary-403-without-headers")


@pytest.fixture
def thread(pull):
    return pull.add_thread("Why?")


async def test_a_reply_arrives_byte_for_byte(client, thread):
    body = '> quoted\n\nFixed `$HOME` in "a" and it\'s done ” \\n \r\n😀'
    await client.mutate(REPLY, {"id": thread.id, "body": body})
    assert thread.comments[-1].body == body


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("fault", UNKNOWN_OUTCOMES)
async def test_a_write_with_no_answer_is_not_sent_again(github, client, thread, fault, applied):
    github.inject(fault(applied=applied))
    with pytest.raises(NoAnswer):
        await client.mutate(RESOLVE, {"id": thread.id})
    assert (len(github.requests), thread.is_resolved) == (1, applied)


async def test_an_error_that_arose_after_the_write_is_no_refusal(github, client, thread):
    github.inject(faults.refuse("thread"))
    with pytest.raises(NoAnswer):
        await client.mutate(RESOLVE, {"id": thread.id})
    assert thread.is_resolved


async def test_a_write_with_an_empty_answer_is_not_taken_as_done(github, client, thread):
    github.inject(faults.respond(json_response({"data": {"resolveReviewThread": None}})))
    with pytest.raises(NoAnswer):
        await client.mutate(RESOLVE, {"id": thread.id})


async def test_offline_a_write_is_known_not_to_have_been_sent(github, client, thread):
    await viewer_login(client)
    github.go_offline()
    with pytest.raises(Unreachable):
        await client.mutate(RESOLVE, {"id": thread.id})
    github.go_online()
    await client.mutate(RESOLVE, {"id": thread.id})
    assert len(github.writes) == 1


@pytest.mark.parametrize("spelling", faults.RATE_LIMITS)
async def test_every_spelling_of_a_rate_limit_says_when_to_come_back(
    github, client, thread, spelling
):
    github.inject(faults.rate_limit(spelling, seconds=900))
    started = time.time()
    with pytest.raises(RateLimited) as raised:
        await client.mutate(RESOLVE, {"id": thread.id})
    wait = 60 if spelling in UNTOLD else 900
    assert started + wait <= raised.value.retry_at <= time.time() + wait + 1
    assert time.strftime("%H:%M", time.localtime(raised.value.retry_at)) in raised.value.hint
    assert (len(github.requests), github.writes) == (1, [])


async def test_refusals_of_a_write_are_told_apart(github, client, thread):
    github.can_resolve = False
    with pytest.raises(Forbidden, match="contents: write"):
        await client.mutate(RESOLVE, {"id": thread.id})
    thread.pull_request.locked, thread.pull_request.repository.viewer_permission = True, "READ"
    with pytest.raises(Forbidden, match=r"conversation is locked\. Ask a maintainer"):
        await client.mutate(REPLY, {"id": thread.id, "body": "Fixed."})
    thread.pull_request.locked = False
    with pytest.raises(Problem, match="Body is too long") as raised:
        await client.mutate(REPLY, {"id": thread.id, "body": "x" * 262_145})
    assert type(raised.value) is Problem
    thread.delete()
    with pytest.raises(NotFound):
        await client.mutate(REPLY, {"id": thread.id, "body": "Fixed."})


@pytest.mark.parametrize("fault", UNKNOWN_OUTCOMES)
async def test_a_read_is_tried_again(github, client, fault):
    github.inject(fault())
    assert await viewer_login(client) == "me"


@pytest.mark.parametrize("body", [{"data": {}}, {"errors": ["?"]}, [], {"data": "?"}])
async def test_json_that_is_no_graphql_answer_is_not_believed(github, client, body):
    github.inject(faults.respond(json_response(body)))
    assert await viewer_login(client) == "me"


async def test_a_read_gives_up_after_five_attempts(github, client):
    github.inject(faults.http_error(503), times=None)
    with pytest.raises(NoAnswer, match="HTTP 503"):
        await viewer_login(client)
    assert len(github.requests) == 5


async def test_a_short_rate_limit_is_announced_and_waited_out(github, client):
    waits = []
    client.on_wait = lambda reason, until: waits.append(until)
    github.inject(faults.rate_limit("secondary-403", seconds=1))
    assert await viewer_login(client) == "me"
    assert len(waits) == 1
    assert github.requests[1].arrived_at >= waits[0] >= github.requests[0].arrived_at + 1


@pytest.mark.parametrize(("seconds", "requests"), [(900, 1), (0, 4)])
async def test_a_long_or_lasting_rate_limit_ends_the_read(github, client, seconds, requests):
    github.inject(faults.rate_limit("429", seconds), times=None)
    with pytest.raises(RateLimited):
        await viewer_login(client)
    assert len(github.requests) == requests


async def test_at_most_four_reads_are_in_flight_and_a_write_does_not_queue(github, client, thread):
    hold = github.inject(faults.Hold(), on="query", times=None)
    reads = asyncio.gather(*(viewer_login(client) for _ in range(9)))
    await eventually(lambda: len(github.requests) >= 4)
    await client.mutate(RESOLVE, {"id": thread.id})
    assert len(github.requests_about("query")) == 4
    hold.release()
    assert await reads == ["me"] * 9


async def test_partial_data_comes_only_when_asked_for(github, client, pull):
    document = parse('{ viewer { login } repository(owner: "acme", name: "shop") { id } }')
    github.inject(faults.saml(), times=2)
    with pytest.raises(Forbidden, match=r"SAML.*https://github.com/orgs/acme/sso"):
        await client.query(document)
    answer = await client.query_partial(document)
    assert answer.data == {"viewer": {"login": "me"}, "repository": None}
    assert [error["path"] for error in answer.errors] == [["repository"]]


async def test_a_wrong_token_is_named_and_not_shown(github):
    async with GitHub("github.com", SecretStr("wrong-secret")) as client:
        with pytest.raises(Problem, match="rejected the token") as raised:
            await viewer_login(client)
    assert "wrong-secret" not in f"{raised.value} {vars(client)}"


async def test_a_download_follows_a_redirect_and_leaves_the_token_behind(github, client):
    with MockGitHub() as storage:
        storage.inject(faults.respond(Response(body=b"the log")))
        github.inject(faults.http_error(502))
        github.inject(faults.respond(Response(302, headers={"Location": f"{storage.url}/blob"})))
        async with client.stream("repos/acme/shop/actions/jobs/1/logs") as response:
            assert await response.aread() == b"the log"
        assert "authorization" not in storage.requests[0].headers
    with pytest.raises(NotFound):
        async with client.stream("nowhere"):
            pass
