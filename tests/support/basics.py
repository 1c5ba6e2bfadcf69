"""Running git and the product, and waiting on conditions."""

import asyncio
import os
import re
import subprocess
import time

import pytest

from address_review_comments.program import own_command

PATIENCE_SECONDS = int(os.environ.get("TEST_PATIENCE_SECONDS", 90))


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.removesuffix("\n")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change files"):
    write(folder, files)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    commit(folder, files, "Start")
    return folder


def addrev(*arguments, cwd, env=None, stdin=""):
    return subprocess.run(
        own_command(*map(str, arguments)),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )


def require(available, reason):
    """Skip where an outside program or file is missing, except in CI, which must have it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_git(*oldest):
    version = re.findall(r"\d+", git(".", "--version"))[:2]
    require(tuple(map(int, version)) >= oldest, "this needs git {}.{}".format(*oldest))


def wait_until(condition, describe=lambda: "the condition never held", every=0.02):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(every)
    return result


async def eventually(condition, describe=lambda: "the condition never held", every=0.02):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, describe()
        await asyncio.sleep(every)
    return result
