"""Whether the review is coming to an end: its round, its growth, and the points that return."""

from collections.abc import Iterator
from dataclasses import replace

from address_review_comments.git.diff import commit_changes
from address_review_comments.git.history import blame_file, commits_by_id, lines_changed
from address_review_comments.git.runner import Git
from address_review_comments.journal.store import Store
from address_review_comments.model import events, run_events
from address_review_comments.model.groups import Happened
from address_review_comments.model.record import DONE, NOT_TAKEN_UP, UNSENT, Grounds, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.review import Review, ReviewThread
from address_review_comments.model.run import Rounds, Run
from address_review_comments.text import count


def note_rounds(git: Git, store: Store, review: Review) -> None:
    """Call it before records give way to new ones, which forget their commits."""
    if (rounds := _count(git, *store.snapshot(), review)) != store.run.rounds:
        store.apply_to_run(run_events.RoundsCounted(rounds))


def _count(git: Git, run: Run, records: Records, review: Review) -> Rounds:
    pull = review.pull_request
    theirs = [each for each in review.threads if each.reviewer.lower() != pull.author.lower()]
    theirs.sort(key=lambda thread: thread.comments[0].created_at)
    reviewed = list(dict.fromkeys(filter(None, (thread.original_commit for thread in theirs))))
    own = _own_commits(git, run, records)
    return Rounds(
        number=max(len(reviewed), 1 + _times_answered_back(review)),
        size=lines_changed(git, pull.base_sha, pull.head_sha),
        first_size=lines_changed(git, pull.base_sha, reviewed[0]) if reviewed else None,
        own_commits=own,
        on_own_lines=tuple(_on_lines_of(git, own, review, records)) if own else (),
    )


def rounds_in_words(rounds: Rounds) -> str | None:
    """None in the first round, of which there is nothing to say."""
    said = f"This is round {rounds.number} of the review. {what_rounds_did(rounds)}"
    return said.strip() if rounds.number > 1 else None


def what_rounds_did(rounds: Rounds) -> str:
    """The pull request's growth, and the findings that answers have caused, if there are any."""
    said = []
    if rounds.number > 1 and rounds.first_size and rounds.size and rounds.size != rounds.first_size:
        way = "grown" if rounds.size > rounds.first_size else "shrunk"
        sizes = f"from {rounds.first_size:,} to {count(rounds.size, 'changed line')}"
        said.append(f"The pull request has {way} {sizes} since its first review.")
    if number := len(rounds.on_own_lines):
        are = count(number, "finding is", "findings are")
        said.append(f"{are} on lines that were written in answer to earlier ones.")
    return " ".join(said)


def declined_before(records: Records) -> list[Record]:
    """The items that the user has let be answered with no change, in this run or an earlier."""
    decided = (DONE | UNSENT) - {State.SKIPPED}
    return [
        record
        for record in records.by_id.values()
        if record.state in decided and record.is_declined
        if record.draft and not record.draft.proposal.relies_on
    ]


def repeats_declined(records: Records) -> Happened:
    """A bot that makes a declined point again gets the same draft, with no turn of an agent's."""
    # A reply that may rest on a change may be true no longer, so the agent looks again.
    alike = (r for r in declined_before(records) if r.item.is_by_bots and r.grounds == Grounds())
    earlier = {_point(record.item): record for record in alike}
    for record in records.in_state(State.QUEUED) if earlier else ():
        is_untouched = not (record.draft or record.exchange or record.user_is or record.revision)
        point = _point(record.item) if is_untouched and record.item.is_by_bots else None
        if point and (same := earlier.get(point)) and (draft := same.draft):
            why = f"This repeats a point that was declined before. {draft.proposal.analysis}"
            proposal = replace(draft.proposal, analysis=why, also_answers=())
            turn = draft.turn and replace(draft.turn, commands=(), in_host=None)
            yield record.id, events.Drafted(replace(draft, proposal=proposal, turn=turn))


def _point(item: ReviewThread) -> object:
    """Who says what about which line of code, wherever that line has moved to.

    Not the title alone, which some bots give to many findings. A reworded repeat goes to the agent.
    """
    said, line = item.comments[0], item.diff_hunk.rpartition("\n")[2][1:].strip()
    return said.body and (said.author.lower(), *said.body.split(), item.path, line)


def _times_answered_back(review: Review) -> int:
    """How often a reviewer has written again after replies from here."""
    ours = {review.login.lower(), review.pull_request.author.lower()}
    # A bot answers every reply, which makes no new round.
    said = [
        comment
        for thread in review.threads
        for comment in thread.comments
        if comment is thread.comments[0] or not comment.author_is_bot
    ]
    times, is_answered = 0, False
    # Times are in whole seconds, and nothing may come between the replies of one review.
    everything = (*said, *review.summaries)
    for comment in sorted(everything, key=lambda c: (c.created_at, c.author.lower() not in ours)):
        if comment.author.lower() in ours:
            is_answered = is_answered or comment.had_footer
        elif is_answered:
            times, is_answered = times + 1, False
    return times


def _own_commits(git: Git, run: Run, records: Records) -> tuple[str, ...]:
    """The run keeps them, since a record forgets its commit when its thread comes back."""
    ids = {r.commit for r in records.by_id.values() if r.commit and r.item.takes_reply}
    found = commits_by_id(git, "--no-walk", "--ignore-missing", *sorted(ids), "--") if ids else []
    return tuple(sorted({*run.rounds.own_commits, *(commit.name for commit in found)}))


def _on_lines_of(git: Git, own: tuple[str, ...], review: Review, records: Records) -> Iterator[str]:
    pull = review.pull_request
    commits = commits_by_id(git, "--no-merges", f"{pull.base_sha}..{pull.head_sha}", "--")
    ours = {commit.id for commit in commits if commit.name in own}
    paths = {entry.path for entry in commit_changes(git, *sorted(ours))}
    for record in records:
        item, is_open = record.item, record.state not in DONE | NOT_TAKEN_UP
        # In a thread that we have answered, the lines are ours because it asked for them.
        is_new = is_open and not any(comment.had_footer for comment in item.comments)
        is_placed = item.current_end_line and item.diff_side == "RIGHT"
        if is_new and is_placed and item.path and item.path in paths and item.lines:
            first, last = item.lines
            if ours.intersection(blame_file(git, pull.head_sha, item.path)[first - 1 : last]):
                yield item.id
