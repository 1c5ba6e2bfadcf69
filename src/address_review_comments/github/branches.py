"""The pull request of the current branch, found as gh finds it."""

import asyncio
import re
from typing import NamedTuple

from address_review_comments.git.remotes import Remote, read_remotes
from address_review_comments.git.runner import Git
from address_review_comments.github.client import GitHub, PageSize
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.failures import NotFound
from address_review_comments.github.paging import together
from address_review_comments.github.shapes import Actor, Author, Page, Shape
from address_review_comments.model.review import Repository

# Every fork's `main` or `patch-1` matches by name; past this many pages, ask for the number.
_MOST_PAGES = 10
_GIVE_NUMBER = "Give the pull request's number or URL."


class NoPullRequest(NotFound):
    """The checkout is on no pull request's branch."""


class _Head(NamedTuple):
    repository: Repository
    name: str
    # The branch only tracks it, and may merely have been started from it.
    is_tracked: bool = False

    @property
    def owner_login(self) -> str:
        return self.repository.owner.lower()


class _PullRequest(Shape):
    number: int
    state: str
    head_ref_oid: str
    author: Author
    head_repository_owner: Author

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"


class _Owned(Shape):
    owner: Actor

    @property
    def owner_login(self) -> str:
        return self.owner.login.lower()


class _Branch(Shape):
    name: str


class _Base(_Owned):
    default_branch_ref: _Branch | None
    pull_requests: Page[_PullRequest]


class _Found(Shape):
    viewer: Actor
    head: _Owned | None
    repository: _Base


async def find_pull_request_number(github: GitHub, git: Git, repository: Repository) -> int:
    branch, commit, heads = await asyncio.to_thread(_local_facts, git, repository)
    if isinstance(heads, int):
        return heads
    found = await together(*(_pull_requests(github, repository, head, commit) for head in heads))
    # A namesake serves only where no remote leads to the fork that the branch was pushed to.
    matches = [pull for own, _ in found for pull in own] or [
        pull for _, namesakes in found for pull in namesakes
    ]
    if not matches:
        raise NoPullRequest(
            f"No pull request was found in {repository.full_name} for the branch {branch}.",
            "Give the pull request's number or URL, or its repository with --repo OWNER/NAME.",
        )
    return next((pull for pull in matches if pull.is_open), matches[0]).number


def _local_facts(git: Git, repository: Repository) -> tuple[str, str | None, list[_Head] | int]:
    """The branch, its commit, and its number or else the names that it may have on GitHub."""
    branch = git.branch()
    if branch is None:
        raise NoPullRequest("HEAD is detached, so no branch names a pull request.", _GIVE_NUMBER)
    remotes = read_remotes(git)
    tracked_remote, merge = remotes.upstream_of(branch)
    if number := re.fullmatch(r"refs/pull/([0-9]+)/head", merge or ""):
        return branch, None, int(number[1])
    push_remote = remotes.push_remote_of(branch)
    pusher = _repository(push_remote, repository, pushing=True)
    heads = [_Head(pusher, branch)]
    # Differs from the branch's own name with a push refspec or `push.default=upstream`.
    pushed = git.ask("rev-parse", "--symbolic-full-name", "@{push}") or ""
    if push_remote and pushed.startswith(prefix := f"refs/remotes/{push_remote.name}/"):
        heads.append(_Head(pusher, pushed.removeprefix(prefix), is_tracked=True))
    if merge:
        source = _repository(tracked_remote, repository, pushing=False)
        heads.append(_Head(source, merge.removeprefix("refs/heads/"), is_tracked=True))
    distinct: dict[tuple[str, str], _Head] = {}
    for head in heads:
        distinct.setdefault((head.owner_login, head.name), head)
    return branch, git.commit_id("HEAD"), list(distinct.values())


def _repository(remote: Remote | None, base: Repository, *, pushing: bool) -> Repository:
    known = (remote.pushes_to if pushing else remote.fetches_from) if remote else ()
    return next((one for one in known if one.host == base.host), base)


async def _pull_requests(
    github: GitHub, repository: Repository, head: _Head, commit: str | None
) -> tuple[list[_PullRequest], list[_PullRequest]]:
    """Those whose head this is, newest first; and other forks' namesakes at the same commit."""
    size, cursor = PageSize(), None
    namesakes: list[_PullRequest] = []
    for _ in range(_MOST_PAGES):
        found = await _read_page(github, repository, head, cursor, size)
        base, owner = found.repository, (found.head or head).owner_login
        is_default = (
            base.default_branch_ref is not None and base.default_branch_ref.name == head.name
        )
        if is_default and head.is_tracked and owner == base.owner_login:
            break
        pulls = [pull for pull in base.pull_requests.nodes if pull.is_open or not is_default]
        if own := [pull for pull in pulls if pull.head_repository_owner.login.lower() == owner]:
            return own, []
        namesakes += [pull for pull in pulls if pull.head_ref_oid == commit and not is_default]
        if not base.pull_requests.has_more:
            break
        cursor = base.pull_requests.page_info.end_cursor
    # The user's own first, then the oldest: a copy of a branch comes after the original.
    viewer = found.viewer.login
    return [], sorted(namesakes, key=lambda pull: (pull.author.login != viewer, pull.number))


async def _read_page(
    github: GitHub, repository: Repository, head: _Head, cursor: str | None, size: PageSize
) -> _Found:
    variables = {
        "owner": repository.owner,
        "name": repository.name,
        "headOwner": head.repository.owner,
        "headName": head.repository.name,
        "branch": head.name,
        "cursor": cursor,
    }
    answer = await github.query_partial(load_document(QUERIES / "branch.graphql"), variables, size)
    # A fork may be gone, or closed to the token.
    if answer.problem and any(error.get("path") != ["head"] for error in answer.errors):
        raise answer.problem
    return _Found.at(answer.data)
