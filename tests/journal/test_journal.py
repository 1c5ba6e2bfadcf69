"""journal-N.sql is a dump of format N. It is never edited: every later release must open it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from address_review_comments.errors import Problem
from address_review_comments.journal import local_reviews
from address_review_comments.journal.database import journal_file
from address_review_comments.journal.rows import dump
from address_review_comments.journal.self_reviews import load_self_review
from address_review_comments.journal.store import Store

KEY = "github.com/acme/shop#42"


def restore(name, clone="/shop"):
    journal_file().parent.mkdir(parents=True)
    script = (Path(__file__).parent / name).read_text("utf-8")
    connection = sqlite3.connect(journal_file(), isolation_level=None)
    connection.executescript(
        script.replace("'/shop'", f"'{clone}'").replace('"/shop"', f'"{clone}"')
    )
    return closing(connection)


@pytest.fixture
def stored(home):
    with restore("journal-1.sql") as connection:
        yield connection


# What a record of format 1 says of the item, the draft and what is on GitHub.
LASTING = ("thread", "position", "is_listed", "is_cleared", "request", "proposal", "commit")
LASTING += ("issue_number", "reply_id", "reply_url")


def in_words_of_format_1(record):
    row = json.loads(dump(record))
    row["item"]["has_thread"] = record.item.kind == "thread"
    proposal = row["draft"] and row["draft"]["proposal"]
    return row | {"thread": row["item"], "request": row["revision"], "proposal": proposal}


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == then


def test_a_journal_of_format_1_opens_whole(stored):
    tables = "runs", "records", "local_reviews", "self_reviews"
    rows = [
        json.loads(data)
        for name in tables
        for (data,) in stored.execute(f"SELECT data FROM {name}")
    ]
    rows = [{key: row[key] for key in LASTING} if "thread" in row else row for row in rows]
    store = Store(KEY)
    run = json.loads(dump(store.run)) | {"is_finished": store.run.is_finished}
    reviews = local_reviews.load("r1"), load_self_review("s1")
    opened = [run | run["options"], *map(in_words_of_format_1, store.records)]
    assert holds([*opened, *(review.model_dump(mode="json") for review in reviews)], rows)
    assert store["PRRT_1"].draft.proposal.reply == "Fixed “it”."
    assert [record.state for record in store.records] == ["sending", "proposed", "queued"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("PRAGMA user_version = 99", "newer release"),
        ("UPDATE records SET data = '{'", "damaged row"),
    ],
)
def test_a_journal_that_cannot_be_read_is_named_and_left_alone(stored, damage, said):
    stored.execute(damage)
    before = journal_file().read_bytes()
    with pytest.raises(Problem, match=said):
        Store(KEY)
    assert journal_file().read_bytes() == before
