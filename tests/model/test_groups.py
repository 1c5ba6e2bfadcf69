"""What an event means for a group, and for answers that rest on a draft."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from address_review_comments.model import events as e
from address_review_comments.model.groups import changed_by
from address_review_comments.model.record import (
    UNDECIDED,
    UNSENT,
    Decision,
    Grounds,
    OtherAnswer,
    Record,
    State,
)
from address_review_comments.model.records import Records
from address_review_comments.model.transitions import MovedOn
from tests.model.test_transitions import (
    APPROVE,
    BY_HAND,
    CHANGE,
    COMMIT,
    DRAFTED,
    EVENTS,
    ITEM,
    OTHER_CHANGE,
    OUTSIDERS,
    PROPOSAL,
    SKIP,
)

# These reach a member only together with its lead.
FOR_ALL = [APPROVE, e.Decided(Decision("post"))]


def after(records, *happened):
    return Records(records.by_id | {each.id: each for each in changed_by(records, happened)})


def for_all(records, event):
    return [(each.id, event) for each in (*records.members_of("L"), records["L"])]


def to_item(key, event):
    return [(key, replace(event, item=event.item.but(id=key)) if hasattr(event, "item") else event)]


def moves_from(records):
    never_alone = e.Joined | e.GroundsChanged
    alone = [each for each in EVENTS if each not in FOR_ALL and not isinstance(each, never_alone)]
    choices = [to_item("L", each) for each in (*alone, e.Arrived(ITEM, 0))]
    if records["M"].state != State.APPROVED and records["M"].state not in UNDECIDED:
        choices += [to_item("M", each) for each in alone]
    for happened in (*choices, *(for_all(records, event) for event in FOR_ALL)):
        with suppress(MovedOn):
            yield after(records, *happened)


def check(records):
    lead, member = records["L"], records["M"]
    if member.lead:
        assert (
            (lead.state in UNDECIDED) == (member.state in UNDECIDED)
            or member.commit
            or member.patch
        )
    if lead.state == State.PROPOSED and lead.is_listed:
        # Either raises MovedOn where the user would be left with no way on.
        assert after(records, *for_all(records, APPROVE))["L"].state in UNSENT
        assert after(records, *for_all(records, SKIP))["L"].state not in UNDECIDED
    if member.state == State.GROUPED:
        assert lead.is_listed and lead.state in UNDECIDED, "it waits for a lead that has gone"


@seed(1)
@settings(max_examples=40, database=None, deadline=None, phases=[Phase.generate])
@given(st.lists(st.integers(0, 999), min_size=8, max_size=12))
def test_a_group_can_always_be_decided(picks):
    records = Records({key: Record(ITEM.but(id=key), n) for n, key in enumerate("LM")})
    records = after(records, ("L", e.Drafted(BY_HAND)), ("M", e.Joined("L", BY_HAND)))
    for pick in picks:
        moves = list(moves_from(records))
        for each in moves:
            check(each)
        states = [record.state for record in records]
        # A walk among events that change no state, or that end the group, would get nowhere.
        moves = [m for m in moves if [r.state for r in m] != states and m["M"].lead]
        if not moves:
            return
        records = moves[pick % len(moves)]


def items(*keys):
    return Records({key: Record(ITEM.but(id=key), n) for n, key in enumerate(keys)})


def on(key, *events):
    return [(key, event) for event in events]


def drafting_for(*others):
    answers = tuple(OtherAnswer(key, f"Also {key}.", "post") for key in others)
    return on("L", DRAFTED[0], e.Submitted(replace(PROPOSAL, also_answers=answers)), DRAFTED[2])


@pytest.fixture
def group():
    return after(items("L", "M"), *drafting_for("M"))


def test_only_open_items_that_the_user_has_read_join_a_group():
    records = after(
        items("L", "M", "skipped", "changed"), ("skipped", SKIP), *on("changed", *DRAFTED)
    )
    records = after(records, ("unread", e.Arrived(OUTSIDERS.but(id="unread"), 4)))
    records = after(records, *drafting_for("M", "skipped", "changed", "unread", "unknown"))
    assert [(m.id, m.draft.proposal.reply) for m in records.members_of("L")] == [("M", "Also M.")]


@pytest.mark.parametrize(
    "happened", [on("L", SKIP), [*on("L", e.DraftOutdated("Old.")), *drafting_for()]]
)
def test_a_member_loses_its_reply_with_the_change_that_it_speaks_of(group, happened):
    member = after(group, *happened)["M"]
    assert (member.state, member.lead, member.draft) == (State.QUEUED, None, None)


@pytest.mark.parametrize("key", "LM")
def test_news_in_one_thread_brings_the_whole_group_back(group, key):
    approved = after(group, *for_all(group, APPROVE))
    back = after(approved, (key, e.Doubted("Ann wrote again.")))
    assert [each.state for each in back] == [State.PROPOSED, State.GROUPED]


def test_the_leads_commit_is_each_members_too(group):
    pushed = after(group, *for_all(group, APPROVE), ("L", e.Pushed(COMMIT)))
    assert (pushed["M"].commit, pushed["M"].state) == (COMMIT, State.APPROVED)


@pytest.fixture
def resting():
    """B is approved, and says that A's change has fixed it."""
    ended = e.TurnEnded(None, Grounds(drafts=(("A", CHANGE.new),)))
    return after(items("A", "B"), *on("A", *DRAFTED), *on("B", *DRAFTED[:2], ended, APPROVE))


@pytest.mark.parametrize(
    ("event", "said"),
    [(SKIP, "was taken back"), (e.CodeEdited(OTHER_CHANGE, CHANGE), "has changed")],
)
def test_an_answer_comes_back_once_when_the_change_beneath_it_moves(resting, event, said):
    records = after(resting, ("A", event))
    assert records["B"].state == State.PROPOSED and said in records["B"].doubts[0]
    assert after(records, ("B", APPROVE), ("A", e.Noted("Note.")))["B"].state == State.APPROVED


def test_an_answer_rests_on_the_commit_once_the_change_beneath_it_is_pushed(resting):
    answer = after(resting, *on("A", APPROVE, e.SendStarted(), e.Pushed(COMMIT)))["B"]
    assert (answer.state, answer.grounds) == (State.APPROVED, Grounds(commits=(COMMIT,)))
