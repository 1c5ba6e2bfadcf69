"""What was read of GitHub does not stay on the summary once it is no longer true."""

from dataclasses import replace

import pytest

from address_review_comments_mock.github import checks, faults
from address_review_comments_mock.github.state import Rules
from tests.publish.support import add_hook, approve, colleague_pushes
from tests.support.merging import main_moves
from tests.support.runs import QUICK, drafted, running
from tests.support.script import fix


async def until_asked(run, github, operation, times):
    """Wait for that many more of these requests, by when the first looks are over."""
    wanted = len(github.requests_about(operation)) + times
    await run.until(lambda: len(github.requests_about(operation)) >= wanted)


def running_check(project):
    project.pull.add_review("", author="maria", state="APPROVED")  # which keeps the run open
    return checks.add_check(project.pull, "test", None)


def is_ready(summary):
    return summary.merging and summary.merging.is_ready


@pytest.mark.parametrize(
    ("watch", "failing"), [(False, "Checks"), (True, "Checks"), (True, "Decision")]
)
async def test_a_look_at_the_checks_that_fails_is_made_again(script, project, watch, failing):
    check, github = running_check(project), project.github
    async with running(script, agent="none", watch=watch) as run:
        await until_asked(run, github, "Activity" if watch else "Checks", 4)
        with github.lock:
            github.inject(faults.http_error(), on=failing, times=5)
            check.conclusion = "SUCCESS"
        await run.summary(lambda now: now.ci and now.ci.state == "passing")


async def test_it_looks_until_github_knows_whether_it_can_be_merged(script, project):
    check, github = running_check(project), project.github
    project.pull.remote = project.remote

    def end_as_the_base_moves():
        main_moves(project, {"one.txt": "1\n"})
        check.conclusion = "SUCCESS"

    async with running(script, agent="none") as run:
        await until_asked(run, github, "Checks", 4)
        github.inject(faults.before(end_as_the_base_moves), on="Checks")
        await run.summary(is_ready)


async def test_it_looks_until_github_has_learnt_of_the_push(script, project):
    thread = script.thread(fix())
    async with running(script) as run:
        await approve(run, thread)
        assert await run.send() is None
        await until_asked(run, project.github, "Checks", 4)
        project.pull.remote = project.remote  # only now does the mock follow the branch
        await run.summary(lambda now: now.ci and now.ci.commit == project.remote_head())


async def test_checks_that_start_a_while_after_the_push_are_seen(script, project):
    thread, project.pull.remote = script.thread(fix()), project.remote
    checks.add_check(project.pull, "test", "SUCCESS")
    async with running(script) as run:
        await approve(run, thread)
        await run.summary(lambda now: now.ci and now.ci.state == "passing")
        assert await run.send() is None
        await run.summary(lambda now: now.ci and now.ci.state == "none")
        await until_asked(run, project.github, "Checks", 4)
        checks.add_check(project.pull, "test", "FAILURE")
        await run.summary(lambda now: now.ci.state == "failing")


async def test_the_summary_follows_a_colleagues_push_while_checks_run(script, project):
    running_check(project)
    project.pull.remote = project.remote
    project.pull.on_push = lambda pull: checks.add_check(pull, "test", "SUCCESS")
    async with running(script, agent="none") as run:
        await until_asked(run, project.github, "Checks", 4)
        colleague_pushes(project, {"theirs.txt": "theirs\n"})
        await run.summary(is_ready)
        assert run.view.run.base.head == project.remote_head()


async def test_a_slow_answer_about_merging_does_not_replace_a_later_one(script, project):
    check, github = running_check(project), project.github
    async with running(script, replace(QUICK, watching=30), agent="none") as run:
        await until_asked(run, github, "Decision", 2)
        slow = github.inject(faults.Hold(applied=True), on="Decision", skip=1)
        run.controller.ask_to_merge()
        await run.until(slow.arrived.is_set)
        check.conclusion = "SUCCESS"
        run.controller.want_to_send(True)  # which looks again
        await until_asked(run, github, "Review", 1)
        slow.release()
        await run.until(lambda: run.view.merge_offer)
        await run.summary(is_ready)


async def test_a_request_for_a_review_makes_it_the_reviewers_move(script, project):
    project.repository.rules = Rules(approvals=1)
    thread = script.thread(author="ann")
    async with drafted(script) as run:
        await run.decide(thread, "skip")
        await run.summary(lambda now: now.merging and "a review to request" in now.merging.line)
        # One look at the start, and one after the last decision.
        await run.until(lambda: len(project.github.requests_about("Decision")) >= 2)
        run.controller.request_reviews([("ann", "User_ann")])
        await run.summary(lambda now: now.merging.whose_move == "reviewers")


async def test_a_watch_takes_what_another_look_has_found(script, project):
    github = project.github
    async with running(script, replace(QUICK, watching=1), watch=True) as run:
        await until_asked(run, github, "Activity", 2)
        with github.lock:
            github.inject(faults.refuse("pullRequest"), on="Review")
            thread = script.thread()
        await run.until(lambda: run.view.records.listed or run.view.summary.warnings)
        run.controller.want_to_send(True)  # which looks again
        await run.until(lambda: thread.id in run.view.checkpoints)


async def test_a_pause_that_is_over_is_not_in_the_summary(script, project):
    project.pull.add_review("", author="maria", state="APPROVED")
    project.github.inject(faults.rate_limit("secondary-403"), on="Checks")
    async with running(script, agent="none") as run:
        await run.summary(lambda now: now.ci and now.ci.state == "none")
        assert (await run.finish()).warnings == []


async def test_offline_is_no_longer_said_once_the_send_has_stopped(script, github):
    thread = script.thread()
    async with drafted(script, one_review=False) as run:
        github.go_offline()
        await run.decide(thread, "resolve")
        assert "Offline" in await run.held()
        github.is_token_expired = True
        github.go_online()
        await run.until(lambda: not run.view.is_sending)
        assert run.view.hold is None


async def test_a_read_from_before_our_push_does_not_take_the_head_back(script, project):
    thread, gate = script.thread(fix()), project.clone.parent / "go"
    add_hook(project, "pre-push", f"touch {gate}.in; until [ -e {gate} ]; do sleep 0.02; done")
    async with running(script) as run:
        await approve(run, thread)
        run.controller.send(await run.outgoing())
        await run.until(gate.with_suffix(".in").exists)
        with run.session.context.locked("lines"):  # a read stops here, with the old head in hand
            run.controller.ask_to_merge()
            await until_asked(run, project.github, "Review", 1)
            gate.touch()
            await run.until(lambda: run.record(thread).commit)
        await run.until(lambda: not run.view.is_sending)
        assert (run.view.send_news, run.record(thread).state) == (None, "resolved")
