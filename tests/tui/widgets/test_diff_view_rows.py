from address_review_comments.git.diff import parse_hunks
from address_review_comments.tui.widgets.diff_view_rows import highest_number


def test_the_gutter_fits_the_old_numbers_when_a_diff_ends_in_an_added_line():
    assert highest_number(parse_hunks("@@ -9,2 +1 @@\n-nine\n-ten\n+one\n")) == 10
