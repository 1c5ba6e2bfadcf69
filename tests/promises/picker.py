"""A headless run in a process of its own, so that a test can kill it for real."""

import asyncio
import faulthandler
import multiprocessing
import os
import signal
import time
import traceback
from types import SimpleNamespace

from address_review_comments.errors import NothingToDo
from tests.support.basics import PATIENCE_SECONDS
from tests.support.host import hosted
from tests.support.runs import running

# Forked from a server that has loaded the product, a process is ready in milliseconds.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["pytest", __name__])


class Died(Exception):
    pass


class Picker:
    """`started_at` is None if there was nothing to address."""

    def __init__(self, script, **flags):
        project = SimpleNamespace(
            clone=script.project.clone, github=SimpleNamespace(token=script.project.github.token)
        )
        script = SimpleNamespace(project=project, path=script.path)
        self._pipe, theirs = _PROCESSES.Pipe()
        self.process = _PROCESSES.Process(
            target=_main, args=(theirs, {**os.environ}, script, flags), daemon=True
        )
        self.process.start()
        theirs.close()
        self.started_at = self._answer()

    def call(self, function, *arguments):
        """Awaits `function(driver, *arguments)` in the run's process."""
        try:
            self._pipe.send((function, arguments))
        except ConnectionError:
            self.process.join()
            raise Died from None
        return self._answer()

    def kill(self):
        self.process.kill()
        self.process.join()

    def leave(self):
        self.call(abort)
        self._pipe.send(None)
        self.process.join(PATIENCE_SECONDS)
        assert self.process.exitcode == 0

    def _answer(self):
        if not self._pipe.poll(2 * PATIENCE_SECONDS):
            os.kill(self.process.pid, signal.SIGABRT)
            self.process.join()
            raise AssertionError("the run does not answer; stderr says where it was")
        try:
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            assert self.process.exitcode == -signal.SIGKILL, "the run has crashed"
            raise Died from None
        if isinstance(answer, AssertionError):
            raise answer
        return answer


async def look(run):
    """The records and the open checkpoints. There are none once nothing is left to decide."""
    await run.until(lambda: run.controller.commands.is_idle and _asks(run.view))
    return run.view.records.by_id, list(run.view.checkpoints.values())


def _asks(view):
    return view.checkpoints or view.summary


async def command(run, name, *arguments):
    """Calls the controller, and says whether the command was carried out."""
    done = getattr(run.controller, name)(*arguments)
    await run.until(lambda: run.controller.commands.is_idle)
    return done.result() if isinstance(done, asyncio.Future) else done


async def confirm_send(run, shown):
    """With the forced push's own confirmation, if it needs one."""
    run.controller.send(shown, may_force=shown.is_forced)


async def write_new_reply(run, item_id, text):
    return await run.done(run.controller.write_reply(item_id, text, "", is_new=True))


async def record(run, item_id):
    return run.record(item_id)


async def checkpoint(run, item_id):
    return await run.checkpoint(item_id)


async def outgoing(run):
    return await run.outgoing()


async def until_sent(run):
    """Until no Send is under way, and the timer of `--push-first` has nothing left to call for."""

    def is_over():
        timed = run.session._publisher._ready_for_timer()
        is_known = run.view.outgoing and run.session.is_settled and not run.view.is_sending
        return is_known and not (timed and timed.answers)

    await run.until(is_over)
    return run.view.send_news


async def until_held(run):
    await run.until(lambda: run.view.hold or not run.view.is_sending)


async def abort(run):
    return await run.abort()


def _main(pipe, environment, script, flags):
    faulthandler.enable()
    os.environ.clear()
    os.environ.update(environment)
    try:
        asyncio.run(_serve(pipe, script, flags))
    except NothingToDo:
        pipe.send(None)


async def _serve(pipe, script, flags):
    if in_host := flags.pop("in_host", False):  # a host's tools take no flags
        os.environ.update(
            {f"ADDREV_{k.upper()}": str(v) for k, v in flags.items() if v is not None}
        )
    async with hosted(script) if in_host else running(script, **flags) as run:
        pipe.send(time.time())
        while call := await asyncio.to_thread(pipe.recv):
            try:
                pipe.send(await call[0](run, *call[1]))
            except BaseException:
                pipe.send(AssertionError(traceback.format_exc()))
