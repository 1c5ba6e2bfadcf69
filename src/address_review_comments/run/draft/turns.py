"""The two ends of a turn in a workspace: the files it starts from, and the change it made."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from address_review_comments.blocking import in_thread
from address_review_comments.git.refs import commit_with, keep_change
from address_review_comments.git.trees import Overlap, paths_between, replay, tree_of
from address_review_comments.model import events
from address_review_comments.model.change import Change, Start
from address_review_comments.model.record import Grounds, Proposal, RanCommand, Record, State
from address_review_comments.run.context import Context
from address_review_comments.run.decide.reply import default_commit_message
from address_review_comments.run.layout import layout_of
from address_review_comments.run.replay import with_code_edits
from address_review_comments.text import name_some
from address_review_comments.workspace.workspace import Workspace


async def start_turn(context: Context, workspace: Workspace, item_id: str) -> Start:
    """Give the workspace the base and every draft. Only those beneath the item's are committed."""
    commit, start = await in_thread(_start_of, context, item_id)
    await context.prepare(workspace, commit, start.files)
    return start


def change_after(context: Context, start: Start, files: str, message: str) -> Change | None:
    """The item's change, once its workspace holds the tree `files`. It keeps its place."""
    git, run = context.git, context.store.run
    own = start.own or Change(start.files, start.files)
    new = replay(git, start.files, files, onto=own.new, rule="new")
    if new == own.old and not own.update:
        return None
    if new == own.new and own.ref:
        return own
    change = replace(own, new=new, made_at=own.made_at or time.time())
    return keep_change(git, run.key, run.base.commit, change, message)


def end_turn(
    context: Context,
    workspace: Workspace,
    item_id: str,
    start: Start,
    files: str,
    failure: str | None = None,
    commands: tuple[RanCommand, ...] = (),
) -> None:
    record = context.store[item_id]
    proposal = record.turn.submitted if record.turn else None
    if record.state != State.DRAFTING:  # the user has settled it meanwhile
        context.store.apply(item_id, events.TurnDropped())
        return
    message = proposal.commit_message if proposal else "An unfinished draft"
    change = change_after(context, start, files, message)
    grounds = _grounds(context, record, start, proposal, change) if proposal else Grounds()
    others = tuple(_others_grounds(context, item_id, start, proposal, change)) if proposal else ()
    ended: list[events.RecordEvent] = [events.TurnEnded(change, grounds, failure, commands, others)]
    said = f"{proposal.analysis} {proposal.reply} {message}" if proposal else ""
    if ignored := workspace.edited_ignored(said):
        why = f"The agent edited {name_some(ignored)}. A change cannot hold what git leaves out."
        ended.append(events.Doubted(why))
    if inner := workspace.edited_submodules(files):
        why = f"The agent edited files inside {name_some(inner)}. A change cannot hold those."
        ended.append(events.Doubted(why))
    elif proposal and not (ignored or change or record.commit) and grounds == Grounds():
        # It may have edited only build output, or another folder.
        is_its_own = message != default_commit_message(context.store.run, record.item)
        if is_its_own and proposal.recommended_action == "resolve" and not proposal.follow_up:
            ended.append(events.Doubted("The agent wrote a commit message, but changed no code."))
    context.store.apply(item_id, *ended)


def _start_of(context: Context, item_id: str) -> tuple[str, Start]:
    git, (run, records) = context.git, context.store.snapshot()
    layout, record = layout_of(git, run, records), records[item_id]
    files, own, change = layout.top, None, record.change
    if change and change.update and not record.draft:  # its conflicts, with no draft above them
        files = with_code_edits(git, record, change.new)
        own = change if files == change.new else replace(change, new=files, ref="")
        return commit_with(git, change.update.merged, run.base.commit), Start(files, own)
    if change and (placed := layout.placed.get(item_id)):
        own = replace(change, old=placed.old, new=placed.new)
    else:
        if change:  # of a turn that was interrupted
            with suppress(Overlap):
                files = replay(git, change.old, change.new, onto=files)
        is_anew = not record.draft or (record.revision and record.revision.kind == "again")
        if files == layout.top and is_anew:
            files = with_code_edits(git, record, files)
        own = Change(layout.top, files) if files != layout.top else None
    # Those that the user has just grouped with it have lost their own changes.
    for member in (each for each in records.members_of(item_id) if not each.draft):
        edited = with_code_edits(git, member, files)
        if edited != files:
            own = own or Change(files, files)
            own = replace(own, new=replay(git, files, edited, onto=own.new, rule="new"), ref="")
            files = edited
    others = tuple((key, records[key].version) for key in layout.placed if key != item_id)
    return commit_with(git, own.old if own else files, run.base.commit), Start(files, own, others)


def _others_grounds(
    context: Context, lead: str, start: Start, proposal: Proposal, change: Change | None
) -> Iterator[tuple[str, Grounds]]:
    """An item that is declined in passing may be one that this very change has fixed."""
    paths = paths_between(context.git, change.old, change.new) if change else ()
    for answer in proposal.also_answers:
        if answer.declined_because or not change:
            other = context.store[answer.item_id]
            grounds = _grounds(context, other, start, proposal, None)
            if change and other.item.path in paths:
                grounds = replace(grounds, drafts=(*grounds.drafts, (lead, change.new)))
            yield other.id, grounds


def _grounds(
    context: Context, record: Record, start: Start, proposal: Proposal, change: Change | None
) -> Grounds:
    """What the agent says that it relies on, and what it may rely on without saying so.

    An agent that changes nothing may have found its item fixed by an unsent change to that file.
    """
    git, (run, records) = context.git, context.store.snapshot()
    only_asks = proposal.question and not proposal.reply
    path = None if change or record.commit or only_asks else record.item.path
    named = {*proposal.relies_on, *(key for key, _ in record.grounds.drafts)}
    named |= {other.lead or other.id for key in named if (other := records.by_id.get(key))}

    def touches(key: str) -> bool:
        other = records[key].change or records[key].committed
        return bool(path and other and path in paths_between(git, other.old, other.new))

    drafts = {key: version for key, version in start.drafts if key in named or touches(key)}
    # A change that it names need not have been a draft in its files: it may be pushed, or newer.
    for other in (records[records[key].lead or key] for key in proposal.relies_on):
        if other.id != record.id and (fix := other.change or other.committed):
            drafts.setdefault(other.id, fix.new)
    head, local = run.base.head, run.base.commit
    is_local = head != local and path in paths_between(git, tree_of(git, head), tree_of(git, local))
    return Grounds(tuple(drafts.items()), (local,) if is_local else ())
