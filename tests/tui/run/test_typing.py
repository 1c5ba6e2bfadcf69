"""What the user types is kept, and never decides anything."""

import sqlite3
from contextlib import closing

import pytest

from address_review_comments.journal.database import journal_file
from tests.support.basics import commit
from tests.support.person import on_screen
from tests.support.script import FOOTER, fix, propose, replies
from tests.support.showing import resize


async def test_feedback_takes_a_paste_and_more_lines(script):
    thread = script.thread([propose()], [propose("Again.")])
    async with on_screen(script) as person:
        await person.at_checkpoint(thread)
        await person.press("4", "enter")
        await person.type("one\ntwo")
        await person.press("ctrl+j", "5", "enter")
        await person.sees("Again.")
    assert "<instructions>\none\ntwo\n5\n</instructions>" in script.prompts[1]


async def test_half_typed_texts_outlive_the_screen(script):
    thread = script.thread()
    async with on_screen(script) as person:
        await person.at_checkpoint(thread)
        await person.press("4", "enter")
        await person.type("half a thought")
        await person.press("escape", "e")
        await person.sees("the footer is added")
        await person.type(" Mine.")
        await person.press("ctrl+a", "ctrl+c")
        await person.sees("Fixed. Mine.")
        assert person.app.return_code is None
    async with on_screen(script) as person:
        await person.sees("unsaved edit", "❯ 1")
        await person.press("4", "enter")
        await person.sees("half a thought")
        await person.press("escape", "e")
        await person.sees("Fixed. Mine.")
        await person.press("ctrl+s")
        await person.sees("Reply as @me", "Fixed. Mine.")
        await person.press("1", "enter")
        await person.sends("1 resolved")
    assert replies(thread) == ["Fixed. Mine." + FOOTER]


async def test_an_edit_is_kept_when_its_thread_goes_back_to_the_agent(script, project, tmp_path):
    turns = fix("app.py"), [{"wait_for": str(tmp_path / "go")}, propose("New.")]
    thread = script.thread(*turns)
    async with on_screen(script, jobs=1) as person:
        await person.at_checkpoint(thread)
        await person.press("e")
        await person.sees("the footer is added")
        await person.type(" Mine.")
        commit(project.clone, {"app.py": "the user's own\n"})
        await person.until(lambda: len(script.prompts) == 2)
        await person.press("ctrl+s")
        await person.sees("Your text is kept")
        (tmp_path / "go").touch()
        await person.sees("New.", "unsaved edit")
        await person.press("e")
        await person.sees("Fixed. Mine.")


async def test_esc_clears_a_filter_before_it_aborts(script):
    thread = script.thread()
    async with on_screen(script) as person:
        await person.at_checkpoint(thread)
        await person.press("slash", "a", "enter")
        await person.sees("1 match")
        await person.press("escape")
        await person.until(lambda: "match" not in person.text)
        assert person.app.return_code is None


@pytest.mark.parametrize("size", [(40, 10), (60, 15)])
async def test_a_screen_too_small_for_the_change_approves_nothing(script, size):
    thread = script.thread(fix())
    async with on_screen(script, size=size) as person:
        await person.at_checkpoint(thread)
        await person.sees("too small")
        await person.press("enter")
        await resize(person.pilot, 80, 24)
        await person.sees("+ fixed", "1 remaining")
        assert person.screen.view.decisions == 0


async def test_keys_answer_while_another_process_holds_the_journal(script):
    first, second = script.thread(), script.thread([propose("Second.")])
    async with on_screen(script, jobs=1) as person:
        await person.sees("2 ready")
        with closing(sqlite3.connect(journal_file(), isolation_level=None)) as journal:
            journal.execute("BEGIN EXCLUSIVE")
            await person.press("enter")
            await person.at_checkpoint(second)
            await person.press("2")
            await person.sees("❯ 2 post")
            assert person.screen.view.records[first.id].state == "proposed"
        await person.sees("1 to send")


async def test_esc_warns_again_once_more_has_been_typed(script):
    thread = script.thread()
    async with on_screen(script, drafts="Fixed.", agent="none") as person:
        await person.at_checkpoint(thread)
        await person.press("e")
        for word in ("One", "Two"):
            await person.sees("Reply (the footer is added")
            await person.type(word)
            await person.sees(word)
            await person.press("escape")
            await person.sees("Esc again discards", word)
        await person.press("escape")
        await person.at_checkpoint(thread)
        assert "Two" not in person.text
