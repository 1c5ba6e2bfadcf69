"""A shell command that is watched as an agent is, so that it too ends when we do."""

from collections.abc import Mapping
from pathlib import Path

from address_review_comments.agent.process import start_process


async def run_shell(command: str, cwd: Path, env: Mapping[str, str]) -> str | None:
    """None if it succeeded; else how it ended, with the last of its output."""
    # An agent's stdout is for the protocol, and must stay open, so the output goes to stderr.
    argv = ["/bin/sh", "-c", '/bin/sh -c "$1" </dev/null >&2; exit $?', "sh", command]
    async with start_process(argv, cwd, env) as process:
        await process.receive()
    if process.ending == "exited with status 0":
        return None
    return ": ".join(filter(None, [process.ending, process.last_output.rstrip(".")]))
