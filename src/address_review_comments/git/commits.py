"""Making a real commit, with the user's hooks, identity and signing, and wording its message."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from address_review_comments.git.history import read_commits
from address_review_comments.git.hooks import HookResult, HookWatch, run_with_hooks
from address_review_comments.git.runner import Git
from address_review_comments.model.run import CommitStyle

_CONVENTIONAL = re.compile(r"[a-z]+(\([^)]*\))?!?: \S")
_TRAILER = re.compile(r"[A-Za-z][\w-]*: \S.*|BREAKING CHANGE: .+")
_COMMITS_SAMPLED = 20


def commit_tree(
    git: Git, tree: str, message: str, watch: HookWatch, merges: str | None = None
) -> HookResult:
    """Put `tree` into the files of a workspace, and commit it on HEAD and on `merges`."""
    git.run("read-tree", "--reset", "-u", tree)
    if merges:
        (git.folders.own / "MERGE_HEAD").write_text(f"{merges}\n", "ascii")
    with tempfile.TemporaryDirectory() as folder:
        message_file = Path(folder, "message")
        message_file.write_text(message, "utf-8", errors="replace")
        arguments = ("commit", "--quiet", "--cleanup=whitespace", "--file", str(message_file))
        return run_with_hooks(git, *arguments, watch=watch, will_ask=git.is_set("commit.gpgsign"))


def read_style(git: Git, head: str, *, requires_sign_off: bool) -> CommitStyle:
    """Tell from the latest commits and the settings how messages are worded and signed off."""
    commits = read_commits(git, f"-{_COMMITS_SAMPLED}", "--no-merges", head, "--")
    conventional = sum(bool(_CONVENTIONAL.match(commit.subject)) for commit in commits)
    signed_off = sum("\nSigned-off-by: " in commit.message for commit in commits)
    signs_off = requires_sign_off or 2 * signed_off > len(commits) or git.is_set("format.signOff")
    identity = git.ask("var", "GIT_COMMITTER_IDENT") if signs_off else None
    return CommitStyle(
        is_conventional=conventional > 0 and 2 * conventional >= len(commits),
        sign_off=identity and f"Signed-off-by: {identity.rpartition('>')[0]}>",
    )


def own_subject(style: CommitStyle, subject: str) -> str:
    """A subject that we word, in the style of the repository's log."""
    is_acronym = subject[:2].isupper()
    lowered = subject if is_acronym else subject[0].lower() + subject[1:]
    return f"fix: {lowered}" if style.is_conventional else subject


def with_trailers(message: str, trailers: Sequence[str | None]) -> str:
    """The message with those of the trailers that it lacks."""
    new = [each for each in dict.fromkeys(trailers) if each and each not in message.split("\n")]
    gap = "\n" if trailers_of(message) else "\n\n"
    return message + gap + "\n".join(new) if new else message


def trailers_of(message: str) -> list[str]:
    """The lines of its last paragraph, if they all read like `Co-authored-by: ...`."""
    _, gap, last = message.rstrip().rpartition("\n\n")
    lines = last.split("\n")
    return lines if gap and all(map(_TRAILER.fullmatch, lines)) else []


def single_message(style: CommitStyle, messages: Sequence[str]) -> str:
    """The message of a commit that replaces several: their subjects, and every trailer once."""
    if len(messages) == 1:
        return messages[0]
    subjects = dict.fromkeys("- " + message.partition("\n")[0] for message in messages)
    text = own_subject(style, "Address review comments") + "\n\n" + "\n".join(subjects)
    return with_trailers(text, [line for message in messages for line in trailers_of(message)])
