"""What the picker offers for an item, and what each choice does to it."""

from address_review_comments.model.record import UNDRAFTED, Record, State
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.view import View
from address_review_comments.tui.widgets.picker import Choice

AT_CHECKPOINT = (
    Choice("1", "resolve", "post the reply, resolve thread"),
    Choice("2", "post", "post the reply, leave it open"),
    Choice("3", "edit", "have the draft reworded"),
    Choice("4", "feedback", "have code and draft changed"),
    Choice("5", "skip", "no reply, drop the change"),
    Choice("6", "abort", "stop, and summarize"),
)
# The choices that open a text box, and what it asks.
PROMPTS = {
    "edit": "How should the draft be reworded?",
    "feedback": "What should change in the code and the draft?",
    "answer": "Your answer to the agent's question",
    "instruct": "How should the agent go about it?",
    "issue": "Follow-up issue: anything it should say? (optional)",
    "narrow": "Narrow to: words, a path, @reviewer, bug flagged warning info unrated",
}
FOLLOW_UP = (
    "Don't fix this here. Undo your change for this thread, and propose a follow-up issue "
    "(follow_up_title, follow_up_body, follow_up_labels) with a reply that says so."
)


def at_checkpoint(view: View, shown: Checkpoint, own: Checkpoint) -> list[Choice]:
    """`own` is the part of `shown` for the item that is current."""
    record, effects = own.record, {}
    if record.is_answered:
        effects = {"resolve": "only resolve the thread", "post": "leave the thread open"}
    elif not record.item.has_thread:
        resolve = "as post: it has no thread" if own.reply.text else "done, and post nothing"
        effects = {"resolve": resolve, "post": "post it as a comment"}
    elif not own.reply.text:
        effects = {"resolve": "resolve it, with no reply"}
    if record.item.kind == "check":
        effects = {"resolve": "approve the fix" if shown.files else "done; it needs no change"}
    effects["skip"] = f"no reply, {_skip_effect(shown)}"
    if shown.members:
        effects["skip"] = (
            f"skip all {len(shown.group)}; {_skip_effect(shown)}"
            if own is shown
            else "take this one out, and skip it"
        )
    choices = [c._replace(effect=effects.get(c.name, c.effect)) for c in AT_CHECKPOINT]
    if shown.draft.proposal.question:
        choices[3] = Choice("4", "answer", "answer the agent's question")
    absent = ("" if view.run.has_agent else "34") + ("23" if record.item.kind == "check" else "")
    return [choice for choice in choices if choice.key not in absent]


def _skip_effect(shown: Checkpoint) -> str:
    if shown.record.patch:
        return "its edits stay in your files"
    if shown.record.commit:
        return "its commit stays"
    return "drop the change" if shown.files else "leave it open"


def without_checkpoint(view: View, record: Record) -> list[Choice]:
    """Empty where the item asks nothing now."""
    if record.state not in UNDRAFTED or record.user_is == "opening the code":
        return []
    resolve = "resolve it, with no reply" if record.item.has_thread else "done, and post nothing"
    first = [Choice("1", "resolve", resolve)]
    instruct = [Choice("4", "instruct", "tell the agent how, first")]
    if record.state == State.SCREENING:
        send = Choice("1", "send", "hand it to the agent")
        apply = Choice("1", "apply", "draft its suggestion")
        first = [apply if record.applies_suggestion else send]
        first.append(Choice("2", "trust", "the same, and ask no more about them"))
    elif record.state == State.STALLED:
        first, instruct = [Choice("1", "retry", "try it again")], [AT_CHECKPOINT[3]]
    if record.state == State.DRAFTING or not view.run.has_agent:
        instruct = []
    has_edits = record.change or record.turn
    skip = AT_CHECKPOINT[4] if has_edits else Choice("5", "skip", "no reply, leave it open")
    return [*first, *instruct, skip, AT_CHECKPOINT[5]]
