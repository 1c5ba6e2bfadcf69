"""Finding the commit that drafts are made on: the head, and what the local branch adds to it."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.git.history import is_in, read_commits
from address_review_comments.git.refs import is_branch_name
from address_review_comments.git.remotes import read_remotes, same_repository
from address_review_comments.git.runner import Git
from address_review_comments.model.change import Base
from address_review_comments.model.review import PullRequest, Repository
from address_review_comments.text import count

_REFLOG_ENTRIES = 200
# How a reflog words a move to a commit that has just been fetched. A merge names FETCH_HEAD by id.
_FETCHED = (
    "^(fetch|pull).*: (storing (head|ref)|fast-forward|forced-update)$"
    "|^(reset|branch): .* FETCH_HEAD$|^merge [0-9a-f]{40,}: fast-forward$"
)


def find_base(
    git: Git, pull: PullRequest, branch: str, head: str, earlier_heads: Collection[str]
) -> Base:
    """The head, or the local branch if it only adds commits that were never pushed.

    `head` must be in this repository. `earlier_heads` are the heads that the run has seen.
    """
    tip = git.commit_id(f"refs/heads/{branch}")
    if tip is None or pull.state != "open" or is_in(git, tip, head):
        return Base(head, head)
    added = read_commits(git, "--reverse", "--topo-order", f"{head}..{tip}", "--")
    seen = _tracked_heads(git, pull) or _fetched_tips(git, branch)
    once_pushed = "".join(f"^{each}\n" for each in (*earlier_heads, *seen))
    never_pushed = git.run(
        *("rev-list", "--ignore-missing", "--stdin", f"{head}..{tip}"), stdin=once_pushed.encode()
    ).text.split()
    if removed := len(added) - len(never_pushed):
        note = (
            f"Your branch {branch} holds {count(removed, 'commit')} that the pull request no "
            "longer has, so nothing of that branch goes out."
        )
        if not never_pushed:
            note += f" To follow the pull request, run this on it: git reset --keep {head[:12]}"
        elif {commit.id for commit in added[removed:]} == set(never_pushed):
            command = f"git rebase --onto {head[:12]} {added[removed - 1].id[:12]}"
            note += f" To keep only your own commits, run this on it: {command}"
        else:
            gone = " ".join(commit.id[:7] for commit in added if commit.id not in never_pushed)
            note += (
                f" To keep only your own, run `git rebase -i {head[:12]}` on it, and drop {gone}."
            )
        return Base(head, head, note=note)
    if not is_in(git, head, tip):
        note = (
            f"Your branch {branch} has {count(len(added), 'commit')} of its own and lacks the pull "
            "request's head, so nothing of that branch goes out. To send them, rebase them onto "
            f"{head[:12]}. If you have rewritten the branch, push it with --force-with-lease, or "
            "with f on “What goes out”."
        )
        return Base(head, head, note=note, is_rewritten=True)
    return Base(head, tip, tuple((commit.id, commit.subject) for commit in added))


def rewritten_base(git: Git, pull: PullRequest, branch: str, head: str) -> Base:
    """The base for a forced push of the local branch. The base branch's commits go unlisted."""
    tip = git.commit_id(f"refs/heads/{branch}") or head
    others = [f"^{commit}" for commit in (head, pull.base_tip) if commit]
    own = read_commits(git, "--reverse", "--topo-order", "--ignore-missing", tip, *others, "--")
    return Base(head, tip, tuple((c.id, c.subject) for c in own), is_rewritten=True)


def branch_stamp(git: Git, branch: str) -> object:
    """A value that changes whenever the branch moves. Reading it starts no process."""
    names = (f"refs/heads/{branch}", "packed-refs", "reftable/tables.list")
    return [file_stamp(git.folders.common / name) for name in names]


def file_stamp(file: Path) -> tuple[int, ...]:
    """A value that changes whenever the file is written, replaced or removed."""
    with suppress(OSError):
        found = file.lstat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return ()


def tracking_refs(git: Git, pull: PullRequest) -> list[str]:
    """The remote-tracking refs for the head branch that exist."""
    refs = [
        f"refs/remotes/{remote.name}/{pull.head_branch}"
        for remote in read_remotes(git).all
        if remote.leads_to(pull.head_repository) or not remote.repositories
    ]
    return [ref for ref in refs if git.commit_id(ref)]


def _tracked_heads(git: Git, pull: PullRequest) -> list[str]:
    """Where the user's fetches and pushes have seen the head branch."""
    heads = []
    for ref in tracking_refs(git, pull):
        # Not `rev-list -g`, which leaves out where the ref stood before its first logged move.
        names = [ref, *(f"{ref}@{{{n}}}" for n in range(1, _REFLOG_ENTRIES))]
        logged = len(git.run("rev-list", "--walk-reflogs", ref, "--").text.split())
        for name in (names[: logged + 1], names[: logged or 1]):
            if found := git.ask("rev-parse", *name):
                heads += found.split()
                break
    return heads


def _fetched_tips(git: Git, branch: str) -> list[str]:
    """Other people's commits that were fetched straight into the branch, as for a fork."""
    matching = ("--extended-regexp", "--regexp-ignore-case", f"--grep-reflog={_FETCHED}")
    form = ("--no-commit-header", "--format=%H %ce")
    found = git.run("rev-list", "--walk-reflogs", *matching, *form, f"refs/heads/{branch}", "--")
    tips = [line.lower().partition(" ") for line in found.text.splitlines()]
    # The user's own may have come from another branch or machine, and never have been pushed.
    user = (git.ask("var", "GIT_COMMITTER_IDENT") or "").lower() if tips else ""
    return [commit for commit, _, address in tips if f"<{address}>" not in user]


def local_branch(git: Git, repository: Repository, pull: PullRequest) -> str:
    """The local branch that stands for the head, or the name that it would have."""
    name, remotes, current = pull.head_branch, read_remotes(git), git.branch()
    if name.startswith("-") or not is_branch_name(git, name):
        raise Problem(
            f"The head branch of #{pull.number} has a name that git cannot use: {name!r}.",
            "Rename the branch on GitHub.",
        )
    is_fork = not same_repository(pull.head_repository, repository)
    is_trunk_name = is_fork and name in (pull.base_branch, *_default_branches(git))

    def tracks_head(branch: str) -> bool:
        remote, merge = remotes.upstream_of(branch)
        if remote is None:
            return False
        if merge == f"refs/pull/{pull.number}/head":
            return remote.leads_to(repository) or not remote.repositories
        if not remote.repositories:  # a local path, which may be either repository
            return merge == f"refs/heads/{name}" and not is_trunk_name
        return merge == f"refs/heads/{name}" and remote.leads_to(pull.head_repository)

    # A fork's `main` is not this clone's `main`, nor its `fix` the one that tracks another's.
    remote, merge = remotes.upstream_of(name)
    is_taken = is_trunk_name or (
        is_fork and merge == f"refs/heads/{name}" and bool(remote and remote.repositories)
    )
    if (
        is_taken
        and not tracks_head(name)
        and not git.is_ancestor(pull.head_sha, f"refs/heads/{name}")
    ):
        owner = pull.head_repository.owner if pull.head_repository else f"pull-{pull.number}"
        by_name = f"{owner}/{name}"
    else:
        by_name = name
    branches = git.run("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").text.split("\n")
    tracking = [branch for branch in branches if tracks_head(branch)]
    if current and current in tracking:
        return current
    return by_name if by_name in branches or not tracking else tracking[0]


def _default_branches(git: Git) -> list[str]:
    heads = git.run("for-each-ref", "--format=%(symref:strip=3)", "refs/remotes/*/HEAD")
    return ["main", "master", *heads.text.split()]
