"""Starts an agent as a run does, and sees whether it could work. The model gets no prompt."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from address_review_comments.agent.presets import AgentCommand
from address_review_comments.doctor.diagnosis import Diagnosis
from address_review_comments.git.runner import Git
from address_review_comments.paths import state_dir
from address_review_comments.run.draft.worker import Worker
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe

# As long as Claude Code itself waits for a server.
_SERVER_SECONDS = 30
# Claude's adapter gives its own look at the login five seconds.
_LOGIN_SECONDS = 7
_ASK_AT_START = ("codex", "gemini", "pi")


async def try_agent(command: AgentCommand, folder: Path) -> AsyncIterator[Diagnosis]:
    """Raises Problem if the agent does not start, or refuses to for want of a login."""
    head = Git(folder).commit_id("HEAD")
    # A workspace stands in for all that is in its checkout, which a home folder must not be.
    git = Git(folder if head else state_dir() / "no-checkout")
    with (
        Pool(git).lease() as workspace,
        tempfile.NamedTemporaryFile(prefix="addrev-doctor-") as answers,
    ):
        # The project's own settings for the agent, ignored or not, count only once they are there.
        if head:
            await workspace.prepare(Recipe(git.branch() or "main"), head)
        worker = Worker(command, workspace, folder, SecretStr(""))
        # The copy of what our server answers shows that the agent has spoken to it.
        worker.server_argv = ["/bin/sh", "-c", '"$@" | tee "$0"', answers.name, *worker.server_argv]
        try:
            agent = await worker.agent()
            yield Diagnosis(
                name="agent", status="ok", detail=f"{agent.name} started in {workspace.path}"
            )
            if command.name == "claude":
                await _wait_for(lambda: agent.login is not None, _LOGIN_SECONDS)
            yield _login(command, agent.login)
            if not agent.has_tools:
                detail = "not used: this agent proposes with the `checkpoint` command"
                yield Diagnosis(name="our server", status="ok", detail=detail)
                return
            has_asked = await _wait_for(
                lambda: b"jsonrpc" in Path(answers.name).read_bytes(), _SERVER_SECONDS
            )
            yield _server(command, has_asked)
        finally:
            await worker.close()


def _login(command: AgentCommand, login: str | None) -> Diagnosis:
    if login == "":
        hint = f"{command.login_advice}."
        return Diagnosis(name="login", status="problem", detail="It is not logged in.", hint=hint)
    if login or command.name in _ASK_AT_START:
        return Diagnosis(
            name="login", status="ok", detail=f"logged in ({login})" if login else "logged in"
        )
    detail = "none was asked for at the start; a prompt may still need one"
    return Diagnosis(name="login", status="ok", detail=detail)


def _server(command: AgentCommand, has_asked: bool) -> Diagnosis:
    if has_asked:
        return Diagnosis(name="our server", status="ok", detail="started, and it answers")
    return Diagnosis(
        name="our server",
        status="problem" if command.name else "warning",
        detail=f"The agent did not start it within {_SERVER_SECONDS} seconds.",
        hint="Run `gemini` here once, and trust the folder."
        if command.name == "gemini"
        else "Check that its settings allow MCP servers. Without ours, it proposes in its shell.",
    )


async def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.1)
    return condition()
