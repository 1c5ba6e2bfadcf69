"""After a hook has refused or altered a commit: its drafts go back to their checkpoints."""

from dataclasses import replace

from address_review_comments.errors import Problem
from address_review_comments.git.hooks import HookResult
from address_review_comments.git.refs import keep_change
from address_review_comments.git.trees import paths_between, replay, with_paths_from
from address_review_comments.model import events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import State
from address_review_comments.model.records import Records
from address_review_comments.run.build.plan import Step
from address_review_comments.run.context import Context
from address_review_comments.workspace.workspace import Workspace

_MOST_OUTPUT = 4000


def send_back(
    context: Context, workspace: Workspace, step: Step, made: str, result: HookResult
) -> None:
    """`made` is the tree that was committed, if any was. The hooks' edits join the changes.

    Raises a Problem if the commit holds several drafts, and none of them can be blamed.
    """
    git, store = context.git, context.store
    run, records = store.snapshot()
    changes = {key: change for key in step.item_ids if (change := records[key].change)}
    owners = {p: key for key, c in changes.items() for p in paths_between(git, c.old, c.new)}
    staged, files = paths_between(git, step.tree, made), workspace.read()
    on_disk = paths_between(git, step.tree, files)
    # Some formatters write to the index alone. Another file joins only if a hook staged it and
    # the workspace counts it as part of a change, which a copied `.env` never is.
    edited = with_paths_from(git, step.tree, made, staged & owners.keys())
    edited = with_paths_from(git, edited, files, on_disk & (staged | owners.keys()))
    output = f"\n{result.output[-_MOST_OUTPUT:]}".rstrip()
    if edited == step.tree:
        why = "A hook changed the commit." if result.ok else "The commit failed."
        why = "The commit was stopped." if result.was_stopped else why
        if len(step.item_ids) > 1:
            raise Problem(why + output, "")
        back: list[events.RecordEvent] = [
            events.Returned(why + output),
            events.Doubted("It could not be committed."),
        ]
        _apply(context, records, [(step.item_ids[0], event) for event in back])
        return
    paths, happened = paths_between(git, step.tree, edited), list[tuple[str, events.RecordEvent]]()
    for key, change in changes.items():
        if own := {path for path in paths if owners.get(path, step.item_ids[-1]) == key}:
            edits = with_paths_from(git, step.tree, edited, own)
            new = replace(change, new=replay(git, step.tree, edits, onto=change.new, rule="new"))
            kept = keep_change(git, run.key, run.base.commit, new, step.message)
            why = f"A hook has edited the change. The diff now holds its edits.{output}"
            happened.append((key, events.ChangeReplaced(kept, why, is_in_doubt=new == change)))
    _apply(context, records, happened)


def _apply(context: Context, seen: Records, happened: Happened) -> None:
    approved = [each for each in happened if seen[each[0]].state == State.APPROVED]
    context.store.apply_unless_moved(seen, approved)
