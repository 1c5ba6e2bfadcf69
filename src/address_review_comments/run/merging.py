"""How far a run's pull request is from its merge, by what was last read of it."""

from address_review_comments.model.merge_offer import MergeOffer, MergeOptions, merge_offer
from address_review_comments.model.merging import Standing, standing
from address_review_comments.model.record import UNDECIDED, UNSENT, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.live import Live
from address_review_comments.text import count


def standing_of(run: Run, records: Records, live: Live) -> Standing | None:
    """None until GitHub has spoken of this head."""
    facts, checks, look = live.merge_facts, live.ci.checks, live.last_look
    if facts is None or facts.head != run.base.head:
        return None
    # GitHub's own word on a conflict or a check is in the facts.
    undecided = sum(record.item.takes_reply for record in records.in_state(*UNDECIDED))
    return standing(
        facts,
        checks.state if checks and checks.head_sha == facts.head else "unavailable",
        unanswered=undecided + len(look.arrivals),
        unsent=records.count(*UNSENT, State.RESOLVING),
        unresolved=look.unresolved_threads,
    )


def offer_of(run: Run, records: Records, live: Live) -> MergeOffer | str | None:
    """What `M` offers, or why it offers nothing. None while GitHub is being asked."""
    if not isinstance(options := live.merge_options, MergeOptions):
        return options
    if not (live.merge_facts and (now := standing_of(run, records, live))):
        return "GitHub has not caught up with the last push. Try again in a moment."
    if live.last_look.is_in_stack and run.is_open:
        return "GitHub merges a stack together with all that is below. Do that on its page."
    doubts = []
    if run.base.head != live.own_head:
        doubts.append("a push that was not made from here")
    if run.base.local_commits or run.base.is_rewritten:
        doubts.append(f"commits on your branch {run.branch} that are not pushed")
    if drafts := sum(not r.item.takes_reply for r in records.in_state(*UNDECIDED)):
        doubts.append(f"{count(drafts, 'fix or update', 'fixes or updates')} not decided")
    if unresolved := live.last_look.unresolved_threads:
        doubts.append(f"{count(unresolved, 'thread')} still open")
    return merge_offer(live.merge_facts, options, now, doubts)
