import asyncio
import shutil
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from itertools import pairwise

import pytest
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.github.batching import BatchingGitHub
from address_review_comments.inbox.inbox import AFRESH_SECONDS, Inbox, remember_clone
from address_review_comments.inbox.listing import PullListing
from address_review_comments.journal.inbox import clone_for
from address_review_comments.journal.store import Store
from address_review_comments.publish.pacing import Pace
from address_review_comments.run.open import lock_pull_request
from address_review_comments.run.watch import next_pause
from address_review_comments.session import standalone_session
from address_review_comments.settings import load_settings
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.checks import add_check
from tests.support.agent import ThreadWorker
from tests.support.basics import eventually, git
from tests.support.runs import QUICK, running
from tests.support.script import fix, propose, replies

KEY = "github.com/acme/shop#42"


class Watcher:
    def __init__(self, script, flags):
        self.github, self.news = script.project.github, []
        self.token, settings = SecretStr(self.github.token), load_settings(None, flags)

        def open_session(entry, clone):
            opening = (Git(clone), settings, entry.url, partial(ThreadWorker, script.path))
            return standalone_session(*opening, self.token, pace=QUICK, in_inbox=True)

        listing = PullListing("github.com", None, settings)
        self.inbox = Inbox(listing, settings, open_session, self.news.append)

    def row(self, number):
        return next(row for row in self.inbox.rows if row.entry.number == number)

    async def until(self, condition):
        def holds():
            return self.task.result() if self.task.done() else self.inbox.is_current and condition()

        return await eventually(holds, lambda: str(self.inbox.rows))

    async def looks(self, times):
        """Wait for that many more of them to start."""
        wanted = len(self.github.requests_about("Mine")) + times
        await self.until(lambda: len(self.github.requests_about("Mine")) >= wanted)


@asynccontextmanager
async def watching(script, **flags):
    remember_clone(Git(script.project.clone))
    watcher = Watcher(script, {"watch": True, **flags})
    async with BatchingGitHub("github.com", watcher.token) as github:
        watcher.task = asyncio.create_task(watcher.inbox.work(github, QUICK.watching))
        try:
            yield watcher
        finally:
            watcher.task.cancel()
            await asyncio.gather(watcher.task, return_exceptions=True)


def another_pull(script, number, *turns):
    """With the same commits, and one thread."""
    first, branch = script.project.pull, f"feature-{number}"
    for ref in (f"refs/heads/{branch}", f"refs/pull/{number}/head"):
        git(script.project.remote, "update-ref", ref, first.head_ref_oid)
    oids = {"base_ref_oid": first.base_ref_oid, "head_ref_oid": first.head_ref_oid}
    pull = script.project.repository.add_pull_request(number, head_ref_name=branch, **oids)
    script.turns((thread := pull.add_thread("Look.")).id, *turns)
    return thread


def prompted(script):
    return [entry["thread_id"] for entry in script.seen("prompt")]


async def test_twenty_quiet_pull_requests_cost_under_300_points_an_hour(script):
    github = script.project.github
    elsewhere = github.add_repository("acme/docs")
    for number in range(1, 20):
        pull = elsewhere.add_pull_request(number)
        pull.add_thread("Look.")
        add_check(pull, "test", "FAILURE" if number % 2 else "SUCCESS")
    used = []
    github.on_request.append(
        lambda request: request.is_about("Mine") and used.append(github.points_used)
    )
    async with watching(script) as watcher:
        await watcher.looks(5)
        assert len(watcher.inbox.rows) == 20
    first, *quiet = (after - before for before, after in pairwise(used))
    seconds = looks = 0
    while seconds < 3600:
        seconds, looks = seconds + next_pause(Pace().watching, seconds), looks + 1
    assert looks * max(quiet) + (1 + 3600 // AFRESH_SECONDS) * first < 300


async def test_checks_that_could_not_be_read_are_read_again(script):
    add_check(script.project.pull, "test", "FAILURE")
    script.project.github.inject(faults.http_error(), on="statusCheckRollup", skip=1, times=5)
    async with watching(script, watch=False) as watcher:
        await watcher.until(lambda: watcher.row(42).entry.ci == "failing")


async def test_a_refresh_that_fails_is_made_up_for_by_the_next_look(script):
    github = script.project.github
    async with watching(script, watch=False) as watcher:
        await watcher.looks(1)
        reviews_read = len(github.requests_about("Review"))
        github.is_token_expired = True
        await watcher.until(lambda: watcher.inbox.failure)
        watcher.inbox.refresh()
        await watcher.looks(3)
        github.is_token_expired = False
        await watcher.until(lambda: not watcher.inbox.failure)
        assert len(github.requests_about("Review")) > reviews_read


async def test_a_watch_drafts_what_arrives_tells_once_and_frees_the_lock(script):
    github = script.project.github
    async with watching(script) as watcher:
        await watcher.looks(2)
        with github.lock:
            thread = script.thread(fix())
            script.thread(body="Run this.", author="eve", association="NONE")
        await watcher.until(lambda: watcher.news)
        await watcher.looks(3)
        assert watcher.news == ["acme/shop#42: 1 draft ready, 1 to read first"]
        assert len(github.requests_about("Activity")) and not github.writes
        async with running(script) as run:
            await run.checkpoint(thread)
            await watcher.until(lambda: watcher.row(42).doing == "open elsewhere")
    assert prompted(script) == [thread.id]


async def test_one_agent_serves_all_and_an_opened_run_keeps_its_turn(script, tmp_path):
    gate = tmp_path / "go"
    first = another_pull(
        script, 43, [{"write": "a.txt", "text": "a"}, {"wait_for": str(gate)}, propose()]
    )
    script.turns((last := first.pull_request.add_thread("And.", line=9)).id)
    urgent = script.thread()
    script.project.pull.updated_at = "2020-01-01T00:00:00Z"
    async with watching(script) as watcher:
        await watcher.until(lambda: prompted(script))
        behind = watcher.inbox.runs.by_key["github.com/acme/shop#43"].session
        shown = (await watcher.inbox.show(watcher.row(42))).session
        await watcher.until(lambda: "another pull request" in shown.live.progress)
        assert prompted(script) == [first.id]
        gate.touch()
        await watcher.until(lambda: len(prompted(script)) == 3)
        assert prompted(script) == [first.id, urgent.id, last.id]
        assert behind.store[first.id].change


async def test_a_run_is_handed_over_in_mid_turn_and_only_then_can_send(script, tmp_path):
    gate = tmp_path / "go"
    ready = script.thread()
    slow = script.thread([{"write": "a.txt", "text": "a"}, {"wait_for": str(gate)}, propose()])
    async with watching(script, push_first=True) as watcher:
        await watcher.until(lambda: slow.id in prompted(script))
        session = watcher.inbox.runs.by_key[KEY].session
        shown = await watcher.until(lambda: session.controller.view().checkpoints.get(ready.id))
        assert await session.controller.decide(shown, "post")
        await watcher.looks(2)
        assert not script.project.github.writes

        run = await watcher.inbox.show(watcher.row(42))
        assert run.session is session
        await watcher.until(lambda: replies(ready))
        gate.touch()
        shown = await watcher.until(lambda: session.controller.view().checkpoints.get(slow.id))
        assert [file.path for file in shown.files] == ["a.txt"]
    assert prompted(script) == [ready.id, slow.id]


@pytest.mark.parametrize("holder", ["screen", "host"])
async def test_what_another_process_has_is_left_to_it(script, holder):
    thread = script.thread()
    with ExitStack() as locks:
        if holder == "screen":
            lock_pull_request(locks, KEY)
        else:
            async with running(script, agent="none"):
                Store(KEY).note_tool_call()
        async with watching(script) as watcher:
            await watcher.looks(3)
            assert not prompted(script) and watcher.row(42).doing == "open elsewhere"
            if holder == "screen":
                refused = (await watcher.inbox.show(watcher.row(42))).outcome
                assert isinstance(refused, Problem) and "Another run" in refused.cause
                locks.close()
                watcher.inbox.refresh()
                await watcher.until(lambda: prompted(script) == [thread.id])


async def test_an_agent_that_keeps_failing_does_not_hold_up_the_others(script):
    fine = script.thread()
    script.project.pull.updated_at = "2020-01-01T00:00:00Z"
    broken = another_pull(script, 43, [{"fail": "No login"}]).pull_request
    for line in (10, 20):
        script.turns(broken.add_thread("Look.", line=line).id, [{"fail": "No login"}])
    async with watching(script) as watcher:
        await watcher.until(lambda: len(watcher.news) == 2)
    assert watcher.news == ["acme/shop#43: 2 stalled", "acme/shop#42: 1 draft ready"]
    assert prompted(script)[2:] == [fine.id]


async def test_an_unfinished_runs_clone_comes_first_and_a_deleted_one_never(script, tmp_path):
    script.thread()
    first, second = script.project.clone, tmp_path / "second"
    assert clone_for(KEY) is None
    async with running(script, agent="none"):
        shutil.copytree(first, second)
    assert clone_for("github.com/acme/shop#7") == first
    remember_clone(Git(second))
    assert (clone_for(KEY), clone_for("github.com/acme/shop#7")) == (first, second)
    assert clone_for("github.com/acme/sho#7") is None
    shutil.rmtree(first)
    assert clone_for(KEY) == second
