"""A GitHub on loopback that executes real GraphQL over plain Python objects.

with MockGitHub() as github:
    pull = github.add_repository("acme/shop").add_pull_request(42)
    thread = pull.add_thread("This can be None.", path="cart.py", line=3)
    github.inject(faults.http_error(502, applied=True), on="resolveReviewThread")
    subprocess.run(command, env={**os.environ, **github.env})
"""

# Importing these registers their resolvers and routes.
from address_review_comments_mock.github import (
    branch,
    checks,
    faults,
    merging,
    mutations,
    opening,
    queries,
    rest,
    reviews,
    timeline,
)
from address_review_comments_mock.github.server import MockGitHub

__all__ = [
    "MockGitHub",
    "branch",
    "checks",
    "faults",
    "merging",
    "mutations",
    "opening",
    "queries",
    "rest",
    "reviews",
    "timeline",
]
