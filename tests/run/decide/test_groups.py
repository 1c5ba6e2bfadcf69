"""One change that answers several items."""

import pytest

from tests.run.draft.support import (
    also,
    changed_lines,
    checkpoint_where,
    edit_code,
    held,
    on_line,
    paths,
    swap,
    use_editor,
)
from tests.support.basics import git
from tests.support.runs import running
from tests.support.script import FOOTER, fix, propose, replies


def one_point_thrice(script, *later_turns):
    script.project.pull.remote = script.project.remote
    threads = [script.thread(fix(f"own-{n}.txt"), body=f"Point {n}.") for n in range(3)]
    script.turns(
        threads[0].id, fix(commit_message="All", also_answers=also(*threads[1:])), *later_turns
    )
    return threads


async def test_one_turn_one_commit_each_reply_once_and_a_second_round_alone(script, project):
    threads = lead, _, other = one_point_thrice(script, fix("more.txt", reply="Again."))
    head = project.remote_head()
    async with running(script) as run:
        shown = await run.checkpoint(lead)
        assert await run.done(run.controller.decide(shown, "resolve", others={other.id: "post"}))
        assert await run.send() is None
        await run.finish()
    ending = f"\n\nFixed in {project.remote_head()}.{FOOTER}"
    said = [[text + ending] for text in ("Fixed.", "Same fix.", "Same fix.")]
    assert [replies(each) for each in threads] == said
    assert git(project.remote, "log", "--format=%s", f"{head}..feature") == "All"
    assert [each.is_resolved for each in threads] == [True, True, False]
    lead.is_resolved = False
    lead.add_comment("Not quite.")
    async with running(script) as run:
        again = await run.checkpoint(lead)
    assert (again.members, paths(again), len(script.prompts)) == ((), ["more.txt"], 2)


@pytest.mark.parametrize("leaving", [0, 1], ids=["the lead", "another"])
async def test_an_item_that_is_taken_out_gets_a_turn_of_its_own(script, leaving):
    threads = one_point_thrice(script, fix("own-0.txt"))
    out, lead = threads[leaving], threads[1 - leaving]
    async with running(script) as run:
        await run.checkpoint(threads[0])
        await run.done(run.controller.take_out(out.id))
        assert paths(await run.checkpoint(out)) == [f"own-{leaving}.txt"]
        shown = await run.checkpoint(lead)
    assert [each.record.id for each in shown.group] == [lead.id, threads[2].id]
    assert paths(shown) == ["fix.txt"]


async def test_marked_items_go_to_the_agent_together_with_what_you_edited(
    script, home, monkeypatch
):
    use_editor(home, monkeypatch)
    lead = on_line(script, 1)
    second = on_line(script, 10, swap("line 10.", "its own"), body="The second point.")
    script.turns(lead.id, fix(), [propose("Both.", also_answers=also(second))])
    async with running(script) as run:
        await run.checkpoint(second)
        await edit_code(run, second)
        await run.done(run.controller.group([lead.id, second.id]))
        shown = await checkpoint_where(run, lead, lambda shown: shown.members)
    assert f"### {second.id}" in script.prompts[-1] and "The second point." in script.prompts[-1]
    assert changed_lines(shown) == ["+fixed", "-line 20.", "+mine"]


async def test_a_group_stops_the_agent_that_has_one_of_its_items(script, tmp_path):
    lead, busy = script.thread(), script.thread(held(tmp_path / "never"))
    reached = {"wait_for": str(tmp_path / "never.reached")}
    script.turns(lead.id, [reached, *fix(also_answers=also(busy))])
    async with running(script, jobs=2) as run:
        await run.until(lambda: run.record(busy).lead and not run.record(busy).turn)
        assert [each.reply.text for each in (await run.checkpoint(lead)).members] == ["Same fix."]


async def test_a_group_comes_back_whole_is_reworded_whole_and_is_skipped_whole(script, project):
    lead, written, _ = one_point_thrice(script, [propose("Reworded.")])
    head = project.remote_head()
    async with running(script) as run:
        await run.decide(lead, "resolve")
        written.add_comment("Wait, that is not what I meant.")
        await run.send()
        back = await run.decide(lead, "edit", "shorter")
        assert len(back.members) == 2 and not back.is_preselected
        assert len((await run.decide(lead, "skip")).members) == 2
        summary = await run.finish()
    assert [each.outcome for each in summary.threads] == ["skipped"] * 3
    assert (project.github.writes, project.remote_head()) == ([], head)
