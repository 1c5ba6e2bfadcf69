"""The reports, for people. Every cell is `Text`, so nobody's words are read as markup."""

import re
from collections.abc import Iterator
from functools import singledispatch

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text

from address_review_comments.model.review import SEVERITIES
from address_review_comments.reports.activity import Activity
from address_review_comments.reports.ci import Ci, FailedCheck
from address_review_comments.reports.descriptions import Descriptions
from address_review_comments.reports.scope import Report
from address_review_comments.reports.status import PullRequestStatus, Status
from address_review_comments.reports.triage import Item, Triage
from address_review_comments.text import one_line, visible
from address_review_comments.triage.titles import headline_of, shortened

_STYLES = {
    **dict.fromkeys(("bug", "failing", "changes_requested", "empty"), "bold red"),
    **dict.fromkeys(("flagged", "merged"), "magenta"),
    **dict.fromkeys(("warning", "running", "unavailable", "untouched_template"), "yellow"),
    **dict.fromkeys(("approved", "passing", "fine"), "green"),
    **dict.fromkeys(("info", "none", "cancelled", "resolved", "answered"), "dim"),
    **dict.fromkeys(("information", "skipped"), "dim"),
}
_SAFE_URL = re.compile(r"https?://[!-~]+")


def print_report(report: Report) -> None:
    console = Console(highlight=False)
    parts = list(_parts(report))
    for part in parts:
        console.print(part)
    if parts:
        console.print()
    for step in report.next_steps:
        # Not wrapped, so that a command in it can be copied.
        console.print(Text(one_line(step)), soft_wrap=True)


@singledispatch
def _parts(report: Report) -> Iterator[RenderableType]:
    raise NotImplementedError(type(report))


@_parts.register
def _status(report: Status) -> Iterator[RenderableType]:
    table = _table("PR", _prose("Title"), _prose("To answer"), "Review", "CI")
    lines = []
    for row in report.pull_requests:
        title = _text(row.title, row.url)
        if row.state != "open":
            title = Text.assemble(title, " (", _word(row.state), ")")
        where = "" if report.repository else row.repository
        if where:
            title = Text.assemble(title, "\n", _text(where, style="dim"))
        number = _text(f"#{row.number}", row.url)
        table.add_row(number, title, _counts(row), _word(row.review_decision), _word(row.ci))
        if row.state not in ("merged", "closed"):
            style = "bold" if row.merging.whose_move == "you" else "dim"
            lines.append(
                Text.assemble((f"{one_line(where)}#{row.number} ", style), row.merging.line)
            )
        # That a merged one takes no fix is news only if it needs one.
        if row.command or row.state not in ("merged", "closed"):
            name = (f"! {one_line(where)}#{row.number} ", "bold yellow")
            lines += [Text.assemble(name, _text(str(one))) for one in row.obstacles]
    if report.pull_requests:
        yield table
    if lines:
        yield Text("\n").join([Text(), *lines])


def _counts(row: PullRequestStatus) -> Text:
    if row.by_severity is None:
        return _word("unavailable")
    counts = [
        Text(f"{number:,} {severity}", _STYLES.get(severity, ""))
        for severity in SEVERITIES
        if (number := row.by_severity[severity])
    ]
    return Text("\n").join(counts) if counts else Text("nothing", "dim")


@_parts.register
def _triage(report: Triage) -> Iterator[RenderableType]:
    table = _table("Severity", "PR", _prose("Finding"), "Action")
    for item in report.items:
        action = (
            Text(item.suggested_action)
            if item.state == "open"
            else _word(item.set_aside or item.state)
        )
        number = _text(f"#{item.pull_request}", item.url)
        table.add_row(_word(item.severity), number, _finding(item), action)
    if report.items:
        yield table


def _finding(item: Item) -> Text:
    said = _text(_gist(item.body), item.url)
    if newest := item.newest_reply:
        said = Text.assemble(said, "\n", _text(f"↳ {newest.author}: {_gist(newest.body)}"))
    notes = [
        item.path and (f"{item.path}:{item.line}" if item.line else item.path),
        item.author,
        not item.has_thread and "no thread",
        item.is_outdated and "outdated",
        item.same_lines_as and "shared lines",
    ]
    where = " · ".join(note for note in notes if isinstance(note, str))
    return Text.assemble(said, "\n", (one_line(where), "dim"))


def _gist(body: str) -> str:
    return shortened(headline_of(body), 160)


@_parts.register
def _ci(report: Ci) -> Iterator[RenderableType]:
    table = _table("PR", "CI", "Failed", "Passed", _prose("Not finished"))
    for row in report.pull_requests:
        unfinished = [*row.running, *(f"{name} (cancelled)" for name in row.cancelled)]
        counts = ["?", "?"] if row.state == "unavailable" else [len(row.failures), row.passed]
        cells = [_text(str(cell)) for cell in (*counts, ", ".join(unfinished))]
        table.add_row(_text(f"#{row.number}"), _word(row.state), *cells)
    yield table
    causes: dict[object, list[tuple[int, FailedCheck]]] = {}
    for row in report.pull_requests:
        for failure in row.failures:
            causes.setdefault((failure.key, failure.summary), []).append((row.number, failure))
    for jobs in causes.values():
        yield ""
        yield from (_job(number, failure) for number, failure in jobs)
        yield _cause(min((failure for _, failure in jobs), key=lambda one: not one.log_lines))


def _job(number: int, failure: FailedCheck) -> Text:
    name = " › ".join(
        filter(None, [failure.workflow, failure.name, ", ".join(failure.failed_steps)])
    )
    how = "" if failure.conclusion == "failure" else f" ({failure.conclusion.replace('_', ' ')})"
    mark = (f"✗ #{number} ", "bold red")
    return Text.assemble(mark, _text(name, failure.url, "bold"), how)


def _cause(failure: FailedCheck) -> RenderableType:
    lines = [_text(f"{failure.path}:{failure.line}", style="cyan")] if failure.path else []
    said = [failure.summary, *failure.annotations, *failure.log_lines]
    lines += [Text(visible(line)) for line in said if line]
    lines += [_text(note, style="dim") for note in (failure.log_note, failure.url) if note]
    return Padding(Text("\n", overflow="fold").join(lines), (0, 0, 0, 2), expand=False)


@_parts.register
def _activity(report: Activity) -> Iterator[RenderableType]:
    table = _table("When", "PR", _prose("Who"), _prose("What"))
    for event in report.events:
        what = event.kind.replace("_", " ") + (f": {event.detail}" if event.detail else "")
        when = Text(event.at.astimezone().strftime("%b %d %H:%M"), "dim")
        table.add_row(when, f"#{event.pull_request}", _text(event.actor), _text(what, event.url))
    yield table if report.events else Text("No events could be found.")
    verdicts = {
        True: ("Settled.", "bold green"),
        False: ("Not settled.", "bold yellow"),
        None: ("Whether it has settled is unavailable.", "bold yellow"),
    }
    yield Text.assemble("\n", verdicts[report.settled])


@_parts.register
def _descriptions(report: Descriptions) -> Iterator[RenderableType]:
    table = _table("PR", _prose("Title"), "Description")
    for row in report.pull_requests:
        problems = Text("\n").join(map(_word, row.problems)) or _word("fine")
        table.add_row(_text(f"#{row.number}", row.url), _text(row.title, row.url), problems)
    yield table


def _table(*columns: str | Column) -> Table:
    """Only columns of prose give way on a narrow screen, and they wrap rather than cut."""
    return Table(
        *(Column(one, no_wrap=True) if isinstance(one, str) else one for one in columns),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )


def _prose(header: str) -> Column:
    return Column(header, overflow="fold")


def _word(word: str) -> Text:
    return Text(word.replace("_", " "), _STYLES.get(word, ""))


def _text(text: str, url: str | None = None, style: str = "") -> Text:
    # A check's URL comes from whoever posted the check, and goes into an escape sequence.
    link = Style(link=url) if url and _SAFE_URL.fullmatch(url) else Style()
    return Text.assemble((one_line(text), Style.parse(style) + link))
