"""Writing the review, and trying the calls that the product needs when something goes wrong."""

import time

from address_review_comments.github.account import read_account
from address_review_comments.github.writes import is_same_text
from address_review_comments.model.record import FollowUp
from address_review_comments.model.run import ReviewReply
from address_review_comments.triage.suggestions import suggestion_in
from trials.github import sample
from trials.github.report import outcome


def write_review(scratch, report):
    account = scratch.wait(read_account(scratch.github))
    report.check("The token has the scope that writing needs", True, not account.token_lacks_scope)
    started = scratch.write(scratch.writes.start_review, "")
    for name, fields in sample.THREADS.items():
        scratch.thread_ids[name] = scratch.add_thread(started.id, fields)
    scratch.write(scratch.writes.submit_review, started.id)
    scratch.mutate("AddComment", subject=scratch.pull["id"], body=sample.COMMENT)
    report.check_soon(
        "A review with no body can be submitted on one's own pull request, and shows its threads",
        list(sample.THREADS),
        lambda: list(scratch.threads()),
    )


def read_threads(scratch, report):
    review = scratch.read()
    threads, pull = scratch.threads(review), review.pull_request
    report.check("The pull request and its stack are read with no warning", [], review.warnings)
    report.check(
        "The author may push, reply and resolve",
        (True, {True}, {True}),
        (
            pull.can_push,
            {each.can_reply for each in threads.values()},
            {each.can_resolve for each in threads.values()},
        ),
    )
    places = {
        "fix": ("A thread on one line starts and ends there", (1, 1), "RIGHT", "+first"),
        "suggestion": ("A range, and its hunk, end at `line`", (3, 4), "RIGHT", "+fourth"),
        "removed": ("A removed line is numbered in the old file", (1, 1), "LEFT", "-removed"),
    }
    for name, (assumption, *expected) in places.items():
        thread = threads[name]
        last_row = thread.diff_hunk.split("\n")[-1]
        report.check(assumption, expected, [thread.lines, thread.diff_side, last_row])
    report.check("A thread on a whole file is marked so", True, threads["file"].is_file_level)
    found = suggestion_in(threads["suggestion"])
    report.check("A suggestion survives CRLF line ends", ["Third", "Fourth"], found and found.lines)


def try_pending_review(scratch, report):
    """These are how the product finds out what became of a write that got no answer."""
    writes, wait = scratch.writes, scratch.wait
    started_at, started = time.time(), scratch.write(writes.start_review, sample.AWKWARD_TEXT)
    report.check_soon(
        "A pending review can be found without its id",
        started.id,
        lambda: wait(writes.pending_review_id()),
    )
    second = scratch.failure_of(writes.start_review, "")
    report.check("A second pending review is refused", "refused", outcome(second))
    reply = ReviewReply(scratch.thread_ids["question"], sample.AWKWARD_TEXT)
    posted = scratch.write(writes.reply_in_review, started.id, reply)
    report.check("A reply in a pending review is pending", "PENDING", posted.state)

    def contents():
        return wait(writes.review_contents(started.id))

    report.check_soon(
        "A pending reply is read back, in its thread and with its text",
        [(reply.item_id, True)],
        lambda: [
            (c.thread_id, is_same_text(reply.body, c.body)) for c in contents().comments.nodes
        ],
    )
    pending = contents()
    report.check("A pending review keeps its body", sample.AWKWARD_TEXT, pending.body)
    skew = abs(pending.created_at.timestamp() - started_at)
    report.check("GitHub's clock is within two minutes of this one", True, skew < 120)
    review = scratch.read()
    report.check(
        "A run notices a pending review, and does not take its reply for a posted one",
        (True, 1),
        (review.has_pending_review, len(scratch.threads(review)["question"].comments)),
    )
    scratch.deleted_thread_id = scratch.add_thread(started.id, {"line": 2, "body": "A draft."})
    scratch.write(writes.delete_review, started.id)
    report.check_soon("A deleted review is not found", True, lambda: contents() is None)


def try_resolves(scratch, report):
    writes, kept = scratch.writes, scratch.thread_ids["question"]

    def resolve(*thread_ids):
        outcomes = scratch.write(writes.resolve_threads, thread_ids)
        return [outcome(problem) for problem in outcomes.values()]

    report.check(
        "In one request, a deleted thread does not keep the next from being resolved",
        ["NotFound", "done"],
        resolve(scratch.deleted_thread_id, kept),
    )
    report.check("Resolving twice is harmless", ["done"], resolve(kept))
    scratch.write(writes.unresolve, kept)
    report.check_soon(
        "A resolved thread can be opened again",
        "open",
        lambda: "resolved" if scratch.threads()["question"].is_resolved else "open",
    )


def try_issue(scratch, report):
    assumption = "A new issue can be found among the user's latest by its text"
    if not scratch.facts["hasIssuesEnabled"]:
        report.skip(assumption, "The repository has no issues.")
        return
    issue = FollowUp(sample.TITLE, f"{scratch.name} opened this.\n\n{sample.AWKWARD_TEXT}")
    scratch.may_have_issue = True
    made = scratch.write(scratch.writes.create_issue, scratch.facts["id"], issue, [])
    scratch.issue_ids.add(made.id)

    def found():
        _, latest = scratch.wait(scratch.writes.latest_issues())
        return [each.number for each in latest if is_same_text(issue.body, each.body)]

    report.check_soon(assumption, [made.number], found)
