"""What all tools share: finding the repository, errors, progress and paging."""

import asyncio
import functools
import inspect
import itertools
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlparse
from urllib.request import url2pathname

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.resolve import ListRoots, Resolve
from mcp.types import CallToolResult, ListRootsResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field

from address_review_comments.errors import as_problem
from address_review_comments.git.runner import Git
from address_review_comments.journal import waiting
from address_review_comments.tools.paging import HOST_PAGE_BYTES, Pages, ResultPage, as_text

# For clients other than hosts. A result is sent both structured and as text, so this makes 1 MiB.
_OTHER_PAGE_BYTES = 512 * 1024
_HOST_CLIENTS = re.compile(r"(claude|codex|opencode|gemini|pi)\b", re.IGNORECASE)
_PROGRESS_SECONDS = 5

ToolFunction = TypeVar("ToolFunction", bound=Callable[..., Awaitable[BaseModel]])
ToolContext = Context[Any, Any]
RepoPath = Annotated[
    str | None,
    Field(description="A folder in the repository. Default: the client's root or working folder."),
]
PageKey = Annotated[str | None, Field(description="Only as a result's `next_page` says.")]


class Server(MCPServer):
    # What `mcp --host` was given.
    host_name: str | None = None


def _roots(ctx: ToolContext, repo_path: str | None) -> ListRoots | ListRootsResult:
    offered = ctx.client_capabilities is not None and ctx.client_capabilities.roots is not None
    return ListRoots() if offered and not repo_path else ListRootsResult(roots=[])


def _folder(roots: Annotated[ListRootsResult, Resolve(_roots)], repo_path: str | None) -> Path:
    if repo_path:
        return Path(repo_path.strip()).expanduser().absolute()
    folders = [Path(url2pathname(urlparse(str(root.uri)).path)) for root in roots.roots]
    checkouts = (folder for folder in folders if Git(folder).ask("rev-parse", "--git-dir"))
    return next(checkouts, Path.cwd())


def _patience(ctx: ToolContext) -> float:
    """How many seconds this call may wait for the user."""
    has_progress = "progress_token" in (ctx.request_context.meta or {})
    return waiting.SECONDS_WITH_PROGRESS if has_progress else waiting.SECONDS_WITHOUT_PROGRESS


# Filled in by the server, and unseen by the model. `Folder` needs a `repo_path` parameter.
Folder = Annotated[Path, Resolve(_folder)]
Patience = Annotated[float, Resolve(_patience)]


def tool(
    server: MCPServer, *, title: str, read_only: bool, idempotent: bool = True
) -> Callable[[ToolFunction], ToolFunction]:
    """Offer an async function as a tool, under its own name and with its docstring."""

    def offer(handler: ToolFunction) -> ToolFunction:
        pages = Pages()

        @functools.wraps(handler)
        async def call(
            progress_context: ToolContext, page: str | None = None, **arguments: object
        ) -> BaseModel:
            heartbeat = asyncio.create_task(_report_progress(progress_context, title))
            try:
                if page:
                    return _as_result(pages.get(page))
                result = await handler(**arguments)
                return _whole_or_paged(result, pages, _is_host(server, progress_context))
            except Exception as error:
                raise ToolError(str(as_problem(error))) from None
            finally:
                heartbeat.cancel()

        _declare_own_parameters(call)
        server.add_tool(
            call,
            title=title,
            description=inspect.getdoc(handler),
            annotations=ToolAnnotations(
                read_only_hint=read_only, destructive_hint=False, idempotent_hint=idempotent
            ),
            # Claude Code otherwise hides the tool behind its tool search.
            meta={"anthropic/alwaysLoad": True},
        )
        return handler

    return offer


def _declare_own_parameters(call: Callable[..., object]) -> None:
    """The server reads signatures, so `call` must show the handler's parameters and its own."""
    signature = inspect.signature(call)
    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    own = [
        keyword("progress_context", annotation=ToolContext),
        keyword("page", annotation=PageKey, default=None),
    ]
    call.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[*signature.parameters.values(), *own]
    )
    call.__annotations__ = call.__annotations__ | {each.name: each.annotation for each in own}


async def _report_progress(ctx: ToolContext, title: str) -> None:
    for beat in itertools.count():
        await ctx.report_progress(beat * _PROGRESS_SECONDS, None, title)
        await asyncio.sleep(_PROGRESS_SECONDS)


def _is_host(server: MCPServer, ctx: ToolContext) -> bool:
    client = ctx.session.client_params
    is_named = isinstance(server, Server) and server.host_name
    return bool(is_named or (client and _HOST_CLIENTS.match(client.client_info.name)))


def _whole_or_paged(result: BaseModel, pages: Pages, is_host: bool) -> BaseModel:
    """The result, or its first page. Hosts get small pages, because they cut long results."""
    limit = HOST_PAGE_BYTES if is_host else _OTHER_PAGE_BYTES
    if len(result.model_dump_json(indent=2 if is_host else None).encode()) <= limit:
        return result
    return _as_result(pages.first(result.model_dump(mode="json"), limit))


def _as_result(page: ResultPage) -> CallToolResult:
    text = TextContent(type="text", text=as_text(page))
    return CallToolResult(content=[text], structured_content=page)
