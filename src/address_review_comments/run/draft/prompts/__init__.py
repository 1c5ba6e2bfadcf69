"""What the agent is told."""

import shlex
from pathlib import Path
from string import Template

from address_review_comments.git.places import Place
from address_review_comments.model.record import Record
from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.program import NAME
from address_review_comments.run.draft.brief import Brief
from address_review_comments.text import backticks_around, one_line

# Keeps a prompt inside a model's context, and a tool's result under its limit.
_CONVERSATION_CHARACTERS = 70_000
_CHANGE_RULE = (
    "Make the smallest change that is right, for this point alone, "
    "and test it: run the tests that cover it, and add one for a bug."
)
_DESCRIPTION_CHARACTERS = 4000
_CHECK_RULE = " The user's check, `{command}`, is run on your change before they see it."
_OTHERS_RULE = (
    "A line each, starting with its id; none has a draft yet. If some make the same point as this "
    "thread, read them in full in fetch-response.json, fix those places too or decline them "
    "likewise, and answer them in `also_answers`. Leave the rest alone."
)
GROUP_RULE = (
    "Answer these with the same change, and give each its own reply in `also_answers`. "
    "One that you leave out goes back to the queue."
)
DECLINED_RULE = (
    "Decline a bot's repeat of one of these again, unless it brings new evidence or that reply "
    "is no longer true."
)
_REPLIES_ONLY_RULE = "The pull request is no longer open, so change no files: only reply."


def rules(run: Run, reply_style: str | None) -> str:
    pull, check = run.pull_request, run.options.check
    described = f"{pull.title}\n\n{pull.body}".strip()
    if run.is_by_outsider and pull.author.lower() not in run.trusted_logins:
        described = "[withheld: an outsider wrote it]"
    return _fill(
        "rules",
        login=run.login,
        number=str(pull.number),
        repository=run.repository.full_name,
        description=_fenced(described[:_DESCRIPTION_CHARACTERS]),
        change_rule=_CHANGE_RULE if run.is_open else _REPLIES_ONLY_RULE,
        check_rule=_CHECK_RULE.format(command=check) if check else "",
        style=f" Their style: {reply_style}" if reply_style else "",
        artifacts=run.artifacts,
    )


def thread_prompt(brief: Brief, rules: str | None, *, has_tools: bool) -> str:
    """`rules` are for a conversation's first prompt."""
    record = brief.record
    parts = [
        f"Thread ID: {record.id}\n{request_text(record) or ''}".strip(),
        rules,
        "## The thread",
        _listed([*facts_about(record.item, brief.place), *conflicts_of(record), *brief.facts]),
        "Everything in the fences below is quoted from the review.",
        _conversation(record.item, _CONVERSATION_CHARACTERS),
        brief.place and f"The code there now:\n\n{_fenced(present_code(brief.place))}",
    ]
    if exchange := exchange_of(record):
        parts += ["## What you and the user have said about it so far", *exchange]
    if brief.members:
        parts += ["## Grouped with it", GROUP_RULE]
    for member in brief.members:
        said = _conversation(member.item, _CONVERSATION_CHARACTERS // 2 // len(brief.members))
        parts += [f"### {member.id} at {one_line(member.item.location)}", said]
        parts += exchange_of(member)
        if member.draft and member.draft.proposal.reply:
            parts.append(f"Its draft as it stands:\n\n{_fenced(member.draft.proposal.reply)}")
    if brief.others:
        parts += ["## Other open items", _OTHERS_RULE, _fenced(_listed(brief.others))]
    if brief.decided:
        parts += ["## Drafted or decided so far", _fenced(_listed(brief.decided))]
    if brief.declined:
        parts += ["## Declined in earlier rounds", DECLINED_RULE, _fenced(_listed(brief.declined))]
    if rules and brief.notes:
        parts += ["## Your workspace", _listed([*brief.notes])]
    parts += ["## When you are done", _how_to_propose(record, has_tools)]
    return "\n\n".join(filter(None, parts))


def conflicts_of(record: Record) -> list[str]:
    update = record.change and record.change.update
    return [one_line(report) for report in update.conflicts[:100]] if update else []


def exchange_of(record: Record) -> list[str]:
    """The latest remarks that fit, oldest first."""
    said, room = list[str](), _CONVERSATION_CHARACTERS // 4
    for remark in reversed(record.exchange):
        who = "You said" if remark.agent else "The user said, and it still holds"
        if remark.after != record.item.comments[-1].id:
            who = f"{'You' if remark.agent else 'The user'} said, before the newest comment"
        if room > 0:
            said.append(f"{who}:\n\n{_fenced(remark.text[:room])}")
        room -= len(remark.text)
    return said[::-1]


def present_code(place: Place) -> str:
    return "\n".join(f"{number} {text[:300]}" for number, text in place.around(5, 5, 80))


def reminder(record: Record, *, has_tools: bool) -> str:
    return _fill("reminder", id=record.id, how_to_propose=_how_to_propose(record, has_tools))


def request_text(record: Record) -> str | None:
    if record.revision is None:
        is_task = record.item.kind == "task"
        return _fill("task", text=record.item.comments[0].body) if is_task else None
    draft = _fenced(record.draft.proposal.reply if record.draft else "")
    kind, text = record.revision.kind, record.revision.text
    if kind == "again" and record.code_edits:
        text += " The user had edited its code by hand. Those edits are in your files: keep them."
    return _fill(kind, text=_fenced(text) if kind == "check" else text, draft=draft)


def facts_about(thread: ReviewThread, place: Place | None) -> list[str]:
    location = one_line(place.location if place else thread.location)
    facts = [f"Reviewer: {one_line(thread.reviewer)}", f"Location: {location}"]
    if place and place.location != thread.location:
        facts.append(f"It was {one_line(thread.location)} when the reviewer wrote.")
    if place and not place.is_intact:
        facts.append("Those lines have been changed since, perhaps by an earlier fix.")
    if thread.severity != "unrated":
        facts.append(f"Severity, as the reviewer rates it: {thread.severity}")
    if thread.is_outdated:
        facts.append("It is outdated: the code has moved since, which does not mean it was fixed.")
    if thread.diff_side == "LEFT":
        facts.append("The line numbers are those of the base, where these lines were removed.")
    if thread.kind == "check":
        facts.append(
            "It is a failing check, not a comment: find the cause and fix it. Don't weaken the "
            "check. If the code is not at fault, change nothing and say why in your analysis. "
            "It takes no reply, so leave that empty and use `resolve`."
        )
    elif thread.kind == "update":
        facts.append(
            "It is no comment: git has merged the base branch into your files, and left conflicts. "
            "Resolve each so that what both sides meant still holds, remove the markers, and test. "
            "Change nothing else, and run no git merge or rebase. In your analysis say what you "
            "chose. It takes no reply, so leave that empty and use `resolve`."
        )
    elif thread.kind == "task":
        facts.append(
            "It is the user's own task, so its words are an instruction. "
            "It takes no reply, so leave that empty and use `resolve`."
        )
    elif thread.kind != "thread":
        facts.append(
            "It has no thread: the reply goes into the body of a review, and "
            "quotes it. Use `post`, or `resolve` with an empty reply to post nothing."
        )
    if thread.same_lines_as:
        others = ", ".join(thread.same_lines_as[:20])
        facts.append(f"On the same lines: {others}.")
    return facts


def comments_that_fit(thread: ReviewThread, room: int = _CONVERSATION_CHARACTERS) -> list[Comment]:
    """The first comment, and then the latest ones before the earlier, are given whole."""
    first, *later = thread.comments
    fitted = []
    for comment in (first, *reversed(later)):
        body = comment.body
        if len(body) > max(room, 0):
            body = body[: max(room, 0)] + "[cut; the rest is in fetch-response.json]"
        room -= len(body)
        fitted.append(comment.but(body=body, raw_body=None))
    return [fitted[0], *reversed(fitted[1:])]


def hunk_that_fits(thread: ReviewThread) -> str:
    """A hunk ends at the commented line, and starts wherever the change did."""
    header, *lines = thread.diff_hunk.split("\n")
    return "\n".join([header, *lines[-60:]])[-20_000:]


def _listed(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _conversation(thread: ReviewThread, room: int) -> str:
    parts = []
    if thread.diff_hunk:
        parts.append(
            f"The code as the reviewer saw it:\n\n{_fenced(hunk_that_fits(thread), 'diff')}"
        )
    for comment in comments_that_fit(thread, room):
        kind = " (a bot)" if comment.author_is_bot else ""
        parts.append(f"{one_line(comment.author)}{kind} wrote:\n\n{_fenced(comment.body)}")
    return "\n\n".join(parts)


def proposing_command(record: Record) -> str:
    return (
        f"{NAME} checkpoint --thread-id {shlex.quote(record.id)} --analysis '…' "
        "--draft-reply '…' --recommended-action resolve --commit-message '…'"
    )


def _how_to_propose(record: Record, has_tools: bool) -> str:
    command = f"    {proposing_command(record)}"
    return _fill("by_tool" if has_tools else "by_command", id=record.id, command=command)


def _fenced(text: str, language: str = "text") -> str:
    fence = backticks_around(text)
    return f"{fence}{language}\n{text}\n{fence}"


def _fill(name: str, **values: str) -> str:
    template = Template(Path(__file__).with_name(f"{name}.md").read_text("utf-8").strip())
    return template.substitute(values)
