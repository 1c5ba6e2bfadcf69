"""Whom the token belongs to, whether it may write, and how much of its rate limit is left."""

from address_review_comments.github.client import ApiAnswer, GitHub
from address_review_comments.github.documents import QUERIES, load_document
from address_review_comments.github.shapes import Actor, Shape

# These have permissions and no scopes, yet GitHub may send an empty list of scopes for them.
_WITHOUT_SCOPES = ("ghu_", "ghs_", "github_pat_")


class RateLimit(Shape):
    limit: int
    remaining: int
    reset_at: str


class Account(Shape):
    viewer: Actor
    # An Enterprise Server may have none.
    rate_limit: RateLimit | None
    token_lacks_scope: bool


async def read_account(github: GitHub) -> Account:
    answer = await github.query_partial(load_document(QUERIES / "account.graphql"))
    if answer.problem:
        raise answer.problem
    return Account.at({**answer.data, "tokenLacksScope": lacks_scope(github, answer)})


def lacks_scope(github: GitHub, answer: ApiAnswer) -> bool:
    """Whether the token may not write. Fields such as `viewerCanReply` are about the user."""
    scopes = answer.headers.get("x-oauth-scopes")
    if scopes is None or github.token.get_secret_value().startswith(_WITHOUT_SCOPES):
        return False
    return {"repo", "public_repo"}.isdisjoint(map(str.strip, scopes.split(",")))
