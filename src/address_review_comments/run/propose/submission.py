"""Checking what an agent proposes. Each refusal tells it how to put that right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import Field, TypeAdapter, ValidationError

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.model.base import Model
from address_review_comments.model.groups import objection_to_joining
from address_review_comments.model.record import (
    UNDECIDED,
    Approving,
    Description,
    DescriptionEdit,
    Draft,
    FollowUp,
    OtherAnswer,
    Proposal,
    Record,
    State,
    Turn,
)
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.decide.reply import (
    MAX_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    default_commit_message,
    description_of,
    reply_for,
    tidy,
)

_AGAIN = "Call again with that corrected."


class AlsoAnswer(Model):
    thread_id: str
    draft_reply: str = ""
    recommended_action: Approving = "resolve"
    declined_because: str = Field(
        default="", description="For the user, if you decline it: why it gets no change."
    )


@dataclass(frozen=True)
class Submission:
    """The arguments of a checkpoint call, as they came."""

    thread_id: str
    analysis: str | None = None
    draft_reply: str | None = None
    recommended_action: str | None = None
    commit_message: str | None = None
    follow_up_title: str | None = None
    follow_up_body: str | None = None
    follow_up_labels: Sequence[str] = ()
    also_answers: Sequence[AlsoAnswer] = ()
    question_for_user: str | None = None
    relies_on: Sequence[str] = ()
    pull_request_title: str | None = None
    pull_request_body: str | None = None

    @property
    def only_waits(self) -> bool:
        # Some models fill every argument, with nothing.
        texts = self.analysis, self.draft_reply, self.commit_message, self.follow_up_title
        return not (any(texts) or self.also_answers or self.question_for_user)


def parse_also_answers(text: str) -> list[AlsoAnswer]:
    """From the command's JSON."""
    try:
        return TypeAdapter(list[AlsoAnswer]).validate_json(text.strip() or "[]")
    except ValidationError as error:
        raise UsageProblem(
            f"--also-answers cannot be read: {error.errors()[0]['msg']}.",
            'Give a JSON list of {"thread_id", "draft_reply", "recommended_action"}.',
        ) from None


def checked_proposal(given: Submission, run: Run, records: Records, record: Record) -> Proposal:
    if question := tidy(given.question_for_user or "").strip():
        given = replace(
            given,
            analysis=given.analysis or "",
            draft_reply=given.draft_reply or "",
            recommended_action=given.recommended_action if given.draft_reply else "resolve",
        )
    action = (given.recommended_action or "").strip().lower()
    if action not in ("resolve", "post"):
        raise UsageProblem("recommended_action must be `resolve` or `post`.", _AGAIN)
    if given.analysis is None or given.draft_reply is None:
        raise UsageProblem("A proposal needs both analysis and draft_reply.", _AGAIN)
    proposal = Proposal(
        analysis=tidy(given.analysis),
        reply=tidy(given.draft_reply),
        recommended_action="resolve" if action == "resolve" else "post",
        commit_message=(record.item.kind != "update" and tidy(given.commit_message or "").strip())
        or default_commit_message(run, record.item),
        follow_up=_follow_up(given),
        also_answers=_other_answers(given, run, records, record),
        question=question or None,
        relies_on=_relied_on(given, records),
        description=_description(given, run),
    )
    if run.options.draft_replies == "bots" and (proposal.follow_up or proposal.description):
        raise UsageProblem(
            "The user writes all that people will read, also issues and the description.",
            "Say in your analysis what you advise, and call again without those.",
        )
    if run.is_users_to_write(record.item):
        proposal = replace(proposal, reply="")
    elif not proposal.reply and (action == "post" or proposal.follow_up):
        raise UsageProblem("draft_reply is empty, so there would be nothing to post.", _AGAIN)
    draft = Draft(proposal, record.turn or Turn(run.host or ""))
    excess = reply_for(run, record.item, draft, names_commit=False).excess()
    if max(len(proposal.analysis + question), len(proposal.commit_message)) > MAX_CHARACTERS:
        excess = f"analysis and commit_message may have {MAX_CHARACTERS:,} characters each."
    if excess:
        raise Problem(excess, "Shorten it, and call again.")
    return proposal


def _other_answers(
    given: Submission, run: Run, records: Records, lead: Record
) -> tuple[OtherAnswer, ...]:
    answers: dict[str, OtherAnswer] = {}
    for other in given.also_answers:
        reply, action = tidy(other.draft_reply), other.recommended_action
        reason = tidy(other.declined_because).strip()[:MAX_CHARACTERS]
        answer = OtherAnswer(other.thread_id.strip(), reply, action, reason)
        record, why = records.by_id.get(answer.item_id), None
        if answer.item_id in answers:
            why = "is named twice"
        elif (
            record is None
            or record.state not in UNDECIDED
            or record.needs_screening
            or record.is_stacked
            or record == lead
        ):
            # A repeated call may come after the user has decided on the group.
            why = (
                objection_to_joining(record, lead)
                if lead.state == State.DRAFTING or not record
                else None
            )
        elif run.is_users_to_write(record.item):
            answer = replace(answer, reply="")
        elif not answer.reply and answer.recommended_action == "post":
            why = "has an empty draft_reply, so there would be nothing to post"
        else:
            draft = Draft(Proposal("", answer.reply, "post", ""), lead.turn)
            why = reply_for(run, record.item, draft, names_commit=True).excess() and "is too long"
        if why:
            raise UsageProblem(f"In also_answers, {answer.item_id[:80]!r} {why}.", _AGAIN)
        message = default_commit_message(run, records[answer.item_id].item)
        answers[answer.item_id] = replace(answer, commit_message=message)
    return tuple(answers.values())


def _description(given: Submission, run: Run) -> DescriptionEdit | None:
    old = description_of(run.pull_request)
    title = " ".join(tidy(given.pull_request_title or "").split())
    new = Description(title or old.title, tidy(given.pull_request_body or "").strip() or old.body)
    if len(new.title) > MAX_TITLE_CHARACTERS or len(new.body) > MAX_CHARACTERS:
        limits = f"{MAX_TITLE_CHARACTERS} characters, and pull_request_body {MAX_CHARACTERS:,}"
        raise UsageProblem(f"pull_request_title may have {limits}.", _AGAIN)
    return DescriptionEdit(old, new) if new != old else None


def _relied_on(given: Submission, records: Records) -> tuple[str, ...]:
    ids = tuple(dict.fromkeys(filter(None, map(str.strip, given.relies_on))))
    if unknown := next((each for each in ids if each not in records.by_id), None):
        raise UsageProblem(f"In relies_on, {unknown[:80]!r} is not an item's id.", _AGAIN)
    for key in ids:
        if not ((other := records[records[key].lead or key]).version or other.commit):
            raise UsageProblem(
                f"In relies_on, {key} has no change to rely on: it is skipped, is not drafted yet, "
                "or is answered in words alone.",
                "Make the change yourself if this item needs it, and call again without that id.",
            )
    return ids


def _follow_up(given: Submission) -> FollowUp | None:
    title, body = " ".join(tidy(given.follow_up_title or "").split()), given.follow_up_body or ""
    if not title and (body.strip() or given.follow_up_labels):
        raise UsageProblem("A follow-up issue needs follow_up_title.", _AGAIN)
    labels = dict.fromkeys(filter(None, (tidy(label).strip() for label in given.follow_up_labels)))
    return FollowUp(title=title, body=tidy(body), labels=tuple(labels)) if title else None
