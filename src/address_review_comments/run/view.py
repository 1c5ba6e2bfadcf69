"""All that the screen may know of a run, at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from address_review_comments.agent.events import PermissionAsked
from address_review_comments.git.diff import FileDiff
from address_review_comments.git.places import Place
from address_review_comments.model.merge_offer import MergeOffer
from address_review_comments.model.record import UNDECIDED, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.build.outgoing import Answer, Outgoing, inputs_of
from address_review_comments.run.context import Context
from address_review_comments.run.decide.checkpoint import MOST_DECLINED, Checkpoint, declined_lists
from address_review_comments.run.decide.checkpoint_cache import open_checkpoints
from address_review_comments.run.decide.narrowing import matcher
from address_review_comments.run.draft.transcript import Transcript
from address_review_comments.run.live import Approval, Hold, Live
from address_review_comments.run.merging import offer_of
from address_review_comments.run.setting_offers import SettingOffer
from address_review_comments.run.summary import Summary, summary_of, usage_in_words

_LOCAL_COMMITS_IN_VIEW = 5


@dataclass(frozen=True)
class View:
    run: Run
    records: Records
    # The keys are items' ids.
    checkpoints: Mapping[str, Checkpoint]
    # For a bot's declined finding: all that are decided with it, if there are several.
    declined: Mapping[str, tuple[Checkpoint, ...]]
    needing_user: frozenset[str]
    offers: tuple[SettingOffer, ...]
    deciding: frozenset[str]
    approvals: Mapping[str, Approval]
    transcripts: Mapping[str, Transcript]
    questions: tuple[tuple[str, PermissionAsked], ...]
    places: Mapping[str, Place]
    usage: str | None
    progress: str
    hook_output: str
    hold: Hold | None
    # How many agents of our own there are.
    workers: int
    # The `worktree_setup` setting.
    setup: str | None
    decisions: int
    is_ending: bool
    # The item whose decision `u` takes back when no other is selected.
    last_decided: str | None
    # None for the moment that it takes to work it out.
    outgoing: Outgoing | None
    is_sending: bool
    send_news: str | None
    outdated_sends: int
    is_watching: bool
    watch_news: str | None
    approved_by: tuple[str, ...]
    # After `ask_to_merge`: the offer, or why there is none. None while GitHub is being asked.
    merge_offer: MergeOffer | str | None
    is_merging: bool
    # The failing checks that can be run again.
    can_rerun: frozenset[str]
    # None until everything is decided.
    summary: Summary | None

    @property
    def has_something_to_send(self) -> bool:
        run, records = self.run, self.records
        is_decided = records.count(State.APPROVED, State.SENDING, State.RESOLVING)
        has_commits = (
            run.base.local_commits or run.base.is_rewritten
        ) and not run.options.no_commit
        return bool(is_decided or has_commits or run.leaves_local_commits_out or run.own_review)

    @property
    def is_time_to_send(self) -> bool:
        """Whether the last decision has been made, and "What goes out" is the next step."""
        outgoing = self.outgoing
        is_over = self.summary and not self.deciding and self.run.options.one_review
        return bool(is_over and outgoing and (outgoing.answers or outgoing.plan.steps))

    @property
    def asks_to_run(self) -> bool:
        """Whether something waits for the user's leave to run an outsider's code."""
        run, records = self.run, self.records
        if run.may_run:
            return False
        to_draft = run.has_agent and records.count(State.QUEUED)
        to_build = self.outgoing and self.outgoing.has_code
        return bool(to_draft or to_build or records.count(State.CHECKING) or records.opening_code)

    def checkpoint_of(self, record: Record) -> Checkpoint | None:
        """The open checkpoint at which the item is decided: its own, or its group's."""
        found = self.checkpoints.get(record.lead or record.id)
        shared = self.declined.get(record.id)
        return replace(found, declined=shared) if found and shared else found

    def has_seen(self, answer: Answer) -> bool:
        """Whether the user has approved this very text since the screen opened."""
        approval = self.approvals.get(answer.record.id)
        return approval is not None and approval.reply == answer.reply

    def unseen_changes(self, outgoing: Outgoing) -> dict[str, list[FileDiff]]:
        """The diffs that go out on the strength of the journal alone, which others can write."""
        seen = {(key, approval.diff) for key, approval in self.approvals.items()}
        return {
            key: files
            for key, files in outgoing.diffs.items()
            if (key, self.records[key].approved_diff) not in seen
        }

    def must_be_read(self, outgoing: Outgoing) -> bool:
        """Whether it has something that no checkpoint of this process has shown."""
        has_many = len(outgoing.plan.base.local_commits) > _LOCAL_COMMITS_IN_VIEW
        is_new = any(each.description for each in outgoing.answers) or self.unseen_changes(outgoing)
        return has_many or bool(is_new) or not all(map(self.has_seen, outgoing.replies))


def current_outgoing(run: Run, records: Records, live: Live) -> Outgoing | None:
    """What would go out now, with its build if that is finished."""
    outgoing, build = live.outgoing, live.build
    if outgoing is None or outgoing.inputs != inputs_of(run, records):
        return None
    is_built = outgoing.has_code and build is not None and build.plan == outgoing.plan
    return replace(outgoing, build=build) if is_built else outgoing


def view_of(context: Context, live: Live, workers: int) -> View:
    run, records = context.store.run, context.store.records
    checkpoints = {
        key: checkpoint
        for key, checkpoint in open_checkpoints(run, records, live).items()
        if key not in live.deciding
    }
    held = {
        r.id
        for r in records.in_state(State.SCREENING, State.STALLED)
        if r.user_is != "opening the code"
    }
    lists = declined_lists(checkpoints.values(), matcher(run.narrowing))
    # They wait for those that may still join them, so that one decision covers all.
    is_opening = any(r.id not in checkpoints for r in records.those(_is_about_to_share))
    are_early = is_opening or (run.has_agent and records.awaits_bots_drafts and not run.narrowing)
    early = {c.record.id for each in lists if are_early and _can_wait(each) for c in each}
    is_over = not records.remaining
    return View(
        run=run,
        records=records,
        checkpoints=checkpoints,
        declined={c.record.id: each for each in lists for c in each if len(each) > 1},
        needing_user=frozenset({*checkpoints, *held} - live.deciding - early),
        offers=live.offers,
        deciding=live.deciding,
        approvals=live.approvals,
        transcripts=live.transcripts,
        questions=live.questions,
        places=live.places,
        usage=usage_in_words(live.usage.values()),
        progress=live.progress,
        hook_output=live.hook_output,
        hold=live.hold,
        workers=workers,
        setup=context.setup,
        decisions=live.decisions,
        is_ending=live.is_ending,
        last_decided=next(
            (key for key in reversed(live.history) if records[key].state not in UNDECIDED), None
        ),
        outgoing=current_outgoing(run, records, live),
        is_sending=live.sending is not None,
        send_news=live.send_news,
        outdated_sends=live.outdated_sends,
        is_watching=live.is_watching,
        watch_news=live.watch_news,
        approved_by=live.last_look.approved_by,
        merge_offer=offer_of(run, records, live),
        is_merging=live.merging is not None,
        can_rerun=frozenset(
            () if live.rerunning else filter(live.ci.workflow_runs, live.ci.causes)
        ),
        summary=summary_of(run, records, live, workers, is_final=False) if is_over else None,
    )


def _is_about_to_share(record: Record) -> bool:
    return record.can_share_checkpoint and not record.user_is


def _can_wait(declined: tuple[Checkpoint, ...]) -> bool:
    """Not if the list is full, or a host's agent waits for a decision on one of them."""
    return len(declined) < MOST_DECLINED and not any(each.record.is_from_host for each in declined)
