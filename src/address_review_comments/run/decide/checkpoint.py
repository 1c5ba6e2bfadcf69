"""What the user decides on. It is built from git, and held in memory alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from address_review_comments.git.diff import FileDiff, diff_to_show, diff_trees, fingerprint
from address_review_comments.git.trees import paths_between, tree_of_texts
from address_review_comments.model.change import Change
from address_review_comments.model.record import (
    Approving,
    CheckResult,
    DescriptionEdit,
    Draft,
    Grounds,
    Record,
)
from address_review_comments.model.review import ReviewThread
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.decide import warnings
from address_review_comments.run.decide.reply import FullReply, commit_message, reply_for
from address_review_comments.run.draft.check import MOST_FAILURES
from address_review_comments.run.draft.suggestions import is_the_suggestion
from address_review_comments.run.layout import Placed
from address_review_comments.text import name_some, one_line
from address_review_comments.workspace.env_files import is_committed

# More declined findings than this at one checkpoint would no longer be read.
MOST_DECLINED = 20

_YOURS = "which is yours to write: press e."

# A shell's exit status.
_COMMAND_NOT_FOUND = 127

# Lines of context. The side of a conflict that was kept is unchanged, and is to be seen too.
_AROUND_A_MARKER = 12


@dataclass(frozen=True)
class Checkpoint:
    record: Record
    draft: Draft
    reply: FullReply
    # Why it cannot be approved as it is.
    objection: str | None = None
    # Reasons to think that the draft is not sound.
    doubts: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    # Its change as that lies on the other drafts, and the diff of that.
    placed: Placed | None = None
    files: list[FileDiff] = field(default_factory=list)
    # The fingerprint of that diff. For an update, `files` has only what differs from git's merge.
    diff: str = ""
    # The edit of the pull request's title and body, as two files.
    description_files: list[FileDiff] = field(default_factory=list)
    commit_message: str = ""
    # The diff of what is committed already, if nothing has been added since.
    committed_files: list[FileDiff] = field(default_factory=list)
    # The other items that the draft answers. Theirs have no change.
    members: tuple["Checkpoint", ...] = ()
    # For a bot's declined finding: all that are decided with it, itself among them.
    declined: tuple["Checkpoint", ...] = ()
    check: CheckResult | None = None
    # Where an agent answered a suggestion with a change: whether the diff is that suggestion.
    is_the_suggestion: bool | None = None

    @property
    def group(self) -> tuple["Checkpoint", ...]:
        """All that an approval here is for."""
        return self.declined or (self, *self.members)

    @property
    def is_preselected(self) -> bool:
        """Preselecting a choice claims that the draft is sound. This is the only rule for it."""
        has_passed = self.check is None or self.check.has_passed
        is_in_doubt = any(each.doubts or each.objection for each in self.group)
        return has_passed and not (is_in_doubt or self.draft.proposal.question)

    @property
    def recommended(self) -> Approving:
        if self.record.item.kind != "thread":
            return "post" if self.reply.text else "resolve"
        return self.draft.proposal.recommended_action

    @property
    def diffs(self) -> list[FileDiff]:
        """All that there is to look at."""
        return [*(self.files or self.committed_files), *self.description_files]

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two checkpoints that read the same."""
        if self.declined:
            return tuple(each.identity for each in self.declined)
        record, check = self.record, self.check and replace(self.check, tree="")
        said = self.reply, self.draft.proposal, record.item.comments, record.message, self.doubts
        return self.diff, check, said, [each.identity for each in self.members]

    def objection_to(self, action: str) -> str | None:
        if self.record.is_answered:
            only_resolve = "The reply is on GitHub already; only the resolve is left."
            return only_resolve if action in ("edit", "feedback") else None
        if action not in ("resolve", "post"):
            return None
        if not self.reply.text and action == "post":
            return "The reply is empty, so there is nothing to post."
        return self.objection

    def objection_to_all(self, actions: Mapping[str, str]) -> str | None:
        """`actions` is by item. In a group, the objection names its item."""
        for each in self.group:
            if objection := each.objection_to(actions.get(each.record.id, "")):
                where = f"{each.record.item.location}: " if len(self.group) > 1 else ""
                return where + objection
        return None


def declined_lists(
    checkpoints: Iterable[Checkpoint], is_listed: Callable[[ReviewThread], bool]
) -> list[tuple[Checkpoint, ...]]:
    """The bots' declined findings. They are split by their doubts, and by a narrowing."""
    alike = defaultdict(list)
    for each in checkpoints:
        if each.record.can_share_checkpoint and not (each.members or each.objection):
            alike[each.doubts, is_listed(each.record.item)].append(each)
    return [
        tuple(found[start : start + MOST_DECLINED])
        for found in alike.values()
        for start in range(0, len(found), MOST_DECLINED)
    ]


def build_checkpoint(
    context: Context, record: Record, members: list[Record], placed: Placed | None
) -> Checkpoint:
    git, run, token = context.git, context.store.run, context.token
    whole = files = diff_to_show(git, placed.old, placed.new) if placed else []
    if update := record.change and record.change.update:
        assert record.change is not None
        files = diff_trees(git, update.merged, record.change.new, context=_AROUND_A_MARKER)
    has_commit = bool(whole or record.commit)
    lead, *others = (reply_checkpoint(run, r, token, has_commit) for r in (record, *members))
    message = commit_message(run, lead.draft)
    texts = warnings.texts_of_change(files, message)
    check = record.check if whole and run.options.check and not record.patch else None
    done = None if files else record.committed
    by_agent = placed and files and lead.draft.source == "agent"
    doubts = [*warnings.about_secrets(texts), _why_not_landing(run, record, lead.draft, whole)]
    if not (markers := _markers_left(record, whole)):
        doubts += _unresolved(context, record.change) or warnings.about_conflict_markers(files)
    doubts += _about_files_left_out(context, record, members, whole)
    doubts.append(_about_size(run, record, files))
    for said in (texts, *(warnings.texts_of(each.draft.proposal) for each in (lead, *others))):
        doubts += _about_env_secrets(context, said)
    return replace(
        lead,
        objection=lead.objection or warnings.about_token(texts, token) or markers,
        doubts=(*lead.doubts, *filter(None, doubts)),
        notices=(*lead.notices, *_about_check(run, check), *_about_conflicts(run, record)),
        placed=placed,
        files=files,
        diff=fingerprint(whole),
        description_files=_description_diff(context, lead.draft.proposal.description),
        commit_message=message,
        committed_files=diff_to_show(git, done.old, done.new) if done else [],
        members=tuple(others),
        check=check,
        is_the_suggestion=is_the_suggestion(context, record.item, placed)
        if placed and by_agent
        else None,
    )


def reply_checkpoint(run: Run, record: Record, token: str, has_commit: bool) -> Checkpoint:
    """The part of a checkpoint that needs no git."""
    assert record.draft is not None
    names_commit = has_commit and not run.options.no_commit
    reply = reply_for(run, record.item, record.draft, names_commit=names_commit)
    texts = warnings.texts_of(record.draft.proposal)
    # What the user has typed, they know to be there.
    doubts = warnings.about_hidden_text(texts) if record.draft.source != "person" else []
    notices = []
    if reply.issue and record.issue_number is None:
        notices.append(f"It also opens the issue “{reply.issue.title}”, shown under the reply.")
    if not reply.text and run.is_users_to_write(record.item):
        if record.draft.proposal.recommended_action == "post":
            doubts.append(f"The agent thinks that this needs a reply, {_YOURS}")
        elif record.draft.source == "agent" and not has_commit and record.grounds == Grounds():
            doubts.append(f"Nothing changes, so this may need a reply, {_YOURS}")
    return Checkpoint(
        record,
        record.draft,
        reply,
        objection=reply.excess() or warnings.about_token(texts, token),
        doubts=(*record.doubts, *warnings.about_secrets(texts), *doubts),
        notices=tuple(notices),
    )


def _why_not_landing(run: Run, record: Record, draft: Draft, files: list[FileDiff]) -> str | None:
    """Why a reply that says "Fixed" might not be true."""
    if files or (record.change and record.change.update):
        return str(obstacle) if (obstacle := run.obstacle_to_changes) else None
    if record.commit or record.patch:
        return None
    if record.change:
        return "Its change is in the branch, or in another draft, already."
    if record.code_edits and draft.source != "person":
        return "Nothing is left of its change, and the reply may still speak of one."
    return None


def _about_files_left_out(
    context: Context, lead: Record, members: list[Record], files: list[FileDiff]
) -> list[str]:
    """The user has taken out the very file that an item is about, whose answer still stands."""
    if not (files and lead.draft and lead.draft.source != "person"):
        return []
    edited = {path for e in lead.code_edits for path in paths_between(context.git, e.old, e.new)}
    gone = edited - {path for file in files for path in (file.path, file.old_path)}
    items = (record.item for record in (lead, *members) if record.item.path in gone)
    return [f"Nothing is left of the change for {one_line(item.location)}." for item in items]


def _about_env_secrets(context: Context, texts: Mapping[str, str]) -> list[str]:
    return [
        f"{what} holds the value of {one_line(name)}."
        for what, text in texts.items()
        for value, name in context.env_secrets.items()
        if value in text and not is_committed(context.git, value, context.store.run.base.head)
    ]


def _about_size(run: Run, record: Record, files: list[FileDiff]) -> str | None:
    size = sum(file.added + file.removed for file in files if not file.is_generated)
    if record.item.kind == "update" or not run.rounds.size or size <= run.rounds.size:
        return None
    return f"It changes {size:,} lines, more than the pull request's own {run.rounds.size:,}."


def _markers_left(record: Record, files: list[FileDiff]) -> str | None:
    """An update's markers name its commit, which tells them from a file's own text."""
    if not (update := record.change and record.change.update):
        return None
    marker = f">>> {update.tip}"
    paths = [file.path for file in files if any(marker in line.text for line in file.lines)]
    how = "Resolve it with v, or have the agent do so."
    return f"git's conflict markers are still in {name_some(paths)}. {how}" if paths else None


def _unresolved(context: Context, change: Change | None) -> list[str]:
    """The markers of an update are git's, so a diff against its merge would not show them."""
    if not (change and change.update and change.update.paths):
        return []
    git, paths = context.git, change.update.paths
    files = [file for file in diff_to_show(git, change.old, change.new) if file.path in paths]
    # A binary file, or one that a side has deleted, has a conflict and no marker.
    untouched = set(paths) - paths_between(git, change.update.merged, change.new)
    left = [f"The conflict in {name_some(untouched)} is as git left it."] if untouched else []
    return left or warnings.about_conflict_markers(files)


def _about_conflicts(run: Run, record: Record) -> list[str]:
    if not (update := record.change and record.change.update) or not update.paths:
        return []
    base = one_line(run.pull_request.base_branch)
    sides = f"A conflict lists this branch, then the original, then {base}."
    without_markers = (
        said for said in update.conflicts if not said.startswith("CONFLICT (content)")
    )
    return [sides, *(said.replace(update.tip, base) for said in without_markers)]


def _description_diff(context: Context, edit: DescriptionEdit | None) -> list[FileDiff]:
    if edit is None:
        return []
    old, new = (
        tree_of_texts(context.git, {"(title)": each.title, "(description)": each.body})
        for each in (edit.old, edit.new)
    )
    return diff_trees(context.git, old, new)


def _about_check(run: Run, check: CheckResult | None) -> list[str]:
    if check and check.has_failed and run.failed_checks >= MOST_FAILURES:
        return [
            f"The check has failed for {run.failed_checks} items in a row, so the command itself "
            "may be at fault. Its failures no longer go back to the agent."
        ]
    if check and check.status == _COMMAND_NOT_FOUND:
        return ["If the command is mistyped, leave with Esc and run again with --check."]
    return []
