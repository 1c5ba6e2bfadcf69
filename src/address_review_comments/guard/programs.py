"""The programs that a script ends up running, behind `env`, `xargs`, `bash -c` and the like."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from address_review_comments.guard.shell import Command, Unreadable, simple_commands

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
# Each of these runs the command that follows its own options.
_WRAPPER = re.compile(
    r"env|sudo|doas|command|builtin|exec|g?time(out)?|(io)?nice|nohup|setsid|stdbuf|unbuffer"
    r"|xargs|parallel|watch|chronic|caffeinate|noglob|coproc|busybox|[{!]"
)
# These do so after a word of their own, as in `uv run` and `flock FILE`.
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "pixi", "bundle", "mise", "op", "flock"}
_WRAPPER_ARGUMENT = re.compile(r"-|\w+=|[\d.]+[smhd]?$")
_MOST_WRAPPER_WORDS = 64
_OPENING_CD = re.compile(r"""\s*cd +('[^']*'|"[^"]*"|[^\s;&|'"]+) *(&&|;|\n|$)""")
_GIT_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}


def programs(script: str) -> Iterator[Command]:
    """Each command that the script runs, with its program's bare name first. Raises Unreadable."""
    return _programs(script, {}, 0)


def split_git(words: list[str]) -> tuple[list[str], list[str]]:
    """git's own options, and the subcommand with its arguments."""
    position = 1
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in _GIT_OPTIONS_WITH_VALUE else 1
    return words[1:position], words[position:]


def folders_named(script: str, cwd: Path) -> list[Path]:
    """Where the script goes by `cd`, or sends git by `-C`."""
    folders: list[Path] = []
    here = cwd
    with suppress(Unreadable):
        for words, _ in programs(script):
            if words[0] in ("cd", "pushd") and not words[-1].startswith("-") and words[1:]:
                # An earlier `cd` may have been in a subshell.
                folders += [_expand(cwd, words[-1]), here := _expand(here, words[-1])]
            elif words[0] == "git":
                options = [part for word in split_git(words)[0] for part in word.split("=", 1)]
                target = here
                for option, value in pairwise(options):
                    if option in ("-C", "--git-dir", "--work-tree"):
                        folders.append(target := _expand(target, value))
    return [folder for folder in dict.fromkeys(folders) if "\0" not in str(folder)]


def working_folders(script: str, cwd: Path) -> list[Path]:
    """The folder in which the script's work begins, and those that it goes to later."""
    # Only an opening `cd` is sure to hold for the rest; any other may be in a subshell.
    opening = _OPENING_CD.match(script)
    if opening and os.path.isdir(there := _expand(cwd, opening[1].strip("'\""))):  # noqa: PTH112
        cwd, script = there, script[opening.end() :]
    return [cwd, *folders_named(script, cwd)]


def _expand(base: Path, word: str) -> Path:
    return Path(os.path.normpath(base / os.path.expanduser(os.path.expandvars(word))))  # noqa: PTH111


def _programs(script: str, variables: dict[str, str], depth: int) -> Iterator[Command]:
    for written in simple_commands(script, variables, depth):
        for words in _unwrapped(written.words):
            command = Command([_program_name(words[0]), *words[1:]], written.stdin)
            yield command
            for inner in _scripts_run_by(command):
                yield from _programs(inner, variables, depth + 1)


def _program_name(word: str) -> str:
    # `$(which gh)` and `$GIT` say what they will be.
    if word.startswith(("$", "`")) and (named := re.search(r"\b(gh|git|curl)\W*$", word.lower())):
        return named[1]
    return word.rpartition("/")[2].lower()


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    if words[:1] == ["command"] and words[1:2] in (["-v"], ["-V"]):
        return
    previous = ""
    for position, word in enumerate(words):
        if position > _MOST_WRAPPER_WORDS:
            raise Unreadable
        name = _program_name(word)
        if not (position and _WRAPPER_ARGUMENT.match(word)) and previous not in _RUNNERS:
            yield words[position:]
            # A word after an option may be that option's value, so the search goes on.
            may_be_value = previous.startswith("-") and previous != "--"
            if not (_WRAPPER.fullmatch(name) or name in _RUNNERS or may_be_value):
                return
        previous = word if word.startswith("-") else name


def _scripts_run_by(command: Command) -> list[str]:
    name, *arguments = command.words
    if name in _SHELLS:
        operands = [
            word
            for before, word in pairwise(command.words)
            if not word.startswith(("-", "+")) and not re.fullmatch(r"[-+]\w*[oO]", before)
        ]
        if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in arguments[:8]):
            return operands[:1]
        return [command.stdin] if "-s" in arguments or not operands else []
    if name == "eval":
        return [" ".join(arguments)]
    if name in ("watch", "trap"):
        return [word for word in arguments if not _WRAPPER_ARGUMENT.match(word)][:1]
    if name in ("env", "flock", "script"):
        return [value for option, value in pairwise(arguments[:4]) if option in ("-S", "-c")]
    if name == "git" and (rest := split_git(command.words)[1])[:2] == ["submodule", "foreach"]:
        return [" ".join(word for word in rest[2:] if word != "--recursive")]
    return _find_actions(arguments) if name in ("find", "fd") else []


def _find_actions(arguments: list[str]) -> list[str]:
    actions: list[list[str]] = [[]]
    for word in arguments:
        if word in ("-exec", "-execdir", "-ok", "-x", "--exec"):
            actions.append([])
        else:
            actions[-1].append(word)
    return [shlex.join(action) for action in actions[1:]]
