"""The trial on real GitHub, against the mock."""

import io
import subprocess
import sys
from pathlib import Path

import pytest

from address_review_comments.errors import Problem
from address_review_comments.model.review import Repository
from address_review_comments.publish.pacing import Pace
from address_review_comments_mock.github import faults
from tests.support.basics import git, new_repository
from trials.github.__main__ import main, run_trial

NAMED = Repository(host="github.com", owner="acme", name="scratch")
NO_WAITS = Pace(between_writes=0, before_absence_counts=0)


@pytest.fixture
def scratch(github, tmp_path, monkeypatch):
    """acme/scratch with one commit. git can reach nothing but local folders."""
    remote = tmp_path / "acme" / "scratch.git"
    git(tmp_path, "clone", "--bare", new_repository(tmp_path / "first", {"README": "Hi\n"}), remote)
    git(tmp_path, "config", "--global", f"url.{tmp_path}/.insteadOf", "https://github.com/")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return github.add_repository("acme/scratch", remote=remote)


def branches(repository):
    return git(repository.remote, "for-each-ref", "refs/heads")


def states(repository):
    return [each.state for each in (*repository.pull_requests, *repository.issues)]


def mismatches(text):
    return [row.split(" | ")[0][2:] for row in text.splitlines() if row.endswith("| MISMATCH |")]


def test_every_assumption_holds_for_the_mock_and_nothing_is_left_open(github, scratch):
    before = branches(scratch)
    text, count = run_trial(NAMED, NO_WAITS)
    assert (count, mismatches(text)) == (0, []), text
    assert "| A merge that names an earlier head is refused |" in text
    assert (branches(scratch), states(scratch)) == (before, ["CLOSED", "CLOSED"])
    assert [len(thread.comments) for thread in scratch.pull_requests[0].threads] == [2, 1, 2, 2, 2]


def test_a_wrong_assumption_and_a_refusal_are_reported_without_the_token(github, scratch):
    def lose_the_body():
        scratch.pull_requests[0].pending_review.body = ""

    before = branches(scratch)
    github.inject(faults.before(lose_the_body), on="ReviewContents")
    github.inject(faults.refuse("createIssue", f"{github.token} may not"), on="createIssue")
    text, count = run_trial(NAMED, NO_WAITS)
    assert mismatches(text) == [
        "A pending review keeps its body",
        "Trying an issue works; the later steps need it",
    ]
    assert count == 2
    assert "may not" in text and github.token not in text
    assert (branches(scratch), states(scratch)) == (before, ["CLOSED"])


def test_the_command_closes_a_pull_request_that_github_never_confirmed(github, scratch):
    before = branches(scratch)
    github.inject(faults.http_error(502, applied=True), on="createPullRequest")
    command, root = (
        [sys.executable, "-m", "trials.github", "acme/scratch"],
        Path(__file__).parents[2],
    )
    done = subprocess.run(
        command, cwd=root, input=" Acme/Scratch\r\n", capture_output=True, text=True
    )
    assert done.returncode == 1
    assert mismatches(done.stdout) == ["Opening a pull request works; the later steps need it"]
    assert (branches(scratch), github.writes[-1].mutation) == (before, "closePullRequest")


def test_the_command_does_nothing_unless_the_name_is_typed(github, scratch, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["trials.github", "acme/scratch"])
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n"))
    with pytest.raises(SystemExit, match="That is not acme/scratch, so nothing was done"):
        main()
    assert github.requests == []


def test_an_empty_repository_is_refused_since_a_branch_would_become_its_default(github, scratch):
    git(scratch.remote, "update-ref", "-d", "refs/heads/main")
    with pytest.raises(Problem, match="is empty"):
        run_trial(NAMED, NO_WAITS)
    assert (branches(scratch), github.writes) == ("", [])
