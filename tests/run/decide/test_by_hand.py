"""The person settles items while the agent works, or with no agent at all."""

import pytest

from address_review_comments.errors import NothingToDo
from address_review_comments.model.record import State
from tests.run.draft.support import (
    BY_HAND,
    changed_lines,
    edit_code,
    held,
    on_line,
    outputs,
    paths,
    pushed,
    reaches,
    status,
    swap,
    use_editor,
)
from tests.support.runs import running
from tests.support.script import fix, propose, replies


async def test_resolving_the_agents_item_stops_it_and_drops_its_edits(script, project, tmp_path):
    head = project.remote_head()
    thread = script.thread([{"write": "half.txt", "text": "x"}, *held(tmp_path / "never")])
    after = script.thread([{"run": "git status --short"}, propose()])
    async with running(script) as run:
        await reaches(run, tmp_path / "never")
        assert await run.done(run.controller.resolve_unseen(run.record(thread)))
        assert paths(await run.checkpoint(after)) == []
        assert await run.send() is None
    assert (thread.is_resolved, replies(thread), project.remote_head()) == (True, [], head)
    assert outputs(script) == [""]


async def test_a_fix_for_an_item_with_no_thread_is_pushed_with_nothing_posted(script, project):
    project.pull.remote = project.remote
    comment = project.pull.add_comment("Please fix the total.")
    script.turns(comment.id, fix(reply=""))
    async with running(script) as run:
        await run.decide(comment, "resolve")
        await run.send()
        assert (await run.finish()).is_complete
    assert (pushed(project, "fix.txt"), project.github.writes) == ("fixed", [])
    with pytest.raises(NothingToDo):
        async with running(script):
            pass


async def test_you_edit_code_and_reply_while_the_agent_works(
    script, project, home, monkeypatch, tmp_path
):
    use_editor(home, monkeypatch)
    on_line(script, 1, [*held(tmp_path / "never"), propose()])
    mine = on_line(script, 20)
    async with running(script) as run:
        await reaches(run, tmp_path / "never")
        await edit_code(run, mine)
        await run.done(run.controller.write_reply(mine.id, "Done by hand.", ""))
        assert changed_lines(await run.decide(mine, "post")) == ["-line 20.", "+mine"]
        assert status(project) == ""
        assert await run.send() is None
    assert replies(mine) == [f"Done by hand.\n\nFixed in {project.remote_head()}.{BY_HAND}"]
    assert "mine" in pushed(project, "lines.txt") and len(script.prompts) == 1


async def test_you_finish_by_hand_what_the_agent_gave_up(script, home, monkeypatch):
    use_editor(home, monkeypatch)
    thread = on_line(script, 5, [swap("line 5.", "five")[0], {"fail": "Out of credit"}])
    async with running(script) as run:
        await run.state(thread, State.STALLED)
        await edit_code(run, thread)
        is_new = run.record(thread).draft is None
        await run.done(run.controller.write_reply(thread.id, "Done.", "", is_new=is_new))
        shown = await run.checkpoint(thread)
    assert changed_lines(shown) == ["-line 5.", "+five", "-line 20.", "+mine"]


async def test_an_outsider_is_trusted_once(script):
    first, second = (script.thread(author="pat", association="CONTRIBUTOR") for _ in range(2))
    async with running(script) as run:
        await run.state(second, State.SCREENING)
        await run.done(run.controller.trust("pat"))
        await run.checkpoint(first)
        await run.checkpoint(second)
    third = script.thread(author="Pat", association="CONTRIBUTOR")
    async with running(script) as run:
        await run.checkpoint(third)
