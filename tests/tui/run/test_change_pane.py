from address_review_comments.git.diff import parse_hunks
from address_review_comments.tui.run.change_pane import with_little_context
from address_review_comments.tui.widgets.diff_view_rows import line_row


def test_a_small_screen_keeps_the_side_of_a_conflict_that_was_kept():
    conflict = ["-<<<<<<< HEAD", " one", " two", " three", "-=======", "-other", "->>>>>>> main"]
    patch = "\n".join(["@@ -1,10 +1,6 @@", " before", *conflict, " after", " far"])
    rows = [line_row(line) for line in parse_hunks(patch)[1:]]
    kept = [row.line.text for row in with_little_context(rows)]
    assert kept == [*(line[1:] for line in conflict), "after"]
