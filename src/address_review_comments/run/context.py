"""What every stage of a run works with: the user's repository, the journal and the workspaces."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.runner import Git
from address_review_comments.journal.locks import hold
from address_review_comments.journal.store import Store
from address_review_comments.model import run_events
from address_review_comments.workspace.env_files import secrets_in_env_files
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe, Workspace

_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Context:
    # The user's checkout.
    git: Git
    store: Store
    # The `worktree_setup` setting.
    setup: str | None = None
    # The user's GitHub token, which no draft and no command's environment may hold.
    token: str = ""
    # Told how the making of a workspace goes, and "" when it is over.
    on_progress: Callable[[str], object] = lambda text: None

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.git)

    @cached_property
    def env_secrets(self) -> Mapping[str, str]:
        return secrets_in_env_files(self.git)

    @property
    def host_pool(self) -> Pool:
        """For a host's agent alone: it may write in its whole root, so no build may lie there."""
        root = self.store.run.host_root
        return Pool(self.git, Path(root)) if root else self.pool

    @property
    def recipe(self) -> Recipe:
        run = self.store.run
        return Recipe(run.branch, self.setup, run.is_trusted, secrets=(self.token,))

    async def prepare(
        self, workspace: Workspace, commit: str, files: str | None = None, for_build: bool = False
    ) -> None:
        """Put the workspace on `commit`, with the tree `files` as its uncommitted state."""
        if not self.store.run.may_run:
            raise Problem("You have not let this outsider's code run.", "Answer that first.")
        try:
            notes = await workspace.prepare(
                self.recipe, commit, files=files, for_build=for_build, on_progress=self.on_progress
            )
        finally:
            self.on_progress("")
        if notes != self.store.run.workspace_notes:
            await in_thread(self.store.apply_to_run, run_events.WorkspacePrepared(notes))

    @contextmanager
    def locked(self, purpose: str) -> Iterator[None]:
        """One at a time for this purpose, among the picker's threads and a host's processes."""
        busy = Problem("Another process is busy with this run.", "Try again in a moment.")
        with hold(f"{purpose} {self.store.key}", busy, _PATIENCE_SECONDS):
            self.store.refresh()
            yield
