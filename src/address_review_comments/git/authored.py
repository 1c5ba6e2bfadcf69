"""A pull request's own change, from local git. Getting its commits moves no ref."""

import re

from address_review_comments.errors import Problem
from address_review_comments.git.diff import diff_trees, mark_generated
from address_review_comments.git.remotes import read_remotes
from address_review_comments.git.runner import FETCH, Git, Result
from address_review_comments.model.review import PullRequest, Repository

_NOT_THERE = re.compile("couldn't find remote ref|not our ref|unadvertised object|bad object")
# A clone is shallow because its history is large, so it gets little more of that than it needs.
_MORE_HISTORY = [f"--deepen={4**step}" for step in range(3, 11)]


def fetch_commits(git: Git, repository: Repository, pull: PullRequest) -> None:
    """Make the head local, and the base if it can be had. With both here, nothing is fetched."""
    # Each commit, and the refs that lead to it on a server that serves no commit by its id.
    routes = {
        pull.base_sha: [f"refs/heads/{pull.base_branch}"],
        pull.base_tip: [f"refs/heads/{pull.base_branch}"],
        pull.head_sha: [f"refs/pull/{pull.number}/head", f"refs/heads/{pull.head_branch}"],
    }
    if not re.fullmatch("[0-9a-f]{40,64}", pull.head_sha):
        raise Problem(f"GitHub names no commit as the head of #{pull.number}.", "Try again later.")

    def missing() -> list[str]:
        shas = [sha for sha in routes if sha.isalnum()]
        asked = "".join(f"{sha}^{{commit}}\n" for sha in shas).encode()
        found = git.attempt("cat-file", "--batch-check=%(objectname)", stdin=asked).text.split("\n")
        return [sha for sha in shas if sha not in found]

    if not missing():
        return
    said = ""
    for source in read_remotes(git).sources(repository):
        refs = [[ref] for sha in missing() for ref in routes[sha]]
        for wanted in (missing(), *refs):
            result = _fetch(git, source, *wanted)
            if not missing():
                return
            said = result.messages or said
            if not result.ok and not _NOT_THERE.search(result.messages):
                break
    if pull.head_sha in missing():
        why = " ".join(said.split()[:60]).rstrip(".") or "the remote does not have it"
        raise Problem(
            f"The head of #{pull.number} ({pull.head_sha[:7]}) could not be fetched: {why}.",
            f"Check that `git fetch` works here for {repository.full_name}, then run this again.",
        )


def authored_diff(git: Git, repository: Repository, pull: PullRequest) -> tuple[bytes, list[str]]:
    """Merge base to head, less generated files, for `git apply`; and any warnings."""
    base = _merge_base(git, pull)
    for depth in _MORE_HISTORY:
        if base is None and git.ask("rev-parse", "--is-shallow-repository") == "true":
            source = read_remotes(git).sources(repository)[0]
            if not _fetch(git, source, pull.head_sha, pull.base_sha, depth=depth).ok:
                break
            base = _merge_base(git, pull)
    if base is None:
        raise Problem(
            f"This clone has no commit that #{pull.number} shares with {pull.base_branch}.",
            f"Fetch {pull.base_branch} from {repository.full_name}, then run this again.",
        )
    files, warnings = diff_trees(git, base, pull.head_sha, applicable=True), []
    try:
        files = mark_generated(git, files, pull.head_sha)
    except Problem as problem:
        warnings.append(f"Generated files could not be told, so the diff is whole. {problem.cause}")
    return b"".join(file.patch for file in files if not file.is_generated), warnings


def _merge_base(git: Git, pull: PullRequest) -> str | None:
    def with_head(base: str) -> str | None:
        return git.ask("merge-base", "--end-of-options", base, pull.head_sha)

    if pull.base_sha and (found := with_head(pull.base_sha)):
        return found
    folders = [f"refs/remotes/{remote.name}" for remote in read_remotes(git).all] + ["refs/heads"]
    return next(filter(None, (with_head(f"{one}/{pull.base_branch}") for one in folders)), None)


def _fetch(git: Git, source: str, *wanted: str, depth: str = "") -> Result:
    options = [*FETCH, "--refmap=", *filter(None, [depth])]
    return git.attempt_remote(*options, "--end-of-options", source, *filter(None, wanted))
