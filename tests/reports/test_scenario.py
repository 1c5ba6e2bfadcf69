import os

from address_review_comments.reports.scope import Request
from address_review_comments.reports.triage import triage
from address_review_comments_mock.demo import open_demo


async def test_the_stack_scenario_has_a_scripted_turn_for_each_item(tmp_path, monkeypatch):
    with open_demo(tmp_path / "mock", "stack") as demo:
        for name, value in demo.env.items() - os.environ.items():
            monkeypatch.setenv(name, value)
        stack = await triage(Request(demo.world.clone))
        merged = await triage(Request(demo.world.clone, [47]))

    scripted = {name for name in demo.world.turns if " " not in name}
    assert {item.id for item in stack.items + merged.items} == scripted
    assert {item.pull_request for item in stack.items} == {51, 52, 53}
    assert sum(not item.has_thread for item in stack.items) == 3
    assert sum(bool(item.same_lines_as) for item in stack.items) == 2
