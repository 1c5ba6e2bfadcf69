"""Which local branch stands for a pull request, and which of its commits drafts are made on."""

import pytest

from address_review_comments.errors import Problem
from address_review_comments.git.base import branch_stamp, find_base, local_branch
from address_review_comments.model.change import Base
from tests.git.support import FORK, SHOP, pull_request

TRACKING = "refs/remotes/origin/feature"


def commit(clone, subject):
    clone.git("commit", "--allow-empty", "-m", subject)
    return clone.head


def base_on(clone, head, earlier=(), branch="feature", **fields):
    return find_base(clone.runner, pull_request(head, **fields), branch, head, earlier)


def test_commits_that_only_add_to_the_head_count_oldest_first_from_any_branch(clone, remote):
    head, readme, later = clone.git("rev-parse", "main"), clone.head, commit(clone, "Later")
    clone.sh("git switch -q main; echo mine >>app.py")
    assert base_on(clone, head) == Base(head, later, ((readme, "Readme"), (later, "Later")))


def test_the_head_is_the_base_of_a_branch_that_adds_nothing_or_cannot(clone, remote):
    start, tip = clone.git("rev-parse", "main"), clone.head
    assert base_on(clone, tip) == base_on(clone, tip, branch="main") == Base(tip, tip)
    assert base_on(clone, tip, branch="no-such-branch") == Base(tip, tip)
    assert base_on(clone, start, state="merged") == Base(start, start)


def test_a_branch_that_has_diverged_is_left_out_and_the_user_is_told(clone, remote):
    clone.git("switch", "--detach", "main")
    head = commit(clone, "Theirs")
    base = base_on(clone, head)
    assert (base.commit, base.local_commits) == (head, ())
    assert "1 commit of its own" in base.note


@pytest.mark.parametrize("seen_by", ["the run", "a push", "a push and a later fetch", "a clone"])
def test_a_commit_that_was_removed_from_the_pull_request_is_not_brought_back(
    clone, remote, seen_by
):
    head, removed = clone.git("rev-parse", "main"), clone.head
    commit(clone, "Mine")
    if seen_by != "the run":
        clone.git("update-ref", TRACKING, removed)
    if seen_by == "a clone":  # which writes no reflog for the ref
        clone.sh(f"rm .git/logs/{TRACKING}")
    if seen_by in ("a push and a later fetch", "a clone"):
        clone.git("update-ref", TRACKING, head)
    base = base_on(clone, head, [removed, "1" * 40] if seen_by == "the run" else [])
    assert (base.commit, base.local_commits) == (head, ())
    assert "1 commit that the pull request no longer has" in base.note
    assert base.note.endswith(f"git rebase --onto {head[:12]} {removed[:12]}")


@pytest.mark.parametrize(
    "fetch",
    [
        "git fetch -q {0} theirs:fork",
        "git fetch -q {0} refs/pull/42/head:fork",
        "git branch fork main; git fetch -q {0} theirs:fork",
        "git switch -qc fork main; git pull -q --ff-only {0} theirs",
        "git switch -qc fork main; git fetch -q {0} theirs; git merge -q --ff-only FETCH_HEAD",
        "git switch -qc fork main; git fetch -q {0} theirs; git reset -q --hard FETCH_HEAD",
        "git fetch -q {0} theirs; git switch -qc fork FETCH_HEAD",
    ],
)
def test_nor_is_it_where_no_ref_keeps_track_of_the_head_branch(clone, remote, fetch):
    clone.git("-c", "committer.email=maria@example.com", "commit", "--amend", "--no-edit")
    head, removed = clone.git("rev-parse", "main"), clone.head
    clone.git("push", str(remote), "HEAD:refs/heads/theirs", "HEAD:refs/pull/42/head")
    clone.sh(f"git update-ref -d {TRACKING}; {fetch.format(remote)}; git switch -q fork")
    mine = commit(clone, "Mine")
    assert "1 commit that the pull request no longer has" in base_on(clone, head, (), "fork").note
    assert base_on(clone, removed, (), "fork") == Base(removed, mine, ((mine, "Mine"),))


def test_the_users_own_commits_count_however_they_came_into_the_branch(clone, remote):
    clone.sh(f"git update-ref -d {TRACKING}; git fetch -q . feature:fork")
    assert base_on(clone, clone.git("rev-parse", "main"), (), "fork").commit == clone.head


def test_the_stamp_changes_when_the_branch_moves(clone):
    before = branch_stamp(clone.runner, "feature")
    assert branch_stamp(clone.runner, "feature") == before
    commit(clone, "Mine")
    assert branch_stamp(clone.runner, "feature") != before


def track(branch, remote, ref):
    return f"git config branch.{branch}.remote {remote}; git config branch.{branch}.merge {ref}"


ADD_FORK = "git remote add ada https://github.com/ada/shop.git"


@pytest.mark.parametrize(
    ("script", "repository", "head_branch", "wanted"),
    [
        ("git switch -q main", SHOP, "feature", "feature"),
        ("true", SHOP, "not-here", "not-here"),
        ("git branch -m mine; git switch -q main", SHOP, "feature", "mine"),
        ("git switch -qc mine --track origin/feature", SHOP, "feature", "mine"),
        ("git branch -q mine --track origin/feature", SHOP, "feature", "feature"),
        ("true", FORK, "main", "ada/main"),
        ("true", FORK, "feature", "ada/feature"),
        ("true", FORK, "patch-1", "patch-1"),
        (track("feature", "origin", "refs/pull/42/head"), FORK, "main", "feature"),
        (f"{ADD_FORK}; {track('feature', 'ada', 'refs/heads/main')}", FORK, "main", "feature"),
    ],
)
def test_the_local_branch_is_the_one_that_tracks_the_head_and_never_a_namesake(
    clone, remote, script, repository, head_branch, wanted
):
    clone.sh(script)
    pull = pull_request("1" * 40, head_repository=repository, head_branch=head_branch)
    assert local_branch(clone.runner, SHOP, pull) == wanted


@pytest.mark.parametrize("name", ["--detach", "a..b"])
def test_a_head_whose_name_git_cannot_use_is_refused(clone, name):
    with pytest.raises(Problem, match="name that git cannot use"):
        local_branch(clone.runner, SHOP, pull_request(clone.head, head_branch=name))
