"""Pushing to a pull request's head branch, and asking the remote where that is."""

from dataclasses import replace

from address_review_comments.errors import Problem
from address_review_comments.git.base import tracking_refs
from address_review_comments.git.diff import commit_changes
from address_review_comments.git.history import is_in, read_commits
from address_review_comments.git.hooks import HookWatch, run_with_hooks
from address_review_comments.git.remotes import read_remotes, same_repository
from address_review_comments.git.runner import FETCH, Git, Result
from address_review_comments.git.trees import SUBMODULE_MODE
from address_review_comments.model.review import PullRequest, Repository
from address_review_comments.model.run import Run
from address_review_comments.text import one_line


def push(
    git: Git, run: Run, head: str, tip: str, watch: HookWatch, *, is_forced: bool = False
) -> None:
    """Push `tip` from a workspace, if the branch is still at `head`. Unforced, it may only add."""
    pull = run.pull_request
    if not (is_forced or is_in(git, head, tip)):
        raise Problem("The commits are not built on the head.", "Please report this fault.")
    _require_pushed_submodules(git, head, tip)
    ref = f"refs/heads/{pull.head_branch}"
    # A plain push would also succeed if the branch had been moved back, and undo that.
    pushed = run_with_hooks(
        git.with_env(LANGUAGE="en"),
        *("push", "--quiet", f"--force-with-lease={ref}:{head}", "--no-follow-tags"),
        *("--recurse-submodules=no", "--end-of-options"),
        *(_target(git, run.repository, pull, run.branch), f"{tip}:{ref}"),
        watch=watch,
    )
    if not pushed.ok:
        said = " ".join(Result(1, pushed.output.encode(), b"").messages.split()[-80:]).rstrip(".")
        raise Problem(
            f"The push to {pull.head_branch} failed: {said or 'it was stopped'}.",
            "Nothing was posted. Put that right, then send again.",
        )


def note_push(git: Git, pull: PullRequest, tip: str, *replaced: str) -> None:
    """Move the user's remote-tracking refs on, as a push from their own clone would have."""
    for ref in tracking_refs(git, pull):
        if any(git.is_ancestor(ref, head) for head in (tip, *replaced)):
            git.attempt("update-ref", "-m", "update by push", ref, tip)


def remote_head(git: Git, run: Run) -> str | None:
    """Where the head branch is, with its commits fetched. GitHub's API learns it a moment later."""
    target = _target(git, run.repository, run.pull_request, run.branch)
    ref = f"refs/heads/{run.pull_request.head_branch}"
    listed = git.attempt_remote("ls-remote", "--end-of-options", target, ref).text.split("\n")
    head = next((line.split()[0] for line in listed if line.endswith(f"\t{ref}")), None)
    if head and not git.commit_id(head):
        git.attempt_remote(*FETCH, "--refmap=", "--end-of-options", target, ref)
    return head and git.commit_id(head)


def _require_pushed_submodules(git: Git, head: str, tip: str) -> None:
    """Nobody could check out a commit that names a submodule's commit which only we have."""
    commits = read_commits(git, "--first-parent", "--no-merges", f"{head}..{tip}", "--")
    for entry in commit_changes(git, *(commit.id for commit in commits)):
        if entry.new_mode == SUBMODULE_MODE and not _is_pushed(git, entry.path, entry.new_blob):
            subject = next(
                each.subject for each in commits if entry in commit_changes(git, each.id)
            )
            raise Problem(
                f"Nothing was pushed: “{one_line(subject)}” points {entry.path} at "
                f"{entry.new_blob[:7]}, which that submodule's remote does not have.",
                "Push it there first, or leave the submodule out of the change.",
            )


def _is_pushed(git: Git, path: str, commit: str) -> bool:
    if not (git.root / path / ".git").exists():
        git.with_env(GIT_LITERAL_PATHSPECS="1").attempt("submodule", "update", "--init", "--", path)
    if not (git.root / path / ".git").exists():
        return False
    submodule = replace(git, root=git.root / path)
    submodule.attempt_remote("fetch", "--quiet", "--all", "--prune")
    return bool(submodule.ask("for-each-ref", f"--contains={commit}", "refs/remotes"))


def _target(git: Git, base: Repository, pull: PullRequest, branch: str) -> str:
    """The remote, or else the URL, of the repository that the head branch is in."""
    remotes, head = read_remotes(git), pull.head_repository or base
    own, merge = remotes.push_remote_of(branch), remotes.upstream_of(branch)[1]
    # A local path names no repository, so such a remote counts if the branch tracks the head there.
    if own and (
        any(same_repository(head, one) for one in own.pushes_to)
        or (not own.repositories and merge == f"refs/heads/{pull.head_branch}")
    ):
        return own.name
    named = remotes.pushing(head) or (remotes.unidentified if same_repository(head, base) else [])
    return named[0].name if named else remotes.url_of(head)
