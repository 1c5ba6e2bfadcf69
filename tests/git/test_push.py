"""A push adds to the head that was read, or leaves the remote as it is."""

import pytest

from address_review_comments.errors import Problem
from address_review_comments.git.hooks import HookWatch
from address_review_comments.git.push import note_push, push, remote_head
from address_review_comments.model.change import Base
from address_review_comments.model.run import Run
from tests.git.support import FORK, SHOP, pull_request
from tests.support.basics import git, new_repository


def run_on(clone, head, branch="feature", **fields):
    pull = pull_request(head, **fields)
    return Run(SHOP, pull, "me", str(clone.root), "", branch, Base(head, head))


def push_head(clone, head, watch=None, **fields):
    push(clone.runner, run_on(clone, head, **fields), head, clone.head, watch or HookWatch())


def refs(remote):
    return git(remote, "for-each-ref", "--format=%(refname) %(objectname)")


@pytest.fixture
def head(clone, remote):
    """The head is pushed, and the clone has a fix on top of it."""
    clone.sh("git push -q origin feature; git commit -q --allow-empty -m Fix")
    return clone.git("rev-parse", "HEAD~")


@pytest.mark.parametrize(
    ("script", "branch"),
    [
        ("git tag -am One v1; git config push.followTags true", "feature"),
        ("git config remote.origin.push 'refs/heads/*:refs/heads/*'", "feature"),
        ("git branch -m mine", "mine"),
        ("git remote set-url origin ../shop.git", "feature"),
    ],
)
def test_only_the_head_branch_moves(clone, remote, head, script, branch):
    clone.sh(script)
    push_head(clone, head, branch=branch)
    assert refs(remote) == f"refs/heads/feature {clone.head}"


@pytest.mark.parametrize(
    "meanwhile",
    [
        "update-ref refs/heads/feature $(git -C ../shop.git commit-tree -m A -p feature feature:)",
        "update-ref refs/heads/feature feature~",
        "update-ref -d refs/heads/feature",
    ],
    ids=["pushed to", "moved back", "deleted"],
)
def test_a_branch_that_has_moved_is_left_as_it_is(clone, remote, head, meanwhile):
    clone.sh(f"git -C ../shop.git {meanwhile}")
    before = refs(remote)
    with pytest.raises(Problem, match="push to feature failed"):
        push_head(clone, head)
    assert refs(remote) == before
    assert remote_head(clone.runner, run_on(clone, head)) == (before.partition(" ")[2] or None)


def test_the_lease_never_lets_history_be_replaced(clone, remote, head):
    clone.sh("git reset -q --hard main; git commit -q --allow-empty -m Other")
    with pytest.raises(Problem, match="not built on the head"):
        push_head(clone, head)
    assert git(remote, "rev-parse", "feature") == head


def test_a_forks_branch_is_pushed_to_the_fork(clone, remote, head, tmp_path):
    clone.sh(
        "git init -q --bare ../fork.git; git push -q ../fork.git HEAD~:refs/heads/main;"
        f"git config url.{tmp_path}/fork.git.insteadOf https://github.com/ada/shop.git"
    )
    before = refs(remote)
    push_head(clone, head, branch="ada/main", head_repository=FORK, head_branch="main")
    assert (refs(tmp_path / "fork.git"), refs(remote)) == (f"refs/heads/main {clone.head}", before)


def test_a_pre_push_hook_shows_its_output_and_can_be_stopped(clone, remote, head):
    clone.hook("pre-push", "echo testing; sleep 600")
    watch = HookWatch(on_output=lambda text: "testing" in text and watch.stop.set())
    with pytest.raises(Problem, match="failed: testing"):
        push_head(clone, head, watch)
    assert git(remote, "rev-parse", "feature") == head


def test_a_submodules_commit_must_be_pushed_first(clone, remote, head, tmp_path):
    new_repository(tmp_path / "library", {"a.txt": "a\n"})
    clone.sh(
        "git clone -q ../library lib; git -C lib commit -q --allow-empty -m Local;"
        "git add lib; git commit -qm 'Move lib'; echo later >app.py; git commit -qam Later"
    )
    with pytest.raises(Problem, match="“Move lib” points lib at"):
        push_head(clone, head)
    assert git(remote, "rev-parse", "feature") == head
    clone.sh("git -C lib push -q origin HEAD:refs/heads/fix")
    push_head(clone, head)
    assert git(remote, "rev-parse", "feature") == clone.head


def test_the_tracking_ref_follows_a_push_unless_it_knows_of_a_later_one(clone, head):
    pull, tip = pull_request(head), clone.head
    note_push(clone.runner, pull, tip)
    assert clone.git("rev-parse", "origin/feature") == tip
    note_push(clone.runner, pull, head)
    assert clone.git("rev-parse", "origin/feature") == tip
