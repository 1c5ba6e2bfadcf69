"""The two tools of a run."""

from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resolve import Resolve
from pydantic import Field

from address_review_comments.footer import UNNAMED_AGENT
from address_review_comments.run.propose.checkpoint_tool import checkpoint
from address_review_comments.run.propose.results import CheckpointResult, Started
from address_review_comments.run.propose.submission import AlsoAnswer, Submission
from address_review_comments.tools.support import Folder, Patience, RepoPath, ToolContext, tool

Text = str | None


def _client_name(ctx: ToolContext) -> str:
    client = ctx.session.client_params
    return (client and client.client_info.name) or UNNAMED_AGENT


def register_start(server: MCPServer, host: str | None) -> None:
    from address_review_comments.run.propose.start_tool import start_workflow

    @tool(server, title="Start addressing review comments", read_only=False)
    async def start_review_workflow(
        client: Annotated[str, Resolve(_client_name)],
        folder: Folder,
        seconds: Patience,
        pull_request: Annotated[
            str | int | None, Field(description="42, #42 or a URL. Default: the current branch's.")
        ] = None,
        author_comments: Annotated[
            bool, Field(description="Also take threads in which only the author has written.")
        ] = False,
        repo_path: RepoPath = None,
    ) -> Started:
        """Start or resume answering a pull request's review threads, under the user's supervision.

        Returns the rules, the first thread, and `workspace`: a private copy of the pull request's
        code, in which you edit and test. The user's checkout is left alone. Follow `next_steps`.
        """
        selector = None if pull_request is None else str(pull_request)
        return await start_workflow(folder, selector, author_comments, host or client, seconds)


def register_checkpoint(server: MCPServer) -> None:
    @tool(server, title="Propose a reply", read_only=False)
    async def github_review_checkpoint(
        seconds: Patience,
        thread_id: Annotated[str, Field(description="The id of the thread that you were given.")],
        analysis: Annotated[
            Text, Field(description="For the user: is the reviewer right, and what did you do?")
        ] = None,
        draft_reply: Annotated[
            Text, Field(description="The reply, with no footer. Empty posts nothing.")
        ] = None,
        recommended_action: Annotated[
            Literal["resolve", "post"] | None,
            Field(description="resolve: reply and resolve. post: reply, and leave it open."),
        ] = None,
        commit_message: Annotated[Text, Field(description="If you changed files.")] = None,
        follow_up_title: Annotated[
            Text, Field(description="To propose a follow-up issue in place of a fix.")
        ] = None,
        follow_up_body: Text = None,
        follow_up_labels: list[str] | None = None,
        also_answers: Annotated[
            list[AlsoAnswer] | None,
            Field(
                description="Other open items that this same change answers, or that you decline."
            ),
        ] = None,
        question_for_user: Annotated[
            Text, Field(description="Something that only the user knows. They answer as feedback.")
        ] = None,
        relies_on: Annotated[
            list[str] | None,
            Field(description="Ids of earlier, unsent drafts without which this one is wrong."),
        ] = None,
        pull_request_title: Annotated[Text, Field(description="To propose a new title.")] = None,
        pull_request_body: Annotated[
            Text, Field(description="To propose a new description, whole.")
        ] = None,
    ) -> CheckpointResult:
        """Propose a reply to the current review thread. It posts nothing: the user decides.

        Give `analysis`, `draft_reply` and `recommended_action`. If the answer is `waiting`, call
        again with `thread_id` alone. Follow `next_steps`.
        """
        follow_up = follow_up_title, follow_up_body, follow_up_labels or ()
        given = Submission(
            thread_id,
            analysis,
            draft_reply,
            recommended_action,
            commit_message,
            *follow_up,
            also_answers or (),
            question_for_user,
            relies_on or (),
            pull_request_title,
            pull_request_body,
        )
        return await checkpoint(given, seconds)
