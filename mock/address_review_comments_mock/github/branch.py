"""A pull request's branch in a real bare repository: pushes to it, its merge and its deletion.

Set `pull.remote`, and each request first looks whether the branch has moved there.
"""

import os
import re
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from address_review_comments_mock.github import timeline
from address_review_comments_mock.github.state import (
    PullRequest,
    PullRequestReviewThread,
    timestamp,
)

# The user's own git settings (hooks, signing, identity) have no say in a disposable repository.
GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_AS_GITHUB = ("-c", "user.name=GitHub", "-c", "user.email=noreply@example.com")
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", re.MULTILINE)


def run_git(folder: os.PathLike[str], *arguments: str) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=env | GIT_ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=True,
    ).stdout.strip()


def follow(pull: PullRequest) -> None:
    """Take a new head as GitHub does. A pull request that is not open keeps its last one."""
    if pull.remote is None:
        return
    head, pull.base_tip = (_tip(pull.remote, n) for n in (pull.head_ref_name, pull.base_ref_name))
    pull.is_head_deleted = head is None
    if pull.state != "OPEN" or head == pull.head_ref_oid:
        return
    pull.updated_at = timestamp()
    if head is None:
        pull.state = "CLOSED"
        return
    run_git(pull.remote, "update-ref", f"refs/pull/{pull.number}/head", head)
    before, pull.head_ref_oid, pull.checks = pull.head_ref_oid, head, []
    pull.base_ref_oid = pull.base_tip or pull.base_ref_oid
    changed = run_git(pull.remote, "diff", "--name-only", "-z", before, head).split("\0")
    diffs = {
        path: run_git(pull.remote, "diff", "-U0", "--text", before, head, "--", f":(literal){path}")
        for path in {thread.path for thread in pull.threads}.intersection(changed)
    }
    pull.pushed_at = timestamp()
    added = run_git(pull.remote, "log", "--reverse", "--format=%cI %s", f"{before}..{head}")
    for date, _, headline in (line.partition(" ") for line in added.splitlines()):
        at = datetime.fromisoformat(date).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        timeline.add_event(pull, "PullRequestCommit", headline, created_at=at)
    for thread in pull.threads:
        _move(thread, diffs.get(thread.path, ""))
    if pull.on_push:
        pull.on_push(pull)


def _tip(remote: Path, branch: str) -> str | None:
    """Every request asks this, so git is started only for a ref that has no file of its own."""
    ref = f"refs/heads/{branch}"
    try:
        return (remote / ref).read_text("ascii").strip()
    except OSError:
        listed = run_git(remote, "for-each-ref", "--format=%(refname) %(objectname)", ref)
        return dict(line.split() for line in listed.splitlines()).get(ref)


def merge(pull: PullRequest, method: str = "MERGE", *, delete_branch: bool = False) -> None:
    """At the head that has been pushed so far. With a remote, the base branch moves."""
    with pull.repository.site.lock:
        follow(pull)
        if pull.remote and pull.base_tip:
            merged = _merge_commit(pull, pull.remote, pull.base_tip, method)
            run_git(pull.remote, "update-ref", f"refs/heads/{pull.base_ref_name}", merged)
        timeline.merge(pull, timestamp())
        pull.has_auto_merge = pull.is_in_merge_queue = False
        pull.is_head_deleted = delete_branch
        if delete_branch and pull.remote:
            run_git(pull.remote, "update-ref", "-d", f"refs/heads/{pull.head_ref_name}")


def merged_tree(remote: Path, base: str, head: str) -> str | None:
    """None if they conflict. `git merge-tree` would do, but only from git 2.38."""
    if run_git(remote, "merge-base", base, head) == base:
        return f"{head}^{{tree}}"
    # Not in a worktree of the remote: a push fails while one of those is being made.
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run_git(folder, "init", "--template=")
        shutil.rmtree(folder / ".git/objects")
        (folder / ".git/objects").symlink_to(remote.absolute() / "objects")
        run_git(folder, "checkout", "--detach", base)
        try:
            run_git(folder, *_AS_GITHUB, "merge", "--no-commit", head)
            return run_git(folder, "write-tree")
        except subprocess.CalledProcessError as failed:
            if failed.returncode != 1:
                raise
            return None


def _merge_commit(pull: PullRequest, remote: Path, base: str, method: str) -> str:
    head, number = pull.head_ref_oid, pull.number
    steps = [(head, f"Merge pull request #{number} from {pull.head_ref_name}")]
    if method == "SQUASH":
        steps = [(head, f"{pull.title} (#{number})")]
    elif method == "REBASE":
        commits = run_git(remote, "rev-list", "--reverse", f"{base}..{head}").split()
        steps = [(one, run_git(remote, "log", "-1", "--format=%B", one)) for one in commits]
    tip = base
    for commit, message in steps:
        tree = merged_tree(remote, base, commit)
        assert tree, f"#{number} conflicts with its base"
        parents = ("-p", tip, "-p", head) if method == "MERGE" else ("-p", tip)
        tip = run_git(remote, *_AS_GITHUB, "commit-tree", *parents, "-m", message, tree)
    return tip


def _move(thread: PullRequestReviewThread, diff: str) -> None:
    """A thread follows its lines, and is outdated once one of them changes."""
    if thread.line is None or thread.diff_side == "LEFT" or thread.subject_type == "FILE":
        return
    first, shift = thread.start_line or thread.line, 0
    for start, removed, added in _HUNK.findall(diff):
        # With nothing removed, the new lines come after `start`.
        begins = int(start) + (removed == "0")
        ends = begins + int(removed or 1) - 1
        if ends < first:
            shift += int(added or 1) - int(removed or 1)
        elif begins <= thread.line:
            thread.outdate()
            return
    thread.line += shift
    thread.start_line = thread.start_line and thread.start_line + shift
