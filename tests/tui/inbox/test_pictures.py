import pytest

from address_review_comments.tui.inbox.flow import Mine
from address_review_comments.tui.run.app import RunApp
from address_review_comments_mock.github.checks import add_check
from address_review_comments_mock.github.state import Rules
from tests.support.person import Person
from tests.support.runs import drafted


@pytest.mark.parametrize(("size", "theme"), [((80, 24), "dark"), ((160, 45), "light")])
def test_the_inbox_looks_right(script, snap_compare, monkeypatch, tmp_path, size, theme):
    project = script.project
    monkeypatch.setenv("HOME", str(tmp_path))  # so that the clone is ~/shop
    shop, docs = project.repository, project.github.add_repository("acme/docs")
    shop.rules = Rules(approvals=1, checks=["test"])
    project.pull.add_review("", author="maria", state="CHANGES_REQUESTED")
    script.thread(), script.thread()
    titles = ["Print amounts on receipts", "Retry payments", "Ship free from 50.00", "Round tax"]
    ready, running, red, unseen = (shop.add_pull_request(title=title) for title in titles)
    for pull, conclusion in ((ready, "SUCCESS"), (running, None), (red, "FAILURE")):
        pull.add_review("", author="maria", state="APPROVED")
        add_check(pull, "test", conclusion)
    unseen.requested_reviewers.append("maria")
    long = "Explain discount codes, how they combine, and what happens to them after a refund"
    docs.add_pull_request(7, title=long).add_thread("Look.")
    for pull in (*shop.pull_requests, *docs.pull_requests):
        pull.updated_at = "2026-01-05T10:00:00Z"

    async def draft_and_look(pilot):
        person = Person(pilot)
        async with drafted(script):
            pass
        await person.sees("6 open pull requests")
        await person.press("r")
        await person.sees("2 drafts ready")
        await person.until(lambda: "elsewhere" not in person.text)

    app = RunApp(Mine(project.clone, {"agent": "none", "theme": theme}))
    assert snap_compare(app, terminal_size=size, run_before=draft_and_look)
