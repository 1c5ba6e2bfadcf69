"""The half of a fetch that follows GitHub's answer: the diff and the artifacts."""

from pathlib import Path

from address_review_comments.git.authored import authored_diff, fetch_commits
from address_review_comments.git.runner import Git
from address_review_comments.model.review import PullRequest, Repository, Review, ReviewThread
from address_review_comments.run.fetch.artifacts import (
    CommandRequest,
    FetchResponse,
    listed_threads,
    private_folder,
    screened,
    write_artifacts,
)
from address_review_comments.triage.items import WorkItems


def build_validators() -> None:
    for model in (WorkItems, CommandRequest, FetchResponse):
        model.model_rebuild()


def read_diff(git: Git, repository: Repository, pull: PullRequest) -> tuple[bytes, list[str]]:
    fetch_commits(git, repository, pull)
    return authored_diff(git, repository, pull)


def prepare(
    git: Git,
    review: Review,
    items: WorkItems,
    authored: tuple[bytes, list[str]],
    command: CommandRequest,
    selector: str | None,
    out: Path | None,
    is_for_run: bool,
) -> tuple[list[ReviewThread], Path, list[str]]:
    """The threads that were written, their folder, and any warnings."""
    selector = selector.strip() if selector and command.requested_pull_number else git.branch()
    # A `fetch` must not rewrite the files of a run that is under way.
    purpose = "run" if is_for_run else "fetch"
    folder = out.absolute() if out else private_folder(git.root, review, purpose)
    diff, warnings = authored
    threads = listed_threads(review, items, command.include_author_comments)
    if is_for_run:
        write_artifacts(folder, command, selector, *screened(review, threads), diff)
    else:
        write_artifacts(folder, command, selector, review, threads, diff)
    return threads, folder, warnings
