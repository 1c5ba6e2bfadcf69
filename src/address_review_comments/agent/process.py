"""The agent's process: JSON lines in and out, and a process group that ends when we do."""

import asyncio
import json
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from address_review_comments.agent.output import BoundedOutput
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.errors import Problem
from address_review_comments.watchdog import Watchdog, signal_group

_EXITING_SECONDS = 2
_GRACE_SECONDS = 2
_LINE_LIMIT_BYTES = 64 * 2**20
# A stray log line does no harm; this many in a row is not an agent that speaks ACP.
_STRAY_LINE_LIMIT = 200


class AgentProcess(asyncio.SubprocessProtocol):
    """A running agent. asyncio hands it the output, and the ACP library its messages."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self.on_stray_line: Callable[[str], object] = lambda line: None
        # Why the conversation is over, as in "The agent ___".
        self.ending: str | None = None
        self._messages: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._unfinished_line = bytearray()
        self._stray_lines = 0
        self._output = BoundedOutput()
        self._gone = asyncio.Event()
        self._stopping: asyncio.Task[None] | None = None

    @property
    def output(self) -> str:
        """What it printed outside the protocol."""
        return str(self._output)

    @property
    def status(self) -> int:
        """Its exit status once it has ended; negative for a signal."""
        return self._transport.get_returncode() or 0

    def stop(self, ending: str | None = None) -> asyncio.Future[None]:
        """End it, with every process that it has started. The result need not be awaited."""
        if self._stopping is None:
            self.ending = ending
            self._stopping = asyncio.create_task(self._end_group())
        return asyncio.shield(self._stopping)

    async def end_detached(self) -> None:
        """End what it has left in the background, such as `job &`, and would write on unseen."""
        await asyncio.to_thread(self._watchdog.end_detached, self._transport.get_pid())

    async def send(self, message: dict[str, Any]) -> None:
        if self._stopping is None:
            self._stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        return await self._messages.get()

    async def close(self) -> None:
        await self.stop("was closed")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        self._watchdog.watch(transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._output.add(data)
        elif self.ending is None:
            self._unfinished_line += data
            if b"\n" in data:
                *lines, self._unfinished_line = self._unfinished_line.split(b"\n")
                for line in lines:
                    self._take_line(bytes(line))
            if len(self._unfinished_line) > _LINE_LIMIT_BYTES:
                self.stop("printed a line of more than 64 MiB")

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._take_line(bytes(self._unfinished_line))
            # Usually it is exiting, and a signal now would hide its own exit status.
            asyncio.get_running_loop().call_later(_EXITING_SECONDS, self.stop, "closed its output")

    def process_exited(self) -> None:
        self.stop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._gone.set()

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        pipe = self._transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        return pipe

    def _take_line(self, line: bytes) -> None:
        if self.ending is not None or not line.strip():
            return
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
            if isinstance(message, dict) and "jsonrpc" in message:
                self._stray_lines = 0
                self._messages.put_nowait(message)
                return
        self._output.add(line + b"\n")
        self._stray_lines += 1
        if self._stray_lines == 1:
            self.on_stray_line(line[:200].decode(errors="replace").strip())
        elif self._stray_lines > _STRAY_LINE_LIMIT:
            self.stop("kept printing text that is not ACP")

    async def _end_group(self) -> None:
        try:
            # Frozen, it cannot exit before the watchdog has found its descendants and sent SIGTERM.
            signal_group(self._transport.get_pid(), signal.SIGSTOP)
            self._stdin.close()
            self._watchdog.close()
            await self._wait_until_gone(_GRACE_SECONDS)
        finally:
            signal_group(self._transport.get_pid(), signal.SIGKILL)
        await self.end_detached()
        # A child that left the group, and dropped its environment, can hold the pipes for ever.
        await self._wait_until_gone(0.5)
        status = self.status
        self.ending = self.ending or (
            f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        )
        self._messages.put_nowait(None)
        self._watchdog.dismiss()

    async def _wait_until_gone(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._gone.wait(), seconds)


@asynccontextmanager
async def start_process(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str]
) -> AsyncIterator[AgentProcess]:
    with closing(Watchdog()) as watchdog:
        env = {**env, watchdog.mark: "1"}
        # In a session of its own, it cannot draw on our terminal, and gets no Ctrl-C from it.
        try:
            transport, process = await asyncio.get_running_loop().subprocess_exec(
                lambda: AgentProcess(watchdog), *argv, cwd=cwd, env=env, start_new_session=True
            )
        except BaseException:
            watchdog.dismiss()
            raise
        with closing(transport):
            try:
                yield process
            finally:
                await process.close()


@asynccontextmanager
async def start_agent(
    command: AgentCommand, cwd: Path, env: Mapping[str, str]
) -> AsyncIterator[AgentProcess]:
    async with AsyncExitStack() as stack:
        try:
            starting = start_process(command.argv, cwd, {**env, **command.env})
            process = await stack.enter_async_context(starting)
        except OSError as error:
            raise Problem(
                f"The agent {command.label} cannot be started: {error}.",
                "Check that its command runs in your shell.",
            ) from None
        yield process
