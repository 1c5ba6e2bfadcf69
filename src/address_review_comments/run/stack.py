"""`--stack`: which pull requests to go through, and which branches that leaves behind."""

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


def needs_restacking(git: Git, entries: list[StackEntry]) -> list[str]:
    heads = {entry.head_branch for entry in entries}
    behind: dict[str, str] = {}
    for entry in entries:
        base = entry.base_branch
        if base in behind or (base in heads and _lacks(git, entry.head_branch, base)):
            behind[entry.head_branch] = (
                f"{entry.head_branch} (#{entry.number}) needs restacking onto {base}; "
                "nothing was rebased."
            )
    return list(behind.values())


def _lacks(git: Git, branch: str, base: str) -> bool:
    """Whether the branch, as it was last pushed or fetched, lacks the tip of the one below."""
    listed = git.run("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{base}")
    tips = listed.text.split()
    copies = f"refs/remotes/*/{branch}"
    return any(not git.ask("for-each-ref", f"--contains={tip}", copies) for tip in tips)
