"""Events in any order, against `next_record` alone."""

from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from address_review_comments.journal.rows import dump, load
from address_review_comments.model import events as e
from address_review_comments.model.change import Change, Start
from address_review_comments.model.record import (
    DONE,
    NOT_TAKEN_UP,
    UNDECIDED,
    UNSENT,
    CheckResult,
    Decision,
    Description,
    Draft,
    Grounds,
    IssueRequest,
    Proposal,
    Record,
    State,
    Turn,
)
from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.model.transitions import MovedOn, next_record

ITEM = ReviewThread(
    id="T",
    is_resolved=False,
    is_outdated=False,
    path="a.py",
    diff_hunk="",
    current_start_line=None,
    current_end_line=1,
    comments=[Comment(id="C", body="Wrong.", author="ann", author_is_bot=False)],
)
OUTSIDERS = ITEM.but(comments=[ITEM.comments[0].but(author_is_trusted=False)])
CHANGE, OTHER_CHANGE, COMMIT = Change("old", "new"), Change("old", "other"), "c" * 40
PROPOSAL = Proposal("So.", "Fixed.", "resolve", "Fix")
FAILED = CheckResult("make", 1, "No.", "new")
BY_HAND, SUGGESTED = Draft(PROPOSAL, source="person"), Draft(PROPOSAL, source="suggestion")
APPROVE, SKIP = e.Decided(Decision("resolve"), "diff"), e.Decided(Decision("skip"))
EVENTS = [
    *(e.StillOpen(item, 0, news) for item in (ITEM, OUTSIDERS) for news in (None, "Edited.")),
    *(e.NoLongerOpen(0, is_resolved, True) for is_resolved in (True, False)),
    *(e.Noted("Note."), e.Doubted("Hm."), e.Trusted("ann")),
    *(e.Screened(), e.SentToAgent(), e.SentToAgent("Do this.")),
    *(e.TurnStarted(Turn("x")), e.TurnUpdated(Turn("pi")), e.Submitted(PROPOSAL)),
    *(e.TurnEnded(CHANGE), e.TurnEnded(None, failure="No."), e.TurnDropped(), e.DraftFailed("No.")),
    *(e.Requeued(), e.Offered(), e.DraftOutdated("Old."), e.DraftOutdated("Old.", True)),
    *(e.CheckWanted(), e.Checked(FAILED), e.Checked(FAILED, True)),
    *(e.ChangeReplaced(OTHER_CHANGE, "A hook."), e.ObjectsLost(frozenset({"new"}))),
    *(e.ConflictFound(CHANGE), e.DescriptionChanged(Description("Title", "Edited."))),
    *(e.GroundsChanged(Grounds(commits=(COMMIT,))), e.TakenOut(), e.WordsWithheld()),
    *(e.UserBusy("typing"), e.UserBusy(None), e.EditorOpened(Start("new"))),
    *(e.CodeEdited(OTHER_CHANGE, Change("new", "other")), e.Drafted(BY_HAND)),
    *(e.SuggestionWanted("alone"), e.SuggestionWanted(None), e.Drafted(SUGGESTED, CHANGE)),
    *(e.Joined("L"), e.Joined("L", BY_HAND), e.GroupRequested(), e.Released(), e.Ungrouped()),
    *(e.Rewritten(replace(PROPOSAL, reply="Mine.")), APPROVE, SKIP),
    *(e.Decided(Decision(action)) for action in ("post", "edit", "feedback")),
    *(e.DecisionDelivered(Decision("resolve")), e.Reopened(), e.Returned("Back.")),
    *(e.SendStarted(), e.SendStopped(), e.PushStarted(COMMIT), e.Pushed(COMMIT)),
    *(e.CommitLost(COMMIT), e.PatchWritten(CHANGE), e.PatchLanded(COMMIT)),
    *(e.IssueRequested(IssueRequest("Later.", 0)), e.IssueOpened(7)),
    *(e.ReplyPosted("R", "url"), e.Resolved(), e.ResolveFailed("No."), e.LeftOpen("News.")),
]


def steps_from(record):
    for event in EVENTS:
        try:
            yield event, next_record(record, event)
        except MovedOn:
            continue


def check(before, event, after):
    assert after.is_consistent
    if after.state in UNSENT and before.state not in UNSENT:
        assert isinstance(event, e.Decided) and event.decision.action in ("resolve", "post")
    if before.state in UNSENT and after.state in UNSENT:
        assert after.draft == before.draft or isinstance(event, e.Rewritten)
        assert after.change in (before.change, None) or isinstance(event, e.CommitLost)
        assert after.doubts == ()
    if before.state == State.SENDING:
        assert not isinstance(event, e.Decided | e.Rewritten | e.CodeEdited | e.ChangeReplaced)
    if after.state == State.RESOLVING and before.state != State.RESOLVING:
        assert before.resolves
    if before.reply_id:
        assert after.reply_id and after.state != State.SKIPPED and not after.can_undo
    if before.commit and not after.commit:
        assert isinstance(event, e.CommitLost)
    if before.issue_number:
        assert after.issue_number == before.issue_number
    if before.issue_request and not after.issue_request:
        assert isinstance(event, e.IssueOpened)
    if before.typed_reply and not after.typed_reply:
        assert isinstance(event, e.Decided) and event.decision.action == "edit"
    assert after.exchange[: len(before.exchange)] == before.exchange
    if before.code_edits and not after.code_edits:
        assert isinstance(event, e.Pushed | e.PatchLanded)
    if after.is_cleared and not before.is_cleared:
        assert isinstance(event, e.SentToAgent | e.Decided)


@seed(1)
@settings(max_examples=80, database=None, deadline=None, phases=[Phase.generate])
@given(st.sampled_from([ITEM, OUTSIDERS]), st.lists(st.integers(0, 999), min_size=25, max_size=40))
def test_no_order_of_events_breaks_a_promise(item, picks):
    """At each record on the way, every event is tried."""
    record = Record(item, 0)
    for pick in picks:
        steps = list(steps_from(record))
        for event, after in steps:
            check(record, event, after)
        # A late reply ends any state, so the walk takes it only after a Send.
        steps = [s for s in steps if record.state in UNSENT or not isinstance(s[0], e.ReplyPosted)]
        # Most events leave the state alone, and a walk among those would get nowhere.
        moves = [after for _, after in steps if pick % 3 == 0 or shape(after) != shape(record)]
        record = moves[pick // 3 % len(moves)] if moves else record
    assert load(Record, dump(record)) == record


def shape(record):
    return record.state, record.turn and record.turn.submitted, bool(record.draft)


def test_every_state_can_be_reached_and_left_for_an_end():
    seen, edges = {}, set()
    frontier = [Record(OUTSIDERS, 0, state) for state in NOT_TAKEN_UP]
    while frontier:
        record = frontier.pop()
        key = (*shape(record), record.needs_agent, record.decision, record.is_answered)
        if key not in seen:
            seen[key] = record
            for _, after in steps_from(record):
                edges.add((record.state, after.state))
                frontier.append(after)
    assert {record.state for record in seen.values()} == set(State)
    ends = set(DONE)
    for _ in State:
        ends |= {start for start, end in edges if end in ends}
    assert ends >= UNDECIDED | UNSENT


def test_the_search_knows_every_event():
    assert {type(event) for event in EVENTS} | {e.Arrived} == set(get_args(e.RecordEvent))


def played(*events):
    record = Record(ITEM, 0)
    for event in events:
        record = next_record(record, event)
    return record


DRAFTED = e.TurnStarted(Turn("x")), e.Submitted(PROPOSAL), e.TurnEnded(CHANGE)


def test_an_item_that_comes_back_has_the_earlier_choice_preselected():
    record = played(*DRAFTED, e.Decided(Decision("post")), e.Returned("The hook failed."))
    assert (record.state, record.message) == (State.PROPOSED, "The hook failed.")
    assert (record.draft.proposal.recommended_action, record.decision) == ("post", None)


def test_a_skip_during_the_agents_turn_stands_when_the_turn_ends():
    record = played(DRAFTED[0], SKIP, *DRAFTED[1:])
    assert (record.state, record.turn, record.is_stacked) == (State.SKIPPED, None, False)


@pytest.mark.parametrize("event", [APPROVE, e.SendStarted(), e.Resolved()])
def test_nothing_goes_out_for_an_item_with_no_draft(event):
    with pytest.raises(MovedOn):
        played(event)


@pytest.mark.parametrize(
    "event",
    [
        e.StillOpen(ITEM, 0, "Ann wrote again."),
        e.Checked(FAILED),
        e.ChangeReplaced(OTHER_CHANGE, "A hook changed it."),
        e.DraftOutdated("It no longer applies."),
        e.ObjectsLost(frozenset({"new"})),
    ],
)
def test_an_approval_does_not_outlive_what_it_was_given_for(event):
    record = played(*DRAFTED, APPROVE, event)
    assert record.state in UNDECIDED and record.decision is None and record.message


def test_a_check_that_failed_before_the_approval_does_not_withdraw_it():
    record = played(*DRAFTED, e.CheckWanted(), e.Checked(FAILED), APPROVE, e.Checked(FAILED))
    assert record.state == State.APPROVED


def test_what_the_user_typed_outlives_a_new_draft():
    typed = e.Rewritten(replace(PROPOSAL, reply="Mine.", commit_message="My message"))
    record = played(*DRAFTED, typed, e.DraftOutdated("Old."), *DRAFTED)
    proposal = record.draft.proposal
    assert (proposal.reply, proposal.commit_message) == ("Mine.", "My message")
    assert record.doubts == ("Your wording is kept. The agent's new reply was: Fixed.",)


def test_a_change_whose_commit_has_left_the_branch_can_be_sent_again():
    pushed = played(*DRAFTED, APPROVE, e.SendStarted(), e.PushStarted(COMMIT), e.Pushed(COMMIT))
    assert (pushed.change, pushed.pushing, pushed.needed_commits) == (None, None, (COMMIT,))
    lost = next_record(pushed, e.CommitLost(COMMIT))
    assert (lost.state, lost.change, lost.needed_commits) == (State.PROPOSED, CHANGE, ())
    assert "ccccccc" in lost.doubts[0]
