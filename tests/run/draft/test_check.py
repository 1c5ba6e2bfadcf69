"""`--check` on each draft."""

import pytest

from address_review_comments.model.run_events import OptionChosen
from tests.run.draft.support import changed_lines, paths, status, suggest
from tests.support.runs import running
from tests.support.script import fix, propose

GREP = "grep good fix.txt || { echo 'got bad, want good'; exit 3; }"
BAD, GOOD = fix(text="bad\n"), fix(text="good\n")


async def test_a_failure_goes_back_once_for_each_request_and_leaves_no_files(script, project):
    thread = script.thread(BAD, GOOD, BAD, [propose()])
    check = f'echo "token:$GH_TOKEN:"; echo x >.coverage; {GREP}; echo junk >>fix.txt'
    async with running(script, check=check) as run:
        first = await run.decide(thread, "feedback", "again")
        second = await run.checkpoint(thread)
    assert first.is_preselected and "token::" in first.check.output
    assert (changed_lines(first), status(project)) == (["+good"], "")
    assert second.check.status == 3 and not second.is_preselected
    assert check in script.prompts[0]
    assert ["status 3" in prompt for prompt in script.prompts] == [False, True, False, True]


async def test_a_draft_is_not_blamed_for_one_beneath_it_that_fails(script):
    failing, above = script.thread(BAD), script.thread(fix("other.txt"))
    async with running(script, check="! grep -s bad fix.txt") as run:
        shown = await run.checkpoint(above)
        assert (paths(shown), shown.is_preselected) == (["other.txt"], True)
        assert (await run.checkpoint(failing)).check.has_failed


@pytest.mark.parametrize("setup", [None, "true"])
async def test_a_new_lock_file_is_vouched_for_only_if_it_was_installed(script, setup):
    thread = script.thread(fix("uv.lock"))
    async with running(script, check="true", worktree_setup=setup) as run:
        shown = await run.checkpoint(thread)
    assert shown.check.has_passed == shown.is_preselected == bool(setup)
    assert ("uv.lock differs" in str(shown.check.not_checked)) != bool(setup)


async def test_a_check_that_times_out_does_not_go_back(script):
    thread = script.thread(fix())
    async with running(script, check="sleep 600", check_timeout=0.1) as run:
        shown = await run.checkpoint(thread)
    assert (shown.check.status, shown.is_preselected, len(script.prompts)) == (None, False, 1)


async def test_after_three_failing_items_the_command_is_doubted(script):
    threads = [script.thread(fix(f"{n}.txt")) for n in range(3)]
    async with running(script, check="false") as run:
        assert "may be at fault" in str((await run.checkpoint(threads[-1])).notices)
    # The later ones were checked without the first, which the agent has in its files.
    assert len(script.prompts) == 4


async def test_a_draft_gets_a_check_that_was_changed_and_keeps_it_through_an_undo(script):
    thread = suggest(script, 5, "five")
    async with running(script, agent="none", check="mistyped-command") as run:
        assert "mistyped" in str((await run.checkpoint(thread)).notices)
        await run.abort()
    async with running(script, agent="none", check="grep five lines.txt") as run:
        first = await run.decide(thread, "resolve")
        assert await run.undo()
        again = await run.checkpoint(thread)
    assert (first.check.output.strip(), again.check, again.notices) == ("five", first.check, ())


async def test_a_check_that_is_accepted_late_runs_on_what_goes_out(script):
    thread = script.thread(fix())
    async with running(script) as run:
        await run.decide(thread, "resolve")
        assert (await run.outgoing()).build.check is None
        run.session.store.apply_to_run(OptionChosen("check", "test -e fix.txt"))
        assert (await run.outgoing()).build.check.has_passed
