"""Work, for information, or left out and counted."""

from pathlib import Path

import pytest

from address_review_comments.triage.items import state_of, suggested_action
from address_review_comments.triage.threads import is_agreed
from address_review_comments.triage.wording import odds_of_asking
from tests.triage.reviews import ids, listed, reviewed, said, thread, work

RABBIT, NEW_BOT = "coderabbitai[bot]", "new-bot[bot]"


def commented(body, author="ana", **more):
    return said(body, author, kind="IC", **more)


def our_reply():
    return said("Fixed.", "me", had_footer=True)


def class_of(found):
    return {(1, 0): "work", (0, 1): "information"}[len(found.items), len(found.information)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("ACK 3f2a9c1", "information"),
        ("The old one never worked for me, so this is a relief.", "information"),
        ("対応ありがとうございます！", "information"),
        ("Hyvältä näyttää", "information"),
        ("Good catch, nice fix.", "information"),
        ("LGTM, but please add a changelog entry.", "work"),
        ("Fine. Rename `tmp` on the way.", "work"),
        ("LGTM but I would keep the two changes apart.", "work"),
        ("ACK. You might want a newer cache action.", "work"),
        ("Since nobody calls the old loader any more, dropping it is safe.", "information"),
        ("Is the lock still held here?", "work"),
        ("nit: trailing space", "work"),
        ("テストを追加してください", "work"),
    ],
)
def test_an_approval_is_for_information_unless_it_plainly_asks(body, expected):
    assert class_of(work(summaries=[reviewed(body, "approved")])) == expected


@pytest.mark.parametrize(
    ("body", "author", "expected"),
    [
        ("LGTM, thanks @me! :tada:", "ana", "information"),
        ("seems fine by me", "ana", "information"),
        ("Thanks for taking this on, it has bothered us for years.", "ana", "information"),
        ("ありがとうございます", "ana", "information"),
        ("I'll take a look tomorrow.", "ana", "information"),
        ("@coderabbitai full review", "ana", "information"),
        ("Works on my laptop now, cheers.", "ana", "information"),
        ("Vielen Dank, sieht gut aus!", "ana", "information"),
        ("/test unit", "ana", "information"),
        ("Preview built for 3f2a9c1.", "acme-ci-robot", "information"),
        ("Please sign the agreement.", "acme-bot", "work"),
        ("The retry loop has no upper bound.", "talbot", "work"),
        ("> [!WARNING]\n> This breaks old clients.\n\nThanks!", "ana", "work"),
        ("> This breaks old clients.\n\nThanks!", "ana", "information"),
        ("Concept ACK, a good direction for the wallet", "ana", "information"),
        ("Looks good but the test name lies", "ana", "work"),
        ("That endpoint returns 403 for guests.", "ana", "work"),
        ("Looks good?", "ana", "work"),
        ("LGTM once the docs say so", "ana", "work"),
        ("This doesn't look good.", "ana", "work"),
        ("Thanks! The lock is released twice.", "ana", "work"),
        ("Danke! Hier fehlt eine Prüfung.", "ana", "work"),
        ("Tämä kaatuu tyhjällä listalla", "ana", "work"),
        ("请添加测试", "ana", "work"),
        ("👎", "ana", "work"),
        ("![screenshot](https://example.com/a.png)", "ana", "work"),
        ("Deployed to staging.", NEW_BOT, "information"),
        ("Looks good", NEW_BOT, "information"),
        ("Rate limit reached. You should try again in an hour.", NEW_BOT, "information"),
        ("This correctly fixes a critical bug. No issues found.", NEW_BOT, "information"),
        ("ゼロ除算が発生します", NEW_BOT, "information"),
        ("`a.py:10` divides by zero", NEW_BOT, "work"),
        ("Thanks for your PR! You should hear from us soon.", NEW_BOT, "information"),
        ("Thanks for your PR! Could you fix its title?", NEW_BOT, "work"),
        ("**Bug: the trial's end is never cleared**", NEW_BOT, "work"),
        ("The handler should close the file.", NEW_BOT, "work"),
    ],
)
def test_a_comment_is_work_or_listed(body, author, expected):
    assert class_of(work(comments=[commented(body, author)])) == expected


def test_a_bots_review_asks_unless_it_approves_and_names_nothing():
    def read(body, state):
        return class_of(work(summaries=[reviewed(body, state, NEW_BOT)]))

    assert read("Die Schleife endet nie.", "commented") == "work"
    assert read("Alles in Ordnung.", "approved") == "information"
    assert read("You should pin the version.", "approved") == "work"


def test_a_request_for_changes_is_work_unless_it_only_points_at_its_threads():
    review, inline = reviewed("Thanks! Left some comments.", "changes_requested"), thread(said("x"))
    assert ids(work(summaries=[review])) == [review.id]
    assert listed(work([inline], [review])) == [review.id]


@pytest.mark.parametrize(
    ("body", "alone", "with_threads"),
    [
        ("Die Schleife endet nie.", "work", "information"),
        ("This pull request adds a cache for prices.", "information", "information"),
        ("Two remarks.<details>Outside the diff: it should be faster.</details>", "work", "work"),
        ("The diff and its description differ in many ways. " * 9, "work", "work"),
        ("The migration must run first.", "work", "work"),
    ],
)
def test_a_bots_threads_carry_its_reviews_requests(body, alone, with_threads):
    review, inline = reviewed(body, "commented", NEW_BOT), thread(said("x", NEW_BOT))
    assert class_of(work(summaries=[review])) == alone
    assert (review.id in ids(work([inline], [review]))) == (with_threads == "work")


def test_a_dismissal_or_the_writers_later_approval_ends_a_request():
    dismissed = reviewed("Add tests.", "dismissed", "bo")
    outlived, others = (reviewed("Add docs.", "changes_requested", name) for name in ("ana", "cy"))
    approval, afterwards = reviewed("", "approved"), reviewed("Add a log line.", "commented")
    found = work(summaries=[dismissed, outlived, others, approval, afterwards])
    assert (ids(found), listed(found)) == ([others.id, afterwards.id], [dismissed.id, outlived.id])
    assert found.changes_requested_by == ["cy"]
    assert found.approved_by == ["ana"]


@pytest.mark.parametrize(
    ("ours", "hers", "is_open"),
    [
        ("@grace done", "Thanks!", False),
        ("@grace 対応しました", "ありがとうございます", False),
        ("@grace done", "It is still broken.", True),
        ("@grace done", "Thanks, I'll try it tomorrow.", True),
        ("@grace done", "Nice. This will deadlock under load.", True),
        ("@grace will do tomorrow", "Thanks!", True),
        ("@coderabbitai review", "Thanks!", True),
    ],
)
def test_thanks_for_our_answer_end_a_request_in_the_conversation(ours, hers, is_open):
    request, others = commented("Add a test.", "grace"), commented("Add docs.", "bo")
    found = work(comments=[request, others, commented(ours, "me"), commented(hers, "grace")])
    assert (request.id in ids(found), request.id in listed(found)) == (is_open, not is_open)
    assert others.id in ids(found)


def test_a_summary_that_repeats_the_bots_threads_is_for_information():
    gemini = "gemini-code-assist[bot]"
    summary = reviewed("## Code Review\n\nEntries should expire.", "commented", gemini)
    assert listed(work([thread(said("Expire it.", gemini))], [summary])) == [summary.id]


@pytest.mark.parametrize(
    ("body", "author", "is_work"),
    [
        ("Thanks!", "ana", False),
        ("Makes sense 👍", "ana", False),
        ("Ok, fair enough.", "ana", False),
        ("You're right, sorry.", "ana", False),
        ("Ah, I missed that. Thanks for the explanation @me! :tada:", "ana", False),
        ("> Fixed.\n\nLGTM, thanks for fixing it", "ana", False),
        ("対応ありがとうございます！", "ana", False),
        ("Nice. This will deadlock under load.", "ana", True),
        ("Thanks. Two writers and the file is gone.", "ana", True),
        ("Great, the other caller too", "ana", True),
        ("Cool cool, prod is down", "ana", True),
        ("Is it fixed", "ana", True),
        ("Fixed?", "ana", True),
        ("Not good", "ana", True),
        ("Thanks!\n```suggestion\nx = 1\n```", "ana", True),
        ("Nice ![crash](https://example.com/a.png)", "ana", True),
        ("No.", "ana", True),
        ("Thanks, but the header is gone now", "ana", True),
        ("This is not fixed", "ana", True),
        ("Thanks, but it crashes on an empty list.", "ana", True),
        ("Ei toimi vieläkään", "ana", True),
        ("`@me` Understood. Would you like me to open an issue?", RABBIT, False),
        ("了解しました。", RABBIT, False),
        ("The race is still present.", RABBIT, True),
    ],
)
def test_what_follows_our_reply_is_work_only_if_it_asks_again(body, author, is_work):
    comments = [said("Lock it.", author), our_reply(), said(body, author)]
    still_open, resolved = thread(*comments), thread(*comments, is_resolved=True, resolved_by="me")

    found = work([still_open])
    assert class_of(found) == ("work" if is_work or author != RABBIT else "information")
    # What a person has only agreed to is left to resolve, which needs no agent.
    assert is_agreed(still_open, "me") == (not is_work and author != RABBIT)
    found = work([resolved])
    assert [(each.is_reopened, state_of(each, "me")) for each in found.items] == (
        [(True, "open")] * is_work
    )
    assert found.information == []


def test_a_thread_that_we_have_not_answered_is_always_work():
    praise = thread(said("Nice!"), said("Thanks!", "bo"))
    assert ids(work([praise])) == [praise.id]


def test_a_thread_resolved_with_no_reply_reopens_on_plain_words_and_not_if_she_resolved_it():
    def resolved(body, by):
        return thread(said("Lock it."), said(body), is_resolved=True, resolved_by=by)

    ours = resolved("This is not fixed.", "me")
    others = [resolved("Here too.", "me"), resolved("This is not fixed.", "ana")]
    assert ids(work([ours, *others])) == [ours.id]


def test_what_is_minimized_is_left_out_and_counted():
    hidden = {"is_minimized": True}
    kept = thread(said("Lock it."), said("Buy now", "spam", **hidden))
    found = work(
        [kept, thread(said("Old point.", **hidden))],
        [reviewed("Add tests.", "changes_requested", **hidden)],
        [commented("Add docs.", **hidden)],
    )
    assert [[comment.body for comment in item.comments] for item in found.items] == [["Lock it."]]
    assert (found.information, found.notes) == ([], ["Left out: 4 minimized comments."])


def test_our_own_comments_are_counted_with_the_way_to_include_them():
    own = [commented("Add tests.", "me"), commented("@codex review", "me")]
    (note,) = work(comments=own).notes
    assert note.startswith("Left out: 1 comment by you or the author (--author-comments")
    assert ids(work(comments=own, author_comments=True)) == [own[0].id]


@pytest.mark.parametrize(
    ("body", "author", "note"),
    [
        (
            "<details><summary>Nitpick comments (2)</summary>\n\n`3`: **Name it**\n</details>",
            RABBIT,
            "CodeRabbit declares 1 more finding than could be read: https://",
        ),
        (
            "**Actionable comments posted: 3**",
            RABBIT,
            "CodeRabbit declares 3 inline comments, but GitHub has 1.",
        ),
        (
            "**Devin Review** found 1 potential issue.\n\nView 4 additional findings in Devin.",
            "devin-ai-integration[bot]",
            "Devin declares 4 more findings on its own site",
        ),
    ],
)
def test_a_bot_that_declares_more_than_was_read_is_named(body, author, note):
    (told,) = work([thread(said("x", author))], [reviewed(body, "commented", author)]).notes
    assert told.startswith(note)


@pytest.mark.parametrize(
    ("first", "newest", "action"),
    [
        ("Why is this here?", "Then remove it.", "fix"),
        ("Remove it.", "Which caller needs it?", "reply"),
        ("nit: spacing", "This is not fixed, is it?", "fix"),
        ("🔴 It crashes.", "nit: the message has a typo", "acknowledge"),
    ],
)
def test_the_suggested_action_follows_the_newest_comment(first, newest, action):
    (item,) = work([thread(said(first), our_reply(), said(newest))]).items
    assert suggested_action(item, "me") == action


def test_the_weights_were_trained_on_the_features_as_they_are_now():
    """The written examples are read as they are labelled. If not, run scripts/wording/train.py."""
    text = (Path(__file__).parents[2] / "scripts/wording/examples.txt").read_text("utf-8")
    sides = text.removeprefix("[asks nothing]").split("[asks]")
    for side, asks in zip(sides, (False, True), strict=True):
        phrases = [phrase for line in side.splitlines() for phrase in line.split(" | ") if phrase]
        assert len(phrases) > 200
        misread = [phrase for phrase in phrases if (odds_of_asking(phrase, "alone") > 0) != asks]
        assert len(misread) < len(phrases) / 100


@pytest.mark.parametrize(
    "ours",
    [
        [our_reply().but(body="Shall I rename it?")],
        [our_reply().but(body="I can add a test if you like.")],
        [our_reply(), said("Tomorrow, then.", "me")],
    ],
)
def test_to_agree_to_an_offer_or_a_promise_leaves_the_work_to_do(ours):
    assert not is_agreed(thread(said("Lock it."), *ours, said("Sounds good, thanks!")), "me")
