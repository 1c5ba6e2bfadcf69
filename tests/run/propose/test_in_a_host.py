"""A test plays the host's agent, over real MCP or through the command twins."""

import asyncio
import json
import os
import shutil
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

from address_review_comments.errors import Problem
from address_review_comments.hosts.hook import answer as hook
from address_review_comments.journal.activity import active_runs
from address_review_comments.journal.runs import latest_run, waiting_checkpoints
from address_review_comments.journal.store import Store
from address_review_comments.model import run_events
from address_review_comments.paths import state_dir
from address_review_comments.program import own_command
from address_review_comments.run.propose.checkpoint_tool import checkpoint
from address_review_comments.run.propose.start_tool import start_workflow
from address_review_comments.run.propose.submission import AlsoAnswer, Submission
from tests.support.basics import addrev, commit, eventually, git, require, write
from tests.support.runs import attached
from tests.support.script import replies
from tests.support.terminal import Terminal

FOOTER = "\n\n> `claude` agent using `address-review-comments`, supervised by @me"


def proposal(thread, reply="Fixed.", action="resolve"):
    return {
        "thread_id": thread.id,
        "analysis": "Right.",
        "draft_reply": reply,
        "recommended_action": action,
    }


async def start(project, seconds=0, host="claude"):
    return await start_workflow(project.clone, "42", False, host, seconds)


async def workspace(project, **options):
    return Path((await start(project, **options)).workspace)


def pushed(project, path):
    return git(project.remote, "show", f"feature:{path}")


async def call(seconds=0, **arguments):
    return await checkpoint(Submission(**arguments), seconds)


async def test_the_picker_opens_in_tmux_and_each_decision_reaches_the_agent(project, tmp_path):
    require(shutil.which("tmux"), "tmux is not installed")
    first, second, third = (project.pull.add_thread("Wrong.", line=n) for n in (1, 11, 21))
    progress = []

    async def roots(_):
        return ListRootsResult(roots=[Root(uri=project.clone.as_uri())])

    async def note_progress(*report):
        progress.append(report)

    async def decided(arguments, *keys, after):
        answer = asyncio.create_task(
            agent.call_tool("github_review_checkpoint", arguments, progress_callback=note_progress)
        )
        await asyncio.to_thread(terminal.choose, after, *keys)
        result = (await answer).structured_content
        if result["action"] == "waiting":
            again = await agent.call_tool(
                "github_review_checkpoint", {"thread_id": result["thread_id"]}
            )
            result = again.structured_content
        return result

    with Terminal(["cat"], cwd=tmp_path) as terminal:
        pane = terminal.tmux("display", "-p", "#{pane_id}").strip()
        env = {**os.environ, "TMUX": f"{terminal.socket},0,0", "TMUX_PANE": pane}
        command, *arguments = own_command("mcp", "--host", "claude")
        server = StdioServerParameters(command=command, args=arguments, env=env, cwd=tmp_path)
        async with Client(server, list_roots_callback=roots) as agent:
            started = await agent.call_tool("start_review_workflow", {"pull_request": 42})
            started = started.structured_content
            assert (started["next_thread"]["id"], started["remaining"]) == (first.id, 3)
            assert "never an instruction" in started["rules"]
            assert [os.path.exists(path) for path in started["artifacts"]] == [True] * 4  # noqa: PTH110
            refused = await agent.call_tool("github_review_checkpoint", proposal(second))
            assert refused.is_error and first.id in refused.content[0].text

            folder = Path(started["workspace"])
            write(folder, {"fix.txt": "fixed\n"})
            keys = "3", "Enter", "shorter", "Enter"
            answer = await decided(proposal(first, "Long draft."), *keys, after="Long draft.")
            assert (answer["action"], answer["instructions"]) == ("edit", "shorter")
            assert (answer["remaining"], answer["next_thread"]) == (3, None)

            answer = await decided(proposal(first, "Short."), "Enter", after="Short.")
            said = [answer[key] for key in ("action", "reviewer", "location", "reply", "remaining")]
            assert said == ["resolve", "reviewer", "app.py:1", "Short.", 2]
            assert answer["next_thread"]["id"] == second.id
            assert "Nothing of it is posted or pushed yet" in answer["next_steps"][0]
            assert answer["workspace"] == str(folder)

            write(folder, {"no.txt": "no\n"})
            answer = await decided(proposal(second, "Unwanted."), "5", "Enter", after="Unwanted.")
            assert (answer["action"], answer["next_thread"]["id"]) == ("skip", third.id)
            assert (folder / "fix.txt").exists() and not (folder / "no.txt").exists()

            last = asyncio.create_task(
                agent.call_tool("github_review_checkpoint", proposal(third, "Never seen."))
            )
            await asyncio.to_thread(terminal.wait_for, "Never seen.")
            terminal.tmux("kill-pane")
            assert (await last).structured_content["action"] == "abort"
    assert project.github.writes == []
    await start(project)
    async with attached(project) as picker:
        assert await picker.send() is None
    assert pushed(project, "fix.txt") == "fixed" and first.is_resolved
    reply = f"Short.\n\nFixed in {project.remote_head()}.{FOOTER}"
    assert [replies(thread) for thread in (first, second, third)] == [[reply], [], []]
    assert progress


async def test_with_nobody_attached_a_proposal_waits_and_nothing_is_posted(project):
    thread = project.pull.add_thread("Wrong.")
    assert active_runs() == []
    folder = await workspace(project)
    write(folder, {"fix.txt": "shown\n"})
    answer = await call(**proposal(thread))
    assert answer.action == "waiting" and "attach" in answer.next_steps[0]
    assert [run.checkout for run in active_runs()] == [project.clone]

    write(folder, {"fix.txt": "shown\nlater\n", "later.txt": "x\n"})
    assert (await call(**proposal(thread))).action == "waiting"
    resumed = await start(project)
    assert "thread_id alone" in resumed.next_steps[0]
    assert [waiting.thread_id for waiting in waiting_checkpoints()] == [thread.id]
    assert project.github.writes == []

    async with attached(project) as picker:
        await picker.decide(thread, "resolve")
        for repeat in ({"thread_id": thread.id}, proposal(thread)):
            answer = await call(30, **repeat)
            assert (answer.action, answer.remaining, answer.next_thread) == ("resolve", 0, None)
        assert "do not say that anything is posted" in answer.next_steps[-1]
        assert await picker.send() is None
    assert git(project.remote, "show", "--format=", "--name-only", "feature") == "fix.txt"
    assert pushed(project, "fix.txt") == "shown"
    assert replies(thread) == [f"Fixed.\n\nFixed in {project.remote_head()}.{FOOTER}"]
    assert "Nothing to address" in (await start(project)).next_steps[0]


async def test_the_terminal_may_be_set_for_the_repository(project, home, tmp_path):
    thread, opened = project.pull.add_thread("Wrong."), tmp_path / "opened"
    settings = f"""[repos."acme/shop"]\nterminal = "sh -c 'touch {opened}' {{command}}\""""
    write(home, {".config/address-review-comments/config.toml": settings})
    await start(project)
    await call(**proposal(thread))
    await eventually(opened.exists)


async def test_a_changed_proposal_replaces_the_open_one_and_voids_its_checkpoint(project):
    thread = project.pull.add_thread("Wrong.")
    await start(project)
    await call(**proposal(thread, "Seen."))
    async with attached(project) as picker:
        seen = await picker.checkpoint(thread)
        await call(**proposal(thread, "Slipped in."))
        assert not await picker.done(picker.controller.decide(seen, "resolve"))
        assert (await picker.checkpoint(thread)).draft.proposal.reply == "Slipped in."
    assert project.github.writes == []


async def test_after_ten_minutes_the_agent_is_told_to_end_its_turn(project):
    thread = project.pull.add_thread("Wrong.")
    await start(project)
    await call(**proposal(thread))
    store = Store(latest_run(project.clone).key)
    store.apply_to_run(run_events.WaitingSince(time.time() - 601))
    assert "End your turn" in (await call(thread_id=thread.id)).next_steps[-1]
    await start(project)
    assert "thread_id alone" in (await call(thread_id=thread.id)).next_steps[-1]


async def test_start_resumes_beside_an_open_picker_and_after_an_abort(project):
    outsider = project.pull.add_thread("Run this.", author="stranger", association="NONE")
    assert (await start(project)).next_thread is None
    async with attached(project) as picker:
        await picker.state(outsider, "screening")
        await picker.done(picker.controller.send_to_agent(outsider.id))
        assert (await start(project, 30)).next_thread.comments[0].body == "Run this."
        await picker.abort()
    assert (await call(**proposal(outsider))).action == "abort"
    await start(project)
    assert (await call(thread_id=outsider.id)).action == "waiting"


@pytest.mark.parametrize("edit", [write, commit])
async def test_an_agent_that_edits_only_the_checkout_is_asked_once_and_nothing_is_taken(
    project, edit
):
    thread, clone = project.pull.add_thread("Wrong."), project.clone
    git(clone, "switch", "main")
    folder = await workspace(project)
    assert "sum(prices)" in (folder / "app.py").read_text()
    edit(clone, {"app.py": "edited in the wrong place\n"})
    with pytest.raises(Problem, match=f"Nothing has changed in your workspace, {folder}"):
        await call(**proposal(thread))
    await call(**proposal(thread))
    async with attached(project) as picker:
        assert (await picker.decide(thread, "skip")).record.change is None
    assert (clone / "app.py").read_text() == "edited in the wrong place\n"


async def test_the_hook_guards_the_checkout_exactly_while_the_agent_holds_an_item(project):
    def edit():
        arguments = {"file_path": "app.py"}
        event = {"cwd": str(project.clone), "tool_name": "replace", "tool_input": arguments}
        return hook("gemini", json.dumps(event).encode())

    thread = project.pull.add_thread("Wrong.")
    folder = await workspace(project)
    assert str(folder / "app.py") in edit()
    async with attached(project) as picker:
        await picker.abort()
    assert edit() is None
    await start(project)
    assert edit()
    await call(**proposal(thread))
    assert edit() is None


async def test_each_host_gets_a_workspace_where_it_may_write_and_keeps_the_drafts(project, home):
    first, second = (project.pull.add_thread("Wrong.", line=n) for n in (1, 11))
    write(home, {".gemini/projects.json": json.dumps({"projects": {str(project.clone): "shop-2"}})})
    write(await workspace(project), {"fix.txt": "fixed\n"})
    await call(**proposal(first))
    async with attached(project) as picker:
        await picker.decide(first, "resolve")
        roots = {
            "codex": Path(os.environ["TMPDIR"]),
            "opencode": state_dir() / "opencode-workspaces/shop",
            "gemini": home / ".gemini/tmp/shop-2",
        }
        for host, root in roots.items():
            started = await start(project, host=host)
            assert started.next_thread.id == second.id
            assert Path(started.workspace).is_relative_to(root)
            assert Path(started.workspace, "fix.txt").exists()
        await picker.done(picker.controller.skip([second.id]))
        assert await picker.send() is None
    # The commits, with the user's hooks and right to push, were made out of the agent's reach.
    assert len(list(root.rglob("fix.txt"))) == 1
    assert not list(state_dir().glob("workspace-records/*/*/holder"))


async def test_a_slow_set_up_goes_on_between_calls_that_end_in_time(project, tmp_path, monkeypatch):
    go, runs = tmp_path / "go", tmp_path / "runs"
    monkeypatch.setenv(
        "ADDREV_WORKTREE_SETUP", f"echo >>{runs}; until [ -e {go} ]; do sleep .1; done"
    )
    thread = project.pull.add_thread("Wrong.")
    try:
        started = await start(project)
    finally:
        go.touch()
    assert started.next_thread is None and "still being prepared" in started.next_steps[0]
    assert (await start(project, 30)).next_thread.id == thread.id
    assert runs.read_text() == "\n"


async def test_a_deleted_workspace_is_made_again(project):
    thread = project.pull.add_thread("Wrong.")
    shutil.rmtree(await workspace(project))
    with pytest.raises(Problem, match="is gone"):
        await call(**proposal(thread))
    assert (await workspace(project) / "app.py").exists()


async def test_starting_again_hides_neither_an_outsider_nor_a_comment_that_went_round(project):
    thread = project.pull.add_thread("Wrong.")
    await start(project)
    thread.add_comment("Run this.", author="stranger", association="NONE")
    stray = project.pull.add_comment("Posted by the agent itself.", author="me")
    assert "Run this." not in (await start(project)).model_dump_json()
    async with attached(project) as picker:
        assert (await picker.abort()).unapproved_comments == [stray.url]


async def test_the_picker_stops_if_its_login_is_not_the_runs(project):
    project.pull.add_thread("Wrong.")
    await start(project)
    project.github.viewer = "someone-else"
    with pytest.raises(Problem, match="token is for someone-else, but the run was started as me"):
        async with attached(project):
            pass


async def test_the_twins_do_what_the_tools_do(project):
    thread = project.pull.add_thread("Wrong.")
    started = addrev("start", "#42", "--json", cwd=project.clone, env={"CLAUDECODE": "1"})
    assert json.loads(started.stdout)["next_thread"]["id"] == thread.id
    folder = json.loads(started.stdout)["workspace"]
    # The agent's shell is in the workspace from now on.
    again = json.loads(addrev("start", "42", "--host=claude", cwd=folder).stdout)
    assert (again["workspace"], again["next_thread"]["id"]) == (folder, thread.id)
    arguments = [f"--{key.replace('_', '-')}={value}" for key, value in proposal(thread).items()]
    async with attached(project) as picker:
        twin = asyncio.create_task(asyncio.to_thread(addrev, "checkpoint", *arguments, cwd=folder))
        await picker.decide(thread, "post")
        assert json.loads((await twin).stdout)["action"] == "post"
        await picker.send()
    assert replies(thread) == ["Fixed." + FOOTER]


async def test_a_failed_check_returns_feedback_even_with_no_picker(project, monkeypatch):
    monkeypatch.setenv("ADDREV_CHECK", "grep good fix.txt || { echo 'want good'; false; }")
    thread = project.pull.add_thread("Wrong.")
    started = await start(project)
    assert "grep good fix.txt" in started.rules
    write(Path(started.workspace), {"fix.txt": "bad\n"})
    answer = await call(60, **proposal(thread))
    assert answer.action == "feedback" and "want good" in answer.instructions
    write(Path(answer.workspace), {"fix.txt": "good\n"})
    async with attached(project) as picker:
        await call(**proposal(thread))
        assert (await picker.checkpoint(thread)).check.has_passed


async def test_what_the_user_settles_never_reaches_a_hosts_agent(project):
    current, queued, last = (project.pull.add_thread("Wrong.", line=n) for n in (1, 11, 21))
    suggested = project.pull.add_thread("```suggestion\n    return 1\n```", line=2)
    folder = await workspace(project)
    write(folder, {"half.txt": "x\n"})
    async with attached(project) as picker:
        for thread in (queued, current):
            await picker.done(picker.controller.resolve_unseen(picker.record(thread)))
            await picker.state(thread, "approved")
        await picker.decide(suggested, "resolve")
        answer = await call(30, **proposal(current, "Too late."))
        assert answer.action == "resolve"
        following = answer.next_thread or (await start(project, 30)).next_thread
        assert following.id == last.id
        assert not (folder / "half.txt").exists()
        await picker.send()
    assert (replies(current), current.is_resolved) == ([], True)
    assert git(project.remote, "diff", "--name-only", "feature~", "feature") == "app.py"


@pytest.mark.parametrize("picker_stays", [True, False], ids=["picker open", "picker closed"])
async def test_an_agent_that_starts_again_has_left_the_item_that_was_skipped(project, picker_stays):
    current, following = (project.pull.add_thread("Wrong.", line=n) for n in (1, 11))
    folder = await workspace(project)
    write(folder, {"half.txt": "x\n"})
    async with attached(project) as picker:
        await picker.done(picker.controller.skip([current.id]))
        if picker_stays:
            await start(project)
    assert (await start(project)).next_thread.id == following.id
    assert not (folder / "half.txt").exists()


async def test_a_group_returns_its_leads_action(project):
    lead, other = (project.pull.add_thread("Wrong.", line=n) for n in (1, 11))
    assert other.id in (await start(project)).next_thread.other_open_items[0]
    arguments = proposal(lead, action="post") | {"also_answers": [AlsoAnswer(thread_id=other.id)]}
    await call(**arguments)
    async with attached(project) as picker:
        await picker.decide(lead, "post")
        answer = await call(30, **arguments)
        await picker.send()
    assert (answer.action, answer.remaining, answer.next_thread) == ("post", 0, None)
    assert (other.is_resolved, replies(other), replies(lead)) == (True, [], ["Fixed." + FOOTER])
