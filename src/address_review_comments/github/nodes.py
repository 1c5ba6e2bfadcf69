"""A pull request and its conversation as GitHub sends them, and their reading as our models."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AliasPath, BeforeValidator, Field

from address_review_comments.footer import has_footer, strip_footer
from address_review_comments.github.shapes import GHOST, Actor, Author, Node, Page, Shape
from address_review_comments.model.bots import is_known_reviewer, plain_login
from address_review_comments.model.merging import Mergeable
from address_review_comments.model.review import (
    Comment,
    PullRequest,
    Repository,
    ReviewState,
    ReviewThread,
    SubmittedReview,
)

_TRUSTED = {"OWNER", "MEMBER", "COLLABORATOR"}
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_LOWERED = BeforeValidator(lambda value: str(value).lower())

Side = Literal["LEFT", "RIGHT"]
MergeableField = Annotated[
    Mergeable,
    BeforeValidator(
        lambda said: {"MERGEABLE": "yes", "CONFLICTING": "conflict"}.get(said, "unknown")
    ),
]


class Access(Shape):
    # None for an app's token.
    viewer_permission: str | None

    @property
    def may_write(self) -> bool:
        return self.viewer_permission in ("ADMIN", "MAINTAIN", "WRITE", None)


class _Repository(Access):
    is_archived: bool
    name_with_owner: str = ""
    web_commit_signoff_required: bool = False


class PullRequestNode(Node):
    """The fragment PullRequestFields."""

    number: int
    url: str
    title: str
    body: str
    state: Annotated[Literal["open", "closed", "merged"], _LOWERED]
    author: Author
    author_association: str
    base_ref_name: str
    base_ref_oid: str
    base_tip: str = Field("", validation_alias=AliasPath("baseRef", "target", "oid"))
    mergeable: MergeableField
    head_ref_name: str
    head_ref_oid: str
    head_ref: Shape | None
    repository: _Repository
    head_repository: _Repository | None
    is_cross_repository: bool
    maintainer_can_modify: bool
    auto_merge_request: Shape | None
    is_in_merge_queue: bool
    locked: bool

    @property
    def is_by_outsider(self) -> bool:
        """Whether it comes from the fork of someone who is no member or collaborator."""
        return self.is_cross_repository and self.author_association not in _TRUSTED

    def read(self, repository: Repository, *, fork_is_hidden: bool = False) -> PullRequest:
        base, fork = self.repository, self.head_repository
        head = None if self.is_cross_repository else repository
        if fork and self.is_cross_repository:
            owner, _, name = fork.name_with_owner.partition("/")
            head = repository.but(owner=owner, name=name)
        as_maintainer = base.may_write and self.maintainer_can_modify
        return PullRequest(
            id=self.id,
            number=self.number,
            url=self.url,
            title=self.title,
            body=self.body,
            state=self.state,
            author=self.author.login,
            base_branch=self.base_ref_name,
            base_sha=self.base_ref_oid,
            base_tip=self.base_tip,
            mergeable=self.mergeable,
            head_branch=self.head_ref_name,
            head_sha=self.head_ref_oid,
            head_repository=head,
            is_from_fork=self.is_cross_repository,
            maintainer_can_modify=self.maintainer_can_modify,
            has_auto_merge=self.auto_merge_request is not None,
            is_in_merge_queue=self.is_in_merge_queue,
            is_locked=self.locked,
            is_archived=base.is_archived,
            is_head_deleted=self.head_ref is None and not fork_is_hidden,
            can_comment=not base.is_archived and (base.may_write or not self.locked),
            can_push=not fork or (not fork.is_archived and (fork.may_write or as_maintainer)),
            can_request_reviews=base.may_write or base.viewer_permission == "TRIAGE",
            is_by_outsider=self.is_by_outsider,
            requires_sign_off=base.web_commit_signoff_required,
        )


class CommentNode(Node):
    url: str
    body: str
    created_at: str
    last_edited_at: str | None
    author: Author
    author_association: str
    is_minimized: bool


class _PushAccess(Shape):
    author_can_push_to_repository: bool


class ReviewNode(CommentNode, _PushAccess):
    state: Annotated[ReviewState | Literal["pending"], _LOWERED]
    submitted_at: str | None


class _Commit(Shape):
    oid: str


class ThreadCommentNode(CommentNode):
    state: str
    diff_hunk: str
    original_commit: _Commit | None
    pull_request_review: _PushAccess | None


class ThreadNode(Node):
    is_resolved: bool
    resolved_by: Actor | None
    is_outdated: bool
    path: str
    line: int | None
    start_line: int | None
    original_line: int | None
    original_start_line: int | None
    diff_side: Side
    start_diff_side: Side | None
    subject_type: str
    viewer_can_reply: bool
    viewer_can_resolve: bool
    comments: Page[ThreadCommentNode]


class CommentReader:
    """Reads comments and threads, knowing who is a bot and whose words are trusted."""

    def __init__(
        self, host: str, bot_logins: Iterable[str], viewer: str, pull: PullRequestNode
    ) -> None:
        self._host = host
        self._bots = set(map(plain_login, bot_logins))
        self.viewer = viewer
        author = viewer if pull.is_by_outsider else pull.author.full_login
        self._insiders = {viewer.lower(), author.lower()} - {GHOST}

    def login(self, actor: Actor) -> str:
        """The login, spelt as the viewer's if it is theirs: an app has `[bot]` only as viewer."""
        return self.viewer if actor.full_login == self.viewer else actor.login

    def comments(self, nodes: list[CommentNode], reviews: list[ReviewNode]) -> list[Comment]:
        """The pull request's comments. Only `reviews` show that a private member may push."""
        writers = {one.author.id for one in reviews if one.author_can_push_to_repository} - {""}
        return [self._comment(node, node.author.id in writers) for node in nodes]

    def summaries(self, nodes: list[ReviewNode]) -> list[Comment]:
        # Every reply comes wrapped in a review with no body.
        return [
            self._comment(node, node.author_can_push_to_repository, node.state)
            for node in nodes
            if node.state != "pending" and node.body.strip()
        ]

    def submitted_reviews(self, nodes: list[ReviewNode]) -> list[SubmittedReview]:
        found = [
            SubmittedReview(
                id=node.id,
                author=self.login(node.author),
                state=node.state,
                submitted_at=node.submitted_at or node.created_at,
                author_id=node.author.id,
                author_is_bot=self._is_bot(node.author),
            )
            for node in nodes
            if node.state != "pending"
        ]
        return sorted(found, key=lambda review: review.submitted_at)

    def thread(self, node: ThreadNode, comments: list[ThreadCommentNode]) -> ReviewThread | None:
        """The thread without the user's unsubmitted comments, or None if it has no others."""
        submitted = [one for one in comments if one.state != "PENDING"]
        if not submitted:
            return None
        first = submitted[0]
        is_file_level = node.subject_type == "FILE"
        start, end, original_start, original_end = (
            (None,) * 4 if is_file_level else _lines(node, first.diff_hunk)
        )
        return ReviewThread(
            id=node.id,
            is_resolved=node.is_resolved,
            resolved_by=node.resolved_by.login if node.resolved_by else None,
            is_outdated=node.is_outdated,
            path=node.path,
            diff_hunk=first.diff_hunk,
            current_start_line=start,
            current_end_line=end,
            original_start_line=original_start,
            original_end_line=original_end,
            original_commit=first.original_commit.oid if first.original_commit else None,
            diff_side=node.diff_side,
            start_diff_side=node.start_diff_side,
            is_file_level=is_file_level,
            can_reply=node.viewer_can_reply,
            can_resolve=node.viewer_can_resolve,
            comments=[self._comment(one, _can_push(one.pull_request_review)) for one in submitted],
        )

    def _comment(
        self, node: CommentNode, can_push: bool, review_state: ReviewState | None = None
    ) -> Comment:
        author, had_footer = node.author, has_footer(node.body)
        return Comment(
            id=node.id,
            url=node.url,
            created_at=node.created_at,
            edited_at=node.last_edited_at or "",
            body=strip_footer(node.body) if had_footer else node.body,
            raw_body=node.body if had_footer else None,
            had_footer=had_footer,
            is_minimized=node.is_minimized,
            review_state=review_state,
            author=self.login(author),
            author_id=author.id,
            co_author=self._co_author(author),
            author_is_bot=self._is_bot(author),
            # `bot_logins` can come from the branch under review, so it confers no trust.
            author_is_trusted=can_push
            or node.author_association in _TRUSTED
            or author.full_login.endswith("[bot]")
            or author.login.lower() in self._insiders,
        )

    def _is_bot(self, actor: Actor) -> bool:
        return (
            actor.full_login.endswith("[bot]")
            or is_known_reviewer(actor.login)
            or plain_login(actor.login) in self._bots
        )

    def _co_author(self, actor: Actor) -> str:
        if actor.database_id is None:
            return ""
        login = actor.full_login
        name = " ".join(re.sub(r"[<>\x00-\x1f]", " ", actor.name).split()) if actor.name else ""
        return f"{name or login} <{actor.database_id}+{login}@users.noreply.{self._host}>"


def _can_push(review: _PushAccess | None) -> bool:
    return review is not None and review.author_can_push_to_repository


def _lines(node: ThreadNode, hunk: str) -> tuple[int | None, ...]:
    """The first and last line, now and originally, all counted on the side where the range ends."""
    if node.start_diff_side in (None, node.diff_side):
        return node.start_line, node.line, node.original_start_line, node.original_line
    start = _on_side(node.diff_side, node.original_start_line, hunk)
    if start is None or node.original_line is None or start > node.original_line:
        return None, node.line, None, node.original_line
    moved = None if node.line is None else max(1, start + node.line - node.original_line)
    return moved, node.line, start, node.original_line


def _on_side(side: Side, line: int | None, hunk: str) -> int | None:
    """The first line of `side` that the hunk shows at or after `line` of the other side."""
    header, *rows = hunk.split("\n")
    if not (found := _HUNK_HEADER.match(header)):
        return None
    old, new = int(found[1]), int(found[2])
    for row in rows:
        in_old, in_new = not row.startswith(("+", "\\")), not row.startswith(("-", "\\"))
        if side == "RIGHT" and in_old and old == line:
            return new
        if side == "LEFT" and in_new and new == line:
            return old
        old, new = old + in_old, new + in_new
    return None
