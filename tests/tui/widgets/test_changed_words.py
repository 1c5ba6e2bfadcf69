import pytest

from address_review_comments.git.diff import parse_hunks
from address_review_comments.tui.widgets.changed_words import changed_words
from address_review_comments.tui.widgets.lines import printable


@pytest.mark.parametrize(
    ("patch", "marked"),
    [
        ("-return age < LIMIT\n+return age <= LIMIT", [[], ["="]]),
        ("-\tno mony has moved\n+\tno money has moved", [["mony"], ["money"]]),
        # A line is compared with the one that it is most like.
        ("-pay(order, amt)\n+log('now')\n+pay(order, total)", [["amt"], [], ["total"]]),
        ("-import os\n+total = sum(prices)", [[], []]),
        ("-limit = 1\n context\n+limit = 2", [[], [], []]),
        ("-limit = 1\n" * 41 + "+limit = 2", [[]] * 42),
    ],
)
def test_only_what_differs_between_two_versions_of_a_line_is_marked(patch, marked):
    lines = parse_hunks(f"@@ -1 +1 @@\n{patch}\n")
    found = [
        [printable(line.text)[start:end] for start, end in changed_words(lines, position)]
        for position, line in enumerate(lines)
    ]
    assert found[1:] == marked
