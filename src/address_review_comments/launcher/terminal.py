"""Opening one of our screens in a new pane or window of the user's terminal."""

import os
import re
import shlex
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from address_review_comments.errors import ANSWER_WAS_NO, Problem
from address_review_comments.paths import STATE_DIR_VARIABLE, state_dir

PLACEHOLDER = "{command}"


class Terminal(NamedTuple):
    name: str
    # Set in every process that runs inside this terminal.
    variable: str
    template: str


_TOO_SMALL = "#{||:#{e|<:#{pane_width},100},#{e|<:#{pane_height},24}}"

# Multiplexers come first, because they run inside the others.
TERMINALS = (
    # A split, because a popup needs an attached client and is dropped while another is open.
    Terminal(
        "tmux",
        "TMUX",
        f"tmux split-window -fh -l 65% {PLACEHOLDER} ; if -F '{_TOO_SMALL}' 'resize-pane -Z'",
    ),
    # Floating, so that one key shows the agent behind it.
    Terminal(
        "Zellij",
        "ZELLIJ",
        "zellij run --close-on-exit --name review --floating -x 2% -y 4% --width 96% --height 92% "
        f"-- {PLACEHOLDER}",
    ),
    Terminal("WezTerm", "WEZTERM_PANE", f"wezterm cli spawn -- {PLACEHOLDER}"),
    Terminal("kitty", "KITTY_LISTEN_ON", f"kitty @ launch --type=tab {PLACEHOLDER}"),
    # Without a control socket, kitty's remote control would share the keyboard with the host.
    Terminal("kitty", "KITTY_WINDOW_ID", f"kitty --detach {PLACEHOLDER}"),
)

_PASSED_ON = re.compile(r"ADDREV_\w+|XDG_\w+|GH_(HOST|REPO|CONFIG_DIR)|GITHUB_\w+_URL|PATH|HOME")
# The table's commands end once the pane exists. The user's may last as long as its window.
_TABLE_PATIENCE_SECONDS = 5.0
_SETTING_PATIENCE_SECONDS = 0.5


def open_in_terminal(argv: Sequence[str], cwd: Path, template: str | None) -> bool:
    """Run `argv` by the user's template, or else in the terminal we are in. Returns success."""
    command = ["/bin/sh", "-c", _pane_script(argv, cwd)]
    if words := template_words(template or ""):
        return _start(_fill(words, command), _SETTING_PATIENCE_SECONDS)
    return any(
        _start(_fill(template_words(terminal.template), command), _TABLE_PATIENCE_SECONDS)
        for terminal in terminals_here()
    )


def start_detached(
    argv: list[str], cwd: Path | None = None, stderr: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Start a program that has no terminal and may outlive us."""
    process = subprocess.Popen(
        argv,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()
    return process


def terminals_here() -> list[Terminal]:
    return [terminal for terminal in TERMINALS if os.environ.get(terminal.variable)]


def template_words(template: str) -> list[str]:
    try:
        return shlex.split(template)
    except ValueError as error:
        raise Problem(
            f"The terminal setting cannot be read: {str(error).lower()}.",
            f"Write it as a command line, such as: alacritty -e {PLACEHOLDER}",
        ) from None


def _pane_script(argv: Sequence[str], cwd: Path) -> str:
    """A script that gives a new pane our folder and variables, and keeps it open on a failure."""
    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    variables[STATE_DIR_VARIABLE] = str(state_dir())
    exports = shlex.join(f"{name}={value}" for name, value in variables.items())
    # A token that the terminal gives the pane is for the pane's own GitHub, not for a mock's.
    url = shlex.quote(variables.get("GITHUB_GRAPHQL_URL", ""))
    return (
        f'case {url} in ""|"$GITHUB_GRAPHQL_URL") ;; *) unset GH_TOKEN GITHUB_TOKEN;; esac; '
        f"export {exports}; cd {shlex.quote(str(cwd.absolute()))} && {shlex.join(argv)}; "
        f"case $? in 0|{ANSWER_WAS_NO}) ;; *) echo; echo 'Press any key to close.'; "
        "stty -icanon -echo min 1; dd bs=1 count=1 >/dev/null 2>&1;; esac"
    )


def _fill(words: list[str], command: list[str]) -> list[str]:
    """Put the command in: as arguments for a bare placeholder, or quoted inside a longer word."""
    if not any(PLACEHOLDER in word for word in words):
        return [*words, *command]
    filled = []
    for word in words:
        filled += (
            command if word == PLACEHOLDER else [word.replace(PLACEHOLDER, shlex.join(command))]
        )
    return filled


def _start(argv: list[str], patience: float) -> bool:
    """Whether the command succeeds, or is still running after `patience` seconds."""
    try:
        return start_detached(argv).wait(patience) == 0
    except OSError:
        return False
    except subprocess.TimeoutExpired:
        return True
