import asyncio
import os
import shlex
import shutil
import sys

from address_review_comments.agent.shell import ShellResult, run_shell
from tests.agent.test_session import is_running
from tests.support.basics import eventually, require


async def test_a_command_gives_its_status_and_both_streams(tmp_path):
    failed = await run_shell(
        "echo a; printf '\\033[31mb\\n' >&2; cat; exit 3", tmp_path, os.environ
    )
    assert failed == ShellResult(3, "a\nb") and not failed.passed
    assert (await run_shell("sleep 600 &", tmp_path, os.environ, timeout=60)).passed


async def test_what_a_command_has_detached_ends_with_it(tmp_path):
    require(shutil.which("ps"), "ps is not installed")
    detach = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    ran = await run_shell(shlex.join([sys.executable, "-c", detach]), tmp_path, os.environ)
    await eventually(lambda: not is_running(int(ran.output)))


async def test_of_a_long_output_the_head_and_the_tail_are_kept(tmp_path):
    output = (await run_shell("seq 500000", tmp_path, os.environ)).output
    assert output.startswith("1\n2\n") and output.endswith("\n500000")
    assert "bytes left out]" in output and len(output) < 17_000


async def test_a_command_that_takes_too_long_is_ended(tmp_path):
    result = await run_shell("sleep 600", tmp_path, os.environ, timeout=0.01)
    assert result.status is None and not result.passed


async def test_cancelling_also_ends_a_child_in_a_group_of_its_own(tmp_path):
    require(shutil.which("ps"), "ps is not installed")
    child = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    file = tmp_path / "pid"
    command = f"{shlex.join([sys.executable, '-c', child])} > pid 2>&1; true"
    running = asyncio.create_task(run_shell(command, tmp_path, os.environ))
    pid = int(await eventually(lambda: file.exists() and file.read_text()))
    running.cancel()
    await asyncio.wait([running])
    await eventually(lambda: not is_running(pid))
