"""A suggestion becomes a draft with no agent."""

import pytest

from address_review_comments.model.record import State
from address_review_comments.triage.suggestions import suggestion_blocks
from tests.run.draft.support import (
    LINES,
    changed_lines,
    checkpoint_where,
    edit_code,
    paths,
    suggest,
    swap,
    use_editor,
)
from tests.support.basics import commit, git
from tests.support.runs import running
from tests.support.script import replies


async def test_one_reviewers_suggestions_share_a_checkpoint_and_a_commit(script, project):
    swapped = suggest(script, 3, "three", author="ann")
    deleted = suggest(script, 11, start_line=10, author="ann")
    others = suggest(script, 4, "four", "and more", author="bob")
    async with running(script) as run:
        shown = await run.decide(swapped, "resolve")
        second = await run.decide(others, "resolve")
        assert await run.send() is None
    assert [each.record.id for each in shown.group] == [swapped.id, deleted.id]
    assert changed_lines(shown) == ["-line 3.", "+three", "-line 10.", "-line 11."]
    assert changed_lines(second) == ["-line 4.", "+four", "+and more"]
    message = git(project.remote, "log", "-1", "--format=%B", "feature^")
    assert "\n\nCo-authored-by: ann <" in message and "+ann@users.noreply.github.com>" in message
    assert all(each.is_resolved and not replies(each) for each in (swapped, deleted, others))
    assert script.prompts == []


async def test_it_follows_its_lines_or_goes_to_the_agent(script, project):
    shifted, moved, changed = (suggest(script, n, "new", author=f"r{n}") for n in (5, 12, 20))
    lines = LINES.replace("line 12.\n", "").replace("line 20.", "changed")
    commit(project.clone, {"lines.txt": f"first\nsecond\n{lines}line 12.\n"})
    async with running(script) as run:
        shown = [changed_lines(await run.checkpoint(each)) for each in (shifted, moved, changed)]
    assert shown == [["-line 5.", "+new"], ["-line 12.", "+new"], ["+x"]]


async def test_it_follows_a_rename_and_keeps_line_ends(script, project):
    commit(project.clone, {"lines.txt": LINES.replace("\n", "\r\n").removesuffix("\r\n")})
    project.push()
    thread = suggest(script, 30, "a", "b")
    git(project.clone, "mv", "lines.txt", "moved.txt")
    git(project.clone, "commit", "-m", "Move")
    async with running(script) as run:
        git(project.clone, "cherry-pick", (await run.checkpoint(thread)).record.change.ref)
    assert (project.clone / "moved.txt").read_bytes().endswith(b"line 29.\r\na\r\nb")


async def test_an_outsiders_is_screened_before_it_is_applied_or_checked(script, tmp_path):
    thread = suggest(script, 5, "five", author="stranger", association="NONE")
    async with running(script, check=f"touch {tmp_path}/ran") as run:
        assert (await run.state(thread, "screening")).change is None
        assert not (tmp_path / "ran").exists()
        await run.done(run.controller.send_to_agent(thread.id))
        assert (await run.checkpoint(thread)).check.has_passed
    assert script.prompts == []


async def test_the_agents_diff_is_compared_with_the_suggestion_which_can_replace_it(script):
    same, other = (suggest(script, n, "new", said="Use a word.\n") for n in (5, 20))
    script.turns(same.id, swap("line 5.", "new"))
    async with running(script) as run:
        assert (await run.checkpoint(same)).is_the_suggestion is True
        assert (await run.checkpoint(other)).is_the_suggestion is False
        await run.done(run.controller.apply_suggestion(other.id))
        assert changed_lines(await run.checkpoint(other)) == ["-line 20.", "+new"]


async def test_what_you_typed_and_edited_stays_when_one_is_taken_out(script, home, monkeypatch):
    use_editor(home, monkeypatch)
    first, typed, out = (suggest(script, n, f"new {n}") for n in (3, 10, 28))
    async with running(script) as run:
        await run.checkpoint(first)
        await run.done(run.controller.write_reply(typed.id, "Thanks!", ""))
        await edit_code(run, first)
        assert "+mine" in changed_lines(await run.checkpoint(first))
        await run.done(run.controller.take_out(out.id))
        assert changed_lines(await run.checkpoint(out)) == ["-line 28.", "+new 28"]
        rest = await run.checkpoint(first)
    assert [each.reply.text for each in rest.group] == ["", "Thanks!"]
    assert changed_lines(rest)[1::2] == ["+new 3", "+new 10", "+mine"]


@pytest.mark.parametrize("left_out", ["lines.txt", "app.py"])
async def test_a_suggestion_whose_file_is_left_out_is_skipped(script, left_out):
    threads = {"lines.txt": suggest(script, 5, "five")}
    threads["app.py"] = script.thread(body="```suggestion\nfirst = 1\n```", line=1)
    async with running(script) as run:
        run.controller.leave_out(await run.checkpoint(threads["lines.txt"]), [left_out])
        await run.state(threads.pop(left_out), State.SKIPPED)
        ((path, kept),) = threads.items()
        assert paths(await checkpoint_where(run, kept, lambda shown: not shown.members)) == [path]


@pytest.mark.parametrize(
    ("body", "blocks", "says_more"),
    [
        ("\n```suggestion\nx\n```\n", [["x"]], False),
        ("````suggestion\n```\n\n````", [["```", ""]], False),
        ("```Suggestion \r\n```", [[]], False),
        ("> ```suggestion\n> x\n> ```", [], True),
        ("````md\n```suggestion\nx\n```\n````", [], True),
        ("```suggestion\nnever closed", [], True),
    ],
)
def test_only_a_closed_fence_at_the_start_of_a_line_is_a_suggestion(body, blocks, says_more):
    assert suggestion_blocks(body) == (blocks, says_more)
