"""One agent process with one conversation. Importing this loads `acp`, which is slow."""

import asyncio
import itertools
import logging
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from pydantic import ValidationError

from address_review_comments.agent.events import OnEvent, UsageReported
from address_review_comments.agent.listener import Listener
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.agent.process import AgentProcess, start_agent
from address_review_comments.agent.tool_calls import ToolCall
from address_review_comments.errors import Problem
from address_review_comments.program import NAME

START_SECONDS = 90.0
INTERRUPT_SECONDS = 5.0
# How long a program that opens with other text has to begin speaking ACP.
_BANNER_SECONDS = 20.0
_AUTHENTICATION_REQUIRED = -32000
_SOUNDS_LIKE_LOGIN = re.compile(r"authenticat|api.?key|log ?in\b|unauthori[sz]ed", re.IGNORECASE)
_MOST_PROMPTS_AFTER_REFUSALS = 10
_AFTER_REFUSAL = """\
Your turn ended because this was refused:

<refused>
{}
</refused>

Do not ask for it again. Go on with the same task without it."""
# A conversation counts as full at this share of its context. The rest is room for one more item.
_FULL_SHARE = 0.7
# For an agent that reports no usage: the smallest common context, and a guess at what fills it.
_ASSUMED_CONTEXT_TOKENS = 128_000
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_TOOL_CALL = 1000

# The library logs a traceback for each message that it does not know, onto our screen.
logging.getLogger("acp").addHandler(logging.NullHandler())
logging.getLogger("acp").propagate = False


@dataclass(frozen=True)
class ToolServer:
    """A stdio MCP server for the agent to start. Its checkpoint tool needs no permission."""

    name: str
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TurnResult:
    # end_turn, cancelled (by `interrupt`), refusal, max_tokens or max_turn_requests.
    stop_reason: str
    # All that the agent said.
    text: str


class Agent:
    def __init__(
        self,
        command: AgentCommand,
        process: AgentProcess,
        tool_server: ToolServer | None,
        on_event: OnEvent,
        readable: Path | None = None,
    ) -> None:
        """A conversation over `process`. The agent may read the folder `readable` unasked."""
        self.name = command.label
        self.has_tools = tool_server is not None
        # True until the conversation's first prompt.
        self.is_fresh = True
        self._command = command
        self._process = process
        self._tool_server = tool_server
        self._readable = readable
        self._listener = Listener(on_event, self._needs_no_question)
        # We offer neither files nor terminals, so the rest of `Client` is never called.
        self._connection = acp.connect_to_agent(cast(acp.Client, self._listener), process)
        self._session_id = ""
        self._turn: asyncio.Task[TurnResult] | None = None
        self._interruption: asyncio.Task[None] | None = None
        self._is_interrupted = False
        self._characters = 0

    @property
    def is_alive(self) -> bool:
        return self._process.ending is None

    @property
    def login(self) -> str | None:
        """What the agent has said of its login: empty if it has none, None if it has not said."""
        return self._listener.login

    @property
    def usage(self) -> UsageReported:
        return self._listener.usage

    @property
    def is_nearly_full(self) -> bool:
        guess = (
            self._characters / _CHARACTERS_PER_TOKEN
            + self._listener.call_count * _TOKENS_PER_TOOL_CALL
        )
        size = self.usage.context_size or _ASSUMED_CONTEXT_TOKENS
        return (self.usage.context_used or guess) >= size * _FULL_SHARE

    async def prompt(self, text: str) -> TurnResult:
        """One turn, resumed if a refused permission ends it. Cancelling this call interrupts it."""
        await self.interrupt()
        self.is_fresh = self._is_interrupted = False
        self._listener.begin_turn()
        self._turn = asyncio.create_task(self._work(text))
        # A turn that was given up may still fail, and asyncio would print that.
        self._turn.add_done_callback(lambda turn: turn.cancelled() or turn.exception())
        try:
            await asyncio.wait([self._turn])
        except asyncio.CancelledError:
            self._interruption = asyncio.create_task(self.interrupt())
            raise
        return self._turn.result()

    async def interrupt(self, patience: float = INTERRUPT_SECONDS) -> None:
        """Stop the turn and wait for its end. If the agent goes on, end it: `prompt` raises."""
        turn = self._turn
        if turn is None or turn.done():
            return
        self._is_interrupted = True
        await asyncio.sleep(0)  # lets a prompt that was given this instant go out first
        with suppress(ConnectionError):
            await self._connection.cancel(self._session_id)
        self._listener.withdraw_questions()
        await asyncio.wait([turn], timeout=patience)
        if not turn.done():
            await self._process.stop("did not stop when interrupted, so it was ended")

    async def start(self, cwd: Path, seconds: float) -> None:
        try:
            with self._explained():
                hello = await self._initialize(seconds)
                await asyncio.wait_for(self._new_session(cwd, hello), seconds)
        except TimeoutError:
            raise Problem(
                f"The agent {self.name} did not answer in ACP at start-up{self._last_words()}.",
                self._hint(),
            ) from None
        self._process.on_stray_line = self._listener.report_stray_line

    async def close(self) -> None:
        try:
            await self.interrupt(patience=1)
        finally:
            await self._connection.close()

    async def _work(self, text: str) -> TurnResult:
        turn = await self._take_turn(text)
        for attempt in itertools.count():
            if self._is_interrupted or not self._listener.refusals:
                break
            if attempt == _MOST_PROMPTS_AFTER_REFUSALS:
                raise Problem(
                    f"The agent {self.name} keeps asking for what is refused.",
                    "Try again, and allow it or tell the agent another way.",
                )
            again = _AFTER_REFUSAL.format("\n\n".join(self._listener.refusals))
            self._listener.begin_turn()
            turn = await self._take_turn(again)
        # A command that runs on could edit files after the proposal. ACP cannot end it alone.
        if running := self._listener.running_commands:
            await self._process.stop("left a command running after its turn, so it was ended")
            for call in running:
                self._listener.report_ended(call)
        await self._process.end_detached()
        is_own_cancel = turn.stop_reason == "cancelled" and not self._is_interrupted
        return TurnResult("end_turn", turn.text) if is_own_cancel else turn

    async def _take_turn(self, text: str) -> TurnResult:
        # JSON cannot carry the bytes of a file that were not UTF-8.
        block = schema.TextContentBlock(type="text", text=text.encode(errors="replace").decode())
        try:
            with self._explained():
                response = await self._connection.prompt(self._session_id, [block])
        finally:
            self._listener.withdraw_questions()
        self._characters += len(text) + len(self._listener.said)
        return TurnResult(response.stop_reason, self._listener.said)

    async def _initialize(self, seconds: float) -> schema.InitializeResponse:
        soon = asyncio.get_running_loop().time() + min(seconds, _BANNER_SECONDS)

        def hurry(line: str) -> None:
            if not limit.expired():
                limit.reschedule(soon)

        async with asyncio.timeout(seconds) as limit:
            self._process.on_stray_line = hurry
            try:
                hello = await self._connection.initialize(
                    acp.PROTOCOL_VERSION,
                    client_info=schema.Implementation(name=NAME, version=version(NAME)),
                )
            finally:
                self._process.on_stray_line = lambda line: None
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise Problem(
                f"The agent {self.name} speaks ACP version {hello.protocol_version}, "
                f"and this release speaks version {acp.PROTOCOL_VERSION}.",
                "Upgrade the older of the two.",
            )
        own_name = hello.agent_info.name.strip() if hello.agent_info else ""
        self.name = self._command.name or own_name or self.name
        # pi's adapter accepts MCP servers and never starts them.
        if self._command.name == "pi" or own_name == "pi-acp":
            self.has_tools = False
        return hello

    async def _new_session(self, cwd: Path, hello: schema.InitializeResponse) -> None:
        offers = hello.agent_capabilities and hello.agent_capabilities.session_capabilities
        takes_folders = offers and offers.additional_directories is not None
        servers: list[Any] = []
        if server := self._tool_server:
            env = [schema.EnvVariable(name=name, value=value) for name, value in server.env.items()]
            program, *arguments = server.argv
            servers = [
                schema.McpServerStdio(name=server.name, command=program, args=arguments, env=env)
            ]
        session = await self._connection.new_session(
            str(cwd),
            additional_directories=[str(self._readable)]
            if self._readable and takes_folders
            else None,
            mcp_servers=servers,
            # Codex would begin the turn without a server that is still starting.
            mcpStartupAwaitTimeoutMs=60_000,
            **self._command.session_meta,
        )
        self._session_id = session.session_id
        if self._command.name == "opencode":
            self._listener.login = _opencode_login(session)

    def _needs_no_question(self, call: ToolCall) -> bool:
        if self._readable and call.only_reads_in(self._readable):
            return True
        # After `install`, the agent has the same tool from that server too.
        servers = (self._tool_server.name, NAME) if self._tool_server else ()
        return any(call.is_mcp_tool(server, "github_review_checkpoint") for server in servers)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except acp.RequestError as error:
            raise self._refusal(error) from None
        except ValidationError:
            raise Problem(
                f"The agent {self.name} gave an answer that is not valid ACP.", self._hint()
            ) from None
        except ConnectionError:
            self._process.stop("sent a message that is not valid ACP")
            ending = self._process.ending or "ended"
            raise Problem(
                f"The agent {self.name} {ending}{self._last_words()}.", self._hint()
            ) from None

    def _refusal(self, error: acp.RequestError) -> Problem:
        details = error.data.values() if isinstance(error.data, dict) else [error.data]
        parts = dict.fromkeys(part for part in (str(error), *details) if isinstance(part, str))
        said = " ".join(": ".join(parts).split())[:400].rstrip(".")
        login = self._command.login_advice
        if error.code == _AUTHENTICATION_REQUIRED:
            return Problem(
                f"The agent {self.name} is not logged in ({said}).", f"{login}, then try again."
            )
        # OpenCode reports a missing login as an internal error with no cause.
        may_be_login = self._command.name == "opencode" or _SOUNDS_LIKE_LOGIN.search(said)
        return Problem(
            f"The agent {self.name} failed: {said}.",
            f"{login} if you have not, then try again." if may_be_login else self._hint(),
        )

    def _last_words(self) -> str:
        words = " ".join(self._process.output.split())
        return f"; it last printed: {words[-600:].rstrip('.')}" if words else ""

    def _hint(self) -> str:
        if self._session_id or self._command.name:
            return "Try again; if it repeats, check that the agent works on its own."
        return "Check that the --agent command speaks the Agent Client Protocol on stdio."


def _opencode_login(session: schema.NewSessionResponse) -> str | None:
    """What the session says of the login: OpenCode offers only the models that it can use."""
    for option in session.config_options or []:
        if option.id == "model" and isinstance(option, schema.SessionConfigOptionSelect):
            offered = [getattr(each, "value", None) for each in option.options]
            return f"for {option.current_value}" if option.current_value in offered else ""
    return None


@asynccontextmanager
async def open_agent(
    command: AgentCommand,
    *,
    cwd: Path,
    env: Mapping[str, str],
    tool_server: ToolServer | None = None,
    on_event: OnEvent = lambda event: None,
    start_seconds: float = START_SECONDS,
) -> AsyncIterator[Agent]:
    """Start the agent in `cwd`. It inherits nothing beyond `env`. `on_event` must not block."""
    async with AsyncExitStack() as stack:
        process = await stack.enter_async_context(start_agent(command, cwd, env))
        agent = Agent(command, process, tool_server, on_event)
        stack.push_async_callback(agent.close)
        await agent.start(cwd.absolute(), start_seconds)
        yield agent
