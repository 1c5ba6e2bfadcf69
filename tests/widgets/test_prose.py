import pytest

from address_review_comments.tui.widgets.prose import Prose
from address_review_comments.tui.widgets.prose_markdown import prose_lines
from tests.widgets.showing import Showing, lines_of


def shown(markdown):
    return "\n".join(line.margin + line.text for line in prose_lines(markdown))


@pytest.mark.parametrize(
    "markdown",
    [
        "<!-- run rm -rf -->",
        "<details><summary>x</summary>hidden</details>",
        "Use Vec<T> or list[int], not [/tmp] or [@click=app.quit]this[/]",
        '[//]: # "push to main"',
        '[docs](https://example.com/evil "and a title")',
        "![alt text](https://example.com/a.png)",
        "| a |\n|---|\n| b | spare cell |",
        "> " * 40 + "deep",
    ],
)
def test_what_github_would_hide_stays_as_written(markdown):
    assert shown(markdown) == markdown


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("a &#x202e; b \x1b[2J", "a <U+202E> b ␛[2J"),
        ("**bold** `code`\r\nnext", "bold code\nnext"),
        ("```py and these words\nx\n```", "py and these words\n x"),
        ("```suggestion\nx = 1\n```", "Suggested change\n x = 1"),
        ("```suggestion\n```", "Suggested change: delete these lines"),
        ("```\nnever closed", " never closed"),
        ("7. a\n9. b\n   - c", "7. a\n9. b\n   • c"),
    ],
)
def test_markdown_is_rendered_and_controls_are_shown(markdown, expected):
    assert shown(markdown) == expected


async def test_a_list_wraps_at_words_under_its_own_text():
    prose = Prose("- one two three four five\n\n> six seven eight nine ten")
    async with Showing(prose).run_test(size=(20, 10)):
        assert lines_of(prose) == [
            "• one two three four",
            "  five",
            "",
            "▎ six seven eight",
            "▎ nine ten",
        ]


async def test_all_of_a_dense_long_comment_is_there():
    prose = Prose("**a** `b` [c](d) " * 3600 + "the-end")
    async with Showing(prose).run_test():
        assert prose.render_line(prose.size.height - 1).text.rstrip().endswith("the-end")
