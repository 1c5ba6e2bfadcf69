import asyncio

import pytest

from address_review_comments.journal.store import Store
from address_review_comments.model import events
from address_review_comments.model.record import Decision, Draft, Proposal
from address_review_comments.model.run import run_key
from address_review_comments.reports.reading import read_work
from address_review_comments.reports.scope import Request, open_scope
from tests.reports.support import report


@pytest.fixture
def pull(github, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return github.add_repository("acme/shop").add_pull_request(42)


def settle(pull, folder, *happened):
    async def read():
        async with open_scope(Request(folder, [pull.url])) as scope:
            return await read_work(scope.github, scope.repository, 42, scope.settings)

    reading = asyncio.run(read())
    (item,) = reading.waiting
    store = Store(run_key(reading.review.repository, 42))
    store.apply(item.id, events.Arrived(item, 0), *happened)


def skip(pull, folder):
    settle(pull, folder, events.Decided(Decision("skip")))


def unanswered(*arguments):
    return report("status", *arguments)["pull_requests"][0]["unanswered"]


def test_a_skipped_thread_does_not_wait_until_its_reviewer_writes_again(pull, tmp_path):
    thread = pull.add_thread("This leaks.")
    skip(pull, tmp_path)
    assert unanswered(pull.url) == unanswered("--mine") == 0
    found = report("triage", pull.url)
    assert found["items"] == [] and "1 item that you skipped" in found["next_steps"][-1]
    (item,) = report("triage", pull.url, "--all")["items"]
    assert (item["set_aside"], item["suggested_action"]) == ("skipped", "none")

    thread.add_comment("It still leaks.")
    assert unanswered(pull.url) == 1


def test_a_skipped_comment_waits_again_once_its_writer_edits_it(pull, tmp_path):
    comment = pull.add_comment("Please add a test.")
    skip(pull, tmp_path)
    assert unanswered(pull.url) == 0
    comment.edit("Please add a test, and the docs.")
    assert unanswered(pull.url) == 1


def test_an_item_that_is_done_with_nothing_posted_is_not_called_skipped(pull, tmp_path):
    pull.add_comment("Please add a test.")
    silent = events.Drafted(Draft(Proposal("", "", "resolve", ""), None))
    settle(pull, tmp_path, silent, events.Decided(Decision("resolve")), events.Resolved())
    assert unanswered(pull.url) == 0 and "skipped" not in str(report("status", pull.url))
    assert "skipped" not in str(report("triage", pull.url, "--all")["items"])
