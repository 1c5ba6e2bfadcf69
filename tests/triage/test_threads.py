"""No request is lost to an edit, or to our own resolve."""

import pytest

from address_review_comments.triage.answers import answer_body
from address_review_comments.triage.changes import is_work_again
from address_review_comments.triage.threads import is_agreed, new_requests
from tests.triage.reviews import ids, reviewed, said, thread, work

BEFORE, AFTER = "2025-01-01T00:00:00Z", "2027-01-01T00:00:00Z"
EDITS = [
    ("ana", AFTER, True),
    ("ana", BEFORE, False),
    ("ana", "", False),
    ("new-bot[bot]", AFTER, False),
    ("acme-ci-robot", AFTER, False),
]


def our_reply():
    return said("Fixed.", "me", had_footer=True)


@pytest.mark.parametrize("is_resolved", [False, True])
@pytest.mark.parametrize(("author", "edited_at", "is_work"), EDITS)
def test_a_request_edited_into_an_answered_thread_is_work(author, edited_at, is_work, is_resolved):
    request = said("Lock it. Edit: and the cache too.", author, edited_at=edited_at)
    answered = thread(request, our_reply(), is_resolved=is_resolved)
    assert ids(work([answered])) == [answered.id] * is_work


@pytest.mark.parametrize("kind", ["IC", "PRR"])
@pytest.mark.parametrize(("author", "edited_at", "is_work"), EDITS)
def test_a_request_edited_into_an_answered_comment_is_work(kind, author, edited_at, is_work):
    request = said("Please add a test.", author, kind=kind, edited_at=edited_at)
    (item,) = work(comments=[request]).items
    answer = said(answer_body(item, "Done."), "me", kind="IC", had_footer=True)
    assert ids(work(comments=[request, answer])) == [item.id] * is_work
    again = said(answer.body, "me", kind="IC", had_footer=True, created_at="2028")
    assert ids(work(comments=[again, request, answer])) == []


def test_an_approval_does_not_end_a_request_that_was_edited_in_after_it():
    request = said("Please add a test.", kind="IC", edited_at=AFTER)
    assert ids(work(summaries=[reviewed("", "approved")], comments=[request])) == [request.id]


def test_an_edit_by_a_person_brings_back_what_was_skipped():
    for author, is_new in (("ana", True), ("new-bot[bot]", False)):
        seen = thread(first := said("Lock it.", author))
        now = seen.but(comments=[first.but(body="Lock it, and the cache.")])
        assert (is_work_again(seen, now, "me"), is_work_again(seen, seen, "me")) == (is_new, False)


@pytest.mark.parametrize(
    ("body", "author", "is_request"),
    [
        ("The cache needs the same.", "ana", True),
        ("Thanks!", "ana", False),
        ("Thanks for confirming. I will remember this.", "coderabbitai[bot]", False),
        ("A note to self.", "me", False),
    ],
)
def test_a_request_that_lands_as_we_resolve_with_no_reply_is_work(body, author, is_request):
    seen = thread(said("Lock it."), said("Here too."))
    late = said(body, author)
    now = seen.but(comments=[*seen.comments, late], is_resolved=True, resolved_by="me")
    assert new_requests(seen, now.comments, "me") == [late] * is_request
    assert ids(work([now], resolved_here={seen.id: seen})) == [seen.id] * is_request


@pytest.mark.parametrize(("speakers", "is_over"), [(["sam"], False), (["ana", "sam"], True)])
@pytest.mark.parametrize("words", ["> It will deadlock.\n\n+1", "@ana good catch", "Confirmed."])
def test_only_the_person_who_asked_can_agree_that_a_thread_is_over(words, speakers, is_over):
    later = [said("Thanks!" if who == "ana" else words, who) for who in speakers]
    assert is_agreed(thread(said("It will deadlock.", "ana"), our_reply(), *later), "me") == is_over
