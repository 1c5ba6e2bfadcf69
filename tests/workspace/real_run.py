"""A whole run in a real project, with a check and no `worktree_setup`."""

import os
from unittest import mock

from address_review_comments_mock.github import MockGitHub
from tests.support.basics import git
from tests.support.github import Project as OnGitHub
from tests.support.runs import running
from tests.support.script import Script, propose
from tests.workspace.support import untouched


async def a_run_tells_bad_from_good(project):
    """It stops before the Send, which is meant to move the user's branch. Gives the run's notes."""

    def turn(old, new):
        return [{"replace": project.file, "old": old, "new": new}, propose()]

    with MockGitHub() as github, mock.patch.dict(os.environ, project.env | github.env):
        script = Script(_with_pull_request(project, github))
        # A failed check goes back to the agent once. It mends the first, and not the second.
        thread = script.thread(
            turn(project.old, project.bad),
            turn(project.bad, project.good),
            turn(project.good, project.bad),
            [propose()],
            path=project.file,
        )
        with untouched(project.folder, *project.outside):
            async with running(script, acp=True, jobs=1, check=project.check) as run:
                await _passes_the_good_draft(run, thread, project, script)
                await _catches_the_bad_draft(run, thread, project)
                notes = run.view.run.workspace_notes
                await run.abort()
    return notes


async def _passes_the_good_draft(run, thread, project, script):
    shown = await run.checkpoint(thread)
    assert len(script.prompts) == 2, f"The bad draft did not go back: {shown.check}"
    assert shown.check.has_passed and shown.is_preselected, shown.check
    assert [file.path for file in shown.files] == [project.file], shown.files
    await run.decide(thread, "resolve")
    build = (await run.outgoing()).build
    assert not build.failure and build.check.has_passed, build
    assert project.good in git(project.folder, "show", f"{build.commits[0].id}:{project.file}")


async def _catches_the_bad_draft(run, thread, project):
    assert await run.undo(thread)
    await run.decide(thread, "feedback", "Try another way.")
    shown = await run.checkpoint(thread)
    assert shown.check.has_failed and not shown.is_preselected, shown.check
    if project.has_hook:
        await run.decide(thread, "resolve")
        run.controller.want_to_send(True)
        assert "The commit failed" in (why := await run.comes_back(thread)), why


def _with_pull_request(project, github):
    """Its `origin` is a bare repository beside it, under GitHub's URL."""
    folder, remote = project.folder, project.folder.with_name("remote.git")
    repository, head = github.add_repository("acme/shop"), git(folder, "rev-parse", "HEAD")
    git(folder, "switch", "-c", "feature")
    git(folder, "clone", "--bare", ".", str(remote))
    git(folder, "remote", "add", "origin", f"{repository.url}.git")
    git(folder, "config", f"url.{remote}.insteadOf", f"{repository.url}.git")
    git(folder, "fetch", "origin")
    pull = repository.add_pull_request(42, base_ref_oid=head, head_ref_oid=head, remote=remote)
    return OnGitHub(github, repository, pull, folder, remote)
