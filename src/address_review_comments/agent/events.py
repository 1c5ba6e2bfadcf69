"""What an agent does during a turn. All text here is the agent's, and is not yet safe to show."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

ToolStatus = Literal["pending", "in_progress", "completed", "failed"]


@dataclass(frozen=True)
class Said:
    """The next piece of a message."""

    text: str


@dataclass(frozen=True)
class Thought:
    """The next piece of the agent's reasoning."""

    text: str


@dataclass(frozen=True)
class ToolCalled:
    """All that is known of a call; it replaces an earlier event with the same id."""

    id: str
    title: str
    status: ToolStatus
    # ACP's kinds: read, edit, delete, move, search, execute, think, fetch, switch_mode, other.
    kind: str


@dataclass(frozen=True)
class PermissionOption:
    id: str
    label: str
    kind: Literal["allow_once", "allow_always", "reject_once", "reject_always"]


@dataclass(frozen=True)
class PermissionAsked:
    title: str
    # The command, the edit's diff, or the tool's arguments.
    detail: str
    # Set when the agent wants to run a shell command.
    command: str | None
    options: list[PermissionOption]
    # Takes an option's id, or None to refuse. Cancelled when the turn or the agent ends first.
    answer: asyncio.Future[str | None]


AgentEvent = Said | Thought | ToolCalled | PermissionAsked
OnEvent = Callable[[AgentEvent], object]
