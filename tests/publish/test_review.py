"""The replies go out in one review, once, whatever goes wrong on the way."""

import pytest

from address_review_comments.errors import NothingToDo
from address_review_comments.model.record import FollowUp
from address_review_comments.run.summary import OUTCOME_UNKNOWN
from address_review_comments_mock.github import branch, faults
from tests.publish.support import approve, assert_sent_once, cut_off_at, own_reviews
from tests.support.runs import REPLY, drafted, running
from tests.support.script import FOOTER, replies

STEPS = ["CreateIssue", "StartReview", "ReplyInReview", "SubmitReview", "Resolve"]
FAULTS = {
    "lost": faults.http_error,
    "applied": lambda: faults.garbage(applied=True),
    "lands late": lambda: faults.LandLate(0.1),
    "shows late": lambda: faults.ShowLate(0.1),
    "rate limit": lambda: faults.rate_limit("429", 0),
}
LATER = FollowUp("Later", "Do it.")


def assert_tracked_once(project, threads):
    issues = project.repository.issues
    assert [replies(thread) for thread in threads] == [
        [f"Fixed.\n\nTracked in #{issue.number}.{FOOTER}"] for issue in issues
    ]
    assert all(thread.is_resolved for thread in threads) and own_reviews(project) == ["COMMENTED"]


async def cut_off(script, threads, step, *, applied, **flags):
    async with drafted(script, **flags) as run:
        await approve(run, *threads)
        await cut_off_at(run, script.project.github, step, applied=applied)


@pytest.mark.parametrize("fault", FAULTS)
async def test_each_write_may_fail_and_all_is_sent_once(script, project, fault):
    threads = [script.thread(), script.thread()]
    for step in STEPS:
        project.github.inject(FAULTS[fault](), on=step)
    async with drafted(script, follow_up=LATER) as run:
        await approve(run, *threads)
        assert await run.send() is None
    assert_tracked_once(project, threads)


@pytest.mark.parametrize("applied", [True, False], ids=["applied", "lost"])
async def test_killed_at_each_write_in_turn_it_goes_on_only_on_a_key(script, project, applied):
    threads, github = [script.thread(), script.thread()], project.github
    await cut_off(script, threads, STEPS[0], applied=applied, follow_up=LATER)
    for step in STEPS[1:]:
        writes = len(github.writes)
        async with running(script) as run:
            await run.settle()
            await run.outgoing()
            assert len(github.writes) == writes
            await cut_off_at(run, github, step, applied=applied)
    if not applied:
        async with running(script) as run:
            assert await run.send() is None
            assert (await run.finish()).unapproved_comments == []
    assert_tracked_once(project, threads)


@pytest.mark.parametrize("reply_to", ["previous", "none"])
async def test_a_reply_that_lands_after_it_was_sent_again_goes_out_once(script, project, reply_to):
    threads, github = [script.thread(), script.thread()], project.github
    threads[0].add_comment("And this.")
    github.reply_to = reply_to
    late = github.inject(faults.LandLate(), on="ReplyInReview")
    github.inject(faults.before(late.land), on="ReplyInReview", skip=1)
    async with drafted(script) as run:
        await approve(run, *threads)
        assert await run.send() is None
    assert github.requests_about("DeleteReview")
    assert_sent_once(project, threads)


async def test_after_the_token_expires_at_the_submit_the_outcome_is_unknown(script, project):
    thread = script.thread()
    expiry = project.github.inject(faults.ExpireToken(answered=False), on="SubmitReview")
    async with drafted(script) as run:
        await approve(run, thread)
        assert "401" in await run.send()
        assert not await run.undo(thread)
        summary = await run.summary()
        assert (summary.threads[0].note, summary.kept_decisions) == (OUTCOME_UNKNOWN, 0)
        expiry.renew()
        assert await run.send() is None
    assert_sent_once(project, [thread])


@pytest.mark.parametrize("is_ours", [False, True], ids=["the user's", "ours, added to"])
async def test_a_pending_review_with_the_users_words_is_left_alone(script, project, is_ours):
    thread = script.thread()
    await cut_off(script, [thread], "StartReview", applied=is_ours)
    pending = project.pull.pending_review or project.pull.start_pending_review()
    thread.add_comment("A note to myself.", author="me", review=pending)
    writes = len(project.github.writes)
    async with running(script) as run:
        await run.settle()
        assert "Submit or discard it on GitHub" in await run.send()
    assert (project.pull.pending_review, len(project.github.writes)) == (pending, writes)


async def test_what_the_user_submits_of_ours_is_not_sent_again(script, project):
    threads = [script.thread(), script.thread()]
    await cut_off(script, threads, "ReplyInReview", applied=True)
    project.pull.pending_review.state = "COMMENTED"
    async with running(script) as run:
        await run.settle()
        assert await run.send() is None
    assert [(replies(each), each.is_resolved) for each in threads] == [([REPLY], True)] * 2


async def test_a_reply_that_is_undone_after_a_kill_leaves_the_pending_review(script, project):
    undone, kept = script.thread(), script.thread()
    await cut_off(script, [undone, kept], "SubmitReview", applied=False)
    async with running(script) as run:
        await run.settle()
        assert await run.undo(undone)
        await run.decide(undone, "skip")
        assert await run.send() is None
    assert replies(undone) == []
    assert_sent_once(project, [kept])


async def test_a_thread_that_changes_before_the_submit_comes_back_first(script, project):
    spammed, changed = threads = [script.thread(), script.thread()]
    changed.add_comment(REPLY, author="echo")
    async with drafted(script) as run:
        await approve(run, *threads)
        spammed.add_comment("Spam.", author="stranger", is_minimized=True)
        edit = faults.before(lambda: changed.comments[0].edit("This is wrong. Add a test too."))
        project.github.inject(edit, on="ReplyInReview")
        assert "The review was not sent" in await run.send()
        back = await run.checkpoint(changed)
        assert "reviewer edited the comment" in str(back.doubts) and not back.is_preselected
        assert own_reviews(project) == ["PENDING"]
        await approve(run, changed)
        assert await run.send() is None
    assert_sent_once(project, threads)


async def test_a_refusal_or_a_lock_is_named_and_the_decision_is_kept(script, project):
    thread = script.thread()
    async with drafted(script) as run:
        await approve(run, thread)
        project.github.inject(faults.refuse("addPullRequestReview"), on="StartReview")
        assert "pull-requests: write" in await run.send()
        project.pull.locked, project.repository.viewer_permission = True, "READ"
        assert "Ask a maintainer to unlock it" in await run.send()
        assert (run.record(thread).state, project.github.writes) == ("approved", [])


async def test_an_answer_in_the_body_counts_on_another_machine(
    script, project, monkeypatch, tmp_path
):
    asked = [project.pull.add_comment(f"Please add test {n}.") for n in range(2)]
    async with drafted(script) as run:
        await approve(run, *asked)
        assert await run.send() is None
        assert (await run.finish()).unapproved_comments == []
    assert project.pull.reviews[-1].body.count(REPLY) == 2
    monkeypatch.setenv("ADDREV_STATE_DIR", str(tmp_path / "elsewhere"))
    with pytest.raises(NothingToDo):
        async with running(script):
            pass


async def test_an_unknown_label_is_dropped_and_the_issue_is_opened_once_merged(script, project):
    thread = script.thread()
    branch.merge(project.pull)
    async with drafted(script, follow_up=FollowUp("Later", "Do it.", ("nowhere",))) as run:
        await approve(run, thread)
        assert "no label 'nowhere'" in await run.send()
        assert project.github.writes == []
        await approve(run, thread)
        assert await run.send() is None
    assert_tracked_once(project, [thread])
