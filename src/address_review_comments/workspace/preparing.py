"""The blocking steps that bring a workspace to a commit, whatever state it was left in."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from address_review_comments.errors import Problem
from address_review_comments.git.refs import is_branch_name
from address_review_comments.text import name_some
from address_review_comments.workspace import edits
from address_review_comments.workspace.clone import Clone
from address_review_comments.workspace.copying import (
    empty,
    is_within,
    list_files,
    outermost,
    with_parents,
)
from address_review_comments.workspace.ignored import IgnoredFiles, ignored_by, remove_all_but
from address_review_comments.workspace.objects import restore_lfs
from address_review_comments.workspace.relocation import MANIFESTS, Relocation
from address_review_comments.workspace.slot import Recipe, Slot, SlotState
from address_review_comments.workspace.tracked import TrackedFiles, same_content

_LOCK_FILE = re.compile(
    r"[\w.-]+\.lock|bun\.lockb|(?:package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml"
    r"|go\.sum|pylock[.\w]*\.toml|requirements[\w.-]*\.txt|Package\.resolved|gradle\.lockfile"
)
# Each build resolves these anew, so nothing that was installed by them is copied.
_NOT_INSTALLED = re.compile(r"(Cargo\.\w+|go\.\w+|flake\.lock|\.resolved|\.lockfile)$")


@dataclass
class Preparation:
    slot: Slot
    relocation: Relocation
    recipe: Recipe
    commit: str
    tree: str
    for_build: bool
    # Whether a look since the last preparation has found the copies and their originals unchanged.
    is_as_copied: bool
    # It raises once the preparation has been cancelled.
    on_progress: Callable[[str], object]
    state: SlotState = field(default_factory=SlotState)
    notices: list[str] = field(default_factory=list)
    has_copied: bool = False
    _repositories: list[tuple[TrackedFiles, str]] = field(default_factory=list)
    _is_same_tree: bool = True
    _setup_key: str = ""

    @property
    def needs_setup(self) -> bool:
        return self.state.setup_key != self._setup_key

    def write_files(self) -> None:
        slot, recipe = self.slot, self.recipe
        slot.create()
        self.state = slot.load()
        # A stranger's code must find nothing of the user's, and leave nothing for the next user.
        used_for = repr(sorted(self.relocation.outside) if recipe.with_ignored else recipe.branch)
        if self.state.used_for != used_for:
            self.on_progress("Making a workspace")
            slot.clear()
            self.state = SlotState(used_for, not recipe.with_ignored)
        self.state.commit = ""
        slot.save(self.state)
        top = TrackedFiles(slot)
        self.commit, commits_tree, self.tree = self._resolve(top)
        self._is_same_tree = commits_tree == self.tree
        restore_lfs(top)
        self._note_lock_files(self._check_out(top, self.commit, self.tree))
        self._refresh_untracked()
        top.vouch_for_files()
        self._write_clones(self.for_build and not self.needs_setup)

    def note_setup(self) -> None:
        """Record what the set-up made, and undo what it did to tracked files and to the clone."""
        top = self._repositories[0][0]
        # A folder that git does not ignore is taken apart, as a draft may add files to it.
        others = top.git.run("ls-files", "-z", "--others", "--exclude-standard").fields
        paths = {*self.state.excluded, *ignored_by(top.git), *(p.rstrip("/") for p in others)}
        files = edits.written_since(self.slot, "copied", paths)
        written = {path for file in files for path in with_parents(file)}
        if edited := top.git.run("diff", "-z", "--name-only", "--ignore-submodules").fields:
            self.notices.append(f"What worktree_setup changed in {name_some(edited)} was undone.")
        self._repositories = []
        self._check_out(top, self.commit, self.tree)
        made = {p: len(list_files(self.slot.path / p).files) for p in outermost(paths) & written}
        self.state.setup_made = {path: count for path, count in made.items() if count}
        self.state.excluded = sorted({*self.state.excluded, *self.state.setup_made})
        self.state.setup_key = self._setup_key
        edits.mark(self.slot, "copied")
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
        if not is_branch_name(top.source, self.recipe.branch):
            raise Problem(f"Git allows no branch named {self.recipe.branch!r}.", "Rename it.")
        return found.split()

    def _check_out(self, files: TrackedFiles, commit: str, tree: str) -> str:
        """The repository, and then each submodule that the user has. Returns its index entries."""
        files.check_out(commit, tree)
        self._repositories.append((files, commit))
        entries = files.entries()
        for pointer, path in re.findall(r"\x00160000 (\w+) 0\t([^\0]+)", entries):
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
                f"The submodule {name_some([inner.prefix[:-1]])} is empty in the workspace, "
                f"since the checkout does not have it at {pointer[:7]}."
            )
        return entries

    def _note_lock_files(self, entries: str) -> None:
        here, there, self.state.stale = self.slot.path, self.slot.checkout, []
        either = "|".join([_LOCK_FILE.pattern, *map(re.escape, MANIFESTS)])
        paths = re.findall(rf"\t((?:[^\0]*/)?(?:{either}))\0", entries)
        locks = [path for path in paths if _LOCK_FILE.fullmatch(path.rpartition("/")[2])]
        # The manifests stand in where a project has no lock file.
        locks = [path for path in locks or paths if (here / path).is_file()]
        if self.recipe.setup:
            self._setup_key = _digest(self.recipe.setup, [(here / p).read_bytes() for p in locks])
        elif self.recipe.with_ignored:
            installed = (path for path in locks if not _NOT_INSTALLED.search(path))
            self.state.stale = [p for p in installed if not same_content(here / p, there / p)]
        if self.state.stale:
            self.notices.append(
                f"Dependencies may be stale: they were copied from the checkout, which has "
                f"another {name_some(self.state.stale)}. worktree_setup can install them."
            )

    def _refresh_untracked(self) -> None:
        slot, state, repositories = self.slot, self.state, [f for f, _ in self._repositories]
        untracked = {path for files in repositories for path in files.untracked()}
        ignored = IgnoredFiles(slot, self.relocation, self.on_progress)
        chosen = ignored.choose(repositories, untracked) if self.recipe.with_ignored else []
        key = _digest(chosen, sorted(ignored.named), ignored.linked)
        theirs, ours = ([], []) if self.is_as_copied else edits.written_since_copying(slot, state)
        made, not_tracked = state.setup_made, {*untracked, *self.relocation.outside}
        all_made = not self.needs_setup and all(is_within(path, not_tracked) for path in made)
        if key == state.copies_key and all_made and not (theirs or ours):
            caches = remove_all_but(slot.path, untracked, {*state.copies, *made})
        else:
            if not (all_made and self._is_setup_whole(ours)):
                # From nothing, so that the set-up never meets what it left or half made before.
                state.setup_key, state.setup_made = "", (made := {})
            state.copies_key = ""
            slot.save(state)
            caches = remove_all_but(slot.path, untracked, {*chosen, *made})
            self._remove_beside(chosen)
            edits.mark(slot, "listed")
            state.copies = ignored.copy([path for path in chosen if not is_within(path, made)])
            edits.mark(slot, "copied")
            state.copies_key, state.left_out, self.has_copied = key, ignored.notices(), True
        # What was left out may be there all the same, as a cache that a check has built.
        present = (path for path in chosen if os.path.lexists(slot.path / path))
        state.excluded = sorted({*present, *made, *caches})
        self.notices += state.left_out
        if not (self.recipe.with_ignored or self.recipe.setup):
            self.notices.append("The workspace has no ignored files, so no dependencies either.")

    def _is_setup_whole(self, written: list[str]) -> bool:
        """What the set-up has written has no original from which it could be mended."""
        root, made = self.slot.path, self.state.setup_made
        is_edited = any(is_within(p, made) and edits.is_edit(self.slot, p) for p in written)
        return not is_edited and all(len(list_files(root / p).files) >= made[p] for p in made)

    def _remove_beside(self, chosen: list[str]) -> None:
        top, root = self.slot.folder / "w", self.slot.path
        kept = {os.path.relpath(root / p, top) for p in ("", *chosen) if p[:3] in ("", "../")}
        remove_all_but(top, [child.name for child in top.iterdir()], kept)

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
                f"Edits inside a submodule are no part of a change: {name_some(inner)}."
            )


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
