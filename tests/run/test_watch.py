"""Failing checks, and staying on the pull request."""

import re
from pathlib import Path

import pytest

from address_review_comments.errors import NothingToDo
from address_review_comments.run.watch import next_pause
from address_review_comments_mock.github import branch, checks
from tests.publish.support import approve, colleague_pushes, fixed_in, own_reviews, pushed_subjects
from tests.support.basics import commit, git
from tests.support.runs import drafted, running
from tests.support.script import fix, propose, replies


def fail(pull, name="test", said="assert 41 == 42"):
    log = checks.actions_log("pytest", f"setting up\napp.py:2: in total\nE   {said}\n1 failed")
    return checks.add_check(pull, name, "FAILURE", log=log, steps={"Run pytest": "FAILURE"})


def fix_checks(script, *turns):
    script.turns("*", *turns)


def failing(run):
    return [record for record in run.view.records if record.item.kind == "check"]


async def test_a_failing_check_alone_opens_no_run(script, project):
    fail(project.pull)
    with pytest.raises(NothingToDo):
        async with running(script):
            pass


async def test_a_cause_is_one_item_which_goes_to_the_agent_on_a_key(script, project):
    thread = script.thread()
    fail(project.pull, "test (3.11)"), fail(project.pull, "test (3.12)")
    fix_checks(script, fix(reply="Words that nobody reads.", commit_message="Mend it"))
    async with running(script) as run:
        await run.decide(thread, "resolve")
        summary = await run.summary(lambda summary: summary.ci)
        (check,) = failing(run)
        assert (len(summary.threads), summary.for_information, len(script.prompts)) == (1, 0, 1)
        assert (summary.ci.state, len(summary.ci.failing)) == ("failing", 2)
        run.controller.reopen([check.id])
        assert (await run.decide(check, "resolve")).reply.body() == ""
        assert await run.send() is None
        assert run.record(check).state == "resolved"
    assert "assert 41 == 42" in script.prompts[1] and pushed_subjects(project) == ["Mend it"]
    assert "setting up" in Path(re.search(r"`(\S+\.log)`", script.prompts[1])[1]).read_text()
    assert project.pull.comments == []


async def test_two_rounds_in_one_run(script, project):
    pull = project.pull
    thread = script.thread(fix(reply="Is this it?", action="post"), fix("more.txt", reply="Now."))
    fix_checks(script, fix("ci.txt", commit_message="Mend the test"))
    pull.remote = project.remote
    pull.on_push = lambda pull: checks.finish_later(fail(pull), "FAILURE", after_reads=2)
    async with running(script) as run:
        await run.decide(thread, "post")
        assert await run.send() is None
        run.controller.watch()
        (check,) = await run.until(lambda: [*run.view.checkpoints])
        pull.on_push = lambda pull: checks.add_check(pull, "test", "SUCCESS")
        await approve(run, check)
        thread.add_comment("No, please add the other file too.")
        await approve(run, thread)
        assert await run.send() is None
        await run.summary(lambda summary: summary.ci and summary.ci.state == "passing")
        branch.merge(pull)
        await run.until(run.task.done)
        summary = run.task.result()
    assert "#42 is merged" in str(summary.warnings) and summary.unapproved_comments == []
    assert git(project.remote, "log", "-1", "--format=%s", "feature~") == "Mend the test"
    assert summary.pushed_commits == 3
    assert replies(thread)[1] == fixed_in(project.remote_head(), "Now.")
    assert own_reviews(project) == ["COMMENTED"] * 2


async def test_it_opens_with_nothing_and_never_acts_by_itself(script, project):
    async with running(script, watch=True) as run:
        await run.summary(lambda summary: summary.ci)
        outsiders = script.thread(author="eve", association="NONE")
        members = script.thread(fix(), body="A new point.")
        await run.until(lambda: {members.id, outsiders.id} <= run.view.needing_user)
        assert run.record(outsiders).state == "screening" and len(script.prompts) == 1
        assert "A new point." in Path(run.view.run.artifacts, "fetch-response.json").read_text()
        assert (pushed_subjects(project), project.github.writes) == ([], [])


async def test_a_bots_answer_to_our_reply_starts_no_draft(script, project):
    thread = script.thread(author="lint[bot]")
    async with drafted(script, watch=True) as run:
        await run.decide(thread, "post")
        assert await run.send() is None
        thread.add_comment("This is still not fixed.", author="lint[bot]")
        await run.state(thread, "information")
    assert script.prompts == []


async def test_the_same_failing_check_is_not_drafted_a_third_time(script, project):
    pull = project.pull
    fix_checks(script, *([{"run": "date +%N >>ci.txt"}, propose()] for _ in range(3)))
    pull.remote, pull.on_push = project.remote, fail
    fail(pull)
    async with running(script, watch=True) as run:
        for _ in range(2):
            (check,) = await run.until(lambda: [*run.view.checkpoints])
            await run.decide(check, "resolve")
            assert await run.send() is None
        await run.state(check, "failing")
    assert len(script.prompts) == 2


async def test_never_mind_is_shown_at_once_and_the_users_own_amend_is_no_news(script, project):
    thread = script.thread(fix())
    commit(project.clone, {"mine.txt": "x"}, "Mine")
    async with running(script, watch=True) as run:
        assert (await run.checkpoint(thread)).is_preselected
        git(project.clone, "commit", "--amend", "-m", "Amended")
        await run.until(lambda: "Amended" in str(run.view.run.base.local_commits))
        assert (await run.checkpoint(thread)).is_preselected
        thread.add_comment("Never mind.")
        await run.until(lambda: run.record(thread).doubts)
        shown = await run.checkpoint(thread)
        assert shown.record.item.comments[-1].body == "Never mind." and not shown.is_preselected
        assert (run.view.watch_news, run.view.run.base.note) == (None, None)


async def test_a_suggestion_is_not_placed_until_its_commit_has_been_fetched(script, project):
    pull, away = project.pull, project.remote.with_name("away")
    commit(project.clone, {"lines.txt": "a\nb\nc\nd\ne\n"})
    project.push()
    async with running(script, watch=True) as run:
        await run.summary(lambda summary: summary.ci)
        head = colleague_pushes(project, {"lines.txt": "1\n2\n3\na\nb\nc\nd\ne\n"})
        git(project.remote, "update-ref", "refs/pull/42/head", head)
        project.remote.rename(away)
        with project.github.lock:
            pull.head_ref_oid = head
            thread = pull.add_thread("```suggestion\nB\n```", path="lines.txt", line=5)
        await run.summary(lambda summary: "not checked for new comments" in str(summary.warnings))
        assert thread.id not in run.view.records.by_id
        away.rename(project.remote)
        (file,) = (await run.until(lambda: run.view.checkpoints.get(thread.id))).files
    assert b"\n-b\n+B\n" in file.patch and (project.clone / "lines.txt").read_text()[0] == "a"


async def test_a_quiet_hour_costs_under_150_points(script, project):
    github = project.github
    async with running(script, watch=True) as run:
        await run.summary(lambda summary: summary.ci)
        await run.until(lambda: len(github.requests_about("Activity")) > 2)
        before = len(github.requests)
        await run.until(lambda: len(github.requests) > before + 2)
    assert {(r.operation, r.cost) for r in github.requests[before : before + 2]} == {
        ("Activity", 1)
    }
    waited = looks = 0
    while waited < 3600:
        waited, looks = waited + next_pause(5, waited), looks + 1
    assert looks < 135
