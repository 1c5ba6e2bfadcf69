"""The screen on which one Enter sends, and the question before an outsider's code runs."""

import pytest

from address_review_comments.cli.run import exit_status
from address_review_comments_mock.github import faults
from tests.support.basics import commit, git, write
from tests.support.person import on_screen
from tests.support.runs import running
from tests.support.script import fix, propose, replies
from tests.support.showing import resize


async def approve(person, *threads):
    for thread in threads:
        await person.at_checkpoint(thread)
        await person.press("enter")


async def test_p_sends_what_is_decided_so_far_and_t_shows_the_exact_text(script, project):
    first, second = script.thread(fix(reply="One.\nTwo.")), script.thread(fix("b"))
    async with on_screen(script) as person:
        await approve(person, first)
        await person.at_checkpoint(second)
        await person.sees("p Send")
        await person.press("p")
        await person.sees_what_goes_out("One. Two.", "one review with 1 answer")
        assert "supervised by" not in person.text
        await person.press("t")
        await person.sees("Fixed in <commit>.", "supervised by @me")
        await person.sends("1 remaining", "❯ 1 resolve")
    assert (first.is_resolved, replies(second)) == (True, [])
    assert git(project.remote, "show", "--format=", "--name-only", "feature") == "fix.txt"


async def test_it_opens_by_itself_and_u_esc_and_q_send_nothing(script, project):
    thread, head = script.thread(fix()), project.remote_head()
    async with on_screen(script) as person:
        await approve(person, thread)
        await person.sees_what_goes_out()
        await person.press("u")
        await person.sees("You have undone your decision", "❯ 1 resolve")
        await person.press("enter")
        await person.sees_what_goes_out()
        await person.press("escape")
        await person.sees("Nothing has been sent of 1 decision")
        await person.press("p")
        await person.sees_what_goes_out()
        await person.press("q")
        (summary,) = await person.sees_it_end()
    assert (summary.kept_decisions, summary.aborted, exit_status(person.app)) == (1, False, 1)
    assert (project.github.writes, project.remote_head()) == ([], head)


async def test_fourteen_answers_take_a_line_each_and_one_enter_sends_them(script):
    threads = [script.thread() for _ in range(14)]
    async with on_screen(
        script, size=(80, 24), drafts="**Done**, see:\n\n- this\n- that"
    ) as person:
        await person.sees("14 ready")
        for shown in person.screen.view.checkpoints.values():
            person.screen.controller.decide(shown, "resolve")
        await person.sees_what_goes_out("one review with 14 answers", "Enter Send")
        assert person.text.count("  **Done**, see: - this - that") == 14
        assert "more line" not in person.text
        await person.sends("14 resolved")
        await resize(person.pilot, 80, 20)
        await person.sees("14 resolved", "CI: no check has")
        assert person.text.index("CI: no check has") < person.text.index("app.py:1 ")
    assert all(thread.is_resolved for thread in threads)


async def test_e_edits_a_message_and_l_leaves_the_users_commits_out(script, project):
    head = project.remote_head()
    mine = commit(project.clone, {"mine.txt": "mine\n"}, "Unfinished work")
    threads = [script.thread(fix(name, commit_message=f"Add {name}")) for name in "ab"]
    async with on_screen(script) as person:
        await approve(person, *threads)
        await person.sees_what_goes_out(f"{mine[:7]} Unfinished work  (yours)")
        await person.press("e")
        await person.sees("Edit which message?")
        await person.press("2", "enter")
        await person.sees("Commit message")
        await person.type(", reworded")
        await person.press("ctrl+s")
        await person.sees("What goes out", "Add b, reworded")
        await person.press("l")
        await person.sees("Take mine in")
        await person.until(lambda: "(yours)" not in person.text)
        await person.sends("2 resolved")
    assert git(project.remote, "log", "--format=%s", f"{head}..feature") == "Add b, reworded\nAdd a"
    assert git(project.clone, "rev-parse", "HEAD") == mine


async def test_after_a_failed_check_enter_alone_sends_nothing(script, project):
    first, second = script.thread(fix("a")), script.thread(fix("b"))
    check = "echo first words; seq 9; test ! -e b"
    async with on_screen(script, check=check) as person:
        await approve(person, first)
        await person.at_checkpoint(second)
        await person.press("1", "enter")
        await person.sees_what_goes_out("Check failed with status 1", "the check did not pass")
        await person.press("enter")
        await person.sees("press 1, then Enter")
        await person.press("c")
        await person.sees(f"$ {check}", "│ first words")
        await person.press("escape", "1")
        assert project.github.writes == []
        await person.sends("2 resolved")


async def test_text_from_an_earlier_run_must_be_read_before_it_is_sent(script, project):
    text = "\n".join(f"Point {number}." for number in range(25))
    thread = script.thread([propose(text)])
    async with running(script) as run:
        await run.decide(thread, "resolve")
        await run.finish()
    async with on_screen(script, size=(80, 24)) as person:
        await person.sees_what_goes_out("Point 0.", "❯ ⏎ read on", "Enter Read on")
        await person.press("enter")
        await person.sees("Point 24.", "agent using", "❯ ⏎ send", "Enter Send")
        assert project.github.writes == []
        await person.sends("1 resolved")


async def test_it_opens_again_when_the_send_finds_a_colleagues_push(script, project, tmp_path):
    thread = script.thread(fix())
    git(tmp_path, "clone", "-b", "feature", project.remote, "theirs")
    async with on_screen(script) as person:
        await approve(person, thread)
        await person.sees_what_goes_out()
        theirs = commit(tmp_path / "theirs", {"theirs.txt": "theirs\n"})
        controller, before = person.screen.controller, project.remote_head()

        def push_after_the_key():
            """Any sooner, a look that is still under way could find it first."""
            if controller.view().is_sending and project.remote_head() == before:
                git(tmp_path / "theirs", "push")

        project.github.inject(faults.before(push_after_the_key), on="Review", times=None)
        await person.press("enter")
        await person.sees("What goes out", "someone has pushed meanwhile")
        assert project.github.writes == []
        await person.sends("1 resolved")
    assert git(project.remote, "rev-parse", "feature^") == theirs


async def test_y_says_that_a_patch_is_pushed_where_that_cannot_be_told(script, project):
    thread = script.thread(fix())
    async with on_screen(script, no_commit=True) as person:
        await approve(person, thread)
        await person.sees_what_goes_out("Write into your files", "until you have pushed")
        await person.sends("uncommitted")
        assert (project.clone / "fix.txt").read_text() == "fixed\n"
    commit(project.clone, {"fix.txt": "fixed, in my own way\n"})
    project.push()
    async with on_screen(script, no_commit=True) as person:
        await person.sees("p Send")
        await person.press("p")
        await person.sees("not exactly as the patch did", "y It is pushed")
        await person.press("y")
        await person.sees("hold the changes")
        await person.press("2", "enter")
        await person.sees("one review with 1 answer")
        assert project.github.writes == []
        await person.sends("1 resolved")


@pytest.mark.parametrize("is_refused", [False, True])
async def test_a_page_that_closes_during_a_send_waits_for_it(script, project, is_refused):
    thread = script.thread()
    script.thread()
    hold = project.github.inject(faults.Hold(), on="mutation")
    if is_refused:
        project.github.inject(faults.refuse("submitPullRequestReview"), on="SubmitReview")
    async with on_screen(script) as person:
        await approve(person, thread)
        await person.sees("p Send")
        await person.press("p")
        await person.sees_what_goes_out()
        await person.press("enter")
        await person.until(hold.arrived.is_set)
        for _ in range(2):
            person.app.page_closed()
        await person.sees("Finishing the Send")
        hold.release()
        (summary,) = await person.sees_it_end()
    assert (thread.is_resolved, summary.aborted) == (not is_refused, False)
    assert exit_status(person.app) == int(is_refused)


async def test_an_outsiders_code_runs_only_once_the_user_says_so(script, project, tmp_path):
    pull, ran = project.pull, tmp_path / "ran"
    pull.head_repository = project.github.add_repository("ada/shop")
    pull.author, pull.association, pull.maintainer_can_modify = "ada", "NONE", True
    write(project.clone, {".env": "SECRET=1\n", ".git/info/exclude": ".env\n"})
    thread = script.thread(fix())
    setup = f"ls -a >{ran}"
    async with on_screen(script, worktree_setup=setup) as person:
        await person.sees(
            "Run an outsider's code?", "@ada", "the set-up, `ls -a", "❯ 1 Run nothing"
        )
        await person.press("enter")
        (summary,) = await person.sees_it_end()
    assert (summary.aborted, script.prompts, ran.exists()) == (True, [], False)
    async with on_screen(script, worktree_setup=setup) as person:
        await person.sees("Run an outsider's code?")
        await person.press("2", "enter")
        await person.at_checkpoint(thread)
    assert "app.py" in ran.read_text() and ".env" not in ran.read_text()
