"""What the screen says about a thread: its choices, its notices, and what is happening to it."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from address_review_comments.model.record import UNDECIDED, CheckResult, Record, State
from address_review_comments.program import NAME
from address_review_comments.run.decide import warnings
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.open import PENDING_REVIEW
from address_review_comments.run.view import View
from address_review_comments.text import one_line
from address_review_comments.triage.titles import shortened
from address_review_comments.tui.widgets.lines import MUTED

_COMMANDS_LISTED = 4


class Notice(NamedTuple):
    mark: str
    text: str
    style: str = "$text-warning"


def evidence_for(checkpoint: Checkpoint, output_lines: int) -> Iterator[Notice]:
    """What the approval rests on, and first of all the agent's question."""
    if question := checkpoint.draft.proposal.question:
        yield Notice("?", f"The agent asks you: {question} Press 4 to answer.", "bold $text-accent")
    if checkpoint.check:
        yield from check_notices(checkpoint.check, output_lines)
    if checkpoint.is_the_suggestion:
        yield Notice("✓", "The diff is exactly the reviewer's suggestion.", "$text-success")
    elif checkpoint.is_the_suggestion is False:
        yield Notice("!", "The diff is not the reviewer's suggestion; a applies that in its place.")
    turn = checkpoint.draft.turn
    if turn and turn.commands:
        # A failed one is listed even if many came after it.
        listed = sorted(turn.commands, key=lambda ran: ran.has_failed)[-_COMMANDS_LISTED:]
        names = [
            f"{'✗' if ran.has_failed else '✓'} {shortened(one_line(ran.command), 40)}"
            for ran in turn.commands
            if any(ran is each for each in listed)
        ]
        names += [f"and {len(turn.commands) - len(listed)} more"] * (
            len(turn.commands) > len(listed)
        )
        has_failed = any(ran.has_failed for ran in listed)
        yield Notice("$", f"Ran: {'  '.join(names)}", "$text-error" if has_failed else MUTED)
    elif turn and turn.worker and checkpoint.files:
        yield Notice("$", "The agent ran no command.", MUTED)


def check_notices(check: CheckResult, output_lines: int) -> Iterator[Notice]:
    if check.not_checked:
        yield Notice("!", f"Not checked: {check.not_checked}", "bold $text-warning")
    elif check.has_passed:
        yield Notice("✓", f"Check passed: {check.command}", "$text-success")
    else:
        how = "timed out" if check.status is None else f"failed with status {check.status}"
        yield Notice("✗", f"Check {how}: {check.command} (c shows it all)", "bold $text-error")
        said = [line for line in check.output.splitlines() if line.strip()]
        yield from (Notice(" ", line[:300], "") for line in said[-output_lines:])


def evidence_in_full(checkpoint: Checkpoint) -> Iterator[tuple[str, bool, str]]:
    """Each command, whether it failed, and its output."""
    if (check := checkpoint.check) and not check.not_checked:
        how = "timed out" if check.status is None else f"status {check.status}"
        yield f"Check ({how}): {check.command}", not check.has_passed, check.output
    for ran in checkpoint.draft.turn.commands if checkpoint.draft.turn else ():
        yield ran.command, ran.has_failed, ran.output


def notices_for(view: View, record: Record, checkpoint: Checkpoint | None) -> list[str]:
    # A stalled item's message is the question itself.
    notices = [None if record.state == State.STALLED else record.message]
    for each in checkpoint.group if checkpoint else ():
        notices += [each.objection, *each.doubts, *each.record.cautions, *each.notices]
        notices += warnings.about_thread(each.record.item)
    notices += [*record.cautions, *record.doubts] if record.state in UNDECIDED else []
    if record.state in UNDECIDED:
        notices += warnings.about_thread(record.item)
        known = view.records.by_id
        if others := [
            known[key].item
            for key in record.item.same_lines_as
            if key in known
            and not known[key].lead
            and known[key].state in UNDECIDED
            and key != record.lead
        ]:
            named = ", ".join(f"{other.reviewer} ({other.location})" for other in others[:3])
            notices.append(f"On the same lines: {named}{', …' if len(others) > 3 else ''}.")
    return list(dict.fromkeys(filter(None, notices)))


def status_of(view: View, record: Record) -> tuple[str, str]:
    """A title and a sentence, for an item that is not at a checkpoint."""
    run = view.run
    match record.state:
        case State.DRAFTING if record.turn:
            return (
                f"{record.turn.agent} is working",
                "It has a copy of its own. Your files are yours.",
            )
        case State.SCREENING:
            return "Read this first", (
                "An outsider has written here, and the agent has a shell. "
                "It gets this thread only when you send it."
            )
        case State.STALLED:
            return "The agent has no proposal", record.message or ""
        case State.CHECKING:
            return "Running your check", f"$ {run.options.check}"
        case State.INFORMATION if record.item.kind == "check":
            return "A failing check", "Press o to have it fixed."
        case State.APPROVED if record.draft:
            return "Approved, and not sent; u undoes it", record.draft.proposal.reply
        case State.INFORMATION:
            return "For information", "It asks for nothing. Press o to make work of it."
        case State.GROUPED if record.lead:
            return (
                "Grouped",
                f"It is answered with {view.records[record.lead].item.location}. m takes it out.",
            )
        case State.QUEUED if not run.has_agent:
            return "Yours to answer", "e writes a reply, and v opens the code."
        case State.QUEUED if record.revision and record.revision.kind == "instructions":
            return "Queued, with your instructions", record.revision.text
        case State.PROPOSED:
            return "Opening the code" if record.user_is else "Drafted", ""
        case State.QUEUED:
            resume = f"/{NAME} in {run.host}" if run.host else f"{NAME} {run.pull_request.number}"
            idle = "" if view.workers else f" If no agent is at work, resume with {resume}."
            return "Queued", f"You can settle it now, or e writes the reply by hand.{idle}"
        case State.SKIPPED:
            return "Skipped", "Press o to reopen it, with its draft and its change."
    reply = record.draft.proposal.reply if record.draft else ""
    return record.state.capitalize(), "\n\n".join(filter(None, [reply, record.reply_url]))


def what_would_run(view: View) -> str:
    """For the question whether an outsider's code may run."""
    run, pull = view.run, view.run.pull_request
    things = ["your agent, which reads the settings in their tree"] if run.has_agent else []
    things += [f"the set-up, `{view.setup}`"] if view.setup else []
    things += [f"the check, `{run.options.check}`"] if run.options.check else []
    things.append("with choice 3, your git hooks, which may call scripts in their tree")
    return "\n".join(
        [
            f"@{pull.author} is no member or collaborator. Their code at {run.base.head[:7]} would "
            "be copied, and these would run in it, as you:",
            *(f"  - {thing}" for thing in things),
        ]
    )


def banners_for(view: View) -> list[str]:
    banners, hold = list(view.run.warnings) if view.decisions == 0 else [], view.hold
    if hold and hold.until is None:
        banners.insert(0, hold.reason)
    elif hold and hold.until and (left := round(hold.until - time.time())) >= 0:
        banners.insert(0, f"{hold.reason} {left // 60}:{left % 60:02} to go.")
    elif view.run.has_pending_review:
        banners.insert(0, PENDING_REVIEW)
    banners += filter(None, [view.watch_news, view.progress])
    if view.decisions == 0:
        banners += filter(None, [view.run.base.note, *view.run.workspace_notes])
    if view.send_news and not view.summary:
        banners.insert(0, view.send_news)
    if lines := view.hook_output.strip().splitlines():
        banners.insert(0, f"Hook: {lines[-1]}")
    if view.is_ending and view.is_sending:
        banners.insert(0, "Finishing the Send… Ctrl+Q leaves now, and the next run goes on.")
    return banners
