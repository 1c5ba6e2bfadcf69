"""The ways to name a change, for `review` and `self-review`. Reading one changes nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from address_review_comments.errors import Problem
from address_review_comments.git.branches import default_branch
from address_review_comments.git.diff import nul_separated
from address_review_comments.git.refs import NOBODY
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import tree_of


class Range(NamedTuple):
    # In words, such as "since HEAD".
    description: str
    # Each is the id of a commit, or of a tree: the empty one, the index or the working tree.
    old: str
    new: str


def read_range(git: Git, written: str, agent_started_at: str | None = None) -> Range:
    """Read `A..B`, `A...B` or `BASE`. With no text, take the first usual base that differs."""
    if ".." in written:
        dots = "..." if "..." in written else ".."
        old, new = (_commit(git, end.strip() or "HEAD") for end in written.split(dots, 1))
        return Range(written, _fork_point(git, old, new) if dots == "..." else old, new)
    work = working_tree(git)
    if written:
        return Range(f"since {written}", _fork_point(git, _commit(git, written), "HEAD"), work)
    usual = [Range(words, base, work) for words, base in _usual_bases(git, agent_started_at)]
    return next((each for each in usual if not is_empty(git, each.old, work)), usual[-1])


def one_commit(git: Git, revision: str) -> Range:
    commit = _commit(git, revision.strip())
    parent = git.commit_id(f"{commit}^")
    header = git.run("cat-file", "commit", commit).text.partition("\n\n")[0]
    if parent is None and "\nparent " in header:
        raise Problem(
            f"This shallow clone lacks the parent of {commit[:10]}.",
            "Fetch it with `git fetch --deepen=1`.",
        )
    return Range(f"commit {commit[:10]}", parent or git.run("mktree").text, commit)


def staged_changes(git: Git) -> Range:
    _require_merged(git)
    head = git.commit_id("HEAD") or git.run("mktree").text
    with git.scratch_index() as scratch:
        return Range("the staged changes", head, scratch.run("write-tree").text)


def working_tree(git: Git) -> str:
    """The id of a tree of the working files, untracked ones included."""
    with git.scratch_index() as scratch:
        _require_merged(scratch)
        entries = scratch.run(
            "status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty"
        ).fields
        # With every untracked file listed, only a nested repository still shows as a folder.
        paths = [entry[3:] for entry in entries if entry[1] != " " and not entry.endswith("/")]
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        scratch.run(*update, stdin=nul_separated(paths))
        return scratch.run("write-tree").text


def as_commit(git: Git, object_id: str, parent: str | None = None) -> str:
    """One end of a range as a commit. A tree gets a new commit on `parent`, under no ref."""
    if commit := git.commit_id(object_id):
        return commit
    if parent and tree_of(git, parent) == object_id:
        return parent
    parents = ("-p", parent) if parent else ()
    arguments = ("commit-tree", "--no-gpg-sign", *parents, "-m", "Changes under review", object_id)
    return git.with_env(**NOBODY).run(*arguments).text


def is_empty(git: Git, old: str, new: str) -> bool:
    return tree_of(git, old) == tree_of(git, new)


def _usual_bases(git: Git, agent_started_at: str | None) -> Iterator[tuple[str, str]]:
    if (head := git.commit_id("HEAD")) is None:
        yield "before the first commit", git.run("mktree").text
        return
    if agent_started_at:
        yield "since the agent started", _fork_point(git, agent_started_at, head)
    yield "since HEAD", head
    if trunk := default_branch(git):
        yield f"since {trunk.split('/', 2)[2]}", _fork_point(git, _commit(git, trunk), head)


def _fork_point(git: Git, base: str, head: str) -> str:
    """As in a pull request, what the base has gained meanwhile is no part of the change."""
    return git.ask("merge-base", base, head) or base


def _commit(git: Git, revision: str) -> str:
    if (commit := git.commit_id(revision)) is None:
        raise Problem(
            f"{revision!r} is not a branch, tag or commit of {git.root}.",
            "Check its spelling, or fetch it first.",
        )
    return commit


def _require_merged(git: Git) -> None:
    if git.run("ls-files", "--unmerged").stdout:
        raise Problem(
            f"{git.root} has unresolved merge conflicts.", "Finish or abort that merge first."
        )
