"""A check and the author's own words are each offered once, and do what they say."""

import pytest

from address_review_comments.paths import user_settings_file
from address_review_comments.run.offers import choices_for, commands_for
from address_review_comments.run.setting_offers import usual_test_command
from tests.run.decide.test_declined import noise
from tests.support.basics import commit, write
from tests.support.github import BASE_FILES, new_project
from tests.support.runs import running
from tests.support.script import FOOTER, Script, fix, propose, replies


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": '{"scripts": {"test": "vitest; curl evil"}}'}, "npm test"),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified"}}'}, None),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest"),
        ({"pyproject.toml": "[project]"}, None),
        ({"Makefile": "all:\r\ntest: all\r\n", "go.mod": ""}, "make test"),
        ({"Makefile": "test := 1\n", "go.mod": ""}, "go test ./..."),
        ({"Cargo.toml": ""}, "cargo test"),
        ({"README.md": "Run make test."}, None),
    ],
)
def test_the_usual_test_command(files, command):
    assert usual_test_command(files, files.get) == command


async def test_only_the_base_branch_is_read_and_a_refusal_is_remembered(github, tmp_path):
    project = new_project(github, tmp_path, BASE_FILES | {"Cargo.toml": ""})
    commit(project.clone, {"Makefile": "test:\n", "AI_POLICY.md": ""})
    project.push()
    script = Script(project)
    thread = script.thread(fix())
    async with running(script) as run:
        await run.checkpoint(thread)  # which the question has not held up
        (offer,) = await run.until(lambda: run.view.offers)
        assert offer.if_accepted == "cargo test"
        run.controller.answer(offer, False)
        await run.finish()
    assert 'check = ""' in user_settings_file().read_text()
    async with running(script) as run:
        assert (await run.checkpoint(thread)).is_preselected
        await run.finish()
        assert not run.view.offers


async def test_with_own_words_the_agents_never_reach_a_person(github, tmp_path):
    base = BASE_FILES | {".github/AI_POLICY.md": "Write your own replies."}
    script = Script(new_project(github, tmp_path, base))
    script.project.pull.remote = script.project.remote
    early = script.thread(fix(reply="The agent's words."), author="maria")
    wait = {"wait_for": str(tmp_path / "go")}
    issue = propose("Later.", follow_up_title="An issue") | {"else": [propose("Hers.", "post")]}
    late, bots = script.thread([wait, issue], [propose("Again.")], author="sam"), noise(script)
    script.turns(bots.id, [issue | {"else": [propose("Not needed.")]}])
    joined = noise(script)
    joined.add_comment("It matters." + FOOTER.replace("@me", "@sam"), author="sam")
    async with running(script) as run:
        await run.decide(early, "resolve")
        (offer,) = await run.until(lambda: run.view.offers)
        run.controller.answer(offer, True)
        assert await run.comes_back(early) == "You write to people yourself now."
        (tmp_path / "go").touch()
        shown = await run.decide(early, "resolve")
        assert shown.is_preselected and not shown.reply.text

        shown = await run.checkpoint(late)
        assert not shown.is_preselected and not shown.draft.proposal.reply
        assert "edit" not in choices_for(run.view, shown.record)
        assert "ask_for_issue" not in commands_for(run.view, shown.record)
        assert await run.done(run.controller.write_reply(late.id, "My own.", ""))
        await run.until(lambda: (now := run.view.checkpoints.get(late.id)) and now.reply.text)
        await run.decide(late, "feedback", "Are you sure?")
        await run.decide(late, "post")
        assert not (await run.decide(bots, "resolve")).reply.issue
        assert not (await run.checkpoint(joined)).reply.text
        assert await run.send() is None
    assert early.is_resolved and replies(early) == []
    assert replies(late) == ["My own.\n\n> Sent by @me with `address-review-comments`"]
    assert replies(bots) == ["Not needed." + FOOTER]
    assert "in their own words" in script.prompts[-1]
    assert 'draft_replies = "bots"' in user_settings_file().read_text()


async def test_the_offered_pytest_is_that_of_a_venv_which_is_not_active(github, tmp_path):
    project = new_project(github, tmp_path, BASE_FILES | {"pytest.ini": ""})
    write(project.clone, {".venv/bin/python": ""})
    script = Script(project)
    script.thread()
    async with running(script, agent="none") as run:
        (offer,) = await run.until(lambda: run.view.offers)
    assert offer.if_accepted == ".venv/bin/python -m pytest"


async def test_a_persons_request_is_not_resolved_in_silence_with_no_change(script):
    thread = script.thread([propose("The caller handles it.", "resolve")], author="maria")
    async with running(script, draft_replies="bots") as run:
        shown = await run.checkpoint(thread)
    assert shown.doubts == (
        "Nothing changes, so this may need a reply, which is yours to write: press e.",
    )
