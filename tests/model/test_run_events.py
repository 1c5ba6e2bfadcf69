"""What events do to a run."""

from dataclasses import replace
from functools import reduce

from address_review_comments.journal.rows import dump, load
from address_review_comments.model import run_events as e
from address_review_comments.model.change import Base
from address_review_comments.model.run import OwnReview, ReviewReply, Run
from tests.git.support import SHOP, pull_request

RUN = Run(SHOP, pull_request("a"), "me", "/shop", "/artifacts", "feature", Base("a", "a"))
REVIEW = OwnReview("", (), (ReviewReply("T", "Fixed."),), "R")


def after(*events, run=RUN):
    return reduce(e.next_run, events, run)


def moved_to(head):
    return e.BaseMoved(Base(head, head))


def test_every_head_that_the_pull_request_has_had_is_remembered_once():
    assert e.heads_so_far(after(*map(moved_to, "bbac"))) == ("a", "b", "c")


def test_leave_to_run_an_outsiders_code_holds_for_that_head_alone():
    theirs = replace(RUN, pull_request=pull_request("a", is_by_outsider=True).but(author="bo"))
    runs = [
        theirs,
        after(e.Allowed("a", gives_files=False), run=theirs),
        after(e.Allowed("a", gives_files=True), run=theirs),
        after(e.Allowed("a", gives_files=True), moved_to("b"), run=theirs),
    ]
    assert [(run.may_run, run.is_trusted) for run in runs] == [
        *((False, False), (True, False), (True, True), (False, False))
    ]


def test_our_own_pending_review_is_not_taken_for_the_users():
    read = e.PullRequestRead(RUN.pull_request, has_pending_review=True)
    assert after(read).has_pending_review
    assert not after(e.OwnReviewRecorded(REVIEW), read).has_pending_review


def test_failed_checks_are_counted_only_in_a_row():
    assert after(*map(e.CheckCounted, (True, False, True, True))).failed_checks == 2


def test_a_run_comes_back_from_the_journal_as_it_was():
    base = Base("b", "c", (("c", "Mine"),))
    run = after(e.BaseMoved(base), e.OwnReviewRecorded(REVIEW), e.Allowed("b", True), e.Ended(5))
    assert load(Run, dump(run)) == run and run.is_finished
