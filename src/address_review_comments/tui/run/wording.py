"""What the screen says about an item: its notices, and what is happening to it."""

from collections.abc import Iterator
from typing import NamedTuple

from address_review_comments.model.record import CheckResult, RanCommand, Record, State
from address_review_comments.program import NAME
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.offers import warnings_for
from address_review_comments.run.view import View
from address_review_comments.text import one_line
from address_review_comments.triage.titles import shortened
from address_review_comments.tui.run.text_lines import plain_lines, styled_line
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.prose_markdown import ProseLine

_COMMANDS_LISTED = 4


class Notice(NamedTuple):
    mark: str
    text: str
    style: str = "$text-warning"


def notice_lines(view: View, record: Record, *, is_small: bool, has_edit: bool) -> list[ProseLine]:
    """Each warning, and last what is in order, which shares a line if that saves room."""
    shown = view.checkpoint_of(record)
    notices = [*_evidence(shown, 1 if is_small else 5)] if shown else []
    notices += [Notice("!", "Your unsaved edit of the reply is kept: e opens it.")] * has_edit
    notices += [Notice("!", text) for text in warnings_for(view, record)]
    in_order = [notice for notice in notices if notice.mark in "✓$"]
    notices = [notice for notice in notices if notice not in in_order]
    shared = styled_line(*((f"{n.mark} {one_line(n.text)}  ", n.style) for n in in_order))
    is_shared = is_small and 0 < len(shared.text) <= 80
    notices += [] if is_shared else in_order
    lines = [line for n in notices for line in plain_lines(n.text, n.style, f"{n.mark} ")]
    return [*lines, shared] if is_shared else lines


def _evidence(checkpoint: Checkpoint, output_lines: int) -> Iterator[Notice]:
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


def command_lines(shown: Checkpoint) -> Iterator[ProseLine]:
    """The check and each command that the agent ran, with all their output."""
    ran = list(shown.draft.turn.commands) if shown.draft.turn else []
    if check := shown.check:
        how = "timed out" if check.status is None else f"status {check.status}"
        output = check.not_checked or check.output
        ran.insert(0, RanCommand(f"Check ({how}): {check.command}", not check.has_passed, output))
    for each in ran:
        mark, style = ("✗ ", "bold $text-error") if each.has_failed else ("✓ ", "bold")
        yield from plain_lines(each.command, style, mark)
        yield from plain_lines(f"{each.output.rstrip()}\n", margin="  ")


def status_of(view: View, record: Record) -> tuple[str, str]:
    """A title and a sentence, for an item that is not at a checkpoint."""
    run = view.run
    match record.state:
        case State.DRAFTING if record.turn:
            return f"{record.turn.agent} is working", "It has its own copy of your files."
        case State.SCREENING:
            return "Read this first", (
                "An outsider has written here, and the agent has a shell. "
                "It gets this thread only when you send it."
            )
        case State.STALLED:
            return "The agent has no proposal", record.message or ""
        case State.CHECKING:
            return "Running your check", f"$ {run.options.check}"
        case State.FAILING:
            again = ", or C to run it again" * (record.id in view.can_rerun)
            return "A failing check", f"Press o to have it fixed{again}."
        case State.QUEUED if record.needs_merging:
            return "Bringing the base branch in", "git merges it in a copy. Your files are yours."
        case State.QUEUED if record.item.kind == "update" and not run.has_agent:
            return "Yours to resolve", "v opens the code, with the conflicts marked."
        case State.APPROVED if record.draft:
            return "Approved, and not sent; u undoes it", record.draft.proposal.reply
        case State.INFORMATION:
            return "For information", "It asks for nothing. Press o to make work of it."
        case State.GROUPED if record.lead:
            lead = view.records[record.lead].item
            return "Grouped", f"It is answered with {lead.location}. m takes it out."
        case State.QUEUED if not (run.has_agent or record.item.takes_reply):
            return "Yours to do", "v opens the code."
        case State.QUEUED if not run.has_agent:
            return "Yours to answer", "e writes a reply, and v opens the code."
        case State.QUEUED if record.revision and record.revision.kind == "instructions":
            return "Queued, with your instructions", record.revision.text
        case State.PROPOSED:
            return "Opening the code" if record.user_is else "Drafted", ""
        case State.QUEUED:
            resume = f"/{NAME} in {run.host}" if run.host else f"{NAME} {run.pull_request.number}"
            idle = "" if view.workers else f" If no agent is at work, resume with {resume}."
            if not record.item.takes_reply:
                return "Queued", f"It waits for the agent, or v opens the code.{idle}"
            return "Queued", f"You can settle it now, or e writes the reply by hand.{idle}"
        case State.SKIPPED:
            return "Skipped", "Press o to reopen it, with its draft and its change."
    reply = record.draft.proposal.reply if record.draft else ""
    return record.state.capitalize(), "\n\n".join(filter(None, [reply, record.reply_url]))
