"""Answering the review through the installed command, as a person who presses only Enter."""

import json
import os
import re
import shlex
import sys
import sysconfig
import time
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.program import NAME
from benchmarks.terminal import Terminal
from trials.github import sample
from trials.github.scratch import GIT_PLACES

_PATIENCE_SECONDS = 180
# A key that comes sooner after another is taken for a held one.
_READING_SECONDS = 0.8


def answer(scratch, report):
    """Return once the local branch has moved, which is the last step of sending."""
    folder = scratch.folder
    script = folder / "script.json"
    script.write_text(json.dumps(sample.agent_script(scratch.thread_ids)))
    agent = [sys.executable, "-P", "-m", "address_review_comments_mock.agent", str(script)]
    # The user's own settings, agent and journal stay out of it.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("ADDREV_") and name not in {"GH_REPO", *GIT_PLACES}
    }
    env["ADDREV_STATE_DIR"], env["ADDREV_CONFIG"] = str(folder / "state"), str(folder / "none.toml")
    env["TMPDIR"] = str(folder)
    program = Path(sysconfig.get_path("scripts"), NAME)
    # The author has written the threads too, and the product leaves such threads out unless asked.
    command = [program, scratch.pull["url"], "--author-comments", "--agent", shlex.join(agent)]
    deadline, shown = time.monotonic() + _PATIENCE_SECONDS, ""
    with Terminal(command, scratch.git.root, env) as terminal:
        while True:
            terminal.idle(_READING_SECONDS)
            terminal.sees(r"(?s).*")
            shown = shown[-20_000:] + terminal.last_seen
            report.last_shown = " ".join(re.sub("[─-▟]", " ", shown).split()[-200:])
            if scratch.git.commit_id("HEAD") != scratch.reviewed:
                return
            if terminal.process.poll() is not None or time.monotonic() > deadline:
                raise Problem("The command did not finish sending.", "See what it last showed.")
            terminal.press("\r")
