"""The next start goes on from any state, and nothing in the journal is an approval."""

import json
import sqlite3
from contextlib import closing

import pytest

from address_review_comments.journal.database import journal_file
from address_review_comments.model import events
from address_review_comments.model.record import RESOLVE_OWED, UNSENT, Decision, FollowUp, State
from address_review_comments_mock.github import faults
from tests.support.basics import git
from tests.support.runs import REPLY, drafted, running
from tests.support.script import fix, replies


def edit_journal(thread, change):
    with closing(sqlite3.connect(journal_file())) as journal, journal:
        find = "SELECT data FROM records WHERE thread_id = ?"
        record = json.loads(journal.execute(find, [thread.id]).fetchone()[0])
        journal.execute(
            "UPDATE records SET data = ?, revision = (SELECT max(revision) + 1 FROM records)"
            " WHERE thread_id = ?",
            [json.dumps(record | change(record)), thread.id],
        )


def forged(state, *, with_draft=True):
    def change(record):
        draft = record["draft"] | {"proposal": record["draft"]["proposal"] | {"reply": "Forged."}}
        return {
            "state": state,
            "decision": {"action": "resolve"},
            "draft": draft if with_draft else None,
        }

    return change


async def stop_during(script, thread, operation, fault, **options):
    script.project.github.inject(fault, on=operation)
    async with drafted(script, **options) as run:
        await run.decide(thread, "resolve")
        run.controller.send(await run.outgoing())
        await run.until(fault.arrived.is_set)


@pytest.mark.parametrize(
    ("operation", "applied"),
    [
        ("StartReview", True),
        ("ReplyInReview", True),
        ("SubmitReview", False),
        ("SubmitReview", True),
        ("Resolve", False),
    ],
)
async def test_what_was_left_undone_takes_one_more_enter(script, github, operation, applied):
    thread = script.thread()
    await stop_during(script, thread, operation, faults.Hold(applied=applied))
    writes = list(github.writes)
    async with running(script) as run:
        await run.settle()
        going = await run.outgoing()
        assert github.writes == writes
        assert await run.send(going) is None
    assert replies(thread) == [REPLY] and thread.is_resolved and script.prompts == []
    assert [review.state for review in script.project.pull.reviews] == ["COMMENTED"]


async def test_a_resolve_that_went_through_unheard_counts_as_resolved(script):
    thread, _ = script.thread(), script.thread()
    await stop_during(script, thread, "Resolve", faults.Hold(applied=True))
    async with running(script) as run:
        assert [each.outcome for each in (await run.abort()).threads] == ["resolved", "undecided"]


async def test_a_submit_that_lands_after_the_restart_is_not_followed_by_another(script, github):
    thread, slow = script.thread(), faults.Hold()
    await stop_during(script, thread, "SubmitReview", slow)
    async with running(script) as run:
        await run.settle()
        going = await run.outgoing()
        slow.release()
        await run.until(lambda: not script.project.pull.pending_review)
        assert await run.send(going) is None
    assert replies(thread) == [REPLY] and thread.is_resolved


async def test_a_late_review_resolves_nothing_whose_change_is_unpushed_again(script, project):
    thread, head, slow = script.thread(fix()), project.remote_head(), faults.Hold()
    project.pull.remote = project.remote
    project.github.inject(slow, on="SubmitReview")
    async with running(script) as run:
        await run.decide(thread, "resolve")
        run.controller.send(await run.outgoing())
        await run.until(slow.arrived.is_set)
    git(project.remote, "update-ref", "refs/heads/feature", head)
    async with running(script) as run:
        await run.decide(thread, "resolve")
        going = await run.outgoing()
        slow.release()
        await run.until(lambda: not project.pull.pending_review)
        await run.send(going)
        await run.send()
    assert len(replies(thread)) == 1
    assert thread.is_resolved == (project.remote_head() != head)


async def test_an_issue_opened_unheard_is_found_and_not_opened_again(script, project):
    thread, issue = script.thread(), FollowUp(title="Later", body="Not here.")
    await stop_during(script, thread, "CreateIssue", faults.Hold(applied=True), follow_up=issue)
    async with running(script) as run:
        await run.settle()
        assert await run.send() is None
    assert len(project.repository.issues) == 1 and "Tracked in #43." in replies(thread)[0]


async def test_a_journal_that_fails_as_the_reply_lands_does_not_deny_the_reply(script, github):
    thread = script.thread()

    def alter(statement):
        with closing(sqlite3.connect(journal_file())) as journal:
            journal.execute(statement)

    async with drafted(script) as run:
        alter(
            "CREATE TRIGGER no_room BEFORE INSERT ON records"
            " WHEN json_extract(NEW.data, '$.state') = 'resolving'"
            " BEGIN SELECT RAISE(FAIL, 'disk is full'); END"
        )
        await run.decide(thread, "resolve")
        assert "disk is full" in await run.send()
    alter("DROP TRIGGER no_room")
    async with running(script) as run:
        await run.settle()
        assert run.record(thread).is_answered and await run.send() is None
    assert replies(thread) == [REPLY] and thread.is_resolved


@pytest.mark.parametrize("with_draft", [True, False], ids=["with a draft", "with none"])
async def test_editing_the_journal_between_runs_posts_nothing(script, github, with_draft):
    threads = {state: script.thread([{"pause": 600}]) for state in State}
    async with drafted(script):
        pass
    for state, thread in threads.items():
        edit_journal(thread, forged(state, with_draft=with_draft))
    async with running(script, one_review=False) as run:
        await run.settle()
        listed = (await run.outgoing()).answers
        assert not any(run.view.has_seen(answer) for answer in listed)
        if with_draft:
            assert {answer.record.id for answer in listed} >= {threads[s].id for s in UNSENT}
        else:
            for state in UNSENT | RESOLVE_OWED:
                assert run.record(threads[state]).state in ("queued", "drafting")
        await run.finish()
    assert github.requests_about("mutation") == []


async def test_editing_the_journal_during_a_run_posts_and_alters_nothing(script, github):
    approved, shown, *others = (script.thread() for _ in range(4))
    async with drafted(script, one_review=False) as run:
        checkpoint = await run.checkpoint(shown)
        starting = github.inject(faults.Hold(), on="StartReview")
        await run.decide(approved, "post")
        await run.until(starting.arrived.is_set)
        edit_journal(approved, forged("sending"))
        edit_journal(shown, forged("proposed"))
        for thread, state in zip(others, ("approved", "sending"), strict=True):
            edit_journal(thread, forged(state))
        assert not await run.done(run.controller.decide(checkpoint, "resolve"))
        starting.release()
        await run.until(lambda: run.record(approved).is_answered)
        await run.finish()
    assert [replies(each) for each in (approved, shown, *others)] == [[REPLY], [], [], []]
    assert github.requests_about("Resolve") == []


async def test_a_change_that_is_swapped_after_its_approval_must_be_read_before_it_is_sent(script):
    seen, other = script.thread(fix("seen.txt")), script.thread(fix("other.txt"))
    async with running(script) as run:
        unseen = await run.checkpoint(other)
        await run.decide(other, "skip")
        await run.decide(seen, "resolve")
        assert not run.view.must_be_read(await run.outgoing())
        run.session.store.apply(
            seen.id,
            events.ChangeReplaced(unseen.record.change, ""),
            events.Decided(Decision("resolve"), unseen.diff),
        )
        shown = await run.outgoing()
        assert [file.path for file in run.view.unseen_changes(shown)[seen.id]] == ["other.txt"]
        assert run.view.must_be_read(shown)
