import json
from dataclasses import replace

import pytest
from pydantic import SecretStr

from address_review_comments.agent.events import PermissionAsked, UsageReported
from address_review_comments.agent.presets import AgentCommand
from address_review_comments.git.runner import Git
from address_review_comments.run.draft.worker import Worker
from address_review_comments.run.fetch.artifacts import top_folder
from address_review_comments.workspace.pool import Pool
from address_review_comments.workspace.workspace import Recipe
from tests.agent.test_session import Scripted
from tests.support.basics import new_repository, write

TRUST = "GEMINI_CLI_TRUST_WORKSPACE"


@pytest.fixture
def scripted(tmp_path):
    return Scripted(tmp_path)


@pytest.fixture
async def worker(scripted, home):
    clone = Git(new_repository(home / "shop", {"a": ""}))
    argv = (*scripted.argv[:-1], str(scripted.folder / "script.json"))
    with Pool(clone).lease() as workspace:
        await workspace.prepare(Recipe("main", None, True), clone.commit_id("HEAD"))
        worker = Worker(AgentCommand(None, argv), workspace, clone.root, SecretStr("token"))
        worker.server_argv = ["cat"]
        yield worker
        await worker.close()


async def test_a_nearly_full_conversation_gives_way_and_the_costs_add_up(scripted, worker):
    scripted.write(
        [{"usage": 100_000, "cost": 1.0}],
        [{"usage": 120_000, "cost": 2.0}, {"usage": 150_000}],
        [{"usage": 5000, "cost": 0.5}],
        state="state",
    )
    assert worker.usage == UsageReported()
    seen = []
    for _ in range(3):
        agent = await worker.agent()
        was_fresh = agent.is_fresh
        await agent.prompt("Thread ID: T")
        seen.append((was_fresh, worker.usage.context_used, worker.usage.cost))
    assert seen == [(True, 100_000, 1.0), (False, 150_000, 2.0), (True, 5000, 2.5)]
    await worker.close()
    assert worker.usage == UsageReported(cost=2.5, currency="USD")


async def test_an_agent_that_reports_nothing_is_judged_by_what_it_was_sent(scripted, worker):
    scripted.write([])
    was_fresh = []
    for _ in range(3):
        agent = await worker.agent()
        was_fresh.append(agent.is_fresh)
        await agent.prompt("x" * 200_000)
    assert was_fresh == [True, False, True]


async def test_reading_the_artifacts_raises_no_question(scripted, worker):
    def read(path):
        return {"ask": {"kind": "read", "locations": [{"path": str(path)}]}}

    scripted.write([read(top_folder() / "a/authored.diff"), read(scripted.folder / ".env")])
    worker.on_event = lambda event: isinstance(event, PermissionAsked) and event.refuse("No.")
    await (await worker.agent()).prompt("Go")
    assert [line["option"] for line in scripted.logged("permission")] == ["allow", "reject"]


async def test_gemini_may_read_the_artifacts_and_trusts_our_workspace(scripted, worker, home):
    clone = home / "shop"
    write(home, {".gemini/trustedFolders.json": json.dumps({str(clone): "TRUST_FOLDER"})})
    scripted.write([])
    worker.command = replace(worker.command, name="gemini")
    await worker.agent()
    [start] = scripted.logged("start")
    assert start["argv"] == [f"--include-directories={top_folder()}"]
    assert start["env"][TRUST] == "true"


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        ({}, None),
        ({"/code/other": "TRUST_FOLDER"}, None),
        ({"/code/other": "TRUST_PARENT"}, "true"),
        ({"/code": "TRUST_FOLDER", "/code/shop": "DO_NOT_TRUST"}, None),
        ({"/": "TRUST_FOLDER", "/code/shop": "DO_NOT_TRUST"}, "false"),
        ({"/state": "TRUST_FOLDER"}, "false"),
        ("damaged", None),
    ],
)
def test_a_workspace_is_trusted_only_if_the_clone_is(home, rules, told):
    write(home, {".gemini/trustedFolders.json": json.dumps(rules)})
    root = home.parents[-1]
    command = AgentCommand("gemini", ("gemini",)).for_folders(
        root / "state/1", root / "code/shop", home
    )
    assert command.env.get(TRUST) == told
