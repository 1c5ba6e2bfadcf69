"""Our side of ACP: turns what the agent sends into events."""

import asyncio
from collections.abc import Callable
from typing import Any

from acp import schema

from address_review_comments.agent.events import (
    OnEvent,
    PermissionAsked,
    PermissionOption,
    Refusal,
    Said,
    Thought,
    ToolCalled,
    UsageReported,
)
from address_review_comments.agent.tool_calls import CallReport, ToolCall


class Listener:
    """The ACP library calls this with the agent's updates and requests for permission."""

    def __init__(self, on_event: OnEvent, needs_no_question: Callable[[ToolCall], bool]) -> None:
        self._on_event = on_event
        self._needs_no_question = needs_no_question
        self._calls: dict[str, ToolCall] = {}
        self._said: list[str] = []
        self._questions: set[asyncio.Future[str | Refusal | None]] = set()
        self._takes_questions = False
        self.usage = UsageReported()
        self.login: str | None = None
        # How many tools the agent has called in the whole conversation.
        self.call_count = 0
        # What was refused and why, until the agent shows that it has gone on.
        self.refusals: list[str] = []

    @property
    def said(self) -> str:
        return "".join(self._said)

    @property
    def running_commands(self) -> list[ToolCall]:
        return [call for call in self._calls.values() if call.is_running_command]

    def begin_turn(self) -> None:
        self._calls = {call.id: call for call in self.running_commands}
        self._said.clear()
        self.refusals.clear()
        self._takes_questions = True

    def withdraw_questions(self) -> None:
        """Cancel the open permission requests, and any more until the next turn."""
        self._takes_questions = False
        for answer in self._questions:
            answer.cancel()

    def report_stray_line(self, line: str) -> None:
        title = f"Ignored output that is not ACP: {line}"
        self._on_event(ToolCalled("stray output", title, "failed", "other"))

    def report_ended(self, call: ToolCall) -> None:
        call.status = "failed"
        call.output += "\nIt was still running when the agent's turn was over, so it was ended."
        self._on_event(call.as_event())

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._said.append(text)
                self.refusals.clear()
                self._on_event(Said(text))
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._on_event(Thought(text))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._on_event(self._merged(update).as_event())
            case schema.UsageUpdate(used=used, size=size, cost=cost):
                # Claude gives the cost only with a turn's last report.
                was = self.usage
                price = (cost.amount, cost.currency) if cost else (was.cost, was.currency)
                self.usage = UsageReported(used, size or None, *price)
                self._on_event(self.usage)

    async def ext_notification(self, method: str, params: dict[str, Any]) -> None:
        match method, params:  # from the adapters of Claude and Codex
            case "auth/status_update", {"authStatus": {"kind": kind, "label": str(label)}}:
                self.login = "" if kind == "none" else label

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        offered = [PermissionOption(each.option_id, each.name, each.kind) for each in options]
        chosen = await self._choose(self._merged(tool_call), offered)
        return schema.RequestPermissionResponse(
            outcome=schema.DeniedOutcome(outcome="cancelled")
            if chosen is None
            else schema.AllowedOutcome(outcome="selected", option_id=chosen)
        )

    def _merged(self, report: CallReport) -> ToolCall:
        if report.tool_call_id not in self._calls:
            self.call_count += 1
            self.refusals.clear()
        call = self._calls.setdefault(report.tool_call_id, ToolCall(report.tool_call_id))
        call.merge(report)
        return call

    async def _choose(self, call: ToolCall, options: list[PermissionOption]) -> str | None:
        if not self._takes_questions:
            return None
        # Never choose "always", which the agent would write to the user's settings.
        if self._needs_no_question(call) and (once := _first(options, "allow_once")):
            return once
        answer: asyncio.Future[str | Refusal | None] = asyncio.Future()
        self._questions.add(answer)
        try:
            title = call.as_event().title
            self._on_event(PermissionAsked(title, call.detail, call.command, options, answer))
            await asyncio.wait([answer])
        finally:
            self._questions.remove(answer)
            answer.cancel()
        if answer.cancelled():
            return None
        chosen = answer.result()
        if any(each.id == chosen and each.kind.startswith("allow") for each in options):
            return str(chosen)
        call.status = "failed"
        refusal = chosen if isinstance(chosen, Refusal) else Refusal()
        self.refusals.append(f"{call.command or title}\n{refusal.reason}")
        # To some agents "cancelled" ends the turn, where a refusal lets them try another way.
        return chosen if isinstance(chosen, str) else _first(options, "reject_once")


def _first(options: list[PermissionOption], kind: str) -> str | None:
    return next((option.id for option in options if option.kind == kind), None)
