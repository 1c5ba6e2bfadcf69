"""What is undone or skipped is in no build, and no answer goes out that rests on it."""

from tests.publish.support import approve, colleague_pushes, fixed_in, pushed_files
from tests.support.basics import git
from tests.support.runs import running
from tests.support.script import fix, propose, replies


async def test_an_undone_and_skipped_fix_is_gone_in_every_situation(script, project):
    *dropped, kept = (script.thread(fix(f"{name}.txt")) for name in "abcd")
    situations = [
        lambda: None,
        lambda: git(project.clone, "switch", "main"),
        lambda: git(project.clone, "rebase", "--force-rebase", "--signoff", "main", "feature"),
    ]
    async with running(script, commits="one") as run:
        await approve(run, *dropped, kept)
        for thread, arrange in zip(dropped, situations, strict=True):
            assert thread.id in (await run.outgoing()).plan.steps[0].item_ids
            arrange()
            assert await run.undo(thread)
            await run.decide(thread, "skip")
        assert await run.send() is None
    assert pushed_files(project) == ["d.txt"] and not any(map(replies, dropped))
    assert git(project.clone, "status", "--porcelain") == ""


async def test_an_answer_that_cites_an_undone_fix_waits_and_then_comes_back(script, project):
    fixed = script.thread(fix())
    citing = script.thread([propose("Fixed with the other.", relies_on=[fixed.id])])
    async with running(script) as run:
        await approve(run, fixed, citing)
        assert await run.undo(fixed)
        shown = await run.outgoing()
        assert not shown.answers and "which is not decided" in shown.waiting[0].reason
        await run.decide(fixed, "skip")
        back = await run.checkpoint(citing)
        assert "which was taken back" in str(back.doubts) and not back.is_preselected
        assert not (await run.outgoing()).answers


async def test_an_undo_after_the_list_was_shown_stops_the_send(script, project):
    lead, member = script.thread(), script.thread()
    also = {"thread_id": member.id, "draft_reply": "Same.", "recommended_action": "resolve"}
    script.turns(lead.id, fix(also_answers=[also]))
    async with running(script) as run:
        await approve(run, lead)
        shown = await run.outgoing()
        assert await run.undo(member)
        assert "has changed meanwhile" in await run.send(shown)
        assert (pushed_files(project), project.github.writes) == ([], [])
        assert len((await run.decide(lead, "resolve")).group) == 2
        assert await run.send() is None
    head = project.remote_head()
    assert (replies(lead), replies(member)) == ([fixed_in(head)], [fixed_in(head, "Same.")])


async def test_a_change_on_top_of_an_undecided_one_waits_for_it(script, project):
    lower, upper = script.thread(fix(text="one\n")), script.thread(fix(text="two\n"))
    async with running(script) as run:
        await approve(run, upper)
        shown = await run.outgoing()
        assert not (shown.pushes or shown.answers) and len(shown.waiting) == 1
        await approve(run, lower)
        assert len((await run.outgoing()).plan.steps) == 2


async def test_an_approved_fix_that_a_colleague_has_made_too_comes_back(script, project):
    thread = script.thread(fix())
    async with running(script) as run:
        await approve(run, thread)
        shown = await run.outgoing()
        theirs = colleague_pushes(project, {"fix.txt": "fixed\n"})
        assert await run.send(shown)
        assert not (await run.decide(thread, "resolve")).is_preselected
        assert await run.send() is None
    assert (project.remote_head(), thread.is_resolved) == (theirs, True)
