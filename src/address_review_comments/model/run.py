"""A run on one pull request. It is stored in the journal, so a new field needs a default."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from address_review_comments.model.base import Model
from address_review_comments.model.change import Base
from address_review_comments.model.obstacles import Obstacle, obstacles
from address_review_comments.model.review import PullRequest, Repository, ReviewThread

# "open" with its lock free means that the picker was killed. A web page may come and go.
PickerState = Literal["none", "open", "web", "aborted"]


class Options(Model):
    """The settings that a run keeps until it is finished."""

    author_comments: bool = False
    no_commit: bool = False
    # None while the user has not said; empty for no check.
    check: str | None = None
    check_timeout: float = Field(default=600, gt=0, description="Seconds that a check may take.")
    one_review: bool = True
    commits: Literal["each", "one", "fixup"] = "each"
    update: Literal["merge", "rebase"] = "merge"
    draft_replies: Literal["all", "bots"] = Field(
        default="all", description="Whom the agent's words may reach. You write to the others."
    )
    undo_seconds: float = Field(
        default=5,
        ge=0,
        le=3600,
        description="With `--push-first`: seconds that an approved reply waits for `u`.",
    )


@dataclass(frozen=True)
class CommitStyle:
    """What the repository expects of a commit message."""

    # Subjects read like `fix(cart): round totals`.
    is_conventional: bool = False
    # The user's `Signed-off-by` line, if commits need one.
    sign_off: str | None = None


@dataclass(frozen=True)
class Rounds:
    """How far the review has come. Sizes are in lines, added and removed."""

    number: int = 1
    size: int | None = None
    # None if the commit that was first reviewed is not in the clone.
    first_size: int | None = None
    # The commits that answered review, each by its author, time and subject, which a rebase keeps.
    own_commits: tuple[str, ...] = ()
    # The open items that are on lines of those commits.
    on_own_lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReviewReply:
    item_id: str
    body: str


@dataclass(frozen=True)
class OwnReview:
    """The review that holds our replies. It is recorded before any part of it is sent."""

    body: str
    # The items with no thread that `body` answers.
    body_answers: tuple[str, ...]
    replies: tuple[ReviewReply, ...]
    # None until GitHub has said that it has started the review.
    id: str | None = None
    # When it was asked for, for as long as that request has had no answer.
    started_at: float | None = None


@dataclass(frozen=True)
class Run:
    repository: Repository
    # Its `head_sha` is the commit that the items' lines are counted in.
    pull_request: PullRequest
    login: str
    checkout: str
    artifacts: str
    # The local branch for the head. It may be named unlike the head, and need not exist.
    branch: str
    base: Base
    options: Options = field(default_factory=Options)
    # What the settings files said of the options then, so that a later edit to them counts.
    filed_options: dict[str, Any] = field(default_factory=dict)
    style: CommitStyle = CommitStyle()
    rounds: Rounds = Rounds()
    # The heads that the pull request has had. What only they hold has been removed from it.
    earlier_heads: tuple[str, ...] = ()
    leaves_local_commits_out: bool = False
    # `--stack` has found another pull request below it.
    is_stacked: bool = False
    # The user wants their rewritten branch to take the head's place.
    sends_rewritten_branch: bool = False
    # With `--commits one`, the message as the user has edited it.
    single_message: str | None = None
    # The items whose changes that commit held when its message was edited.
    single_message_for: tuple[str, ...] = ()
    # The name of the agent host, if a host's agent drafts.
    host: str | None = None
    # The folder in which that host lets its agent have a workspace, if it cannot be the usual one.
    host_root: str | None = None
    picker: PickerState = "none"
    launched_at: float = 0
    # Since when a host's agent has been waiting for the user.
    waiting_since: float | None = None
    finished_at: float | None = None
    author_only: int = 0
    awaiting_reviewer: int = 0
    # Sentences about what was read and is not listed.
    notes: tuple[str, ...] = ()
    has_pending_review: bool = False
    narrowing: str = ""
    warnings: tuple[str, ...] = ()
    # What the workspaces lack, for the user and the agent.
    workspace_notes: tuple[str, ...] = ()
    # The login's comments from before the run.
    own_comment_ids: tuple[str, ...] = ()
    # False with `--agent none`.
    has_agent: bool = True
    # How many items in a row have reached their checkpoints with a failing check.
    failed_checks: int = 0
    # Outsiders whom the user has cleared for this pull request, in lower case.
    trusted_logins: tuple[str, ...] = ()
    # On an outsider's pull request: the heads whose code the user has let run, and whether that
    # code may have the user's ignored files and hooks.
    allowed_heads: tuple[str, ...] = ()
    has_given_files: bool = False
    # Login and node id of those who asked for changes, or were answered before this run.
    reviewers: tuple[tuple[str, str], ...] = ()
    own_review: OwnReview | None = None
    # How often a failing check has been drafted unasked, by its job's name and by its cause.
    check_drafts: dict[str, int] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return run_key(self.repository, self.pull_request.number)

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None

    @property
    def is_open(self) -> bool:
        """Whether the pull request is open. One that is not gets replies only."""
        return self.pull_request.state == "open"

    @property
    def is_by_outsider(self) -> bool:
        pull = self.pull_request
        return pull.is_by_outsider and pull.author.lower() != self.login.lower()

    @property
    def may_run(self) -> bool:
        """Whether an agent, the set-up, the check or a hook may be started on the head's code."""
        return not self.is_by_outsider or self.base.head in self.allowed_heads

    @property
    def is_trusted(self) -> bool:
        """Whether the head's code may have the user's ignored files and hooks."""
        return not self.is_by_outsider or (self.may_run and self.has_given_files)

    def is_users_to_write(self, item: ReviewThread) -> bool:
        """Whether the reply to the item may not be in an agent's words."""
        if self.options.draft_replies == "all" or not item.takes_reply:
            return False
        people = {each.author.lower() for each in item.comments if not each.author_is_bot}
        return not item.is_by_bots or bool(people - {self.login.lower()})

    @property
    def obstacle_to_changes(self) -> Obstacle | None:
        """Why no change can reach the pull request now."""
        if self.options.no_commit and self.is_open:
            return None  # the user pushes by other means
        return obstacles(self.pull_request).get("push")


def run_key(repository: Repository, number: int) -> str:
    return f"{repository.host}/{repository.full_name}#{number}".lower()
