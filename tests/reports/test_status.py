from address_review_comments.reports.scope import Request
from address_review_comments.reports.status import my_status, status
from tests.support.merging import main_moves


async def test_status_waits_to_learn_of_a_conflict_and_names_the_next_step(project):
    project.pull.remote, project.pull.review_decision = project.remote, "APPROVED"
    for report, files in ((status, {"app.py": "one\n"}), (my_status, {"app.py": "two\n"})):
        main_moves(project, files)
        found = await report(Request(project.clone))
        assert found.pull_requests[0].merging.line == "Your move: a conflict with main."
        assert "42`" in found.next_steps[0]
