"""Keeping the run's base up to date, as the pull request's head and the local branch move."""

import asyncio

from address_review_comments.blocking import in_thread
from address_review_comments.git.base import branch_stamp, find_base, rewritten_base
from address_review_comments.git.history import is_in
from address_review_comments.git.push import remote_head
from address_review_comments.git.runner import Git
from address_review_comments.model import run_events
from address_review_comments.model.change import Base
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.text import count

_LOOK_SECONDS = 0.5


def true_head(git: Git, run: Run, reported: str) -> str:
    """Just after a push, GitHub's API may still report the head from before it."""
    was_head = reported in run.earlier_heads or is_in(git, reported, run.base.head)
    is_behind = reported != run.base.head and was_head
    return (is_behind and remote_head(git, run)) or reported


def base_on(git: Git, run: Run, head: str) -> Base:
    earlier = run_events.heads_so_far(run)
    base = find_base(git, run.pull_request, run.branch, head, earlier)
    if base.is_rewritten and run.sends_rewritten_branch:
        return rewritten_base(git, run.pull_request, run.branch, head)
    if base.local_commits and run.leaves_local_commits_out:
        commits = count(len(base.local_commits), "commit")
        return Base(head, head, note=f"You have left {commits} of your branch {run.branch} out.")
    return base


def move_base(context: Context, head: str | None = None) -> None:
    """Look at the local branch again. `head` is the pull request's, if that has moved."""
    with context.locked("base"):
        run = context.store.run
        if (base := base_on(context.git, run, head or run.base.head)) != run.base:
            context.store.apply_to_run(run_events.BaseMoved(base))


async def follow_local_branch(context: Context) -> None:
    seen: object = None
    while True:
        if (now := branch_stamp(context.git, context.store.run.branch)) != seen:
            seen = now
            await in_thread(move_base, context)
        await asyncio.sleep(_LOOK_SECONDS)
