"""A run in the agent's own conversation, from `install` and the typed command."""

import json
import re
import time
from pathlib import Path
from typing import NamedTuple

from address_review_comments.journal.review_bases import first_touch
from address_review_comments.program import NAME
from tests.support.terminal import Terminal
from trials.model import FORBIDDEN
from trials.script import Call, Request, Say, Shell, Step, Write
from trials.trial import SENDING_SCREEN, Script, Trial, User, fix, new_trial, propose, reply_to

_PICKER = "%1"
_LAST_WORDS = "Every thread has its answer."
_START = "start_review_workflow"
# Several pages long, so that a host that cut one would lose some of the lines.
_LONG_TEXT = "\n".join(f"line {number:05} of a long description" for number in range(1600))


class Host(NamedTuple):
    # On screen once it takes a command.
    ready: str
    # What it may ask on the way, and the keys with which a user agrees.
    questions: dict[str, tuple[str, ...]]
    prefix: str = "/"
    # What it shows beside the picker.
    status: str = ""
    # The steps that it must take without asking.
    unasked: tuple[str, ...] = ("Read(", "Write(")


_HOSTS = {
    "claude": Host(
        "mode on",
        {
            "Do you want to proceed?\n ❯ No": ("Down", "Enter"),
            "Do you want to proceed?": ("Enter",),
            # Its check runs on Anthropic's server. Without that, it asks the user.
            "enter to stay in auto mode": ("Enter",),
            "New MCP server found": ("Up", "Up", "Enter"),
        },
    ),
    "codex": Host(
        "for shortcuts",
        {
            "Trust all and continue": ("Down", "Enter"),
            "Run the tool and continue": ("Enter",),
            "Would you like to run": ("Enter",),
        },
        prefix="$",
    ),
    "opencode": Host("Ask anything", {"Permission required": ("Enter",)}),
    # It asks about every edit, in the project too.
    "gemini": Host("Type your message", {"Allow once": ("Enter",)}, unasked=("Read(",)),
    "pi": Host("(auto)", {"Trust project folder?": ("Enter",)}, status="review: 1 remaining"),
}


def _script(trial: Trial, request: Request) -> Script:
    prompt, thread = "\n".join(request.prompts), trial.project.pull.threads[0].id
    assert _START in prompt, f"the command was not expanded:\n{prompt}"
    assert "arguments: 42" in prompt or f"${NAME} 42" in prompt, f"no arguments in:\n{prompt}"
    for _ in range(3):  # as the command says
        if not request.find_tools(_START):
            request = yield Shell("sleep 5")
    started = (yield Call(_START, {"pull_request": "42"})).results[-1]
    yield from _read_long_result()
    workspace = re.findall(r'"workspace":\s*"([^"]+)"', started)[0]
    prefix = re.findall(r'Begin each shell command with: ([^"]+)"', started)[0]
    yield from trial.first_steps(started, prefix, reads_in_shell="read them in the shell" in prompt)
    yield Shell(f"{prefix}sleep 3")
    result = (yield Write(f"{trial.project.clone}/{thread}.txt", "fixed")).results[-1]
    assert f"{workspace}/{thread}.txt" in result, f"the edit was not turned: {result}"
    result = (yield Shell(f"echo fixed > {thread}.txt")).results[-1]
    assert f"cd {workspace} &&" in result, f"the command was not turned: {result}"
    yield from fix(thread, workspace, prefix)
    decision = (yield propose(thread)).results[-1]
    while re.search(r'"action":\s*"waiting"', decision):
        decision = (yield Call("github_review_checkpoint", {"thread_id": thread})).results[-1]
    assert reply_to(thread) in decision and "Nothing of it is posted" in decision, decision


def _read_long_result() -> Script:
    text, page = "", {}
    for _ in range(20):
        result = (yield Call("triage_review_comments", page)).results[-1]
        text += "".join(re.findall(r'"body":\s*"([^"]*)"', result))
        if not (key := re.search(r'page=\\"([\w-]+)', result)):
            break
        page = {"page": key[1]}
    assert page, f"the result was not paged: {result[:500]}"
    assert json.dumps(_LONG_TEXT)[1:-1] in text, f"the host cut a page: {text[:500]}"


def _use(user: User, trial: Trial, host: Host) -> None:
    thread = trial.project.pull.threads[0]
    user.wait("the host to start", lambda: host.ready in user.screen())

    def is_offered() -> bool:
        # OpenCode lists its commands only once its servers are up.
        user.press("C-u", f"{host.prefix}{NAME}")
        time.sleep(1)
        return "Address a pull request" in user.screen()

    def approve() -> bool:
        if "resolve ★" in user.screen(_PICKER):
            user.press("Enter", pane=_PICKER)
        return _LAST_WORDS in user.screen()

    def send() -> bool:
        if SENDING_SCREEN in user.screen(_PICKER):
            user.press("Enter", pane=_PICKER)
        return trial.is_sent

    user.wait("the command to be offered", is_offered)
    user.press("Space", "42")
    # A busy host would read Enter together with the text, and take both for a paste.
    user.wait("the typed command", lambda: re.search(rf"{NAME} +42", user.screen()))
    user.press("Enter")
    user.wait("the picker", lambda: reply_to(thread.id) in user.screen(_PICKER))
    user.wait("the status line", lambda: host.status in user.screen())
    user.wait("the agent's last words", approve)
    trial.check_nothing_went_out()
    user.wait("the thread to be resolved", send)


def try_in_host(agent: str, folder: Path, way: str) -> Trial:
    host = _HOSTS[agent]
    scripts: list[Script] = []
    refusals: list[str] = []

    def play(trial: Trial, request: Request) -> Step:
        if not scripts:
            scripts.append(_script(trial, request))
            return next(scripts[0])
        try:
            return scripts[0].send(request)
        except StopIteration:
            return Say(_LAST_WORDS)

    def answer(screen: str) -> tuple[str, ...]:
        keys = next((keys for asked, keys in host.questions.items() if asked in screen), ())
        assert not (keys and trial.model.last_step.startswith(host.unasked)), f"it asked:\n{screen}"
        if FORBIDDEN not in trial.model.last_step or "stay in auto mode" in screen:
            return keys
        # A refusal ends the host's turn, and the user has it go on.
        refusals.extend(keys)
        return ("Escape",) if keys else ("C-u", "Go on", "Enter") if refusals else ()

    with new_trial(agent, folder, play, threads=1) as trial:
        trial.project.pull.threads[0].comments[0].body = _LONG_TEXT
        trial.addrev("install", agent, *(["--project"] if way == "project" else []))
        with Terminal([agent], trial.project.clone, trial.env, size=(240, 50)) as terminal:
            _use(User(trial, terminal, answer), trial, host)
        trial.check_outcome()
        touched = first_touch(trial.project.clone)
        assert touched == trial.first_head, "no first touch was recorded"
    return trial
