"""Questions and tasks for the agent, and the list of declined findings."""

from tests.run.decide.test_declined import noise
from tests.support.basics import git
from tests.support.person import on_screen
from tests.support.script import fix, propose


async def test_a_question_and_its_answer_stay_on_screen_and_a_task_outlasts_a_restart(
    script, tmp_path
):
    script.thread(fix(analysis="A lock is needed."), [propose(analysis="Two tasks write it.")])
    task = [{"wait_for": str(tmp_path / "go")}, *fix("task.txt", "{instructions}\n", "")]
    script.turns("TASK", task)
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees("A lock is needed.", "❯ 1")
        await person.press("4", "enter")
        await person.type("Why a lock?")
        await person.press("enter")
        await person.sees("You, to the agent: Why a lock?", "Two tasks write it.", "+ fixed")
        await person.press("T")
        await person.type("Note the [b]limit")
        await person.press("enter")
        await person.sees("2 remaining")
    (tmp_path / "go").touch()
    async with on_screen(script) as person:
        await person.sees("A lock is needed.", "Why a lock?", "Two tasks write it.", "2 ready")
        await person.press("enter")
        await person.sees("+ Note the [b]limit", "A task takes no reply", "approve the change")
        await person.press("enter")
        await person.sends("Pushed 2 commits")
    assert git(script.project.remote, "log", "-1", "--format=%s", "feature") == "Note the [b]limit"


async def test_enter_shows_every_declined_finding_before_it_approves_them(script):
    for number in range(7):
        noise(script, f"Finding number {number}.")
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees("7 bots' findings, declined", "says:  Finding number 0.", "❯ 1")
        await person.sees("why:   Nothing uses threads.", "reply: Not needed.")
        await person.press("m")
        await person.sees("Enter: approve all 6")
        await person.press("enter")
        await person.sees("More replies", "Finding number 6.", "7 remaining")
        await person.press("enter")
        await person.sees("1 remaining", "6 to send", "Finding number 0.", "Reply as @me")


async def test_a_change_approved_in_an_earlier_run_is_shown_before_it_is_sent(script):
    script.thread(fix("steps.py", "".join(f"step_{n} = {n}\n" for n in range(30)), ""))
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees("step_0")
        await person.press("1", "enter")
        await person.sees_what_goes_out("⏎ send")
        assert "step_0" not in person.text
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees_what_goes_out("steps.py  +30 −0", "+ step_0 = 0", "read on")
        await person.press("enter")
        await person.sees("+ step_29 = 29", "⏎ send")
    assert script.project.remote_head() == git(script.project.clone, "rev-parse", "HEAD")


async def test_a_checkpoint_that_is_made_anew_does_not_give_way_to_the_next(script):
    revised = script.thread(fix("app.py", "one\n"), fix("app.py", "two\n"))
    resting, _ = script.thread([propose("It is so.")]), script.thread(path="README.md")
    async with on_screen(script) as person:
        await person.sees("3 ready")
        await person.press("4", "enter")
        await person.type("Again.")
        await person.press("enter")
        await person.at_checkpoint(resting)
        await person.sees("3 ready", "which has changed")
        assert person.screen.stage.record.id == resting.id != revised.id


async def test_a_queued_task_offers_no_reply(script, tmp_path):
    script.thread([{"wait_for": str(tmp_path / "go")}, *fix()])
    async with on_screen(script) as person:
        await person.sees("is working")
        await person.press("T")
        await person.type("Add a changelog entry")
        await person.press("enter")
        await person.sees("2 remaining")
        await person.press("right")
        await person.sees("Add a changelog entry", "It waits for the agent, or v opens the code.")
        assert "writes the reply" not in person.text
