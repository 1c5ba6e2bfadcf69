import asyncio
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from address_review_comments.agent.events import PermissionAsked, Said, Thought, ToolCalled
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.agent.session import ToolServer, TurnResult, open_agent
from address_review_comments.errors import Problem
from tests.support.basics import eventually, require, wait_until

ECHO_SERVER = """
import json, os, sys
for request in map(json.loads, sys.stdin):
    given = request.get("params", {}).get("arguments", {})
    text = f"{os.environ['DESK']} {given.get('thread_id')} {given.get('draft_reply')}"
    if "id" in request:
        result = {"content": [{"text": text}]}
        print(json.dumps({"id": request["id"], "result": result}), flush=True)
"""
IDLE_SERVER = ToolServer("desk", ["sleep", "600"])
OWN_TOOL = "mcp__desk__github_review_checkpoint"
BACKGROUND_CHILD = {"run": "sleep 600 >/dev/null 2>&1 & echo $! > child"}


class Scripted:
    def __init__(self, folder):
        self.folder = folder
        self.events = []
        self.argv = (sys.executable, "-m", "address_review_comments_mock.agent", "script.json")

    def write(self, *turns, **script):
        script = {"threads": {"*": turns}, "log": "log", **script}
        (self.folder / "script.json").write_text(json.dumps(script))

    def open(self, *turns, preset=None, script=None, **options):
        self.write(*turns, **(script or {}))
        options = {"env": dict(os.environ), "on_event": self.events.append, **options}
        return open_agent(AgentCommand(preset, self.argv), cwd=self.folder, **options)

    def logged(self, event):
        lines = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [line for line in lines if line["event"] == event]

    async def question(self):
        found = await eventually(lambda: [e for e in self.events if isinstance(e, PermissionAsked)])
        return found[0]

    async def hanging(self):
        await eventually(lambda: any(getattr(e, "title", "") == "Hang" for e in self.events))

    def pids(self):
        return [self.logged("start")[0]["pid"], int((self.folder / "child").read_text())]


@pytest.fixture
def scripted(tmp_path):
    return Scripted(tmp_path)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    stat = Path(f"/proc/{pid}/stat")
    try:
        return " Z " not in stat.read_text()
    except OSError:
        return not Path("/proc/self").exists()


async def test_a_turn_arrives_as_events_with_tool_calls_merged(scripted):
    turn = [{"think": "Hm."}, {"say": "On "}, {"write": "a/b.txt", "text": "x"}, {"say": "it."}]
    async with scripted.open(turn, [{"stop": "refusal"}]) as agent:
        assert await agent.prompt("Go \udcff") == TurnResult("end_turn", "On it.")
        assert await agent.prompt("Again") == TurnResult("refusal", "")
        assert agent.name == "scripted-agent"
    assert scripted.events == [
        Thought("Hm."),
        Said("On "),
        ToolCalled("call-1", "Write a/b.txt", "in_progress", "edit"),
        ToolCalled("call-1", "Write a/b.txt", "completed", "edit"),
        Said("it."),
    ]
    assert (scripted.folder / "a/b.txt").read_text() == "x"
    assert not agent.is_alive


async def test_the_agent_starts_our_tool_server_and_calls_it(scripted):
    server = ToolServer("desk", [sys.executable, "-c", ECHO_SERVER], {"DESK": "seven"})
    turn = [{"propose": {"draft_reply": "Now {instructions}"}}]
    async with scripted.open(turn, tool_server=server) as agent:
        assert agent.has_tools
        await agent.prompt("Thread ID: T1\n<instructions>\nshorter\n</instructions>")
        await agent.prompt("Thread ID: T2")
    assert [line["text"] for line in scripted.logged("result")] == [
        "seven T1 Now shorter",
        "seven T2 Now ",
    ]


@pytest.mark.parametrize(("preset", "name"), [("pi", "pi"), (None, "pi-acp")])
async def test_pi_is_known_to_have_no_tools(scripted, preset, name):
    script = {"name": "pi-acp"}
    async with scripted.open(preset=preset, script=script, tool_server=IDLE_SERVER) as agent:
        assert (agent.name, agent.has_tools) == (name, False)


async def test_the_agent_gets_only_the_given_environment_and_no_terminal(scripted, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "secret")
    async with scripted.open(env={"ONLY": "this"}):
        [start] = scripted.logged("start")
        assert os.getsid(start["pid"]) == start["pid"]
    assert start["env"]["ONLY"] == "this"
    assert not {"GH_TOKEN", "HOME", "PATH"} & start["env"].keys()


async def test_a_restarted_agent_goes_on_with_the_script(scripted):
    turns = [{"say": "one"}], [{"say": "two"}]
    said = []
    for thread in ("A", "A", "B", "A"):
        async with scripted.open(*turns, script={"state": "state"}) as agent:
            said.append((await agent.prompt(f"Thread ID: {thread}")).text)
    assert said == ["one", "two", "one", "two"]


@pytest.mark.parametrize(("answer", "sent"), [("allow", "allow"), (None, "reject")])
async def test_the_user_answers_a_permission_request(scripted, answer, sent):
    async with scripted.open([{"ask": "make test", "then": [{"say": "ran"}]}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        question = await scripted.question()
        assert (question.command, question.detail) == ("make test", "make test")
        question.answer.set_result(answer)
        assert (await turn).text == ("ran" if answer else "")
    assert scripted.logged("permission")[0]["option"] == sent


@pytest.mark.parametrize("ending", ["cancelled", "end_turn"])
async def test_a_turn_that_a_refusal_ends_goes_on_with_the_reason(scripted, ending):
    turn, script = [{"ask": "make", "else": [{"stop": ending}]}], {"refused": [{"say": "Done."}]}
    async with scripted.open(turn, script=script) as agent:
        answer = asyncio.create_task(agent.prompt("Go"))
        (await scripted.question()).refuse("Nobody is there.")
        assert await answer == TurnResult("end_turn", "Done.")
    [again] = scripted.logged("refused")
    assert "make\nNobody is there." in again["text"]


async def test_an_agent_that_goes_on_after_a_refusal_is_not_prompted_again(scripted):
    async with scripted.open([{"ask": "make"}, {"say": "Then without."}]) as agent:
        answer = asyncio.create_task(agent.prompt("Go"))
        (await scripted.question()).answer.set_result("reject")
        assert await answer == TurnResult("end_turn", "Then without.")
    assert not scripted.logged("refused")


async def test_an_agent_that_keeps_asking_is_given_up(scripted):
    turn = [{"ask": "make", "else": [{"stop": "cancelled"}]}]
    options = {"script": {"refused": turn}, "on_event": lambda event: event.refuse("No.")}
    async with scripted.open(turn, **options) as agent:
        with pytest.raises(Problem, match="keeps asking for what is refused"):
            await agent.prompt("Go")


async def test_a_command_that_outlasts_the_turn_is_ended_with_the_agent(scripted):
    require(shutil.which("ps"), "ps is not installed")
    turn = [{"run": "echo 2 failed; exit 1"}, {"leave_running": "sleep 600"}, {"say": "Done."}]
    async with scripted.open(turn) as agent:
        assert await agent.prompt("Go") == TurnResult("end_turn", "Done.")
        assert not agent.is_alive
        await eventually(lambda: not is_running(scripted.logged("left")[0]["child"]))
    calls = {event.command: event for event in scripted.events if isinstance(event, ToolCalled)}
    assert [call.status for call in calls.values()] == ["failed", "failed"]
    assert calls["echo 2 failed; exit 1"].output == "2 failed"
    assert "still running" in calls["sleep 600"].output


async def test_a_request_to_edit_shows_the_diff(scripted):
    diff = {"type": "diff", "path": "a.py", "oldText": "a\nb\n", "newText": "a\nc\n"}
    async with scripted.open([{"ask": {"kind": "edit", "content": [diff]}}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        question = await scripted.question()
        question.answer.set_result(None)
        await turn
    assert question.command is None
    assert question.detail == "--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n a\n-b\n+c"


async def test_only_our_own_tool_is_allowed_without_asking(scripted):
    tool = "github_review_checkpoint"

    def codex(server):
        arguments = {"server": server, "tool": tool}
        return {"kind": "execute", "rawInput": arguments, "_meta": {"is_mcp_tool_call": True}}

    def gemini(server):
        return {"_meta": {"gemini-cli": {"mcp": {"server_name": server, "tool_name": tool}}}}

    def claude(name):
        return {"title": f"desk: {tool}", "_meta": {"claudeCode": {"toolName": name}}}

    ours = [{"title": OWN_TOOL}, {"title": f"desk_{tool}"}, codex("desk"), gemini("desk")]
    ours += [{"title": f"mcp__address-review-comments__{tool}"}, claude(OWN_TOOL)]
    others = [
        OWN_TOOL,
        f"rm -r build # {OWN_TOOL}",
        {"kind": "edit", "title": OWN_TOOL},
        {"title": f"{OWN_TOOL}_and_more"},
        {"kind": "execute", "rawInput": {"server": "desk", "tool": tool, "command": "make"}},
        codex("other"),
        claude("Bash"),
        {**gemini("other"), "title": OWN_TOOL},
    ]

    def refuse(event):
        event.answer.set_result(None)

    turn = [{"ask": call} for call in ours + others]
    async with scripted.open(turn, tool_server=IDLE_SERVER, on_event=refuse) as agent:
        await agent.prompt("Go")
    chosen = [line["option"] for line in scripted.logged("permission")]
    assert chosen == ["allow"] * len(ours) + ["reject"] * len(others)


async def test_interrupting_withdraws_the_question_and_keeps_the_agent(scripted):
    async with scripted.open([{"ask": "make"}, {"pause": 600}], [{"say": "Back."}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        question = await scripted.question()
        await agent.interrupt(patience=60)
        assert (await turn).stop_reason == "cancelled"
        assert question.answer.cancelled()
        assert await agent.prompt("Go on") == TurnResult("end_turn", "Back.")


async def test_a_cancelled_prompt_interrupts_the_turn(scripted):
    async with scripted.open([{"ask": "make"}, {"pause": 600}], [{"say": "Back."}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        question = await scripted.question()
        turn.cancel()
        await eventually(question.answer.cancelled)
        assert await agent.prompt("Go on") == TurnResult("end_turn", "Back.")


async def test_an_agent_that_ignores_the_interruption_is_ended(scripted):
    async with scripted.open([BACKGROUND_CHILD, {"hang": True}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        await scripted.hanging()
        await agent.interrupt(patience=0.05)
        with pytest.raises(Problem, match="did not stop when interrupted"):
            await turn
        assert not agent.is_alive
        assert not any(map(is_running, scripted.pids()))


async def test_a_death_is_explained_though_a_child_holds_the_pipes(scripted):
    turn = [{"stderr": "noise" * 20, "times": 30_000}, {"stderr": "out of memory"}, {"die": 7}]
    async with scripted.open(turn, tool_server=ToolServer("desk", ["sleep", "600"])) as agent:
        for _ in range(2):
            with pytest.raises(Problem, match=r"exited with status 7; .*out of memory\.") as raised:
                await agent.prompt("Go")
        assert len(raised.value.cause) < 800
        assert not agent.is_alive


async def test_a_death_withdraws_the_open_question(scripted):
    async with scripted.open([{"ask": "make"}]) as agent:
        turn = asyncio.create_task(agent.prompt("Go"))
        question = await scripted.question()
        os.kill(scripted.logged("start")[0]["pid"], 9)
        with pytest.raises(Problem, match="killed by signal 9"):
            await turn
        assert question.answer.cancelled()


async def test_stray_output_is_reported_and_never_printed(scripted, capfd, caplog):
    unknown = json.dumps({"jsonrpc": "2.0", "method": "auth/status_update", "params": {}})
    turn = [{"garbage": "\x1b[2Jloading"}, {"garbage": unknown}, {"stderr": "x"}, {"say": "Fine."}]
    async with scripted.open(turn) as agent:
        assert (await agent.prompt("Go")).text == "Fine."
    assert scripted.events[0].title == "Ignored output that is not ACP: \x1b[2Jloading"
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


async def test_a_flood_of_garbage_ends_the_agent(scripted):
    async with scripted.open([{"garbage": "spam", "times": 5000}, {"pause": 600}]) as agent:
        with pytest.raises(Problem, match=r"kept printing text that is not ACP.*spam"):
            await agent.prompt("Go")


@pytest.mark.parametrize(
    ("argv", "seconds", "cause"),
    [
        (("sleep", "600"), 0.1, "sleep did not answer in ACP at start-up"),
        (("sh", "-c", "echo no such flag >&2; exit 2"), 60, "status 2; it last printed: no such"),
        (("sh", "-c", "printf usage"), 60, "status 0; it last printed: usage"),
        (("yes",), 60, "kept printing text that is not ACP"),
        (("cat",), 60, "failed: Method not found"),
        (("/dev/null",), 60, "cannot be started"),
    ],
)
async def test_a_program_that_is_no_agent_is_explained(tmp_path, argv, seconds, cause):
    command = AgentCommand(None, argv)
    with pytest.raises(Problem, match=cause):
        async with open_agent(command, cwd=tmp_path, env=os.environ, start_seconds=seconds):
            pass


async def test_a_missing_login_at_start_gets_the_command(scripted):
    script = {"start": [{"fail": "Authentication required", "code": -32000}]}
    with pytest.raises(Problem, match=r"codex is not logged in.*`codex-acp cli login`"):
        async with scripted.open(preset="codex", script=script):
            pass


async def test_opencodes_nameless_failure_suggests_the_login(scripted):
    async with scripted.open([{"fail": "OpenCode service failure"}], preset="opencode") as agent:
        with pytest.raises(Problem, match=r"service failure.*`opencode auth login`"):
            await agent.prompt("Go")
        assert agent.is_alive


async def test_closing_ends_the_agents_children_too(scripted):
    async with scripted.open([BACKGROUND_CHILD, {"say": "Started."}, {"pause": 600}]) as agent:
        turn = asyncio.ensure_future(agent.prompt("Go"))
        await eventually(lambda: any(getattr(e, "text", "") == "Started." for e in scripted.events))
        assert all(map(is_running, scripted.pids()))
    await asyncio.gather(turn, return_exceptions=True)
    await eventually(lambda: not any(map(is_running, scripted.pids())))


async def test_a_job_left_in_the_background_ends_with_its_turn(scripted):
    require(shutil.which("ps"), "ps is not installed")
    async with scripted.open([BACKGROUND_CHILD], [{"say": "Still here."}]) as agent:
        await agent.prompt("Go")
        await eventually(lambda: not is_running(scripted.pids()[1]))
        assert (await agent.prompt("Again")).text == "Still here."


def test_killing_us_ends_an_agent_that_ignores_everything_and_its_detached_command(scripted):
    require(shutil.which("ps"), "ps is not installed")
    detach = (
        "import subprocess as s; child = s.Popen(['sleep', '600'], start_new_session=True); "
        "print(child.pid, flush=True); child.wait()"
    )
    command = f"{shlex.join([sys.executable, '-c', detach])} > child 2>&1 &"
    scripted.write([{"run": f"{command} until test -s child; do :; done"}, {"hang": True}])
    program = f"""
import asyncio, os, pathlib
from address_review_comments.agent.session import AgentCommand, open_agent
def die(event):
    if event.title == "Hang":
        os.kill(os.getpid(), 9)
async def main():
    command = AgentCommand(None, {scripted.argv!r})
    async with open_agent(command, cwd=pathlib.Path(), env=os.environ, on_event=die) as agent:
        await agent.prompt("Go")
asyncio.run(main())
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=scripted.folder).returncode == -9
    wait_until(lambda: not any(map(is_running, scripted.pids())))


async def test_several_agents_work_at_once(scripted):
    async def draft(number):
        async with scripted.open(turn) as agent:
            return (await agent.prompt(f"Thread ID: T{number}")).text

    meet = [{"wait_for": f"T{number}"} for number in range(3)]
    turn = [{"write": "{thread_id}", "text": ""}, *meet, {"say": "{thread_id}"}]
    assert await asyncio.gather(*map(draft, range(3))) == ["T0", "T1", "T2"]
