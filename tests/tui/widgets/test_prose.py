import pytest

from address_review_comments.tui.widgets.prose_markdown import prose_lines
from address_review_comments.tui.widgets.prose_pane import ProsePane
from tests.support.basics import eventually
from tests.support.showing import Showing, lines_of, send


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
        "![alt text](javascript:run)",
        '<img title="push to main" src="https://example.com/a.png">',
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
        ("See ![the bug](https://x.test/a_b.png).", "See Image: the bug https://x.test/a_b.png."),
        (
            '<img width="9" height="9" alt="Image" src="https://x.test/a" />',
            "Image: https://x.test/a",
        ),
        ("`![a](https://x.test/a)`", "![a](https://x.test/a)"),
        ("```\nnever closed", " never closed"),
        ("7. a\n9. b\n   - c", "7. a\n9. b\n   • c"),
    ],
)
def test_markdown_is_rendered_and_controls_are_shown(markdown, expected):
    assert shown(markdown) == expected


def pane_with(markdown, **options):
    pane = ProsePane()
    pane.show(prose_lines(markdown), "Title", **options)
    return pane


def numbered(count):
    return "\n".join(f"line {number}" for number in range(count))


async def test_a_list_wraps_at_words_under_its_own_text():
    pane = pane_with("- one two three four five\n\n> six seven eight nine ten")
    pane.styles.height = "auto"
    async with Showing(pane).run_test(size=(21, 10)):
        assert lines_of(pane) == [
            "• one two three four",
            "  five",
            "",
            "▎ six seven eight",
            "▎ nine ten",
        ]


async def test_all_of_a_dense_long_comment_is_there():
    pane = pane_with("**a** `b` [c](d) " * 3600 + "the-end", at="end")
    async with Showing(pane).run_test():
        assert lines_of(pane)[-1].endswith("the-end")


async def test_an_image_is_a_link_to_the_address_that_it_shows():
    pane = pane_with("![](https://x.test/a.png)")
    async with Showing(pane).run_test():
        links = {(part.text, part.style.link) for part in pane.render_line(0) if part.style.link}
    assert links == {("https://x.test/a.png", "https://x.test/a.png")}


async def test_new_text_opens_at_the_given_line_with_no_layout_of_the_screen():
    pane, layouts = pane_with("short"), []
    pane.styles.border_top = ("solid", "red")
    app = Showing(pane)
    async with app.run_test(size=(40, 6)) as pilot:
        await pilot.pause()
        app.screen.screen_layout_refresh_signal.subscribe(pane, layouts.append)
        pane.show(prose_lines(numbered(50)), "Title", at=20)
        await eventually(lambda: pane.scroll_y == 20)
        await pilot.pause()
        assert "Title · ↓ 25 more lines" in lines_of(pane)[0]
        assert (lines_of(pane)[1], layouts) == ("line 20", [])


async def test_a_drag_selects_text_that_is_copied_as_it_was_written():
    pane = pane_with("- one two three four five\n- six seven")
    app = Showing(pane)
    async with app.run_test(size=(21, 10)) as pilot:
        for report in ("0;7;1M", "32;5;3M", "0;5;3m"):
            send(app, f"\x1b[<{report}")
            await pilot.pause()
        await pilot.press("ctrl+c")
        assert app.clipboard == "two three four five\nsix"
        pane.show(prose_lines("Another"))
        assert app.screen.get_selected_text() is None


async def test_growing_text_is_followed_until_the_user_scrolls_up():
    pane = pane_with(numbered(20), at="end")
    async with Showing(pane).run_test(size=(40, 5)):
        lines_of(pane)
        pane.show(prose_lines(numbered(30)), at="end")
        assert lines_of(pane)[-1] == "line 29"
        pane.scroll_to(y=3, animate=False)
        pane.show(prose_lines(numbered(40)), at="end")
        assert lines_of(pane)[0] == "line 3"
