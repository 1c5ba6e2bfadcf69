"""`--stack`: which pull requests to go through."""

from pydantic import SecretStr

from address_review_comments.errors import NothingToDo
from address_review_comments.git.runner import Git
from address_review_comments.github.branches import find_pull_request_number
from address_review_comments.github.chains import stack_of
from address_review_comments.github.client import GitHub
from address_review_comments.model.review import Repository, StackEntry


async def open_stack(
    git: Git, repository: Repository, number: int | None, token: SecretStr
) -> list[StackEntry]:
    """Its open pull requests, from the bottom."""
    async with GitHub(repository.host, token) as github:
        number = number or await find_pull_request_number(github, git, repository)
        stack = await stack_of(github, repository, number)
    if entries := [entry for entry in stack.entries if entry.status not in ("merged", "closed")]:
        return entries
    raise NothingToDo(
        f"Nothing to address: the stack of #{number} has no open pull request.",
        "Run without --stack to answer one that is merged or closed.",
    )
