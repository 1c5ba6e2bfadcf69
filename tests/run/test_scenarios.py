"""The mock's scenarios, played to their ends. tests/tui/run/test_leading.py takes the tour."""

import os
from contextlib import contextmanager
from functools import partial

import pytest
from pydantic import SecretStr

from address_review_comments.git.runner import Git
from address_review_comments.session import standalone_session
from address_review_comments.settings import load_settings
from address_review_comments_mock.demo import open_demo
from tests.support.agent import ThreadWorker
from tests.support.basics import git
from tests.support.runs import QUICK, driving

TYPICAL = 57


@contextmanager
def in_demo(scenario, tmp_path, monkeypatch):
    with open_demo(tmp_path / "mock", scenario) as demo:
        for name, value in demo.env.items() - os.environ.items():
            monkeypatch.setenv(name, value)
        yield demo


async def play(demo, number):
    """Takes every recommendation, answers every question, and sends. Counts the checkpoints."""
    clone, seen = demo.world.clone, 0
    new_worker = partial(ThreadWorker, demo.folder / "script.json")
    opening = standalone_session(
        *(Git(clone), load_settings(clone, {}), str(number), new_worker),
        SecretStr(demo.github.token),
        pace=QUICK,
    )
    async with opening as session, driving(session) as run:
        while not (view := await run.until(lambda: _if_waiting(run.view))).summary:
            seen, item_id = seen + 1, min(view.needing_user)
            if not (shown := view.checkpoint_of(view.records[item_id])):
                assert view.records[item_id].state == "screening", view.records[item_id].message
                await run.done(run.controller.send_to_agent(item_id))
            elif shown.draft.proposal.question:
                await run.decide(item_id, "feedback", "My answer.")
            else:
                # The stack's pull requests are a few lines each.
                assert all("more than the pull request" in each for each in shown.doubts)
                assert shown.is_preselected or (shown.doubts and number != TYPICAL)
                assert await run.done(run.controller.decide(shown, shown.recommended))
        assert await run.send() is None
        summary = await run.finish()
    assert summary.is_complete and git(clone, "status", "--porcelain") == ""
    return seen, summary


def _if_waiting(view):
    return view if view.needing_user or view.summary else None


@pytest.mark.parametrize(
    ("scenario", "checkpoints", "commits", "answers"),
    [("review", 2, 1, 2), ("typical", 16, 11, 22)],
)
async def test_it_ends_in_one_push_and_one_review(
    tmp_path, monkeypatch, scenario, checkpoints, commits, answers
):
    with in_demo(scenario, tmp_path, monkeypatch) as demo:
        (pull,), remote = demo.world.repository.pull_requests, demo.world.remote
        git(remote, "config", "core.logAllRefUpdates", "true")
        seen, summary = await play(demo, pull.number)
    assert (seen, summary.pushed_commits) == (checkpoints, commits)
    assert len(git(remote, "reflog", pull.head_ref_name).splitlines()) == 1
    (review,) = (each for each in pull.reviews if each.author == "you")
    assert len(review.comments) == answers
    assert git(demo.world.clone, "rev-parse", "HEAD") == pull.head_ref_oid


async def test_the_stack_is_played_from_the_bottom(tmp_path, monkeypatch):
    with in_demo("stack", tmp_path, monkeypatch) as demo:
        pulls = [pull for pull in demo.world.repository.pull_requests if pull.state == "OPEN"]
        summaries = [(await play(demo, pull.number))[1] for pull in pulls]
    assert [bool(summary.pushed_commits) for summary in summaries] == [True] * 3
