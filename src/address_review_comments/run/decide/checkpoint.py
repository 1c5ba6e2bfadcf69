"""What the user decides on. It is built from git, and held in memory alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from address_review_comments.git.diff import FileDiff, diff_to_show, fingerprint
from address_review_comments.model.record import Approving, CheckResult, Draft, Record
from address_review_comments.model.run import Run
from address_review_comments.run.context import Context
from address_review_comments.run.decide import warnings
from address_review_comments.run.decide.reply import Reply, commit_message, reply_for
from address_review_comments.run.draft.check import MOST_FAILURES
from address_review_comments.run.draft.suggestions import is_the_suggestion
from address_review_comments.run.layout import Placed

# A shell's exit status.
_COMMAND_NOT_FOUND = 127


@dataclass(frozen=True)
class Checkpoint:
    record: Record
    draft: Draft
    reply: Reply
    # Why it cannot be approved as it is.
    objection: str | None = None
    # Reasons to think that the draft is not sound.
    doubts: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    # Its change as that lies on the other drafts, and the diff of that.
    placed: Placed | None = None
    files: list[FileDiff] = field(default_factory=list)
    commit_message: str = ""
    # The diff of what is committed already, if nothing has been added since.
    committed_files: list[FileDiff] = field(default_factory=list)
    # The other items that the draft answers. Theirs have no change.
    members: tuple["Checkpoint", ...] = ()
    check: CheckResult | None = None
    # Where an agent answered a suggestion with a change: whether the diff is that suggestion.
    is_the_suggestion: bool | None = None

    @property
    def group(self) -> tuple["Checkpoint", ...]:
        return self, *self.members

    @property
    def is_preselected(self) -> bool:
        """Preselecting a choice claims that the draft is sound. This is the only rule for it."""
        has_passed = self.check is None or self.check.has_passed
        is_in_doubt = any(each.doubts or each.objection for each in self.group)
        return has_passed and not (is_in_doubt or self.draft.proposal.question)

    @property
    def recommended(self) -> Approving:
        if not self.record.item.has_thread:
            return "post" if self.reply.text else "resolve"
        return self.draft.proposal.recommended_action

    @cached_property
    def diff(self) -> str:
        """The fingerprint of its diff."""
        return fingerprint(self.files)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two checkpoints that read the same."""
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
                return f"{each.record.item.location}: {objection}" if self.members else objection
        return None


def build_checkpoint(
    context: Context, record: Record, members: list[Record], placed: Placed | None
) -> Checkpoint:
    git, run, token = context.git, context.store.run, context.token
    files = diff_to_show(git, placed.old, placed.new) if placed else []
    has_commit = bool(files or record.commit)
    lead, *others = (reply_checkpoint(run, r, token, has_commit) for r in (record, *members))
    message = commit_message(run, lead.draft)
    texts = warnings.texts_of_change(files, message)
    check = record.check if files and run.options.check and not record.patch else None
    done = None if files else record.committed
    by_agent = placed and files and lead.draft.source == "agent"
    doubts = [*warnings.about_secrets(texts), _why_not_landing(run, record, lead.draft, files)]
    doubts += warnings.about_conflict_markers(files)
    return replace(
        lead,
        objection=lead.objection or warnings.about_token(texts, token),
        doubts=(*lead.doubts, *filter(None, doubts)),
        notices=(*lead.notices, *_about_check(run, check)),
        placed=placed,
        files=files,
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
    notices = warnings.about_hidden_text(texts)
    if reply.issue and record.issue_number is None:
        notices.append(f"It also opens the issue “{reply.issue.title}”, shown under the reply.")
    return Checkpoint(
        record,
        record.draft,
        reply,
        objection=reply.excess() or warnings.about_token(texts, token),
        doubts=(*record.doubts, *warnings.about_secrets(texts)),
        notices=tuple(notices),
    )


def _why_not_landing(run: Run, record: Record, draft: Draft, files: list[FileDiff]) -> str | None:
    """Why a reply that says "Fixed" might not be true."""
    if files:
        return str(obstacle) if (obstacle := run.obstacle_to_changes) else None
    if record.commit or record.patch:
        return None
    if record.change:
        return "Its change is in the branch, or in another draft, already."
    if record.code_edits and draft.source != "person":
        return "Nothing is left of its change, and the reply may still speak of one."
    return None


def _about_check(run: Run, check: CheckResult | None) -> list[str]:
    if check and check.has_failed and run.failed_checks >= MOST_FAILURES:
        return [
            f"The check has failed for {run.failed_checks} items in a row, so the command itself "
            "may be at fault. Its failures no longer go back to the agent."
        ]
    if check and check.status == _COMMAND_NOT_FOUND:
        return ["If the command is mistyped, leave with Esc and run again with --check."]
    return []
