"""The private commits that keep drafts in the user's repository, and the refs that name them."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from address_review_comments.git.runner import FETCH, Git
from address_review_comments.git.trees import tree_of
from address_review_comments.model.change import Change
from address_review_comments.program import NAME

NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", NAME), ("EMAIL", ""))
}
# The private commits by repository, tree and base, so that a draft's is the parent of the next.
_commits: dict[tuple[Git, str, str], str] = {}


def drafts_folder(run_key: str) -> str:
    """The prefix of one pull request's refs. A fork's may have the same number as its parent's."""
    repository, _, number = run_key.rpartition("#")
    return f"refs/{NAME}/drafts/{number}-{hashlib.sha256(repository.encode()).hexdigest()[:4]}"


def keep_change(git: Git, run_key: str, base: str, change: Change, message: str) -> Change:
    """The change, with a ref from which it can be cherry-picked. `base` is a commit near it."""
    commit = private_commit(git, change.new, commit_with(git, change.old, base), message)
    _commits[git, change.new, base] = commit
    ref = f"{drafts_folder(run_key)}/{commit[:10]}"
    git.run("update-ref", ref, commit)
    return replace(change, commit=commit, ref=ref)


def keep_head(git: Git, run_key: str, head: str) -> str:
    """Keep a head that a forced push is about to replace. Returns the ref."""
    ref = f"{drafts_folder(run_key)}/replaced-{head[:10]}"
    git.run("update-ref", ref, head)
    return ref


def commit_with(git: Git, tree: str, base: str) -> str:
    """A commit that has this tree: `base` itself, or a private one on top of it."""
    if tree == tree_of(git, base):
        return base
    if (git, tree, base) not in _commits:
        _commits[git, tree, base] = private_commit(git, tree, base, "Drafts for other comments")
    return _commits[git, tree, base]


def private_commit(git: Git, tree: str, parent: str, message: str) -> str:
    """Make a commit on no branch, with no hook or signature. It needs no identity in git."""
    arguments = ("commit-tree", "--no-gpg-sign", "-p", parent, tree)
    text = f"{message}\n".encode(errors="replace")
    made = git.attempt(*arguments, stdin=text)
    return made.text if made.ok else git.with_env(**NOBODY).run(*arguments, stdin=text).text


def delete_drafts(git: Git, run_key: str) -> None:
    commands = git.run("for-each-ref", "--format=delete %(refname)", drafts_folder(run_key))
    if commands.stdout:
        git.run("update-ref", "--stdin", stdin=commands.stdout)


def restore_refs(git: Git, run_key: str, changes: Iterable[Change]) -> None:
    """Make a reopened run's deleted refs again, where git still has their commits."""
    there = git.run("for-each-ref", "--format=%(refname)", drafts_folder(run_key)).text.split()
    for change in changes:
        if change.ref and change.commit and change.ref not in there:
            git.attempt("update-ref", "--end-of-options", change.ref, change.commit)


def fetch_drafts(git: Git, run_key: str, other_clone: str) -> None:
    """Bring the drafts over from the clone in which the run was begun, if that is still there."""
    refs = f"{drafts_folder(run_key)}/*"
    git.attempt(*FETCH, "--end-of-options", other_clone, f"{refs}:{refs}")


@lru_cache(maxsize=32)
def is_branch_name(git: Git, name: str) -> bool:
    return git.attempt("check-ref-format", f"refs/heads/{name}").ok
