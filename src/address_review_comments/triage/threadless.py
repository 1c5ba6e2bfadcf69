"""Sorts what has no thread (summaries, comments, their findings) into work and information."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from address_review_comments.model.bots import is_service_account
from address_review_comments.model.review import Comment, Review, ReviewThread
from address_review_comments.text import count
from address_review_comments.triage import asks
from address_review_comments.triage.answers import is_answer
from address_review_comments.triage.bots import bot_of
from address_review_comments.triage.cleaning import with_body
from address_review_comments.triage.edits import is_edited_since
from address_review_comments.triage.findings import finding_items, item_for, reference_for
from address_review_comments.triage.rules import Bot, any_of
from address_review_comments.triage.sections import BotComment
from address_review_comments.triage.severity import severity_of
from address_review_comments.triage.wording import FILE_AND_LINE


@dataclass
class Threadless:
    """The items that have no thread. Both lists are oldest first."""

    work: list[ReviewThread] = field(default_factory=list)
    information: list[ReviewThread] = field(default_factory=list)
    # Left out because the user or the pull request's author wrote them.
    own: int = 0
    # Sentences about bots that declare more than was read.
    shortfalls: list[str] = field(default_factory=list)


def read_threadless(review: Review, *, author_comments: bool) -> Threadless:
    """Sort reviews and comments. A repeated finding keeps its first id and its latest text."""
    reader = _Sorter(review)
    found = Threadless()
    latest: dict[str, tuple[ReviewThread, bool]] = {}
    for source in reader.sources:
        if reader.is_ours(source):
            if source.had_footer or is_answer(source):
                continue
            if not author_comments:
                found.own += not source.is_minimized and not asks.is_command(source.body)
                continue
        for item, is_work in reader.items_in(source):
            reference = reference_for(item.id)
            if earlier := latest.get(reference):
                if source.is_minimized:
                    continue
                item = _repeated(earlier[0], item)
            latest[reference] = item, is_work
    for item, is_work in latest.values():
        if not item.comments[0].is_minimized:
            (found.work if is_work else found.information).append(item)
    found.shortfalls = reader.shortfalls()
    return found


def _repeated(first: ReviewThread, again: ReviewThread) -> ReviewThread:
    comment = again.comments[0]
    if not first.comments[0].is_minimized:
        comment = first.comments[0].but(
            body=comment.body, raw_body=comment.raw_body, created_at=comment.created_at
        )
    return again.but(id=first.id, comments=[comment])


class _Sorter:
    """Tells work from information: by state, later approval and who spoke last, then by words."""

    def __init__(self, review: Review) -> None:
        self._ours = {review.login.lower(), review.pull_request.author.lower()} - {"ghost"}
        self._review_ids = {summary.id for summary in review.summaries}
        written = [each for each in (*review.summaries, *review.comments) if each.id]
        self.sources = sorted(written, key=lambda each: each.created_at)
        self._threads_by = Counter(_writer(thread.comments[0]) for thread in review.threads)
        self._thanked_at = self._when_thanked()
        self._approved_at = {
            each.author.lower(): each.submitted_at
            for each in review.submitted_reviews
            if each.state == "approved"
        }
        self._threads_declared: Counter[str] = Counter()
        # Warnings of unread findings, by comment id; or by bot, where only the latest counts.
        self._unread: dict[str, str] = {}

    def is_ours(self, source: Comment) -> bool:
        return source.author.lower() in self._ours

    def items_in(self, source: Comment) -> Iterator[tuple[ReviewThread, bool]]:
        """The items in one review or comment, each with whether it is work."""
        if (bot := bot_of(source)) is None:
            if source.body.strip():
                is_work = not self._is_withdrawn(source) and self._person_asks(source)
                yield item_for(source.id, source, severity_of(source)), is_work
            return
        listing = BotComment(source.body, bot)
        is_live = source.review_state != "dismissed" and not source.is_minimized
        if is_live:
            self._compare_counts(source, bot, listing)
        is_notice = bool(any_of(*bot.notices).search(listing.text))
        has_rest = bool(listing.rest)
        if not is_notice and any_of(*bot.boilerplate).search(listing.text):
            # Layouts change, and a new part that names a file and line may hold a finding.
            has_rest = is_notice = bool(any_of(FILE_AND_LINE).search(listing.rest))
        for item in finding_items(source, listing.findings):
            yield item, is_live
        if has_rest:
            severity = severity_of(source) if not listing.findings else "unrated"
            rest = item_for(source.id, with_body(source, listing.rest), severity)
            is_work = not is_notice and not self._is_withdrawn(source)
            yield rest, is_work and self._bot_asks(rest, bot, listing)

    def shortfalls(self) -> list[str]:
        missing = [
            f"{writer} declares {count(declared, 'inline comment')}, "
            f"but GitHub has {self._threads_by[writer]:,}."
            for writer, declared in self._threads_declared.items()
            if declared > self._threads_by[writer]
        ]
        return [*self._unread.values(), *missing]

    def _when_thanked(self) -> dict[str, str]:
        """When each person last thanked us, right after an answer of ours."""
        thanked_at: dict[str, str] = {}
        last_wrote: dict[str, int] = {}
        answered = -1
        for number, source in enumerate(self.sources):
            name = source.author.lower()
            if source.is_minimized or is_answer(source) or asks.is_command(source.body):
                continue
            if self.is_ours(source):
                answered = -1 if asks.promises(source.body) else number
            elif not source.author_is_bot:
                is_answered = last_wrote.get(name, number) < answered
                if is_answered and asks.only_agrees(source.body):
                    thanked_at[name] = source.created_at
                last_wrote[name] = number
        return thanked_at

    def _is_withdrawn(self, source: Comment) -> bool:
        name = source.author.lower()
        # Deleted accounts are all called ghost, and many workflows share one login.
        can_withdraw = name != "ghost" and (not source.author_is_bot or source.review_state)
        until = max(self._thanked_at.get(name, ""), self._approved_at.get(name, ""))
        # An approval that asks is not taken back by a second one, which follows each push.
        is_earlier = source.created_at < until and not is_edited_since(source, until)
        is_outlived = is_earlier and source.review_state != "approved"
        return source.review_state == "dismissed" or bool(can_withdraw and is_outlived)

    def _person_asks(self, source: Comment) -> bool:
        if source.review_state == "approved":
            return asks.person_asks(source.body, "approval")
        if source.review_state and self._threads_by[_writer(source)]:
            return asks.person_asks(source.body, "above_threads")
        if source.review_state == "changes_requested":
            return True
        if is_service_account(source.author):
            return asks.bot_asks(source.body, is_review=source.review_state is not None)
        return asks.person_asks(source.body)

    def _bot_asks(self, rest: ReviewThread, bot: Bot, listing: BotComment) -> bool:
        source = rest.comments[0]
        if rest.severity != "unrated":
            return True
        has_threads = self._threads_by[_writer(source)] > 0
        if has_threads and any_of(*bot.recaps).search(listing.text):
            return False
        if source.review_state == "changes_requested" and not (has_threads or listing.findings):
            return True
        is_told_elsewhere = bool(listing.findings) or (has_threads and asks.is_brief(source.body))
        if source.id in self._review_ids:
            is_review = not is_told_elsewhere and source.review_state != "approved"
        else:
            is_review = bool(any_of(bot.review_heading).search(listing.text))
        return asks.bot_asks(source.body, is_review=is_review)

    def _compare_counts(self, source: Comment, bot: Bot, listing: BotComment) -> None:
        writer, where = _writer(source), f": {source.url}" if source.url else "."
        if listing.unread:
            self._unread[source.id] = (
                f"{writer} declares {count(listing.unread, 'more finding')} "
                f"than could be read{where}"
            )
        if found := any_of(bot.thread_count).search(listing.text):
            self._threads_declared[writer] += int(found[1])
        if found := any_of(bot.withheld_count).search(listing.text):
            self._unread[writer] = (
                f"{writer} declares {count(int(found[1]), 'more finding')} "
                f"on its own site, which cannot be read{where}"
            )


def _writer(comment: Comment) -> str:
    """One name for a bot that has several logins."""
    bot = bot_of(comment)
    return bot.name if bot and bot.name else comment.author.lower()
