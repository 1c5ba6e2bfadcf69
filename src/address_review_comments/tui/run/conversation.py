"""What the reviewer wrote, the code that it is about, and the exchange with the agent."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from textual.content import Content, Span

from address_review_comments.git.places import Place
from address_review_comments.model.record import Record
from address_review_comments.model.review import Comment, ReviewThread
from address_review_comments.run.view import View
from address_review_comments.text import one_line
from address_review_comments.tui.run.text_lines import styled_line
from address_review_comments.tui.widgets.hunk import hunk_lines
from address_review_comments.tui.widgets.lines import (
    LONGEST_COLOURED,
    MUTED,
    language_of_file,
    printable,
)
from address_review_comments.tui.widgets.prose_markdown import ProseLine, prose_lines
from address_review_comments.tui.widgets.prose_pane import ProsePane

# Past this, parsing Markdown would hold up the screen.
_MOST_PARSED_CHARACTERS = 30_000
_LEAD_IN = 3


class ConversationPane(ProsePane):
    """The code, the comments in their order, and last what the agent makes of them."""

    def __init__(self) -> None:
        super().__init__(id="conversation", classes="pane")
        self.is_raw = False
        # Whether the user has written to the agent since the newest comment.
        self.ends_in_exchange = False
        self._shown: tuple[object, ...] = ()
        # The lines at which the newest words to read and the analysis start.
        self._newest = self._analysis = 0

    def show_item(self, view: View, record: Record) -> None:
        """It opens at the comment to answer, or at what the user has said to the agent since."""
        item, place, lead = (
            record.item,
            view.places.get(record.id),
            view.records[record.lead or record.id],
        )
        draft = None if lead.needs_agent else lead.draft
        is_on_own_lines = record.id in view.run.rounds.on_own_lines
        shown = item, place, draft, lead.exchange, is_on_own_lines, self.is_raw
        if shown == self._shown:
            return
        self._shown, unread = shown, _unread(record, view.run.login)
        # Until the user has spoken or decided here, all is unread and nothing stands out as new.
        new = {comment.id for comment in unread} if len(unread) < len(item.comments) else set()
        # A bot's remark must not take the place of a person who waits for an answer.
        opening = next((c for c in reversed(unread) if not c.author_is_bot), item.comments[-1])
        lines, room = [*_code(item, place)], _MOST_PARSED_CHARACTERS
        # A remark stands after the comment that was the last at the time, or else at the end.
        earlier_ids = {comment.id for comment in item.comments[:-1]}
        for comment in item.comments:
            lines += [ProseLine("")] if lines else []
            room -= len(comment.body)
            body = _body(comment, item.path, is_raw=self.is_raw, is_plain=self.is_raw or room < 0)
            if comment is opening:
                # A leading quotation goes above the heading, so name and own words stand together.
                if not self.is_raw and (start := _start_of_own_words(body)):
                    lines.append(styled_line((one_line(f"{comment.author} quotes:"), MUTED)))
                    lines, body = lines + body[:start], body[start:]
                # The title names the first comment's author, so its heading may be out of view.
                is_in_title = comment is item.comments[0] and comment.author_is_trusted
                self._newest = len(lines) + is_in_title
            lines += [_heading(comment, comment.id in new), *body]
            for remark in lead.exchange if comment.id in earlier_ids else ():
                lines += _remark(remark.agent, remark.text) if remark.after == comment.id else ()
        self._analysis = len(lines)
        latest = [remark for remark in lead.exchange if remark.after not in earlier_ids]
        self.ends_in_exchange = bool(latest)
        for remark in latest:
            self._newest = len(lines) + 1 if remark.agent is None else self._newest
            lines += _remark(remark.agent, remark.text)
            self._analysis = len(lines)
        is_said = draft and latest and latest[-1].text == draft.proposal.for_user
        if draft and draft.proposal.analysis and not is_said:
            lines += _remark(draft.agent or "", draft.proposal.analysis)
        self.show(lines, _title(item, place, self.is_raw, is_on_own_lines), at=self._newest)

    def heights(self, width: int) -> tuple[int, int, int]:
        """The rows from where it opens, without and with the analysis, and those of all."""
        whole = self._wrap_to(max(width, 10))
        newest, analysis = (
            bisect_left(self._pieces, line, key=lambda piece: piece[0])
            for line in (self._newest, self._analysis)
        )
        return analysis - newest, whole - newest, whole

    def caption_for(self, title: str) -> str:
        above = self.scroll_offset.y
        return super().caption_for(f"{title} · ↑ {above}" if above else title)


def _remark(agent: str | None, text: str) -> list[ProseLine]:
    """The user's for None. A label starts its first line if that is plain, which saves a row."""
    name = "You, to the agent" if agent is None else f"{agent}'s analysis" if agent else "Note"
    label = one_line(f"{name}:"), "bold $text-accent"
    match prose_lines(text):
        case [ProseLine(text, spans, "", None, ""), *rest]:
            return [ProseLine(""), styled_line(label, " ", Content(text, list(spans))), *rest]
        case lines:
            return [ProseLine(""), styled_line(label), *lines]


def _unread(record: Record, login: str) -> Sequence[Comment]:
    """What others have written since the user last spoke or decided there."""
    comments = record.item.comments
    read = [
        n
        for n, c in enumerate(comments)
        if c.author.lower() == login.lower() or c.id in record.read_ids
    ]
    return comments[read[-1] + 1 :] if read else comments


def _start_of_own_words(body: list[ProseLine]) -> int:
    """The first line after a leading quotation. 0 if there is none, or nothing else."""
    # A comment too long to parse has its quotation marks as they were typed.
    written = [(n, line.margin + line.text) for n, line in enumerate(body) if line.text.strip()]
    own = [n for n, text in written if not text.startswith(("▎", ">"))]
    return own[0] if own and own[0] != written[0][0] else 0


def _code(item: ReviewThread, place: Place | None) -> Iterator[ProseLine]:
    if place is None or not place.is_intact:
        yield from hunk_lines(item.path, item.diff_hunk, item.lines, item.diff_side)
    if place is None:
        return
    if not place.is_intact:
        yield ProseLine(
            now := "Those lines have changed. Now:", (Span(0, len(now), f"italic {MUTED}"),)
        )
    digits, language = len(str(place.last)), language_of_file(place.path)
    for number, text in place.around(max(_LEAD_IN - place.last + place.first, 0), 0, 40):
        margin = f"{'▶' if number >= place.first else ' '}{number:>{digits}}   "
        yield ProseLine(printable(text[:LONGEST_COLOURED]), margin=margin, language=language)


def _title(item: ReviewThread, place: Place | None, is_raw: bool, is_on_own_lines: bool) -> str:
    facts = {
        item.severity: item.severity != "unrated",
        "on an earlier fix": is_on_own_lines,
        "outdated": item.is_outdated,
        "whole file": item.is_file_level,
        "no thread": item.takes_reply and item.kind != "thread",
        "resolved on GitHub": item.is_resolved,
        "raw": is_raw,
        "r shows it raw": not is_raw
        and any(c.raw_body is not None and not c.had_footer for c in item.comments),
    }
    said = [
        item.reviewer,
        (place or item).location,
        *(fact for fact, holds in facts.items() if holds),
    ]
    return one_line(" · ".join(said))


def _body(comment: Comment, path: str | None, *, is_raw: bool, is_plain: bool) -> list[ProseLine]:
    if not is_plain:
        return prose_lines(comment.body, path)
    text = (comment.exact_body if is_raw else comment.body).replace("\r\n", "\n")
    return [ProseLine(printable(line)) for line in text.split("\n")]


def _heading(comment: Comment, is_unread: bool) -> ProseLine:
    facts = {
        "bot": comment.author_is_bot,
        "outsider": not comment.author_is_trusted,
        one_line(comment.created_at[:10]): bool(comment.created_at),
    }
    return styled_line(
        (one_line(comment.author), "bold $text-primary"),
        (f"  {' · '.join(fact for fact, holds in facts.items() if holds)}", MUTED),
        ("  ● new" if is_unread else "", "bold $text-accent"),
    )
