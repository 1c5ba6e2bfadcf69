"""Starts an agent as a run does, and sees whether it could work. The model gets no prompt."""

import re
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from pydantic import SecretStr

from address_review_comments.agent.presets import AgentCommand
from address_review_comments.doctor.diagnosis import Diagnosis
from address_review_comments.git.runner import Git
from address_review_comments.journal.waiting import wait_for
from address_review_comments.paths import state_dir
from address_review_comments.run.draft.worker import Worker
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe

# As long as Claude Code itself waits for a server.
_SERVER_SECONDS = 30
# Claude's adapter gives its own look at the login five seconds.
_LOGIN_SECONDS = 7
# These refuse to start without a login.
_ASK_AT_START = ("codex", "gemini", "pi")


async def try_agent(command: AgentCommand, folder: Path) -> AsyncIterator[Diagnosis]:
    """Check the agent's start, its login and our server. Raises Problem if it does not start."""
    head = Git(folder).commit_id("HEAD")
    # Outside a repository the workspace stays empty, or it could mirror the whole home folder.
    git = Git(folder if head else state_dir() / "no-checkout")
    with (
        Pool(git).lease() as workspace,
        tempfile.NamedTemporaryFile(prefix="addrev-doctor-") as answers,
    ):
        # The agent must find the project's settings for it in the workspace, ignored ones too.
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
                await wait_for(lambda: agent.login, _LOGIN_SECONDS)
            yield _login(command, agent.login)
            if not agent.has_tools:
                detail = "not used: this agent proposes with the `checkpoint` command"
                yield Diagnosis(name="our server", status="ok", detail=detail)
                return
            copy = Path(answers.name)
            answer = await wait_for(
                lambda: re.search(b"jsonrpc", copy.read_bytes()), _SERVER_SECONDS
            )
            yield _server(command, has_asked=answer is not None)
        finally:
            await worker.close()


def _login(command: AgentCommand, login: str | None) -> Diagnosis:
    if login == "":
        hint = f"{command.login_advice}."
        return Diagnosis(name="login", status="problem", detail="It is not logged in.", hint=hint)
    if login or command.name in _ASK_AT_START:
        detail = f"logged in ({login})" if login else "logged in"
    else:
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
