"""A draft's change: its commit message and its diff."""

from collections.abc import Iterator

from textual.content import Content

from address_review_comments.run.decide.checkpoint import Checkpoint
from address_review_comments.text import count
from address_review_comments.tui.widgets.diff_view import DiffView
from address_review_comments.tui.widgets.diff_view_rows import Row, words
from address_review_comments.tui.widgets.lines import MUTED, printable


class ChangePane(DiffView):
    """Where room is tight it leaves out most unchanged lines, and puts the message's body last."""

    _message = ""
    _is_tight = False

    def show_change(self, shown: Checkpoint, makes_commits: bool, *, is_tight: bool) -> None:
        files = sorted(shown.diffs, key=lambda file: file.is_generated)
        message = shown.commit_message if shown.files and makes_commits else ""
        what = "Suggestion" if shown.draft.source == "suggestion" else "Change"
        what = "Description" if files == shown.description_files else what
        what = "Resolutions" if shown.record.item.kind == "update" else what
        added, removed = sum(f.added for f in files), sum(f.removed for f in files)
        self.title = f"{what} · {count(len(files), 'file')} +{added} −{removed}"
        if shown.record.commit and not shown.files:
            self.title = f"Change · committed as {shown.record.commit[:7]}; only the reply is open"
        if (files, message, is_tight) != (self.files, self._message, self._is_tight):
            self._message, self._is_tight = message, is_tight
            self.show(files)
        self.write_caption()

    def toggle_generated(self) -> None:
        generated = {index for index, file in enumerate(self.files) if file.is_generated}
        self.folded = set() if self.folded else generated
        self.rebuild()

    def build_rows(self) -> Iterator[Row]:
        rows, said = list(super().build_rows()), filter(None, self._message.split("\n"))
        message = [
            words(Content.styled(printable(line), "" if number else "bold"))._replace(
                margin=Content.styled("commit: " if number <= self._is_tight else " " * 8, MUTED)
            )
            for number, line in enumerate(said)
        ]
        if self._is_tight:
            return iter([*message[:1], *with_little_context(rows), *message[1:]])
        return iter([*message, *rows])


def with_little_context(rows: list[Row]) -> Iterator[Row]:
    """The changed lines, one line after each run of them, and all between a conflict's markers."""
    is_changed = [bool(row.line and row.line.kind in ("added", "removed")) for row in rows]
    is_in_conflict = False
    for index, row in enumerate(rows):
        # The side of a conflict that was kept is among the unchanged lines.
        if row.line and row.line.text.startswith(("<<<<<<< ", ">>>>>>> ")):
            is_in_conflict = row.line.text[0] == "<"
        if row.line is None:
            yield row
        elif row.line.kind == "hunk":
            if row.position:
                yield words(Content.styled("  ⋯", MUTED), row.file)
        elif row.line.kind == "note" or is_in_conflict or any(is_changed[index - 1 : index + 1]):
            yield row
