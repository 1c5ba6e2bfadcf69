"""Room goes to what is being judged: the newest comment, the change and the reply."""

import re

import pytest

from tests.run.draft.support import suggest
from tests.support.basics import commit
from tests.support.person import on_screen
from tests.support.script import FOOTER, fix, propose


def rows_with(pattern, person):
    return [row for row in person.text.split("\n") if re.search(pattern, row)]


async def test_a_second_round_at_80_by_24_shows_the_newest_comment_and_eight_changed_lines(script):
    commit(script.project.clone, {"feature.py": "pass\n" * 40})
    script.project.push()
    lines = "".join(f"step_{number} = {number}\n" for number in range(30))
    turn = fix("steps.py", lines, "It now takes the lock first.", analysis="She is right. " * 30)
    thread = script.thread([{"run": "true"}, *turn], body="This can race. " * 20, author="maria")
    thread.add_comment("It has a lock now." + FOOTER, author="me")
    thread.add_comment("That still reads the balance before it takes the lock.", author="maria")
    async with on_screen(script, size=(80, 24), check="true") as person:
        await person.sees("❯ 1 resolve", "Check passed", "It now takes the lock first.")
        await person.sees("● new", "That still reads the balance before it takes the lock.")
        assert len(rows_with(r"\+ step_", person)) >= 8
        assert len(rows_with("1 resolve.*2 post.*3 edit.*4 feedback.*5 skip.*6 abort", person)) == 1
        assert len(rows_with("agent using.*supervised by @me", person)) == 1

        before = person.text.split("\n")
        await person.type("a stray paste")
        await person.sees("Nothing was pasted")
        assert person.text.split("\n")[:-1] == before[:-1]
        await person.press("pagedown")
        await person.sees("step_12", "Enter Confirm")


OBJECTION = "That still reads the balance before it takes the lock."
QUOTATION = "> It has a lock now.\n>\n> Fixed in abc1234.\n>\n> > Said by an agent.\n\n"
BOT_SAYS = "Thanks, noted. " * 60 + "\n\nThe bot's last word."


def crowded_thread(script, **first_comment):
    """Its change alone would fill a small screen."""
    commit(script.project.clone, {"feature.py": "pass\n" * 40})
    script.project.push()
    lines = "".join(f"step_{number} = {number}\n" for number in range(30))
    return script.thread(fix("steps.py", lines, analysis="She is right. " * 30), **first_comment)


async def scroll_to(text, key, person):
    pane = person.screen.stage.conversation
    while text not in person.text:
        before = pane.scroll_y
        await person.press(key)
        await person.until(lambda before=before: pane.scroll_y != before)


@pytest.mark.parametrize(
    ("quotation", "bot_is_last"),
    [(QUOTATION, False), ("", True), (QUOTATION, True)],
    ids=["quote reply", "bot last", "both"],
)
async def test_her_name_and_own_words_show_and_the_rest_is_a_scroll_away(
    script, quotation, bot_is_last
):
    thread = crowded_thread(script, body="This can race. " * 20, author="omar")
    thread.add_comment("It has a lock now." + FOOTER, author="me")
    thread.add_comment(quotation + OBJECTION, author="maria")
    if bot_is_last:
        thread.add_comment(BOT_SAYS, author="some-bot[bot]")
    async with on_screen(script, size=(80, 24), check="true") as person:
        await person.sees("❯ 1 resolve", "Check passed", "+ step_7", OBJECTION)
        assert rows_with("maria.*● new", person)
        assert "Said by an agent." not in person.text
        if quotation:
            for text in ("Said by an agent.", "Fixed in abc1234.", "maria quotes:"):
                await scroll_to(text, "k", person)
        if bot_is_last:
            await scroll_to("The bot's last word.", "j", person)


async def test_a_first_round_opens_at_the_person_too_with_nothing_marked_as_new(script):
    thread = crowded_thread(script, body=QUOTATION + OBJECTION, author="maria")
    thread.add_comment(BOT_SAYS, author="some-bot[bot]")
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees("❯ 1 resolve", "+ step_7", "maria · ", OBJECTION)
        await scroll_to("some-bot", "j", person)
        assert "● new" not in person.text


async def test_with_no_unread_person_it_opens_at_the_newest_comment_though_all_is_quoted(script):
    thread = crowded_thread(script, body="This can race. " * 20, author="maria")
    thread.add_comment("Where?", author="me")
    thread.add_comment("> Only a quotation.", author="some-bot[bot]")
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees("❯ 1 resolve", "+ step_7", "some-bot", "Only a quotation.")


async def test_with_no_change_the_text_has_the_whole_width_and_no_word_of_a_diff(script):
    objection = "I do not think that this holds for long. " * 20
    thread = suggest(script, 5, "five", said=f"{objection}\n", author="some-bot[bot]")
    script.turns(thread.id, [propose("It is right as it is.", analysis="The bot is wrong.")])
    async with on_screen(script, size=(160, 45)) as person:
        await person.sees("❯ 1 resolve", "The bot is wrong.", "No change to the code")
        text = person.screen.stage.conversation
        assert (text.region.right, text.max_scroll_y) == (160, 0)
        assert text.size.width > 110
        assert not rows_with("Change ·|The diff", person)


async def test_narrowing_shows_the_first_match_so_enter_approves_nothing_else(script):
    other, match = script.thread(), script.thread(body="Retry here.", path="gateway.py")
    async with on_screen(script, drafts="Done.") as person:
        await person.sees("2 ready")
        await person.press("slash")
        await person.type("gate way")
        await person.press("backspace", "x", "home", "z", "enter")
        await person.sees("Nothing matches")
        await person.press("escape", "slash")
        await person.type("gateway")
        await person.press("enter", "enter")
        await person.sees("1 to send")
        # The only match is decided now, and it is shown all the same.
        await person.press("slash", "enter", "enter")
        await person.sees("Retry here.", "Approved, and not sent")
        records = person.screen.view.records
    assert (records[other.id].state, records[match.id].state) == ("proposed", "approved")


async def test_the_selected_choice_shows_beside_the_list_and_help_has_only_those_offered(script):
    script.thread()
    async with on_screen(script, size=(80, 24), agent="none", drafts="Done.") as person:
        await person.sees("❯ 1 resolve")
        await person.press("question_mark")
        await person.sees("Keys", "leave the thread open")
        assert "reworded" not in person.text
        await person.press("escape", "t", "6")
        await person.sees("1 ★  2  5❯ 6 abort")
