"""Whether a pull request can be merged, and in which ways."""

import asyncio

from pydantic import AliasPath, Field

from address_review_comments.github.client import GitHub
from address_review_comments.github.reports import PULL_REQUEST, Overview, ask, read_overview
from address_review_comments.github.shapes import Page, Shape
from address_review_comments.model.merge_offer import MergeOptions, Method
from address_review_comments.model.review import Repository


class _Repository(Shape):
    merge_commit_allowed: bool
    squash_merge_allowed: bool
    rebase_merge_allowed: bool
    viewer_default_merge_method: str


class _Rule(Shape):
    type: str
    methods: list[str] | None = Field(
        None, validation_alias=AliasPath("parameters", "allowedMergeMethods")
    )


class _PullRequest(Shape):
    is_merge_queue_enabled: bool
    viewer_can_enable_auto_merge: bool
    is_linear: bool = Field(
        False, validation_alias=AliasPath("baseRef", "refUpdateRule", "requiresLinearHistory")
    )
    rules: Page[_Rule] | None = Field(None, validation_alias=AliasPath("baseRef", "rules"))


async def read_merge_options(github: GitHub, repository: Repository, number: int) -> MergeOptions:
    """The ways to merge that the settings allow, and the rules too, which admins could break."""
    answer = await ask(github, repository, "MergeOptions", None, number=number)
    if answer.problem:
        raise answer.problem
    settings = _Repository.at(answer.data, "repository")
    pull = _PullRequest.at(answer.data, *PULL_REQUEST)
    rules = pull.rules.nodes if pull.rules else []
    is_linear = pull.is_linear or any(rule.type == "REQUIRED_LINEAR_HISTORY" for rule in rules)
    allowed: dict[Method, bool] = {
        "merge": settings.merge_commit_allowed and not is_linear,
        "squash": settings.squash_merge_allowed,
        "rebase": settings.rebase_merge_allowed,
    }
    methods = [
        method
        for method, is_allowed in allowed.items()
        if is_allowed and all(method.upper() in rule.methods for rule in rules if rule.methods)
    ]
    methods.sort(key=lambda method: method.upper() != settings.viewer_default_merge_method)
    has_queue, can_wait = pull.is_merge_queue_enabled, pull.viewer_can_enable_auto_merge
    return MergeOptions(tuple(methods), has_queue, can_wait)


async def read_known_overview(
    github: GitHub, repository: Repository, number: int, head: str | None = None
) -> Overview:
    """Give GitHub a few seconds to learn of `head`, and to work out whether it can be merged."""
    pauses = [0.25, 0.5, 1, 2]
    while True:
        overview = await read_overview(github, repository, number)
        if overview.facts.is_known_for(head or overview.head_ref_oid) or not pauses:
            return overview
        await asyncio.sleep(pauses.pop(0))
