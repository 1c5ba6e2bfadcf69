"""Runs a shell command under the same watchdog as an agent, so that it too ends when we do."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from address_review_comments.agent.process import start_process


@dataclass(frozen=True)
class ShellResult:
    # None if it timed out.
    status: int | None
    # stdout and stderr together; of a long output, the head and the tail.
    output: str

    @property
    def passed(self) -> bool:
        return self.status == 0


async def run_shell(
    command: str, cwd: Path, env: Mapping[str, str], timeout: float | None = None
) -> ShellResult:
    """Run the command. All that it started ends at its exit, at the timeout, or on cancelling."""
    # An agent's stdout is for the protocol, and must stay open, so the output goes to stderr.
    argv = ["/bin/sh", "-c", '/bin/sh -c "$1" </dev/null >&2; exit $?', "sh", command]
    async with start_process(argv, cwd, env) as process:
        try:
            await asyncio.wait_for(process.receive(), timeout)
            status = process.status
        except TimeoutError:
            status = None
    return ShellResult(status, process.output)
