"""The files beside the diff, where the screen is wide enough."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from address_review_comments.journal.local_reviews import ReviewTarget
from address_review_comments.local_review.changes import ChangedFile
from address_review_comments.local_review.targets import label
from address_review_comments.tui.widgets.lines import MUTED


class FileList(OptionList, can_focus=False):
    """The changed files under their groups. Each file's option has its index as its id."""

    def show(self, files: Sequence[ChangedFile], targets: Sequence[ReviewTarget]) -> None:
        options = []
        for index, file in enumerate(files):
            before = files[index - 1] if index else None
            is_new_target = before is None or before.target != file.target
            if is_new_target and len(targets) > 1:
                options.append(_heading(label(file.target, targets), "bold $foreground"))
            if is_new_target or (before and before.group != file.group):
                options.append(_heading(file.group.capitalize(), "bold $text-accent"))
            folder, _, name = file.path.rpartition("/")
            options.append(Option(Content.assemble(f" {name} ", (folder, MUTED)), str(index)))
        self.set_options(options)

    def point_at(self, index: int | None) -> None:
        self.highlighted = None if index is None else self.get_option_index(str(index))


def _heading(title: str, style: str) -> Option:
    return Option(Content.styled(title, style), disabled=True)
