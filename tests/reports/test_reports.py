import os
import time
from types import SimpleNamespace

import pytest

from address_review_comments.errors import Problem
from address_review_comments.footer import add_footer
from address_review_comments.program import NAME
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.checks import actions_log, add_check, add_status
from address_review_comments_mock.github.exchange import Refusal
from address_review_comments_mock.github.state import timestamp
from address_review_comments_mock.github.timeline import add_event, merge
from tests.reports.support import report, run
from tests.support.basics import commit, git

REPORTS = ["status", "triage", "ci", "activity", "descriptions"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """Reports only read it, so one serves every test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        folder = tmp_path_factory.mktemp("shop")
        git(folder, "init", "--initial-branch=feature")
        git(folder, "remote", "add", "origin", "https://github.com/acme/shop.git")
        git(folder, "-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-mA")
        return folder, git(folder, "rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def project(github, clone, monkeypatch):
    folder, head = clone
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "80")
    repository = github.add_repository("acme/shop")
    pull = repository.add_pull_request(42, head_ref_oid=head)
    return SimpleNamespace(github=github, repository=repository, pull=pull)


def minutes_ago(minutes):
    return timestamp(time.time() - 60 * minutes)


def stack_up(project, size):
    pulls = [project.pull]
    for number in range(43, 42 + size):
        names = {"base_ref_name": pulls[-1].head_ref_name, "head_ref_name": f"part-{number}"}
        pulls.append(project.repository.add_pull_request(number, **names))
    return pulls


def test_status_counts_each_pull_request_of_the_current_stack(project):
    bottom, top = stack_up(project, 2)
    bottom.review_decision, top.is_draft = "CHANGES_REQUESTED", True
    for body in ("🔴 Crash", "nit: a", "nit: b"):
        bottom.add_thread(body)
    bottom.add_thread("Old", is_resolved=True)
    bottom.add_thread("Why?").add_comment(add_footer("Because.", "pi", "me"), author="me")
    add_check(bottom, "test", "FAILURE")

    first, second = report("status")["pull_requests"]
    line = "Your move: 3 items to answer, changes requested, a failing check."
    assert first.pop("merging")["line"] == line
    assert first == {
        **{"number": 42, "title": bottom.title, "url": bottom.url, "state": "open"},
        **{"review_decision": "changes_requested", "ci": "failing", "unanswered": 3},
        "by_severity": {"bug": 1, "flagged": 0, "unrated": 0, "warning": 0, "info": 2},
        **{"awaiting_reviewer": 1, "resolved": 1, "repository": "acme/shop", "obstacles": []},
        "command": f"{NAME} {bottom.url}",
    }
    assert [second[key] for key in ("state", "unanswered", "ci", "review_decision")] == [
        *("draft", 0, "none", "none")
    ]
    assert [row["number"] for row in report("status", top.url, "#43")["pull_requests"]] == [43]


def test_triage_ranks_across_the_stack_and_all_adds_what_is_done(project):
    bottom, top = stack_up(project, 2)
    nit, old = bottom.add_thread("nit: name"), bottom.add_thread("🔴 Old", is_resolved=True)
    question = bottom.add_review("Is there a migration?")
    crash = top.add_thread("🔴 Crash", path="cart.py", line=9, start_line=7, author="ana")

    items = report("triage")["items"]
    assert [(item["id"], item["suggested_action"], item["has_thread"]) for item in items] == [
        *((crash.id, "fix", True), (question.id, "reply", False), (nit.id, "acknowledge", True))
    ]
    told = {"pull_request": 43, "path": "cart.py", "line": 9, "author": "ana", "severity": "bug"}
    assert items[0] | told | {"url": crash.comments[0].url, "body": "🔴 Crash"} == items[0]
    last = report("triage", "--all")["items"][-1]
    assert (last["id"], last["state"], last["suggested_action"]) == (old.id, "resolved", "none")


def test_what_is_for_information_is_counted_apart_and_listed_with_all(project):
    thanks = project.pull.add_review("Seems fine by me, thanks.", state="APPROVED")
    for command in ("status", "triage"):
        assert "Not counted: 1 item for information" in run(command, 42).stdout
    assert report("status", 42)["pull_requests"][0]["unanswered"] == 0
    assert report("triage", 42)["items"] == []
    (item,) = report("triage", 42, "--all")["items"]
    told = {"state": "answered", "suggested_action": "none", "set_aside": "information"}
    assert item | told | {"id": thanks.id} == item


def test_a_thread_shows_its_newest_comment_and_the_action_follows_it(project):
    thread = project.pull.add_thread("Rename this.", author="ana")
    thread.add_comment(add_footer("Done.", "pi", "me"), author="me")
    thread.add_comment("Why not `amount`?", author="ana")
    (item,) = report("triage", 42)["items"]
    assert (item["suggested_action"], item["newest_reply"]["body"]) == (
        "reply",
        "Why not `amount`?",
    )
    shown = run("triage", 42).stdout
    assert "Rename this." in shown and "↳ ana: Why not" in shown


def test_an_objection_is_found_at_the_end_of_a_long_resolved_thread(project):
    thread = project.pull.add_thread("Lock it.", author="ana", is_resolved=True)
    for number in range(100):
        thread.add_comment(f"More {number}", author="ana")
    thread.add_comment(add_footer("Done.", "pi", "me"), author="me")
    thread.add_comment("It still crashes.", author="ana")
    (item,) = report("triage", 42)["items"]
    assert item["newest_reply"]["body"] == "It still crashes."


def test_status_says_what_keeps_a_fix_from_landing(project):
    bottom, top = stack_up(project, 2)
    merge(bottom, minutes_ago(5))
    top.has_auto_merge = True
    rows = report("status", 42, 43)["pull_requests"]
    assert [[one["blocks"] for one in row["obstacles"]] for row in rows] == [["push"], ["resolve"]]
    shown = run("status", 42, 43).stdout
    assert "Auto-merge is on" in shown and "#42 is merged" not in shown
    bottom.add_thread("This leaks.")
    assert "#42 is merged" in run("status", 42).stdout


def test_a_batch_still_reads_every_page_of_each_pull_request(project):
    for pull, threads in zip(stack_up(project, 3), (130, 1, 105), strict=True):
        for number in range(threads):
            pull.add_thread(f"Point {number}")
    project.github.inject(faults.time_out_pages_over(50), on="Review", times=None)
    assert [row["unanswered"] for row in report("status")["pull_requests"]] == [130, 1, 105]


def test_a_batch_that_times_out_is_split_and_not_sent_again(project):
    for pull in stack_up(project, 10):
        pull.add_thread("Look")
    sizes = []

    def time_out_over_five(request, proceed):
        sizes.append(sum(name.endswith("number") for name in request.variables))
        return faults.http_error(504)(request, proceed) if sizes[-1] > 5 else proceed()

    project.github.inject(time_out_over_five, on="Review", times=None)
    assert [row["unanswered"] for row in report("status")["pull_requests"]] == [1] * 10
    assert sizes == [10, 5, 5]


@pytest.mark.parametrize("is_native", [True, False], ids=["native", "chain"])
@pytest.mark.parametrize("command", REPORTS)
def test_a_stack_of_ten_takes_the_requests_of_one(project, command, is_native):
    run(command)
    for_one = len(project.github.requests)
    pulls = stack_up(project, 10)
    if is_native:
        project.repository.add_stack(*pulls)
    for pull in pulls:
        pull.add_thread("Look")
        add_event(pull, "PullRequestCommit", "Start")

    assert "#51" in run(command).stdout
    assert len(project.github.requests) == 2 * for_one
    assert project.github.writes == []


def test_ci_names_job_step_and_cause_and_forgets_superseded_runs(project):
    pull, steps = project.pull, {"Install": "SUCCESS", "Run pytest": "FAILURE"}
    add_check(
        pull, "test", "FAILURE", steps=steps, log=actions_log("pytest", "E   assert “a” == 2")
    )
    add_check(pull, "test", "SUCCESS", event="push")
    add_check(pull, "lint", "FAILURE", started_at=minutes_ago(9))
    add_check(pull, "lint", "SUCCESS")
    add_check(pull, "docs", "FAILURE")
    add_check(pull, "docs", None, started_at=None)
    add_check(pull, "deploy", "CANCELLED")
    add_check(pull, "old", "TIMED_OUT")
    add_status(pull, "coverage", "FAILURE", description="71% of the diff")

    (row,) = report("ci")["pull_requests"]
    test, old, coverage = row["failures"]
    assert (row["running"], row["cancelled"], row["passed"]) == (["docs"], ["deploy"], 2)
    assert (test["workflow"], test["name"], test["failed_steps"]) == ("CI", "test", ["Run pytest"])
    assert test["log_lines"] == ["E   assert “a” == 2", "Process completed with exit code 1."]
    assert "expired" in old["log_note"]
    assert (coverage["summary"], coverage["log_lines"]) == ("71% of the diff", [])


def test_one_failure_in_six_jobs_is_printed_once_and_listed_six_times_in_json(project):
    for n in range(6):
        printed = f"--- FAIL: TestTotal (0.0{n}s)\n    cart_test.go:6: got 41, want 42"
        add_check(project.pull, f"test ({n})", "FAILURE", log=actions_log("go test", printed))
    shown = run("ci").stdout
    assert shown.count("got 41, want 42") == 1
    assert all(f"test ({n})" in shown for n in range(6))
    failures = report("ci")["pull_requests"][0]["failures"]
    assert [(one["path"], one["line"], len(one["log_lines"])) for one in failures] == [
        ("cart_test.go", 6, 3)
    ] * 6


def test_checks_that_the_token_may_not_read_are_unavailable_and_the_rest_comes(project):
    project.pull.add_thread("Look")
    add_check(project.pull, "test", "FAILURE", is_forbidden=True)
    add_status(project.pull, "coverage", "SUCCESS")

    (row,) = report("status")["pull_requests"]
    assert (row["ci"], row["unanswered"]) == ("unavailable", 1)
    assert report("activity")["settled"] is None
    shown = run("ci")
    assert "unavailable" in shown.stdout
    assert "Resource not accessible" in shown.stderr


def test_a_refused_log_or_decision_costs_only_itself(project):
    add_check(project.pull, "test", "FAILURE", log="x")
    project.github.inject(faults.http_error(403), on="/logs")
    project.github.inject(faults.refuse("reviewDecision"), on="Decision")
    assert "unavailable" in report("ci")["pull_requests"][0]["failures"][0]["log_note"]
    (row,) = report("status")["pull_requests"]
    assert (row["review_decision"], row["ci"]) == ("unavailable", "failing")


def test_an_unreadable_review_is_never_reported_as_nothing_to_do(project):
    project.pull.add_thread("Look")
    project.github.inject(faults.refuse("reviewThreads"), on="Review", times=None)
    assert report("status")["pull_requests"][0]["unanswered"] is None
    with pytest.raises(Problem, match="not accessible"):
        run("triage")


def test_one_unreadable_pull_request_does_not_hold_back_its_batch(project):
    bottom, top = stack_up(project, 2)
    bottom.comments.append(Refusal("FORBIDDEN", "Resource not accessible by integration"))
    thread = top.add_thread("Look")
    project.github.inject(faults.delay(0.2), on="Stack", skip=1)  # still in flight at the refusal
    found = report("triage")
    assert [item["id"] for item in found["items"]] == [thread.id]
    assert found["warnings"][0].startswith("The review of #42: unavailable.")


@pytest.mark.parametrize("command", ["status", "triage", "descriptions"])
def test_one_wrong_number_among_several_is_named(command):
    with pytest.raises(Problem, match="99"):
        run(command, 42, 99)


@pytest.mark.parametrize("command", [*REPORTS, "late"])
def test_a_rate_limit_is_an_error_not_an_empty_result(project, command):
    project.github.inject(faults.rate_limit("primary", 3000), times=None)
    with pytest.raises(Problem, match="rate limit"):
        run(command, *[42] * (command != "late"))


def test_naming_the_repository_needs_no_clone(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert report("status", 42, "--repo", "acme/shop") == report("status", project.pull.url)
    with pytest.raises(Problem, match="several repositories"):
        run("status", project.pull.url, "--repo", "acme/other")


def test_activity_lists_the_stacks_events_in_order(project):
    bottom, top = stack_up(project, 2)
    add_event(bottom, "PullRequestCommit", "Start", created_at=minutes_ago(90))
    add_event(bottom, "PullRequestCommit", "Finish", created_at=minutes_ago(89))
    add_event(top, "LabeledEvent", "api", created_at=minutes_ago(80))
    bottom.add_review("", author="ana", state="APPROVED", created_at=minutes_ago(70))
    add_event(top, "HeadRefForcePushedEvent", created_at=minutes_ago(60))
    top.start_pending_review()
    merge(bottom, minutes_ago(1))

    found = report("activity")
    assert [(one["pull_request"], one["kind"], one["detail"]) for one in found["events"]] == [
        (42, "push", "Finish (and 1 commit before)"),
        (43, "labeled", "api"),
        (42, "review", "approved"),
        (43, "force_push", ""),
        (42, "merged", ""),
    ]
    assert found["settled"] is True


@pytest.mark.parametrize(
    ("stir", "reason"),
    [
        (lambda pull: add_check(pull, "test", None), "1 check still running"),
        (lambda pull: add_event(pull, "PullRequestCommit", "Fix"), "me pushed to #42"),
        (lambda pull: pull.requested_reviewers.append("copilot[bot]"), "review by copilot"),
        (lambda pull: setattr(pull.comments[0], "last_edited_at", minutes_ago(2)), "rabbit wrote"),
    ],
)
def test_it_has_not_settled_while_a_bot_or_a_check_is_at_work(project, stir, reason):
    project.pull.add_comment("Walkthrough", author="rabbit[bot]", created_at=minutes_ago(60))
    project.pull.add_comment("A person, just now")
    project.pull.requested_reviewers.append("ana")
    assert report("activity", 42)["settled"] is True
    stir(project.pull)
    found = report("activity", 42)
    assert found["settled"] is False
    assert reason in found["next_steps"][0]


def test_an_old_commit_that_has_just_been_pushed_is_listed_and_is_not_settled(
    project, clone, tmp_path, monkeypatch
):
    git(tmp_path, "clone", clone[0], "theirs")
    git(tmp_path, "clone", "--bare", clone[0], "shop.git")
    project.pull.remote = tmp_path / "shop.git"
    monkeypatch.setenv("GIT_COMMITTER_DATE", minutes_ago(90))
    commit(tmp_path / "theirs", {"a.txt": "a"}, "Made long ago")
    git(tmp_path / "theirs", "push", project.pull.remote, "feature")
    found = report("activity", 42)
    assert [(one["kind"], one["detail"]) for one in found["events"]] == [("push", "Made long ago")]
    assert found["settled"] is False and "me pushed to #42" in found["next_steps"][0]


def test_late_finds_what_is_open_on_my_recently_merged_pull_requests(project):
    shop, elsewhere = project.repository, project.github.add_repository("acme/other")
    recent, old = shop.add_pull_request(1), shop.add_pull_request(2)
    not_mine, not_here = shop.add_pull_request(3, author="ana"), elsewhere.add_pull_request(42)
    for pull in (recent, old, not_mine, not_here, project.pull):
        pull.add_thread("This leaks.")
    for pull in (recent, not_mine, not_here):
        merge(pull, minutes_ago(60))
    merge(old, minutes_ago(60 * 24 * 20))
    recent.add_comment("Add a test first.", created_at=minutes_ago(90))
    after = recent.add_comment("This broke staging.")

    assert [item["id"] for item in report("late")["items"]] == [recent.threads[0].id, after.id]
    assert {item["pull_request"] for item in report("late", "--days", 30)["items"]} == {1, 2}


@pytest.mark.parametrize(
    ("body", "problems"),
    [
        (" \r\n", ["empty", "no_linked_issue"]),
        ("## Why\r\nSay  why.\r\n\r\nFixes #123\r\n", ["untouched_template", "no_linked_issue"]),
        ("## What\n<!-- Fixes #1 -->\n- [ ] Tests", ["untouched_template", "no_linked_issue"]),
        ("## Why\nIt is faster. On top of #41.", ["no_linked_issue"]),
        ("It is faster.\n\nFixes #7", []),
        ("Part of SHOP-12", []),
    ],
)
def test_descriptions_finds_what_tells_a_reviewer_nothing(project, body, problems):
    project.repository.templates = ["## Why\n<!-- Briefly -->\nSay why.\n\nFixes #123\n"]
    project.pull.body = body
    assert report("descriptions", 42)["pull_requests"][0]["problems"] == problems


def test_an_issue_linked_on_github_counts_as_linked(project):
    project.pull.body = "It is faster."
    project.pull.linked_issues.append(project.repository.add_issue("Slow"))
    assert report("descriptions")["pull_requests"][0]["problems"] == []


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("triage", "Nothing on #42 needs an answer: 1 thread resolved."),
        ("triage", "1 thread in which only the author wrote"),
        ("ci", "No check has reported on the latest commit of #42."),
        ("late", "No pull request of yours was merged into acme/shop in the last 14 days."),
    ],
)
def test_an_empty_result_says_why(project, command, why):
    project.pull.add_thread("Old", is_resolved=True)
    project.pull.add_thread("Note to self", author="me")
    assert why in run(command).stdout


@pytest.mark.parametrize("command", REPORTS)
def test_tables_link_fit_80_columns_and_show_other_peoples_text_as_text(
    project, command, monkeypatch
):
    odd = "[/x] \x1b[2J " + "long/" * 20 + "END"
    project.pull.title, project.pull.review_decision = odd, "CHANGES_REQUESTED"
    project.pull.add_thread(odd, path=odd, author="copilot-pull-request-reviewer[bot]")
    add_event(project.pull, "PullRequestCommit", odd)
    add_check(project.pull, odd, "FAILURE", log=actions_log("make", odd))
    add_status(project.pull, "status", "FAILURE", target_url="https://example.com/\x1b[2J")

    table = run(command).stdout.rpartition("\n\n")[0]
    assert max(map(len, table.split("\n"))) <= 80
    assert "[/x]" in table and "END" in table and "…" not in table
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    on_a_terminal = run(command).stdout
    assert ";https://github.com/acme/shop/" in on_a_terminal
    assert "\x1b[2J" not in on_a_terminal
