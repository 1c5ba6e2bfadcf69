"""Whole runs beside a checkout that holds the user's work, or is in the middle of something."""

import os
import subprocess
import sys
import venv
from functools import partial

from pydantic import SecretStr

from address_review_comments.git.runner import Git
from address_review_comments.session import standalone_session
from address_review_comments.settings import load_settings
from tests.run.draft.support import (
    LINES,
    changed_lines,
    held,
    on_line,
    outputs,
    paths,
    push_lines,
    pushed,
    reaches,
    status,
    swap,
)
from tests.support.agent import ThreadWorker
from tests.support.basics import commit, git, write
from tests.support.runs import QUICK, driving, running
from tests.support.script import fix, propose


def state_of(clone):
    """The user's files, index, branches, stash and hooks."""
    files = {
        path: path.read_bytes()
        for path in (*clone.glob("*"), *clone.glob(".git/hooks/*"))
        if path.is_file()
    }
    asked = ("status --branch", "diff --cached", "branch -v", "stash list", "worktree list")
    return files, [git(clone, *each.split()) for each in asked]


def thread_on_pull_43(project):
    """The clone is left on its branch, `second`."""
    git(project.clone, "switch", "-c", "second", "main")
    head = commit(project.clone, {"more.txt": "more\n"})
    git(project.clone, "push", "-u", "origin", "second", "second:refs/pull/43/head")
    pull = project.repository.add_pull_request(
        43, head_ref_name="second", head_ref_oid=head, base_ref_oid=project.pull.base_ref_oid
    )
    pull.remote = project.remote
    return pull.add_thread("This too.")


def session_on_43(script):
    clone, token = script.project.clone, SecretStr(script.project.github.token)
    new_worker = partial(ThreadWorker, script.path)
    settings = load_settings(clone, {})
    return standalone_session(Git(clone), settings, "43", new_worker, token, pace=QUICK)


async def test_nothing_that_the_agent_or_the_setup_does_reaches_the_checkout(script, project):
    clone = project.clone
    push_lines(project, **{".gitignore": ".env\n", ".env.example": "KEY=\n"})
    write(clone, {"README.md": "stashed\n"})
    git(clone, "stash")
    write(clone, {"lines.txt": LINES.replace("line 1.", "staged"), ".env": "KEY=mine\n"})
    git(clone, "add", "lines.txt")
    write(clone, {"README.md": "unstaged\n", "notes.txt": "untracked\n"})
    write(clone, {".git/hooks/pre-commit": "#!/bin/sh\n"})
    before = state_of(clone)
    meddle = "cat .env README.md; cp .env.example .env; git stash; git stash pop; git stash clear"
    edit, proposal = swap("line 5.", "five")
    skipped = on_line(script, 5, [{"run": meddle}, edit, {"run": "git commit -am x"}, proposal])
    after = script.thread([{"run": "cat .env"}, propose()])
    setup = 'mkdir -p .git/hooks; ln -sf "$PWD/app.py" .git/hooks/pre-commit'
    async with running(script, worktree_setup=setup) as run:
        assert "Drafts do not see your uncommitted edits to lines.txt." in run.view.run.warnings
        await run.decide(after, "skip")
        assert changed_lines(await run.decide(skipped, "skip")) == ["-line 5.", "+five"]
        summary = await run.finish()
    assert state_of(clone) == before
    assert outputs(script)[0].startswith("KEY=mine\n# Shop\n")
    assert outputs(script)[-1] == "KEY=mine\n"
    kept = summary.threads[0].kept_under
    assert git(clone, "diff", "--numstat", "HEAD", kept) == "1\t1\tlines.txt"


async def test_what_you_save_or_commit_during_a_turn_stays_yours(script, project, tmp_path):
    clone, gate = project.clone, tmp_path / "go"
    approved = on_line(script, 5, [*held(gate), *swap("line 5.", "five")])
    skipped = script.thread(fix())
    async with running(script) as run:
        await reaches(run, gate)
        mine = commit(clone, {"other.txt": "committed\n"}, "Mine")
        write(clone, {"notes.txt": "saved\n", "README.md": "saved\n"})
        await run.until(lambda: run.view.run.base.commit == mine)
        gate.touch()
        assert paths(await run.decide(skipped, "skip")) == ["fix.txt"]
        assert paths(await run.decide(approved, "resolve")) == ["lines.txt"]
        assert run.view.run.base.local_commits == ((mine, "Mine"),)
        assert await run.send() is None
    assert git(project.remote, "rev-parse", "feature^") == mine
    assert git(project.remote, "show", "--format=", "--name-only", "feature") == "lines.txt"
    assert git(clone, "rev-parse", "HEAD") == project.remote_head()
    assert status(project) == " M README.md\n?? notes.txt"


async def test_it_runs_from_a_stopped_rebase_with_no_branch_for_the_pull_request(script, project):
    clone, thread = project.clone, on_line(script, 5, swap("line 5.", "five"))
    git(clone, "switch", "-c", "other", "main")
    commit(clone, {"app.py": "other\n"})
    git(clone, "branch", "-D", "feature")
    stopped = subprocess.run(["git", "rebase", "origin/feature"], cwd=clone, capture_output=True)
    assert b"CONFLICT" in stopped.stdout
    before = state_of(clone)
    async with running(script) as run:
        assert (await run.decide(thread, "resolve")).is_preselected
        assert await run.send() is None
    assert "five" in pushed(project, "lines.txt") and thread.is_resolved
    assert state_of(clone) == before


async def test_two_pull_requests_of_one_clone_run_side_by_side(script, project):
    clone, first = project.clone, on_line(script, 5, fix("first.txt"))
    second = thread_on_pull_43(project)
    script.turns(second.id, [{"run": "echo *.txt"}, *fix("second.txt")])
    write(clone, {"README.md": "one uncommitted line\n"})
    async with running(script) as one:
        await one.decide(first, "resolve")
        async with session_on_43(script) as session, driving(session) as two:
            await two.decide(second, "resolve")
            assert (await one.send(), await two.send()) == (None, None)
    assert outputs(script) == ["more.txt\n"] and first.is_resolved and second.is_resolved
    for branch, file in (("feature", "first.txt"), ("second", "second.txt")):
        assert git(project.remote, "show", "--format=", "--name-only", branch) == file
        assert git(clone, "rev-parse", branch) == git(project.remote, "rev-parse", branch)
    assert status(project) == " M README.md"


async def test_the_check_imports_the_draft_though_the_checkouts_venv_is_active(
    script, project, monkeypatch
):
    push_lines(project, **{".gitignore": ".venv\n__pycache__\n", "src/shop.py": "OK = True\n"})
    folder = project.clone / ".venv"
    venv.create(folder, symlinks=True)
    packages = "lib/python{}.{}/site-packages".format(*sys.version_info)
    write(folder, {f"{packages}/shop.pth": f"{project.clone}/src\n"})
    monkeypatch.setenv("VIRTUAL_ENV", str(folder))
    monkeypatch.setenv("PATH", f"{folder}/bin{os.pathsep}{os.environ['PATH']}")
    thread = script.thread(fix("src/shop.py", "OK = False\n"))
    async with running(script, check="python -c 'import shop; assert shop.OK'") as run:
        shown = await run.checkpoint(thread)
    assert shown.check.has_failed and "AssertionError" in shown.check.output
    assert not shown.is_preselected
