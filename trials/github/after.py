"""What GitHub holds once the command has answered the review."""

from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.merging import read_known_overview, read_merge_options
from address_review_comments.triage.items import work_items
from trials.github import sample
from trials.github.report import outcome


def check_push(scratch, report):
    git, ref = scratch.git, f"refs/heads/{scratch.head}"
    pushed = git.commit_id("HEAD")
    report.check("The branch is at the commit that the clone was given", pushed, scratch.tip(ref))
    report.check_soon(
        "The API and refs/pull/N/head follow a push",
        [pushed[:7]] * 2,
        lambda: [
            scratch.read().pull_request.head_sha[:7],
            str(scratch.tip(f"refs/pull/{scratch.pull['number']}/head"))[:7],
        ],
    )
    base = git.commit_id("HEAD~2")
    report.check("The push adds two commits to the reviewed one", scratch.reviewed, base)
    content = git.run("show", f"HEAD:{sample.PATH}").stdout.decode()
    report.check("The head holds the fix and the suggestion", sample.ANSWERED, content)
    trailers = git.run("log", "--format=%(trailers:key=Co-authored-by)").text
    address = f"+{scratch.writes.run.login}@users.noreply."
    report.check("The suggestion's author is credited", 1, trailers.count(address))
    stale = f"--force-with-lease={ref}:{scratch.reviewed}"
    said = git.attempt("push", stale, "origin", f"HEAD~:{ref}").messages
    found = "stale info" if "(stale info)" in said else said
    report.check("A push with a lease on an earlier head is refused", "stale info", found)


def check_replies(scratch, report):
    review = scratch.read()
    threads = scratch.threads(review)
    footer = (
        f"> `scripted-agent` agent using `address-review-comments`, supervised by @{review.login}"
    )
    fix = scratch.git.run("log", "--format=%H", f"--grep={sample.FIX_MESSAGE}").text
    for name, thread in threads.items():
        paragraphs = [sample.REPLIES.get(name), name == "fix" and f"Fixed in {fix}.", footer]
        report.check(
            f"The thread “{name}” has exactly these replies, byte for byte",
            ["\n\n".join(filter(None, paragraphs))] if name in sample.REPLIES else [],
            [comment.exact_body for comment in thread.comments[1:]],
        )
    report.check(
        "All the replies make one review, and none is left pending",
        (["commented"], False),
        ([each.state for each in review.submitted_reviews[1:]], review.has_pending_review),
    )
    ending = f"{sample.COMMENT_REPLY}\n\n{footer}"
    report.check(
        "The review's body ends in the answer to the comment that has no thread",
        [ending],
        [each.exact_body[-len(ending) :] for each in review.summaries],
    )
    report.check(
        "The threads that were to be resolved are, by the user",
        dict.fromkeys(sample.RESOLVED, review.login),
        {name: thread.resolved_by for name, thread in threads.items() if thread.is_resolved},
    )
    report.check(
        "The title and the description are as they were approved",
        (sample.NEW_TITLE, sample.NEW_DESCRIPTION),
        (review.pull_request.title, review.pull_request.body),
    )
    left = work_items(review, author_comments=True).items
    report.check("Another run would find nothing to answer", [], [each.location for each in left])


def check_places(scratch, report):
    def changed():
        thread = scratch.threads()["fix"]
        return thread.is_outdated, thread.current_end_line, thread.lines, thread.original_commit

    report.check_soon(
        "A thread on a changed line is outdated, and keeps only its original line and commit",
        (True, None, (1, 1), scratch.reviewed),
        changed,
    )
    report.check_soon(
        "A thread follows a line that has moved",
        (7, 7),
        lambda: scratch.threads()["question"].lines,
    )


def check_merging(scratch, report):
    about = (scratch.github, scratch.repository, scratch.pull["number"])
    report.check_soon(
        "GitHub works out that the pull request has no conflict",
        "yes",
        lambda: scratch.wait(read_known_overview(*about)).facts.mergeable,
    )
    methods = scratch.wait(read_merge_options(*about)).methods
    report.check("The repository names a way to merge", True, bool(methods))
    # Were it taken after all, it would merge into the trial's own base branch.
    merge = load_document(QUERIES / "writes.graphql", "Merge")
    method = next(iter(methods), "merge").upper()
    stale = {"pullRequest": scratch.pull["id"], "head": scratch.reviewed, "method": method}
    failure = scratch.failure_of(scratch.github.mutate, merge, stale)
    report.check("A merge that names an earlier head is refused", "refused", outcome(failure))
