"""Starting or resuming a run: the lock, the fetch and the journal. The checkout is only read."""

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from address_review_comments.blocking import in_thread
from address_review_comments.errors import NothingToDo, Problem
from address_review_comments.git.authored import fetch_commits
from address_review_comments.git.base import local_branch
from address_review_comments.git.checkout import edited_paths
from address_review_comments.git.commits import read_style
from address_review_comments.git.refs import delete_drafts, fetch_drafts
from address_review_comments.git.runner import Git
from address_review_comments.github.client import GitHub
from address_review_comments.github.finding import locate
from address_review_comments.journal.activity import pull_request_lock
from address_review_comments.journal.locks import hold
from address_review_comments.journal.runs import runs_in
from address_review_comments.journal.store import Store
from address_review_comments.model.change import Base
from address_review_comments.model.groups import changed_by
from address_review_comments.model.obstacles import obstacles
from address_review_comments.model.record import NOT_TAKEN_UP, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import PullRequest, Review
from address_review_comments.model.run import Run, run_key
from address_review_comments.model.run_events import heads_so_far
from address_review_comments.run.base import base_on, true_head
from address_review_comments.run.context import Context
from address_review_comments.run.draft.suggestions import draft_suggestions
from address_review_comments.run.draft.updates import needed_update, why_update
from address_review_comments.run.fetch.intake import Intake, take_in
from address_review_comments.run.last_look import earlier_reviewers, own_comments
from address_review_comments.run.news import news_for
from address_review_comments.run.reconcile import reconcile
from address_review_comments.run.recover import recover
from address_review_comments.run.rounds import note_rounds, repeats_declined
from address_review_comments.run.summary import left_out
from address_review_comments.settings import Settings
from address_review_comments.text import count, name_some
from address_review_comments.triage.items import WorkItems

PENDING_REVIEW = (
    "You have a pending review on this pull request, and GitHub allows only one. "
    "No reply can be sent until you submit or discard it there."
)
_DRAFTS_KEPT_SECONDS = 30 * 24 * 3600


def lock_pull_request(locks: ExitStack, key: str, patience: float = 0.3) -> None:
    taken = Problem(f"Another run is already working on {key}.", "Finish or abort that one first.")
    locks.enter_context(hold(pull_request_lock(key), taken, patience))


def run_asked_for(git: Git, settings: Settings, selector: str | None) -> Run | None:
    """The stored run on the pull request that is named, or else on the current branch."""
    repository, number = locate(git, settings, selector)
    for run in runs_in(git.root):
        is_same = run.key == run_key(repository, number or run.pull_request.number)
        if is_same and (number or run.branch == git.branch()):
            return run
    return None


def settings_for_run(git: Git, settings: Settings, selector: str | None) -> Settings:
    """With the options of the unfinished run that this one would resume."""
    run = run_asked_for(git, settings, selector)
    return settings.resuming(run) if run and not run.is_finished else settings


@dataclass(frozen=True)
class Opening:
    """The pull request's lock is added to `locks`."""

    git: Git
    settings: Settings
    locks: ExitStack
    host: str | None = None
    has_agent: bool = True
    # Whether to open even with nothing to address, as for a merge.
    stays: bool = False
    is_stacked: bool = False

    async def open(self, selector: str | None, arguments: str, github: GitHub | None) -> Store:
        stores: list[Store] = []
        intake = await take_in(
            self.git,
            self.settings,
            selector,
            arguments=arguments,
            before_run=lambda review, items: stores.append(self._check(review, items)),
            github=github,
        )
        await in_thread(self._record, stores[0], intake)
        return stores[0]

    def _check(self, review: Review, items: WorkItems) -> Store:
        key = run_key(review.repository, review.pull_request.number)
        lock_pull_request(self.locks, key, patience=5 if self.host else 0.3)
        store = Store(key)
        run = self._run(store, review, items)
        can_merge = items.approved_by and not self.settings.stack
        stays = (self.settings.watch or self.stays or can_merge) and not self.host and run.is_open
        has_work = stays or run.own_review or _has_work(store.records, items, review, run)
        if not (has_work or _needs_update(self.git, run, review)):
            name = f"{review.repository.full_name}#{review.pull_request.number}"
            why = left_out(items.notes, items.awaiting_reviewer)
            if items.information:
                some = count(len(items.information), "item")
                why.append(f"For information: {some}, which `triage --all` shows.")
            raise NothingToDo(
                f"Nothing to address: {name} has no unresolved threads that wait for you.",
                " ".join(why) or "Run it again when a reviewer has written.",
            )
        if obstacle := obstacles(review.pull_request).get("reply"):
            raise Problem(obstacle.cause, obstacle.hint)
        threads = [item for item in items.items if item.kind == "thread"]
        if threads and not any(thread.can_reply for thread in threads):
            raise Problem(
                f"The token of {review.login} cannot reply on this pull request.",
                "Use one with `pull-requests: write`, such as the one from `gh auth login`.",
            )
        return store

    def _record(self, store: Store, intake: Intake) -> None:
        git, review, items, earlier = self.git, intake.review, intake.items, store.saved_run
        pull, resumes = review.pull_request, earlier is not None and not earlier.is_finished
        _delete_old_drafts(git)
        if earlier and earlier.checkout != str(git.root):
            fetch_drafts(git, store.key, earlier.checkout)
        run = replace(
            self._run(store, review, items),
            artifacts=str(intake.artifacts),
            branch=local_branch(git, review.repository, pull),
            style=read_style(git, pull.head_sha, requires_sign_off=pull.requires_sign_off),
            warnings=(
                *self.settings.warnings,
                *intake.warnings,
                *_limits(review, items),
                *_about_unseen_edits(git, pull),
            ),
        )
        run = replace(run, base=base_on(git, run, true_head(git, run, pull.head_sha)))
        store.save_run(run)
        context = Context(git, store)
        recover(context)
        note_rounds(git, store, review)
        store.apply_all(lambda known: reconcile(known, items, review, run, resumes=resumes))
        if earlier:  # otherwise every record has just been made from this review
            store.apply_all(lambda known: news_for(review, run, known))
        store.apply_unless_moved(store.records, needed_update(context, review, store.records))
        if store.run.rounds.own_commits:  # the new items may be on their lines
            note_rounds(git, store, review)
        store.apply_all(repeats_declined)
        draft_suggestions(context)

    def _run(self, store: Store, review: Review, items: WorkItems) -> Run:
        """As far as it is known before git has been asked."""
        pull = review.pull_request
        run = Run(
            repository=review.repository,
            pull_request=pull,
            login=review.login,
            checkout=str(self.git.root),
            artifacts="",
            branch=pull.head_branch,
            base=Base(pull.head_sha, pull.head_sha),
            options=self.settings.options,
            filed_options=self.settings.filed_options,
            host=self.host,
            has_agent=self.has_agent,
            is_stacked=self.is_stacked,
            author_only=items.author_only,
            awaiting_reviewer=items.awaiting_reviewer,
            notes=tuple(items.notes),
            has_pending_review=review.has_pending_review,
            reviewers=earlier_reviewers(review, items),
            own_comment_ids=tuple(comment.id for comment in own_comments(review)),
        )
        return _going_on_from(store, run) if store.saved_run else run


def _going_on_from(store: Store, run: Run) -> Run:
    """The new run, with what must outlast the one that the journal has."""
    earlier = store.run
    run = replace(
        run,
        base=earlier.base,
        rounds=earlier.rounds,
        earlier_heads=heads_so_far(earlier),
        host_root=earlier.host_root,
        launched_at=earlier.launched_at,
        allowed_heads=earlier.allowed_heads,
        has_given_files=earlier.has_given_files,
        trusted_logins=earlier.trusted_logins,
        check_drafts=earlier.check_drafts,
        own_review=earlier.own_review,
        has_pending_review=run.has_pending_review and not earlier.own_review,
    )
    if earlier.is_finished:
        return run
    if earlier.picker != "aborted":
        # It came to no summary, so what was said during it is still to be listed.
        replies = (record.reply_id for record in store.records.by_id.values())
        run = replace(run, own_comment_ids=(*{*earlier.own_comment_ids, *filter(None, replies)},))
    return replace(
        run,
        waiting_since=earlier.waiting_since,
        leaves_local_commits_out=earlier.leaves_local_commits_out,
        sends_rewritten_branch=earlier.sends_rewritten_branch,
        single_message=earlier.single_message,
        single_message_for=earlier.single_message_for,
        workspace_notes=earlier.workspace_notes,
    )


def _delete_old_drafts(git: Git) -> None:
    for run in runs_in(git.root):
        if run.finished_at and time.time() - run.finished_at > _DRAFTS_KEPT_SECONDS:
            delete_drafts(git, run.key)


def _needs_update(git: Git, run: Run, review: Review) -> bool:
    pull = review.pull_request
    if pull.mergeable == "yes" and not (run.is_stacked or review.stack):
        return False
    with suppress(Problem):
        fetch_commits(git, review.repository, pull)
        return why_update(git, run, review, pull.head_sha) is not None
    return False


def _has_work(known: Records, items: WorkItems, review: Review, run: Run) -> bool:
    """A skipped item counts, since the screen is where it can be reopened."""
    changed = changed_by(known, reconcile(known, items, review, run, resumes=False))
    after = Records({**known.by_id, **{record.id: record for record in changed}})
    return len(after.listed) > after.count(State.POSTED, State.RESOLVED, *NOT_TAKEN_UP)


def _about_unseen_edits(git: Git, pull: PullRequest) -> list[str]:
    if not (edited := set(edited_paths(git))) or pull.state != "open":
        return []
    listing = ("diff", "--name-only", "--no-renames", "-z", "--end-of-options")
    if both := edited.intersection(
        git.attempt(*listing, f"{pull.base_sha}...{pull.head_sha}").fields
    ):
        return [f"Drafts do not see your uncommitted edits to {name_some(both)}."]
    return []


def _limits(review: Review, items: WorkItems) -> list[str]:
    """What this run will not be able to do."""
    limits = []
    threads = [item for item in items.items if item.kind == "thread"]
    if review.pull_request.state != "open":
        limits.append(f"The pull request is {review.pull_request.state}: replies only, no commits.")
    elif obstacle := obstacles(review.pull_request).get("push"):
        limits.append(str(obstacle))
    if unanswerable := sum(not thread.can_reply for thread in threads):
        limits.append(f"The token cannot reply to {count(unanswerable, 'thread')}.")
    if any(not (thread.can_resolve or thread.is_resolved) for thread in threads):
        limits.append(
            "The token can reply but cannot resolve threads: that needs `contents: write`."
        )
    return limits
