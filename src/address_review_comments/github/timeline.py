"""What has happened on a pull request, and which bots have yet to review it."""

from collections.abc import Iterable
from datetime import datetime
from urllib.parse import urlencode

from pydantic import AliasChoices, AliasPath, Field, TypeAdapter, ValidationError

from address_review_comments.errors import Problem
from address_review_comments.github.client import ApiAnswer, GitHub, PageSize
from address_review_comments.github.failures import NotFound
from address_review_comments.github.paging import read_all
from address_review_comments.github.reports import PULL_REQUEST, ask, problem_of
from address_review_comments.github.shapes import GHOST, Actor, Page, Shape
from address_review_comments.model.base import Model
from address_review_comments.model.bots import plain_login
from address_review_comments.model.review import Repository

_KINDS = {
    "PullRequestCommit": "push",
    "HeadRefForcePushedEvent": "force_push",
    "PullRequestReview": "review",
    "IssueComment": "comment",
    "LabeledEvent": "labeled",
    "UnlabeledEvent": "unlabeled",
    "MergedEvent": "merged",
    "ClosedEvent": "closed",
    "ReopenedEvent": "reopened",
}


class Event(Model):
    at: datetime
    pull_request: int
    kind: str
    actor: str
    detail: str
    url: str


class Timeline(Model):
    events: list[Event]
    # Pushes and what bots wrote, each at the time of its last edit.
    pushes_and_bots: list[Event]
    awaited_bots: list[str]
    problem: str | None


class _Item(Shape):
    """Any kind of timeline item. Each has one of the choices for a field, at most."""

    kind: str = Field(alias="__typename")
    time: datetime | None = Field(
        validation_alias=AliasChoices(
            AliasPath("commit", "committedDate"), "submittedAt", "createdAt"
        )
    )
    last_edited_at: datetime | None = None
    actor: Actor | None = Field(
        None,
        validation_alias=AliasChoices("author", "actor", AliasPath("commit", "author", "user")),
    )
    git_name: str | None = Field(None, validation_alias=AliasPath("commit", "author", "name"))
    text: str = Field(
        "",
        validation_alias=AliasChoices(
            AliasPath("commit", "messageHeadline"), AliasPath("label", "name")
        ),
    )
    state: str = ""
    url: str = ""


class _Asked(Shape):
    # Empty for a team.
    kind: str = Field("", validation_alias=AliasPath("requestedReviewer", "__typename"))
    login: str = Field("", validation_alias=AliasPath("requestedReviewer", "login"))


class _PullRequest(Shape):
    url: str
    review_requests: Page[_Asked] | None
    head_ref_name: str
    # None once a fork has been deleted.
    head_repository: str | None = Field(
        None, validation_alias=AliasPath("headRepository", "nameWithOwner")
    )
    # The last push to any of that repository's branches.
    pushed_at: datetime | None = Field(
        None, validation_alias=AliasPath("headRepository", "pushedAt")
    )


class _Push(Shape):
    timestamp: datetime
    login: str = Field(GHOST, validation_alias=AliasPath("actor", "login"))
    activity_type: str = Field(alias="activity_type")


async def read_timeline(
    github: GitHub, repository: Repository, number: int, bot_logins: Iterable[str], since: datetime
) -> Timeline:
    """A push after `since` is given at its own time, and not only at its commits'."""
    size, answers, bots = PageSize(), list[ApiAnswer](), set(map(plain_login, bot_logins))

    async def read(cursor: str | None) -> Page[_Item]:
        answer = await ask(github, repository, "Timeline", size, number=number, cursor=cursor)
        answers.append(answer)
        page = Page[_Item].maybe_at(answer.data, *PULL_REQUEST, "timelineItems")
        return page or Page[_Item](nodes=[])

    def is_bot(actor: Actor | _Asked) -> bool:
        return actor.kind == "Bot" or plain_login(actor.login) in bots

    items = await read_all(read)
    pull = _PullRequest.maybe_at(answers[0].data, *PULL_REQUEST)
    events, pushes_and_bots = [], []
    for item in items:
        if pull is None or item.time is None:
            continue  # a pending review has no time
        event = Event(
            at=item.time,
            pull_request=number,
            kind=_KINDS[item.kind],
            actor=item.actor.login if item.actor else item.git_name or GHOST,
            detail=item.text or item.state.lower().replace("_", " "),
            url=item.url or pull.url,
        )
        events.append(event)
        is_written = event.kind in ("review", "comment")
        if "push" in event.kind or (is_written and item.actor and is_bot(item.actor)):
            pushes_and_bots.append(event.but(at=item.last_edited_at or event.at))
    problem = next(filter(None, map(problem_of, answers)), None)
    try:
        if pull and pull.pushed_at and pull.pushed_at > since:
            pushes_and_bots += await _last_push(github, pull, number)
    except NotFound:  # an older Enterprise Server does not list pushes
        pass
    except Problem as refusal:
        problem = problem or refusal.cause
    asked = pull.review_requests.nodes if pull and pull.review_requests else []
    return Timeline(
        events=events,
        pushes_and_bots=pushes_and_bots,
        awaited_bots=[reviewer.login for reviewer in asked if is_bot(reviewer)],
        problem=problem,
    )


async def _last_push(github: GitHub, pull: _PullRequest, number: int) -> list[Event]:
    """The timeline has only the dates of commits, which may be pushed long after."""
    query = urlencode({"ref": f"refs/heads/{pull.head_ref_name}", "per_page": 1})
    async with github.stream(f"repos/{pull.head_repository}/activity?{query}") as response:
        body = await response.aread()
    try:
        pushes = TypeAdapter(list[_Push]).validate_json(body)
    except ValidationError:
        raise Problem("GitHub's list of pushes could not be read.", "Try again.") from None
    about = {"pull_request": number, "kind": "push", "detail": "", "url": pull.url}
    return [
        Event.model_validate(about | {"at": each.timestamp, "actor": each.login})
        for each in pushes
        if each.activity_type != "branch_deletion"
    ]
