"""What a run keeps, and what it notices, from one start to the next."""

import time

import pytest

from address_review_comments.errors import UsageProblem
from address_review_comments.model import run_events
from tests.run.draft.support import paths, status
from tests.run.test_real_checkouts import session_on_43, thread_on_pull_43
from tests.support.basics import git, write
from tests.support.runs import attached, open_session, running
from tests.support.script import fix

SETTINGS = ".config/address-review-comments/config.toml"


async def start_and_stop(script, **flags):
    script.thread()
    async with open_session(script, **flags):
        pass


async def stop_at_checkpoint(script, **flags):
    thread = script.thread(fix())
    async with running(script, **flags) as run:
        await run.checkpoint(thread)
        await run.abort()
    return thread


@pytest.mark.parametrize("resume", [running, lambda script: attached(script.project)])
async def test_no_commit_is_kept_on_resuming(script, project, resume):
    head = project.remote_head()
    thread = await stop_at_checkpoint(script, no_commit=True)
    async with resume(script) as run:
        await run.decide(thread, "resolve")
        await run.send()
    assert (project.remote_head(), status(project)) == (head, "?? fix.txt")


@pytest.mark.parametrize(
    ("filed_before", "filed_after", "variable", "kept"),
    [
        ("push_first = false", "push_first = false", "", True),
        ("", "push_first = false", "", False),
        ("", "", "false", False),
    ],
)
async def test_a_kept_option_gives_way_to_what_the_user_says_later(
    script, home, monkeypatch, filed_before, filed_after, variable, kept
):
    write(home, {SETTINGS: filed_before})
    await start_and_stop(script, push_first=True)
    write(home, {SETTINGS: filed_after})
    monkeypatch.setenv("ADDREV_PUSH_FIRST", variable)
    async with open_session(script) as session:
        assert session.store.run.options.one_review != kept


async def test_a_flag_that_clashes_with_a_kept_option_names_the_way_out(script):
    await start_and_stop(script, no_commit=True)
    with pytest.raises(UsageProblem, match="the unfinished run; ADDREV_NO_COMMIT"):
        async with running(script, commits="one"):
            pass


async def test_ids_that_differ_only_in_case_share_no_ref(script):
    threads = [script.thread(id=key) for key in ("PRRT_kwDOab", "PRRT_kwDOaB")]
    for number, thread in enumerate(threads):
        script.turns(thread.id, fix(f"{number}.txt"))
    async with running(script) as run:
        shown = [await run.checkpoint(thread) for thread in threads]
    assert [paths(each) for each in shown] == [["0.txt"], ["1.txt"]]
    assert len({each.record.change.ref.lower() for each in shown}) == 2


async def test_a_skipped_change_is_kept_for_30_days_after_its_run(script, project):
    thread = script.thread(fix())
    async with running(script) as run:
        await run.decide(thread, "skip")
        (outcome,) = (await run.finish()).threads
    thread_on_pull_43(project)
    for days, is_kept in ((29, True), (31, False)):
        run.session.store.refresh()
        run.session.store.apply_to_run(run_events.Ended(time.time() - days * 24 * 3600))
        async with session_on_43(script):
            assert bool(git(project.clone, "for-each-ref", outcome.kept_under)) == is_kept
    # Opened again, it names no ref that is not there.
    async with open_session(script) as session:
        git(project.clone, "cherry-pick", session.store[thread.id].change.ref)


async def test_a_draft_whose_objects_are_gone_is_made_again(script, project):
    thread = await stop_at_checkpoint(script)
    for ref in git(project.clone, "for-each-ref", "--format=%(refname)", "refs/addr*/**").split():
        git(project.clone, "update-ref", "-d", ref)
    git(project.clone, "prune")
    async with running(script) as run:
        assert paths(await run.checkpoint(thread)) == ["fix.txt"]
    assert "no longer in this clone" in script.prompts[1]
