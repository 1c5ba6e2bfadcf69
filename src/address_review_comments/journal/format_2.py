"""The migration from journal format 2 to format 3. It works on JSON, since the models change.

In format 2 a change lay in the user's checkout or in a worktree, and an approval committed it on
their branch. Here each open change becomes a draft under a ref. No file of theirs is touched.
"""

import json
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from address_review_comments.errors import Problem
from address_review_comments.git.refs import keep_change
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import Overlap, replay, tree_of
from address_review_comments.model.change import Change

Json = dict[str, Any]

_IN_CHECKOUT = (
    "An earlier release made this change in your checkout, and it is still there, uncommitted. "
    "Remove it there before you send, or it will be in the way."
)
_CUT_OFF = "An earlier release was drafting this in your checkout. Any edits are still there."
_NOT_PUSHED = "Its change was left in your checkout. Approve this only once you have pushed that."
_UNDONE = "You undid this with an earlier release, but its commit {:.7} is still on your branch."
_APPROVED = "You approved this with an earlier release, which had not committed it. Confirm it."


def from_format_2(journal: sqlite3.Connection) -> None:
    for key, saved_at, data in journal.execute(
        "SELECT pull_request, saved_at, data FROM runs"
    ).fetchall():
        run = json.loads(data)
        query = "SELECT rowid, data FROM records WHERE pull_request = ?"
        rows = {row_id: json.loads(text) for row_id, text in journal.execute(query, (key,))}
        by_id = {row["item"]["id"]: row for row in rows.values()}
        # Each change that has become a draft, by its item's id.
        drafts: dict[str, Change] = {}
        for row_id, row in sorted(rows.items(), key=lambda each: len(_beneath(each[1]))):
            record = _record(key, run, row, by_id, drafts) | _typed(row)
            update = "UPDATE records SET data = ? WHERE rowid = ?"
            journal.execute(update, (json.dumps(record), row_id))
        upgraded = json.dumps(_run(run, saved_at))
        journal.execute("UPDATE runs SET data = ? WHERE pull_request = ?", (upgraded, key))


def _run(run: Json, saved_at: float) -> Json:
    pull, options, filed = run["pull_request"], run["options"], run.get("filed_options", {})
    # Sending at once was the default, which only a setting can have made the user's choice.
    chose_timer = options.get("push_first") or filed.get("one_review") is False
    return run | {
        "options": options | {"one_review": options.get("one_review") or not chose_timer},
        "branch": run["branch"] or pull["head_branch"],
        "base": {"head": pull["head_sha"], "commit": pull["head_sha"]},
        "host": run["host"] if run["mode"] == "host" else None,
        "finished_at": saved_at if run["is_finished"] else None,
    }


def _record(
    key: str, run: Json, old: Json, by_id: dict[str, Json], drafts: dict[str, Change]
) -> Json:
    git, state, write = Git(Path(run["checkout"])), old["state"], old.get("write")
    landed = _landed(git, run, by_id.get(old.get("lead") or "", old))
    stored = (
        None if landed or (old.get("is_change_unwanted") and state != "skipped") else old["change"]
    )
    beneath = {each: drafts[each] for each in _beneath(old) if each in drafts}
    change = stored and _change(git, key, old, stored, beneath.values())
    if change and state != "skipped":
        drafts[old["item"]["id"]] = change
    new = old | {
        "change": change and asdict(change),
        "grounds": {"drafts": [(each, under.new) for each, under in beneath.items()]},
        "commit": landed or old["commit"],
        "check": None,
        "turn": None,
        "issue_request": write if write and write["kind"] == "issue" else None,
    }
    cautions, doubts = [*old.get("cautions", ())], []
    if old.get("started_from"):
        cautions.append(_CUT_OFF)
    elif change and old["change"]["in_checkout"]:
        cautions.append(_IN_CHECKOUT)
    if old.get("is_undone") and old["commit"]:
        doubts.append(_UNDONE.format(old["commit"]))
    if state == "drafting":
        state = "queued"
    elif state == "approved" and not landed:
        state, new["message"], new["decision"] = "proposed", _APPROVED, None
    elif state in ("approved", "committed", "awaiting push", "sending") and not old["reply_id"]:
        state = "sending" if write else "approved"
        if run["options"].get("no_commit") and not write:
            state, new["decision"] = "proposed", None
            doubts.append(_NOT_PUSHED)
    elif state in ("committed", "awaiting push", "sending") or (
        state == "resolving" and not old["reply_id"]
    ):
        state = "approved"
    if state == "information" and old["item"].get("kind") == "check":
        state = "failing"
    if state == "proposed" and old.get("lead"):
        state = "grouped"
    if (old.get("revision") or {}).get("kind") == "check":
        new["decision"] = None
    return new | {"state": state, "cautions": cautions, "doubts": doubts}


def _beneath(record: Json) -> list[str]:
    """The items whose changes lay under its own when it was drafted, the lowest first."""
    return list((record["draft"] or {}).get("built_on", ()))


def _typed(record: Json) -> Json:
    """What the user wrote is told by how the draft differs from what the agent handed in."""
    draft, revision = record["draft"] or {}, record["revision"] or {}
    is_asked = revision.get("kind") in ("edit", "feedback", "instructions") and revision["text"]
    now, handed_in = draft.get("proposal"), (draft.get("turn") or {}).get("submitted")
    asked = {"agent": None, "after": record["item"]["comments"][-1]["id"]}
    typed: Json = {"exchange": [asked | {"text": revision["text"]}] if is_asked else []}
    # A request to the agent is about the wording that it was shown, which may then change.
    if now and not is_asked and (handed_in or draft.get("source") == "person"):
        for name, field in (("typed_reply", "reply"), ("typed_message", "commit_message")):
            typed[name] = None if handed_in and handed_in[field] == now[field] else now[field]
    return typed


def _landed(git: Git, run: Json, record: Json) -> str | None:
    """The commit that was being made when the process was killed, if it was made."""
    landing = record.get("landing")
    if not (landing and record["state"] == "approved" and git.root.is_dir()):
        return None
    since = f"{landing['parent']}..refs/heads/{run['branch']}"
    for line in (git.ask("log", "--format=%H %T %P", since, "--") or "").split("\n"):
        if line.split()[1:] == [landing["tree"], landing["parent"]]:
            return line.split()[0]
    return None


def _change(
    git: Git, key: str, record: Json, stored: Json, beneath: Collection[Change]
) -> Change | None:
    before, after = stored["before"], stored["after"]
    if before["work"] == after["work"]:
        return None
    made_at = max([record["position"], *(each.made_at for each in beneath)]) + 1
    change = Change(before["work"], after["work"], made_at)
    message = (record["draft"] or {}).get("proposal", {}).get("commit_message") or "A draft"
    # Its trees hold the user's uncommitted work too, which no ref of ours may.
    with suppress(Problem, Overlap):
        if git.root.is_dir() and (head := before["head"]):
            tree = tree_of(git, head)
            for each in beneath:
                tree = replay(git, each.old, each.new, onto=tree)
            clean = Change(tree, replay(git, change.old, change.new, onto=tree), made_at)
            change = keep_change(git, key, head, clean, message)
    return change
