"""What a picker's process knows beside the journal. None of it is stored."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from address_review_comments.agent.events import PermissionAsked, UsageReported
from address_review_comments.blocking import in_stoppable_thread
from address_review_comments.git.hooks import HookWatch
from address_review_comments.git.places import Place
from address_review_comments.model.merge_offer import MergeOffer, MergeOptions, Method
from address_review_comments.model.merging import MergeFacts
from address_review_comments.run.build.outgoing import Build, Outgoing
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.decide.reply import FullReply
from address_review_comments.run.draft.transcript import Transcript
from address_review_comments.run.fetch.failing_checks import CiFacts
from address_review_comments.run.last_look import LastLook
from address_review_comments.run.layout import Layout
from address_review_comments.run.setting_offers import SettingOffer
from address_review_comments.run.tasks import Updates

T = TypeVar("T")

_WORTH_WAITING_SECONDS = 20
_MOST_HOOK_OUTPUT = 8000


@dataclass(frozen=True)
class Hold:
    """Why nothing is being posted right now."""

    reason: str
    # In seconds since the epoch; None when nobody can tell.
    until: float | None = None

    @property
    def is_over(self) -> bool:
        return self.until is not None and self.until <= time.time()

    @property
    def is_long(self) -> bool:
        return self.until is None or self.until - time.time() > _WORTH_WAITING_SECONDS


@dataclass(frozen=True)
class Approval:
    """A key press on a reply and a change as they were shown. It is never stored."""

    reply: FullReply
    # The fingerprint of the diff.
    diff: str
    resolves: bool
    # The declined findings that the same key press approved.
    shared_by: tuple[str, ...] = ()
    at: float = field(default_factory=time.monotonic)


@dataclass
class Live:
    """Values are replaced, never changed in place: setting one notifies `updates`."""

    updates: Updates
    # The keys are items' ids.
    transcripts: Mapping[str, Transcript] = field(default_factory=dict)
    questions: tuple[tuple[str, PermissionAsked], ...] = ()
    layout: Layout | None = None
    checkpoints: Mapping[str, Checkpoint] = field(default_factory=dict)
    # Where the lines are now, for the items whose files have changed.
    places: Mapping[str, Place] = field(default_factory=dict)
    # By worker.
    usage: Mapping[str, UsageReported] = field(default_factory=dict)
    # The settings that the user has yet to be asked about, and why an answer was not saved.
    offers: tuple[SettingOffer, ...] = ()
    setting_news: str | None = None
    # How the making of a workspace goes.
    progress: str = ""
    # Items whose decision is not in the journal yet.
    deciding: frozenset[str] = frozenset()
    decisions: int = 0
    approvals: Mapping[str, Approval] = field(default_factory=dict)
    # The items whose decisions `u` goes back through, the latest last.
    history: tuple[str, ...] = ()
    outgoing: Outgoing | None = None
    build: Build | None = None
    # True while the user looks at what goes out.
    is_sending_wanted: bool = False
    # What the user has let go out, while it is on its way.
    sending: Outgoing | None = None
    # How the last Send goes, or why it stopped.
    send_news: str | None = None
    # What became of the user's checkout after it.
    checkout_news: str | None = None
    # Counts the Sends that stopped because something had changed, and are to be shown again.
    outdated_sends: int = 0
    pushed: int = 0
    # The refs that keep the heads which forced pushes have replaced.
    replaced_heads: tuple[str, ...] = ()
    # The reviewers to ask again, by login and node id, and the logins that have been asked.
    asking: tuple[tuple[str, str], ...] = ()
    asked: tuple[str, ...] = ()
    hook_output: str = ""
    hold: Hold | None = None
    last_look: LastLook = field(default_factory=LastLook)
    ci: CiFacts = field(default_factory=CiFacts)
    # None until they have been read.
    merge_facts: MergeFacts | None = None
    # Read when the user asks to merge, and None until then; or why they could not be.
    merge_options: MergeOptions | str | None = None
    # The head at the start, or the last one that was pushed from here.
    own_head: str = ""
    # The merge that the user has confirmed, and the workflow runs to start again, until done.
    merging: tuple[MergeOffer, Method | None] | None = None
    rerunning: tuple[int, ...] = ()
    is_watching: bool = False
    # What the watch has to say of its last look, or why it has ended.
    watch_news: str | None = None
    seconds_waited: float = 0
    is_ending: bool = False

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        self.updates.notify()

    async def with_hooks(self, work: Callable[[HookWatch], T]) -> T:
        """Run a git command in a thread, and show what its hooks print. Cancelling ends them."""

        def show(text: str) -> None:
            self.hook_output = (self.hook_output + text)[-_MOST_HOOK_OUTPUT:]

        watch = HookWatch(show)
        try:
            return await in_stoppable_thread(lambda: work(watch), watch.stop)
        finally:
            self.hook_output = ""
