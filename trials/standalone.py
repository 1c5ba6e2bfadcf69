"""A run that starts the agent itself: with no flags, with `--jobs`, or after `install`."""

import json
import re
from pathlib import Path

from address_review_comments.program import own_command
from tests.support.basics import wait_until
from tests.support.terminal import Terminal
from trials.homes import ask_the_user
from trials.model import FORBIDDEN
from trials.offline import leftovers
from trials.script import Request, Say, Shell, Step
from trials.trial import (
    SENDING_SCREEN,
    TOOL,
    Script,
    Trial,
    User,
    fix,
    new_trial,
    propose,
    reply_to,
)

# Three quarters of the context of each agent's default model.
_NEARLY_FULL = {"codex": 356_000, "gemini": 786_000}
_USUALLY_NEARLY_FULL = 750_000


def _slow_thread(trial: Trial, thread: str, request: Request) -> Script:
    yield from trial.first_steps(request.prompts[-1])
    yield from _fix(thread)
    # It is slow if it is waited for, and never ends by itself if the agent lets it run on.
    gone_on = trial.folder / "tmp/gone-on"
    slow = f"sleep 3; while test -e {gone_on}; do date >> {thread}.late.txt; sleep 0.1; done"
    yield Shell(slow, in_background=True)
    gone_on.touch()
    yield from _propose(thread, request.prompts[-1])


def _filling_thread(trial: Trial, thread: str, request: Request) -> Script:
    """Not the slow one, whose command alone makes some agents start afresh."""
    result = (yield Shell("echo 2 tests failed; exit 1")).results[-1]
    assert "2 tests failed" in result, result
    yield from _fix(thread)
    yield from _propose(thread, request.prompts[-1])
    yield Say("Proposed.", _NEARLY_FULL.get(trial.agent, _USUALLY_NEARLY_FULL))


def _fresh_thread(trial: Trial, thread: str, request: Request) -> Script:
    prompt = request.prompts[-1]
    assert not request.results, "the full conversation went on"
    assert "## Rules" in prompt, "the fresh conversation got no rules"
    for other in trial.project.pull.threads:
        assert other.id == thread or reply_to(other.id) in prompt, f"a decision is lost:\n{prompt}"
    yield from _fix(thread)
    yield from _propose(thread, prompt)


def _fix(thread: str) -> Script:
    said = (yield Shell('echo "workspace=$PWD"')).results[-1]
    yield from fix(thread, re.findall(r"workspace=(/[\w/.-]+)", said)[0])


def _propose(thread: str, prompt: str) -> Script:
    # By the prompt, not by the tools on offer: a tool that went missing must fail the trial.
    result = (yield propose(thread, by_tool=f"`{TOOL}`" in prompt)).results[-1]
    assert "proposed" in result, result


def _answer(trial: Trial, screen: str) -> tuple[str, ...]:
    if "Esc refuses" in screen:
        question = screen.partition("asks permission")[2].partition("Esc refuses")[0]
        assert TOOL not in question and "address-review-comments-" not in question, screen
        return ("Escape",) if FORBIDDEN in question else ("Enter",)
    assert "1 retry" not in screen, screen
    if "resolve ★" in screen:
        trial.check_nothing_went_out()
        return ("Enter",)
    if trial.is_sent:
        return ("q",) if "Every thread is decided" in screen else ()
    return ("Enter",) if SENDING_SCREEN in screen else ()


def try_standalone(agent: str, folder: Path, way: str) -> Trial:
    threads = {"standalone": 3, "jobs": 2}.get(way, 1)
    plan = (_slow_thread, _filling_thread, _fresh_thread)
    scripts: dict[str, Script] = {}

    def play(trial: Trial, request: Request) -> Step:
        thread = re.findall(r"^Thread ID: (\S+)", "\n".join(request.prompts), re.MULTILINE)[-1]
        if thread not in scripts:
            scripts[thread] = plan[len(scripts)](trial, thread, request)
            return next(scripts[thread])
        try:
            return scripts[thread].send(request)
        except StopIteration:
            return Say("Proposed.")

    with new_trial(agent, folder, play, threads) as trial:
        if way == "installed":
            trial.addrev("install", agent)
            _check_doctor(trial)
        if way == "asking":
            trial.env |= ask_the_user(agent, folder / "home")
        command = own_command("42", "--agent", agent, *(["--jobs", "2"] if way == "jobs" else []))
        with Terminal(command, trial.project.clone, trial.env) as terminal:
            user = User(trial, terminal, lambda now: () if "[exit " in now else _answer(trial, now))
            user.wait("the run to end", lambda: "[exit " in user.screen())
            assert "[exit 0]" in user.screen(), user.screen()
            assert re.search(r"context \d+%", user.screen()), f"no usage in:\n{user.screen()}"
        wait_until(lambda: not leftovers(), lambda: f"still running: {leftovers()}")
        trial.check_outcome()
    return trial


def _check_doctor(trial: Trial) -> None:
    health = json.loads(trial.addrev("doctor", "--agent", trial.agent, "--json"))
    found = {check["name"]: check["status"] for check in health["checks"]}
    assert {found[name] for name in ("login", "our server", f"in {trial.agent}")} == {"ok"}, health
    assert not (trial.folder / "requests.jsonl").exists(), "doctor had the model prompted"
