"""Whether what `install` wrote to a host's files still works."""

import functools
import itertools
import shlex
import shutil
import subprocess
from pathlib import Path

from address_review_comments.doctor.diagnosis import Diagnosis
from address_review_comments.errors import Problem
from address_review_comments.hosts.install import find_installed
from address_review_comments.hosts.layouts import Target
from address_review_comments.program import NAME

_START_SECONDS = 20


def check_install(name: str, target: Target) -> Diagnosis | None:
    """How the install stands, or None if there is none. Raises Problem if it cannot start us."""
    installed = find_installed(target)
    if installed is None:
        return None
    cure = f"Run `{NAME} install {target.host}{' --project' if target.project else ''}` again."
    fault_of = functools.cache(_fault)
    for words, file in installed.commands:
        program = tuple(itertools.takewhile(lambda word: word not in ("mcp", "hook"), words))
        if program and (fault := fault_of(program, target.project)):
            raise Problem(f"{file} runs {shlex.join(program)}, which {fault}.", cure)
    if installed.outdated:
        detail = f"Missing, or not as this copy writes it: {', '.join(installed.outdated)}."
        return Diagnosis(name=name, status="warning", detail=detail, hint=cure)
    return Diagnosis(
        name=name, status="ok", detail="as `install` wrote it, and its program is there"
    )


def _fault(program: tuple[str, ...], project: Path | None) -> str | None:
    if not shutil.which(program[0]):
        return "no longer exists" if "/" in program[0] else "is not on PATH"
    if project:  # its files come with the branch, so what they name is never run
        return None
    try:
        done = subprocess.run(
            [*program, "--version"], input=b"", capture_output=True, timeout=_START_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"does not start: {error}"
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return f"fails: {last_line or done.returncode}" if done.returncode else None
