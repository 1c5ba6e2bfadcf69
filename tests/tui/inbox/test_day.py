import json

from tests.run.test_scenarios import in_demo
from tests.support.basics import git
from tests.tui.inbox.test_screen import in_inbox


async def merges(person, number, *left):
    await person.sees("ready to merge. M merges it.")
    await person.press("M")
    await person.sees(f"Merge #{number}?")
    await person.press("1", "enter")
    await person.sees("it is merged")
    await person.press("q")
    await person.sees("Inbox  ", *left)


async def test_a_review_a_conflict_and_a_flaky_check_are_merged_from_one_screen(
    tmp_path, monkeypatch
):
    with in_demo("day", tmp_path, monkeypatch) as demo:
        world, (reviewed, _, flaky) = demo.world, demo.world.repository.pull_requests
        script = demo.folder / "script.json"
        # The command twin starts in a third of the time that the MCP server takes.
        script.write_text(json.dumps({**json.loads(script.read_text()), "via": "cli"}))

        def keep_running(request):
            flaky.checks[-1].reads_left = 1000

        async with in_inbox(world.clone) as person:
            await person.sees("2 items to answer, changes requested", "conflict", "a failing check")
            await person.press("enter")
            for thread in reviewed.threads:
                await person.at_checkpoint(thread)
                await person.press("enter")
            await person.sends("Pushed 1 commit")
            await merges(person, 42, "2 open pull requests", "a conflict with main")

            await person.press("enter")
            await person.at_checkpoint("UPDATE_43")
            await person.press("enter")
            await person.sends()
            await merges(person, 43, "1 open pull request", "a failing check")

            await person.press("enter")
            await person.sees("failing in test")
            await person.press("left")
            await person.sees("Connection reset by peer")
            demo.github.on_request.append(keep_running)
            await person.press("C")
            await person.sees("checks still running")
            with demo.github.lock:
                demo.github.on_request.remove(keep_running)
                flaky.checks[-1].reads_left = 0
            await person.press("q")
            await person.sees("Inbox  ", "ready to merge")
            await person.press("enter")
            await merges(person, 44, "You have no open pull request.")
            await person.press("q")
            assert len(await person.sees_it_end()) == 3
    on_main = git(
        world.remote, "show", *(f"main:shop/{n}.py" for n in ("cart", "shipping", "receipt"))
    )
    assert all(text in on_main for text in ("max(amount -", "5000 else 450", "def money"))
    assert [pull.state for pull in world.repository.pull_requests] == ["MERGED"] * 3
    assert (git(world.clone, "branch", "--show-current"), git(world.clone, "status", "-s")) == (
        "main",
        "",
    )
