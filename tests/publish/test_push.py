"""The push holds exactly the commits that were shown, however the branches have moved."""

import subprocess

import pytest

from address_review_comments_mock.github import branch
from tests.publish.support import (
    add_hook,
    approve,
    colleague,
    colleague_pushes,
    cut_off_at,
    fixed_in,
    own_reviews,
    pushed_files,
    pushed_subjects,
)
from tests.support.basics import commit, git, new_repository
from tests.support.runs import running
from tests.support.script import fix, propose, replies


@pytest.fixture
def thread(script):
    return script.thread(fix(commit_message="The fix"))


async def test_after_a_colleagues_push_it_is_built_again_on_the_new_head(script, project, thread):
    async with running(script) as run:
        await approve(run, thread)
        shown = await run.outgoing()
        await run.summary(lambda summary: summary.ci)
        colleague_pushes(project, {"theirs.txt": "x"})
        assert "someone has pushed" in await run.send(shown)
        assert project.github.writes == []
        assert await run.send() is None
    assert pushed_subjects(project) == ["Theirs", "The fix"]
    assert replies(thread) == [fixed_in(git(project.clone, "rev-parse", "HEAD"))]


@pytest.mark.parametrize("github_knows", [True, False], ids=["read in time", "only the lease"])
async def test_a_file_that_was_force_pushed_away_stays_away(script, project, thread, github_knows):
    clean = project.remote_head()
    commit(project.clone, {"leak.txt": "secret"}, "Leak")
    project.push()
    async with running(script) as run:
        await approve(run, thread)
        shown = await run.outgoing()
        project.pull.remote = project.remote if github_knows else None
        git(colleague(project), "push", "--force", "origin", f"{clean}:feature")
        assert "someone has pushed" in await run.send(shown)
        project.pull.remote = project.remote
        assert "no longer has" in run.view.run.base.note
        assert await run.send() is None
        advice = str((await run.finish()).warnings)
    assert (pushed_subjects(project), pushed_files(project)) == (["The fix"], ["fix.txt"])
    assert "git rebase" not in advice  # which would put the file back on top


async def test_a_commit_from_another_terminal_is_listed_before_it_goes(script, project, thread):
    async with running(script) as run:
        await approve(run, thread)
        before = await run.outgoing()
        mine = commit(project.clone, {"mine.txt": "x"}, "Mine")
        assert (await run.outgoing()).plan.base.local_commits == ((mine, "Mine"),)
        run.controller.leave_local_commits_out(True)
        assert (await run.outgoing()).tip == before.tip
        run.controller.leave_local_commits_out(False)
        listed = await run.outgoing()
        commit(project.clone, {"unseen.txt": "x"}, "Unseen")
        assert await run.send(listed) is None
        assert "rebase" in str((await run.finish()).warnings)
    assert pushed_subjects(project) == ["Mine", "The fix"]
    assert git(project.clone, "log", "-1", "--format=%s") == "Unseen"


def rebase_onto_main(project):
    git(project.clone, "switch", "main")
    commit(project.clone, {"main.txt": "x"}, "On main")
    git(project.clone, "push")
    git(project.clone, "rebase", "main", "feature")


async def test_after_a_rebase_onto_main_the_way_on_is_named_and_works(script, project, thread):
    async with running(script) as run:
        await approve(run, thread)
        rebase_onto_main(project)
        assert "--force-with-lease" in (await run.outgoing()).plan.base.note
        git(project.clone, "push", "--force-with-lease")
        await run.send()  # it finds the new head, unless a look has done so already
        if not replies(thread):
            assert await run.send() is None
    assert pushed_files(project) == ["fix.txt", "main.txt"]
    assert replies(thread) == [fixed_in(git(project.clone, "rev-parse", "HEAD"))]


async def test_a_rebased_branch_cannot_be_pushed_over_the_fix_unawares(script, project, thread):
    async with running(script) as run:
        await approve(run, thread)
        rebase_onto_main(project)
        assert await run.send() is None
    subprocess.run(["git", "push", "--force-with-lease"], cwd=project.clone, capture_output=True)
    assert pushed_files(project) == ["fix.txt"]


async def test_a_refused_push_posts_nothing(script, project, thread, tmp_path):
    add_hook(project, "pre-push", f"test -e {tmp_path}/allowed || {{ echo not today; exit 1; }}")
    async with running(script) as run:
        await approve(run, thread)
        assert "not today" in await run.send()
        assert (pushed_subjects(project), project.github.writes) == ([], [])
        (tmp_path / "allowed").touch()
        project.pull.remote = None  # GitHub's API still reports the old head
        assert await run.send() is None
    assert replies(thread) == [fixed_in(project.remote_head())]


async def test_a_fix_that_leaves_the_branch_before_the_review_is_not_claimed(
    script, project, thread
):
    head = project.remote_head()
    async with running(script) as run:
        await approve(run, thread)
        await cut_off_at(run, project.github, "SubmitReview", applied=False)
    git(project.remote, "update-ref", "refs/heads/feature", head)
    async with running(script) as run:
        back = await run.checkpoint(thread)
        assert "has left the branch" in str(back.doubts) and own_reviews(project) == ["PENDING"]
        await approve(run, thread)
        assert await run.send() is None
    assert pushed_subjects(project) == ["The fix"]
    assert replies(thread) == [fixed_in(project.remote_head())]


async def test_once_merged_no_branch_is_made_and_the_answer_waits(script, project, thread):
    async with running(script) as run:
        await approve(run, thread)
        shown = await run.outgoing()
        branch.merge(project.pull, delete_branch=True)
        assert "#42 is merged" in await run.send(shown)
        now = await run.outgoing()
        assert not (now.pushes or now.answers) and "#42 is merged" in now.waiting[0].reason
    assert "feature" not in git(project.remote, "branch") and project.github.writes == []


async def test_a_submodules_commit_that_only_we_have_is_not_pushed(script, project, tmp_path):
    git(tmp_path, "config", "--global", "protocol.file.allow", "always")
    git(project.clone, "submodule", "add", new_repository(tmp_path / "lib", {"a": "a"}), "lib")
    git(project.clone, "commit", "-m", "Add lib")
    project.push()
    moves = "git submodule update --init && git -C lib commit --allow-empty -m Inside"
    thread = script.thread([{"run": moves}, propose()])
    async with running(script) as run:
        assert [file.path for file in (await run.decide(thread, "resolve")).files] == ["lib"]
        assert "submodule's remote does not have" in await run.send()
    assert (pushed_subjects(project), project.github.writes) == (["Add lib"], [])
