"""A private clone of the user's checkout, with the environment that its tests need."""

import asyncio
import errno
import os
import shlex
import shutil
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import (
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from address_review_comments.agent.shell import run_shell
from address_review_comments.blocking import in_stoppable_thread, in_thread
from address_review_comments.errors import Problem, as_problem
from address_review_comments.git.runner import Git
from address_review_comments.guard.standalone import guarded_environment
from address_review_comments.text import name_some
from address_review_comments.workspace.built import StaleOutputs
from address_review_comments.workspace.copying import holds_dependencies, is_within, list_files
from address_review_comments.workspace.edits import is_edit, written_since_copying
from address_review_comments.workspace.ignored import ignored_by
from address_review_comments.workspace.imports import Imports, with_python_path
from address_review_comments.workspace.objects import back_up_lfs, keep_commit
from address_review_comments.workspace.preparing import Preparation
from address_review_comments.workspace.relocation import VENV_NAMES, Relocation
from address_review_comments.workspace.slot import Recipe, Slot, SlotState
from address_review_comments.workspace.tracked import TrackedFiles, same_content

__all__ = ["CheckRun", "DiskFull", "Recipe", "Workspace", "disk_errors_as_problems"]

T = TypeVar("T")


@dataclass(frozen=True)
class CheckRun:
    # None if it timed out, or was not run.
    status: int | None
    output: str
    # Why it says nothing about the workspace's code, and what the user can do about that.
    not_checked: str | None = None


class DiskFull(Problem):
    """A workspace, or something read from one, did not fit on its disk."""


class Workspace:
    def __init__(self, checkout: Git, slot: Slot) -> None:
        self.path = slot.path
        self._checkout, self._slot = checkout, slot
        self._is_as_copied = False

    @property
    def git(self) -> Git:
        """Runs in the clone, with the workspace's environment."""
        env = self.environment(os.environ)
        changed = {name: value for name, value in env.items() if os.environ.get(name) != value}
        unset = frozenset(os.environ.keys() - env.keys())
        return Git(self.path, self._checkout.lend_terminal, changed, unset)

    async def prepare(
        self,
        recipe: Recipe,
        commit: str,
        *,
        files: str | None = None,
        for_build: bool = False,
        on_progress: Callable[[str], object] = lambda said: None,
    ) -> tuple[str, ...]:
        """Make, repair or refresh it: HEAD at `commit`, and the working files of the tree `files`.

        Only for a build does it have the user's hooks and signing, and can it push. Returns what
        the user and the agent should be told about it.
        """
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def tell(said: str) -> None:
            if stop.is_set():
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(on_progress, said)

        is_as_copied, self._is_as_copied = self._is_as_copied, False
        slot, relocation = self._slot, await in_thread(lambda: self._relocation)
        tree = files or commit
        work = Preparation(slot, relocation, recipe, commit, tree, for_build, is_as_copied, tell)
        try:
            with disk_errors_as_problems(self._slot.folder):
                await in_stoppable_thread(work.write_files, stop)
                if recipe.setup and work.needs_setup:
                    on_progress("Running worktree_setup")
                    await self._set_up(recipe, recipe.setup)
                    await in_thread(work.note_setup)
                if work.has_copied:
                    async with self._guarded(recipe) as env:
                        imports = Imports(self._slot, relocation)
                        work.state.python_path, _ = await imports.python_path("", env)
                await in_thread(work.finish)
        except DiskFull:
            # Half a workspace is of no use, and the user needs the room.
            with suppress(OSError):
                await in_thread(self._slot.clear)
            raise
        if path := os.pathsep.join(work.state.python_path):
            work.notices.append(f"Python imports the workspace's code only with PYTHONPATH={path}.")
        return tuple(dict.fromkeys(work.notices))

    def read(self) -> str:
        """Store the working files in the user's repository, less what was copied or set up."""
        with disk_errors_as_problems(self._slot.folder):
            state, files = self._prepared(), TrackedFiles(self._slot)
            tree = files.read(set(state.excluded))
            for prefix, pointer in state.submodules.items():
                found = files.source.ask("rev-parse", "-q", "--verify", f"{tree}:{prefix[:-1]}")
                if found and found != pointer:
                    keep_commit(TrackedFiles(self._slot, prefix), found, pointer)
            back_up_lfs(files, state.commit, tree)
            return tree

    def edited_submodules(self, tree: str) -> list[str]:
        """Those whose files differ from the commit that `tree`, as just read, names for them."""
        state, top, edited = self._prepared(), TrackedFiles(self._slot), []
        for prefix in state.submodules:
            inner = TrackedFiles(self._slot, prefix)
            commit = top.source.ask("rev-parse", "-q", "--verify", f"{tree}:{prefix[:-1]}")
            if commit and inner.folder.is_dir():
                committed = inner.source.ask("rev-parse", "-q", "--verify", f"{commit}^{{tree}}")
                edited += [prefix[:-1]] if inner.read(set(state.excluded)) != committed else []
        return edited

    def edited_ignored(self, said: str = "") -> list[str]:
        """The files that were edited and that no change can hold, such as `.env` or `../other/a`.

        Build output and logs count only if `said` names them.
        """
        slot, state, files = self._slot, self._prepared(), TrackedFiles(self._slot)
        theirs, ours = written_since_copying(slot, state)
        self._is_as_copied = not (theirs or ours)
        for new in ignored_by(files.git):
            if not (is_within(new, state.excluded) or holds_dependencies(self.path / new)):
                ours += [new + below for below in list_files(self.path / new).files]
        edited = (path for path in ours if is_edit(slot, path, said))
        differing = {p for p in edited if not same_content(self.path / p, slot.checkout / p)}
        return sorted(differing and differing - {*files.added_by_force(state.excluded)})

    def keep(self, commit: str) -> None:
        """Bring a commit made in the clone, with its history, to the user's repository."""
        with disk_errors_as_problems(self._slot.folder):
            base, files = self._prepared().commit, TrackedFiles(self._slot)
            keep_commit(files, commit, base)
            back_up_lfs(files, base, commit)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        """`env`, with what named the checkout or its Python environment naming the workspace's."""
        return with_python_path(self._relocation.environment(env), self._slot.load().python_path)

    def shell_prefix(self) -> str:
        """What takes a shell that has the user's environment, not ours, into the workspace."""
        env = self.environment(os.environ)
        named = filter(None, (env.get("VIRTUAL_ENV"), *VENV_NAMES))
        venv = next((v for v in named if (self.path / v / "bin/activate").is_file()), None)
        steps = [f"cd {shlex.quote(str(self.path))}"]
        if venv:
            steps.append(f". {shlex.quote(f'{venv}/bin/activate')}")
        names = ("PYTHONPATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR", "CONDA_PREFIX")
        exports = [f"{n}={shlex.quote(env[n])}" for n in names if env.get(n) != os.environ.get(n)]
        if env.get("CONDA_PREFIX") != os.environ.get("CONDA_PREFIX") and not venv:
            exports.append(f'PATH={shlex.quote(env["CONDA_PREFIX"])}/bin:"$PATH"')
        if "PYTHONPATH" in env and not venv:
            exports.append("PIP_REQUIRE_VIRTUALENV=1")
        if exports:
            steps.append(f"export {' '.join(exports)}")
        return " && ".join([*steps, ""])

    async def check(self, recipe: Recipe, command: str, timeout: float) -> CheckRun:
        """Run the user's check, and then undo what it did to the files that `read` takes."""
        with disk_errors_as_problems(self._slot.folder):
            state, self._is_as_copied = await in_thread(self._prepared), False
            async with self._guarded(recipe) as env:
                imports = Imports(self._slot, self._relocation)
                command = self._relocation.command(command)
                path, fault = await imports.python_path(command, env)
                fault = fault or await in_thread(
                    lambda: imports.other_fault(command, env, state.excluded)
                )
                if fault:
                    return CheckRun(None, "", fault)
                ran = await self._run_check(state, command, with_python_path(env, path), timeout)
        # `uv run` installs what its lock file says.
        syncs = "uv run" in command and "--no-sync" not in command
        stale = [path for path in state.stale if not (syncs and path.endswith("uv.lock"))]
        if ran.status == 0 and stale:
            why = f"It passed on your checkout's dependencies, but {name_some(stale)} differs here."
            return CheckRun(0, ran.output, f"{why} Set worktree_setup to your install command.")
        return ran

    async def _run_check(
        self, state: SlotState, command: str, env: Mapping[str, str], timeout: float
    ) -> CheckRun:
        """First without stale build output. Only if it fails so, again with that."""

        async def run() -> CheckRun:
            async with _entered(TrackedFiles(self._slot).restoring(set(state.excluded))):
                ran = await run_shell(command, self.path, env, timeout)
            return CheckRun(ran.status, ran.output)

        outputs = await in_thread(StaleOutputs, self._slot, state.excluded)
        if outputs.files:
            async with _entered(outputs.set_aside()):
                if not (ran := await run()).status:  # it has passed, or timed out
                    return ran
        ran = await run()
        if ran.status == 0 and (old := await in_thread(outputs.not_rebuilt)):
            why = f"It passes only with {name_some(old)}, built from other code than this."
            return CheckRun(0, ran.output, f"{why} Begin the check with your build command.")
        return ran

    @cached_property
    def _relocation(self) -> Relocation:
        return Relocation(self._slot)

    def _prepared(self) -> SlotState:
        state = self._slot.load()
        is_there = self.path.is_dir() and self.path.resolve() == self.path
        if not (state.commit and is_there and TrackedFiles(self._slot).has_files()):
            raise Problem(f"The workspace {self.path} is gone.", "Retry, which makes it again.")
        return state

    async def _set_up(self, recipe: Recipe, command: str) -> None:
        async with self._guarded(recipe) as env:
            ran = await run_shell(command, self.path, env | {"CHECKOUT": str(self._slot.checkout)})
        if not ran.passed:
            said = " ".join(ran.output.split()[-80:]).rstrip(".")
            cause = f"worktree_setup exited with status {ran.status}{said and f': {said}'}."
            raise Problem(cause, "Retry, or abort and correct it.")

    @asynccontextmanager
    async def _guarded(self, recipe: Recipe) -> AsyncIterator[dict[str, str]]:
        async with _entered(guarded_environment(self._checkout, None, recipe.secrets)) as env:
            yield await in_thread(lambda: self._relocation.environment(env))


@contextmanager
def disk_errors_as_problems(folder: Path) -> Iterator[None]:
    try:
        yield
    except DiskFull:
        raise
    except (OSError, Problem) as error:
        is_full = any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))
        # Of a file that does not fit, git says only that it is unable to write it.
        with suppress(OSError):
            is_full = is_full or shutil.disk_usage(folder).free < 10**7
        if not is_full:
            raise as_problem(error) from None
        raise DiskFull(
            f"The disk is full, so the workspace in {folder} cannot be used.",
            "Free some space, or name in .worktreeinclude the few ignored files that it needs.",
        ) from None


@asynccontextmanager
async def _entered(manager: AbstractContextManager[T]) -> AsyncIterator[T]:
    """Enters and leaves a context manager that blocks."""
    stack = ExitStack()
    try:
        yield await in_thread(lambda: stack.enter_context(manager))
    finally:
        await in_thread(stack.close)
