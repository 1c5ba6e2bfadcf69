"""One self-review, from the change to the saved result."""

import asyncio
import secrets
import time
from contextlib import suppress
from pathlib import Path

from address_review_comments.agent.events import OnEvent
from address_review_comments.agent.presets import AgentCommand, choose_agent
from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.git import ranges
from address_review_comments.git.ranges import Range
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import tree_of
from address_review_comments.github.finding import find_repository
from address_review_comments.journal import reviewed_code
from address_review_comments.journal.review_bases import first_touch
from address_review_comments.journal.self_reviews import (
    FINDING_SEVERITIES,
    AgentFinding,
    Gate,
    SelfReview,
    Stats,
    save_self_review,
)
from address_review_comments.self_review.conversation import consult
from address_review_comments.self_review.options import SelfReviewOptions
from address_review_comments.self_review.prompt import Prompts, write_prompts
from address_review_comments.settings import load_settings
from address_review_comments.workspace.pool import remove_idle


async def run_self_review(
    folder: Path, options: SelfReviewOptions, on_event: OnEvent = lambda event: None
) -> SelfReview:
    started = time.monotonic()
    git = await asyncio.to_thread(Git.find, folder)
    try:
        async with asyncio.timeout(options.timeout):
            change = await asyncio.to_thread(find_change, git, options)
            prompts = await asyncio.to_thread(
                write_prompts, git, change, expand=options.expand, token_budget=options.token_budget
            )
            command = _choose_agent(git, options)
            answer = await consult(git, change, prompts.parts, command, on_event)
    except TimeoutError:
        raise Problem(
            f"The review timed out after {options.timeout:g} seconds.",
            "Raise --timeout, or review a smaller change.",
        ) from None
    every = answer.findings + answer.unplaced
    review = SelfReview(
        id=secrets.token_hex(5),
        findings=sorted(answer.findings, key=_worst_first),
        unplaced_findings=sorted(answer.unplaced, key=_worst_first),
        stats=_stats(options, prompts, every, time.monotonic() - started),
        gate=options.gate,
        passed=not any(_fails(finding, options.gate) for finding in every),
        agent=answer.agent,
        checkout=str(git.root),
        change=change.description,
        old_tree=tree_of(git, change.old),
        new_tree=tree_of(git, change.new),
    )
    if change.new == review.new_tree:  # a tree, so no commit holds it
        await asyncio.to_thread(reviewed_code.keep, git, review.old_tree, review.new_tree)
    await asyncio.to_thread(save_self_review, review)
    await asyncio.to_thread(remove_idle)
    return review


def find_change(git: Git, options: SelfReviewOptions) -> Range:
    """The change that the options name, or else the one that `review` would show."""
    start, end = options.from_ref, options.to_ref
    named = [options.staged, start is not None, options.commit is not None]
    if sum(named) > 1 or (end is not None and start is None):
        raise UsageProblem(
            "A self-review is of one change.",
            "Give at most one of --staged, --from A --to B and --commit C.",
        )
    if options.staged:
        change, hint = ranges.staged_changes(git), "Stage a change with `git add`."
    elif options.commit is not None:
        change, hint = ranges.one_commit(git, options.commit), "Name another commit."
    else:
        written = "" if start is None else f"{start.strip()}...{(end or 'HEAD').strip()}"
        change = ranges.read_range(git, written, first_touch(git.root))
        hint = "Name a change; --from is the older end."
        if not written:
            change = change._replace(description=f"the changes {change.description}")
    if ranges.is_empty(git, change.old, change.new):
        raise Problem(f"There is nothing to review in {change.description}.", hint)
    return change


def _choose_agent(git: Git, options: SelfReviewOptions) -> AgentCommand:
    flags = {"agent": options.agent, "agent_args": list(options.agent_args) or None}
    settings = load_settings(git.root, flags)
    with suppress(Problem):  # a local review needs no repository on GitHub
        settings = load_settings(git.root, flags, find_repository(git, settings.repo))
    return choose_agent(settings.agent, settings.agent_args)


def _fails(finding: AgentFinding, gate: Gate) -> bool:
    rank = FINDING_SEVERITIES.index
    return gate != "none" and rank(finding.severity) >= rank(gate)


def _worst_first(finding: AgentFinding) -> tuple[int, str, int]:
    return -FINDING_SEVERITIES.index(finding.severity), finding.file, finding.line


def _stats(
    options: SelfReviewOptions, prompts: Prompts, findings: list[AgentFinding], seconds: float
) -> Stats:
    severities = [finding.severity for finding in findings]
    return Stats(
        files_changed=len(prompts.files),
        lines_added=sum(file.added for file in prompts.files),
        lines_removed=sum(file.removed for file in prompts.files),
        context_lines_asked=options.expand,
        context_lines_sent=prompts.context,
        parts=len(prompts.parts),
        estimated_tokens=prompts.tokens,
        left_out=prompts.left_out,
        by_severity={severity: severities.count(severity) for severity in FINDING_SEVERITIES},
        seconds=round(seconds, 1),
    )
