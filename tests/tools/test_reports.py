import asyncio
import os

from mcp import Client, StdioServerParameters

from address_review_comments.program import own_command
from tests.reports.support import report

TWINS = {
    "summarize_review_status": "pull_requests",
    "triage_review_comments": "items",
    "diagnose_ci": "pull_requests",
    "stack_activity": "settled",
    "list_recent_unresolved": "items",
    "review_pr_descriptions": "pull_requests",
}


async def test_an_agent_gets_each_report_and_pages_through_a_long_one(
    project, tmp_path, monkeypatch
):
    threads = [project.pull.add_thread(f"Point {n}: " + 'é"' * 20_000) for n in range(12)]
    command, *arguments = own_command("mcp")
    server = StdioServerParameters(
        command=command, args=arguments, env=dict(os.environ), cwd=tmp_path
    )
    here = {"repo_path": str(project.clone)}
    async with Client(server) as client:
        offered = {tool.name: tool for tool in (await client.list_tools()).tools}
        results = {name: (await client.call_tool(name, here)).structured_content for name in TWINS}
        ids, offset = [], 0
        while offset is not None:
            asked = {**here, "pull_requests": ["#42"], "offset": offset}
            page = await client.call_tool("triage_review_comments", asked)
            assert len(page.model_dump_json().encode()) < 2**20
            ids += [item["id"] for item in page.structured_content["items"]]
            offset = page.structured_content["next_offset"]
        mine = await client.call_tool("summarize_review_status", {"mine": True})
        wrong = await client.call_tool("diagnose_ci", {**here, "pull_request": 99})

    for name, key in TWINS.items():
        assert offered[name].annotations.read_only_hint
        assert key in results[name]
    assert results["triage_review_comments"]["next_offset"]
    assert ids == [thread.id for thread in threads]
    assert [row["unanswered"] for row in mine.structured_content["pull_requests"]] == [12]
    assert wrong.is_error and "99" in wrong.content[0].text
    monkeypatch.chdir(project.clone)
    assert await asyncio.to_thread(report, "status") == results["summarize_review_status"]
