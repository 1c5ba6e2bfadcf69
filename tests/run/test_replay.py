"""What happens to a draft when the base, or a draft beneath it, is skipped or changed."""

from address_review_comments.model.record import State
from tests.run.draft.support import (
    LINES,
    changed_lines,
    checkpoint_where,
    edit_code,
    on_line,
    outputs,
    prompts_about,
    pushed,
    suggest,
    swap,
    use_editor,
)
from tests.support.basics import commit
from tests.support.runs import running
from tests.support.script import fix, propose


async def test_above_a_skipped_draft_only_those_that_rest_on_it_come_back(script, project):
    beneath = on_line(script, 5, swap("line 5.", "five"))
    apart = on_line(script, 25, swap("line 25.", "far"))
    relying = script.thread(fix(relies_on=[beneath.id]))
    found_fixed = on_line(script, 28, [propose("Fixed above.")])
    async with running(script) as run:
        for thread in (apart, relying, found_fixed):
            assert (await run.decide(thread, "resolve")).is_preselected
        await run.decide(beneath, "skip")
        for thread in (relying, found_fixed):
            shown = await run.checkpoint(thread)
            assert (
                "lines.txt:5, which was taken back" in shown.doubts[0] and not shown.is_preselected
            )
        assert await run.send() is None
    assert pushed(project, "lines.txt") + "\n" == LINES.replace("line 25.", "far")
    assert [each.is_resolved for each in (apart, relying, found_fixed)] == [True, False, False]
    assert len(script.prompts) == 4


async def test_one_that_no_longer_applies_is_drafted_again_with_all_that_you_wrote(
    script, project, home, monkeypatch
):
    use_editor(home, monkeypatch)
    beneath = on_line(script, 5, swap("line 5.", "five"))
    again = [{"run": "grep -e five -e mine lines.txt"}, *swap("line 5.", "alone", "New words.")]
    above = on_line(script, 5, swap("five", "five!"), [propose()], again)
    async with running(script) as run:
        await run.decide(above, "feedback", "Mind the tone.")
        await run.checkpoint(above)
        await edit_code(run, above)
        await run.done(run.controller.write_reply(above.id, "My words.", "My message"))
        await run.decide(above, "resolve")
        await run.decide(beneath, "skip")
        shown = await run.checkpoint(above)
    assert changed_lines(shown) == ["-line 5.", "+alone", "-line 20.", "+mine"]
    assert (shown.reply.text, shown.commit_message.strip()) == ("My words.", "My message")
    assert "New words." in shown.doubts[0] and outputs(script) == ["mine\n"]
    for part in ("no longer applies", "+five!", "Mind the tone.", "My words.", "by hand"):
        assert part in script.prompts[-1]
    assert project.github.writes == []


async def test_a_revision_beneath_brings_back_what_relies_on_it_or_now_fails_the_check(script):
    beneath = script.thread(fix("name.txt", "old\n"), fix("name.txt", "new\n"))
    relying = script.thread([propose(relies_on=[beneath.id])])
    failing = script.thread(fix("use.txt", "old\n"))
    async with running(script, check="test ! -e use.txt || cmp name.txt use.txt") as run:
        await run.decide(relying, "resolve")
        assert (await run.decide(failing, "resolve")).check.has_passed
        await run.decide(beneath, "feedback", "rename it")
        assert "which has changed" in (await run.checkpoint(relying)).doubts[0]
        shown = await run.checkpoint(failing)
        assert shown.check.has_failed and not shown.is_preselected
        assert "The check fails now" in shown.record.message
        assert (await run.checkpoint(beneath)).is_preselected


async def test_two_agents_on_one_line_leave_no_conflict_markers(script, tmp_path):
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    first = on_line(script, 1, [{"wait_for": a}, *swap("line 5.", "first")])
    clashing = [{"write": a, "text": ""}, {"wait_for": b}, *swap("line 5.", "second")]
    second = on_line(script, 20, clashing, swap("first", "both"))
    async with running(script, jobs=2) as run:
        await run.decide(first, "resolve")
        (tmp_path / "b").touch()
        assert changed_lines(await run.checkpoint(second)) == ["-first", "+both"]
        assert run.record(first).state == State.APPROVED


async def test_drafts_follow_a_commit_of_yours_and_keep_what_you_edited(
    script, project, home, monkeypatch
):
    use_editor(home, monkeypatch)
    agents = on_line(script, 5, swap("line 5.", "agent's"), swap("yours", "yours, fixed"))
    suggested, repeated = suggest(script, 12, "twelve"), on_line(script, 28, swap("28.", "28!"))
    async with running(script) as run:
        await run.checkpoint(repeated)
        await edit_code(run, suggested)
        lines = LINES.replace("line 5.", "yours").replace("line 12.", "12").replace("28.", "28!")
        commit(project.clone, {"lines.txt": lines})
        await checkpoint_where(run, agents, lambda shown: "+yours, fixed" in changed_lines(shown))
        empty = await checkpoint_where(run, repeated, lambda shown: not shown.files)
        assert "already" in empty.doubts[0] and not empty.is_preselected
        shown = await checkpoint_where(run, suggested, lambda shown: shown.draft.agent)
    assert changed_lines(shown) == ["+x", "-line 20.", "+mine"]
    assert len(prompts_about(script, repeated)) == 1
