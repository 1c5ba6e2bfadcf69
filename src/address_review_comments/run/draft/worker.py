"""One standalone agent in one workspace. It is started when needed, and anew when dead or full."""

import asyncio
import importlib
import uuid
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from address_review_comments.agent.events import OnEvent, UsageReported
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.agent.process import start_agent
from address_review_comments.errors import Problem
from address_review_comments.guard.standalone import guarded_environment
from address_review_comments.paths import STATE_DIR_VARIABLE, state_dir
from address_review_comments.program import WORKER_SERVER, WORKER_VARIABLE, own_command
from address_review_comments.run.fetch.artifacts import top_folder
from address_review_comments.workspace.workspace import Workspace

if TYPE_CHECKING:
    from address_review_comments.agent.session import Agent

# When OpenCode is new or upgraded, two that start at once both build its database, and one fails.
_OPENCODE_START = asyncio.Lock()


class Worker:
    def __init__(
        self, command: AgentCommand, workspace: Workspace, checkout: Path, token: SecretStr
    ) -> None:
        self.id = uuid.uuid4().hex
        self.command = command
        self.workspace = workspace
        self._checkout = checkout
        self.on_event: OnEvent = lambda event: None
        self.server_argv = own_command("mcp")
        self._token = token
        self._exits = AsyncExitStack()
        self._start: asyncio.Task[Agent] | None = None
        self._earlier = UsageReported()

    @property
    def usage(self) -> UsageReported:
        """The present conversation's context, and the cost of all this worker's conversations."""
        now = running.usage if (running := self._running()) else UsageReported()
        costs = [each.cost for each in (self._earlier, now) if each.cost is not None]
        currency = now.currency or self._earlier.currency
        return replace(now, cost=sum(costs) if costs else None, currency=currency)

    async def agent(self) -> "Agent":
        """Ask once for each item, and see `Agent.is_fresh`: the conversation may be a new one."""
        # A new process, because not every agent lets go of an old session and its tool server.
        if (running := self._running()) and (running.is_nearly_full or not running.is_alive):
            await self.close()
        start = self._start = self._start or asyncio.create_task(self._open())
        await asyncio.wait([start])
        if start.cancelled() or start.exception():
            await self.close()
        if start.cancelled():
            raise Problem("You interrupted the agent as it started.", "Retry to start it again.")
        return start.result()

    async def interrupt(self) -> None:
        if running := self._running():
            await running.interrupt()
        elif self._start:
            self._start.cancel()

    async def close(self) -> None:
        self._earlier = self.usage
        start, self._start = self._start, None
        if start:
            start.cancel()
            await asyncio.gather(start, return_exceptions=True)
        await self._exits.aclose()

    def _running(self) -> "Agent | None":
        start = self._start
        is_up = start and start.done() and not start.cancelled() and not start.exception()
        return start.result() if start and is_up else None

    async def _open(self) -> "Agent":
        async with _OPENCODE_START if self.command.name == "opencode" else nullcontext():
            return await self._launch()

    async def _launch(self) -> "Agent":
        binding = {WORKER_VARIABLE: self.id, STATE_DIR_VARIABLE: str(state_dir())}
        env = self._exits.enter_context(
            guarded_environment(self.workspace.git, None, [self._token.get_secret_value()])
        )
        cwd, artifacts = self.workspace.path, top_folder()
        command = self.command.for_folders(cwd, self._checkout, artifacts)
        command = command.for_server(self.server_argv, binding)
        env = self.workspace.environment(env) | binding
        process = await self._exits.enter_async_context(start_agent(command, cwd, env))
        # The ACP library takes most of a second to load, which neither agent nor screen waits for.
        await asyncio.to_thread(importlib.import_module, "address_review_comments.agent.session")
        from address_review_comments.agent.session import START_SECONDS, Agent, ToolServer

        server = ToolServer(WORKER_SERVER, self.server_argv, binding)
        agent = Agent(command, process, server, lambda event: self.on_event(event), artifacts)
        self._exits.push_async_callback(agent.close)
        await agent.start(cwd, START_SECONDS)
        return agent
