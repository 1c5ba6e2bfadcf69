"""Each write reaches GitHub once, whatever GitHub and the network do."""

import time
from itertools import pairwise

import pytest

from address_review_comments.errors import NothingToDo, Problem
from address_review_comments.model.record import FollowUp
from address_review_comments.publish.pacing import Pace
from address_review_comments_mock.github import faults
from tests.support.person import on_screen
from tests.support.runs import REPLY, drafted, running
from tests.support.script import FOOTER, replies

IMPATIENT = Pace(between_writes=0, between_looks=0.01, before_absence_counts=0)
PATIENT = Pace(between_writes=0, between_looks=0.01, before_absence_counts=600)
ISSUE = FollowUp(title="Do it later", body="Not here.", labels=("debt",))
SUPPRESSED = (
    "Copilot reviewed 1 file and generated no new comments.\n\n"
    "<details><summary>Suppressed comments (1)</summary>\n\n**a.py:10**\n* Off by one.\n</details>"
)


def sent(github, operation):
    return len(github.requests_about(operation))


async def start_sending(run, *threads, action="resolve"):
    for thread in threads:
        await run.decide(thread, action)
    run.controller.send(await run.outgoing())


@pytest.mark.parametrize("late", [faults.LandLate, faults.ShowLate])
async def test_a_reply_that_is_absent_at_first_is_waited_for(script, github, late):
    thread, fault = script.thread(), github.inject(late(), on="ReplyInReview")
    async with drafted(script, PATIENT) as run:
        await start_sending(run, thread, action="post")
        await run.until(lambda: sent(github, "ReviewContents") > 5)
        fault.land() if late is faults.LandLate else fault.show()
        await run.state(thread, "posted")
    assert sent(github, "ReplyInReview") == 1 and replies(thread) == [REPLY]


async def test_a_reply_that_lands_after_it_was_given_up_is_not_sent_again(script, github):
    thread = script.thread()
    github.inject(faults.http_error(), on="ReplyInReview", times=2)
    late = github.inject(faults.LandLate(), on="ReplyInReview")
    async with drafted(script, IMPATIENT) as run:
        await run.decide(thread, "resolve")
        assert "504" in await run.send()
        late.land()
        assert await run.send() is None
    assert replies(thread) == [REPLY] and thread.is_resolved and sent(github, "ReplyInReview") == 3


async def test_a_reply_that_lands_beside_its_repeat_is_not_published_twice(script, github):
    thread = script.thread()
    github.inject(faults.LandLate(before="ReplyInReview"), on="ReplyInReview")
    async with drafted(script, IMPATIENT) as run:
        await run.decide(thread, "resolve")
        assert await run.send() is None
    assert replies(thread) == [REPLY] and thread.is_resolved


async def test_after_a_failed_resolve_only_the_resolve_is_tried_again(script, github):
    thread = script.thread()
    github.inject(faults.http_error(), on="Resolve", times=3)
    github.inject(faults.http_error(applied=True), on="Resolve")
    async with drafted(script) as run:
        await start_sending(run, thread)
        assert "Replied, not resolved" in (await run.state(thread, "unresolved")).message
        await run.done(run.controller.reopen([thread.id]))
        await run.decide(thread, "resolve")
        assert await run.send() is None and run.record(thread).state == "resolved"
    assert thread.is_resolved and sent(github, "ReplyInReview") == 1


async def test_writes_go_one_at_a_time_and_apart(script, github):
    threads = [script.thread(), script.thread()]
    async with drafted(script, Pace(between_writes=0.2)) as run:
        await start_sending(run, *threads)
        await run.finish()
    writes = github.requests_about("mutation")
    operations = ["StartReview", "ReplyInReview", "ReplyInReview", "SubmitReview", "Resolve"]
    assert [write.operation for write in writes] == operations
    assert all(later.arrived_at - one.arrived_at >= 0.2 for one, later in pairwise(writes))


@pytest.mark.parametrize(("spelling", "wait"), [("primary", 900), ("too-quickly", 60)])
async def test_a_rate_limit_holds_the_send_and_says_when_to_return(script, github, spelling, wait):
    thread = script.thread()
    github.inject(faults.rate_limit(spelling, 900), on="StartReview")
    async with drafted(script) as run:
        await start_sending(run, thread)
        hold = await run.until(lambda: run.view.hold)
        assert hold.until == pytest.approx(time.time() + wait, abs=20)
        summary = await run.finish()
    assert summary.threads[0].outcome == "not posted yet"
    assert any("Sending waits until" in warning for warning in summary.warnings)
    assert len(github.requests_about("mutation")) == 1 and github.writes == []


async def test_a_short_rate_limit_counts_down_on_screen_and_then_the_reply_goes(script, github):
    thread = script.thread()
    github.inject(faults.rate_limit("secondary-403", 3), on="ReplyInReview")
    async with on_screen(script, one_review=False) as person:
        await person.at_checkpoint(thread)
        await person.press("2", "enter")
        await person.sees("rate limit", "0:0", "to go")
        await person.sees("1 posted")
    refused, taken = github.requests_about("ReplyInReview")
    assert taken.arrived_at - refused.arrived_at >= 3 and replies(thread) == [REPLY]


async def test_offline_the_user_keeps_deciding_and_replies_wait(script, github):
    threads = [script.thread(), script.thread()]
    async with drafted(script, one_review=False) as run:
        github.go_offline()
        await run.decide(threads[0], "resolve")
        assert "Offline" in await run.held()
        await run.decide(threads[1], "resolve")
        github.go_online()
        await run.state(threads[1], "resolved")
        assert (await run.finish()).warnings == []
    assert [replies(thread) for thread in threads] == [[REPLY], [REPLY]]


async def test_while_it_cannot_be_seen_whether_the_review_arrived_none_is_sent(script, github):
    thread = script.thread()
    expiry = github.inject(faults.ExpireToken(answered=False), on="SubmitReview")
    async with drafted(script, IMPATIENT) as run:
        await run.decide(thread, "post")
        assert await run.send() and await run.send()
        assert "is not known" in run.view.summary.threads[0].note
        assert not await run.undo(thread)
        expiry.renew()
        assert await run.send() is None and run.record(thread).state == "posted"
    assert sent(github, "StartReview") == 1 and replies(thread) == [REPLY]


async def test_a_token_that_cannot_reply_is_reported_before_the_agent_works(script, github):
    script.thread()
    github.can_reply = False
    with pytest.raises(Problem, match="cannot reply"):
        async with running(script):
            pass
    assert script.prompts == []


async def test_a_token_that_cannot_resolve_is_reported_first_and_last(script, github):
    thread = script.thread()
    github.can_resolve = False
    async with drafted(script) as run:
        assert "contents: write" in run.view.run.warnings[0]
        await start_sending(run, thread)
        (outcome,) = (await run.finish()).threads
    assert outcome.outcome == "replied, not resolved" and "contents: write" in outcome.note
    github.can_resolve = True
    async with running(script) as run:
        await start_sending(run, thread)
        await run.state(thread, "resolved")
    assert replies(thread) == [REPLY] and thread.is_resolved


@pytest.mark.parametrize("applied", [True, False], ids=["applied", "lost"])
async def test_a_finding_with_no_thread_and_its_issue_are_written_once(script, project, applied):
    github, label = project.github, project.repository.add_label("debt")
    project.pull.add_review(SUPPRESSED, author="copilot-pull-request-reviewer[bot]")
    for operation in ("CreateIssue", "StartReview", "SubmitReview"):
        github.inject(faults.rate_limit("429", 0), on=operation)
        github.inject(faults.drop_connection(applied=applied), on=operation)
    async with drafted(script, IMPATIENT, ISSUE) as run:
        (record,) = run.view.records.listed
        shown = (await run.decide(record, "resolve")).reply
        assert await run.send() is None
        summary = await run.finish()
    (issue,), (_, answer) = project.repository.issues, project.pull.reviews
    assert (issue.title, issue.body, issue.labels) == (ISSUE.title, shown.issue.body, [label])
    assert answer.body == shown.body(issue=f"#{issue.number}")
    assert answer.body.endswith(f"Tracked in #43.{FOOTER}")
    assert summary.threads[0].outcome == "posted" and summary.unapproved_comments == []
    with pytest.raises(NothingToDo):
        async with running(script):
            pass


async def test_an_issue_is_not_opened_again_when_its_reply_fails(script, project):
    thread = script.thread()
    project.github.inject(faults.http_error(422), on="ReplyInReview")
    async with drafted(script, follow_up=ISSUE) as run:
        await run.decide(thread, "resolve")
        await run.send()
        assert "no label 'debt'" in await run.comes_back(thread)
        await run.decide(thread, "resolve")
        assert await run.send() and run.record(thread).issue_number == 43
        assert await run.send() is None
    assert len(project.repository.issues) == 1 and thread.is_resolved
    assert replies(thread) == [f"Fixed.\n\nTracked in #43.{FOOTER}"]
