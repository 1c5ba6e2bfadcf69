"""Bringing the base branch in, and pushes that rewrite the branch."""

import pytest

from address_review_comments.errors import NothingToDo
from tests.publish.support import approve, colleague, colleague_pushes
from tests.support.basics import commit, git, require_git
from tests.support.host import hosted
from tests.support.merging import RESOLVE, RESOLVED, UPDATE, main_moves
from tests.support.runs import running
from tests.support.script import fix, propose


@pytest.fixture
def project(project):
    project.pull.remote = project.remote
    return project


def remote(project, *arguments):
    return git(project.remote, *arguments)


async def arrives(run):
    await run.until(lambda: UPDATE in run.view.records.by_id)


async def test_a_conflict_is_resolved_beneath_the_other_drafts_and_goes_out_as_a_merge(
    project, script
):
    thread, head, tip = script.thread(fix()), project.remote_head(), main_moves(project)
    script.turns(UPDATE, RESOLVE)
    async with running(script, check="test -f new.txt") as run:
        shown = await run.checkpoint(UPDATE)
        (file,) = shown.files
        removed = [line.text.strip() for line in file.lines if line.kind == "removed"]
        assert {"return sum(prices)", "return 0", "return max(prices)"} < {*removed}
        assert shown.is_preselected and shown.check.has_passed
        await run.decide(UPDATE, "resolve")
        assert [each.path for each in (await run.decide(thread, "resolve")).files] == ["fix.txt"]
        assert await run.send() is None
        summary = await run.summary(lambda now: now.merging and now.merging.is_ready)
    assert [each.outcome for each in summary.threads] == ["resolved", "resolved"]
    assert remote(project, "log", "-1", "--format=%P %s", "feature~") == (
        f"{head} {tip} Merge branch 'main' into feature"
    )
    assert (project.clone / "app.py").read_text() == RESOLVED
    assert len(script.prompts) == 2 and "Merge conflict in app.py" in script.prompts[0]


async def test_with_no_conflict_only_the_key_asks_and_no_agent_is_needed(project, script):
    main_moves(project, {"one.txt": "1\n"})
    with pytest.raises(NothingToDo):
        async with running(script):
            pass
    async with running(script, watch=True, agent="none") as run:
        tip = main_moves(project, {"two.txt": "2\n"})
        run.controller.update()
        await arrives(run)
        assert (await run.decide(UPDATE, "resolve")).files == []
        theirs = colleague_pushes(project, {"theirs.txt": "theirs\n"})
        await run.until(lambda: run.view.run.base.head == theirs)
        assert await run.send() is None
        assert remote(project, "log", "-1", "--format=%P", "feature") == f"{theirs} {tip}"
        files = remote(project, "ls-tree", "--name-only", "feature").split()
        assert {"one.txt", "two.txt", "theirs.txt"} < {*files}
        assert "has all of main" in await run.done(run.controller.update())
        project.github.is_token_expired = True
        assert "was not checked" in await run.done(run.controller.update())
        assert run.record(UPDATE).state == "resolved"


async def test_markers_that_are_left_cannot_be_approved_and_a_new_head_is_merged_anew(
    project, script
):
    main_moves(project)
    beside = [{"append": "app.py", "text": "#\n"}, propose("")]
    script.turns(UPDATE, [propose("")], beside, RESOLVE, RESOLVE)
    async with running(script) as run:
        for _ in range(2):
            shown = await run.decide(UPDATE, "feedback", "Resolve it.")
            assert "markers are still in app.py" in shown.objection_to("resolve")
            assert not (shown.is_preselected or shown.doubts)  # it is said once
        assert (await run.decide(UPDATE, "resolve")).is_preselected
        shown = await run.outgoing()
        theirs = colleague_pushes(project, {"app.py": "def total(prices):\n    return -1\n"})
        assert "Nothing was sent" in await run.send(shown)
        (file,) = (await run.checkpoint(UPDATE)).files
        assert "    return -1" in [line.text for line in file.lines]
    assert project.remote_head() == theirs


async def test_a_hosts_agent_resolves_a_conflict_in_its_workspace(project, script):
    main_moves(project)
    script.turns(UPDATE, RESOLVE)
    async with hosted(script) as run:
        await run.decide(UPDATE, "resolve")
        assert await run.send() is None
    assert remote(project, "show", "feature:app.py") == RESOLVED.strip()


async def test_in_a_stack_it_is_asked_for_once_the_one_below_has_changed(project, script):
    below = project.repository.add_pull_request(41, head_ref_name="main", base_ref_name="trunk")
    project.repository.add_stack(below, project.pull)
    main_moves(project, {"one.txt": "1\n"})
    async with running(script) as run:
        assert "below this one" in (await run.checkpoint(UPDATE)).record.item.comments[0].body


async def test_a_rebase_is_pushed_only_on_its_own_confirmation_and_keeps_the_old_head(
    project, script
):
    head, tip = project.remote_head(), main_moves(project)
    script.turns(UPDATE, RESOLVE)
    async with running(script, update="rebase") as run:
        await run.decide(UPDATE, "resolve")
        shown = await run.outgoing()
        assert [each.id for each in shown.build.leaving] == [head]
        await run.send(shown)
        assert project.remote_head() == head
        assert await run.send(shown, may_force=True) is None
        summary = await run.finish()
    assert remote(project, "log", "--format=%s", f"{tip}..feature") == "Add a feature"
    assert remote(project, "show", "feature:app.py") == RESOLVED.strip()
    assert git(project.clone, "rev-parse", summary.notes[-1].split()[-1]) == head
    assert "git reset --keep" in " ".join(summary.warnings)


async def test_a_rewritten_branch_goes_out_unless_it_would_drop_somebody_elses_work(
    project, script
):
    git(project.clone, "commit", "--amend", "-m", "Add a better feature")
    commit(project.clone, {"mine.txt": "mine\n"}, "Mine")
    async with running(script, watch=True) as run:
        assert not (await run.outgoing()).pushes
        run.controller.send_rewritten_branch(True)
        shown = await run.outgoing()
        theirs = colleague_pushes(project, {"theirs.txt": "theirs\n"})
        assert "someone has pushed" in await run.send(shown, may_force=True)
        assert f"not yours to drop: {theirs[:7]} Theirs" in (await run.outgoing()).build.failure
        git(project.clone, "cherry-pick", theirs)
        assert await run.send(may_force=True) is None
    assert git(project.clone, "rev-parse", "HEAD", "origin/feature").split() == (
        [project.remote_head()] * 2
    )


@pytest.mark.parametrize("update", ["merge", "rebase"])
async def test_conflicts_with_no_markers_are_named_and_go_out_as_resolved(project, script, update):
    require_git(2, 38)
    commit(project.clone, {"logo.png": b"\0ours"}, "Add a logo")
    project.push()
    main_moves(project, {"logo.png": b"\0theirs"})
    git(maintainer := project.clone.with_name("maintainer"), "rm", "app.py")
    main_moves(project, {"README.md": "# New\n"})
    script.turns(UPDATE, [{"delete": "app.py"}, propose("")])
    threads = script.thread(fix("a.txt")), script.thread(fix("b.txt"))
    async with running(script, update=update, commits="one") as run:
        shown = await run.decide(UPDATE, "resolve")
        assert shown.doubts == ("The conflict in logo.png is as git left it.",)
        assert "app.py deleted in main" in " ".join(shown.notices)
        await approve(run, *threads)
        assert await run.send(may_force=True) is None
    git(maintainer, "fetch")
    assert git(maintainer, "diff", "--name-status", "main", "origin/feature").split() == (
        ["A", "a.txt", "A", "b.txt", "M", "logo.png"]
    )


async def test_an_update_is_made_anew_once_an_earlier_merge_has_left_the_branch(project, script):
    head = project.remote_head()
    main_moves(project, {"one.txt": "1\n"})
    git(colleague(project), "merge", "origin/main")
    git(colleague(project), "push")
    main_moves(project, {"two.txt": "2\n"})
    async with running(script, watch=True) as run:
        run.controller.update()
        await arrives(run)
        await run.decide(UPDATE, "resolve")
        git(colleague(project), "push", "--force", "origin", f"{head}:feature")
        await run.decide(UPDATE, "resolve")
        assert await run.send() is None
    assert remote(project, "diff", "--name-only", "main", "feature") == "app.py"
