"""What is known about one item of a run. Only `transitions.next_record` makes a new record.

queued ▶ drafting ▶ checking ▶ proposed ▶ approved ▶ sending ▶ resolving ▶ resolved
   ▲                           ▲  ├▶ skipped  │         └▶ posted
   └──── edit, feedback ───────┼──┘           │
                               └──── undo ────┘

These are stored in the journal, so a new field needs a default.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from address_review_comments.model.change import Change, Start
from address_review_comments.model.review import ReviewThread

Action = Literal["resolve", "post", "edit", "feedback", "skip", "abort"]
Approving = Literal["resolve", "post"]
CommitId = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]


class State(StrEnum):
    # Listed, and no part of the work until the user takes it up.
    INFORMATION = "information"
    # A failing check of CI. It too becomes work only when the user, or a watch, takes it up.
    FAILING = "failing"
    QUEUED = "queued"
    # Holds an outsider's text, which the user reads before the agent does.
    SCREENING = "screening"
    DRAFTING = "drafting"
    # Drafting failed; the user retries, skips or aborts.
    STALLED = "stalled"
    CHECKING = "checking"
    PROPOSED = "proposed"
    # Answered by the draft of its `lead`, and decided with it.
    GROUPED = "grouped"
    # It goes out with the next Send. Until then it can be undone.
    APPROVED = "approved"
    # A Send has taken it, and GitHub may or may not have its reply.
    SENDING = "sending"
    # The reply is posted, and the resolve is still to come.
    RESOLVING = "resolving"
    # The reply is posted, and the resolve failed.
    UNRESOLVED = "unresolved"
    POSTED = "posted"
    RESOLVED = "resolved"
    SKIPPED = "skipped"


NOT_TAKEN_UP = {State.INFORMATION, State.FAILING}
UNDRAFTED = {State.QUEUED, State.SCREENING, State.DRAFTING, State.STALLED}
UNDECIDED = {*UNDRAFTED, State.CHECKING, State.PROPOSED, State.GROUPED}
UNSENT = {State.APPROVED, State.SENDING}
RESOLVE_OWED = {State.RESOLVING, State.UNRESOLVED}
DONE = {*RESOLVE_OWED, State.POSTED, State.RESOLVED, State.SKIPPED}


@dataclass(frozen=True)
class FollowUp:
    title: str
    body: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Description:
    """A pull request's title and body."""

    title: str
    body: str


@dataclass(frozen=True)
class DescriptionEdit:
    old: Description
    new: Description

    @property
    def changed(self) -> dict[str, str]:
        return {part: text for part, text in vars(self.new).items() if text != vars(self.old)[part]}


@dataclass(frozen=True)
class Grounds:
    """The changes, other than its own, that an answer rests on."""

    # Unsent drafts: each item's id, and the version that its change had.
    drafts: tuple[tuple[str, str], ...] = ()
    commits: tuple[CommitId, ...] = ()


@dataclass(frozen=True)
class OtherAnswer:
    """The reply to another item, which the same change answers unless it is declined."""

    item_id: str
    reply: str
    recommended_action: Approving
    # Why it needs no change. It then has a draft of its own, with this as its analysis.
    declined_because: str = ""
    # For a change that the user then makes by hand.
    commit_message: str = ""


@dataclass(frozen=True)
class Proposal:
    analysis: str
    reply: str
    recommended_action: Approving
    commit_message: str
    follow_up: FollowUp | None = None
    also_answers: tuple[OtherAnswer, ...] = ()
    question: str | None = None
    # Items whose unsent drafts this one is wrong without.
    relies_on: tuple[str, ...] = ()
    description: DescriptionEdit | None = None

    @property
    def for_user(self) -> str:
        """What it says to the user alone."""
        return "\n\n".join(filter(None, [self.analysis, self.question]))


@dataclass(frozen=True)
class RanCommand:
    command: str
    has_failed: bool
    output: str


@dataclass(frozen=True)
class CheckResult:
    command: str
    # None if it timed out.
    status: int | None
    output: str
    # The git tree that it ran on.
    tree: str
    # Why its result says nothing about that tree, if it does not.
    not_checked: str | None = None

    @property
    def has_passed(self) -> bool:
        return self.status == 0 and not self.not_checked

    @property
    def has_failed(self) -> bool:
        return self.status != 0 and not self.not_checked


@dataclass(frozen=True)
class HostWork:
    """What a host's tools remember of a turn, since each call may be a new process."""

    workspace: str
    start: Start
    # Differs once a file of the user's checkout has changed. None once the agent has been told.
    checkout_stamp: str | None


@dataclass(frozen=True)
class Turn:
    """An agent's work on an item."""

    agent: str
    # Which of a standalone run's agents it is; None for a host's.
    worker: str | None = None
    submitted: Proposal | None = None
    commands: tuple[RanCommand, ...] = ()
    in_host: HostWork | None = None


@dataclass(frozen=True)
class Draft:
    proposal: Proposal
    # The agent's turn, with the proposal as it was before any edit by hand.
    turn: Turn | None = None
    source: Literal["agent", "suggestion", "agreement", "person", "git"] = "agent"

    @property
    def agent(self) -> str | None:
        return self.turn.agent if self.turn else None


@dataclass(frozen=True)
class Remark:
    """Something that the user and the agent have said to each other about an item."""

    # None for the user.
    agent: str | None
    text: str
    # The id of the item's last comment at the time.
    after: str


@dataclass(frozen=True)
class Revision:
    """What the agent is asked for, beyond answering the item."""

    kind: Literal["edit", "feedback", "again", "instructions", "check", "group"]
    text: str
    # About the draft that is being revised. They return unless the turn can have settled them.
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decision:
    action: Action
    instructions: str | None = None
    # Whether a host's agent has been told.
    is_delivered: bool = False


@dataclass(frozen=True)
class IssueRequest:
    """A request for a new issue. It is recorded before it is sent, and kept until it is seen."""

    body: str
    at: float
    # The issues that were there before, so that an older one with the same text settles nothing.
    earlier_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Record:
    item: ReviewThread
    position: int
    state: State = State.QUEUED
    # False once it belongs to an earlier run; it is kept so that nothing is answered twice.
    is_listed: bool = True
    # For the user alone: why it is held, or has come back. A change of state replaces it.
    message: str | None = None
    # Also for the user. These last until the agent's next turn.
    cautions: tuple[str, ...] = ()
    # What has happened since the draft that may have made it wrong.
    doubts: tuple[str, ...] = ()
    # The user has read the outsiders' text in it.
    is_cleared: bool = False
    # The comments that were on screen when the user last decided on it.
    read_ids: tuple[str, ...] = ()
    # It was for information, and the user made work of it.
    is_taken_up: bool = False
    # What the user is doing with it, for which the agent waits.
    user_is: Literal["typing", "opening the code"] | None = None
    # Its suggestion is to become its draft: with the reviewer's others, or alone.
    applies_suggestion: Literal["together", "alone"] | None = None
    lead: str | None = None
    # The user has taken it out of the checkpoint that declined findings share.
    is_taken_out: bool = False
    # It outlasts the draft, and the round of review.
    exchange: tuple[Remark, ...] = ()

    revision: Revision | None = None
    turn: Turn | None = None
    draft: Draft | None = None
    # The part of its fix that is not pushed.
    change: Change | None = None
    grounds: Grounds = Grounds()
    check: CheckResult | None = None
    # False once a failing check has gone back to the agent, or the user has changed the code.
    may_send_check_back: bool = True

    # What the user has written or edited. It is carried over whenever the draft is made again.
    typed_reply: str | None = None
    typed_message: str | None = None
    code_edits: tuple[Change, ...] = ()
    # Set while the user's editor is open, so that what was saved outlives a kill.
    editing: Start | None = None

    decision: Decision | None = None
    # The fingerprint of the diff that the user approved.
    approved_diff: str = ""
    # The commit with its change, from just before the push until the head is seen to hold it.
    pushing: CommitId | None = None
    # The commit that holds its fix, and the change that went into that commit.
    commit: CommitId | None = None
    committed: Change | None = None
    # With `--no-commit`: the patch, with its change in it, that was written into the checkout.
    patch: Change | None = None
    issue_request: IssueRequest | None = None
    issue_number: int | None = None
    reply_id: str | None = None
    reply_url: str | None = None

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def needs_screening(self) -> bool:
        return not self.is_cleared and not all(c.author_is_trusted for c in self.item.comments)

    @property
    def needs_agent(self) -> bool:
        return self.draft is None or self.revision is not None

    @property
    def is_from_host(self) -> bool:
        """Whether a host's agent proposed its draft in a call that waits for the decision."""
        return bool(self.draft and self.draft.turn and self.draft.turn.in_host)

    @property
    def is_declined(self) -> bool:
        """Whether its draft answers it with an agent's words, and with nothing else."""
        if not (self.draft and self.draft.turn) or self.lead or not self.item.takes_reply:
            return False
        proposal = self.draft.proposal
        does_more = proposal.follow_up or proposal.description or proposal.question
        return not (does_more or self.change or self.commit or self.patch)

    @property
    def can_share_checkpoint(self) -> bool:
        """Whether it is a bot's finding, declined, that the user has not singled out."""
        is_talked_about = self.exchange and self.exchange[-1].after == self.item.comments[-1].id
        is_alone = self.is_taken_out or is_talked_about or self.is_answered
        is_ready = self.state == State.PROPOSED and self.item.is_by_bots
        return is_ready and self.is_declined and not is_alone

    @property
    def needs_merging(self) -> bool:
        """Whether it is an update for which git has yet to merge the base branch."""
        return self.item.kind == "update" and self.state == State.QUEUED and self.change is None

    @property
    def is_stacked(self) -> bool:
        """Whether its change is among those that later drafts are made on."""
        is_open = self.state in UNDECIDED or self.state in UNSENT
        return is_open and self.is_listed and self.change is not None and self.draft is not None

    @property
    def version(self) -> str:
        """Differs whenever its change does. Empty if it has no change on its way out."""
        return self.change.new if self.change and self.is_stacked else ""

    @property
    def needed_commits(self) -> tuple[str, ...]:
        """Those that the pull request's head must hold for its answer to be true."""
        return (*filter(None, [self.commit]), *self.grounds.commits)

    @property
    def is_answered(self) -> bool:
        """True once its reply is on GitHub, so that at most the resolve is left."""
        return self.reply_id is not None

    @property
    def resolves(self) -> bool:
        """Whether the user has decided to resolve its thread."""
        wants_to = self.decision is not None and self.decision.action == "resolve"
        return wants_to and self.item.kind == "thread"

    @property
    def can_reopen(self) -> bool:
        return self.state in {*NOT_TAKEN_UP, State.SKIPPED, State.UNRESOLVED}

    @property
    def can_undo(self) -> bool:
        """Whether it is decided, and its reply has not left for GitHub."""
        return self.state in (State.APPROVED, State.SKIPPED) and not self.is_answered

    @property
    def is_consistent(self) -> bool:
        """Whether it has what its state calls for."""
        if self.state == State.DRAFTING:
            return self.turn is not None
        if self.state in UNSENT | RESOLVE_OWED:
            return self.draft is not None and self.decision is not None
        if self.state == State.GROUPED:
            return self.lead is not None
        return self.state not in (State.CHECKING, State.PROPOSED) or self.draft is not None
