"""Mock mode: a fresh disposable world, with the product run in it as a subprocess."""

import fcntl
import importlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from address_review_comments_mock.github import MockGitHub
from address_review_comments_mock.github.branch import GIT_ENVIRONMENT
from address_review_comments_mock.world import World

_MARKER = ".made-by-address-review-comments"
# The user's real GitHub, and settings that would reach outside the mock, stay out of it.
_LEFT_OUT = ("GH_", "GITHUB_", "GIT_", "ADDREV_")
# Any other prompt is about a thread with no script, or is a `self-review`.
_OTHER_TURNS = [[{"propose": {}}, {"say": '{"findings": []}'}]]
_TASK_TURNS = [
    [
        {"append": "TODO.md", "text": "- {instructions}\n"},
        {"propose": {"analysis": "I am a script, so I can only note it.", "draft_reply": ""}},
    ]
]
# A picker in a new pane is handed no token, and asks gh for one.
_GH = """#!/bin/sh
[ "$1 $2" = "auth token" ] && echo {token} && exit
echo 'gh is disabled in mock mode.' >&2
exit 1
"""


class FolderInUse(Exception):
    """The argument says why the folder may not be recreated."""


@dataclass(frozen=True)
class Demo:
    folder: Path
    world: World
    github: MockGitHub

    @property
    def env(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_LEFT_OUT) or name == "ADDREV_THEME"
        }
        agent = [sys.executable, "-P", "-m", "address_review_comments_mock.agent"]
        return {
            **kept,
            **GIT_ENVIRONMENT,
            **self.github.env,
            **self.world.variables,
            "GH_REPO": f"{self.github.host}/{self.world.repository.name_with_owner}",
            "PATH": os.pathsep.join(
                [
                    str(self.folder / "bin"),
                    os.environ.get("PATH", os.defpath),
                    sysconfig.get_path("scripts"),
                ]
            ),
            "ADDREV_STATE_DIR": str(self.folder / "state"),
            "ADDREV_CONFIG": str(self.folder / "config.toml"),
            "ADDREV_DECISION_LOG": str(self.folder / "actions.jsonl"),
            "ADDREV_AGENT": shlex.join([*agent, str(self.folder / "script.json")]),
        }

    def run_shell(self, variables: dict[str, str]) -> int:
        return self.run([os.environ.get("SHELL", "/bin/sh")], **variables)

    def run(self, argv: Sequence[str], **variables: str) -> int:
        with subprocess.Popen(argv, cwd=self.world.clone, env=self.env | variables) as child:
            # The product decides what a signal means, and needs GitHub until it has finished.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda number, _: child.send_signal(number))
        writes = (json.dumps(asdict(write)) + "\n" for write in self.github.writes)
        (self.folder / "github.jsonl").write_text("".join(writes), "utf-8")
        return child.returncode if child.returncode >= 0 else 1


@contextmanager
def open_demo(folder: Path, scenario: str) -> Iterator[Demo]:
    with _recreated(folder), MockGitHub(viewer="you", latency=0.05) as github:
        world = World(folder / "repo", folder / "remote.git", github.add_repository("acme/shop"))
        world.create()
        importlib.import_module(f"{__package__}.scenarios.{scenario}").build(world)
        script = {"threads": {"*": _OTHER_TURNS, "TASK": _TASK_TURNS, **world.turns}}
        (folder / "script.json").write_text(json.dumps(script, indent=2), "utf-8")
        (folder / "actions.jsonl").touch()
        gh = folder / "bin" / "gh"
        gh.parent.mkdir()
        gh.write_text(_GH.format(token=github.token), "utf-8")
        gh.chmod(0o755)
        yield Demo(folder, world, github)


@contextmanager
def _recreated(folder: Path) -> Iterator[None]:
    marker = folder / _MARKER
    is_ours = (
        marker.is_file() or not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    )
    if folder.is_symlink() or not is_ours:
        raise FolderInUse(f"{folder} exists, and the mock did not make it")
    folder.mkdir(exist_ok=True)
    with marker.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FolderInUse(f"Another mock is running in {folder}") from None
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry != marker:
                entry.unlink()
        (folder / ".gitignore").write_text("*\n", "utf-8")
        yield
