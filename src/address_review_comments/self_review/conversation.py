"""Asking the agent about each part of a change, until its answer can be used."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from address_review_comments.agent.events import AgentEvent, OnEvent, PermissionAsked
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.agent.session import Agent, open_agent
from address_review_comments.errors import Problem
from address_review_comments.git.ranges import Range, as_commit
from address_review_comments.git.runner import Git
from address_review_comments.guard.standalone import guarded_environment
from address_review_comments.journal.self_reviews import AgentFinding
from address_review_comments.paths import state_dir
from address_review_comments.self_review.findings import UnreadableAnswer, misplaced, read_findings
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe

# The agent only reads, and the change may be anyone's, so it gets none of the ignored files.
_RECIPE = Recipe(branch="under-review", with_ignored=False)


@dataclass(frozen=True)
class AgentAnswer:
    agent: str
    findings: list[AgentFinding]
    unplaced: list[AgentFinding]


async def consult(
    git: Git, change: Range, parts: list[str], command: AgentCommand, on_event: OnEvent
) -> AgentAnswer:
    """Have the agent review each part in a new conversation, since one would not hold them all."""

    def refuse_or_report(event: AgentEvent) -> None:
        # A workspace is no sandbox, and nobody is there to ask.
        if isinstance(event, PermissionAsked):
            event.refuse("Nobody is there to allow it. Review by reading the files.")
        else:
            on_event(event)

    commit = await asyncio.to_thread(lambda: as_commit(git, change.new, as_commit(git, change.old)))
    answers = []
    # A pool of its own: in the runs' pool, this recipe would empty a workspace of its dependencies.
    pool = Pool(git, state_dir() / "review-workspaces")
    with pool.lease() as workspace, guarded_environment(git, None) as guarded:
        for part in parts:
            await workspace.prepare(_RECIPE, commit)
            folder, env = workspace.path, workspace.environment(guarded)
            async with open_agent(command, cwd=folder, env=env, on_event=refuse_or_report) as agent:
                answers.append(await _converse(agent, part, git, change.new, folder))
    return AgentAnswer(
        answers[0].agent,
        list(dict.fromkeys(finding for answer in answers for finding in answer.findings)),
        list(dict.fromkeys(finding for answer in answers for finding in answer.unplaced)),
    )


async def _converse(agent: Agent, text: str, git: Git, tree: str, folder: Path) -> AgentAnswer:
    """Get one part's findings. The agent may correct its JSON once, and its places once."""
    findings = await _ask(agent, text, folder)
    wrong = await asyncio.to_thread(misplaced, git, tree, findings)
    placed = [finding for finding in findings if finding not in wrong]
    if not wrong:
        return AgentAnswer(agent.name, placed, [])
    listed = "\n".join(f"- {why}: {finding.model_dump_json()}" for finding, why in wrong.items())
    corrected = await _ask(
        agent,
        f"These findings are not at a line of the working folder:\n{listed}\n\n"
        "Answer with the same JSON form, holding only these findings, each at its right place.",
        folder,
    )
    corrected = [finding for finding in corrected if finding not in placed]
    # A finding that cannot be placed is still a finding: it must not vanish into a pass.
    if len(corrected) < len(wrong):
        reasons = {finding.reason for finding in corrected}
        corrected += [finding for finding in wrong if finding.reason not in reasons]
    wrong = await asyncio.to_thread(misplaced, git, tree, corrected)
    placed += [finding for finding in corrected if finding not in wrong]
    return AgentAnswer(agent.name, placed, list(wrong))


async def _ask(
    agent: Agent, text: str, folder: Path, *, may_retry: bool = True
) -> list[AgentFinding]:
    turn = await agent.prompt(text)
    if turn.stop_reason != "end_turn":
        raise Problem(
            f"The agent {agent.name} stopped before it finished the review ({turn.stop_reason}).",
            "Try again, or review a smaller change.",
        )
    try:
        return read_findings(turn.text, folder)
    except UnreadableAnswer as fault:
        if may_retry:
            again = f"Your answer cannot be used: {fault}. Give the JSON object as asked, alone."
            return await _ask(agent, again, folder, may_retry=False)
        words = " ".join(turn.text.split())[-200:]
        raise Problem(
            f"The agent {agent.name} gave no usable review: {fault}; it ended with {words!r}.",
            "Try again, or use another agent.",
        ) from None
