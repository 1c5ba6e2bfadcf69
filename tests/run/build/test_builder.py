"""The real commits: their messages, the user's hooks and signing, and the check on the result."""

import os
import shutil
import subprocess

from tests.publish.support import add_hook, approve, fixed_in, pushed_files, pushed_subjects
from tests.support.basics import commit, eventually, git, require
from tests.support.runs import running
from tests.support.script import fix, propose, replies

SIGN_OFF = "Signed-off-by: Me <me@example.com>"


def two_fixes(script):
    return [script.thread(fix(f"{name}.txt", commit_message=name)) for name in "ab"]


def message_of(project, revision="feature"):
    return git(project.remote, "log", "-1", "--format=%B", revision).strip()


async def test_two_drafts_that_pass_alone_and_fail_together_are_not_preselected(
    script, project, tmp_path
):
    both = f"touch {tmp_path}/%s; until test -e {tmp_path}/%s; do sleep 0.05; done"
    threads = [
        script.thread([{"run": both % (own, other)}, *fix(f"{own}.txt")], path=path)
        for own, other, path in (("a", "b", "app.py"), ("b", "a", "README.md"))
    ]
    async with running(script, jobs=2, check="! ls a.txt b.txt") as run:
        await approve(run, *threads)
        shown = await run.outgoing()
        assert shown.build.check.has_failed and not shown.is_preselected
        assert await run.undo(threads[1])
        await run.decide(threads[1], "skip")
        assert (await run.outgoing()).is_preselected


async def test_each_commit_is_signed_and_has_the_message_that_was_edited(script, project, tmp_path):
    require(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for setting in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "1"}.items():
        git(project.clone, "config", *setting)
    first, second = two_fixes(script)
    async with running(script) as run:
        await approve(run, first, second)
        await run.outgoing()
        run.controller.edit_message([first.id], "My words\n\n#7 is why.")
        assert await run.send() is None
    assert (message_of(project, "feature^"), message_of(project)) == ("My words\n\n#7 is why.", "b")
    for thread, revision in ((first, "feature^"), (second, "feature")):
        assert "BEGIN SSH SIGNATURE" in git(project.remote, "cat-file", "commit", revision)
        assert replies(thread) == [fixed_in(git(project.remote, "rev-parse", revision))]


async def test_our_messages_follow_the_log_and_keep_trailers(script, project):
    for name in ("x", "y"):
        commit(project.clone, {name: "x\n"}, f"feat: add {name}")
    project.push()
    commit(project.clone, {"mine.txt": "x"}, "feat: mine")
    project.repository.web_commit_signoff_required = True
    add_hook(project, "commit-msg", "head -1 \"$1\" | grep -q '^fix: '")
    suggested = project.pull.add_thread("```suggestion\nbetter\n```", path="x", line=1)
    fixed = script.thread(fix(commit_message="fix: b\n\nRefs: #7"))
    async with running(script, commits="one") as run:
        for thread in (suggested, fixed):
            message = (await run.decide(thread, "resolve")).commit_message
            assert message.startswith("fix: ") and message.endswith(SIGN_OFF)
        (step,) = (await run.outgoing()).plan.steps
        assert step.message.startswith("fix: address review comments\n\n- fix: ")
        trailers = step.message.rpartition("\n\n")[2].split("\n")
        names = sorted(line.partition(":")[0] for line in trailers)
        assert names == ["Co-authored-by", "Refs", "Signed-off-by"]
        run.controller.edit_message(step.item_ids, "Refused")
        assert "The commit failed" in (await run.outgoing()).build.failure
        run.controller.edit_message(step.item_ids, "fix: both")
        assert await run.send() is None
    assert pushed_subjects(project)[2:] == ["feat: mine", "fix: both"]
    assert message_of(project) == f"fix: both\n\n{SIGN_OFF}"
    assert replies(fixed) == [fixed_in(project.remote_head())]


async def test_a_fixup_names_only_a_commit_of_the_pull_request(script, project):
    git(project.clone, "switch", "main")
    project.pull.base_ref_oid = commit(project.clone, {"main.txt": "x\n"}, "On main")
    git(project.clone, "push")
    git(project.clone, "switch", "feature")
    git(project.clone, "merge", "main", "-m", "Update branch")
    project.push()
    changes = {"app.py": "def total(prices):\n    return 1\n", "main.txt": "y\n", "new.txt": "z"}
    threads = [script.thread(fix(*each, commit_message=each[0])) for each in changes.items()]
    async with running(script, commits="fixup") as run:
        await approve(run, *threads)
        shown = await run.outgoing()
        assert await run.send(shown) is None
    subjects = [each.subject for each in shown.build.commits]
    assert subjects == pushed_subjects(project)[1:]
    assert sorted(subjects) == ["fixup! Add a feature", "main.txt", "new.txt"]


async def test_a_hook_that_fails_or_formats_sends_its_draft_back(script, project):
    add_hook(
        project,
        "pre-commit",
        "if test -e a.txt; then echo a is no good; exit 1; fi\necho tidy >b.txt; git add b.txt",
    )
    refused, formatted = two_fixes(script)
    async with running(script) as run:
        await approve(run, refused)
        back = await run.checkpoint(refused)
        assert "a is no good" in back.record.message and not back.is_preselected
        await run.decide(refused, "skip")
        await approve(run, formatted)
        assert "A hook has edited the change" in await run.comes_back(formatted)
        assert b"+tidy" in (await run.decide(formatted, "resolve")).files[0].patch
        assert await run.send() is None
    assert pushed_files(project) == ["b.txt"]
    assert git(project.remote, "show", "feature:b.txt") == "tidy"


def is_running(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_slow_hook_holds_nobody_up_and_leaves_no_commit_half_made(
    script, project, tmp_path
):
    noted, go = tmp_path / "hook.pid", tmp_path / "go"
    waits = f"echo $$ >{noted}; echo checking; until test -e {go}; do sleep 0.05; done"
    add_hook(project, "pre-commit", waits)
    first, second = two_fixes(script)
    async with running(script) as run:
        await approve(run, first)
        await run.until(lambda: "checking" in run.view.hook_output)
        hook = int(noted.read_text())
        await approve(run, second)
        run.controller.send(await run.until(lambda: run.view.outgoing))
        assert not run.view.is_sending
        assert await run.undo(first)
        await eventually(lambda: not is_running(hook))
        await approve(run, first)
        await run.until(lambda: "checking" in run.view.hook_output)
        await run.finish()
    go.touch()
    async with running(script) as run:
        assert await run.send() is None
    assert sorted(pushed_subjects(project)) == ["a", "b"]


async def test_the_users_token_never_goes_out(script, project):
    token = project.github.token
    leaks = [fix("key.txt", token), [propose(token)], fix(commit_message=token)]
    leaking, (first, second) = [script.thread(turn) for turn in leaks], two_fixes(script)

    async def assert_nothing_holds_it():
        shown = await run.outgoing()
        assert not shown.is_ready or token not in str([shown.plan.steps, shown.build])

    async with running(script, commits="one") as run:
        for thread in leaking:
            shown = await run.checkpoint(thread)
            assert "token" in shown.objection_to("resolve") and not shown.is_preselected
            await run.decide(thread, "skip")
        await approve(run, first, second)
        for item_ids in ([first.id], [first.id, second.id]):
            run.controller.edit_message(item_ids, f"Use {token}")
            await assert_nothing_holds_it()
            run.controller.edit_message(item_ids, "Clean")
        assert await run.send() is None
    assert token not in git(project.remote, "log", "-p", "feature") + str(project.github.writes)


async def test_a_hook_that_pushes_after_each_commit_sends_nothing(script, project, tmp_path):
    add_hook(project, "post-commit", f"git push -q origin HEAD; touch '{tmp_path}/hooked'")
    thread, before = script.thread(fix()), project.remote_head()
    async with running(script) as run:
        await approve(run, thread)
        shown = await run.outgoing()
        assert (tmp_path / "hooked").exists() and project.remote_head() == before
        assert await run.send(shown) is None
    assert "fix.txt" in pushed_files(project)


async def test_a_change_approved_after_the_one_message_was_edited_keeps_its_trailers(
    script, project
):
    first, second, later = (
        script.thread(
            fix(f"{n}.txt", commit_message=f"Add {n}\n\nCo-authored-by: {n} <{n}@x.test>")
        )
        for n in "abc"
    )
    async with running(script, commits="one") as run:
        await approve(run, first, second)
        run.controller.edit_message((await run.outgoing()).plan.steps[0].item_ids, "Mine")
        await approve(run, later)
        assert await run.send() is None
    assert message_of(project) == "Mine\n\nCo-authored-by: c <c@x.test>"
