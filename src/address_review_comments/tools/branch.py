import asyncio
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from address_review_comments.git.branches import OpenedBranch, start_branch
from address_review_comments.git.runner import Git
from address_review_comments.tools.support import Folder, RepoPath, tool


def register(server: MCPServer) -> None:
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
