import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from address_review_comments.git.diff import diff_trees, mark_generated
from address_review_comments.git.runner import Git
from address_review_comments.tui.widgets.diff_view import DiffView
from address_review_comments.tui.widgets.hunk import hunk_lines
from address_review_comments.tui.widgets.lines import part, wrap_points
from tests.support.basics import commit, git, new_repository
from tests.support.showing import Showing, lines_of, resize, text_of


@pytest.fixture
def diff_of(tmp_path):
    def make(before, after, prepare=lambda folder: None):
        folder = new_repository(tmp_path / "repo", before)
        prepare(folder)
        head = commit(folder, after)
        return mark_generated(Git(folder), diff_trees(Git(folder), "HEAD~", head), head)

    return make


async def test_each_kind_of_change_is_named_with_its_numbers_and_marks(diff_of):
    def prepare(folder):
        git(folder, "mv", "old.txt", "new.txt")
        git(folder, "rm", "gone.txt")
        (folder / "run.sh").chmod(0o755)

    files = diff_of(
        {"run.sh": "keep\none\n", "old.txt": "same\n", "gone.txt": "bye\n"},
        {"run.sh": "keep\ntwo\r\n", "logo.png": b"\x89\0"},
        prepare,
    )
    view = DiffView()
    async with Showing(view).run_test(size=(80, 24)):
        view.show(files)
        assert [" ".join(line.split()) for line in lines_of(view) if line] == [
            "▌▾ gone.txt +0 -1 · deleted",
            "@@ -1 +0,0 @@",
            "1 - bye",
            "▾ logo.png binary · new",
            "A binary file, which cannot be shown.",
            "▾ old.txt → new.txt +0 -0 · renamed",
            "The content is the same.",
            "▾ run.sh +1 -1 · file → executable",
            "@@ -1,2 +1,2 @@",
            "1 1 keep",
            "2 - one",
            "2 + two␍",
        ]


async def test_a_generated_file_is_folded_until_space_or_a_click_opens_it(diff_of):
    files = diff_of(
        {".gitattributes": "b.js linguist-generated\n"}, {"a": "1\n", "b.js": "built\n"}
    )
    view = DiffView()
    async with Showing(view).run_test() as pilot:
        view.show(files)
        assert "b.js  +1 -0 · new · generated · folded" in text_of(view)
        assert "built" not in text_of(view)
        await pilot.press("]", "space")
        assert "built" in text_of(view)
        await pilot.click(view, offset=(5, 3))
        assert "built" not in text_of(view)


async def test_markup_escapes_and_bidi_in_code_and_paths_are_shown(diff_of):
    files = diff_of(
        {"x": ""}, {"[b]\n.py": "[/tmp] \x1b]52;c;x\x07 \u202e \x0c".encode() + b"\xff\n"}
    )
    view = DiffView()
    async with Showing(view).run_test():
        view.show(files)
        assert "[b]␊.py" in text_of(view)
        assert "[/tmp] ␛]52;c;x␇ <U+202E> ␌\\xff" in text_of(view)


@pytest.mark.parametrize("filler", ["x", "語"])
async def test_the_end_of_a_megabyte_line_is_reachable_by_keys(diff_of, filler):
    view = DiffView()
    async with Showing(view).run_test() as pilot:
        view.show(diff_of({"x": ""}, {"a.js": filler * 1_000_000 + "§\n"}))
        await pilot.press("down", "down", "down")
        top = view.scroll_offset.y
        await pilot.press("down")
        assert view.scroll_offset.y == top + 1
        await pilot.press("end")
        assert text_of(view).endswith("§")


async def test_paging_through_a_diff_skips_no_line_and_a_narrower_window_cuts_none(diff_of):
    code = [f"line{number}-" + "y" * 50 for number in range(60)]
    view = DiffView()
    async with Showing(view).run_test() as pilot:
        view.show(diff_of({"x": ""}, {"a.py": "\n".join(code) + "\n"}))
        seen = text_of(view)
        for _ in range(2):
            await pilot.press("pagedown")
            seen += text_of(view)
        assert [line for line in code if line not in seen] == []
        await resize(pilot, 40, 24)
        await pilot.press("end")
        assert "".join(line[6:] for line in lines_of(view)[-2:]) == code[-1]


async def test_added_lines_and_keywords_are_coloured_and_follow_the_theme(diff_of):
    def styles():
        return {each.text.strip(): each.style for each in view.render_line(2)}

    view = DiffView()
    async with Showing(view).run_test() as pilot:
        view.show(diff_of({"x": ""}, {"a.py": "return name\n"}))
        dark = styles()
        await pilot.press("ctrl+t")
        await pilot.pause()
        light = styles()
    assert dark["return"].color != dark["name"].color
    for theme in (dark, light):
        red, green, _ = theme["name"].bgcolor.triplet
        assert green > red
    assert sum(dark["name"].bgcolor.triplet) < 300 < sum(light["name"].bgcolor.triplet)


@pytest.mark.parametrize(("variable", "theme"), [("NO_COLOR", None), ("UNUSED", "ansi-dark")])
async def test_with_few_colours_or_none_the_marks_tell_the_change(
    diff_of, monkeypatch, variable, theme
):
    monkeypatch.setenv(variable, "1")
    view = DiffView()
    async with Showing(view, theme).run_test():
        view.show(diff_of({"a.py": "old\n"}, {"a.py": "new\n"}))
        assert [line.split() for line in lines_of(view)[2:4]] == [
            ["1", "-", "old"],
            ["1", "+", "new"],
        ]


async def test_with_no_files_nothing_shows_and_keys_do_no_harm():
    view = DiffView()
    async with Showing(view).run_test() as pilot:
        view.show([])
        await pilot.press("down", "space", "]", "pagedown", "end")
        assert text_of(view).strip() == ""


@pytest.mark.parametrize(
    ("lines", "side", "marked"),
    [((119, 120), "RIGHT", ["c19", "new"]), ((20, 20), "LEFT", ["old"]), (None, "RIGHT", [])],
)
def test_a_hunk_shows_its_end_and_marks_the_commented_lines(lines, side, marked):
    hunk = (
        "@@ -1,40 +1,40 @@\n" + "".join(f" c{number}\n" for number in range(1, 20)) + "-old\n+new"
    )
    shown = [line.margin + line.text for line in hunk_lines("a.py", hunk, lines, side)]
    assert (shown[0].strip(), len(shown)) == ("⋯ 17 lines above", 5)
    assert [line.split()[-1] for line in shown if line.startswith("▶")] == marked


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab 語é\u0301🙂", max_size=60), st.integers(2, 20), st.booleans())
def test_wrapping_loses_nothing_and_overflows_nowhere(text, width, at_words):
    points = wrap_points(text, width, at_words=at_words)
    pieces = [text[part(points, number)] for number in range(len(points))]
    assert "".join(pieces) == text
    assert all(cell_len(piece.rstrip(" ") if at_words else piece) <= width for piece in pieces)
