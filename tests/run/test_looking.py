"""What was read of GitHub does not stay on the summary once it is no longer true."""

import asyncio

from tests.publish.support import add_hook, approve
from tests.support.runs import running
from tests.support.script import fix


async def test_a_read_from_before_our_push_does_not_take_the_head_back(script, project):
    thread, gate = script.thread(fix()), project.clone.parent / "go"
    add_hook(project, "pre-push", f"touch {gate}.in; until [ -e {gate} ]; do sleep 0.02; done")
    async with running(script) as run:
        await approve(run, thread)
        run.controller.send(await run.outgoing())
        await run.until(gate.with_suffix(".in").exists)
        with run.session.context.locked("lines"):  # a read stops here, with the old head in hand
            run.controller.ask_to_merge()
            await asyncio.sleep(0.5)
            gate.touch()
            await run.until(lambda: run.record(thread).commit)
        await run.until(lambda: not run.view.is_sending)
        assert (run.view.send_news, run.record(thread).state) == (None, "resolved")
