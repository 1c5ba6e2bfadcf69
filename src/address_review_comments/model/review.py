"""A pull request's review, as every layer sees it. Artifacts and the journal store these."""

from typing import Literal, Self

from address_review_comments.model.base import Model, Numerous
from address_review_comments.model.merging import Mergeable

Severity = Literal["bug", "flagged", "unrated", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("bug", "flagged", "unrated", "warning", "info")
# A finding is one point inside a bot's summary or comment. A comment is a whole one, or a review's.
# A task is something that the user asks of the agent.
ItemKind = Literal["thread", "finding", "comment", "check", "update", "task"]
ReviewState = Literal["approved", "changes_requested", "commented", "dismissed"]


class Repository(Model):
    host: str
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"


class PullRequest(Model):
    number: int
    title: str
    body: str
    author: str
    base_branch: str
    head_branch: str
    head_sha: str
    id: str = ""
    url: str = ""
    state: Literal["open", "closed", "merged"] = "open"
    base_sha: str = ""
    # Where the base branch is now. GitHub moves `base_sha` only when the head moves.
    base_tip: str = ""
    mergeable: Mergeable = "unknown"
    # None once a fork has been deleted.
    head_repository: Repository | None = None
    is_from_fork: bool = False
    maintainer_can_modify: bool = False
    has_auto_merge: bool = False
    is_in_merge_queue: bool = False
    is_locked: bool = False
    is_archived: bool = False
    is_head_deleted: bool = False
    # What the user may do; true also where GitHub does not tell, as for an app's token.
    can_comment: bool = True
    can_push: bool = True
    can_request_reviews: bool = True
    # It comes from a fork, and its author is no owner, member or collaborator.
    is_by_outsider: bool = False
    requires_sign_off: bool = False
    # The token is a classic one with no scope that lets it write, whatever its user may do.
    token_lacks_scope: bool = False


class Comment(Numerous):
    """A comment in a thread, a review's summary, or a comment on the pull request."""

    body: str
    author: str
    author_is_bot: bool
    id: str = ""
    url: str = ""
    created_at: str = ""
    # Empty if it has never been edited.
    edited_at: str = ""
    # The user, an owner, member or collaborator, one who may push, or an app.
    author_is_trusted: bool = True
    # It ended in our footer, which `body` no longer has.
    had_footer: bool = False
    # What GitHub holds, where a footer or a bot's boilerplate was taken out of `body`.
    raw_body: str | None = None
    # Set for a review's summary alone.
    review_state: ReviewState | None = None
    is_minimized: bool = False
    # The author's node id, by which a review is requested. Empty for a deleted account.
    author_id: str = ""
    # `Name <noreply address>`, for a Co-authored-by line. Empty for a deleted account.
    co_author: str = ""

    @property
    def exact_body(self) -> str:
        return self.body if self.raw_body is None else self.raw_body


class SubmittedReview(Model):
    """Who reviewed and with what result, whether or not the review has a body."""

    id: str
    author: str
    state: ReviewState
    submitted_at: str
    author_id: str = ""
    author_is_bot: bool = False


class ReviewThread(Numerous):
    """An item of work. Only those whose `kind` is "thread" have a thread on GitHub."""

    id: str
    is_resolved: bool
    is_outdated: bool
    path: str | None
    diff_hunk: str
    current_start_line: int | None
    current_end_line: int | None
    comments: list[Comment]
    original_start_line: int | None = None
    original_end_line: int | None = None
    # The commit that the original lines refer to; None if GitHub no longer has it.
    original_commit: str | None = None
    diff_side: Literal["LEFT", "RIGHT"] = "RIGHT"
    # Where a range begins. Its lines are counted on `diff_side` even if this is the other.
    start_diff_side: Literal["LEFT", "RIGHT"] | None = None
    is_file_level: bool = False
    can_reply: bool = True
    can_resolve: bool = True
    severity: Severity = "unrated"
    # Other threads on overlapping lines, which one fix may answer too.
    same_lines_as: list[str] = []
    kind: ItemKind = "thread"
    # Resolved on GitHub, but a reviewer has objected since our reply, so it is work again.
    is_reopened: bool = False
    # None while it is open, and where GitHub does not tell.
    resolved_by: str | None = None

    @classmethod
    def without_place(cls, item_id: str, kind: ItemKind, comment: Comment) -> Self:
        """An item that is about no file in particular."""
        return cls(
            id=item_id,
            kind=kind,
            is_resolved=False,
            is_outdated=False,
            path=None,
            diff_hunk="",
            current_start_line=None,
            current_end_line=None,
            comments=[comment],
        )

    @property
    def takes_reply(self) -> bool:
        """False for work that nobody on GitHub has asked for in words."""
        return self.kind in ("thread", "finding", "comment")

    @property
    def is_by_bots(self) -> bool:
        """Whether a reply would be to bots alone. Our own earlier replies do not count."""
        is_all = all(each.author_is_bot or each.had_footer for each in self.comments)
        return self.takes_reply and self.comments[0].author_is_bot and is_all

    @property
    def reviewer(self) -> str:
        return self.comments[0].author

    @property
    def url(self) -> str:
        return self.comments[0].url

    def is_only_by(self, login: str) -> bool:
        # Deleted accounts are all called ghost, and need not be one person.
        name = login.lower()
        return name != "ghost" and all(each.author.lower() == name for each in self.comments)

    @property
    def lines(self) -> tuple[int, int] | None:
        """First and last line; an outdated thread has only those of the commit it was made on."""
        if self.is_file_level:
            return None
        if self.current_end_line is not None:
            return self.current_start_line or self.current_end_line, self.current_end_line
        if self.original_end_line is not None:
            return self.original_start_line or self.original_end_line, self.original_end_line
        return None

    @property
    def location(self) -> str:
        if self.path is None:
            return f"the {self.kind}" if self.kind in ("update", "task") else "the pull request"
        if self.lines is None:
            return self.path
        first, last = self.lines
        return f"{self.path}:{last}" if first == last else f"{self.path}:{first}-{last}"


class StackEntry(Model):
    position: int
    number: int
    title: str
    status: Literal["open", "draft", "queued", "merged", "closed"]
    head_branch: str
    base_branch: str
    url: str
    is_current: bool


class Stack(Model):
    # None for a chain of branches that GitHub does not know as a stack.
    number: int | None
    trunk: str
    size: int
    entries: list[StackEntry]


class Review(Model):
    """All that was read about one pull request."""

    repository: Repository
    login: str
    pull_request: PullRequest
    # Resolved ones too, in GitHub's order; each has at least one comment.
    threads: list[ReviewThread]
    summaries: list[Comment]
    comments: list[Comment]
    # Oldest first. Each reply in a thread adds one, as "commented".
    submitted_reviews: list[SubmittedReview] = []
    stack: Stack | None = None
    has_pending_review: bool = False
    warnings: list[str] = []
