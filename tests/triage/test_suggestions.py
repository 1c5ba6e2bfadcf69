import pytest

from address_review_comments.triage.suggestions import suggestion_blocks


@pytest.mark.parametrize(
    ("body", "blocks", "says_more"),
    [
        ("```suggestion\r\n\tx = 1\r\n\r\n```\r\n", [["\tx = 1", ""]], False),
        ("  ```suggestion\n      x = 1\n y\n  ```", [["    x = 1", "y"]], False),
        ("1. Try:\n\n    ```suggestion\n      x = 1\n    ```", [["  x = 1"]], True),
        ("```suggestion\n```", [[]], False),
        ("~~~ Suggestion\n\n~~~", [[""]], False),
        ("````suggestion\n```py\n    ```\n````", [["```py", "    ```"]], False),
        ("```suggestion\nx = 1\nWhat do you think?", [], True),
        ("    ```suggestion\n    x = 1\n    ```", [], True),
        ("> ```suggestion\n> x = 1\n> ```\n\n```suggestion\ny\n```", [["y"]], True),
        ("<!--\n```suggestion\nhidden()\n```\n-->", [], True),
        ("````md\n```suggestion\nx = 1\n```\n````", [], True),
    ],
)
def test_a_suggestion_is_read_as_commonmark(body, blocks, says_more):
    assert suggestion_blocks(body) == (blocks, says_more)
