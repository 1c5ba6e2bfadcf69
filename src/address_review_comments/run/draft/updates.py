"""Updating the branch from its base, as an item. Only a conflict needs the agent."""

from address_review_comments.blocking import in_thread
from address_review_comments.errors import Problem
from address_review_comments.git.history import is_in
from address_review_comments.git.refs import keep_change
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import tree_of
from address_review_comments.git.updating import conflicts, merge_into_files
from address_review_comments.model import events
from address_review_comments.model.change import Change, Update
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import DONE, Draft, Proposal, Record
from address_review_comments.model.records import Records
from address_review_comments.model.review import Comment, Review, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.decide.reply import default_commit_message
from address_review_comments.run.replay import up_to_date
from address_review_comments.text import one_line
from address_review_comments.workspace.workspace import Workspace

# Every other draft lies on the update, and it comes first in the list.
_BENEATH_ALL = -1


def update_item(run: Run, why: str) -> ReviewThread:
    """Its comment's id names the base branch's commit, so that a later one is new work."""
    pull = run.pull_request
    item_id = f"UPDATE_{pull.number}"
    said = Comment(id=f"{item_id}@{pull.base_tip}", body=why, author="git", author_is_bot=True)
    return ReviewThread.without_place(item_id, "update", said)


def asked_update(run: Run, records: Records) -> Happened:
    """For `U`. An update that is under way stays as it is."""
    item = update_item(run, f"You have asked to bring {one_line(run.pull_request.base_branch)} in.")
    record = records.by_id.get(item.id)
    if record is None or not record.is_listed or record.state in DONE:
        yield item.id, events.Arrived(item, _BENEATH_ALL)


def why_update(git: Git, run: Run, review: Review, commit: str) -> str | None:
    """Why the pull request, at `commit`, cannot do without an update, if it cannot."""
    pull, base = review.pull_request, one_line(review.pull_request.base_branch)
    if not pull.base_tip or run.options.no_commit or run.obstacle_to_changes:
        return None
    if is_in(git, pull.base_tip, commit) or not git.commit_id(pull.base_tip):
        return None
    is_unknown = pull.mergeable == "unknown"
    if pull.mergeable == "conflict" or (is_unknown and conflicts(git, pull.base_tip, commit)):
        return f"This branch conflicts with {base}."
    entries = review.stack.entries if review.stack else ()
    if run.is_stacked or any(entry.head_branch == pull.base_branch for entry in entries):
        return f"The pull request below this one, on {base}, has changed."
    return None


def needed_update(context: Context, review: Review, records: Records) -> Happened:
    """One that the user has skipped comes again only once the base branch has moved."""
    run = context.store.run
    if not (why := why_update(context.git, run, review, run.base.commit)):
        return
    item = update_item(run, why)
    record = records.by_id.get(item.id)
    is_settled = record is not None and record.state in DONE
    if record is None or (is_settled and record.item.comments[0].id != item.comments[0].id):
        yield item.id, events.Arrived(item, _BENEATH_ALL)
    elif not record.is_listed:
        yield item.id, events.StillOpen(record.item, _BENEATH_ALL)


def awaiting_merge(run: Run, records: Records) -> Record | None:
    record = records.by_id.get(f"UPDATE_{run.pull_request.number}")
    is_due = record and record.is_listed and record.needs_merging and not record.user_is
    return record if is_due and run.may_run else None


async def merge_base_branch(context: Context, workspace: Workspace) -> None:
    """Have git merge. That is the draft, unless it leaves conflicts for the agent."""
    run, records = await in_thread(context.store.snapshot)
    if (record := awaiting_merge(run, records)) is None:
        return
    try:
        happened = await _merged(context, workspace, run, record)
    except Problem as problem:
        happened = [events.DraftFailed(str(problem))]
    await in_thread(context.store.apply_unless_moved, records, [(record.id, e) for e in happened])


async def _merged(
    context: Context, workspace: Workspace, run: Run, record: Record
) -> list[events.RecordEvent]:
    git, tip = context.git, run.pull_request.base_tip
    if not await in_thread(git.commit_id, tip):
        raise Problem("The base branch could not be fetched.", "Check `git fetch`, then retry.")
    if await in_thread(is_in, git, tip, run.base.commit):
        return up_to_date(run)
    message = default_commit_message(run, record.item)
    await context.prepare(workspace, run.base.commit)
    reports, paths = await in_thread(merge_into_files, workspace.git, tip)
    merged = await in_thread(workspace.read)
    update = Update(tip, run.base.commit, merged, reports, paths)
    change = Change(
        await in_thread(tree_of, git, run.base.commit), merged, _BENEATH_ALL, update=update
    )
    change = await in_thread(keep_change, git, run.key, run.base.commit, change, message)
    if paths:
        return [events.ConflictFound(change)]
    said = f"git has merged {one_line(run.pull_request.base_branch)} with no conflict."
    if run.options.update == "rebase":
        said += " The branch will be rebased to the same files, and the push forced."
    return [events.Drafted(Draft(Proposal(said, "", "resolve", message), source="git"), change)]
