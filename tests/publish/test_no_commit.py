"""`--no-commit`: a patch in the checkout, and answers that wait until the head holds it."""

import pytest

from address_review_comments.errors import UsageProblem
from address_review_comments.settings import load_settings
from tests.publish.support import approve, pushed_subjects
from tests.support.basics import commit, git, write
from tests.support.runs import REPLY, running
from tests.support.script import fix, replies


async def test_it_is_written_whole_and_its_answer_waits_for_the_users_push(script, project):
    plain = script.thread(path="README.md")
    first, second = script.thread(fix("a.txt")), script.thread(fix("b.txt"))
    async with running(script, no_commit=True) as run:
        await approve(run, plain, first, second)
        write(project.clone, {"b.txt": "mine\n"})
        assert "Nothing was written" in await run.send()
        assert git(project.clone, "status", "--porcelain") == "?? b.txt"
        (project.clone / "b.txt").unlink()
        assert await run.send() is None
        shown = await run.outgoing()
        assert (len(shown.waiting), shown.has_code, shown.answers) == (2, False, ())
    assert git(project.clone, "status", "--porcelain") == "?? a.txt\n?? b.txt"
    assert (replies(plain), replies(first), pushed_subjects(project)) == ([REPLY], [], [])
    commit(project.clone, {"a.txt": "fixed\n", "b.txt": "fixed\n", "more.txt": "x"})
    project.push()
    async with running(script, no_commit=True) as run:
        await run.until(lambda: run.record(second).commit)
        assert await run.send() is None
    assert [(replies(each), each.is_resolved) for each in (first, second)] == [([REPLY], True)] * 2


async def test_the_user_is_asked_if_it_cannot_be_told(script, project):
    thread = script.thread(fix())
    async with running(script, no_commit=True, watch=True) as run:
        await approve(run, thread)
        assert await run.send() is None
        head = commit(project.clone, {"fix.txt": "fixed, my way\n"})
        assert not (await run.outgoing()).answers
        git(project.clone, "push")
        await run.until(lambda: run.view.run.base.head == head)
        (waiting,) = (await run.outgoing()).waiting
        assert waiting.is_for_user_to_say and replies(thread) == []
        assert await run.done(run.controller.confirm_patch([thread.id], head))
        assert await run.send() is None
    assert (replies(thread), project.remote_head()) == ([REPLY], head)


@pytest.mark.parametrize("commits", ["each", " One"])
def test_it_does_not_go_with_a_way_to_commit(commits):
    with pytest.raises(UsageProblem, match="--no-commit makes none"):
        load_settings(None, {"no_commit": True, "commits": commits})


async def test_a_branch_that_is_not_checked_out_is_told_before_the_send(script, project):
    thread = script.thread(fix())
    git(project.clone, "switch", "main")
    async with running(script, no_commit=True) as run:
        await run.decide(thread, "resolve")
        assert "feature is not checked out" in (await run.outgoing()).build.failure
        git(project.clone, "switch", "feature")
        assert await run.send() is None
        assert (await run.finish()).threads[0].kept_under is None
    assert (project.clone / "fix.txt").exists()
