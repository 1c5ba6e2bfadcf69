"""What `start_review_workflow` and `github_review_checkpoint` answer."""

from typing import Literal

from address_review_comments.git.places import Place
from address_review_comments.model.base import Model
from address_review_comments.model.record import Action, Record
from address_review_comments.model.review import Severity
from address_review_comments.run.draft import prompts
from address_review_comments.run.draft.brief import Brief
from address_review_comments.run.fetch.artifacts import withheld


class CommentForAgent(Model):
    author: str
    author_is_bot: bool
    body: str


class ItemForAgent(Model):
    id: str
    reviewer: str
    location: str
    path: str | None
    current_start_line: int | None
    current_end_line: int | None
    is_outdated: bool
    has_thread: bool
    severity: Severity
    diff_hunk: str
    comments: list[CommentForAgent]
    notes: list[str]
    # Why it comes back, if it has been drafted before.
    request: str | None
    # The code at `location` now, with line numbers, if its file has changed since the review.
    present_code: str | None = None
    # What the agent and the user have said about it so far, in earlier rounds too.
    exchange: list[str] = []


class ThreadForAgent(ItemForAgent):
    # Items that the user has grouped with it. Answer each in `also_answers`.
    grouped_with: list[ItemForAgent] = []
    # A line each. Those that the same change answers may go in `also_answers`.
    other_open_items: list[str] = []
    # Those that are drafted or decided. Name one in `relies_on` if you build on its change.
    decided_items: list[str] = []
    declined_before: list[str] = []


class Started(Model):
    """With nothing to address, there is only `next_steps`."""

    repository: str | None = None
    pull_request: int | None = None
    rules: str = ""
    artifacts: list[str] = []
    remaining: int = 0
    # The folder in which to edit and test.
    workspace: str | None = None
    next_thread: ThreadForAgent | None = None
    warnings: list[str] = []
    next_steps: list[str]


class CheckpointResult(Model):
    # `proposed`: the user decides later. So it is standalone, and for a bot's declined finding.
    action: Action | Literal["waiting", "proposed"]
    instructions: str | None
    thread_id: str
    reviewer: str
    location: str
    reply: str | None
    remaining: int
    # In a host: the folder in which to edit and test.
    workspace: str | None
    next_thread: ThreadForAgent | None
    next_steps: list[str]


def for_agent(brief: Brief) -> ThreadForAgent:
    lead = _thread(brief.record, brief.place)
    notes = [*lead.notes, *brief.facts]
    notes += [prompts.GROUP_RULE] if brief.members else []
    notes += [f"declined_before: {prompts.DECLINED_RULE}"] if brief.declined else []
    return ThreadForAgent(
        **dict(lead.but(notes=notes)),
        grouped_with=[_thread(member, None) for member in brief.members],
        other_open_items=brief.others,
        decided_items=brief.decided,
        declined_before=brief.declined,
    )


def _thread(record: Record, place: Place | None) -> ItemForAgent:
    thread, notes = record.item, prompts.facts_about(record.item, place)
    notes += prompts.conflicts_of(record)
    if place and place.location != thread.location:
        lines = {"current_start_line": place.first, "current_end_line": place.last}
        thread = thread.but(path=place.path, **lines)
    if record.needs_screening:  # an outsider has written since the agent was handed it
        thread = thread.but(comments=withheld(thread.comments))
    return ItemForAgent(
        **thread.model_dump(include=set(ItemForAgent.model_fields) - {"comments", "diff_hunk"}),
        has_thread=thread.kind == "thread",
        reviewer=thread.reviewer,
        location=thread.location,
        diff_hunk=prompts.hunk_that_fits(thread),
        comments=[
            CommentForAgent(author=c.author, author_is_bot=c.author_is_bot, body=c.body)
            for c in prompts.comments_that_fit(thread)
        ],
        notes=notes,
        present_code=prompts.present_code(place) if place else None,
        request=prompts.request_text(record),
        exchange=prompts.exchange_of(record),
    )
