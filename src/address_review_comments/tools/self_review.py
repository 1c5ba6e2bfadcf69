"""The tools that run a self-review, and fetch a saved one."""

import asyncio
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from address_review_comments.journal.self_reviews import Gate, SelfReview, load_self_review
from address_review_comments.self_review.options import MAX_EXPAND, SelfReviewOptions
from address_review_comments.tools.support import Folder, RepoPath, tool

# Presets only: a tool that took a command line would be a shell.
PresetName = Literal["claude", "codex", "opencode", "gemini", "pi"]


def register(server: MCPServer) -> None:
    @tool(server, title="Review a change", read_only=False, idempotent=False)
    async def review_run(
        folder: Folder,
        repo_path: RepoPath = None,
        staged: Annotated[bool, Field(description="Review what is staged.")] = False,
        from_ref: Annotated[
            str | None, Field(description="Review what to_ref has added since it left this.")
        ] = None,
        to_ref: Annotated[str | None, Field(description="Default: HEAD.")] = None,
        commit: Annotated[str | None, Field(description="Review this one commit.")] = None,
        gate: Annotated[
            Gate, Field(description="`passed` is false with a finding this severe or worse.")
        ] = SelfReviewOptions.gate,
        expand: Annotated[
            int, Field(ge=0, le=MAX_EXPAND, description="Lines of context around each change.")
        ] = SelfReviewOptions.expand,
        token_budget: Annotated[
            int, Field(ge=1, description="For one prompt. A larger change is sent in parts.")
        ] = SelfReviewOptions.token_budget,
        timeout: Annotated[float, Field(gt=0, description="Seconds.")] = SelfReviewOptions.timeout,
        agent: Annotated[
            PresetName | None, Field(description="Default: the agent that the user has set.")
        ] = None,
    ) -> SelfReview:
        """Have the user's agent review a change in a fresh conversation, in a private copy.

        Give one of staged, from_ref and commit, or none for the change that request_review would
        show. It can take minutes. The review is saved.
        """
        # The ACP library is slow to load, and most sessions never call this tool.
        from address_review_comments.self_review.run import run_self_review

        options = SelfReviewOptions(
            staged, from_ref, to_ref, commit, gate, expand, token_budget, timeout, agent
        )
        return await run_self_review(folder, options)

    @tool(server, title="Get a saved review", read_only=True)
    async def review_get(
        id: Annotated[str, Field(description="The id that review_run returned.")],
    ) -> SelfReview:
        """Fetch a saved self-review."""
        return await asyncio.to_thread(load_self_review, id)
