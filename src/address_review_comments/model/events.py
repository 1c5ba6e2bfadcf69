"""All that can happen to a record. `transitions.py` says what each event does, and when it may."""

from dataclasses import dataclass
from typing import Literal, dataclass_transform

from address_review_comments.model.change import Change, Start
from address_review_comments.model.record import (
    CheckResult,
    Decision,
    Description,
    Draft,
    Grounds,
    IssueRequest,
    Proposal,
    RanCommand,
    State,
    Turn,
)
from address_review_comments.model.review import ReviewThread

NotWork = Literal[State.INFORMATION, State.FAILING]


@dataclass_transform(frozen_default=True)
class BaseEvent:
    """Makes each subclass a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Arrived(BaseEvent):
    """An item is new, or is new work again. Only what was said to and by the agent is kept."""

    item: ReviewThread
    position: int
    state: Literal[State.QUEUED] | NotWork = State.QUEUED


class StillOpen(BaseEvent):
    """GitHub has been read again, and the item still waits for an answer."""

    item: ReviewThread
    position: int
    # What somebody has done in it since it was last read.
    news: str | None = None


class NoLongerOpen(BaseEvent):
    """GitHub has been read again, and asks for no answer."""

    position: int
    is_resolved: bool
    # Whether the run goes on, and so still lists what it has answered.
    resumes: bool


class Noted(BaseEvent):
    message: str | None


class Doubted(BaseEvent):
    """Something has happened that may have made the draft wrong. An approval is withdrawn."""

    reason: str


class DescriptionChanged(BaseEvent):
    """Somebody has edited the description that its draft would replace."""

    description: Description


class Trusted(BaseEvent):
    """The user has cleared whatever this outsider writes."""

    login: str


class Screened(BaseEvent):
    """The user must read it before the agent does."""


class SentToAgent(BaseEvent):
    instructions: str = ""


class TurnStarted(BaseEvent):
    turn: Turn


class TurnUpdated(BaseEvent):
    """More is known of the turn, such as the name that the agent gives itself."""

    turn: Turn


class Submitted(BaseEvent):
    proposal: Proposal


class TurnEnded(BaseEvent):
    """Without a proposal the item stalls, and `failure` says why."""

    change: Change | None
    grounds: Grounds = Grounds()
    failure: str | None = None
    commands: tuple[RanCommand, ...] = ()
    # By item: what each of its `also_answers` rests on, should that get a draft of its own.
    others_grounds: tuple[tuple[str, Grounds], ...] = ()


class TurnDropped(BaseEvent):
    """Its agent or its workspace is gone, so the item waits for another turn."""


class DraftFailed(BaseEvent):
    reason: str


class Requeued(BaseEvent):
    """It waits for its turn again, with whatever it has."""


class Offered(BaseEvent):
    """It has a draft, and needs neither the agent nor the check."""


class CheckWanted(BaseEvent):
    """The check has not run on its change as that lies now."""


class Checked(BaseEvent):
    result: CheckResult
    send_back: bool = False


class DraftOutdated(BaseEvent):
    """The agent is to draft it again. `for_agent` says more than the user needs to read."""

    reason: str
    keeps_change: bool = False
    for_agent: str = ""


class ChangeReplaced(BaseEvent):
    """Neither the agent nor the user did this, but a hook or a replay. The user decides again."""

    change: Change | None
    reason: str
    is_in_doubt: bool = False


class ConflictFound(BaseEvent):
    """Git could not merge the base branch alone. `change` has the files with their markers."""

    change: Change


class ObjectsLost(BaseEvent):
    """The repository no longer has these trees."""

    trees: frozenset[str]


class GroundsChanged(BaseEvent):
    grounds: Grounds


class UserBusy(BaseEvent):
    doing: Literal["typing", "opening the code"] | None


class EditorOpened(BaseEvent):
    start: Start


class CodeEdited(BaseEvent):
    """The user has edited the code, or left files out. `edit` is what they did to `change`."""

    change: Change | None
    edit: Change


class SuggestionWanted(BaseEvent):
    """With None, it cannot be applied, and the agent gets the item."""

    how: Literal["together", "alone"] | None


class Drafted(BaseEvent):
    """A draft that took no turn of an agent's."""

    draft: Draft
    change: Change | None = None
    grounds: Grounds = Grounds()


class Joined(BaseEvent):
    """Without a `draft`, the lead's agent is still to write one."""

    lead: str
    draft: Draft | None = None


class Released(BaseEvent):
    """It leaves its group, and waits for a draft of its own."""


class TakenOut(BaseEvent):
    """It leaves the checkpoint that declined findings share, and keeps its draft."""


class GroupRequested(BaseEvent):
    """The agent is to answer it together with the items that have joined it."""


class Rewritten(BaseEvent):
    """The user has edited the reply or the commit message."""

    proposal: Proposal


class WordsWithheld(BaseEvent):
    """Its draft was made before the user chose to write to people themselves."""

    # False where the reply is to bots, so that only an issue or a description goes.
    includes_reply: bool = True


class Decided(BaseEvent):
    decision: Decision
    # The fingerprint of the diff that was on screen.
    diff: str = ""


class DecisionDelivered(BaseEvent):
    decision: Decision


class Reopened(BaseEvent):
    pass


class Returned(BaseEvent):
    """An approval is undone, or could not be carried out, so the user decides again."""

    reason: str


class Ungrouped(BaseEvent):
    """A part of its group has gone out, so from now on it is sent or undone alone."""


class SendStarted(BaseEvent):
    pass


class SendStopped(BaseEvent):
    """GitHub is known not to have its reply."""


class PushStarted(BaseEvent):
    commit: str


class Pushed(BaseEvent):
    """The pull request's head holds the commit with its change."""

    commit: str


class CommitLost(BaseEvent):
    """A commit that its answer rests on has been removed from the branch."""

    commit: str


class PatchWritten(BaseEvent):
    patch: Change


class PatchLanded(BaseEvent):
    """The pull request's head, which is `commit`, holds the patch."""

    commit: str


class IssueRequested(BaseEvent):
    request: IssueRequest


class IssueOpened(BaseEvent):
    number: int


class ReplyPosted(BaseEvent):
    """With no `id`, it had been posted before."""

    id: str | None = None
    url: str | None = None


class Resolved(BaseEvent):
    pass


class ResolveFailed(BaseEvent):
    reason: str


class LeftOpen(BaseEvent):
    """Someone wrote between the reply and the resolve."""

    reason: str


ReviewEvent = Arrived | StillOpen | NoLongerOpen | Noted | Doubted | DescriptionChanged | Trusted
DraftEvent = (
    Screened
    | SentToAgent
    | TurnStarted
    | TurnUpdated
    | Submitted
    | TurnEnded
    | TurnDropped
    | DraftFailed
    | Requeued
    | Offered
    | CheckWanted
    | Checked
    | DraftOutdated
    | ChangeReplaced
    | ConflictFound
    | ObjectsLost
    | GroundsChanged
)
UserEvent = (
    UserBusy
    | EditorOpened
    | CodeEdited
    | SuggestionWanted
    | Drafted
    | Joined
    | Released
    | TakenOut
    | GroupRequested
)
DecisionEvent = (
    Rewritten | WordsWithheld | Decided | DecisionDelivered | Reopened | Returned | Ungrouped
)
SendEvent = (
    SendStarted
    | SendStopped
    | PushStarted
    | Pushed
    | CommitLost
    | PatchWritten
    | PatchLanded
    | IssueRequested
    | IssueOpened
    | ReplyPosted
    | Resolved
    | ResolveFailed
    | LeftOpen
)
RecordEvent = ReviewEvent | DraftEvent | UserEvent | DecisionEvent | SendEvent
