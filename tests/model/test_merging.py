import pytest

from address_review_comments.model.merging import MergeFacts, standing

CLEAN = MergeFacts(head="a" * 40, base_branch="main", mergeable="yes", merge_state="clean")
BLOCKED = CLEAN.but(merge_state="blocked")
UNKNOWN = "Waiting for GitHub: not known yet whether it can be merged."


@pytest.mark.parametrize(
    ("facts", "ci", "counts", "line"),
    [
        (CLEAN, "passing", {}, "Your move: ready to merge."),
        (CLEAN.but(mergeable="unknown"), "passing", {}, UNKNOWN),
        (CLEAN.but(merge_state="unknown"), "none", {}, UNKNOWN),
        (CLEAN.but(status="draft"), "none", {}, "Your move: still a draft."),
        (CLEAN.but(merge_state="behind"), "none", {}, "Your move: behind main."),
        (CLEAN, "none", {"unsent": 2}, "Your move: 2 decisions not sent."),
        (CLEAN.but(status="merged"), "failing", {}, "Nothing is left to do: it is merged."),
        (CLEAN.but(status="queued"), "passing", {}, "Waiting for GitHub: in the merge queue."),
        (
            CLEAN.but(can_merge=False),
            "none",
            {},
            "A maintainer's move: merging needs write access.",
        ),
        (
            CLEAN.but(merge_state="unstable"),
            "failing",
            {},
            "Your move: a failing check (not required).",
        ),
        (
            BLOCKED.but(has_auto_merge=True),
            "running",
            {},
            "Waiting for CI: checks still running, auto-merge is on.",
        ),
        (BLOCKED, "passing", {}, "Your move: a rule of main is not met (its page says which)."),
        (
            BLOCKED,
            "passing",
            {"unresolved": 1},
            "The reviewers' move: a rule of main is not met (1 thread unresolved).",
        ),
        (
            BLOCKED.but(review_decision="review_required"),
            "none",
            {},
            "Your move: a review to request.",
        ),
        (
            BLOCKED.but(review_decision="review_required", is_review_requested=True),
            "running",
            {},
            "The reviewers' move: no approval yet, checks still running.",
        ),
        (
            CLEAN.but(
                mergeable="conflict", review_decision="changes_requested", is_review_requested=True
            ),
            "failing",
            {"unanswered": 1},
            "Your move: 1 item to answer, a conflict with main, "
            "a failing check, changes requested.",
        ),
    ],
)
def test_the_line_names_what_blocks_and_whose_move_it_is(facts, ci, counts, line):
    assert standing(facts, ci, **counts).line == line
