import pytest

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.program import NAME
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.checks import add_check, add_status
from tests.reports.support import report, run


@pytest.fixture
def shop(github, tmp_path, monkeypatch):
    """With no clone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return github.add_repository("acme/shop")


def mine(*more):
    return report("status", "--mine", *more)["pull_requests"]


def test_those_that_wait_come_first_with_the_command_to_run(github, shop):
    waiting = github.add_repository("acme/docs").add_pull_request(1)
    red, quiet = shop.add_pull_request(1), shop.add_pull_request(2)
    shop.add_pull_request(3, author="ana").add_thread("Look")
    shop.add_pull_request(4, state="CLOSED").add_thread("Look")
    waiting.add_thread("Look")
    add_check(red, "test", "FAILURE")
    add_check(quiet, "test", "SUCCESS")

    assert [(r["repository"], r["unanswered"], r["ci"], r["command"]) for r in mine()] == [
        ("acme/docs", 1, "none", f"{NAME} {waiting.url}"),
        ("acme/shop", 0, "failing", f"{NAME} ci {red.url}"),
        ("acme/shop", 0, "passing", None),
    ]
    assert f"`{NAME} {waiting.url}`" in run("status", "--mine").stdout
    assert mine("--repo", "Acme/Docs") == report("status", waiting.url)["pull_requests"]


@pytest.mark.parametrize(("pulls", "requests"), [(50, 2), (51, 4)])
def test_fifty_take_two_requests(github, shop, pulls, requests):
    for number in range(1, pulls + 1):
        shop.add_pull_request(number).add_thread("Look")
    assert [row["unanswered"] for row in mine()] == [1] * pulls
    assert len(github.requests) == requests


def test_fifty_with_fifty_checks_each_are_counted_and_only_failures_listed(github, shop):
    pulls = [shop.add_pull_request(number) for number in range(1, 51)]
    for pull in pulls:
        for number in range(50):
            add_check(pull, f"test {number}", "SUCCESS")
    add_check(pulls[0], "lint", "FAILURE")
    add_check(pulls[1], "test 0", "FAILURE", started_at="2020-01-01T00:00:00Z")
    add_check(pulls[2], "lint", None)
    add_status(pulls[3], "coverage", "PENDING")
    states = [row["ci"] for row in sorted(mine(), key=lambda row: row["number"])]
    assert states == ["failing", "passing", "running", "running", *["passing"] * 46]
    (listing,) = github.requests_about("conclusion")
    assert {n for name, n in listing.variables.items() if name.endswith("number")} == {1, 2}


def test_a_failure_beyond_the_first_hundred_checks_counts(shop):
    pull = shop.add_pull_request(1)
    for number in range(101):
        add_check(pull, f"test {number}", "FAILURE" if number == 100 else "SUCCESS")
    assert mine()[0]["ci"] == "failing"


def test_what_the_token_may_not_read_is_unavailable_and_the_rest_comes(shop):
    add_check(shop.add_pull_request(1), "test", "FAILURE", is_forbidden=True)
    add_check(shop.add_pull_request(2), "test", "SUCCESS")
    shop.add_pull_request(3)
    shop.viewer_permission = "READ"  # or it would be the user's move to merge them
    found = report("status", "--mine")
    assert {row["number"]: row["ci"] for row in found["pull_requests"]} == {
        **{1: "unavailable", 2: "passing", 3: "none"}
    }
    assert "not accessible" in found["warnings"][0]
    assert found["next_steps"] == ["Nothing waits for you, as far as could be read."]


def test_pull_requests_behind_saml_are_not_taken_for_none(github, shop):
    shop.add_pull_request(1)
    github.inject(faults.saml("repository"), on="Mine")
    found = report("status", "--mine")
    assert "SAML" in found["warnings"][0]
    assert found["next_steps"][0].endswith("as far as could be read.")


def test_an_empty_list_a_refused_one_and_a_number_are_each_explained(github, shop):
    assert run("status", "--mine").stdout == "You have no open pull request in github.com.\n"
    github.inject(faults.refuse("pullRequests"), on="Mine")
    with pytest.raises(Problem, match="not accessible"):
        mine()
    with pytest.raises(UsageProblem, match="--mine"):
        mine(42)
