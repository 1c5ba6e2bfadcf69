from tests.support.basics import git
from tests.support.merging import RESOLVE, UPDATE, main_moves
from tests.support.person import on_screen
from tests.support.script import propose


async def test_a_conflict_is_rebased_and_merged_each_after_its_own_question(project, script):
    head = project.remote_head()
    main_moves(project)
    script.turns(UPDATE, RESOLVE)
    thread = script.thread([propose(pull_request_title="Total the prices")])
    async with on_screen(script, (80, 24), update="rebase") as person:
        await person.at_checkpoint(UPDATE)
        await person.sees("Resolutions", "return sum(prices)", "return max(prices)")
        await person.press("enter")
        await person.at_checkpoint(thread)
        await person.sees("(title)", "Total the prices")
        await person.press("enter")
        for keys in (["enter"], ["2", "enter"]):
            await person.sees_what_goes_out("Force-push to feature", "(rebased)", "new title")
            assert project.remote_head() == head
            await person.press("enter")
            await person.sees("Force the push?", f"{head[:7]} Add a feature")
            await person.press(*keys)
        await person.sees("ready to merge. M merges it.")
        await person.press("M")
        await person.sees("Merge #42?", f"feature at {project.remote_head()[:7]} into main")
        await person.press("2", "enter")
        await person.sees("it is merged", "q Quit")
    assert git(project.remote, "log", "-1", "--format=%s", "main") == "Total the prices (#42)"


async def test_f_sends_a_rewritten_branch_and_u_brings_the_base_in(project, script):
    git(project.clone, "commit", "--amend", "-m", "Add a better feature")
    async with on_screen(script, watch=True) as person:
        await person.sees("Summary")
        await person.press("p")
        await person.sees_what_goes_out("Nothing to push")
        await person.press("f")
        await person.sees("one forced push", "Add a better feature")
        await person.press("enter")
        await person.sees("Force the push?")
        await person.press("2", "enter")
        await person.sees("Pushed 1 commit")
        assert project.remote_head() == git(project.clone, "rev-parse", "HEAD")
        await person.press("U")
        await person.sees("has all of main already")
        main_moves(project, {"one.txt": "1\n"})
        await person.press("U")
        await person.sees("with no conflict", "approve the update")
        await person.until(lambda: "Fetching" not in person.text)
