"""The blocking steps that bring a workspace to a commit, whatever state it was left in."""

import hashlib
import os
import re
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.workspace.clone import Clone
from address_review_comments.workspace.copying import (
    empty,
    is_reachable,
    is_within,
    list_files,
    outermost,
    remove,
)
from address_review_comments.workspace.ignored import (
    IgnoredFiles,
    ignored_by,
    remove_all_but,
    some_of,
)
from address_review_comments.workspace.objects import restore_lfs
from address_review_comments.workspace.relocation import Relocation
from address_review_comments.workspace.slot import Recipe, Slot, SlotState
from address_review_comments.workspace.tracked import TrackedFiles, same_content

_LOCK_FILE = re.compile(
    r"[\w.-]+\.lock|bun\.lockb|(package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml"
    r"|go\.sum|pylock(\.\w+)?\.toml|requirements[\w.-]*\.txt|Package\.resolved|gradle\.lockfile"
)
# These stand in where a project has no lock file.
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(py|cfg)|package\.json|Cargo\.toml|go\.mod")
_EITHER = re.compile(
    r"lock|shrinkwrap|go\.(?:sum|mod)|requirements|resolved|\.toml|setup\.|package\.json"
)
_PROGRESS_SECONDS = 0.2


class Stopped(Exception):
    """Ends the thread of a preparation that was cancelled."""


@dataclass
class Copies:
    """The last full refresh of the ignored files. It is good while no time stamp has changed."""

    paths: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    stamps: dict[str, int] = field(default_factory=dict)
    # The prefix of each repository that they are from.
    repositories: list[str] = field(default_factory=list)

    def are_current(self) -> bool:
        return bool(self.stamps) and all(_stamp(p) == then for p, then in self.stamps.items())


@dataclass
class Preparation:
    slot: Slot
    relocation: Relocation
    recipe: Recipe
    commit: str
    tree: str
    for_build: bool
    copies: Copies
    on_progress: Callable[[str], object]
    stop: threading.Event = field(default_factory=threading.Event)
    state: SlotState = field(default_factory=SlotState)
    notices: list[str] = field(default_factory=list)
    has_copied: bool = False
    _repositories: list[tuple[TrackedFiles, str]] = field(default_factory=list)
    _entries: str = ""
    _is_same_tree: bool = True
    _setup_key: str = ""
    _told_at: float = field(default_factory=time.monotonic)
    _before_setup: dict[str, object] = field(default_factory=dict)

    @property
    def needs_setup(self) -> bool:
        return self.state.setup_key != self._setup_key

    def write_files(self) -> None:
        slot, recipe = self.slot, self.recipe
        slot.create()
        self.state = slot.load()
        # A stranger's code must find nothing of the user's, and leave nothing for the next user.
        used_for = repr(sorted(self.relocation.venvs) if recipe.with_ignored else recipe.branch)
        if self.state.used_for != used_for:
            self.on_progress("Making a workspace")
            self._told_at = 0
            slot.clear()
            self.state, self.copies = SlotState(used_for, not recipe.with_ignored), Copies()
        self.state.commit = ""
        slot.save(self.state)
        top = TrackedFiles(slot)
        self.commit, commits_tree, self.tree = self._resolve(top)
        self._is_same_tree = commits_tree == self.tree
        restore_lfs(top)
        self._entries = self._check_out(top, self.commit, self.tree)
        self._note_lock_files()
        self._refresh_untracked()
        top.vouch_for_files()
        self._write_clones(self.for_build and not self.needs_setup)
        if self.needs_setup:
            self._before_setup = self._untracked_contents()

    def note_setup(self) -> None:
        """Record what the set-up made, and undo what it did to tracked files and to the clone."""
        top = self._repositories[0][0]
        made = [
            p for p, now in self._untracked_contents().items() if self._before_setup.get(p) != now
        ]
        if edited := top.git.run("diff", "-z", "--name-only", "--ignore-submodules").fields:
            self.notices.append(f"What worktree_setup changed in {some_of(edited)} was undone.")
        self._repositories = []
        self._check_out(top, self.commit, self.tree)
        for path in made:
            if not (self.slot.path / path).is_dir():
                _copy_over(self.slot.path / path, self._original(path))
        self.state.setup_made = {p: len(list_files(self.slot.path / p).files) for p in made}
        self.state.excluded = sorted({*self.state.excluded, *made})
        self.state.setup_key, self.copies.stamps = self._setup_key, {}
        self._write_clones(self.for_build)

    def finish(self) -> None:
        self.state.commit = self.commit
        self.state.submodules = {files.prefix: commit for files, commit in self._repositories[1:]}
        self.slot.save(self.state)

    def _resolve(self, top: TrackedFiles) -> list[str]:
        names = (f"{self.commit}^{{commit}}", f"{self.commit}^{{tree}}", f"{self.tree}^{{tree}}")
        asked = "".join(f"{name}\n" for name in names).encode()
        found = top.source.run("cat-file", "--batch-check=%(objectname)", stdin=asked).text
        if not re.fullmatch(r"\w+\n\w+\n\w+", found):
            cause = f"Your repository lacks the commit {self.commit[:12]}, or a draft's files."
            raise Problem(cause, "Run `git fetch`, then try again.")
        if not top.source.attempt("check-ref-format", f"refs/heads/{self.recipe.branch}").ok:
            raise Problem(f"Git allows no branch named {self.recipe.branch!r}.", "Rename it.")
        return found.split()

    def _check_out(self, files: TrackedFiles, commit: str, tree: str) -> str:
        """The repository, and then each submodule that the user has. Returns its index entries."""
        self._end_if_stopped()
        files.check_out(commit, tree)
        self._repositories.append((files, commit))
        entries = files.entries()
        for path, pointer in files.submodules(entries).items():
            inner = TrackedFiles(self.slot, f"{files.prefix}{path}/")
            if not inner.folder.is_dir() or inner.folder.resolve() != inner.folder:
                continue
            if (inner.source.root / ".git").exists():
                fetch = ("fetch", "--no-write-fetch-head", "--no-tags", "--refmap=", "--no-auto-gc")
                if (
                    inner.source.commit_id(pointer)
                    or inner.source.attempt(*fetch, "origin", pointer).ok
                ):
                    self._check_out(inner, pointer, pointer)
                    continue
            empty(inner.folder)
            self.notices.append(
                f"The submodule {some_of([inner.prefix[:-1]])} is empty in the workspace, "
                f"since the checkout does not have it at {pointer[:7]}."
            )
        return entries

    def _note_lock_files(self) -> None:
        entries, blobs = self._entries, {}
        for found in _EITHER.finditer(entries):
            start, end = entries.rfind("\0", 0, found.start()), entries.find("\0", found.end())
            about, _, path = entries[start + 1 : end].partition("\t")
            blobs[path] = about
        locks = [path for path in blobs if is_lock_file(path)]
        locks = locks or [path for path in blobs if _MANIFEST.fullmatch(path.rpartition("/")[2])]
        if self.recipe.setup:
            key = ascii([self.recipe.setup, [(path, blobs[path]) for path in locks]])
            self._setup_key = hashlib.sha256(key.encode()).hexdigest()
        elif self.recipe.with_ignored:
            here, there = self.slot.path, self.slot.checkout
            if stale := [
                p for p in locks if (here / p).exists() and not same_content(here / p, there / p)
            ]:
                self.notices.append(
                    f"Dependencies may be stale: they were copied from the checkout, which has "
                    f"another {some_of(stale)}. worktree_setup can install them."
                )

    def _refresh_untracked(self) -> None:
        state, root = self.state, self.slot.path
        untracked = self._untracked()
        all_there = all(
            is_within(path, untracked) for path in (*self.copies.paths, *state.setup_made)
        )
        all_there &= self.copies.repositories == [files.prefix for files, _ in self._repositories]
        is_current = all_there and not self.needs_setup and self.copies.are_current()
        for path in state.setup_made:
            if is_within(path, untracked) and os.path.lexists(self._original(path)):
                _copy_over(self._original(path), root / path)
        if not is_current and (self.needs_setup or not self._is_setup_whole(untracked)):
            # From nothing, so that the set-up never meets what it left or half made before.
            state.setup_key, state.setup_made = "", {}
            remove(self.slot.records / "setup")
            self.slot.save(state)
        if is_current:
            caches = remove_all_but(root, untracked, {*self.copies.paths, *state.setup_made})
        else:
            caches = self._copy_ignored(untracked)
        state.excluded = sorted({*self.copies.paths, *state.setup_made, *caches})
        self.notices += self.copies.notices

    def _is_setup_whole(self, untracked: set[str]) -> bool:
        venvs = self.relocation.venvs.values() if self.recipe.with_ignored else ()
        return all(map(Path.is_dir, venvs)) and all(
            is_within(path, untracked) and len(list_files(self.slot.path / path).files) >= count
            for path, count in self.state.setup_made.items()
        )

    def _copy_ignored(self, untracked: set[str]) -> list[str]:
        slot, made = self.slot, self.state.setup_made
        ignored = IgnoredFiles(slot, self.relocation, self._on_file)
        repositories = [files for files, _ in self._repositories]
        empty(slot.path.parent, but=[slot.path.name])
        chosen = []
        if self.recipe.with_ignored:
            chosen = ignored.choose(repositories, untracked, Clone(repositories[0]).hooks)
        caches = remove_all_but(slot.path, untracked, {*chosen, *made})
        copied = ignored.copy([path for path in chosen if not is_within(path, made)])
        if self.recipe.with_ignored:
            ignored.link_siblings(repositories[0])
            if not self.state.setup_key:
                ignored.copy_outside_venvs()
        elif not self.recipe.setup:
            self.notices.append("The workspace has no ignored files, so no dependencies either.")
        # Those that were left out may be there all the same, as caches that a check has built.
        caches += [path for path in chosen if path not in copied and (slot.path / path).exists()]
        watched = (
            *ignored.watched,
            *(str(slot.path / path) for path in made if (slot.path / path).is_dir()),
        )
        # Another commit may leave room for what this one's files were in the way of.
        stamps = {} if ignored.was_blocked else {path: _stamp(path) for path in watched}
        self.copies = Copies(copied, ignored.notices(), stamps, [f.prefix for f in repositories])
        self.has_copied = True
        return caches

    def _write_clones(self, for_build: bool) -> None:
        for files, commit in self._repositories:
            clone, is_top = Clone(files), not files.prefix
            branch = self.recipe.branch if is_top else None
            secrets = [secret for secret in self.recipe.secrets if len(secret) >= 8]
            clone.write(branch, commit, for_build and is_top, secrets)
            clone.write_index(commit, self._is_same_tree or not is_top, self.state.excluded)
            if for_build and is_top and self.recipe.with_ignored:
                clone.add_hooks(self.relocation)
            elif for_build and is_top:
                clone.add_lfs_hook()
                self.notices.append(
                    "Your hooks are not run, since they would run this branch's code."
                )
        if inner := [files.prefix[:-1] for files, _ in self._repositories[1:]]:
            self.notices.append(
                f"Edits inside a submodule are no part of a change: {some_of(inner)}."
            )

    def _untracked(self) -> set[str]:
        return {path for files, _ in self._repositories for path in files.untracked()}

    def _untracked_contents(self) -> dict[str, object]:
        """A folder that git does not ignore is taken apart, as a draft may add files to it."""
        top, root = self._repositories[0][0], self.slot.path
        paths = {*self.state.excluded, *ignored_by(top.git)}
        others = top.git.run("ls-files", "-z", "--others", "--exclude-standard").fields
        paths |= {path.removesuffix("/") for path in others}
        listed = {path: list_files(root / path).files for path in outermost(paths)}
        return {path: files for path, files in listed.items() if files}

    def _original(self, path: str) -> Path:
        """Where a single file that the set-up made is kept as it was made."""
        return self.slot.records / "setup" / path

    def _on_file(self, name: str, done: int, total: int) -> None:
        self._end_if_stopped()
        if time.monotonic() - self._told_at > _PROGRESS_SECONDS:
            self._told_at = time.monotonic()
            self.on_progress(f"Copying {some_of([name])}: {done:,} of {total:,} files")

    def _end_if_stopped(self) -> None:
        if self.stop.is_set():
            raise Stopped


def is_lock_file(path: str) -> bool:
    """Whether the file pins the versions of a project's dependencies."""
    return bool(_LOCK_FILE.fullmatch(path.rpartition("/")[2]))


def _copy_over(source: Path, copy: Path) -> None:
    if is_reachable(copy):
        remove(copy)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, copy, follow_symlinks=False)


def _stamp(path: str) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return 0
