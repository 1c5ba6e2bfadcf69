"""The one function from a record and an event to the next record."""

from dataclasses import replace

from address_review_comments.errors import Problem
from address_review_comments.model import events as e
from address_review_comments.model.change import Change
from address_review_comments.model.record import (
    DONE,
    NOT_TAKEN_UP,
    RESOLVE_OWED,
    UNDECIDED,
    UNDRAFTED,
    UNSENT,
    Decision,
    DescriptionEdit,
    Draft,
    Grounds,
    Proposal,
    Record,
    Remark,
    Revision,
    State,
)
from address_review_comments.model.review import ReviewThread

_NOT_HERE = "Its change is no longer in this clone."
_WORDING_KEPT = "Your wording is kept."


class MovedOn(Problem):
    """The event does not fit the record's state: the user or another process was first."""


def next_record(record: Record | None, event: e.RecordEvent) -> Record:
    after = None
    if isinstance(event, e.Arrived):
        exchange = _with_analysis(record).exchange if record else ()
        after = Record(event.item, event.position, event.state, exchange=exchange)
    elif record is None:
        pass
    elif isinstance(event, e.ReviewEvent):
        after = _after_reading(record, event)
    elif isinstance(event, e.DraftEvent):
        after = _while_drafting(record, event)
    elif isinstance(event, e.UserEvent):
        after = _after_user_action(record, event)
    elif isinstance(event, e.DecisionEvent):
        after = _while_deciding(record, event)
    else:
        after = _while_sending(record, event)
    if after is None:
        raise MovedOn(
            f"Thread {record.id} is {record.state} by now." if record else "No such thread.",
            "Run the command again to go on from where things stand.",
        )
    return after


def _after_reading(r: Record, event: e.ReviewEvent) -> Record | None:
    match event:
        case e.StillOpen(item, position, news):
            is_cleared = r.is_cleared and _outside_text(item) <= _outside_text(r.item)
            r = replace(r, item=item, position=position, is_listed=True, is_cleared=is_cleared)
            return _doubted(r, news) if news and (r.draft or r.turn) else r
        case e.NoLongerOpen():
            return _no_longer_open(replace(r, position=event.position), event)
        case e.Noted(message):
            return replace(r, message=message)
        case e.Doubted(reason):
            return _doubted(r, reason)
        case e.DescriptionChanged(now) if r.draft and (edit := r.draft.proposal.description):
            edit = DescriptionEdit(now, replace(now, **edit.changed))
            proposal = replace(r.draft.proposal, description=edit)
            r = replace(r, draft=replace(r.draft, proposal=proposal))
            return _doubted(r, "Somebody has edited the title or the description since this draft.")
        case e.Trusted(login):
            comments = [
                each.but(author_is_trusted=True) if each.author.lower() == login else each
                for each in r.item.comments
            ]
            r = replace(r, item=r.item.but(comments=comments))
            is_freed = r.state == State.SCREENING and not r.needs_screening
            return _moved(r, State.QUEUED) if is_freed else r
    return None


def _while_drafting(r: Record, event: e.DraftEvent) -> Record | None:
    match event:
        case e.Screened() if r.state == State.QUEUED:
            return _moved(r, State.SCREENING)
        case e.SentToAgent(text) if r.state in UNDRAFTED - {State.DRAFTING}:
            r = replace(_moved(r, State.QUEUED), is_cleared=True, user_is=None)
            return _instructed(r, Revision("feedback" if r.draft else "instructions", text))
        case e.TurnStarted(turn) if r.state == State.QUEUED and not (r.turn or r.user_is):
            r = replace(_moved(r, State.DRAFTING, r.message), turn=turn, cautions=())
            revision = r.revision and replace(
                r.revision, doubts=_with(r.revision.doubts, *r.doubts)
            )
            return replace(r, revision=revision, doubts=())
        case e.TurnUpdated(turn) if r.turn:
            return replace(r, turn=turn)
        case e.Submitted(proposal) if r.turn:
            return replace(r, turn=replace(r.turn, submitted=proposal))
        case e.TurnEnded() | e.TurnDropped() | e.DraftFailed() if (
            r.turn and r.state != State.DRAFTING
        ):
            return replace(r, turn=None)  # the user has decided meanwhile
        case e.TurnEnded(change, grounds, failure, commands) if r.turn:
            turn = replace(r.turn, commands=commands)
            r = _with_change(_with_standing_doubts(r, change, turn.submitted), change)
            if turn.submitted is None:
                return replace(_moved(r, State.STALLED, failure), turn=None)
            r = _with_draft(replace(r, turn=None, grounds=grounds), Draft(turn.submitted, turn))
            return _moved(_after_proposal(r), State.PROPOSED, failure)
        case e.TurnDropped() if r.turn:
            return replace(_moved(r, State.QUEUED, r.message), turn=None)
        case e.DraftFailed(reason) if r.state in UNDECIDED - {State.GROUPED}:
            return replace(_moved(r, State.STALLED, reason), turn=None)
        case e.Requeued() if r.state in UNDECIDED - {State.DRAFTING, State.GROUPED}:
            return _moved(r, State.QUEUED, None if r.state == State.STALLED else r.message)
        case e.Offered() if r.state in (State.QUEUED, State.CHECKING) and not r.needs_agent:
            return _moved(r, State.PROPOSED, r.message)
        case e.CheckWanted() if r.state == State.PROPOSED:
            check = None if r.check and r.check.not_checked else r.check
            return replace(_moved(r, State.CHECKING, r.message), check=check)
        case e.Checked(result, send_back=True) if r.state == State.CHECKING:
            said = f"`{result.command}` exited with status {result.status}:\n\n{result.output}"
            r = replace(_moved(r, State.QUEUED), check=result, may_send_check_back=False)
            return replace(r, revision=Revision("check", said))
        case e.Checked(result) if r.state == State.CHECKING:
            return replace(_moved(r, State.PROPOSED, r.message), check=result)
        case e.Checked(result) if r.state == State.APPROVED:
            is_news = result.has_failed and not (r.check and r.check.has_failed)
            r = replace(r, check=result)
            return (
                _returned(r, "The check fails now; it did not when you decided.") if is_news else r
            )
        case e.DraftOutdated() if (
            r.state in {*UNDECIDED, State.APPROVED} - {State.DRAFTING} or not r.is_consistent
        ):
            return _outdated(r, event)
        case e.ChangeReplaced(change, reason) if r.state in {*UNDECIDED, State.APPROVED}:
            r = _returned(r, reason) if r.state == State.APPROVED else replace(r, message=reason)
            r = replace(_with_change(r, change), may_send_check_back=False)
            return _doubted(r, reason) if event.is_in_doubt else r
        case e.ConflictFound(change) if r.needs_merging:
            return replace(r, change=change, draft=None)
        case e.ObjectsLost(trees):
            return _without_trees(r, trees)
        case e.GroundsChanged(grounds):
            return replace(r, grounds=grounds)
    return None


def _after_user_action(r: Record, event: e.UserEvent) -> Record | None:
    is_unanswered = r.state in UNDECIDED and not r.is_answered
    is_open = is_unanswered and not (r.commit or r.patch)
    match event:
        case e.UserBusy(doing) if doing is None or r.state in UNDECIDED:
            return replace(r, user_is=doing, editing=None)
        case e.EditorOpened(start) if r.state in UNDECIDED and not r.turn:
            return replace(r, editing=start)
        case e.CodeEdited(change, edit) if r.state in UNDECIDED and not r.turn:
            r = replace(_with_change(r, change), code_edits=(*r.code_edits, edit))
            return replace(r, may_send_check_back=False)
        case e.SuggestionWanted(None) if r.applies_suggestion:
            return replace(r, applies_suggestion=None)
        case e.SuggestionWanted(how) if how and is_open:
            r = replace(_moved(_without_draft(r), State.QUEUED), lead=None, revision=None)
            return replace(r, applies_suggestion=how)
        case e.Drafted(draft, change, grounds) if is_unanswered:
            if draft.source == "person":
                r = replace(r, typed_reply=draft.proposal.reply or None)
            r = _with_draft(replace(_with_change(r, change), grounds=grounds, doubts=()), draft)
            return replace(_moved(r, State.PROPOSED), user_is=None, lead=None)
        case e.Joined(lead, draft) if is_open and lead != r.id and not r.needs_screening:
            r = replace(_moved(_without_draft(r), State.GROUPED), lead=lead)
            return _with_draft(r, draft)
        case e.Released() if r.state in (State.GROUPED, State.PROPOSED):
            return replace(_moved(_without_draft(r), State.QUEUED), lead=None)
        case e.TakenOut() if r.state == State.PROPOSED:
            return replace(r, is_taken_out=True)
        case e.GroupRequested() if is_open and r.state not in (State.DRAFTING, State.GROUPED):
            revision = Revision("group", r.revision.text if r.revision else "")
            return replace(_moved(r, State.QUEUED), revision=revision, applies_suggestion=None)
    return None


def _while_deciding(r: Record, event: e.DecisionEvent) -> Record | None:
    match event:
        case e.Rewritten(proposal) if r.draft and r.state in {
            State.CHECKING,
            State.PROPOSED,
            State.GROUPED,
            State.APPROVED,
        }:
            return _rewritten(r, r.draft, proposal)
        case e.WordsWithheld(includes_reply) if r.draft and r.state in {*UNDECIDED, State.APPROVED}:
            proposal = replace(r.draft.proposal, follow_up=None, description=None)
            if includes_reply:
                proposal = replace(proposal, reply=r.typed_reply or "")
            r = replace(r, draft=replace(r.draft, proposal=proposal))
            is_approved = r.state == State.APPROVED
            return _returned(r, "You write to people yourself now.") if is_approved else r
        case e.Decided(decision, diff):
            read_ids = tuple(comment.id for comment in r.item.comments)
            r = replace(r, decision=decision, approved_diff=diff, read_ids=read_ids, user_is=None)
            return _decided(r, decision)
        case e.DecisionDelivered(decision):
            is_same = r.decision == decision
            return replace(r, decision=replace(decision, is_delivered=True)) if is_same else r
        case e.Reopened() if r.state == State.UNRESOLVED:
            return _returned(r, r.message or "")
        case e.Reopened() if r.state in NOT_TAKEN_UP:
            return replace(_moved(r, State.QUEUED), is_taken_up=True)
        case e.Reopened() if r.state == State.SKIPPED:
            return replace(_moved(r, State.QUEUED), decision=None)
        case e.Returned(reason) if r.state in UNSENT:
            return _returned(r, reason)
        case e.Ungrouped() if r.state not in UNDECIDED:
            return replace(r, lead=None)
    return None


def _while_sending(r: Record, event: e.SendEvent) -> Record | None:
    match event:
        case e.SendStarted() if r.state in UNSENT:
            return _moved(r, State.SENDING)
        case e.SendStopped() if r.state == State.SENDING:
            return _moved(r, State.APPROVED)
        case e.PushStarted(commit) if r.change:
            return replace(r, pushing=commit)
        case e.Pushed(commit) | e.PatchLanded(commit):
            r = replace(r, commit=commit, committed=r.change, patch=None)
            return replace(_with_change(r, None), approved_diff="", code_edits=())
        case e.CommitLost(commit):
            return _without_commit(r, commit)
        case e.PatchWritten(patch):
            return replace(r, patch=patch)
        case e.IssueRequested(request) if r.state == State.SENDING:
            return replace(r, issue_request=request)
        case e.IssueOpened(number):
            return replace(r, issue_request=None, issue_number=number)
        # In any state: a review that was given up on can still turn up.
        case e.ReplyPosted(reply_id, url):
            resolves = r.resolves and r.state in UNSENT
            r = _moved(r, State.RESOLVING if resolves else State.POSTED)
            return replace(r, reply_id=reply_id, reply_url=url) if reply_id else r
        case e.Resolved() if r.state in {*UNSENT, State.RESOLVING}:
            return _moved(r, State.RESOLVED)
        case e.ResolveFailed(reason) if r.state == State.RESOLVING:
            return _moved(r, State.UNRESOLVED, reason)
        case e.LeftOpen(reason) if r.state in (State.RESOLVING, State.RESOLVED):
            left_open = Decision("post", is_delivered=True)
            return replace(_moved(r, State.POSTED, reason), decision=left_open)
    return None


def _decided(r: Record, decision: Decision) -> Record | None:
    match decision.action:
        case "skip" if r.state in UNDECIDED:
            if r.is_answered:
                return _moved(r, State.POSTED)
            # A member's reply speaks of a change that is not its own.
            r = replace(r, lead=None, draft=None) if r.lead else r
            return _moved(r, State.SKIPPED)
        case "resolve" | "post" if r.state in (State.PROPOSED, State.GROUPED) and r.draft:
            return replace(_moved(r, State.APPROVED), doubts=())
        case "edit" | "feedback" as kind if r.state == State.PROPOSED and not r.is_answered:
            # Whatever the item holds was on screen, so it needs no screening.
            r = replace(_moved(r, State.QUEUED), is_cleared=True, may_send_check_back=True)
            if kind == "edit":  # the agent is shown that reply, and is asked to change it
                r = replace(r, typed_reply=None)
            r = replace(r, revision=Revision(kind, ""))
            return _instructed(r, Revision(kind, decision.instructions or ""))
    return None


def _instructed(r: Record, revision: Revision) -> Record:
    if not revision.text:
        return r
    r = _with_remark(_with_analysis(r), None, revision.text)
    return replace(r, revision=revision, applies_suggestion=None)


def _with_standing_doubts(r: Record, change: Change | None, proposal: Proposal | None) -> Record:
    """Rewording, mending a failed check or answering a question settles no doubt."""
    if not (r.revision and r.draft):
        return r
    reply = proposal.reply if proposal and r.typed_reply is None else r.draft.proposal.reply
    is_reworded = r.revision.kind == "edit" and change == r.change
    is_same = (change, reply) == (r.change, r.draft.proposal.reply)
    if r.revision.kind == "check" or is_reworded or (r.revision.kind == "feedback" and is_same):
        standing = (each for each in r.revision.doubts if not each.startswith(_WORDING_KEPT))
        return replace(r, doubts=_with((*standing,), *r.doubts))
    return r


def _after_proposal(r: Record) -> Record:
    """An answer to the user joins the exchange. A bot that is declined has its thread resolved."""
    assert r.draft is not None
    if r.exchange and r.exchange[-1].agent is None:
        return _with_remark(r, r.draft.agent, r.draft.proposal.for_user)
    if r.is_declined and r.item.is_by_bots:
        proposal = replace(r.draft.proposal, recommended_action="resolve")
        return replace(r, draft=replace(r.draft, proposal=proposal))
    return r


def _with_analysis(r: Record) -> Record:
    """What the agent said of a draft joins the exchange before that draft is replaced."""
    if not (r.draft and r.draft.turn):
        return r
    text = r.draft.proposal.for_user
    is_there = any(remark.text == text for remark in r.exchange)
    return r if is_there else _with_remark(r, r.draft.agent, text)


def _with_remark(r: Record, agent: str | None, text: str) -> Record:
    remark = Remark(agent, text, r.item.comments[-1].id)
    return replace(r, exchange=(*r.exchange, remark)) if text else r


def _rewritten(r: Record, draft: Draft, proposal: Proposal) -> Record:
    if proposal.reply != draft.proposal.reply:
        r = replace(r, typed_reply=proposal.reply)
    if proposal.commit_message != draft.proposal.commit_message:
        r = replace(r, typed_message=proposal.commit_message)
    return replace(r, draft=replace(draft, proposal=proposal))


def _with_draft(r: Record, draft: Draft | None) -> Record:
    """What the user has typed takes the place of the new draft's words."""
    if draft:
        proposal = draft.proposal
        if draft.turn and r.typed_reply is not None and r.typed_reply != proposal.reply:
            kept = f"{_WORDING_KEPT} The agent's new reply was: {proposal.reply or 'none'}"
            r = replace(r, doubts=_with(r.doubts, kept))
        reply = proposal.reply if r.typed_reply is None else r.typed_reply
        message = r.typed_message or proposal.commit_message
        draft = replace(draft, proposal=replace(proposal, reply=reply, commit_message=message))
    return replace(r, draft=draft, revision=None, applies_suggestion=None, decision=None)


def _without_draft(r: Record) -> Record:
    return replace(_with_change(r, None), draft=None, check=None, grounds=Grounds(), doubts=())


def _with_change(r: Record, change: Change | None) -> Record:
    if change == r.change:
        return r
    return replace(r, change=change, check=None, pushing=None, patch=None)


def _doubted(r: Record, reason: str) -> Record:
    if r.state in UNSENT:
        r = _returned(r, "Nothing was posted for it; decide again.")
    return replace(r, doubts=_with(r.doubts, reason))


def _returned(r: Record, reason: str) -> Record:
    """Back to the checkpoint, where the earlier choice is the one that is advised."""
    draft, decision = r.draft, r.decision
    if draft is None:  # only in a journal that someone has edited
        return replace(_moved(r, State.QUEUED), decision=None)
    if decision and (decision.action == "resolve" or decision.action == "post"):
        draft = replace(draft, proposal=replace(draft.proposal, recommended_action=decision.action))
    if r.patch:  # the user may have thrown it away, so a new approval writes it again
        written = "Its change was written into your files. A skip does not take it out of them."
        r = replace(r, patch=None, cautions=_with(r.cautions, written))
    state = State.GROUPED if r.lead else State.PROPOSED
    return replace(_moved(r, state, reason), draft=draft, decision=None)


def _without_commit(r: Record, commit: str) -> Record:
    """A change that was in the commit becomes unpushed again, so that it can be sent anew."""
    others = tuple(each for each in r.grounds.commits if each != commit)
    r = replace(r, grounds=replace(r.grounds, commits=others))
    if r.commit == commit:
        r = replace(r, commit=None, committed=None, change=r.change or r.committed)
    return _doubted(r, f"Commit {commit[:7]}, which this answer rests on, has left the branch.")


def _without_trees(r: Record, trees: frozenset[str]) -> Record:
    def is_lost(change: Change | None) -> bool:
        return change is not None and not trees.isdisjoint((change.old, change.new))

    r = replace(r, committed=None) if is_lost(r.committed) else r
    if not (is_lost(r.change) or is_lost(r.patch)):
        return r
    if r.state in UNDECIDED | UNSENT and r.draft and r.draft.source != "person":
        return _outdated(replace(r, turn=None), e.DraftOutdated(_NOT_HERE))
    r = replace(r, change=None, patch=None, pushing=None)
    return _doubted(r, _NOT_HERE) if r.draft else r


def _outdated(r: Record, event: e.DraftOutdated) -> Record:
    r = replace(_moved(r, State.QUEUED, event.reason), decision=None)
    if r.lead:
        return replace(_without_draft(r), lead=None)
    if r.draft and r.draft.source == "suggestion" and not (r.revision or event.keeps_change):
        return replace(_without_draft(r), message=None, applies_suggestion="together")
    revision = Revision("again", f"{event.reason} {event.for_agent}".strip())
    r = replace(r, revision=r.revision or revision if event.keeps_change else revision)
    return r if event.keeps_change else _with_change(r, None)


def _no_longer_open(r: Record, event: e.NoLongerOpen) -> Record:
    """The record stays listed while something hangs on it."""
    if r.state in UNSENT:  # Send compares it with what GitHub holds
        return replace(r, is_listed=True)
    if r.item.kind == "thread":
        r = replace(r, item=r.item.but(is_resolved=event.is_resolved))
    only_resolve_is_left = r.state in RESOLVE_OWED or (r.state == State.PROPOSED and r.is_answered)
    if only_resolve_is_left and event.is_resolved:
        r = _moved(r, State.RESOLVED)
    elif only_resolve_is_left:
        return replace(r, is_listed=True)
    if r.state in NOT_TAKEN_UP:
        return replace(r, is_listed=False)
    if r.item.kind == "task" and r.state not in DONE:  # GitHub never knew of it
        return r
    if r.state in DONE:
        return replace(r, is_listed=r.is_listed and event.resumes)
    if r.draft or r.change or r.turn:
        gone = "On GitHub it has been resolved, answered or deleted since."
        return _doubted(r, gone) if r.item.takes_reply else r
    return replace(r, is_listed=r.lead is not None)


def _moved(r: Record, state: State, message: str | None = None) -> Record:
    return replace(r, state=state, message=message)


def _with(sentences: tuple[str, ...], *more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*sentences, *more)))


def _outside_text(item: ReviewThread) -> set[str]:
    return {comment.exact_body for comment in item.comments if not comment.author_is_trusted}
