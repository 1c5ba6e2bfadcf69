"""A run stops while the agent is still at work on an item that has a proposal or a decision."""

from tests.promises import picker
from tests.promises.picker import Picker
from tests.support.basics import eventually, git
from tests.support.runs import running
from tests.support.script import fix

LINGERS = {"pause": 600}


async def proposals(script, count):
    await eventually(lambda: len(script.seen("result")) == count)


def said_and_added(shown):
    added = [line.text for file in shown.files for line in file.lines if line.kind == "added"]
    return shown.reply.text, added


async def test_after_a_kill_no_reply_is_shown_with_the_change_of_another_turn(script):
    thread = script.thread(
        [*fix(text="one\n", reply="One."), LINGERS],
        fix(text="two\n", reply="Two."),
        [*fix(text="three\n", reply="Three."), LINGERS],
        fix(text="four\n", reply="Four."),
    )
    first = Picker(script)
    await proposals(script, 1)
    first.kill()
    second = Picker(script)
    shown = second.call(picker.checkpoint, thread.id)
    assert said_and_added(shown) == ("Two.", ["two"])
    second.call(picker.command, "decide", shown, "feedback", "Count on.")
    await proposals(script, 3)
    second.kill()
    async with running(script) as run:
        assert said_and_added(await run.checkpoint(thread)) == ("Four.", ["four"])
    assert "Count on." in script.prompts[-1]


async def test_leaving_keeps_a_draft_that_was_handed_in_and_the_next_run_checks_it(script):
    thread = script.thread([*fix(), LINGERS])
    async with running(script, check="test -e fix.txt") as run:
        await proposals(script, 1)
        await run.abort()
    async with running(script) as run:
        shown = await run.checkpoint(thread)
    assert said_and_added(shown) == ("Fixed.", ["fixed"]) and shown.check.has_passed
    assert len(script.prompts) == 1


async def test_a_decision_made_during_the_turn_is_kept_and_the_turns_edits_are_not(script, project):
    thread, head = script.thread([*fix(), LINGERS]), project.remote_head()
    first = Picker(script)
    await proposals(script, 1)
    assert first.call(picker.command, "resolve_unseen", first.call(picker.record, thread.id))
    first.kill()
    async with running(script) as run:
        assert run.record(thread).state == "approved" and project.github.writes == []
        assert await run.send() is None
    assert thread.is_resolved and len(thread.comments) == 1
    assert project.remote_head() == head and git(project.clone, "status", "--porcelain") == ""
