"""What the mock holds. Change any attribute at any time; take a node off its list to delete it.

A GraphQL field with no resolver of its own reads the attribute of that name, in snake case.
An author is a login: `name[bot]` is an app, and None a deleted account.
"""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar


def timestamp(epoch: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if epoch is None else epoch, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False, repr=False, kw_only=True)
class Node:
    """A subclass has the name of its GraphQL type."""

    prefix: ClassVar[str]
    id: str = ""
    database_id: int = 0
    # False for a write that GitHub has taken, and that reads do not show yet.
    visible: bool = True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    @property
    def exists(self) -> bool:
        return True


AnyNode = TypeVar("AnyNode", bound=Node)


@dataclass(eq=False, repr=False, kw_only=True)
class Authored(Node):
    body: str = ""
    author: str | None = "reviewer"
    # None: NONE for an app or a deleted account, CONTRIBUTOR for a private member, else MEMBER.
    association: str | None = None
    created_at: str = field(default_factory=timestamp)
    last_edited_at: str | None = None
    is_minimized: bool = False

    def edit(self, body: str) -> None:
        self.body, self.last_edited_at = body, timestamp()


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequestReviewComment(Authored):
    prefix = "PRRC"
    thread: "PullRequestReviewThread"
    # The review that holds it; while that one is pending, so is the comment.
    review: "PullRequestReview | None" = None

    @property
    def state(self) -> str:
        return "PENDING" if self.review and self.review.state == "PENDING" else "SUBMITTED"

    @property
    def diff_hunk(self) -> str:
        return self.thread.diff_hunk

    @property
    def url(self) -> str:
        return f"{self.thread.pull_request.url}#discussion_r{self.database_id}"

    def delete(self) -> None:
        self.thread.comments.remove(self)
        if not self.thread.comments:
            self.thread.delete()

    @property
    def exists(self) -> bool:
        return self in self.thread.comments and (self.review is None or self.review.exists)


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequestReviewThread(Node):
    prefix = "PRRT"
    pull_request: "PullRequest"
    path: str
    line: int | None
    original_line: int | None
    start_line: int | None = None
    original_start_line: int | None = None
    # The head when the thread was started.
    original_commit: str | None
    diff_hunk: str = "@@ -1,1 +1,1 @@\n-before\n+after"
    diff_side: str = "RIGHT"
    # None: the same side, or no range.
    start_diff_side: str | None = None
    subject_type: str = "LINE"
    is_resolved: bool = False
    resolved_by: str | None = None
    is_outdated: bool = False
    comments: list[PullRequestReviewComment] = field(default_factory=list)

    def add_comment(self, body: str, **fields: Any) -> PullRequestReviewComment:
        comment = PullRequestReviewComment(thread=self, body=body, **fields)
        return self.pull_request.repository.site.add(comment, self.comments)

    def outdate(self) -> None:
        self.is_outdated, self.line, self.start_line = True, None, None

    def delete(self) -> None:
        self.pull_request.threads.remove(self)

    @property
    def exists(self) -> bool:
        return self in self.pull_request.threads


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequestReview(Authored):
    prefix = "PRR"
    pull_request: "PullRequest"
    state: str = "COMMENTED"
    # When it was submitted, if it was pending before.
    published_at: str | None = None

    @property
    def comments(self) -> list[PullRequestReviewComment]:
        threads = self.pull_request.threads
        held = [one for thread in threads for one in thread.comments if one.review is self]
        return sorted(held, key=lambda comment: comment.database_id)

    @property
    def submitted_at(self) -> str | None:
        return None if self.state == "PENDING" else self.published_at or self.created_at

    @property
    def url(self) -> str:
        return f"{self.pull_request.url}#pullrequestreview-{self.database_id}"

    @property
    def exists(self) -> bool:
        return self in self.pull_request.reviews


@dataclass(eq=False, repr=False, kw_only=True)
class IssueComment(Authored):
    prefix = "IC"
    pull_request: "PullRequest"

    @property
    def url(self) -> str:
        return f"{self.pull_request.url}#issuecomment-{self.database_id}"

    @property
    def exists(self) -> bool:
        return self in self.pull_request.comments


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequest(Authored):
    prefix = "PR"
    repository: "Repository"
    number: int
    # None once a fork has been deleted.
    head_repository: "Repository | None"
    title: str = "Add a feature"
    state: str = "OPEN"
    base_ref_name: str = "main"
    base_ref_oid: str = "b" * 40
    head_ref_name: str = "feature"
    head_ref_oid: str = "a" * 40
    is_draft: bool = False
    is_in_merge_queue: bool = False
    maintainer_can_modify: bool = False
    has_auto_merge: bool = False
    # Set where auto-merge was switched on through the API. It merges once the rules are met.
    auto_merge_method: str | None = None
    # Where the base branch is in `remote`.
    base_tip: str | None = None
    # The request that first asked about this head and base, and whether they conflict.
    test_merges: dict[tuple[str, str], tuple[object, bool]] = field(default_factory=dict)
    locked: bool = False
    is_head_deleted: bool = False
    merged_at: str | None = None
    updated_at: str = field(default_factory=timestamp)
    # The bare repository that has the head branch, for branch.py; and what a push there starts.
    remote: Path | None = None
    on_push: "Callable[[PullRequest], object] | None" = None
    # What REST serves as the pull request's diff.
    diff: str = ""
    stack: "PullRequestStack | None" = None
    pushed_at: str | None = None
    threads: list[PullRequestReviewThread] = field(default_factory=list)
    reviews: list[PullRequestReview] = field(default_factory=list)
    comments: list[IssueComment] = field(default_factory=list)
    # None: it follows from the reviews and the rules.
    review_decision: str | None = None
    requested_reviewers: list[str] = field(default_factory=list)
    linked_issues: list["Issue"] = field(default_factory=list)
    # Filled by the functions of checks.py and timeline.py.
    checks: list[Node] = field(default_factory=list)
    base_checks: list[Node] = field(default_factory=list)
    events: list[Authored] = field(default_factory=list)

    def add_thread(
        self, body: str, *, path: str = "app.py", line: int | None = 1, **fields: Any
    ) -> PullRequestReviewThread:
        """`author`, `association`, `created_at` and `review` go to the first comment."""
        of_comment = fields.keys() & {"author", "association", "created_at", "review"}
        first = {name: fields.pop(name) for name in of_comment}
        fields.setdefault("original_line", line)
        fields.setdefault("original_start_line", fields.get("start_line"))
        fields.setdefault("original_commit", self.head_ref_oid)
        thread = PullRequestReviewThread(pull_request=self, path=path, line=line, **fields)
        if thread.is_outdated:
            thread.outdate()
        self.repository.site.add(thread, self.threads).add_comment(body, **first)
        return thread

    def add_review(self, body: str, **fields: Any) -> PullRequestReview:
        review = PullRequestReview(pull_request=self, body=body, **fields)
        return self.repository.site.add(review, self.reviews)

    def add_comment(self, body: str, **fields: Any) -> IssueComment:
        comment = IssueComment(pull_request=self, body=body, **fields)
        return self.repository.site.add(comment, self.comments)

    @property
    def is_locked_to_viewer(self) -> bool:
        return self.locked and self.repository.viewer_permission in ("READ", "TRIAGE")

    def start_pending_review(self) -> PullRequestReview:
        """The viewer's draft. Set its `state` to submit it; take it off `reviews` to discard it."""
        return self.add_review("", author=self.repository.site.viewer, state="PENDING")

    @property
    def pending_review(self) -> PullRequestReview | None:
        draft = (self.repository.site.viewer, "PENDING")
        return next((one for one in self.reviews if (one.author, one.state) == draft), None)

    @property
    def is_cross_repository(self) -> bool:
        return self.head_repository is not self.repository

    @property
    def url(self) -> str:
        return f"{self.repository.url}/pull/{self.number}"


@dataclass(eq=False, repr=False, kw_only=True)
class PullRequestStack(Node):
    prefix = "PRS"
    number: int
    # From the bottom up.
    pull_requests: list[PullRequest]

    @property
    def base_ref_name(self) -> str:
        return self.pull_requests[0].base_ref_name

    @property
    def size(self) -> int:
        return len(self.pull_requests)


@dataclass(eq=False, repr=False, kw_only=True)
class Label(Node):
    prefix = "LA"
    name: str


@dataclass(eq=False, repr=False, kw_only=True)
class Issue(Authored):
    prefix = "I"
    repository: "Repository"
    number: int
    title: str
    state: str = "OPEN"
    labels: list[Label] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"{self.repository.url}/issues/{self.number}"


@dataclass(kw_only=True)
class Rules:
    """A ruleset. An admin may bypass it, and the API lets them without a word."""

    approvals: int = 0
    checks: list[str] = field(default_factory=list)
    up_to_date: bool = False
    resolved_threads: bool = False
    has_queue: bool = False
    linear_history: bool = False
    methods: list[str] | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Repository(Node):
    prefix = "R"
    site: "Site"
    owner: str
    name: str
    default_branch: str = "main"
    # The bare repository that has its branches, for pull requests that are opened through the API.
    remote: Path | None = None
    # They protect the default branch.
    rules: Rules = field(default_factory=Rules)
    # The first is the viewer's default.
    merge_methods: list[str] = field(default_factory=lambda: ["MERGE", "SQUASH", "REBASE"])
    auto_merge_allowed: bool = True
    has_issues_enabled: bool = True
    is_archived: bool = False
    web_commit_signoff_required: bool = False
    # READ for someone else's fork. An app is told none.
    viewer_permission: str = "WRITE"
    # Members whose membership is private: they may push, and show as CONTRIBUTOR.
    private_members: set[str] = field(default_factory=set)
    # People who are no collaborators, so that no review can be requested from them.
    outsiders: set[str] = field(default_factory=set)
    former_names: list[str] = field(default_factory=list)
    pull_requests: list[PullRequest] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    stacks: list[PullRequestStack] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)

    def add_pull_request(self, number: int | None = None, **fields: Any) -> PullRequest:
        fields = {"author": self.site.viewer, "head_repository": self, **fields}
        pull = PullRequest(repository=self, number=number or self._next_number(), **fields)
        return self.site.add(pull, self.pull_requests)

    def add_issue(self, title: str, **fields: Any) -> Issue:
        issue = Issue(repository=self, number=self._next_number(), title=title, **fields)
        return self.site.add(issue, self.issues)

    def add_label(self, name: str) -> Label:
        return self.site.add(Label(name=name), self.labels)

    def add_stack(self, *pull_requests: PullRequest) -> PullRequestStack:
        stack = PullRequestStack(number=len(self.stacks) + 1, pull_requests=list(pull_requests))
        for pull in pull_requests:
            pull.stack = stack
        return self.site.add(stack, self.stacks)

    def transfer(self, full_name: str) -> None:
        """To another owner or name. The old one still leads here."""
        self.former_names.append(self.name_with_owner.lower())
        self.owner, self.name = full_name.split("/")

    def find_pull_request(self, number: int) -> PullRequest | None:
        return next((pull for pull in self.pull_requests if pull.number == number), None)

    @property
    def name_with_owner(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def url(self) -> str:
        return f"https://{self.site.host}/{self.name_with_owner}"

    def _next_number(self) -> int:
        taken = [pull.number for pull in self.pull_requests] + [one.number for one in self.issues]
        return max(taken, default=0) + 1


@dataclass(frozen=True)
class Write:
    """A mutation that took effect."""

    mutation: str
    # The thread, pull request or repository that was written to.
    subject_id: str
    body: str | None = None
    at: float = field(default_factory=time.time, compare=False)


class Site:
    """Everything on one GitHub host, and what its one token may do."""

    def __init__(
        self, viewer: str = "me", token: str = "mock-token-0123456789", host: str = "github.com"
    ) -> None:
        self.viewer, self.token, self.host = viewer, token, host
        self.is_token_expired = False
        # A classic token's. None plays an app's token or a fine-grained one, which have none.
        self.scopes: list[str] | None = ["gist", "read:org", "repo", "workflow"]
        # A fine-grained token that may not write. No field warns of it.
        self.is_read_only = False
        # An app's permissions, which `viewerCanReply` and `viewerCanResolve` do show.
        self.can_reply = True
        self.can_resolve = True
        # False plays an Enterprise Server, whose schema has no `stack`.
        self.has_stacks = True
        # Which comment of its thread a reply names as `replyTo`. GitHub does not promise the first.
        self.reply_to: Literal["first", "previous", "none"] = "first"
        # The names on people's profiles, by login.
        self.names: dict[str, str] = {}
        # Each is called with a request that has arrived, before it is carried out.
        self.on_request: list[Callable[[Any], object]] = []
        self.points_used = 0
        self.lock = threading.RLock()
        self.repositories: list[Repository] = []
        self.writes: list[Write] = []
        self.nodes: dict[str, Node] = {}
        self._serials = itertools.count(1)

    def add_repository(self, full_name: str, **fields: Any) -> Repository:
        owner, name = full_name.split("/")
        return self.add(Repository(site=self, owner=owner, name=name, **fields), self.repositories)

    def find_repository(self, full_name: str) -> Repository | None:
        wanted = full_name.lower()
        named = (one for one in self.repositories if one.name_with_owner.lower() == wanted)
        moved = (one for one in self.repositories if wanted in one.former_names)
        return next(itertools.chain(named, moved), None)

    def add(self, node: AnyNode, siblings: list[AnyNode]) -> AnyNode:
        serial = next(self._serials)
        node.id = node.id or f"{node.prefix}_{serial}"
        node.database_id = 2**31 + serial  # as on GitHub, too big for an Int
        self.nodes[node.id] = node
        siblings.append(node)
        return node
