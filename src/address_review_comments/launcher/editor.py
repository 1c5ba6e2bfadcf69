"""Opening a file in the user's own editor, which takes the terminal until it ends."""

import os
import shlex
import subprocess
from pathlib import Path

from address_review_comments.errors import Problem

_TAKE_GOTO = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_TAKE_COLON = {"hx", "helix", "subl", "zed"}


def open_in_editor(file: Path, line: int | None = None, folder: Path | None = None) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    program, arguments = Path(editor.partition(" ")[0]).name, [str(file.absolute())]
    if line and program in _TAKE_GOTO | _TAKE_COLON:
        arguments = [*(["--goto"] if program in _TAKE_GOTO else []), f"{arguments[0]}:{line}"]
    elif line:
        arguments.insert(0, f"+{line}")
    # stdout may be a pipe; the screen is on stderr.
    command = f"{editor} {shlex.join(arguments)}"
    done = subprocess.run(command, shell=True, cwd=folder, stdout=2, check=False)
    if done.returncode:
        raise Problem(
            f"The editor ({editor}) exited with status {done.returncode}.", "Check $EDITOR."
        )
