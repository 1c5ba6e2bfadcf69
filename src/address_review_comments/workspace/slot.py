"""Where one workspace lives on disk, and what is remembered about it."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from address_review_comments.files import replacing
from address_review_comments.git.runner import Git
from address_review_comments.workspace.copying import empty

# What `git rev-parse --local-env-vars` lists, less those that carry settings.
REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "GRAFT_FILE", "SHALLOW_FILE"),
        *("CONFIG", "NAMESPACE"),
    )
)


@dataclass(frozen=True)
class Recipe:
    """What a run wants of its workspaces."""

    branch: str
    # The `worktree_setup` command.
    setup: str | None = None
    # False for a stranger's code, which gets none of the user's ignored files or hooks.
    with_ignored: bool = True
    # Values to keep out of the environment.
    secrets: tuple[str, ...] = field(default=(), repr=False)


@dataclass
class SlotState:
    """What the last `prepare` left. Paths are relative to the workspace."""

    # Whose code the files were last used for. They are all removed when that changes.
    used_for: str = ""
    is_strangers: bool = False
    # Empty until `prepare` has finished.
    commit: str = ""
    # Each with a slash at its end, and its commit.
    submodules: dict[str, str] = field(default_factory=dict)
    # The untracked files and folders that are there by design, and never part of a change.
    excluded: list[str] = field(default_factory=list)
    # A digest of what was chosen for copying. Empty while the copies are not whole.
    copies_key: str = ""
    # Each copy, and the full path of its original.
    copies: dict[str, str] = field(default_factory=dict)
    # The notices about what was not copied.
    left_out: list[str] = field(default_factory=list)
    # The lock files that differ from those by which the copied dependencies were installed.
    stale: list[str] = field(default_factory=list)
    # A digest of the set-up command and the lock files that it last ran with.
    setup_key: str = ""
    # What the set-up made or changed, and how many files each held afterwards.
    setup_made: dict[str, int] = field(default_factory=dict)
    # What Python needs first on its path to import the workspace's code and not the checkout's.
    python_path: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Slot:
    checkout: Path
    # What an agent may write: the working files, and what has to lie beside them.
    folder: Path
    # What it may not. A host may open the whole root to its agent, so this is never under it.
    records: Path

    @property
    def path(self) -> Path:
        """It ends as the checkout's path does, so that there is a place for `../../other`."""
        return self.folder.joinpath("w", *self.checkout.parts[1:][-3:])

    @cached_property
    def source(self) -> Git:
        return Git(self.checkout, unset=REPOSITORY_VARIABLES)

    @property
    def lfs_backup(self) -> Path:
        """The large files of drafts. The whole pool shares it."""
        return self.records.parent / "lfs-backup"

    def load(self) -> SlotState:
        try:
            return SlotState(**json.loads((self.records / "state.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return SlotState()

    def save(self, state: SlotState) -> None:
        with replacing(self.records / "state.json") as draft:
            draft.write_text(json.dumps(asdict(state)))

    def clear(self) -> None:
        """Remove all that is in it. The folder stays, since an agent may have started there."""
        empty(self.records, but=["folder", "holder"])
        for folder, inner in pairwise(self._levels):
            empty(folder, but=[inner.name])
        empty(self.path)

    def create(self) -> None:
        """Make the folders that are missing, and mark the workspace as used now."""
        # Copies can hold keys.
        for pool in (self.records.parent, self.folder.parent):
            pool.mkdir(0o700, parents=True, exist_ok=True)
            pool.chmod(0o700)
        self.records.mkdir(exist_ok=True)
        (self.records / "folder").write_bytes(bytes(self.folder))
        for folder in self._levels:
            if folder.is_symlink() or not folder.is_dir():
                (self.records / "state.json").unlink(missing_ok=True)
                folder.unlink(missing_ok=True)
                folder.mkdir()

    @property
    def _levels(self) -> list[Path]:
        downwards = (*reversed(self.path.parents), self.path)
        return [folder for folder in downwards if folder.is_relative_to(self.folder)]
