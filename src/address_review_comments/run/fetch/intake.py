"""From what the user typed to a fetched review, its commits and the artifacts."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from address_review_comments.blocking import in_thread
from address_review_comments.git.runner import Git
from address_review_comments.github.client import GitHub, OnWait
from address_review_comments.github.fetch import fetch_review
from address_review_comments.github.finding import locate
from address_review_comments.github.hosts import find_token
from address_review_comments.github.paging import both
from address_review_comments.model.base import Model
from address_review_comments.model.review import PullRequest, Review, ReviewThread
from address_review_comments.settings import Settings

if TYPE_CHECKING:
    from address_review_comments.triage.items import WorkItems

# The authored diff, and any warnings about it.
_Diff = tuple[bytes, list[str]]


class Fetched(Model):
    """What `fetch --json` prints."""

    artifacts: str
    repository: str
    pull_request_number: int
    threads: int
    author_only_threads: int
    warnings: list[str]


# `asyncio.run` takes the repr of its result, which for thousands of threads costs a second.
@dataclass(frozen=True, repr=False)
class Intake:
    review: Review
    items: "WorkItems"
    # Those in the artifacts.
    threads: list[ReviewThread]
    artifacts: Path
    # The review's own, and those of the diff.
    warnings: list[str]

    def summary(self) -> Fetched:
        return Fetched(
            artifacts=str(self.artifacts),
            repository=self.review.repository.full_name,
            pull_request_number=self.review.pull_request.number,
            threads=len(self.threads),
            author_only_threads=self.items.author_only,
            warnings=self.warnings,
        )


async def take_in(
    git: Git,
    settings: Settings,
    selector: str | None,
    *,
    arguments: str,
    out: Path | None = None,
    before_run: Callable[[Review, "WorkItems"], object] | None = None,
    github: GitHub | None = None,
    on_wait: OnWait | None = None,
) -> Intake:
    """A run gives `before_run`, which is called once GitHub has been read, and may call it off.

    `github` is a client that is already open; `on_wait` is for the one made when there is none.
    """
    started_at = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    repository, requested = await asyncio.to_thread(locate, git, settings, selector)
    diffs: list[asyncio.Future[_Diff]] = []

    def start_on_diff(pull: PullRequest) -> None:
        from address_review_comments.run.fetch.prepare import read_diff

        loop = asyncio.get_running_loop()
        diffs.append(loop.run_in_executor(None, read_diff, git, repository, pull))
        # If the fetch fails too, its error is the one to show.
        diffs[0].add_done_callback(lambda done: done.cancelled() or done.exception())

    async with AsyncExitStack() as exits:
        if github is None:
            token = await asyncio.to_thread(find_token, repository.host)
            github = await exits.enter_async_context(GitHub(repository.host, token, on_wait))
        if (number := requested) is None:
            from address_review_comments.github.branches import find_pull_request_number

            number = await find_pull_request_number(github, git, repository)
        # A run may still be called off, so only `fetch` has git work while later pages arrive.
        early = (lambda pull: None) if before_run else start_on_diff
        fetching = fetch_review(
            github, repository, number, settings.bot_logins, on_first_page=early
        )
        review, _ = await both(fetching, _import_the_rest(github))

    from address_review_comments.journal.runs import resolved_items, settled_here
    from address_review_comments.run.fetch.artifacts import CommandRequest
    from address_review_comments.run.fetch.prepare import prepare
    from address_review_comments.triage.items import work_items

    resolved = resolved_items(await asyncio.to_thread(settled_here, repository, number))
    items = await asyncio.to_thread(
        work_items, review, author_comments=settings.author_comments, resolved_here=resolved
    )
    if before_run:
        await in_thread(before_run, review, items)
    if not diffs:
        start_on_diff(review.pull_request)
    command = CommandRequest(
        arguments=arguments,
        cwd=str(git.root),
        include_author_comments=settings.author_comments,
        requested_pull_number=requested,
        started_at=started_at,
    )
    threads, folder, warnings = await asyncio.to_thread(
        prepare, git, review, items, await diffs[0], command, selector, out, bool(before_run)
    )
    return Intake(review, items, threads, folder, [*review.warnings, *warnings])


async def _import_the_rest(github: GitHub) -> None:
    """Imports are most of a short fetch, so those that can wait fill its first round trip."""
    await github.first_request_sent()
    import_module("address_review_comments.journal.runs")
    from address_review_comments.run.fetch.prepare import build_validators

    build_validators()
