"""`review`, `waiting` and `request_review` as real processes."""

import json
import os
import shutil
import signal
import time

import pytest
from mcp import Client, StdioServerParameters

from address_review_comments.journal import local_reviews
from address_review_comments.program import own_command
from address_review_comments.tui.widgets.arming import REST_SECONDS
from tests.support.basics import addrev, require, wait_until
from tests.support.terminal import Terminal


@pytest.fixture
def tmux():
    require(shutil.which("tmux"), "tmux is not installed")


def give_verdict(terminal, key):
    terminal.press(key)
    terminal.wait_for("Esc  Back")
    time.sleep(4 * REST_SECONDS)  # another process's clock: Enter counts only after a rest
    terminal.press("Enter")


def test_half_a_comment_survives_kill_9_and_is_printed_with_the_verdict(tmux, shop, tmp_path):
    pid = tmp_path / "pid"
    command = ["sh", "-c", f'echo $$ > {pid}; exec "$@"', "sh", *own_command("review")]
    with Terminal([*command, "-m", "See cart.py:5"], shop, size=(80, 24)) as terminal:
        terminal.wait_for("step_5 = 500")
        terminal.type("1cA quick thought")
        wait_until(lambda: "A quick thought" in repr(local_reviews.still_open()[0].being_typed))
        os.kill(int(pid.read_text()), signal.SIGKILL)
        terminal.wait_for("[exit 137]")

    assert f"{shop}  {local_reviews.still_open()[0].id}  1 unsent comment  See cart.py:5" in (
        addrev("waiting", cwd=tmp_path).stdout
    )
    with Terminal(own_command("attach"), shop, size=(80, 24)) as terminal:
        terminal.wait_for("│ A quick thought")
        terminal.press("Enter")
        terminal.wait_for("┃ A quick thought")
        give_verdict(terminal, "R")
        terminal.wait_for("[exit 0]")
        assert "+step_5 = 500\n```\n\nA quick thought" in terminal.screen()
    fetched = addrev("review", cwd=shop)
    assert (fetched.returncode, "A quick thought" in fetched.stdout) == (3, True)


def test_an_agent_with_no_terminal_gets_a_pane_opened_and_waits_for_the_approval(tmux, shop):
    answer = shop.parent / "answer.json"
    script = f'"$@" </dev/null >{answer} 2>/dev/null'
    with Terminal(["sh", "-c", script, "sh", *own_command("review", "--json")], shop) as terminal:
        terminal.wait_for("step_5 = 500")
        give_verdict(terminal, "A")
        terminal.wait_for("[exit 0]")
    assert json.loads(answer.read_text())["verdict"] == "approved"


async def test_the_tool_hands_the_verdict_to_the_visualizer(shop):
    command, *arguments = own_command("mcp")
    env = {**os.environ, "ADDREV_VISUALIZER": 'echo noise; echo rejected > "$RESULT_PATH"'}
    server = StdioServerParameters(command=command, args=arguments, env=env, cwd=shop)
    async with Client(server) as client:
        first = (await client.call_tool("request_review", {"summary": "x"})).structured_content
        again = await client.call_tool("request_review", {"review_id": first["review_id"]})
        unknown = await client.call_tool("request_review", {"review_id": "nope"})
    assert first["verdict"] == "changes_requested"
    assert again.structured_content == first
    assert unknown.is_error
    assert "no review 'nope'" in unknown.content[0].text


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--answer", "done"], 2, "N=TEXT"),
        (["--findings", "abc", "."], 2, "give nothing else"),
    ],
)
def test_wrong_usage_is_explained(shop, arguments, status, said):
    done = addrev("review", *arguments, cwd=shop)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr
