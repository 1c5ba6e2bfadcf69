"""Who drafts what, and when."""

from dataclasses import replace
from itertools import count

from address_review_comments.model.record import State
from address_review_comments.run.summary import summary_lines
from tests.run.draft.support import changed_lines, held, on_line, paths, reaches, status, swap
from tests.support.basics import git
from tests.support.runs import QUICK, running
from tests.support.script import fix, propose, replies


async def test_two_agents_draft_at_once_and_you_decide_in_any_order(script, project, tmp_path):
    project.pull.remote = project.remote
    # Each goes on only once the other has begun.
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    first = script.thread([{"write": a, "text": ""}, {"wait_for": b}, *fix("one.txt")])
    second = script.thread([{"write": b, "text": ""}, {"wait_for": a}, *fix("two.txt")])
    earlier = on_line(script, 5, swap("line 5.", "five"))
    same_lines = on_line(script, 5, swap("five", "five!"))
    async with running(script, jobs=2) as run:
        assert changed_lines(await run.decide(same_lines, "resolve")) == ["-five", "+five!"]
        assert paths(await run.decide(second, "skip")) == ["two.txt"]
        assert paths(await run.decide(first, "post")) == ["one.txt"]
        await run.decide(earlier, "resolve")
        assert (status(project), project.github.writes) == ("", [])
        assert await run.send() is None
        summary = await run.finish()
    assert len({start["cwd"] for start in script.seen("start")} - {str(project.clone)}) == 2
    assert git(project.remote, "diff", "--name-only", "feature~3", "feature").split() == [
        "lines.txt",
        "one.txt",
    ]
    assert (len(script.prompts), len(replies(first)), replies(second)) == (4, 1, [])
    git(project.clone, "cherry-pick", summary.threads[1].kept_under)
    assert git(project.clone, "show", "--format=", "--name-only") == "two.txt"


async def test_a_revision_goes_to_the_agent_that_drafted(script, tmp_path):
    own, other = tmp_path / "own", tmp_path / "other"
    # The wait keeps its agent from taking the second item too.
    first_turn = [{"wait_for": f"{other}.reached"}, propose()]
    thread = script.thread(first_turn, [{"run": "pwd"}, propose("Edited: {instructions}")])
    script.thread([*held(other), propose()])
    script.thread([{"run": "pwd"}, *held(own), propose()])
    queued = script.thread()
    async with running(script, jobs=2) as run:
        await reaches(run, own)
        await run.decide(thread, "edit", "shorter")
        other.touch()
        await run.checkpoint(queued)
        assert run.record(thread).state == State.QUEUED
        own.touch()
        assert (await run.checkpoint(thread)).draft.proposal.reply == "Edited: shorter"
    before, after = script.seen("ran")
    assert before["text"] == after["text"]


async def test_feedback_comes_first_and_what_you_type_about_is_passed_by(script, tmp_path):
    thread = script.thread()
    busy = script.thread([*held(tmp_path / "go"), propose()])
    typed, queued = script.thread(), script.thread()
    async with running(script) as run:
        await reaches(run, tmp_path / "go")
        await run.done(run.controller.set_typing(typed.id, True))
        await run.decide(thread, "feedback", "look again")
        (tmp_path / "go").touch()
        await run.checkpoint(queued)
    order = [entry["thread_id"] for entry in script.seen("prompt")]
    assert order == [thread.id, busy.id, thread.id, queued.id]


async def test_people_who_asked_for_changes_come_before_bots(script, project):
    bot = script.thread(body="issue (blocking): it crashes", author="some-bot[bot]")
    review = project.pull.add_review("", author="ann", state="CHANGES_REQUESTED")
    person = script.thread(author="ann", review=review)
    async with running(script, agent="none") as run:
        assert [record.id for record in run.view.records] == [person.id, bot.id]


async def test_the_summary_says_how_long_you_waited(script, tmp_path):
    thread = script.thread([*held(tmp_path / "go"), propose()])
    a_minute_a_reading = replace(QUICK, stopwatch=count(step=60).__next__)
    async with running(script, a_minute_a_reading) as run:
        await run.until(lambda: run.session.live.seconds_waited)
        (tmp_path / "go").touch()
        await run.decide(thread, "skip")
        summary = await run.finish()
    told = f"You waited {summary.seconds_waited // 60} min 0 s for the agent."
    assert any(line.text.startswith(told) for line in summary_lines(summary))
