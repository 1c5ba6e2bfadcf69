"""Every reason for which no choice is preselected. Those of the check are in draft/test_check."""

import pytest

from address_review_comments.run.decide import warnings
from tests.run.draft.support import also, checkpoint_where, paths, push_lines
from tests.support.basics import git, new_repository, write
from tests.support.runs import drafted, running
from tests.support.script import fix, propose

AWS_KEY = "AKIA" + "A1" * 8


async def test_leaving_the_only_file_out_withdraws_it(script):
    thread = script.thread([{"write": "junk.log", "text": "x\n"}, *fix()])
    async with running(script) as run:
        run.controller.leave_out(await run.checkpoint(thread), ["junk.log"])
        shown = await run.checkpoint(thread)
        assert (paths(shown), shown.is_preselected) == (["fix.txt"], True)
        run.controller.leave_out(shown, ["fix.txt"])
        shown = await run.checkpoint(thread)
    assert (paths(shown), shown.is_preselected) == ([], False)
    assert "Nothing is left of its change" in shown.doubts[0]


async def test_a_thread_that_was_edited_withdraws_it_during_a_run_and_between_two(script):
    during, between = script.thread(), script.thread()
    async with running(script) as run:
        await run.checkpoint(between)
        assert (await run.decide(during, "resolve")).is_preselected
        during.comments[0].body = "Something else is wrong."
        await run.send()
        assert not (await run.checkpoint(during)).is_preselected
        await run.abort()
    between.comments[0].body = "Something else is wrong."
    async with running(script, agent="none") as run:
        for thread in (during, between):
            shown = await run.checkpoint(thread)
            assert not shown.is_preselected and "since the draft" in str(shown.doubts)
            assert shown.record.item.comments[0].body == "Something else is wrong."
    assert script.project.github.writes == []


async def test_a_secret_or_a_question_withdraws_it_and_your_token_cannot_be_approved(
    script, project
):
    token = project.github.token
    in_doubt = [
        script.thread(fix("a.txt", AWS_KEY)),
        script.thread(fix("b.txt", commit_message=f"Use {AWS_KEY}")),
        script.thread([propose(f"It is {AWS_KEY}.")]),
        script.thread([propose(follow_up_title="Rotate it", follow_up_body=AWS_KEY)]),
    ]
    refused = [script.thread(fix("c.txt", token)), script.thread([propose(f"It is {token}.")])]
    question = propose(None, None, analysis=None, question_for_user="Is the limit yours?")
    asking = script.thread([question], [propose("Yes: {instructions}")])
    async with running(script) as run:
        for thread in in_doubt:
            shown = await run.checkpoint(thread)
            assert "an AWS key" in shown.doubts[0] and not shown.is_preselected
        for thread in refused:
            shown = await run.checkpoint(thread)
            assert "your GitHub token" in shown.objection and not shown.is_preselected
            assert not await run.done(run.controller.decide(shown, "resolve"))
        assert not (await run.decide(asking, "feedback", "Legal set it.")).is_preselected
        answered = await run.checkpoint(asking)
    assert (answered.reply.text, answered.is_preselected) == ("Yes: Legal set it.", True)


async def test_a_change_that_could_not_be_checked_withdraws_it(script, project, tmp_path):
    write(tmp_path, {"test-it": f"#!/bin/sh\ncd {project.clone} && true\n"})
    (tmp_path / "test-it").chmod(0o755)
    thread = script.thread(fix())
    async with running(script, check=f"{tmp_path}/test-it") as run:
        shown = await run.checkpoint(thread)
    assert shown.check.not_checked and not shown.is_preselected
    assert len(script.prompts) == 1


async def test_a_change_that_cannot_land_withdraws_it(script, project):
    project.pull.state = "MERGED"
    changed, plain = script.thread(fix()), script.thread()
    async with running(script) as run:
        shown = await checkpoint_where(run, changed, lambda shown: shown.files)
        assert "merged" in shown.doubts[0] and not shown.is_preselected
        assert (await run.checkpoint(plain)).is_preselected
    assert "change no files" in script.prompts[0]


@pytest.mark.parametrize(
    ("draft", "flagged"),
    [
        ("Used x_t0ken-of-mines here.", "your GitHub token"),
        ("ghp_" + "a1" * 18, "a GitHub token"),
        (AWS_KEY, "an AWS key"),
        ("postgres://app:hunter22@db/x", "a password in a URL"),
        ('API_KEY = "' + "9f" * 12 + '"', "a password or key"),
        ("Fixed.<!-- and more -->", "an HTML comment"),
        ("Fixed.\u200b", "invisible characters"),
        ("`<!-- shown -->` and token = read_token_from_settings()", None),
    ],
)
def test_a_draft_with_a_secret_or_hidden_text_is_flagged(draft, flagged):
    texts = {"The draft": draft}
    token = warnings.about_token(texts, "t0ken-of-mine")
    found = [*warnings.about_secrets(texts), *warnings.about_hidden_text(texts)]
    assert [flagged in each for each in (*found, token) if each] == ([True] if flagged else [])


async def test_a_fix_that_no_change_can_hold_or_hidden_text_withdraws_it(script, project, tmp_path):
    git(project.clone, "config", "--global", "protocol.file.allow", "always")
    git(project.clone, "submodule", "add", new_repository(tmp_path / "lib", {"a": "a"}), "lib")
    write(project.clone, {".gitignore": "*.local\n"})
    git(project.clone, "add", ".gitignore")
    git(project.clone, "commit", "-m", "Add lib")
    project.push()
    doubts = {
        "inside lib": script.thread([{"write": "lib/a", "text": "b"}, *fix()]),
        "edited a.local": script.thread([{"write": "a.local", "text": "b"}, *fix("a.txt")]),
        "changed no code": script.thread([propose(commit_message="Set it")]),
        "GitHub will hide": script.thread([propose("Fine. <!-- and more -->")]),
    }
    sound = script.thread(fix("other.txt"))
    async with running(script) as run:
        for doubt, thread in doubts.items():
            shown = await run.checkpoint(thread)
            assert doubt in " ".join(shown.doubts) and not shown.is_preselected
        assert (await run.checkpoint(sound)).is_preselected


async def test_a_request_edited_into_a_persons_review_stops_its_answer(script, project):
    review = project.pull.add_review("Rename total.", author="maria", state="CHANGES_REQUESTED")
    async with drafted(script) as run:
        (record,) = run.view.records
        await run.decide(record, "post")
        shown = await run.outgoing()
        review.edit("Rename total.\n\nAnd please add a test.")
        await run.send(shown)
        shown = await run.checkpoint(record)
    assert "add a test" in shown.record.item.comments[0].body and not shown.is_preselected
    assert project.github.writes == []


@pytest.mark.parametrize(
    ("asked", "reply", "is_settled"),
    [("edit", "Fixed.", False), ("feedback", "See above.", False), ("feedback", "No.", True)],
)
async def test_a_doubt_outlasts_a_rewording_and_a_question(script, asked, reply, is_settled):
    fixed = script.thread(fix("app.py", "fixed\n"))
    again = [propose(reply, analysis="Once more.")]
    citing = script.thread([propose("See above.", relies_on=[fixed.id])], again)
    async with running(script) as run:
        await run.checkpoint(citing)
        await run.decide(fixed, "skip")
        doubts = (await checkpoint_where(run, citing, lambda shown: shown.doubts)).doubts
        await run.decide(citing, asked, "Is that so?")
        shown = await run.checkpoint(citing)
    assert shown.draft.proposal.analysis == "Once more."
    assert (shown.doubts, shown.is_preselected) == (() if is_settled else doubts, is_settled)


async def test_a_doubt_outlasts_the_turn_that_mends_a_failed_check(script, project):
    push_lines(project, **{".gitignore": "*.local\n"})
    first = [{"write": "a.local", "text": "b"}, *fix(text="bad\n")]
    thread = script.thread(first, fix(text="good\n"))
    async with running(script, check="grep good fix.txt") as run:
        shown = await run.checkpoint(thread)
    assert shown.check.has_passed and not shown.is_preselected
    assert "The agent edited a.local" in shown.doubts[0]


@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_a_secret_from_your_env_file_withdraws_it(script, project, bom, line_end):
    push_lines(project, **{".gitignore": ".env*\n", "settings.txt": "key = development-only\n"})
    lines = ["DB_PASSWORD=Tr0ub4dor&3 # mine", "export Secret_Key = 'a b#c d e'"]
    lines += ["APP_KEY=development-only", "KEYCLOAK_HOST=localhost.test", "NO_KEY=disabled", ""]
    write(project.clone, {"api/.env.local": bom + line_end.join(lines)})
    in_change = script.thread(fix("a.txt", "password: Tr0ub4dor&3\n"))
    in_reply = script.thread(fix("b.txt", reply="It is a b#c d e now."))
    harmless = script.thread(fix("c.txt", "development-only disabled on localhost.test\n"))
    async with running(script) as run:
        doubts = [(await run.checkpoint(each)).doubts for each in (in_change, in_reply, harmless)]
    assert doubts == [
        ("The change holds the value of DB_PASSWORD in your api/.env.local.",),
        ("The reply holds the value of Secret_Key in your api/.env.local.",),
        (),
    ]


async def test_leaving_out_the_file_that_a_grouped_item_is_about_withdraws_it(script):
    lead, other = script.thread(path="a.txt"), script.thread(path="b.txt", line=7)
    files = [{"write": name, "text": "x\n"} for name in ("a.txt", "b.txt", "junk.txt")]
    script.turns(lead.id, [*files, propose(also_answers=also(other))])
    async with running(script) as run:
        run.controller.leave_out(await run.checkpoint(lead), ["junk.txt"])
        shown = await checkpoint_where(run, lead, lambda shown: len(shown.files) == 2)
        assert not any("Nothing is left" in doubt for doubt in shown.doubts)
        run.controller.leave_out(shown, ["b.txt"])
        shown = await checkpoint_where(run, lead, lambda shown: len(shown.files) == 1)
    assert shown.doubts == ("Nothing is left of the change for b.txt:7.",)
