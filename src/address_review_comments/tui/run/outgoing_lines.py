"""What goes out, in words: a line for each commit and each answer."""

from collections.abc import Iterator

from textual.content import Content

from address_review_comments.model.record import Record, State
from address_review_comments.run.build.outgoing import Answer, Outgoing
from address_review_comments.run.summary import OUTCOME_UNKNOWN
from address_review_comments.run.view import View
from address_review_comments.text import count, one_line
from address_review_comments.triage.titles import shortened
from address_review_comments.tui.run import wording
from address_review_comments.tui.run.reply_pane import issue_lines, reply_lines
from address_review_comments.tui.run.text_lines import plain_lines, styled_line
from address_review_comments.tui.widgets.hunk import changed_lines
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.prose_markdown import ProseLine

_HEADING = "bold $text-accent"
_WARNING = "$text-warning"
_CHECK_LINES = 5


def totals(outgoing: Outgoing) -> str:
    push = "one forced push" if outgoing.is_forced else "one push"
    parts = [push if outgoing.pushes else "one patch"] if outgoing.has_code else []
    parts += ["the description" for each in outgoing.answers if each.description]
    if replies := outgoing.replies:
        parts.append(f"one review with {count(len(replies), 'answer')}")
    if resolves := sum(each.record.resolves for each in outgoing.answers):
        parts.append(count(resolves, "resolve"))
    return ", ".join(parts) or "nothing for GitHub"


def outgoing_lines(view: View, outgoing: Outgoing, width: int, *, in_full: bool) -> list[ProseLine]:
    """What the user has not seen since the screen opened is always given in full."""
    lines = [*plain_lines(f"\n{view.send_news}", _WARNING)] if view.send_news else []
    lines += _code_lines(view, outgoing, in_full)
    for edit in filter(None, (each.description for each in outgoing.answers)):
        for part, text in edit.changed.items():
            lines += plain_lines(f"\nThe pull request's new {part}", _HEADING)
            lines += plain_lines(text, margin="  ")
    if replies := outgoing.replies:
        lines += plain_lines("\nOne review", _HEADING)
    elif view.run.own_review:
        lines += plain_lines("\nThe review that was begun here is deleted.", _HEADING)
    column = min(max((len(_name(each.record)) for each in replies), default=0), width * 2 // 5)
    for each in replies:
        how = "exactly" if in_full else "a line" if view.has_seen(each) else "all"
        lines += _answer_lines(each, column, width, how)
    if silent := [each for each in outgoing.answers if not each.posts]:
        lines += plain_lines("\nWith no reply", _HEADING)
        lines += [line for each in silent for line in _answer_lines(each, 0, width, "a line")]
    if outgoing.waiting:
        lines += plain_lines("\nNot yet", _HEADING)
    for record, reason in outgoing.waiting:
        lines += plain_lines(f"{_name(record)}: {reason}", _WARNING, margin="  ")
    return lines[1:]


def _code_lines(view: View, outgoing: Outgoing, in_full: bool) -> Iterator[ProseLine]:
    run, plan, build = view.run, outgoing.plan, outgoing.build
    if not outgoing.has_code:
        yield from plain_lines("\nNothing to push", MUTED)
    elif outgoing.pushes:
        verb = "Force-push" if outgoing.is_forced else "Push"
        yield from plain_lines(f"\n{verb} to {run.pull_request.head_branch}", _HEADING)
        rebased = build.rebased if build else ()
        for each in rebased[:-1]:  # the last stands for the update, and is listed below
            yield from plain_lines(
                f"{one_line(each.subject)}  (rebased)", margin=f"  {each.id[:7]} "
            )
        for commit, subject in () if rebased else plan.base.local_commits:
            yield from plain_lines(f"{one_line(subject)}  (yours)", margin=f"  {commit[:7]} ")
    else:
        yield from plain_lines(f"\nWrite into your files on {run.branch}, uncommitted", _HEADING)
    made, unseen = build.commits if build else (), view.unseen_changes(outgoing)
    for index, step in enumerate(plan.steps):
        commit_id, message = "·" * 7, step.message
        if index < len(made):
            commit_id, message = made[index].id[:7], made[index].message.rstrip()
            if build and step.brings_in and made[index].name in {c.name for c in build.leaving}:
                message = f"{one_line(made[index].subject)}  (rebased)"
        # No checkpoint of this process has shown this message.
        is_new = len(step.item_ids) > 1 or step.item_ids[0] in unseen
        text = message if in_full or is_new else message.partition("\n")[0]
        yield from plain_lines(text, margin=f"  {commit_id} " if outgoing.pushes else "  ")
        for file in (file for key in step.item_ids for file in unseen.get(key, ())):
            yield from changed_lines(file, indent="    ")
    if plan.base.note:
        yield from plain_lines(plan.base.note, _WARNING, margin="  ! ")
    if outgoing.has_code and build is None:
        doing = view.progress or view.hook_output.strip().rpartition("\n")[2]
        yield from plain_lines(doing or "Committing and checking…", MUTED, margin="  ")
    elif build and build.failure:
        yield from plain_lines(build.failure.strip(), "$text-error", margin="  ✗ ")
    elif build and build.check:
        for notice in wording.check_notices(build.check, _CHECK_LINES):
            yield from plain_lines(notice.text, notice.style, margin=f"  {notice.mark} ")


def _answer_lines(answer: Answer, column: int, width: int, how: str) -> Iterator[ProseLine]:
    """`how` much of its text is given: "a line", "all", or "exactly" as it is sent."""
    record, reply = answer.record, answer.reply
    action = "resolve" if record.resolves else "post" if answer.posts else "done"
    start, words = _name(record), ""
    if answer.posts and how == "a line" and record.draft:
        start = Content(start).truncate(column, ellipsis=True, pad=True).plain
        words = one_line(" ".join(record.draft.proposal.reply.split()))
        words = f"  {shortened(words, max(width - column - 13, 10))}"
    yield styled_line((f"  {action:<8}", "$text-primary"), (start, "bold"), words)
    if record.state == State.SENDING:
        yield from plain_lines(f"{OUTCOME_UNKNOWN} It is not posted twice.", _WARNING, "    ")
    opens = reply.issue if answer.posts and record.issue_number is None else None
    if answer.posts and how != "a line":
        text = plain_lines(reply.body()) if how == "exactly" else reply_lines(reply, width - 4)
        whole = [*text, *(issue_lines(opens) if opens else ())]
        yield from (line._replace(margin=f"    {line.margin}") for line in whole)
    elif opens:
        yield from plain_lines(f"It opens the issue “{one_line(opens.title)}”.", MUTED, "    ")


def _name(record: Record) -> str:
    return one_line(f"{record.item.location} · {record.item.reviewer}")
