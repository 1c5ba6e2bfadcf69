"""The scripted agent in a thread, for tests about what surrounds it. It saves two processes."""

import asyncio
import uuid
from types import SimpleNamespace

from address_review_comments.agent.events import Said, Thought, ToolCalled, UsageReported
from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.journal.runs import run_with_item
from address_review_comments.journal.store import Store
from address_review_comments.run.propose.checkpoint_tool import hand_in
from address_review_comments.run.propose.submission import AlsoAnswer, Submission
from address_review_comments_mock.agent.rpc import RpcError
from address_review_comments_mock.agent.script import Script
from address_review_comments_mock.agent.server import play_prompt
from address_review_comments_mock.agent.steps import Player


class ThreadWorker:
    """Stands where a `Worker` and its `Agent` do. It cannot ask permission, hang or die."""

    name, has_tools, usage = "scripted-agent", True, UsageReported()

    def __init__(self, script_path, workspace):
        self.id, self.command = uuid.uuid4().hex, SimpleNamespace(name=self.name)
        self.workspace = workspace
        self.on_event, self.is_fresh = lambda event: None, True
        self._player = Player(self, Script(script_path))
        self._player.cwd, self._player.server = workspace and workspace.path, self
        self._loop, self._calls = asyncio.get_running_loop(), {}

    async def agent(self):
        if self.is_fresh:
            self._player.script.log("start", cwd=str(self._player.cwd))
        return self

    async def prompt(self, text):
        self.is_fresh = False
        self._player.cancelled.clear()
        playing = asyncio.ensure_future(in_thread(play_prompt, self._player, text))
        try:
            return SimpleNamespace(stop_reason=await asyncio.shield(playing))
        except RpcError as error:
            raise Problem(f"The agent failed: {error}.", "Retry.") from None
        finally:
            await self.interrupt()
            await asyncio.wait([playing])

    async def interrupt(self):
        self._player.cancelled.set()

    close = interrupt

    def propose(self, arguments):
        store = Store(run_with_item(self._player.thread_id).key)
        try:
            others = [AlsoAnswer(**each) for each in arguments.pop("also_answers", [])]
            return True, hand_in(
                store, Submission(**arguments, also_answers=others), self.id
            ).model_dump_json()
        except Problem as problem:
            return False, str(problem)

    def send(self, method, params):
        update = params["update"]
        if kind := {"agent_message_chunk": Said, "agent_thought_chunk": Thought}.get(
            update["sessionUpdate"]
        ):
            event = kind(update["content"]["text"])
        else:
            call = self._calls.setdefault(update["toolCallId"], {})
            call |= update
            command = call["title"] if call["kind"] == "execute" else None
            output = "".join(each["content"]["text"] for each in call.get("content", []))
            event = ToolCalled(
                *map(call.get, ("toolCallId", "title", "status", "kind")), command, output
            )
        self._loop.call_soon_threadsafe(lambda: self.on_event(event))
