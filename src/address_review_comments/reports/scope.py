"""What all reports share: which pull requests they cover, read all at once."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.git.runner import Git
from address_review_comments.github.batching import BatchingGitHub
from address_review_comments.github.branches import find_pull_request_number
from address_review_comments.github.chains import stack_of
from address_review_comments.github.client import GitHub, OnWait
from address_review_comments.github.finding import find_repository, parse_selector
from address_review_comments.github.hosts import default_host, find_token
from address_review_comments.github.paging import together
from address_review_comments.model.base import Model
from address_review_comments.model.review import Repository
from address_review_comments.settings import Settings, load_settings

_T = TypeVar("_T")


class Report(Model):
    # None for `status --mine`, where each pull request has its own.
    repository: str | None
    # What to do about it; for an empty result, why it is empty.
    next_steps: list[str]
    # What could not be read, and why.
    warnings: list[str]


class _Part(Protocol):
    @property
    def problem(self) -> object: ...


@dataclass(frozen=True)
class Request:
    """What the user or the agent asked about."""

    folder: Path
    pull_requests: Sequence[str | int] = ()
    repo: str | None = None
    on_wait: OnWait | None = None


@dataclass(frozen=True)
class Scope:
    github: GitHub
    repository: Repository
    settings: Settings
    folder: Path
    named: list[int]

    async def numbers(self, *, merged_too: bool = True) -> list[int]:
        """The pull requests that were named, or else the current branch's stack, bottom first."""
        if self.named:
            return self.named
        git = await asyncio.to_thread(Git.find, self.folder)
        number = await find_pull_request_number(self.github, git, self.repository)
        stack = await stack_of(self.github, self.repository, number)
        left_out = ("closed",) if merged_too else ("closed", "merged")
        return [one.number for one in stack.entries if one.is_current or one.status not in left_out]

    async def each(
        self, numbers: list[int], read: Callable[..., Coroutine[Any, Any, _T]], *more: object
    ) -> dict[int, _T]:
        """`read(github, repository, number, *more)` for each number, started together."""
        found = await together(*(read(self.github, self.repository, n, *more) for n in numbers))
        return dict(zip(numbers, found, strict=True))


@asynccontextmanager
async def open_scope(request: Request) -> AsyncIterator[Scope]:
    repository, settings, numbers = await asyncio.to_thread(_local_facts, request)
    token = await asyncio.to_thread(find_token, repository.host)
    async with BatchingGitHub(repository.host, token, request.on_wait) as github:
        yield Scope(github, repository, settings, request.folder, numbers)


def unavailable(what: str, parts: Mapping[int, _Part]) -> list[str]:
    """One warning for each cause, however many pull requests it struck."""
    struck: dict[str, list[int]] = {}
    for number, part in parts.items():
        if part.problem:
            struck.setdefault(str(part.problem), []).append(number)
    return [f"{what} of {listed(numbers)}: unavailable. {why}" for why, numbers in struck.items()]


def listed(numbers: Sequence[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers)


def own_host(request: Request) -> tuple[str, str | None, Settings]:
    """The host of `--repo` or of this clone, else the default; and `--repo`, in lower case."""
    try:
        repository, settings, _ = _local_facts(request)
    except Problem as problem:
        if request.repo or isinstance(problem, UsageProblem):
            raise
        return default_host(), None, load_settings(None)
    return repository.host, repository.full_name.lower() if request.repo else None, settings


def _local_facts(request: Request) -> tuple[Repository, Settings, list[int]]:
    selectors = [parse_selector(str(text)) for text in request.pull_requests]
    named = {(one.host, one.full_name.lower()): one for _, one in selectors if one is not None}
    # With the repository named, no checkout is needed.
    top = Git(request.folder).ask("rev-parse", "--show-toplevel")
    read_settings = partial(load_settings, Path(top) if top else None, {"repo": request.repo})
    settings = read_settings()
    if request.repo or not named:
        git = Git(request.folder) if top or settings.repo else Git.find(request.folder)
        found = find_repository(git, settings.repo)
        named[found.host, found.full_name.lower()] = found
    if len(named) > 1:
        raise UsageProblem(
            f"That names several repositories: {', '.join(name for _, name in named)}.",
            "Ask about one at a time.",
        )
    (repository,) = named.values()
    return (
        repository,
        read_settings(repository),
        list(dict.fromkeys(number for number, _ in selectors)),
    )
