"""The one way to run git. Calls block, so async code uses `asyncio.to_thread`."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from address_review_comments.errors import Problem

# Hands the terminal to a program that may ask for a passphrase, and takes it back.
LendTerminal = Callable[[], AbstractContextManager[object]]

# Gets the objects that are asked for, and writes neither tags nor FETCH_HEAD.
FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
_WANTS_CREDENTIALS = re.compile(r"Permission denied|prompts disabled|Host key verification")


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a command run with `-z`."""
        return os.fsdecode(self.stdout).split("\0")[:-1]

    @property
    def messages(self) -> str:
        """All that git and its hooks printed, without the credentials that a URL can hold."""
        printed = (self.stdout + self.stderr).decode(errors="replace").strip()
        return re.sub(r"(?<=://)[^/@\s]+@", "", printed)


class Folders(NamedTuple):
    """Where git keeps a checkout's state. `own` and `common` differ in a linked worktree."""

    own: Path
    common: Path
    index_file: Path


@dataclass(frozen=True)
class Git:
    """Runs git in one checkout."""

    root: Path
    # Not compared: what is cached about a repository's objects depends on neither.
    lend_terminal: LendTerminal = field(default=nullcontext, compare=False)
    env: Mapping[str, str] = field(default_factory=dict, compare=False)
    # Variables of our own environment that git is not given.
    unset: frozenset[str] = field(default=frozenset(), compare=False)
    # Even a write to an index or a ref has a hook, which can be a script of the branch's.
    runs_hooks: bool = field(default=False, compare=False)

    @classmethod
    def find(cls, folder: Path, lend_terminal: LendTerminal = nullcontext) -> "Git":
        """The checkout that holds `folder`."""
        if not folder.is_dir():
            raise Problem(f"{folder} is not a folder.", "Give the path of a git checkout.")
        found = cls(folder).attempt("rev-parse", "--show-toplevel")
        if "not a git repository" in found.messages and not found.ok:
            raise Problem(f"{folder} is not in a git repository.", "Run this inside your clone.")
        if not found.ok:
            raise failure("rev-parse", found)
        return cls(Path(found.text), lend_terminal)

    @cached_property
    def folders(self) -> Folders:
        found = self.run("rev-parse", "--git-dir", "--git-common-dir", "--git-path", "index")
        return Folders(*(self.root / line for line in found.text.split("\n")))

    def command(self, *arguments: str) -> list[str]:
        return ["git", "-C", str(self.root), *arguments]

    def environment(self) -> dict[str, str]:
        """The whole environment in which `command` is run."""
        inherited = {name: value for name, value in os.environ.items() if name not in self.unset}
        return {**inherited, "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en", **self.env}

    def attempt(self, *arguments: str, stdin: bytes = b"", may_prompt: bool = False) -> Result:
        env = self.environment()
        if not may_prompt:
            env["GIT_TERMINAL_PROMPT"] = "0"
        no_hooks = () if self.runs_hooks else ("-c", f"core.hooksPath={os.devnull}")
        # Not pipes, which a hook's background job would hold open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                with self.lend_terminal() if may_prompt else nullcontext():
                    status = subprocess.run(
                        self.command(*no_hooks, *arguments),
                        # ssh looks for the terminal on stdin.
                        input=None if may_prompt else stdin,
                        stdout=stdout,
                        stderr=stderr,
                        env=env,
                        # With no controlling terminal, nothing can draw a prompt over our screen.
                        start_new_session=not may_prompt,
                        check=False,
                    ).returncode
            except FileNotFoundError:
                raise Problem("git is not on PATH.", "Install git 2.33 or newer.") from None
            stdout.seek(0)
            stderr.seek(0)
            return Result(status, stdout.read(), stderr.read())

    def run(self, *arguments: str, stdin: bytes = b"") -> Result:
        """Like `attempt`, but a failure is a Problem."""
        result = self.attempt(*arguments, stdin=stdin)
        if not result.ok:
            raise failure(next(w for w in arguments if w[0] != "-" and "=" not in w), result)
        return result

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git has none (an unset key, an unknown ref)."""
        result = self.attempt(*arguments)
        return result.text if result.ok else None

    def attempt_remote(self, *arguments: str) -> Result:
        """Run a command that talks to a remote. It gets the terminal if it needs credentials."""
        result = self.attempt(*arguments)
        if not result.ok and _WANTS_CREDENTIALS.search(result.messages):
            return self.attempt(*arguments, may_prompt=True)
        return result

    def is_set(self, key: str) -> bool:
        return self.ask("config", "--type=bool", key) == "true"

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_ancestor(self, older: str, newer: str, *, must_know: bool = False) -> bool:
        """Where git lacks one of them, that is False, or with `must_know` a Problem."""
        found = self.attempt("merge-base", "--is-ancestor", "--end-of-options", older, newer)
        if must_know and found.status not in (0, 1):
            raise failure("merge-base", found)
        return found.ok

    def write_blob(self, content: bytes) -> str:
        return self.run("hash-object", "-w", "--stdin", stdin=content).text

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    @contextmanager
    def scratch_index(self, tree: str | None = None) -> Iterator["Git"]:
        """A git whose index is a throwaway: `tree`, or else a copy of the real index."""
        with tempfile.TemporaryDirectory(prefix="addrev-index-") as folder:
            index = Path(folder, "index")
            scratch = self.with_env(GIT_INDEX_FILE=str(index))
            if tree is not None:
                scratch.run("read-tree", tree)
            elif self.folders.index_file.exists():
                # The time stamp tells git which entries it may trust without reading the file.
                shutil.copy2(self.folders.index_file, index)
            yield scratch


def failure(command: str, result: Result) -> Problem:
    said = " ".join(result.stderr.decode(errors="replace").split()[:80]).rstrip(".")
    return Problem(f"git {command} failed: {said}.", "Fix that, then run the command again.")
