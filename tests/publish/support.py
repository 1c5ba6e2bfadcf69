"""Approving, other people's pushes, hooks, and looks at what has reached GitHub."""

import asyncio

from address_review_comments_mock.github import faults
from tests.support.basics import commit, git, write
from tests.support.runs import REPLY
from tests.support.script import FOOTER, replies


async def approve(run, *threads):
    for thread in threads:
        await run.decide(thread, "resolve")


def fixed_in(commit_id, text="Fixed."):
    return f"{text}\n\nFixed in {commit_id}.{FOOTER}"


def own_reviews(project):
    return [review.state for review in project.pull.reviews if review.author == "me"]


def assert_sent_once(project, threads):
    for thread in threads:
        assert (replies(thread), thread.is_resolved) == ([REPLY], True)
    assert own_reviews(project) == ["COMMENTED"]


def pushed_subjects(project):
    """Of the commits above the pull request's first, oldest first."""
    return git(project.remote, "log", "--reverse", "--format=%s", "main..feature").split("\n")[1:]


def pushed_files(project):
    """Those that the branch did not start with."""
    listed = git(project.remote, "ls-tree", "-r", "--name-only", "feature").split("\n")
    return [name for name in listed if name not in ("app.py", "README.md")]


def colleague(project):
    """Somebody else's clone."""
    folder = project.clone.with_name("colleague")
    if not folder.exists():
        git(folder.parent, "clone", "-b", "feature", project.remote, folder)
    return folder


def colleague_pushes(project, files):
    pushed = commit(colleague(project), files, "Theirs")
    git(colleague(project), "push")
    return pushed


def add_hook(project, name, body):
    hook = project.clone / ".git/hooks" / name
    write(project.clone, {hook: f"#!/bin/sh\n{body}\n"})
    hook.chmod(0o755)


async def cut_off_at(run, github, step, *, applied):
    """Send, and end the run at the moment that GitHub gets that write."""
    loop, shown = asyncio.get_running_loop(), await run.outgoing()

    async def stop():
        run.task.cancel()
        await asyncio.wait([run.task])

    def die(request, proceed):
        asyncio.run_coroutine_threadsafe(stop(), loop).result()
        try:
            return faults.drop_connection(applied=applied)(request, proceed)
        finally:
            loop.call_soon_threadsafe(is_over.set)

    is_over = asyncio.Event()
    github.inject(die, on=step)
    run.controller.send(shown)
    await is_over.wait()
