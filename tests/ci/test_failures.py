import pytest

from address_review_comments.ci.excerpt import MOST_BYTES
from address_review_comments.ci.failures import diagnose
from address_review_comments.github.checks import read_checks
from address_review_comments.github.client import GitHub
from address_review_comments.github.hosts import find_token
from address_review_comments.model.review import Repository
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.checks import actions_log, add_check, add_status, annotate
from tests.reports.support import report

SHOP = Repository(host="github.com", owner="acme", name="shop")


@pytest.fixture
def pull(github):
    return github.add_repository("acme/shop").add_pull_request(42, head_ref_oid="a" * 40)


async def read(reader=diagnose):
    async with GitHub("github.com", find_token("github.com")) as client:
        return await reader(client, SHOP, 42)


def fail(pull, name, printed):
    return add_check(pull, name, "FAILURE", log=actions_log("make", printed))


async def test_jobs_are_grouped_by_cause_under_a_key_that_outlasts_a_push(pull):
    for n in (1, 2):
        fail(pull, f"test (3.1{n})", f"Python 3.1{n}\ncart.py:{n}:1: F401 `os` is unused")
    fail(pull, "test (pypy)", "cart.py:1:1: E999 bad syntax")
    causes = (await read()).causes
    assert [[one.check.name for one in jobs] for jobs in causes.values()] == [
        *(["test (3.11)", "test (3.12)"], ["test (pypy)"])
    ]
    first = next(iter(causes.values()))[0]
    assert (first.path, first.line) == ("cart.py", 1)
    assert first.output.startswith("##[group]Run make\nPython 3.11\ncart.py:1:1: F401")

    pull.checks.clear()
    fail(pull, "test (3.13)", "cart.py:30:1: F401 `os` is unused")
    assert list((await read()).causes) == [first.key]


async def test_checks_that_say_nothing_are_told_apart_by_name(pull):
    for name in ("docs", "lint"):
        fail(pull, name, "")
    add_status(pull, "coverage", "FAILURE", description="71% of the diff")
    before = list((await read()).causes)
    pull.checks[-1].description = "80% of the diff"
    assert len(before) == 3 and list((await read()).causes) == before


def test_every_job_of_a_large_matrix_has_the_key_of_its_own_error(pull, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = {10: "cart.py:1:1: F401 `os` is unused", 12: "KeyError: 'price'"}
    for n in range(14):
        fail(pull, f"test ({n})", errors.get(n, "E   assert 41 == 42"))
    failures = report("ci", pull.url)["pull_requests"][0]["failures"]
    keys = [failure["key"] for failure in failures]
    assert [keys.index(key) for key in keys] == [*[0] * 10, 10, 0, 12, 0]
    assert errors[10] in failures[10]["log_lines"]
    assert (failures[11]["log_lines"], failures[11]["log_note"]) == (
        [],
        "It fails as test (0) does.",
    )


async def test_annotations_give_the_place_and_are_not_said_twice(pull):
    check = fail(pull, "lint", "##[error]'x' is not defined\n##[error]Lint found problems")
    annotate(check, "Node.js 16 is deprecated", level="WARNING")
    annotate(check, "Process completed with exit code 1.")
    annotate(check, "Lint found problems")
    annotate(check, "'x' is not defined", "src/a.js", 7)
    (failure,) = (await read()).failures
    assert failure.annotations == ["src/a.js:7: 'x' is not defined"]
    assert (failure.path, failure.line) == ("src/a.js", 7)


async def test_another_apps_check_is_explained_by_its_annotations(pull):
    check = add_check(pull, "scan", "FAILURE", workflow=None, title="1 new alert")
    annotate(check, "SQL built from input", "db.py", 3, level="WARNING")
    (failure,) = (await read()).failures
    assert failure.excerpt.startswith("1 new alert\ndb.py:3: SQL built from input\n")


async def test_annotations_and_log_share_the_limit(pull):
    check = fail(pull, "lint", "\n".join(f"a{n}.py:1:1: E501 {'x' * 200}" for n in range(99)))
    for n in range(50):
        annotate(check, "é" * 1000, f"b{n}.py")
    (failure,) = (await read()).failures
    assert failure.annotations and failure.log_lines
    assert len(failure.excerpt.encode()) <= MOST_BYTES


async def test_refused_annotations_cost_only_themselves(github, pull):
    fail(pull, "test", "E   assert 41 == 42")
    github.inject(faults.refuse("annotations"), on="CheckDetails")
    found = await read()
    assert found.checks.problem is None and "assert 41" in found.failures[0].excerpt


async def test_the_standing_alone_costs_one_point_and_names_its_commit(github, pull):
    fail(pull, "test", "x")
    checks = await read(read_checks)
    assert (checks.state, checks.head_sha) == ("failing", "a" * 40)
    assert [request.cost for request in github.requests] == [1]
