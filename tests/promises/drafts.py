"""Runs whose drafts are ready at the start, for tests about what comes after the decision."""

from contextlib import asynccontextmanager

from address_review_comments.journal.records import Proposal
from tests.support.runs import FOOTER, QUICK, running

REPLY = "Fixed." + FOOTER


@asynccontextmanager
async def drafted(script, pace=QUICK, follow_up=None, **flags):
    """An agent would take longer than all the rest of such a test."""
    proposal = Proposal(
        analysis="So it is.",
        reply="Fixed.",
        recommended_action="resolve",
        commit_message="Fix it",
        follow_up=follow_up,
    )
    async with running(script, pace, **{"jobs": 1, **flags}) as run:
        for record in run.board.ledger.records:
            if record.proposal is None:
                run.board.update(
                    record.id, lambda now: now.but(proposal=proposal, agent="scripted-agent")
                )
        yield run


async def comes_back(run, thread):
    """The reason that its checkpoint gives."""
    return (await run.checkpoint(thread)).record.note


async def held(run):
    return (await run.until(lambda: run.board.hold)).reason
