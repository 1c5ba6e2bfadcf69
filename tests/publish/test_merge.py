"""Merging, running a check again, and editing the description."""

import time

import pytest

from address_review_comments.run.offers import commands_for
from address_review_comments.run.summary import summary_lines
from address_review_comments_mock.github import checks, faults
from address_review_comments_mock.github.state import Rules
from tests.publish.support import colleague_pushes
from tests.support.basics import git
from tests.support.merging import merge, merge_offer
from tests.support.runs import drafted, running
from tests.support.script import propose, replies


def written(project):
    return [write.mutation for write in project.github.writes]


async def test_an_admin_is_offered_nothing_that_a_rule_forbids(project, script):
    repository, pull, thread = project.repository, project.pull, script.thread()
    repository.viewer_permission, repository.auto_merge_allowed = "ADMIN", False
    repository.rules = Rules(approvals=1, linear_history=True, methods=["MERGE", "SQUASH"])
    async with drafted(script) as run:
        assert "a review to request" in await merge_offer(run)
        approval = pull.add_review("", state="APPROVED")
        assert (await merge_offer(run)).doubts == ("1 item to answer", "1 thread still open")
        await run.decide(thread, "resolve")
        assert await merge_offer(run) == "Your move: 1 decision not sent."
        await run.send()
        pull.is_draft = True
        assert await merge_offer(run) == "Your move: still a draft."
        pull.is_draft = False
        offer = await merge_offer(run)
        assert (offer.way, offer.methods, offer.doubts) == ("now", ("squash",), ())
        assert "Nothing was merged" in await merge(run, offer, "merge")
        approval.state = "DISMISSED"
        assert "Nothing was merged" in await merge(run, offer, "squash")
        approval.state = "APPROVED"
        assert await merge(run, offer, "squash") is None
        assert (await run.finish()).merging.line == "Nothing is left to do: it is merged."
    assert written(project).count("mergePullRequest") == 1
    assert git(project.remote, "log", "-1", "--format=%s", "main") == "Add a feature (#42)"


async def test_only_the_head_that_was_shown_is_merged_and_only_once(project, script):
    github = project.github
    async with running(script, watch=True) as run:
        offer = await merge_offer(run)
        github.inject(faults.before(lambda: colleague_pushes(project, {"a": "a"})), on="Merge")
        assert "Head branch was modified" in await merge(run, offer)
        assert "has changed meanwhile" in await merge(run, offer)
        offer = await merge_offer(run)
        assert offer.doubts == ("a push that was not made from here",)
        github.inject(faults.http_error(504), on="Merge")
        assert "may not have arrived" in await merge(run, offer)
        github.inject(faults.http_error(504, applied=True), on="Merge")
        assert await merge(run, offer) is None
    assert [write.body for write in github.writes] == [offer.head]
    assert git(project.remote, "rev-parse", "main^2") == offer.head


@pytest.mark.parametrize(
    ("has_queue", "conclusion", "way", "method", "line"),
    [
        (False, None, "auto", "rebase", "auto-merge is on"),
        (True, None, "auto", None, "auto-merge is on"),
        (True, "SUCCESS", "queue", None, "in the merge queue"),
    ],
)
async def test_where_it_must_wait_auto_merge_or_the_queue_is_offered(
    project, script, has_queue, conclusion, way, method, line
):
    project.repository.rules = Rules(checks=["test"], has_queue=has_queue)
    checks.add_check(project.pull, "test", conclusion)
    async with running(script, watch=True) as run:
        offer = await merge_offer(run)
        assert (offer.way, offer.doubts) == (way, ())
        assert await merge(run, offer, method) is None
        assert line in await merge_offer(run)
    assert (project.pull.state, len(project.github.writes)) == ("OPEN", 1)


async def test_a_failing_check_says_how_the_base_stands_and_is_run_again_once(project, script):
    log = checks.actions_log("pytest", "E   TimeoutError")
    for name in ("test (3.11)", "test (3.12)"):
        checks.add_check(project.pull, name, "FAILURE", log=log, reruns_as="SUCCESS")
    checks.add_check(project.pull, "test (3.12)", "FAILURE", on_base=True)
    project.pull.add_review("", author="maria", state="APPROVED")  # which keeps the run open
    async with running(script, agent="none") as run:
        (item_id,) = await run.until(lambda: run.view.can_rerun)
        assert "also fails on main" in run.record(item_id).item.comments[0].body
        run.controller.rerun(item_id)
        run.controller.rerun(item_id)
        await run.summary(lambda now: now.merging and now.merging.is_ready)
        assert not run.view.records.listed
    assert written(project) == ["rerun-failed-jobs"]


async def test_a_rerun_that_github_lists_late_is_running_until_its_result_comes(project, script):
    checks.add_check(project.pull, "test", "FAILURE", reruns_as="SUCCESS")
    checks.add_check(project.pull, "lint", "FAILURE", workflow=None)
    project.pull.add_review("", author="maria", state="APPROVED")
    unlisted = []

    def list_it_late(request, proceed):
        response = proceed()
        unlisted.append(project.pull.checks.pop())
        return response

    project.github.inject(list_it_late, on="rerun-failed-jobs")
    async with running(script, agent="none") as run:
        (item_id,) = await run.until(lambda: run.view.can_rerun)
        run.controller.rerun(item_id)
        await run.settle()
        assert (run.view.summary.ci.failing, run.view.can_rerun) == (["lint"], set())
        project.pull.checks[1].conclusion = "SUCCESS"
        await run.summary(lambda now: now.ci.state == "running")
        project.pull.checks += unlisted
        await run.summary(lambda now: now.ci.state == "passing")


async def test_in_one_of_githubs_stacks_the_summary_sends_the_user_to_its_page(project, script):
    project.repository.add_stack(project.pull, project.repository.add_pull_request(43))
    async with running(script, watch=True) as run:
        assert "Do that on its page" in await merge_offer(run)
        lines = [line.text for line in summary_lines(await run.summary())]
        assert "Your move: ready to merge. Merge its stack on GitHub's page." in lines
        assert "merge" not in commands_for(run.view, None)


async def test_a_check_that_ends_in_the_middle_of_a_look_leaves_it_ready_to_merge(project, script):
    check = checks.add_check(project.pull, "test", None)
    project.pull.add_review("", author="maria", state="APPROVED")
    async with running(script, agent="none") as run:
        await run.summary(lambda now: now.ci and now.ci.state == "running" and now.merging)

        def end_during_a_slow_request():
            time.sleep(0.1)
            check.conclusion = "SUCCESS"

        project.github.inject(faults.before(end_during_a_slow_request), on="Checks")
        summary = await run.summary(lambda now: now.ci.state == "passing")
        assert summary.merging.is_ready


async def test_a_description_goes_out_with_send_unless_somebody_has_edited_it(project, script):
    pull = project.pull
    pull.body = "Adds it.\r\nUntested."
    thread = script.thread([propose(pull_request_body="Adds it.\nTested.")])
    async with running(script, push_first=True) as run:
        (file,) = (await run.decide(thread, "resolve")).description_files
        assert (file.path, file.added, file.removed) == ("(description)", 1, 1)
        shown = await run.outgoing()
        pull.title, pull.body = "A better title", "Theirs."
        assert "Nothing was sent" in await run.send(shown)
        assert (written(project), pull.body) == ([], "Theirs.")
        assert not (await run.decide(thread, "resolve")).is_preselected
        project.github.inject(faults.http_error(502, applied=True), on="SetDescription")
        assert await run.send() is None
    assert (pull.title, pull.body) == ("A better title", "Adds it.\nTested.")
    assert written(project)[0] == "updatePullRequest" and len(replies(thread)) == 1
