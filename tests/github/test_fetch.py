import re

import pytest
from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.footer import add_footer
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import Forbidden, NotFound, RateLimited
from address_review_comments.github.fetch import fetch_review
from address_review_comments.model.obstacles import obstacles
from address_review_comments.model.review import Repository
from address_review_comments_mock.github import faults
from address_review_comments_mock.github.exchange import json_response

SHOP = Repository(host="github.com", owner="acme", name="shop")


def fetch(client, bot_logins=(), **options):
    return fetch_review(client, SHOP, 42, bot_logins, **options)


def add_threads(pull, count):
    return [pull.add_thread(f"Thread {number}") for number in range(count)]


def ids(nodes):
    return [node.id for node in nodes]


@pytest.mark.parametrize(
    ("count", "more_pages"), [(0, 0), (100, 0), (101, 1), (200, 1), (201, 2), (450, 4)]
)
async def test_every_thread_comes_once_and_in_order(github, client, pull, count, more_pages):
    add_threads(pull, count)
    assert ids((await fetch(client)).threads) == ids(pull.threads)
    review, stack, *pages = sorted(request.operation for request in github.requests)
    assert (review, stack, len(pages)) == ("Review", "Stack", more_pages)
    # Each end takes one page, and then whichever is quicker takes the next.
    assert set(pages) == set(["ThreadsAfter", "ThreadsBefore"][:more_pages])


@pytest.mark.parametrize("change", ["added", "deleted"])
async def test_no_thread_is_missed_when_the_list_changes_between_pages(
    github, client, pull, change
):
    threads = add_threads(pull, 301 if change == "deleted" else 300)
    act = threads[0].delete if change == "deleted" else lambda: pull.add_thread("Late")
    github.inject(faults.before(act), on="ThreadsBefore")
    fetched = ids((await fetch(client)).threads)
    assert fetched[-len(pull.threads) :] == ids(pull.threads)


async def test_every_connection_is_read_to_its_end(client, pull):
    threads = add_threads(pull, 130)
    for thread in threads[:100]:
        thread.is_resolved = True
    for number in range(104):
        threads[0].add_comment("Old")
        threads[120].add_comment(f"More {number}")
        pull.add_review(f"Summary {number}")
        pull.add_review(" \n")
        pull.add_comment(f"Remark {number}")
    review = await fetch(client)
    assert sum(not thread.is_resolved for thread in review.threads) == 30
    assert ids(review.threads[120].comments) == ids(threads[120].comments)
    assert ids(review.summaries) == ids(pull.reviews[::2])
    assert ids(review.comments) == ids(pull.comments)
    assert ids(review.threads[0].comments) == ids(threads[0].comments)


@pytest.mark.parametrize("partial_data", [False, True])
async def test_pages_shrink_after_a_timeout_and_stay_small(github, client, pull, partial_data):
    add_threads(pull, 120)
    github.inject(faults.time_out_pages_over(25, partial_data=partial_data), times=None)
    assert ids((await fetch(client)).threads) == ids(pull.threads)
    sizes = [request.largest_page for request in github.requests_about("reviewThreads")]
    assert sizes == [100, 50, 25, 25, 25, 25, 25]


async def test_a_timeout_halfway_leaves_no_gap_between_the_two_ends(github, client, pull):
    add_threads(pull, 300)
    github.inject(faults.time_out_pages_over(50), on="reviewThreads", skip=1, times=None)
    assert ids((await fetch(client)).threads) == ids(pull.threads)


async def test_too_many_threads_are_refused_at_the_first_page(github, client, pull):
    add_threads(pull, 10_001)
    with pytest.raises(Problem, match="10,001 review threads"):
        await fetch(client)
    assert len(github.requests_about("reviewThreads")) == 1


async def test_threads_keep_their_anchors(github, client, pull):
    pull.add_thread("Range", line=9, start_line=7, diff_side="LEFT")
    pull.add_thread("Moved", line=42, is_outdated=True, diff_hunk="@@ -42 +42 @@\n+old")
    pull.add_thread("Whole", line=1, subject_type="FILE")
    github.can_resolve = False
    ranged, outdated, whole = (await fetch(client)).threads
    assert (ranged.location, ranged.diff_side) == ("app.py:7-9", "LEFT")
    assert (ranged.can_reply, ranged.can_resolve) == (True, False)
    assert (outdated.is_outdated, outdated.current_end_line) == (True, None)
    assert (outdated.location, outdated.diff_hunk) == ("app.py:42", "@@ -42 +42 @@\n+old")
    assert (whole.location, whole.current_end_line) == ("app.py", None)


async def test_authors_are_told_apart(client, pull):
    pull.author = "ada"
    expected = [
        # author, association: login, bot, trusted
        (None, "NONE", "ghost", False, False),
        ("anything[bot]", "NONE", "anything", True, True),
        ("coderabbitai", "NONE", "coderabbitai", True, False),
        ("coderabbitai-fan", "CONTRIBUTOR", "coderabbitai-fan", False, False),
        ("claude", "COLLABORATOR", "claude", False, True),
        ("Lint-Robot", "NONE", "Lint-Robot", True, False),
        ("ada", "FIRST_TIMER", "ada", False, True),
        ("me", "NONE", "me", False, True),
    ]
    for author, association, *_ in expected:
        pull.add_comment("Hello", author=author, association=association)
    comments = (await fetch(client, [" lint-ROBOT[bot]"])).comments
    found = [(one.author, one.author_is_bot, one.author_is_trusted) for one in comments]
    assert found == [row[2:] for row in expected]


async def test_a_footer_is_stripped_and_the_exact_body_kept(client, pull):
    posted = add_footer("Fixed.", "pi", "me")
    pull.add_thread("Why?").add_comment(posted, author="me")
    asked, answered = (await fetch(client)).threads[0].comments
    assert (answered.body, answered.exact_body, answered.had_footer) == ("Fixed.", posted, True)
    assert (asked.raw_body, asked.had_footer) == (None, False)


async def test_the_users_drafts_are_not_comments(client, pull):
    thread, draft = pull.add_thread("Why?"), pull.start_pending_review()
    draft.body = "Not sent yet"
    thread.add_comment("Draft", author="me", review=draft)
    pull.add_thread("Draft", author="me", review=draft)
    review = await fetch(client)
    assert [[one.body for one in thread.comments] for thread in review.threads] == [["Why?"]]
    assert (review.summaries, review.has_pending_review) == ([], True)


async def test_the_stack_comes_with_each_entrys_status(client, pull):
    add = pull.repository.add_pull_request
    above = [add(is_draft=True), add(is_in_merge_queue=True), add(state="CLOSED")]
    pull.repository.add_stack(add(state="MERGED"), pull, *above, *(add() for _ in range(100)))
    stack = (await fetch(client)).stack
    assert (stack.number, stack.trunk, stack.size, len(stack.entries)) == (1, "main", 105, 105)
    statuses = [entry.status for entry in stack.entries[:5]]
    assert statuses == ["merged", "open", "draft", "queued", "closed"]
    assert [entry.position for entry in stack.entries if entry.is_current] == [2]


async def test_a_server_without_stacks_gives_the_threads_and_no_warning(github, client, pull):
    github.has_stacks = False
    pull.add_thread("Why?")
    review = await fetch(client)
    assert (review.stack, len(review.threads), review.warnings) == (None, 1, [])


async def test_a_stack_that_is_refused_gives_a_warning(github, client, pull):
    github.inject(faults.refuse("stack"), on="Stack")
    assert "stack could not be read" in (await fetch(client)).warnings[0]


@pytest.mark.parametrize(
    ("token", "scopes", "is_blocked"),
    [
        ("ghp_classic", [], True),
        ("ghp_classic", ["gist", "repo:status"], True),
        ("ghp_classic", ["gist", "public_repo"], False),
        ("github_pat_fine", None, False),
        ("ghu_app", [], False),
    ],
)
async def test_a_token_with_no_scope_to_write_is_an_obstacle(
    github, pull, token, scopes, is_blocked
):
    github.token, github.scopes = token, scopes
    async with GitHub("github.com", SecretStr(token)) as client:
        blocked = obstacles((await fetch(client)).pull_request)
    assert ("`repo` scope" in str(blocked.get("reply"))) == is_blocked


async def test_a_comment_tells_when_it_was_edited(client, pull):
    written = [pull.add_thread("A").comments[0], pull.add_review("B"), pull.add_comment("C")]
    for comment in written:
        comment.edit("D")
    review = await fetch(client)
    read = [*review.threads[0].comments, *review.summaries, *review.comments]
    assert [one.edited_at for one in read] == [one.last_edited_at for one in written]


async def test_a_fork_that_is_closed_to_the_token_does_not_hide_the_review(github, client, pull):
    pull.head_repository = github.add_repository("ada/shop")
    assert (await fetch(client)).pull_request.head_repository.full_name == "ada/shop"
    github.inject(faults.saml("headRepository"), on="Review")
    review = await fetch(client)
    assert review.pull_request.head_repository is None
    assert obstacles(review.pull_request) == {}
    assert "SAML" in review.warnings[0]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (faults.rate_limit("primary-without-data", 900), RateLimited),
        (faults.saml(), Forbidden),
        (faults.refuse("diffHunk"), Forbidden),
    ],
)
@pytest.mark.parametrize("page", ["Review", "ThreadsAfter"])
async def test_an_error_is_never_taken_for_no_threads(github, client, pull, fault, kind, page):
    add_threads(pull, 101)
    github.inject(fault, on=page)
    with pytest.raises(kind):
        await fetch(client)


async def test_an_unknown_repository_is_named(client):
    with pytest.raises(NotFound, match="repository acme/shop was not found"):
        await fetch(client)


async def test_every_submitted_review_is_listed_and_a_summary_has_its_state(client, pull):
    pull.add_review("No.", author="ada", state="CHANGES_REQUESTED", created_at="2026-01-01")
    pull.add_review("", author="ada", state="APPROVED", created_at="2026-01-03")
    pull.add_review("Old.", author="lint[bot]", state="DISMISSED", created_at="2026-01-02")
    pull.start_pending_review()
    review = await fetch(client)
    assert [one.review_state for one in review.summaries] == ["changes_requested", "dismissed"]
    assert [(one.author, one.state, one.submitted_at) for one in review.submitted_reviews] == [
        ("ada", "changes_requested", "2026-01-01"),
        ("lint", "dismissed", "2026-01-02"),
        ("ada", "approved", "2026-01-03"),
    ]


async def test_a_resolved_thread_names_who_resolved_it(client, pull):
    pull.add_thread("Why?", is_resolved=True, resolved_by="ada")
    pull.add_thread("And this?")
    assert [one.resolved_by for one in (await fetch(client)).threads] == ["ada", None]


async def test_a_minimized_reply_summary_or_comment_is_marked(client, pull):
    pull.add_thread("Why?").add_comment("Spam", is_minimized=True)
    pull.add_review("Outdated", is_minimized=True)
    pull.add_comment("Off topic", is_minimized=True)
    review = await fetch(client)
    comments = [*review.threads[0].comments, *review.summaries, *review.comments]
    assert [one.is_minimized for one in comments] == [False, True, True, True]
    assert [one.review_state for one in comments] == [None, None, "commented", None]


async def test_a_thread_names_the_commit_that_was_seen_and_whom_to_credit(github, client, pull):
    github.names["ada"] = "Ada <root@example.com>\nLovelace"
    thread, seen = pull.add_thread("Why?", author="ada"), pull.head_ref_oid
    for author in ("grace", "lint[bot]", None):
        thread.add_comment("Yes, why?", author=author)
    pull.head_ref_oid = "c" * 40
    (read,) = (await fetch(client)).threads
    assert read.original_commit == seen
    assert [re.sub("<[0-9]+", "<1", one.co_author) for one in read.comments] == [
        "Ada root@example.com Lovelace <1+ada@users.noreply.github.com>",
        "grace <1+grace@users.noreply.github.com>",
        "lint[bot] <1+lint[bot]@users.noreply.github.com>",
        "",
    ]


@pytest.mark.parametrize(
    ("of_pull", "of_base", "of_fork", "expected"),
    [
        ({}, {}, None, {}),
        ({"has_auto_merge": True}, {}, None, {"resolve": "Auto-merge"}),
        ({"is_in_merge_queue": True}, {}, None, {"push": "merge queue"}),
        ({"state": "MERGED", "is_head_deleted": True}, {}, None, {"push": "merged.*Cherry-pick"}),
        ({"state": "CLOSED", "is_head_deleted": True}, {}, None, {"push": "deleted"}),
        ({"state": "CLOSED"}, {}, None, {"push": "closed.*Reopen"}),
        ({"head_repository": None}, {}, None, {"push": "deleted"}),
        ({"locked": True}, {}, None, {}),
        ({"locked": True}, {"viewer_permission": "READ"}, {}, {"reply": "locked"}),
        ({}, {"is_archived": True}, None, {"push": "archived", "reply": "archived"}),
        ({}, {"viewer_permission": "TRIAGE"}, None, {"push": "acme/shop. Ask for write access.$"}),
        ({}, {}, {"viewer_permission": "READ"}, {"push": "ada/shop.*edits by maintainers"}),
        ({}, {}, {"is_archived": True}, {"push": "ada/shop"}),
        ({"maintainer_can_modify": True}, {}, {"viewer_permission": "READ"}, {}),
        (
            {"maintainer_can_modify": True},
            {"viewer_permission": "READ"},
            {"viewer_permission": "READ"},
            {"push": "may not push"},
        ),
    ],
)
async def test_a_reading_tells_what_stands_in_a_fixs_way(
    github, client, pull, of_pull, of_base, of_fork, expected
):
    vars(pull).update(of_pull)
    vars(pull.repository).update(of_base)
    if of_fork is not None:
        pull.head_repository = github.add_repository("ada/shop", **of_fork)
    now = (await fetch(client)).pull_request
    assert obstacles(now).keys() == expected.keys()
    assert all(re.search(expected[step], str(why)) for step, why in obstacles(now).items())


async def test_a_member_whose_membership_is_private_is_trusted(client, pull):
    pull.repository.private_members.add("ada")
    thread = pull.add_thread("Why?", author="ada")
    thread.add_comment("Me too", author="eve", association="CONTRIBUTOR")
    for author in ("ada", "eve"):
        pull.add_review("Hm.", author=author, association="CONTRIBUTOR")
        pull.add_comment("Hm.", author=author, association="CONTRIBUTOR")
    review = await fetch(client)
    for comments in (review.threads[0].comments, review.summaries, review.comments):
        assert [one.author_is_trusted for one in comments] == [True, False]


async def test_an_apps_own_comments_are_its_own_and_a_namesakes_are_not(github, client, pull):
    github.viewer = pull.author = "helper[bot]"
    thread = pull.add_thread("Why?", author="helper", association="NONE")
    thread.add_comment("Because.", author="helper[bot]")
    review = await fetch(client)
    person, app = review.threads[0].comments
    assert app.author == review.login == review.pull_request.author == "helper[bot]"
    assert (person.author, person.author_is_trusted) == ("helper", False)
    assert obstacles(review.pull_request) == {}


@pytest.mark.parametrize(
    ("anchor", "location"),
    [
        ({"start_line": 120, "line": 95}, "app.py:94-95"),
        ({"start_line": 119, "line": 95}, "app.py:93-95"),
        ({"start_line": 120, "line": 105, "original_line": 95}, "app.py:104-105"),
        ({"start_line": 120, "line": 95, "is_outdated": True}, "app.py:94-95"),
        ({"start_line": 7, "line": 95}, "app.py:95"),
        ({"start_line": 93, "line": 121, "diff_side": "LEFT"}, "app.py:119-121"),
    ],
)
async def test_a_range_that_starts_on_the_other_side_is_counted_on_one(
    client, pull, anchor, location
):
    hunk = "@@ -119,4 +93,4 @@ def total():\n kept\n-old\n-older\n+new\n+newer"
    other = "RIGHT" if anchor.get("diff_side") else "LEFT"
    pull.add_thread("Why?", diff_hunk=hunk, start_diff_side=other, **anchor)
    (thread,) = (await fetch(client)).threads
    assert (thread.location, thread.start_diff_side) == (location, other)


async def test_an_answer_of_another_shape_names_the_field(github, client):
    data = {"viewer": {"login": "me"}, "repository": {"pullRequest": {"id": 7}}}
    github.inject(faults.respond(json_response({"data": data})), on="Review")
    with pytest.raises(Problem, match=r"cannot be read at repository\.pullRequest\.id"):
        await fetch(client)
