"""A host's run: the scripted agent calls the two tools, and a picker is attached."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from address_review_comments.errors import NothingToDo, Problem
from address_review_comments.run.propose.checkpoint_tool import checkpoint
from address_review_comments.run.propose.start_tool import start_workflow
from address_review_comments.run.propose.submission import AlsoAnswer, Submission
from tests.support.agent import ThreadWorker
from tests.support.runs import attached


class HostAgent(ThreadWorker):
    def __init__(self, script):
        super().__init__(script.path, None)
        self.checkout = script.project.clone

    def propose(self, arguments):
        others = [AlsoAnswer(**each) for each in arguments.pop("also_answers", [])]
        self.proposal = Submission(**arguments, also_answers=others)
        return True, ""

    async def start(self):
        started = await start_workflow(self.checkout, "42", False, self.name, 0)
        self._player.cwd = started.workspace and Path(started.workspace)
        return started

    async def work(self, started):
        """It follows `next_steps`, and after a refusal asks for its thread again."""
        while True:
            try:
                item, steps = started.next_thread, str(started.next_steps)
                if item and "is with the user" not in steps:
                    await self.prompt(f"Thread ID: {item.id}")
                    await checkpoint(self.proposal, 0)
                if item:
                    await checkpoint(Submission(item.id), 0.2)
            except Problem:
                pass
            await asyncio.sleep(0.05)
            started = await self.start()


@asynccontextmanager
async def hosted(script):
    agent = HostAgent(script)
    if (started := await agent.start()).repository is None:
        raise NothingToDo("Nothing to address.", "")
    async with attached(script.project) as run:
        working = asyncio.create_task(agent.work(started))
        yield run
        if working.done() and not run.session.live.is_ending:
            working.result()
        working.cancel()
