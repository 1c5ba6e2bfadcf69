from address_review_comments.doctor import examine


async def test_doctor_fails_a_classic_token_with_no_scopes(project):
    project.github.scopes = []
    health = await examine(project.clone)
    (problem,) = (check for check in health.checks if check.status == "problem")
    assert not health.ok and "`repo` scope" in problem.hint
