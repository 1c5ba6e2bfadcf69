"""What calls Send: the key, or the timer of `--push-first`. And asking for another review."""

from address_review_comments.publish.pacing import Pace
from address_review_comments_mock.github import faults
from tests.publish.support import approve, assert_sent_once, fixed_in, pushed_subjects
from tests.support.basics import git
from tests.support.runs import REPLY, drafted, running
from tests.support.script import fix, propose, replies


async def test_leaving_sends_nothing_and_the_next_run_sends_in_order_on_a_key(script, project):
    fixed, quiet = script.thread(fix(commit_message="The fix")), script.thread([propose("")])
    github, head, heads = project.github, project.remote_head(), []
    async with running(script) as run:
        await approve(run, fixed, quiet)
        await run.outgoing()
        summary = await run.finish()
    assert (summary.is_complete, summary.kept_decisions, github.writes) == (False, 2, [])
    assert project.remote_head() == git(project.clone, "rev-parse", "HEAD") == head
    github.inject(faults.before(lambda: heads.append(project.remote_head())), on="mutation")
    async with running(script, push_first=True) as run:
        shown = await run.outgoing()
        assert (len(shown.answers), github.writes) == (2, [])
        assert await run.send(shown) is None
        summary = await run.finish()
    assert (summary.is_complete, summary.pushed_commits) == (True, 1)
    assert heads == [shown.tip] == [git(project.clone, "rev-parse", "HEAD")]
    assert (replies(fixed), replies(quiet)) == ([fixed_in(shown.tip)], [])
    sent = [request.operation for request in github.requests_about("mutation")]
    assert sent == ["StartReview", "ReplyInReview", "SubmitReview", "Resolve"]
    assert git(project.clone, "status", "-sb") == "## feature...origin/feature"


async def test_the_timer_sends_only_what_needs_no_push(script, project):
    plain = script.thread(path="README.md")
    fixed = script.thread(fix())
    resting = script.thread([propose(relies_on=[fixed.id])])
    async with running(script, push_first=True) as run:
        await approve(run, fixed, resting, plain)
        await run.state(plain, "resolved")
        await run.settle()
        assert (replies(fixed), replies(resting), pushed_subjects(project)) == ([], [], [])
        assert not await run.undo(plain)
        assert await run.send() is None
    assert [len(replies(each)) for each in (plain, fixed, resting)] == [1, 1, 1]


async def test_within_the_undo_time_an_undo_works_and_leaving_sends_nothing(script, project):
    thread = script.thread()
    async with drafted(script, push_first=True, undo_seconds=3600) as run:
        await approve(run, thread)
        assert await run.undo()
        await approve(run, thread)
        assert (await run.finish()).kept_decisions == 1
    assert project.github.writes == []


async def test_offline_only_what_is_approved_after_an_undo_is_posted(script, project):
    thread = script.thread()
    async with drafted(script, push_first=True) as run:
        await run.checkpoint(thread)
        project.github.go_offline()
        await approve(run, thread)
        await run.until(lambda: run.view.is_sending and run.view.hold)
        assert await run.undo()
        await run.checkpoint(thread)
        assert await run.done(run.controller.write_reply(thread.id, "Other words.", ""))
        await run.until(lambda: "Other words." in str(run.view.checkpoints.get(thread.id)))
        await run.decide(thread, "post")
        project.github.go_online()
        await run.state(thread, "posted")
    (reply,) = replies(thread)
    assert reply.startswith("Other words.") and not thread.is_resolved


async def test_with_auto_merge_the_timer_leaves_a_resolve_until_the_push(script, project):
    posted, resolved = script.thread(), script.thread()
    fixed = script.thread(fix(commit_message="The fix"))
    project.pull.has_auto_merge = True
    async with running(script, push_first=True) as run:
        await approve(run, fixed, resolved)
        await run.decide(posted, "post")
        await run.state(posted, "posted")
        await run.settle()
        assert not resolved.is_resolved
        posted.is_resolved = True
        assert await run.send() is None
    assert (project.pull.state, project.pull.head_ref_oid) == ("MERGED", project.remote_head())
    assert replies(resolved) == [REPLY]
    assert git(project.remote, "log", "-1", "--format=%s", project.remote_head()) == "The fix"


async def test_one_who_cannot_be_asked_again_does_not_keep_the_others_unasked(script, project):
    thread = script.thread(author="ann")
    project.pull.add_review("", author="cy", state="APPROVED")
    project.repository.outsiders.add("bo")
    project.github.inject(faults.http_error(), on="RequestReviews")
    async with drafted(script) as run:
        await approve(run, thread)
        assert await run.send() is None
        assert run.view.approved_by == ("cy",)
        run.controller.request_reviews([("bo", "User_bo"), ("ann", "User_ann")])
        await run.settle()
        assert "bo was not asked" in run.view.send_news
        assert (await run.summary()).reviews_requested_from == ["ann"]
    assert project.pull.requested_reviewers == ["ann"]
    assert_sent_once(project, [thread])


def test_an_hour_offline_takes_under_a_hundred_reads():
    waited, reads = 0, 0
    while waited < 3600:
        waited, reads = waited + Pace().next_look(waited), reads + 1
    assert 60 < reads < 100
