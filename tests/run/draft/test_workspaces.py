"""What an agent finds in its workspace, from turn to turn. tests/workspace has the clone itself."""

import shutil

from address_review_comments.model.record import State
from tests.run.draft.support import (
    changed_lines,
    held,
    on_line,
    outputs,
    paths,
    reaches,
    status,
    swap,
)
from tests.support.github import HEAD_FILES
from tests.support.runs import running
from tests.support.script import fix, propose

LIST = {"run": "echo *.txt"}


async def test_earlier_edits_stay_from_turn_to_turn_until_they_are_skipped(script):
    first = script.thread(fix("a.txt"), [LIST, *fix("a2.txt")], [LIST, propose()])
    second, third = (script.thread([LIST, *fix(name)]) for name in ("b.txt", "c.txt"))
    async with running(script) as run:
        await run.decide(third, "resolve")
        await run.decide(first, "feedback", "more")
        assert paths(await run.checkpoint(first)) == ["a.txt", "a2.txt"]
        assert paths(await run.decide(second, "skip")) == ["b.txt"]
        await run.decide(first, "edit", "shorter")
        assert paths(await run.checkpoint(first)) == ["a.txt", "a2.txt"]
        assert run.record(third).state == State.APPROVED
    assert outputs(script) == [
        "a.txt\n",
        "a.txt b.txt\n",
        "a.txt b.txt c.txt\n",
        "a.txt a2.txt c.txt\n",
    ]
    assert "skipped; any change for it is no longer in your files" in script.prompts[-1]


async def test_an_agent_that_takes_its_change_back_with_git_leaves_the_other_drafts(script):
    first = on_line(script, 5, swap("line 5.", "five"), [{"run": "git checkout ."}, propose()])
    second = on_line(script, 20, swap("line 20.", "twenty"))
    async with running(script) as run:
        await run.checkpoint(second)
        await run.decide(first, "feedback", "leave it as it was")
        assert paths(await run.checkpoint(first)) == []
        assert changed_lines(await run.checkpoint(second)) == ["-line 20.", "+twenty"]


async def test_after_an_unfinished_merge_the_next_turn_starts_clean(script):
    conflict = (
        "git switch -qc side && echo a >app.py && git commit -qam a && git switch -q feature "
        "&& echo b >app.py && git commit -qam b && git merge side"
    )
    messy = script.thread([{"run": conflict}, propose()])
    look = "git status --short --branch; git rev-parse -q --verify MERGE_HEAD; cat app.py"
    after = script.thread(fix(), [{"run": look}, propose()])
    async with running(script) as run:
        shown = await run.decide(messy, "skip")
        assert "conflict markers" in shown.doubts[0] and not shown.is_preselected
        await run.decide(after, "feedback", "look again")
        assert paths(await run.checkpoint(after)) == ["fix.txt"]
    assert outputs(script)[1] == f"## feature...origin/feature\n?? fix.txt\n{HEAD_FILES['app.py']}"


async def test_a_workspace_that_is_deleted_costs_at_most_the_turn_in_it(script, tmp_path):
    first = script.thread(fix("a.txt"))
    second = script.thread([*held(tmp_path / "go"), propose()], [LIST, *fix("b.txt")])
    async with running(script) as run:
        await reaches(run, tmp_path / "go")
        shutil.rmtree(run.session.workers[0].workspace.path)
        (tmp_path / "go").touch()
        assert (await run.state(second, State.STALLED)).change is None
        await run.done(run.controller.send_to_agent(second.id))
        assert [paths(await run.checkpoint(each)) for each in (first, second)] == [
            ["a.txt"],
            ["b.txt"],
        ]
    assert outputs(script) == ["a.txt\n"]


async def test_a_real_agent_goes_on_after_its_workspace_was_deleted_between_turns(script):
    thread = script.thread(fix("a.txt"), [LIST, *fix("b.txt")])
    async with running(script, acp=True) as run:
        await run.checkpoint(thread)
        shutil.rmtree(run.session.workers[0].workspace.path)
        await run.decide(thread, "feedback", "more")
        assert paths(await run.checkpoint(thread)) == ["a.txt", "b.txt"]
    assert outputs(script) == ["a.txt\n"]


async def test_a_failed_setup_says_why_and_what_a_good_one_wrote_is_in_no_change(
    script, project, tmp_path
):
    thread = script.thread([{"run": "ls made"}, *fix()], [propose()])
    setup = f"mkdir made && touch made/file && cat {tmp_path}/index && echo >>{tmp_path}/ran"
    async with running(script, worktree_setup=setup) as run:
        note = (await run.state(thread, State.STALLED)).message
        assert "worktree_setup exited with status 1" in note and "No such file" in note
        assert script.seen("start") == []
        (tmp_path / "index").touch()
        await run.done(run.controller.send_to_agent(thread.id))
        await run.decide(thread, "edit", "shorter")
        assert paths(await run.checkpoint(thread)) == ["fix.txt"]
    assert (outputs(script), (tmp_path / "ran").read_text()) == (["file\n"], "\n")
    assert status(project) == ""
