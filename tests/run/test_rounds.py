"""A later round of review knows of the earlier ones."""

from address_review_comments.model.record import Draft, Grounds, Record, State, Turn
from address_review_comments.model.records import Records
from address_review_comments.model.run import Rounds
from address_review_comments.run.rounds import repeats_declined, rounds_in_words
from tests.model.test_transitions import COMMIT, ITEM, PROPOSAL
from tests.run.decide.test_declined import BOT, noise
from tests.support.basics import git
from tests.support.runs import running
from tests.support.script import FOOTER, fix, propose, replies


def test_the_first_round_is_not_spoken_of_and_an_unknown_size_is_left_out():
    assert rounds_in_words(Rounds(1, 30, 10)) is None
    assert rounds_in_words(Rounds(3, 30, None)) == "This is round 3 of the review."
    assert "shrunk from 1,200 to 1 changed line since" in rounds_in_words(Rounds(2, 1, 1200))


async def test_the_second_round_says_what_grew_what_is_ours_and_what_was_declined(script):
    project, pull = script.project, script.project.pull
    pull.remote = project.remote
    asked = script.thread(
        fix("ours.py", "a = 1\nb = 2\nc = 3\n", analysis="She is right."),
        [propose(analysis="Because it is quicker.")],
        author="maria",
    )
    declined = noise(script, "Add a lock.", diff_hunk="@@ -1 +1 @@\n+def total(prices):")
    async with running(script) as run:
        assert run.view.run.rounds.number == 1
        shown = await run.checkpoint(asked)
        assert shown.doubts == ("It changes 3 lines, more than the pull request's own 2.",)
        assert not shown.is_preselected
        await run.decide(asked, "feedback", "Why so?")
        assert (await run.decide(asked, "post")).files == shown.files
        await run.decide(declined, "resolve")
        assert await run.send() is None
        await run.finish()

    # As after a rebase, our commit has another id.
    git(project.clone, "-c", "committer.name=Another", "commit", "--amend", "--no-edit")
    project.push()
    asked.add_comment("That is still wrong.", author="maria")
    repeat = noise(script, "Add a lock.", diff_hunk="@@ -1 +9 @@\n def total(prices):")
    elsewhere = noise(script, "Add a lock.", diff_hunk="@@ -1 +2 @@\n+    return sum(prices)")
    on_ours = script.thread(body="Rename b.", path="ours.py", line=2, author=BOT)
    before = len(script.prompts)
    async with running(script) as run:
        await run.until(lambda: len(run.view.declined) == 3 and asked.id in run.view.checkpoints)
        rounds, said = run.view.run.rounds, run.record(asked).exchange
        assert (rounds.number, rounds.first_size, rounds.size) == (2, 2, 5)
        assert rounds.on_own_lines == (on_ours.id,)
        assert [(each.agent is None, each.text) for each in said] == [
            *((False, "She is right."), (True, "Why so?"), (False, "Because it is quicker."))
        ]
        assert "declined before" in run.record(repeat).draft.proposal.analysis
        await run.decide(repeat, "resolve")
        assert await run.send() is None
    assert replies(repeat) == replies(declined)
    prompts = {each["thread_id"]: each["text"] for each in script.seen("prompt")[before:]}
    assert prompts.keys() == {asked.id, elsewhere.id, on_ours.id}
    assert "Why so?" in prompts[asked.id] and "Because it is quicker." in prompts[asked.id]
    assert "round 2 of the review. The pull request has grown from 2 to 5" in prompts[on_ours.id]
    assert "is on such lines" in prompts[on_ours.id]
    assert "is on such lines" not in prompts[elsewhere.id]
    assert "Add a lock. → Not needed." in prompts[elsewhere.id].partition("earlier rounds")[2]


def test_a_reply_that_may_rest_on_a_change_is_not_repeated_unasked():
    item = ITEM.but(comments=[ITEM.comments[0].but(author_is_bot=True)])
    draft = Draft(PROPOSAL, Turn("agent"))
    for grounds, repeated in ((Grounds(), ["new"]), (Grounds(commits=(COMMIT,)), [])):
        old = Record(item, 0, State.RESOLVED, is_listed=False, draft=draft, grounds=grounds)
        records = Records({old.id: old, "new": Record(item.but(id="new"), 1)})
        assert [key for key, _ in repeats_declined(records)] == repeated


def test_another_finding_under_the_same_title_is_no_repeat():
    def finding(key, text):
        comment = ITEM.comments[0].but(author_is_bot=True, body=f"**Potential bug**\n\n{text}")
        return ITEM.but(id=key, comments=[comment])

    draft = Draft(PROPOSAL, Turn("agent"))
    old = Record(finding("old", "Add a lock."), 0, State.RESOLVED, is_listed=False, draft=draft)
    new = [finding("same", "Add a\r\nlock. "), finding("other", "It can be None.")]
    records = Records({"old": old} | {item.id: Record(item, 1) for item in new})
    assert [key for key, _ in repeats_declined(records)] == ["same"]


async def test_an_answer_in_the_second_of_our_review_makes_one_round_only(script):
    at = "2030-01-01T00:00:00Z"
    for thread in (script.thread(author="maria") for _ in range(2)):
        thread.add_comment("No." + FOOTER, author="me", created_at=at)
        thread.add_comment("That is still wrong.", author="maria", created_at=at)
    async with running(script, agent="none") as run:
        assert run.view.run.rounds.number == 2
