"""Writes and the reads that confirm them, over HTTP against the mock."""

from types import SimpleNamespace

import pytest

from address_review_comments.errors import Problem
from address_review_comments.github.failures import (
    Forbidden,
    NoAnswer,
    NotFound,
    RateLimited,
)
from address_review_comments.github.fetch import fetch_review
from address_review_comments.github.writes import THREADS_PER_REQUEST, Writes
from address_review_comments.model.obstacles import why_no_review_request
from address_review_comments.model.review import Repository
from address_review_comments_mock.github import faults

SHOP = Repository(host="github.com", owner="acme", name="shop")


async def pull_request_of(client):
    return (await fetch_review(client, SHOP, 42)).pull_request


@pytest.fixture
async def writes(client, pull):
    pull_request = await pull_request_of(client)
    return Writes(client, SimpleNamespace(repository=SHOP, pull_request=pull_request, login="me"))


async def reply_in(writes, review, thread, body):
    return await writes.reply_in_review(review.id, SimpleNamespace(item_id=thread.id, body=body))


async def test_one_request_resolves_many_threads_and_each_has_its_own_outcome(github, pull, writes):
    threads = [pull.add_thread(f"Point {n}") for n in range(THREADS_PER_REQUEST)]
    gone = threads[3]
    gone.delete()
    outcomes = await writes.resolve_threads([thread.id for thread in threads])
    assert isinstance(outcomes.pop(gone.id), NotFound)
    assert outcomes == {thread.id: None for thread in pull.threads}
    assert all(thread.is_resolved for thread in pull.threads)
    assert len(github.requests_about("mutation")) == 1


async def test_a_token_that_may_not_resolve_is_told_what_it_lacks(github, pull, writes):
    github.can_resolve = False
    (problem,) = (await writes.resolve_threads([pull.add_thread("Why?").id])).values()
    assert isinstance(problem, Forbidden) and "contents: write" in problem.hint


@pytest.mark.parametrize(
    ("fault", "kind"), [(faults.rate_limit(), RateLimited), (faults.http_error(504), NoAnswer)]
)
async def test_a_request_that_fails_as_a_whole_raises(github, pull, writes, fault, kind):
    github.inject(fault, on="Resolve")
    with pytest.raises(kind):
        await writes.resolve_threads([pull.add_thread("Why?").id, pull.add_thread("How?").id])


async def test_a_thread_is_unresolved(pull, writes):
    thread = pull.add_thread("Why?", is_resolved=True)
    await writes.unresolve(thread.id)
    assert not thread.is_resolved


@pytest.mark.parametrize("reply_to", ["first", "previous", "none"])
async def test_a_pending_reply_is_placed_whatever_it_replies_to(github, pull, writes, reply_to):
    github.reply_to = reply_to
    threads = [pull.add_thread("Why?"), pull.add_thread("How?")]
    threads[0].add_comment("And when?")
    review = await writes.start_review("Thanks.")
    posted = [await reply_in(writes, review, thread, "Done.") for thread in threads]
    read = await writes.review_contents(review.id)
    assert (read.state, read.body) == ("PENDING", "Thanks.")
    assert [(one.id, one.body, one.thread_id) for one in read.comments.nodes] == [
        (one.id, "Done.", thread.id) for one, thread in zip(posted, threads, strict=True)
    ]


async def test_a_review_is_read_past_a_hundred_replies_threads_and_comments(pull, writes):
    review = pull.start_pending_review()
    threads = [pull.add_thread(f"Point {n}") for n in range(102)]
    for n in range(101):
        threads[-1].add_comment(f"More {n}")
    for thread in threads:
        thread.add_comment("Done.", author="me", review=review)
    read = await writes.review_contents(review.id)
    assert [one.thread_id for one in read.comments.nodes] == [thread.id for thread in threads]


@pytest.mark.parametrize("when", [{"requests": 3}, {"before": "DeleteReview"}, {}])
async def test_a_reply_that_lands_late_shows_twice(github, pull, writes, when):
    thread, review = pull.add_thread("Why?"), await writes.start_review("")
    late = github.inject(faults.LandLate(**when), on="ReplyInReview")
    with pytest.raises(NoAnswer, match="504"):
        await reply_in(writes, review, thread, "Done.")
    await reply_in(writes, review, thread, "Done.")
    assert len((await writes.review_contents(review.id)).comments.nodes) == 1
    if not when:
        late.land()
    elif "before" in when:
        with pytest.raises(NotFound):
            await writes.delete_review("PRR_none")
    assert len((await writes.review_contents(review.id)).comments.nodes) == 2


async def test_the_token_can_expire_just_after_a_write(github, pull, writes):
    review = await writes.start_review("Thanks.")
    expiry = github.inject(faults.ExpireToken(), on="SubmitReview")
    await writes.submit_review(review.id)
    with pytest.raises(Problem, match="401"):
        await writes.review_contents(review.id)
    expiry.renew()
    assert (await writes.review_contents(review.id)).state == "COMMENTED"


async def test_a_token_that_may_not_write_is_told_what_it_lacks(github, pull, writes):
    github.scopes = []
    with pytest.raises(Forbidden, match=r"'addPullRequestReview' field requires.*`repo` scope"):
        await writes.start_review("Thanks.")
    github.scopes, github.is_read_only = None, True
    with pytest.raises(Forbidden, match=r"personal access token.*pull-requests: write"):
        await writes.start_review("Thanks.")
    assert github.writes == []


async def test_one_person_who_is_no_collaborator_does_not_keep_the_others_unasked(pull, writes):
    pull.repository.outsiders.add("bo")
    outcomes = await writes.request_each_review(
        {name: f"User_{name}" for name in ("ana", "bo", "cy")}
    )
    assert pull.requested_reviewers == ["ana", "cy"]
    assert "collaborator" in outcomes.pop("bo").cause and outcomes == {"ana": None, "cy": None}


async def test_a_forks_author_is_sent_to_the_pages_button(client, pull, writes):
    assert why_no_review_request(await pull_request_of(client)) is None
    pull.repository.viewer_permission = "READ"
    assert "Re-request review" in why_no_review_request(await pull_request_of(client))
    (refusal,) = (await writes.request_each_review({"ana": "User_ana"})).values()
    assert "Re-request review" in refusal.hint and "token" not in str(refusal)
