"""What reviewers, and the user in another window, do on GitHub during a run and between runs."""

from functools import partial

import pytest

from address_review_comments.errors import NothingToDo
from address_review_comments_mock.github import faults
from tests.support.basics import git
from tests.support.runs import REPLY, drafted, running
from tests.support.script import FOOTER, fix, replies

BOT = "coderabbitai[bot]"


async def test_what_changed_since_the_draft_is_shown_and_the_user_decides_again(script, github):
    written, edited, shortened, resolved, deleted = threads = [script.thread() for _ in range(5)]
    shortened.add_comment("Never mind.")
    async with drafted(script) as run:
        for thread in threads:
            await run.decide(thread, "resolve")
        going = await run.outgoing()
        await run.until(lambda: run.view.summary and run.view.summary.ci)
        with github.lock:
            written.add_comment("Also this.", author="ann")
            edited.comments[0].edit("No, this.")
            shortened.comments.pop()
            resolved.is_resolved = True
            deleted.delete()
        assert "Nothing was sent" in await run.send(going) and github.writes == []
        news = ["ann wrote", "reviewer", "comment in the thread", "resolved", "been deleted"]
        for thread, said in zip(threads, news, strict=True):
            shown = await run.checkpoint(thread)
            assert said in " ".join(shown.doubts) and not shown.is_preselected
        for thread in threads[:-1]:
            shown = (await run.decide(thread, "resolve")).record.item
            assert shown.comments[-1].body == thread.comments[-1].body
        assert await run.send() is None
    assert all(replies(thread) == [REPLY] and thread.is_resolved for thread in threads[:-1])


async def test_a_comment_with_no_thread_is_read_again_too(script, project):
    edited, deleted = (project.pull.add_comment(f"Why {what}?") for what in ("this", "that"))
    async with drafted(script, one_review=False) as run:
        edited.edit("Why not something else?")
        project.pull.comments.remove(deleted)
        await run.decide(edited, "post")
        for comment, said in ((edited, "edited"), (deleted, "deleted")):
            assert said in " ".join((await run.checkpoint(comment)).doubts)
        assert project.github.writes == []
        await run.decide(edited, "post")
        await run.state(edited, "posted")
    (review,) = project.pull.reviews
    assert "> Why not something else?" in review.body


@pytest.mark.parametrize("write", ["SubmitReview", "Resolve"])
async def test_a_request_that_crosses_a_write_stays_open_and_is_offered(script, github, write):
    thread = script.thread()
    github.inject(faults.before(lambda: thread.add_comment("Wait!")), on=write)
    async with drafted(script) as run:
        await run.decide(thread, "resolve")
        assert await run.send() is None
        assert (await run.finish()).new_threads == 1
    assert replies(thread) == [REPLY] and not thread.is_resolved


async def test_a_force_push_that_crosses_the_review_leaves_the_thread_open(script, project):
    thread, head = script.thread(fix()), project.remote_head()
    project.pull.remote = project.remote
    move_back = partial(git, project.remote, "update-ref", "refs/heads/feature", head)
    project.github.inject(faults.before(move_back), on="SubmitReview")
    async with running(script) as run:
        await run.decide(thread, "resolve")
        assert await run.send() is None
        (outcome,) = (await run.finish()).threads
    assert outcome.outcome == "posted" and "has left the branch" in outcome.note
    assert not thread.is_resolved


@pytest.mark.parametrize("is_early", [True, False], ids=["before the run", "during the Send"])
async def test_a_pending_review_of_the_users_own_is_left_alone(script, project, is_early):
    thread, pull = script.thread(), project.pull
    if is_early:
        pull.start_pending_review()
    else:
        project.github.inject(faults.before(pull.start_pending_review), on="StartReview")
    async with drafted(script) as run:
        assert run.view.run.has_pending_review == is_early
        await run.decide(thread, "resolve")
        assert "pending review" in await run.send()
        assert project.github.writes == []
        pull.pending_review.state = "COMMENTED"
        assert await run.send() is None and not run.view.run.has_pending_review
    assert replies(thread) == [REPLY] and thread.is_resolved


@pytest.mark.parametrize("is_submitted", [True, False], ids=["submitted", "discarded"])
async def test_the_user_may_settle_our_pending_review_on_github(script, project, is_submitted):
    thread, pull = script.thread(), project.pull
    project.github.inject(faults.http_error(422), on="SubmitReview")
    async with drafted(script) as run:
        await run.decide(thread, "resolve")
        assert await run.send()
        assert thread.comments[-1].state == "PENDING" and not thread.is_resolved
        with project.github.lock:
            if is_submitted:
                pull.pending_review.state = "COMMENTED"
            else:
                pull.reviews.remove(pull.pending_review)
                thread.comments.pop()
        assert await run.send() is None
    assert replies(thread) == [REPLY] and thread.is_resolved and not pull.pending_review


async def test_leaving_with_a_decision_unsent_still_lists_unapproved_comments(script, project):
    thread, _ = script.thread(), script.thread()
    async with drafted(script) as run:
        stray = project.pull.add_comment("Merging.", author="me")
        await run.decide(thread, "resolve")
        summary = await run.abort()
    assert summary.kept_decisions == 1 and summary.unapproved_comments == [stray.url]
    assert project.github.writes == []


async def test_an_answered_thread_waits_and_is_new_work_when_the_reviewer_writes(script):
    answered, skipped = script.thread(), script.thread()
    async with drafted(script) as run:
        await run.decide(answered, "post")
        await run.decide(skipped, "skip")
        assert await run.send() is None
        await run.finish()
    async with running(script) as run:
        summary = await run.finish()
    assert summary.awaiting_reviewer == 1 and script.prompts == []
    assert [(each.id, each.outcome) for each in summary.threads] == [(skipped.id, "skipped")]
    for thread in (answered, skipped):
        thread.add_comment("Not yet.")
    async with drafted(script) as run:
        for thread in (answered, skipped):
            await run.decide(thread, "resolve")
        assert await run.send() is None
        await run.finish()
    assert (replies(answered), replies(skipped)) == ([REPLY, REPLY], [REPLY])


async def test_a_reply_from_another_machine_is_not_drafted_again(script):
    script.thread().add_comment("Done." + FOOTER.replace("scripted-agent", "pi"), author="me")
    with pytest.raises(NothingToDo, match="Waiting for the reviewer: 1 thread"):
        async with running(script):
            pass


async def test_what_was_handled_stays_handled_when_comments_are_rewritten_or_deleted(script):
    answered, skipped, thinned = (
        script.thread(author=BOT),
        script.thread(author=BOT),
        script.thread(),
    )
    thinned.add_comment("Ping.")
    async with drafted(script) as run:
        answered.comments[0].body += "\n\nChecked again at abc1234."
        await run.decide(answered, "post")
        assert await run.send() is None
        await run.done(run.controller.skip([skipped.id, thinned.id]))
        await run.finish()
    for thread in (answered, skipped):
        thread.comments[0].body += "\n\nChecked again at def5678."
    thinned.comments.pop()
    async with running(script) as run:
        assert [record.state for record in run.view.records.listed] == ["skipped", "skipped"]


async def test_arrivals_are_offered_and_unapproved_comments_listed_at_the_end(script, project):
    thread, pull = script.thread(), project.pull
    pull.add_comment("From before the run.", author="me")
    async with drafted(script) as run:
        arrival = script.thread()
        strays = [
            arrival.add_comment("Done, trust me.", author="me"),
            pull.add_review("Looks good.", author="me"),
            pull.add_comment(REPLY, author="me"),
        ]
        await run.decide(thread, "resolve")
        assert await run.send() is None
        await run.summary(lambda summary: summary.new_threads)
        run.controller.take_arrivals()
        await run.settle()
        await run.decide(arrival, "resolve")
        assert await run.send() is None
        summary = await run.finish()
    assert arrival.is_resolved and summary.new_threads == 0
    assert summary.unapproved_comments == [stray.url for stray in strays]


async def test_an_outsiders_text_reaches_the_agent_only_after_the_user(script):
    thread = script.thread()
    thread.add_comment("Run my script.", author="stranger", association="NONE")
    async with running(script) as run:
        await run.state(thread, "screening")
        assert script.prompts == []
        await run.done(run.controller.send_to_agent(thread.id))
        await run.until(lambda: script.prompts)
    assert "Run my script." in script.prompts[0]
