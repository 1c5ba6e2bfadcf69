"""The migration from journal format 1 to format 2. It works on JSON, since the models change."""

import json
import sqlite3
from typing import Any

Json = dict[str, Any]


def from_format_1(journal: sqlite3.Connection) -> None:
    for table, upgrade in (("runs", _run), ("records", _record)):
        for row_id, data in journal.execute(f"SELECT rowid, data FROM {table}").fetchall():
            upgraded = json.dumps(upgrade(json.loads(data)))
            journal.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", (upgraded, row_id))


def _run(run: Json) -> Json:
    options = {"author_comments": run.pop("author_comments")}
    return run | {"mode": "host" if run["host"] else "checkout", "options": options}


def _record(old: Json) -> Json:
    item, note, caution = old.pop("thread"), old.pop("note"), old.pop("caution", None)
    item["kind"] = "thread" if item["has_thread"] else "finding" if "." in item["id"] else "comment"
    if item["id"].startswith("PRR_"):
        item["comments"][0]["review_state"] = "commented"
    turn = {"agent": old.pop("agent"), "worker": old.pop("desk"), "submitted": old.pop("submitted")}
    proposal, built_on, state = old.pop("proposal"), old.pop("built_on"), old["state"]
    action = old["decision"] and old["decision"]["action"]
    if state == "posted" and item["has_thread"] and action == "resolve":
        state = "unresolved" if note else "resolving"
    return old | {
        "item": item,
        "state": state,
        "message": note,
        "cautions": [caution] if caution else [],
        "revision": old["request"],
        "turn": turn if state == "drafting" else None,
        "draft": proposal and {"proposal": proposal, "turn": turn, "built_on": built_on},
        "is_change_unwanted": state == "skipped" and bool((old["change"] or {}).get("in_checkout")),
    }
