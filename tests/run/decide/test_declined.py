"""Bots' findings that the agent declines are one decision."""

import pytest

from address_review_comments.run.propose.submission import AlsoAnswer
from tests.run.propose.test_in_a_host import call, proposal, start
from tests.support.runs import attached, running
from tests.support.script import FOOTER, fix, propose, replies

BOT = "coderabbitai[bot]"


def noise(script, body="Add a lock.", *turns, **fields):
    declined = [propose("Not needed.", "post", analysis="Nothing uses threads.")]
    return script.thread(*(turns or [declined]), body=body, author=BOT, **fields)


def shared(run):
    return list(run.view.declined)


async def test_they_wait_for_each_other_and_one_key_approves_or_undoes_all(script, tmp_path):
    first, second, out = (noise(script, f"Point {n}.") for n in range(3))
    persons = script.thread([propose("No, see above.", "post")], author="maria")
    right = noise(script, "A bug.", [{"wait_for": str(tmp_path / "go")}, *fix()])
    async with running(script) as run:
        await run.state(right, "drafting")
        await run.checkpoint(persons)
        assert run.view.needing_user == {persons.id}
        (tmp_path / "go").touch()
        await run.until(lambda: {first.id, right.id} <= run.view.needing_user)
        assert shared(run) == [first.id, second.id, out.id]

        assert await run.done(run.controller.take_out(out.id))
        await run.checkpoint(out)
        assert shared(run) == [first.id, second.id]
        shown = run.view.checkpoint_of(run.record(second))
        assert [each.recommended for each in shown.group] == ["resolve", "resolve"]
        assert await run.done(run.controller.decide(shown, "resolve"))
        assert await run.undo()
        await run.until(lambda: shared(run) == [first.id, second.id])

        shown = run.view.checkpoint_of(run.record(first))
        assert await run.done(run.controller.decide(shown, "resolve", others={second.id: "post"}))
        await run.decide(persons, (await run.checkpoint(persons)).recommended)
        assert await run.send() is None
    assert [replies(each) for each in (first, second, out)] == [["Not needed." + FOOTER]] * 2 + [[]]
    assert [each.is_resolved for each in (first, second, out, persons)] == [True, *[False] * 3]


async def test_a_skip_or_feedback_is_for_one_of_them_alone(script):
    skipped, asked, *rest = (noise(script, f"Point {n}.") for n in range(4))
    async with running(script) as run:
        for thread, action in ((skipped, "skip"), (asked, "feedback")):
            await run.until(lambda: thread.id in shared(run) and rest[1].id in shared(run))  # noqa: B023
            shown = run.view.checkpoint_of(run.record(thread))
            assert await run.done(run.controller.decide(shown, action, "Sure?" * (thread is asked)))
        await run.checkpoint(asked)
        assert shared(run) == [each.id for each in rest]
        assert run.record(skipped).state == "skipped"


async def test_those_that_a_skip_puts_in_doubt_are_still_one_decision_but_not_preselected(script):
    fixed = script.thread(fix("app.py", "fixed\n"))
    first, second = (noise(script, f"Point {n}.") for n in range(2))
    elsewhere = noise(script, path="README.md")
    async with running(script) as run:
        await run.until(lambda: len(shared(run)) == 3)
        await run.decide(fixed, "skip")
        await run.until(lambda: shared(run) == [first.id, second.id])
        assert not run.view.checkpoint_of(run.record(first)).is_preselected
        assert (await run.checkpoint(elsewhere)).is_preselected


async def test_also_answers_declines_an_item_which_then_names_no_commit(script):
    lead, other, beside = (
        script.thread(author="maria"),
        noise(script),
        noise(script, path="fix.txt"),
    )
    answer = {"thread_id": other.id, "draft_reply": "No.", "declined_because": "It cannot happen."}
    script.turns(lead.id, fix(also_answers=[answer, answer | {"thread_id": beside.id}]))
    async with running(script) as run:
        shown = await run.checkpoint(other)
        assert (shown.draft.proposal.analysis, shown.record.lead) == ("It cannot happen.", None)
        await run.decide(other, "resolve")
        await run.decide(beside, "resolve")
        await run.decide(lead, "skip")
        assert "which was taken back" in (await run.checkpoint(beside)).doubts[0]
        assert await run.send() is None
    assert replies(other) == ["No." + FOOTER] and len(script.prompts) == 1


async def test_feedback_outlasts_anothers_answer_and_a_narrowing_splits_the_list(script, tmp_path):
    asked, second, third = noise(script), noise(script), noise(script, path="gateway.py")
    also = [{"thread_id": asked.id}]
    late = noise(script, "Late.", [{"wait_for": str(tmp_path / "go")}, propose(also_answers=also)])
    async with running(script) as run:
        await run.state(late, "drafting")
        assert await run.done(run.controller.write_reply(asked.id, "My words.", ""))
        await run.until(
            lambda: (now := run.view.checkpoints.get(asked.id)) and now.record.typed_reply
        )
        await run.decide(asked, "feedback", "Do fix this one.")
        (tmp_path / "go").touch()
        shown = await run.checkpoint(asked)
        assert "Do fix this one." in script.prompts[-1] and shown.reply.text == "My words."
        await run.until(lambda: len(shared(run)) == 3)
        run.controller.narrow("gateway")
        await run.until(lambda: shared(run) == [second.id, late.id])
        assert third.id in run.view.needing_user


async def test_in_a_host_one_that_the_agent_waits_for_is_due_at_once(project):
    first, second, _ = (project.pull.add_thread("No.", line=n, author=BOT) for n in (1, 9, 19))
    await start(project)
    await call(**proposal(first, "Not needed."))
    assert (await call(**proposal(second), commit_message="In doubt")).action == "waiting"
    async with attached(project) as run:
        await run.until(lambda: run.view.needing_user == {second.id})
        await run.decide(first, "feedback", "Do fix it.")
        await run.decide(second, "resolve")
        handed = (await call(thread_id=second.id)).next_thread
        assert handed.id == first.id and "Do fix it." in handed.request
        assert (await call(**proposal(first, "Done now."))).action == "waiting"
        assert (await run.checkpoint(first)).reply.text == "Done now."


async def test_in_a_host_the_agent_goes_on_and_they_are_decided_together(project):
    first, second, third = (project.pull.add_thread("No.", line=n, author=BOT) for n in (1, 9, 19))
    await start(project)
    answer = await call(**proposal(first, "Not needed."))
    assert (answer.action, answer.next_thread.id) == ("proposed", second.id)
    also = [AlsoAnswer(thread_id=third.id, draft_reply="Nor here.")]
    assert (await call(**proposal(second, "Not needed."), also_answers=also)).action == "waiting"
    async with attached(project) as run:
        await run.until(lambda: len(run.view.declined) == 3)
        shown = run.view.checkpoint_of(run.record(first))
        assert await run.done(run.controller.decide(shown, "resolve"))
        answer = await call(thread_id=second.id)
    assert (answer.action, answer.remaining) == ("resolve", 0)


async def test_a_reviewer_who_agrees_leaves_a_resolve_that_needs_no_agent(script):
    agreed, asks, by_hand = (script.thread(author="maria") for _ in range(3))
    for thread, ours, theirs in (
        (agreed, "It is intended." + FOOTER, "You're right, sorry."),
        (asks, "Fixed." + FOOTER, "Nice. This will deadlock under load."),
        (by_hand, "Will do.", "Thanks!"),
    ):
        thread.add_comment(ours, author="me")
        thread.add_comment(theirs, author="maria")
    async with running(script) as run:
        shown = await run.checkpoint(agreed)
        assert shown.is_preselected and (shown.recommended, shown.reply.text) == ("resolve", "")
        await run.checkpoint(by_hand)
        await run.decide(agreed, "resolve")
        assert await run.send() is None
    assert agreed.is_resolved and len(agreed.comments) == 3
    assert [each["thread_id"] for each in script.seen("prompt")] == [asks.id, by_hand.id]


@pytest.mark.parametrize(
    ("reply", "advice", "replies_by"), [("No.", "resolve", "all"), ("", "post", "bots")]
)
async def test_a_persons_thread_that_is_declined_in_passing_stays_open(
    script, reply, advice, replies_by
):
    lead, other = script.thread(author="maria"), script.thread(author="sam")
    answer = {"draft_reply": reply, "recommended_action": advice, "declined_because": "Wrong."}
    script.turns(lead.id, fix(also_answers=[{"thread_id": other.id, **answer}]))
    async with running(script, draft_replies=replies_by) as run:
        await run.checkpoint(lead)
        assert (await run.checkpoint(other)).recommended == "post"
