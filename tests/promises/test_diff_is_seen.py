from textual.containers import VerticalScroll
from textual.widgets import Static

from address_review_comments.git.diff import diff_trees
from address_review_comments.git.runner import Git
from address_review_comments.tui.base import BaseApp
from address_review_comments.tui.widgets.diff_view import DiffView
from tests.support.basics import commit, new_repository
from tests.support.showing import text_of


async def test_a_diff_that_appears_just_after_a_scroll_is_not_blank(tmp_path):
    commit(new_repository(tmp_path, {"a.txt": "old\n"}), {"a.txt": "new\n"})
    view, scrolling = DiffView(), VerticalScroll(Static("line\n" * 99))
    view.display = False

    class Both(BaseApp):
        def compose(self):
            yield from (scrolling, view)

    async with Both().run_test() as pilot:
        view.show(diff_trees(Git(tmp_path), "HEAD~", "HEAD"))
        await pilot.pause()
        scrolling.scroll_end(animate=False, immediate=True)
        await pilot.pause()
        view.display = True
        assert view.size.width
        await pilot.pause()
        assert "+ new" in text_of(view)
