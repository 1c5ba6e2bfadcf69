"""What will be posted: one reply, or every reply of a group."""

from collections.abc import Iterator, Mapping

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from address_review_comments.git.places import Place
from address_review_comments.model.record import FollowUp
from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.run.decide.reply import FullReply
from address_review_comments.run.decide.warnings import about_thread
from address_review_comments.text import one_line
from address_review_comments.triage.titles import one_line_of
from address_review_comments.tui.run.text_lines import plain_lines, styled_line
from address_review_comments.tui.widgets.lines import MUTED
from address_review_comments.tui.widgets.prose_markdown import ProseLine
from address_review_comments.tui.widgets.prose_pane import ProsePane


class ReplyPane(ProsePane):
    """It knows which of its lines have been on screen."""

    class AllSeen(Message):
        pass

    def __init__(self) -> None:
        super().__init__(id="reply", classes="pane")
        self._seen: set[int] = set()
        self._identity: object = None

    @property
    def first_unseen(self) -> int | None:
        return next((y for y in range(self.virtual_size.height) if y not in self._seen), None)

    def show_replies(
        self,
        shown: Checkpoint,
        current: str,
        actions: Mapping[str, str],
        places: Mapping[str, Place],
        width: int,
    ) -> None:
        """In a group each reply stands under its item and action, and it opens at `current`."""
        if shown.identity != self._identity:
            self._identity = shown.identity
            self.forget_what_was_seen()
        if len(shown.group) == 1:
            self.show([*_lines_of(shown, width)], _title_of(shown))
            return
        lines, at = list[ProseLine](), 0
        for each in shown.group:
            item, is_current = each.record.item, each.record.id == current
            at = len(lines) if is_current else at
            name = one_line(f"{places.get(item.id, item).location} · {item.reviewer}")
            lines.append(
                styled_line(
                    ("❯ " if is_current else "  ", "$text-accent"),
                    (f"{actions[item.id]:<8}", "bold $text-primary"),
                    (name, "bold" if is_current else ""),
                    ("" if each.reply.text else " · no reply", MUTED),
                )
            )
            if shown.declined:
                lines += _declined_lines(each)
            elif each.reply.text:
                lines += [line._replace(margin="  ") for line in _lines_of(each, width - 2)]
        what = "bots' findings, declined" if shown.declined else "items"
        footers = (each.reply.body().rpartition("\n")[2] for each in shown.declined)
        for footer in filter(None, dict.fromkeys(footers)):
            lines += plain_lines(footer, MUTED)
        self.show(lines, f"{len(shown.group)} {what} · ←→ one by one · m takes it out", at=at)

    def forget_what_was_seen(self) -> None:
        self._seen.clear()
        self.refresh()

    def scroll_to_unseen(self) -> bool:
        """False if every line has been on screen."""
        if (first := self.first_unseen) is not None:
            self.scroll_to(y=first, animate=False, immediate=True)
            self.refresh()
        return first is not None

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        top, had_unseen = self.scroll_offset.y, self.first_unseen is not None
        self._seen.update(range(top, top + self.scrollable_content_region.height))
        if had_unseen and self.first_unseen is None:
            self.post_message(self.AllSeen())
        return strips


def reply_lines(reply: FullReply, width: int) -> Iterator[ProseLine]:
    """The text as it is, and then a line for each paragraph that is added, such as the footer."""
    yield from plain_lines(reply.text)
    for added in filter(None, reply.body().removeprefix(reply.text).split("\n")):
        yield from plain_lines(added if len(added) <= width else f"{added[: width - 1]}…", MUTED)


def issue_lines(issue: FollowUp) -> list[ProseLine]:
    return [
        *plain_lines("\nFollow-up issue, which becomes <issue>", "bold $text-accent"),
        *plain_lines(issue.title, "bold", margin="Title:  "),
        *plain_lines(", ".join(issue.labels) or "none", margin="Labels: "),
        *plain_lines(f"\n{issue.body}"),
    ]


def _lines_of(shown: Checkpoint, width: int) -> Iterator[ProseLine]:
    if shown.reply.text:
        yield from reply_lines(shown.reply, width)
    if shown.reply.issue and shown.record.issue_number is None and not shown.record.is_answered:
        yield from issue_lines(shown.reply.issue)


def _declined_lines(shown: Checkpoint) -> Iterator[ProseLine]:
    """The finding, the agent's reason, and the reply."""
    record = shown.record
    newest = next(each for each in reversed(record.item.comments) if each.author_is_bot)
    yield from plain_lines(one_line_of(record.item.but(comments=[newest])), margin="  says:  ")
    yield from plain_lines(" ".join(shown.draft.proposal.analysis.split()), MUTED, "  why:   ")
    if shown.reply.text:
        yield from plain_lines(shown.reply.text, "$text-accent", "  reply: ")
    for warning in (*record.cautions, *about_thread(record.item)):
        yield from plain_lines(warning, "$text-warning", "  ! ")


def _title_of(shown: Checkpoint) -> str:
    record, reply = shown.record, shown.reply
    unchanged = "" if shown.files or record.commit or record.patch else " · No change to the code"
    if record.item.kind == "update":
        return "An update takes no reply"
    if not record.item.takes_reply:
        return f"A {record.item.kind} takes no reply{unchanged}"
    if not reply.text:
        return f"No reply; e writes one{unchanged}"
    if record.is_answered:
        return "Reply, posted already"
    title = f"{'Reply' if record.item.kind == 'thread' else 'Comment'} as @{reply.login}"
    return title + ", and a new issue" * bool(reply.issue and not record.issue_number) + unchanged
