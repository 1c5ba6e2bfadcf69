"""Bringing the base branch into a pull request's branch, in a workspace."""

from functools import lru_cache

from address_review_comments.errors import Problem
from address_review_comments.git.history import GitCommit, is_in, read_commits
from address_review_comments.git.hooks import HookWatch, run_with_hooks
from address_review_comments.git.refs import NOBODY
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import replay, tree_of, with_paths_from


@lru_cache(maxsize=16)
def conflicts(git: Git, one: str, other: str) -> bool:
    """Whether a merge would conflict. False with a git older than 2.38, which cannot tell."""
    return git.attempt("merge-tree", "--write-tree", "--end-of-options", one, other).status == 1


def merge_into_files(git: Git, tip: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Merge `tip` into the files, and commit nothing. A conflict shows both sides and their base.

    Returns what git says of each conflict, and the files that have one.
    """
    options = ("-c", "merge.conflictStyle=diff3", "-c", "rerere.enabled=false")
    merge = ("merge", "--no-commit", "--no-ff", "--no-verify-signatures", "--end-of-options", tip)
    merged = git.with_env(**NOBODY).attempt(*options, *merge)
    paths = tuple(git.run("diff", "--name-only", "-z", "--diff-filter=U").fields)
    if not (merged.ok or paths):
        said = " ".join(merged.messages.split()[:80]).rstrip(".")
        raise Problem(f"git could not merge the base branch: {said}.", "Update the branch by hand.")
    reports = (line for line in merged.messages.split("\n") if line.startswith("CONFLICT"))
    return tuple(reports), paths


def rebase(git: Git, checkout: Git, tip: str, resolved: str, watch: HookWatch) -> None:
    """Rebase HEAD onto `tip`. Each conflict is settled as it is in the approved tree `resolved`."""
    git, signs = git.with_env(GIT_EDITOR="true"), git.is_set("commit.gpgsign")
    head = git.run("rev-parse", "HEAD").text
    off = ("rebase.autoSquash", "rebase.updateRefs", "rerere.enabled")
    settings = [word for key in off for word in ("-c", f"{key}=false")]
    command: tuple[str, ...] = ("--merge", "--no-fork-point", tip)
    while not (
        ran := run_with_hooks(git, *settings, "rebase", *command, watch=watch, will_ask=signs)
    ).ok:
        unmerged = git.run("diff", "--name-only", "-z", "--diff-filter=U")
        if ran.was_stopped or not unmerged.stdout:
            raise Problem(f"The rebase failed.\n{ran.output[-2000:]}", "")
        commit = git.run("rev-parse", "REBASE_HEAD").text
        wanted = _as_resolved(checkout, commit, head, tip, resolved)
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=unmerged.stdout)
        tree = with_paths_from(git, git.run("write-tree").text, wanted, unmerged.fields)
        git.run("read-tree", "--reset", "-u", tree)
        git.run("clean", "--force")  # a file that the resolution deletes
        command = ("--continue",)


def _as_resolved(git: Git, commit: str, head: str, tip: str, resolved: str) -> str:
    """The tree of one of the branch's commits, with all that the update does to its `head`."""
    # A merge later in the branch may have brought in part of the base branch already.
    then, since = (git.run("merge-base", each, tip).text for each in (commit, head))
    tree = tree_of(git, commit)
    tree = replay(git, tree_of(git, then), tree_of(git, since), onto=tree, rule="new")
    return replay(git, tree_of(git, head), resolved, onto=tree, rule="new")


def dropped_work(git: Git, head: str, branch: str, tip: str, base_tip: str) -> list[GitCommit]:
    """Of the commits that a rewritten branch would remove, those that are not the user's to drop.

    A commit that has a counterpart, or that the base branch has, is not dropped. The user may drop
    one that they wrote, and that their branch once held.
    """
    kept = {commit.author for commit in read_commits(git, f"{head}..{tip}", "--")}
    unmatched = read_commits(git, "--cherry-pick", "--left-only", f"{head}...{tip}", "--")
    once_held = git.run("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--").text.split()
    held = "".join(f"^{commit}\n" for commit in once_held).encode()
    unseen = git.run("rev-list", "--stdin", f"{tip}..{head}", stdin=held).text.split()
    me = (git.ask("var", "GIT_AUTHOR_IDENT") or "").partition("<")[2].partition(">")[0]

    def is_work(commit: GitCommit) -> bool:
        """A merge is work only if it has lines of its own."""
        own_lines = ("diff-tree", "--cc", "--no-commit-id", commit.id)
        is_plain_merge = len(commit.parents) > 1 and not git.run(*own_lines).stdout.strip()
        return not (is_plain_merge or is_in(git, commit.id, base_tip))

    def may_go(commit: GitCommit) -> bool:
        is_users = commit.author.lower().startswith(f"{me.lower()} ")
        return commit.id not in unseen and (is_users or commit.author in kept)

    return [commit for commit in unmatched if not may_go(commit) and is_work(commit)]
