"""The keys with which the person leads: by hand, in groups, and on the tour."""

import shutil

from address_review_comments.tui.run.app import RunApp
from address_review_comments.tui.run.flows import Standalone
from tests.run.draft.support import also, held, suggest
from tests.run.test_scenarios import in_demo
from tests.support.person import Person, on_screen
from tests.support.script import fix, propose


def record_of(person, thread):
    return person.app.screen.controller.view().records[thread.id]


async def test_going_down_the_list_while_the_agent_works(script, tmp_path):
    script.thread([*held(tmp_path / "go"), propose()])
    thanks, skipped, typed, told = (script.thread(body=f"Item {n}.") for n in range(4))
    async with on_screen(script) as person:
        await person.sees("is working")
        await person.press("right", "enter")
        await person.sees("Nothing is selected")
        await person.press("1", "enter")
        await person.sees("4 remaining")
        await person.press("5", "enter")
        await person.sees("3 remaining")
        await person.press("e")
        await person.sees("the footer is added")
        await person.type("Intended.")
        await person.press("ctrl+s")
        await person.at_checkpoint(typed)
        await person.press("2", "enter")
        await person.sees("2 remaining")
        await person.press("4", "enter")
        await person.type("Use a set.")
        await person.press("enter")
        await person.until(lambda: record_of(person, told).exchange)
        (tmp_path / "go").touch()
        await person.until(lambda: record_of(person, told).draft)
        decided = [record_of(person, each) for each in (thanks, skipped, typed)]
    assert [each.decision.action for each in decided] == ["resolve", "skip", "post"]
    assert decided[2].draft.proposal.reply == "Intended."
    assert "<instructions>\nUse a set.\n</instructions>" in script.prompts[1]


async def test_with_no_agent_installed_a_run_without_one_is_offered(script, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    script.thread(author="stranger", association="NONE")
    async with on_screen(script, whole=True, agent=None) as person:
        await person.sees("No coding agent was found", "--agent none")
        await person.press("enter")
        await person.sees("Yours to answer", "1 resolve")


async def test_d_leaves_a_file_out_and_a_takes_the_suggestion_instead(script):
    thread = suggest(script, 5, "five", said="Use a word.\n", author="some-bot[bot]")
    script.turns(thread.id, [{"write": "junk.log", "text": "x\n"}, *fix()])
    async with on_screen(script) as person:
        await person.sees("junk.log", "❯ 1")
        await person.press("d")
        await person.sees("Leave which files out")
        await person.press("down", "enter")
        await person.sees("1 file", "fix.txt", "❯ 1")
        await person.press("a")
        await person.sees("Suggestion", "+ five", "❯ 1")


async def test_g_groups_the_marked_and_enter_first_shows_the_unseen_replies(script):
    lead, second, *rest = (script.thread() for _ in range(4))
    answers = also(second, rest[0]) + also(rest[1], reply="The last word.")
    script.turns(lead.id, fix(), [propose("All.", also_answers=answers)])
    async with on_screen(script, size=(80, 24)) as person:
        await person.at_checkpoint(lead)
        await person.until(lambda: record_of(person, rest[1]).draft)
        await person.press("m", "right", "m", "g")
        await person.sees("4 items")
        assert "The last word." not in person.text
        await person.press("enter")
        await person.sees("More replies")
        assert record_of(person, lead).state == "proposed"


def _is_all_drafted(app, number=7):
    controller = getattr(app.screen, "controller", None)
    return controller and len(controller.view().checkpoints) == number


async def _approves_next(person):
    """The screen on which Enter was pressed."""
    left = person.screen.view.records.remaining
    await person.sees(f"{left} remaining", "❯")
    screen = person.text
    await person.press("enter")
    await person.until(lambda: person.screen.view.records.remaining < left)
    return screen


async def test_the_tour_is_finished_by_doing_what_it_says(tmp_path, monkeypatch):
    with in_demo("tour", tmp_path, monkeypatch) as demo:
        (pull,), (number,) = demo.world.repository.pull_requests, demo.world.arguments
        app = RunApp(Standalone(demo.world.clone, number, {}))
        async with app.run_test(size=(120, 50)) as pilot:
            person = Person(pilot)
            await person.sees("Check each change with `scripts/test`?", "has a test command")
            await person.press("enter")
            await person.until(lambda: person.screen.view.run.options.check)
            # Once all is drafted, the checkpoints open in the order of the list.
            await person.until(lambda: _is_all_drafted(app))
            for tip in ("Suggestions need no agent", "One point, made several times"):
                await person.sees(tip)
                await person.press("enter")
            for tip in ("The check caught a bad fix", "Only you know this"):
                await person.sees(tip)
                await person.press("4", "enter")
                await person.sees("Type a few words")
                await person.type("It is so.")
                await person.press("enter")
            await person.until(lambda: _is_all_drafted(app, 5))
            # Which comes first depends on whether a revision was ready at the last Enter.
            screens = [await _approves_next(person) for _ in range(3)]
            assert sum("Enter approves this change" in each for each in screens) == 2
            (shared,) = (each for each in screens if "One Enter covers them" in each)
            assert "3 bots' findings, declined" in shared
            await person.sees("What goes out", "Enter sends all of this", "Check passed")
            assert not demo.github.writes
            await person.press("enter")
            await person.sees("That was the tour")
            await person.press("q")
            (summary,) = await person.sees_it_end()
    assert summary.is_complete and summary.pushed_commits == 3
    assert [review.author for review in pull.reviews].count("you") == 1
