"""The one way to run git. Calls block, so async code uses `asyncio.to_thread`."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from address_review_comments.errors import Problem

# Hands the terminal to a program that may ask for a passphrase, and takes it back.
LendTerminal = Callable[[], AbstractContextManager[object]]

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


@dataclass(frozen=True)
class Git:
    root: Path
    lend_terminal: LendTerminal = nullcontext
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def find(cls, folder: Path, lend_terminal: LendTerminal = nullcontext) -> "Git":
        """The checkout that holds `folder`."""
        if not folder.is_dir():
            raise Problem(f"{folder} is not a folder.", "Give the path of a git checkout.")
        found = cls(folder).attempt("rev-parse", "--show-toplevel")
        if "not a git repository" in found.messages and not found.ok:
            raise Problem(f"{folder} is not in a git repository.", "Run this inside your clone.")
        if not found.ok:
            raise _failure("rev-parse", found)
        return cls(Path(found.text), lend_terminal)

    def attempt(self, *arguments: str, stdin: bytes = b"", may_prompt: bool = False) -> Result:
        env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en", **self.env}
        if not may_prompt:
            env["GIT_TERMINAL_PROMPT"] = "0"
        try:
            with self.lend_terminal() if may_prompt else nullcontext():
                done = subprocess.run(
                    ["git", "-C", str(self.root), *arguments],
                    # gpg and ssh-keygen look for the terminal on stdin.
                    input=None if may_prompt else stdin,
                    capture_output=True,
                    env=env,
                    # Without a controlling terminal, nothing can draw a prompt over our screen.
                    start_new_session=not may_prompt,
                    check=False,
                )
        except FileNotFoundError:
            raise Problem("git is not on PATH.", "Install git 2.33 or newer.") from None
        return Result(done.returncode, done.stdout, done.stderr)

    def run(self, *arguments: str, stdin: bytes = b"") -> Result:
        result = self.attempt(*arguments, stdin=stdin)
        if not result.ok:
            raise _failure(next(word for word in arguments if not word.startswith("-")), result)
        return result

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git has none (an unset key, an unknown ref)."""
        result = self.attempt(*arguments)
        return result.text if result.ok else None

    def attempt_remote(self, *arguments: str) -> Result:
        """A fetch or a push. It gets the terminal only if it turns out to need credentials."""
        result = self.attempt(*arguments)
        if not result.ok and _WANTS_CREDENTIALS.search(result.messages):
            return self.attempt(*arguments, may_prompt=True)
        return result

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", "--end-of-options", older, newer).ok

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
            elif (real := self.root / self.run("rev-parse", "--git-path", "index").text).exists():
                # The time stamp tells git which entries it may trust without reading the file.
                shutil.copy2(real, index)
            yield scratch


def _failure(command: str, result: Result) -> Problem:
    said = " ".join(result.stderr.decode(errors="replace").split()[:80]).rstrip(".")
    return Problem(f"git {command} failed: {said}.", "Fix that, then run the command again.")
