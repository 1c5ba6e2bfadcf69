"""Each preset's real agent, through `mock --agent NAME` to posted replies and committed fixes.

    python -m trials.presets [NAME...]

Needs Linux, tmux and the agents on PATH. Each runs with no network but loopback, a fresh home
folder, a dummy key and a scripted model.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from address_review_comments.agent.presets import PRESETS, resolve_agent
from address_review_comments.errors import Problem
from address_review_comments.footer import add_footer
from address_review_comments.program import NAME, own_command
from tests.support.basics import git, wait_until
from tests.support.terminal import Terminal
from trials.homes import prepare_home
from trials.model import ScriptedModel
from trials.offline import go_offline
from trials.script import Call, Request, Say, Shell

TOOL = "github_review_checkpoint"
FIXED_FILE = "shop/cart.py"
THREADS = 2


def thread_id(request: Request) -> str:
    return str(re.findall(r"^Thread ID: (\S+)", "\n".join(request.prompts), re.MULTILINE)[-1])


def reply_to(thread: str) -> str:
    return f"It's fixed: {thread}"


def fix(request: Request) -> Shell:
    return Shell(f"echo '# {thread_id(request)}' >> {FIXED_FILE}")


def propose(request: Request) -> Call | Shell:
    proposal = {
        "thread_id": thread_id(request),
        "analysis": "The reviewer is right.",
        "draft_reply": reply_to(thread_id(request)),
        "recommended_action": "resolve",
        "commit_message": f"Fix {thread_id(request)}",
    }
    # By the prompt, not by the tools on offer: a tool that went missing must fail the trial.
    if TOOL in request.prompts[-1]:
        return Call(TOOL, proposal)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in proposal.items()]
    return Shell(shlex.join([NAME, "checkpoint", *flags]))


def answer_until_the_end(terminal: Terminal) -> None:
    def answer() -> bool:
        # At a person's pace: the picker ignores faster keys.
        time.sleep(0.8)
        screen = terminal.screen()
        if "Esc refuses" in screen:
            assert TOOL not in screen.partition("Esc refuses")[0], f"asked about:\n{screen}"
            terminal.press("Enter")
        elif "Every thread is decided" in screen:
            terminal.press("q")
        elif "resolve ★" in screen:
            terminal.press("Enter")
        elif "post ★" in screen:  # a review's summary, which has no thread to resolve: skip it
            terminal.press("5", "Enter")
        return "[exit " in screen

    wait_until(answer, lambda: f"the run did not end:\n{terminal.screen()}")
    assert "[exit 0]" in terminal.screen(), terminal.screen()


def check(name: str, mock: Path, model: ScriptedModel) -> None:
    asked = dict.fromkeys(map(thread_id, model.requests))
    threads = [each for each in asked if each.startswith("PRRT_")]
    assert len(threads) == THREADS, threads
    writes = [json.loads(line) for line in (mock / "github.jsonl").read_text().splitlines()]
    assert [(write["subject_id"], write["body"]) for write in writes] == [
        (thread, body)
        for thread in threads
        for body in (add_footer(reply_to(thread), name, "you"), None)
    ], writes
    for age, thread in enumerate(reversed(threads)):
        shown = git(mock / "repo", "show", "--format=%s", f"HEAD~{age}")
        assert shown.startswith(f"Fix {thread}\n") and f"\n+# {thread}" in shown, shown


def leftovers() -> list[str]:
    """The other processes in our network namespace, all of which this trial started."""
    ours, found = Path("/proc/self/ns/net").readlink(), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(process.name) != os.getpid() and (process / "ns/net").readlink() == ours:
                found.append(f"{process.name} {(process / 'cmdline').read_bytes()!r}")
    return found


def try_preset(name: str, folder: Path) -> None:
    mock = folder / ".mock"
    with ScriptedModel(itertools.cycle([fix, propose, Say("Proposed.")])) as model:
        env = prepare_home(name, folder / "home", model.url, mock / "repo")
        env["TMPDIR"] = str(folder)
        with Terminal(own_command("mock", "--agent", name), folder, env) as terminal:
            answer_until_the_end(terminal)
    check(name, mock, model)
    wait_until(lambda: not leftovers(), lambda: f"still running: {leftovers()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(PRESETS))
    names = parser.parse_args().names
    if unknown := [name for name in names if name not in PRESETS]:
        parser.error(f"not one of {', '.join(PRESETS)}: {', '.join(unknown)}")
    go_offline()
    failed = False
    for name in names:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="trial-") as folder:
            try:
                resolve_agent(name)
                try_preset(name, Path(folder))
                print(f"{name}: passed in {time.monotonic() - started:.0f} s", flush=True)
            except (AssertionError, Problem) as error:
                failed = True
                print(f"{name}: FAILED: {error}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
