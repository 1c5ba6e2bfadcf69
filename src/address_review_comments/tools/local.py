"""The tools for local changes: the user's review, the agent's review, and a new branch."""

import asyncio
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from address_review_comments.git.branches import OpenedBranch, start_branch
from address_review_comments.git.runner import Git
from address_review_comments.journal import local_reviews
from address_review_comments.journal.self_reviews import Gate, SelfReview, load_self_review
from address_review_comments.local_review.answer import ReviewAnswer
from address_review_comments.local_review.request import present, wait_for_verdict
from address_review_comments.local_review.rounds import open_review
from address_review_comments.self_review.options import MAX_EXPAND, SelfReviewOptions
from address_review_comments.tools.support import Folder, Patience, RepoPath, tool

Changes = Annotated[str, Field(description="What you changed and why, in a few lines of Markdown.")]
Paths = Annotated[
    list[str] | None,
    Field(
        description="Repositories, each PATH or PATH@BASE; BASE is a revision or a range A..B. "
        "Default: this repository, and what changed in it since you started."
    ),
]
LookAt = Annotated[
    list[str] | None,
    Field(description='Where the user should look first, each as "FILE:LINE why".'),
]
Answers = Annotated[
    dict[str, str] | None,
    Field(description='In a later round, your answer to each comment by its number: {"1": "…"}.'),
]
Worktrees = Annotated[bool, Field(description="Add every worktree of each repository.")]
ReviewId = Annotated[
    str | None, Field(description="Only to go on waiting, after the verdict `waiting`.")
]
# Presets only: a tool that took a command line would be a shell.
PresetName = Literal["claude", "codex", "opencode", "gemini", "pi"]


def register(server: MCPServer) -> None:
    @tool(server, title="Wait for the user's review", read_only=True, idempotent=False)
    async def request_review(
        folder: Folder,
        patience: Patience,
        summary: Changes = "",
        paths: Paths = None,
        look_at: LookAt = None,
        answers: Answers = None,
        worktrees: Worktrees = False,
        review_id: ReviewId = None,
        repo_path: RepoPath = None,
    ) -> ReviewAnswer:
        """Have the user review your local changes like a pull request, before anything is pushed.

        Uncommitted and untracked files count, and nothing is changed. Waits for the verdict, and
        returns it with the user's comments, each beside its code. Follow `next_steps`.
        """
        if review_id:
            review = await asyncio.to_thread(local_reviews.load, review_id)
        else:
            review = await asyncio.to_thread(
                open_review,
                folder,
                paths or (),
                worktrees=worktrees,
                summary=summary,
                look_at=look_at or (),
                answers=answers,
            )
            await asyncio.to_thread(present, review)
        return await wait_for_verdict(review, patience, is_first_call=not review_id)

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

    @tool(server, title="Open a branch", read_only=False, idempotent=False)
    async def open_branch(
        folder: Folder,
        branch_name: Annotated[str, Field(description="A name that is not taken.")],
        repo_path: RepoPath = None,
        base_ref: Annotated[
            str | None, Field(description="Where it starts. Default: the default branch.")
        ] = None,
    ) -> OpenedBranch:
        """Create a branch and switch to it. The tree must be clean. Nothing is fetched."""
        git = await asyncio.to_thread(Git.find, folder)
        return await asyncio.to_thread(start_branch, git, branch_name, base_ref)
