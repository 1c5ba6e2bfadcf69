"""A file with room for many items, turns that change it, and looks at what came of them."""

import shlex
import sys

from tests.support.basics import commit, git, write
from tests.support.script import propose

LINES = "".join(f"line {number}.\n" for number in range(1, 31))
BY_HAND = "\n\n> Sent by @me with `address-review-comments`"
_EDITOR = """
import pathlib, sys
file = pathlib.Path(sys.argv[-1])
file.write_text(file.read_text().replace(*sys.argv[1:3]))
"""


def push_lines(project, **more_files):
    commit(project.clone, {"lines.txt": LINES, **more_files}, "Add lines")
    project.push()
    project.pull.remote = project.remote


def swap(old, new, reply="Fixed.", **more):
    """One turn: change a line of lines.txt, and propose."""
    return [{"replace": "lines.txt", "old": old, "new": new}, propose(reply, **more)]


def on_line(script, line, *turns, **fields):
    """A thread on lines.txt."""
    if not (script.project.clone / "lines.txt").exists():
        push_lines(script.project)
    return script.thread(*turns, path="lines.txt", line=line, **fields)


def suggest(script, line, *new, said="", **fields):
    """A suggestion on lines.txt. If it reaches the agent, that writes agent.txt."""
    body = said + "```suggestion\r\n" + "".join(f"{text}\r\n" for text in new) + "```"
    turn = [{"write": "agent.txt", "text": "x"}, {"propose": {}}]
    return on_line(script, line, turn, body=body, **fields)


def also(*threads, reply="Same fix.", action="resolve"):
    return [
        {"thread_id": thread.id, "draft_reply": reply, "recommended_action": action}
        for thread in threads
    ]


def held(gate):
    """Steps that make `gate`.reached, and then wait until `gate` exists."""
    return [{"write": f"{gate}.reached", "text": ""}, {"wait_for": str(gate)}]


async def reaches(run, gate):
    await run.until(gate.with_suffix(".reached").exists)


def use_editor(home, monkeypatch, old="line 20.", new="mine"):
    write(home, {"editor.py": _EDITOR})
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, f"{home}/editor.py", old, new]))


async def edit_code(run, thread):
    """`v`, until the editor has closed."""
    assert await run.done(run.controller.open_code(thread.id))
    await run.until(lambda: not run.view.records.opening_code)


async def checkpoint_where(run, thread, condition):
    def found():
        shown = run.view.checkpoints.get(thread.id)
        return shown and condition(shown) and shown

    return await run.until(found)


def changed_lines(checkpoint):
    marks = {"added": "+", "removed": "-"}
    lines = (line for file in checkpoint.files for line in file.lines)
    return [marks[line.kind] + line.text for line in lines if line.kind in marks]


def paths(checkpoint):
    return [file.path for file in checkpoint.files]


def prompts_about(script, thread):
    return [entry["text"] for entry in script.seen("prompt") if entry["thread_id"] == thread.id]


def outputs(script):
    """Of the commands that the agent ran."""
    return [entry["text"] for entry in script.seen("ran")]


def status(project):
    return git(project.clone, "status", "--porcelain")


def pushed(project, path):
    return git(project.remote, "show", f"feature:{path}")
