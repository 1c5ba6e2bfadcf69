"""All that can happen to a run, and the one function from a run and an event to the next run."""

from dataclasses import replace
from typing import Any

from address_review_comments.model.change import Base
from address_review_comments.model.events import BaseEvent
from address_review_comments.model.review import PullRequest
from address_review_comments.model.run import Options, OwnReview, PickerState, Rounds, Run

_MOST_EARLIER_HEADS = 100


class PullRequestRead(BaseEvent):
    pull_request: PullRequest
    has_pending_review: bool


class RoundsCounted(BaseEvent):
    rounds: Rounds


class OptionChosen(BaseEvent):
    """The user has answered a question about a setting."""

    name: str
    value: str


class BaseMoved(BaseEvent):
    base: Base


class LocalCommitsChosen(BaseEvent):
    are_left_out: bool


class RewrittenBranchChosen(BaseEvent):
    is_sent: bool


class SingleMessageEdited(BaseEvent):
    message: str | None
    item_ids: tuple[str, ...] = ()


class HostJoined(BaseEvent):
    host: str
    root: str | None


class PickerLaunched(BaseEvent):
    at: float


class PickerAttached(BaseEvent):
    picker: PickerState
    options: Options
    filed_options: dict[str, Any]


class PickerClosed(BaseEvent):
    is_aborted: bool


class WaitingSince(BaseEvent):
    """A host's agent has begun to wait for the user, or with None has given up."""

    at: float | None


class Ended(BaseEvent):
    # None if something is left for the next run.
    finished_at: float | None


class Narrowed(BaseEvent):
    narrowing: str


class OutsiderTrusted(BaseEvent):
    login: str


class Allowed(BaseEvent):
    """The user lets the code of an outsider's pull request run, at this head."""

    head: str
    gives_files: bool


class WorkspacePrepared(BaseEvent):
    notes: tuple[str, ...]


class CheckCounted(BaseEvent):
    has_failed: bool


class CheckDraftsCounted(BaseEvent):
    counts: dict[str, int]


class OwnCommentsNoted(BaseEvent):
    ids: tuple[str, ...]


class OwnReviewRecorded(BaseEvent):
    review: OwnReview | None


RunEvent = (
    PullRequestRead
    | RoundsCounted
    | OptionChosen
    | BaseMoved
    | LocalCommitsChosen
    | RewrittenBranchChosen
    | SingleMessageEdited
    | HostJoined
    | PickerLaunched
    | PickerAttached
    | PickerClosed
    | WaitingSince
    | Ended
    | Narrowed
    | OutsiderTrusted
    | Allowed
    | WorkspacePrepared
    | CheckCounted
    | CheckDraftsCounted
    | OwnCommentsNoted
    | OwnReviewRecorded
)


def next_run(run: Run, event: RunEvent) -> Run:
    match event:
        case PullRequestRead(pull_request, has_pending_review):
            is_the_users = has_pending_review and run.own_review is None
            return replace(run, pull_request=pull_request, has_pending_review=is_the_users)
        case RoundsCounted(rounds):
            return replace(run, rounds=rounds)
        case OptionChosen(name, value):
            return replace(run, options=run.options.but(**{name: value}))
        case BaseMoved(base):
            return replace(run, base=base, earlier_heads=heads_so_far(run))
        case LocalCommitsChosen(are_left_out):
            return replace(run, leaves_local_commits_out=are_left_out)
        case RewrittenBranchChosen(is_sent):
            return replace(run, sends_rewritten_branch=is_sent)
        case SingleMessageEdited(message, item_ids):
            return replace(run, single_message=message, single_message_for=item_ids)
        case HostJoined(host, root):
            return replace(run, host=host, host_root=root)
        case PickerLaunched(at):
            return replace(run, launched_at=at)
        case PickerAttached(picker, options, filed):
            return replace(run, picker=picker, launched_at=0, options=options, filed_options=filed)
        case PickerClosed(is_aborted):
            return replace(run, picker="aborted" if is_aborted else "none")
        case WaitingSince(at):
            return replace(run, waiting_since=at)
        case Ended(finished_at):
            return replace(run, finished_at=finished_at)
        case Narrowed(narrowing):
            return replace(run, narrowing=narrowing.strip())
        case OutsiderTrusted(login):
            return replace(run, trusted_logins=(*run.trusted_logins, login))
        case Allowed(head, gives_files):
            heads = (*run.allowed_heads, head)[-_MOST_EARLIER_HEADS:]
            return replace(run, allowed_heads=heads, has_given_files=gives_files)
        case WorkspacePrepared(notes):
            return replace(run, workspace_notes=notes)
        case CheckCounted(has_failed):
            return replace(run, failed_checks=run.failed_checks + 1 if has_failed else 0)
        case CheckDraftsCounted(counts):
            return replace(run, check_drafts=counts)
        case OwnCommentsNoted(ids):
            return replace(run, own_comment_ids=(*run.own_comment_ids, *ids))
        case OwnReviewRecorded(review):
            return replace(run, own_review=review)


def heads_so_far(run: Run) -> tuple[str, ...]:
    """The pull request's earlier heads, and its present one."""
    return tuple(dict.fromkeys((*run.earlier_heads, run.base.head)))[-_MOST_EARLIER_HEADS:]
