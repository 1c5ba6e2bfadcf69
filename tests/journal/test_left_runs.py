"""Runs that earlier releases left half done open whole, and can be finished.

left_runs/N-NAME.sql is the journal, in format N, of a real run that stood still at the named
point. N-NAME.json has the clone, the remote and GitHub at that moment. Neither is ever edited.
Each run has three threads, whose fixes add one.txt, two.txt and three.txt. The user has staged,
unstaged and untracked work, which says MINE.
"""

import hashlib
import json
import re
import zlib
from pathlib import Path

import pytest

from address_review_comments.git.runner import Git
from address_review_comments.journal.store import Store
from tests.git.support import Clone
from tests.journal.test_journal import KEY, restore
from tests.support.basics import git, write
from tests.support.runs import running
from tests.support.script import fix, replies

NAMES = "one", "two", "three"
# The three states after the upgrade. A + marks a record with a draft under a ref.
LEFT = {
    "checkpoint": "resolved skipped+ proposed+",
    "drafting": "resolved queued queued",
    "pre-commit": "proposed+ queued queued",
    "post-commit": "approved queued queued",
    "reply-arrived": "sending proposed+ queued",
    "resolving": "resolving proposed+ queued",
    "jobs": "proposed+ proposed+ proposed+",
    "push-first": "approved proposed+ queued",
    "no-commit": "resolved proposed+ queued",
}
RUNS = {f"{version}-{name}": states for version in (1, 2) for name, states in LEFT.items()} | {
    "1-host": "proposed+ queued queued",
    "2-reply-lost": "sending proposed+ queued",
    "2-host": "resolved proposed+ queued",
    "2-pending-review": "approved approved approved",
    "2-undone": "approved proposed proposed+",
    "2-group": "proposed+ grouped queued",
    "2-group-approved": "approved approved proposed+",
    "3-checkpoint": "approved+ proposed+ proposed+",
}


def rebuild_objects(clone, objects):
    """Writes git's files directly, since a git process for each would take most of a second."""
    for object_id, (kind, text) in objects.items():
        data = text.encode()
        if kind == "tree":
            entries = (line.split(maxsplit=3) for line in text.splitlines())
            data = b"".join(
                f"{mode.lstrip('0')} {name}\0".encode() + bytes.fromhex(entry_id)
                for mode, _, entry_id, name in entries
            )
        stored = f"{kind} {len(data)}\0".encode() + data
        assert hashlib.sha1(stored).hexdigest() == object_id
        file = clone / ".git/objects" / object_id[:2] / object_id[2:]
        if not file.exists():
            write(clone, {file: zlib.compress(stored)})


def rebuild_github(pull, left):
    pull.base_ref_oid, pull.head_ref_oid = left["base"], left["remote_refs"]["refs/heads/feature"]
    reviews = {each["id"]: pull.add_review(**each) for each in left["reviews"]}
    for fields in left["threads"]:
        comments = fields.pop("comments")
        thread = pull.add_thread("", **fields)
        thread.comments.clear()
        for comment in comments:
            thread.add_comment(**comment | {"review": reviews.get(comment["review"])})


@pytest.fixture
def clone(name, project, script):
    """The journal, the clone, the remote and GitHub are as the run left them."""
    left = json.loads(Path(__file__).with_name("left_runs").joinpath(f"{name}.json").read_bytes())
    runner = Git(project.clone)
    rebuild_objects(project.clone, left["objects"])
    updates = "".join(f"update {ref} {value}\n" for ref, value in left["refs"].items())
    pushes = (f"+{value}:{ref}" for ref, value in left["remote_refs"].items())
    runner.run("push", str(project.remote), *pushes)
    runner.run("update-ref", "--stdin", stdin=updates.encode())
    runner.run("update-index", "--index-info", stdin=left["index"].encode())
    write(project.clone, left["files"])
    rebuild_github(project.pull, left)
    project.pull.remote = project.remote
    for thread, word in zip(project.pull.threads, NAMES, strict=True):
        script.turns(thread.id, fix(f"{word}.txt", f"{word}\n", f"Reply {word}."))
    with restore(f"left_runs/{name}.sql", project.clone):
        return Clone(project.clone)


def mentions_users_work(folder, *revisions):
    return "MINE" in git(folder, "log", "--patch", "--format=", *revisions)


async def approve_everything(run, threads):
    await run.settle()
    for thread in threads:
        if run.record(thread).state == "skipped":
            await run.done(run.controller.reopen([thread.id]))
        if run.record(thread).state in ("queued", "drafting", "proposed"):
            await run.decide(thread, "resolve")


@pytest.mark.parametrize("name", RUNS)
async def test_a_run_that_an_earlier_release_left_is_finished(name, clone, project, script):
    before, threads = clone.state, project.pull.threads
    store = Store(KEY)
    states = [
        record.state + "+" * bool(record.change and record.change.ref) for record in store.records
    ]
    assert (" ".join(states), clone.state) == (RUNS[name], before)
    assert not mentions_users_work(clone.root, "--glob=refs/address-review-comments/drafts", "HEAD")
    typed = [(r.typed_reply, r.typed_message) for r in store.records if r.typed_reply]
    assert typed == [("Typed by hand.", "Typed message")] * ("checkpoint" in name)
    drafted = {record.id for record in store.records if record.draft}

    if "jobs" in name:  # its first two drafts both add one.txt, so the second is made again
        drafted.remove(threads[1].id)

    if "no-commit" in name:
        clone.sh("rm two.txt")  # as its checkpoint asks
        # Format 1 did not store the flag.
        async with running(script, no_commit=name.startswith("1-") or None) as run:
            await approve_everything(run, threads)
            assert await run.send() is None
        clone.sh("git add ???.txt three.txt; git commit -qm Fix ???.txt three.txt; git push -q")
    async with running(script) as run:
        if name == "3-checkpoint":
            half_typed = run.controller.unsent_text((threads[1].id, "feedback"))
            assert half_typed == "Half a “thought”\nand more"
            going = await run.outgoing()
            assert [each.record.id for each in going.answers] == [threads[0].id]
        await approve_everything(run, threads)
        assert await run.send() is None
        await run.finish()

    words = [f"Reply {word}." for word in NAMES]
    words[2] = "Typed by hand." if "checkpoint" in name else words[2]
    assert [[body.split("\n")[0] for body in replies(t)] for t in threads] == [[w] for w in words]
    assert all(thread.is_resolved for thread in threads) and not project.pull.pending_review
    assert drafted.isdisjoint(re.findall(r"Thread ID: (\w+)", "\n".join(script.prompts)))
    added = git(
        project.remote, "log", "--diff-filter=A", "--name-only", "--format=", "main..feature"
    )
    fixes = {f"{word}.txt" for word in NAMES} - ({"two.txt"} if "group" in name else set())
    assert sorted(added.split()) == sorted(fixes)
    assert not mentions_users_work(project.remote, "--all")
    assert before[2].items() <= clone.state[2].items()
    if "checkpoint" in name:
        assert "Typed message" in git(project.remote, "log", "--format=%s", "feature")


def test_a_failing_check_that_was_stored_as_information_opens_as_failing(project):
    with restore("left_runs/2-drafting.sql", project.clone) as journal:
        for position, kind in ((1, "check"), (2, "comment")):
            journal.execute(
                "UPDATE records"
                " SET data = json_set(data, '$.state', 'information', '$.item.kind', ?)"
                " WHERE json_extract(data, '$.position') = ?",
                (kind, position),
            )
    assert [record.state for record in Store(KEY).records] == ["resolved", "failing", "information"]
