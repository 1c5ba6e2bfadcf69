"""A draft is kept under a ref, from which it can be cherry-picked."""

from address_review_comments.git.refs import delete_drafts, fetch_drafts, keep_change
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import missing_objects
from address_review_comments.model.change import Change

KEY = "github.com/acme/shop#4"


def kept(clone, key=KEY):
    """A draft that lies on another one."""
    beneath = "echo beneath >beneath.txt"
    change = Change(clone.tree(beneath), clone.tree(f"{beneath}; echo fixed >fix.txt"))
    return keep_change(clone.runner, key, clone.head, change, "Fix “it”")


def test_a_draft_outlives_garbage_collection_and_is_picked_without_those_beneath(clone):
    before, change = clone.state, kept(clone)
    clone.git("gc", "-q", "--prune=now")
    assert (clone.state, missing_objects(clone.runner, [change.old, change.new])) == (before, set())
    clone.git("cherry-pick", change.ref)
    assert clone.git("show", "--format=%s", "--name-only") == "Fix “it”\n\nfix.txt"


def test_keeping_a_draft_needs_no_identity_and_no_signing_key(clone, home):
    (home / ".gitconfig").write_text(
        "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"
    )
    change = kept(clone)
    assert clone.git("rev-parse", change.ref) == change.commit


def test_deleting_one_pull_requests_drafts_leaves_those_of_others(clone):
    kept(clone)
    others = {kept(clone, key).ref for key in (f"{KEY}2", "github.com/ada/shop#4")}
    for _ in range(2):
        delete_drafts(clone.runner, KEY)
    assert set(clone.git("for-each-ref", "--format=%(refname)", "refs/add*/**").split()) == others


def test_drafts_come_over_from_the_clone_that_made_them(clone, tmp_path):
    clone.git("clone", "-q", "--no-local", ".", "../second")
    change, second = kept(clone), Git(tmp_path / "second")
    fetch_drafts(second, KEY, str(tmp_path / "gone"))
    assert second.commit_id(change.ref) is None
    fetch_drafts(second, KEY, str(clone.root))
    assert second.commit_id(change.ref) == change.commit
