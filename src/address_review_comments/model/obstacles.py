"""What, in a pull request's state, keeps a fix from landing or a reply from being posted."""

from typing import Literal

from address_review_comments.model.base import Model
from address_review_comments.model.review import PullRequest

Blocks = Literal["push", "reply", "resolve"]

LACKS_SCOPE = "The token has neither the `repo` nor the `public_repo` scope, so it cannot reply."
NEEDS_SCOPE = "Give it the `repo` scope, or use the token from `gh auth login`."
REQUEST_ON_THE_PAGE = (
    "On the pull request's page, press Re-request review (the arrows beside a reviewer's name)."
)


class Obstacle(Model):
    # A blocked resolve can go on once the fix is pushed; a blocked push or reply cannot.
    blocks: Blocks
    cause: str
    hint: str

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}"


def obstacles(pull: PullRequest) -> dict[Blocks, Obstacle]:
    """For each step that is blocked, the weightiest reason."""
    found = (_to_push(pull), _to_reply(pull), _to_resolve(pull))
    return {obstacle.blocks: obstacle for obstacle in found if obstacle}


def why_no_review_request(pull: PullRequest) -> str | None:
    """What to tell a user who cannot request a review from here, such as a fork's author."""
    if pull.can_request_reviews:
        return None
    return f"GitHub's API requests reviews only for those with write access. {REQUEST_ON_THE_PAGE}"


def _to_push(pull: PullRequest) -> Obstacle | None:
    name, branch = f"#{pull.number}", pull.head_branch
    carry_over = f"Cherry-pick your commits onto a new branch from {pull.base_branch}."
    if pull.is_archived:
        cause, hint = "The repository is archived, so no fix can land.", "Have it unarchived."
    elif pull.state == "merged":
        cause, hint = f"{name} is merged, so a push no longer reaches it.", carry_over
    elif pull.is_head_deleted:
        cause, hint = f"The branch of {name}, {branch}, has been deleted.", carry_over
    elif pull.state == "closed":
        cause, hint = f"{name} is closed, so a push no longer reaches it.", "Reopen it first."
    elif not pull.can_push:
        where = pull.head_repository.full_name if pull.head_repository else "its fork"
        cause = f"You may not push to {branch} in {where}."
        hint = "Ask for write access"
        if not pull.maintainer_can_modify and pull.is_from_fork:
            hint += f", or ask @{pull.author} to allow edits by maintainers"
        hint += "."
    elif pull.is_in_merge_queue:
        cause = f"{name} is in the merge queue, where its branch takes no push."
        hint = "Take it out of the queue first."
    else:
        return None
    return Obstacle(blocks="push", cause=cause, hint=hint)


def _to_reply(pull: PullRequest) -> Obstacle | None:
    if pull.token_lacks_scope:
        cause, hint = LACKS_SCOPE, NEEDS_SCOPE
    elif pull.can_comment:
        return None
    elif pull.is_archived:
        cause, hint = "The repository is archived, so it takes no reply.", "Have it unarchived."
    else:
        cause = f"The conversation of #{pull.number} is locked, so you cannot reply."
        hint = "Ask a maintainer to unlock it."
    return Obstacle(blocks="reply", cause=cause, hint=hint)


def _to_resolve(pull: PullRequest) -> Obstacle | None:
    if not (pull.has_auto_merge and pull.state == "open"):
        return None
    return Obstacle(
        blocks="resolve",
        cause=f"Auto-merge is on, so a resolve could merge #{pull.number} without its fix.",
        hint="Resolves wait for the push.",
    )
