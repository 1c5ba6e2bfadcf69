"""Resolving: several threads to a request, and none over somebody's request."""

from address_review_comments_mock.github import faults
from tests.publish.support import approve, fixed_in
from tests.support.runs import REPLY, drafted, running
from tests.support.script import fix, replies

BOT = "coderabbitai[bot]"


async def test_twenty_resolves_take_two_requests_and_a_late_request_stays_open(script, project):
    threads, github = [script.thread() for _ in range(20)], project.github
    asks = faults.before(lambda: threads[3].add_comment("Please handle None too."))
    github.inject(asks, on="Resolve")
    async with running(script, agent="none") as run:
        for thread in threads:
            assert await run.done(run.controller.resolve_unseen(run.record(thread)))
        assert await run.send() is None
        assert "opened again" in run.record(threads[3]).message
        assert (await run.finish()).new_threads == 1
    assert len(github.requests_about("Resolve")) == 2 and not github.requests_about("StartReview")
    assert [thread for thread in threads if not thread.is_resolved] == [threads[3]]


async def test_a_bots_thanks_and_its_own_resolve_are_no_news(script, project):
    resolves, thanks = (script.thread(fix(name), author=BOT) for name in "ab")
    asks = script.thread()

    def after_the_push(_):
        resolves.add_comment("Addressed in the latest commit.", author=BOT)
        resolves.is_resolved = True

    def after_the_review():
        thanks.add_comment("Thanks for the fix!", author=BOT)
        asks.add_comment("Please add a test for it.")

    project.pull.on_push = after_the_push
    project.github.inject(faults.before(after_the_review), on="SubmitReview")
    async with running(script) as run:
        await approve(run, resolves, thanks, asks)
        assert await run.send() is None
        states = [run.record(each).state for each in (resolves, thanks, asks)]
        assert states == ["resolved", "resolved", "posted"]
        assert replies(resolves) == [fixed_in(run.record(resolves).commit)]
    assert (thanks.is_resolved, asks.is_resolved) == (True, False)


async def test_a_refused_resolve_is_tried_again_without_a_second_reply(script, project):
    thread = script.thread()
    project.github.inject(faults.refuse("resolveReviewThread"), on="Resolve")
    async with drafted(script) as run:
        await approve(run, thread)
        await run.send()
        assert (await run.summary()).threads[0].outcome == "replied, not resolved"
        assert await run.done(run.controller.reopen([thread.id]))
        await approve(run, thread)
        assert await run.send() is None
    assert (replies(thread), thread.is_resolved) == ([REPLY], True)
