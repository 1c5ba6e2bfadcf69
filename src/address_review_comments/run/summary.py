"""How a run stands at its end, for the last screen and for stdout."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from pydantic import Field

from address_review_comments.agent.events import UsageReported
from address_review_comments.model.base import Model
from address_review_comments.model.merging import CiState, Standing
from address_review_comments.model.record import NOT_TAKEN_UP, UNSENT, Record, State
from address_review_comments.model.records import Records
from address_review_comments.model.run import Run
from address_review_comments.run.fetch.failing_checks import CiFacts
from address_review_comments.run.live import Live
from address_review_comments.run.merging import standing_of
from address_review_comments.run.rounds import rounds_in_words
from address_review_comments.text import count, one_line

ItemOutcome = Literal[
    "resolved", "posted", "replied, not resolved", "skipped", "not posted yet", "undecided"
]
Tone = Literal["heading", "good", "plain", "quiet", "warning"]

OUTCOME_UNKNOWN = "Whether its reply arrived is not known until GitHub can be read again."
_CUT_OFF = "Sending was cut off. The next run looks at what has arrived, and offers the rest."
_KEYS = dict.fromkeys(("conflict", "behind"), "U brings the base branch in.")
_MOST_LISTED = 40
_WAIT_WORTH_TELLING = 20


class Line(NamedTuple):
    tone: Tone
    text: str


class ThreadOutcome(Model):
    id: str
    location: str
    reviewer: str
    outcome: ItemOutcome
    note: str | None
    commit: str | None
    reply_url: str | None
    issue_number: int | None
    kept_under: str | None


class Commit(Model):
    id: str
    subject: str


class CiSummary(Model):
    state: CiState
    # The commit that the checks ran on.
    commit: str | None = None
    failing: list[str] = []


class Summary(Model):
    repository: str
    pull_request: int
    aborted: bool
    # False on screen, where replies may still be on their way.
    is_final: bool = Field(default=True, exclude=True)
    # Whether the last Send stopped before its end.
    is_partly_sent: bool = Field(default=False, exclude=True)
    # Whether it is in one of GitHub's own stacks, which `M` does not merge.
    is_in_stack: bool = Field(default=False, exclude=True)
    threads: list[ThreadOutcome]
    unpushed_commits: list[Commit]
    pushed_commits: int
    author_only: int
    awaiting_reviewer: int
    new_threads: int
    # Links to comments under the user's login that passed no checkpoint.
    unapproved_comments: list[str]
    warnings: list[str]
    seconds_waited: int
    jobs: int | None
    # What was read and is not listed.
    notes: list[str] = []
    for_information: int = 0
    # The context and the cost, where the agent reports them.
    usage: str | None = None
    # None on screen, until it has been read.
    ci: CiSummary | None = None
    # What keeps it from merging. None until that has been read.
    merging: Standing | None = None
    # The decisions of which nothing has been sent.
    kept_decisions: int = 0
    reviews_requested_from: list[str] = []

    @property
    def is_complete(self) -> bool:
        return all(thread.outcome not in ("undecided", "not posted yet") for thread in self.threads)


class Summaries(Model):
    """What a run prints with `--json`: one entry, or with `--stack` several."""

    pull_requests: list[Summary]


def summary_of(run: Run, records: Records, live: Live, workers: int, *, is_final: bool) -> Summary:
    hold = live.hold.reason if live.hold and is_final and not live.hold.is_over else None
    look, watched = live.last_look, live.watch_news if is_final else None
    sent = _CUT_OFF if is_final and live.sending else live.send_news
    news = [sent, live.checkout_news, run.base.note, hold, look.failure, watched]
    news.append(live.setting_news)
    waiting = (
        {each.record.id: each.reason for each in live.outgoing.waiting} if live.outgoing else {}
    )
    is_sending = live.sending is not None and not is_final
    return Summary(
        repository=run.repository.full_name,
        pull_request=run.pull_request.number,
        aborted=run.picker == "aborted",
        threads=[
            _outcome_of(record, waiting.get(record.id), is_final, is_sending)
            for record in records
            if record.state not in NOT_TAKEN_UP
        ],
        is_final=is_final,
        is_partly_sent=live.send_news is not None,
        is_in_stack=look.is_in_stack,
        unpushed_commits=[] if run.options.no_commit else _unpushed(run, records),
        pushed_commits=live.pushed,
        author_only=run.author_only,
        awaiting_reviewer=run.awaiting_reviewer,
        new_threads=len(look.arrivals),
        unapproved_comments=[comment.url or comment.id for comment in look.unapproved],
        warnings=[*filter(None, news), *run.warnings],
        seconds_waited=round(live.seconds_waited),
        jobs=workers or None,
        notes=[
            *filter(None, [rounds_in_words(run.rounds)]),
            *run.notes,
            *run.workspace_notes,
            *(f"The head before the forced push is kept as {ref}" for ref in live.replaced_heads),
        ],
        for_information=records.count(State.INFORMATION),
        ci=_ci_of(live.ci, run) or (CiSummary(state="unavailable") if is_final else None),
        merging=standing_of(run, records, live),
        kept_decisions=0 if is_sending else records.count(State.APPROVED),
        reviews_requested_from=list(live.asked),
        usage=usage_in_words(live.usage.values()),
    )


def _unpushed(run: Run, records: Records) -> list[Commit]:
    """The user's own commits, and the private commit of each approved change."""
    commits = [Commit(id=commit, subject=subject) for commit, subject in run.base.local_commits]
    for record in records.stacked:
        if record.state in UNSENT and record.draft and record.change and record.change.commit:
            subject = record.draft.proposal.commit_message.partition("\n")[0]
            commits.append(Commit(id=record.change.commit, subject=subject))
    return commits


def _ci_of(ci: CiFacts, run: Run) -> CiSummary | None:
    if (checks := ci.checks) is None or ci.is_behind(run):
        return None
    failing = [check.name for check in checks.that_are("failing")]
    return CiSummary(state=checks.state, commit=checks.head_sha or None, failing=failing)


def _outcome_of(
    record: Record, waits: str | None, is_final: bool, is_sending: bool
) -> ThreadOutcome:
    by_state: dict[State, ItemOutcome] = {
        State.APPROVED: "replied, not resolved" if record.is_answered else "not posted yet",
        State.SENDING: "not posted yet",
        State.RESOLVING: "posted" if is_sending else "replied, not resolved",
        State.UNRESOLVED: "replied, not resolved",
        State.RESOLVED: "resolved",
        State.POSTED: "posted",
        State.SKIPPED: "skipped",
    }
    is_unknown = record.state == State.SENDING and not is_sending
    said = [record.message, waits, OUTCOME_UNKNOWN if is_unknown else None]
    # On screen, the ref of each approved change would only bury the rest.
    is_elsewhere = record.change and not (record.change.update or record.patch)
    names_ref = is_elsewhere and (is_final or record.state == State.SKIPPED)
    return ThreadOutcome(
        id=record.id,
        location=record.item.location,
        reviewer=record.item.reviewer,
        outcome=by_state.get(record.state, "undecided"),
        note="\n".join(filter(None, said)) or None,
        commit=record.commit,
        reply_url=record.reply_url,
        issue_number=record.issue_number,
        kept_under=record.change.ref if record.change and names_ref else None,
    )


def usage_in_words(usages: Collection[UsageReported]) -> str | None:
    """The fullest context, and what all the agents have cost."""
    shares = [u.context_used / u.context_size for u in usages if u.context_used and u.context_size]
    costs = [usage for usage in usages if usage.cost is not None]
    facts = [f"context {max(shares):.0%}"] if shares else []
    if costs:
        total = sum(usage.cost or 0 for usage in costs)
        facts.append(f"{total:.2f} {one_line(costs[0].currency or 'USD')}")
    return " · ".join(facts) or None


def left_out(notes: Iterable[str], awaiting_reviewer: int) -> list[str]:
    waiting = (
        f"Waiting for the reviewer: {count(awaiting_reviewer, 'thread')} that you have answered."
    )
    return [*notes, *([waiting] if awaiting_reviewer else [])]


def summary_lines(summary: Summary) -> Iterator[Line]:
    totals = Counter(thread.outcome for thread in summary.threads)
    told = ", ".join(f"{number:,} {outcome}" for outcome, number in totals.items())
    told = told or "nothing to address"
    title = "Summary (aborted)" if summary.aborted else "Summary"
    yield Line("heading", f"{title} of {summary.repository}#{summary.pull_request}: {told}")
    decided = [t for t in summary.threads if t.outcome != "undecided" or t.note or t.kept_under]
    listed = [t for n, t in enumerate(decided) if n < _MOST_LISTED or t.note or t.kept_under]
    named = set[str]()
    width = max((len(thread.outcome) for thread in listed), default=0)
    for thread in listed:
        yield from _thread_lines(
            thread.but(commit=None) if thread.commit in named else thread, width
        )
        named.add(thread.commit or "")
    if len(listed) < len(decided):
        yield Line("quiet", f"  and {len(decided) - len(listed):,} more")
    if commits := summary.unpushed_commits:
        yield Line("plain", "")
        yield Line("warning", f"{count(len(commits), 'commit')} not pushed:")
        for commit in commits:
            yield Line("plain", f"  {one_line(commit.subject)}")  # the build gives it another id
    if closing := list(_closing_lines(summary)):
        yield Line("plain", "")
        yield from closing


def _thread_lines(thread: ThreadOutcome, width: int) -> Iterator[Line]:
    tones: dict[ItemOutcome, Tone] = {"resolved": "good", "posted": "good", "skipped": "plain"}
    parts = [f"{one_line(thread.location)} ({one_line(thread.reviewer)})"]
    parts += [f"commit {thread.commit[:7]}"] if thread.commit else []
    parts += [f"issue #{thread.issue_number}"] if thread.issue_number else []
    text = f"  {thread.outcome:<{width}}  {', '.join(parts)}"
    yield Line(tones.get(thread.outcome, "warning"), text)
    yield from (Line("warning", f"    {line}") for line in (thread.note or "").splitlines())
    if thread.kept_under:
        yield Line("quiet", f"    git cherry-pick {thread.kept_under}")


def _closing_lines(summary: Summary) -> Iterator[Line]:
    if summary.pushed_commits:
        yield Line("good", f"Pushed {count(summary.pushed_commits, 'commit')}.")
    if summary.kept_decisions:
        how = "p shows all that will go out, and u undoes one."
        how = "What you decided is kept for the next run." if summary.is_final else how
        kept = count(summary.kept_decisions, "decision")
        yield Line("warning", f"Nothing has been sent of {kept}. {how}")
    if logins := summary.reviews_requested_from:
        yield Line("good", f"Asked for another review: {one_line(', '.join(logins))}.")
    yield _ci_line(summary)
    if merging := summary.merging:
        kinds = [] if summary.is_final else [blocker.kind for blocker in merging.blockers]
        keys = [_KEYS[kind] for kind in kinds if kind in _KEYS][:1]
        how = "Merge its stack on GitHub's page." if summary.is_in_stack else "M merges it."
        keys += [how] if merging.is_ready and not summary.is_final else []
        is_good = merging.is_ready or merging.whose_move == "nobody"
        yield Line("good" if is_good else "plain", " ".join([merging.line, *keys]))
    for warning in summary.warnings:
        yield Line("warning", warning)
    if links := summary.unapproved_comments:
        comments = count(len(links), "comment")
        yield Line("warning", f"{comments} appeared under your login without passing a checkpoint:")
        yield from (Line("plain", f"  {one_line(link)}") for link in links)
    if summary.new_threads:
        yield Line("warning", f"{count(summary.new_threads, 'new thread')} arrived during the run.")
    yield from (Line("quiet", note) for note in left_out(summary.notes, summary.awaiting_reviewer))
    if summary.for_information:
        how = "see `triage --all`" if summary.is_final else "← shows it; there o makes work of it"
        yield Line("quiet", f"For information: {count(summary.for_information, 'item')} ({how}).")
    if summary.usage:
        yield Line("quiet", f"The agent: {summary.usage}.")
    if summary.seconds_waited >= _WAIT_WORTH_TELLING and summary.jobs == 1:
        minutes, seconds = divmod(summary.seconds_waited, 60)
        waited = f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
        yield Line(
            "quiet",
            f"You waited {waited} for the agent. With --jobs 4, four agents draft at once.",
        )


def _ci_line(summary: Summary) -> Line:
    if (ci := summary.ci) is None:
        return Line("quiet", "CI: reading…")
    words = {"none": "no check has reported", "unavailable": "could not be read"}.get(
        ci.state, ci.state
    )
    where = f" on {ci.commit[:7]}" if ci.commit and ci.state != "none" else ""
    if ci.state != "failing":
        return Line("good" if ci.state == "passing" else "quiet", f"CI{where}: {words}.")
    names = one_line(", ".join(ci.failing[:5])) + (", …" if len(ci.failing) > 5 else "")
    how = "`ci` shows why" if summary.is_final else "← shows why; there o fixes, C reruns"
    return Line("warning", f"CI{where}: failing in {names} ({how}).")
