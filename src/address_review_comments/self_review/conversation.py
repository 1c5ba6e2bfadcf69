"""Asking the agent, on a throwaway copy, until its answer can be used."""

import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path

from address_review_comments.agent.events import AgentEvent, OnEvent, PermissionAsked
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.agent.session import Agent, open_agent
from address_review_comments.errors import Problem
from address_review_comments.git.ranges import Range
from address_review_comments.git.runner import Git
from address_review_comments.guard.standalone import guarded_environment
from address_review_comments.journal.self_reviews import AgentFinding
from address_review_comments.self_review.copy import make_copy, outside_the_checkout
from address_review_comments.self_review.findings import UnreadableAnswer, misplaced, read_findings


@dataclass(frozen=True)
class AgentFindings:
    agent: str
    findings: list[AgentFinding]
    unplaced: list[AgentFinding]


async def consult(
    git: Git, change: Range, text: str, command: AgentCommand, on_event: OnEvent
) -> AgentFindings:
    def refuse_or_report(event: AgentEvent) -> None:
        # The copy is no sandbox, and nobody is there to ask.
        if isinstance(event, PermissionAsked):
            event.refuse("Nobody is there to allow it. Review by reading the files.")
        else:
            on_event(event)

    with (
        tempfile.TemporaryDirectory(prefix="addrev-review-", ignore_cleanup_errors=True) as temp,
        guarded_environment(git, None) as guarded,
    ):
        copy = Path(temp).resolve() / git.root.name
        await asyncio.to_thread(make_copy, git, change, copy)
        env = outside_the_checkout(git, guarded)
        async with open_agent(command, cwd=copy, env=env, on_event=refuse_or_report) as agent:
            return await _converse(agent, text, git, change.new, copy)


async def _converse(agent: Agent, text: str, git: Git, tree: str, copy: Path) -> AgentFindings:
    """The agent gets one chance to correct its form, and one to correct its places."""
    findings = await _ask(agent, text, copy)
    wrong = await asyncio.to_thread(misplaced, git, tree, findings)
    placed = [finding for finding in findings if finding not in wrong]
    if not wrong:
        return AgentFindings(agent.name, placed, [])
    listed = "\n".join(f"- {why}: {finding.model_dump_json()}" for finding, why in wrong.items())
    corrected = await _ask(
        agent,
        f"These findings are not at a line of the working folder:\n{listed}\n\n"
        "Answer with the same JSON form, holding only these findings, each at its right place.",
        copy,
    )
    corrected = [finding for finding in corrected if finding not in placed]
    # A finding that cannot be placed is still a finding: it must not vanish into a pass.
    if len(corrected) < len(wrong):
        reasons = {finding.reason for finding in corrected}
        corrected += [finding for finding in wrong if finding.reason not in reasons]
    wrong = await asyncio.to_thread(misplaced, git, tree, corrected)
    placed += [finding for finding in corrected if finding not in wrong]
    return AgentFindings(agent.name, placed, list(wrong))


async def _ask(
    agent: Agent, text: str, copy: Path, *, may_retry: bool = True
) -> list[AgentFinding]:
    turn = await agent.prompt(text)
    if turn.stop_reason != "end_turn":
        raise Problem(
            f"The agent {agent.name} stopped before it finished the review ({turn.stop_reason}).",
            "Try again, or review a smaller change.",
        )
    try:
        return read_findings(turn.text, copy)
    except UnreadableAnswer as fault:
        if may_retry:
            again = f"Your answer cannot be used: {fault}. Give the JSON object as asked, alone."
            return await _ask(agent, again, copy, may_retry=False)
        words = " ".join(turn.text.split())[-200:]
        raise Problem(
            f"The agent {agent.name} gave no usable review: {fault}; it ended with {words!r}.",
            "Try again, or use another agent.",
        ) from None
