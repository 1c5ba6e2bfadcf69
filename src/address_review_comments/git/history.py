"""Questions about commits: what they hold and say, and whose lines a change touches."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, wraps
from typing import NamedTuple, ParamSpec, TypeVar, cast

from address_review_comments.errors import Problem
from address_review_comments.git.diff import FileDiff
from address_review_comments.git.runner import Git

P = ParamSpec("P")
T = TypeVar("T")

_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+", re.MULTILINE)
_BLAME_OPTIONS = ("--porcelain", "--no-textconv", "--ignore-revs-file=")


class GitCommit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    # The address and the time, which a rebase and an amend keep.
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def name(self) -> str:
        """What it is still known by after a rebase."""
        return f"{self.author} {self.subject}"


def read_commits(git: Git, *selection: str) -> list[GitCommit]:
    """The commits that `rev-list` selects. There are none if git does not know a revision."""
    try:
        return _listed(git, *selection)
    except Problem:
        return []


def _listed(git: Git, *selection: str) -> list[GitCommit]:
    form = "--format=%H%n%T%n%P%n%ae %at%n%B%x00"
    listed = git.with_env(GIT_LITERAL_PATHSPECS="1").run(
        "rev-list", "--no-commit-header", "--encoding=UTF-8", form, *selection
    )
    entries = listed.stdout.decode(errors="replace").split("\0\n")[:-1]
    return [
        GitCommit(commit, tree, parents.split(), author, message)
        for commit, tree, parents, author, message in (entry.split("\n", 4) for entry in entries)
    ]


def _cached(most: int, if_missing: object) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a question about commits that are given by their full ids, whose answer never changes.

    Where git fails, the answer is `if_missing`. That is not kept: the commit may yet be fetched.
    """

    def decorate(ask: Callable[P, T]) -> Callable[P, T]:
        remembered = cast(Callable[P, T], lru_cache(most)(ask))

        @wraps(ask)
        def answer(*args: P.args, **kwargs: P.kwargs) -> T:
            try:
                return remembered(*args, **kwargs)
            except Problem:
                return cast(T, if_missing)

        return answer

    return decorate


@_cached(1024, if_missing=False)
def is_in(git: Git, commit_id: str, tip_id: str) -> bool:
    """Whether the history of one commit holds another."""
    return commit_id == tip_id or git.is_ancestor(commit_id, tip_id, must_know=True)


@_cached(16, if_missing=())
def commits_by_id(git: Git, *selection: str) -> Sequence[GitCommit]:
    """As `read_commits`, for a selection that names no ref."""
    return _listed(git, *selection)


@_cached(16, if_missing=None)
def lines_changed(git: Git, base_id: str, tip_id: str) -> int | None:
    """Added and removed since the two commits parted."""
    parted_at = git.run("merge-base", "--end-of-options", base_id, tip_id).text
    stats = git.run("diff-tree", "-r", "-M", "--numstat", parted_at, tip_id).text
    return sum(int(n) for pair in re.findall(r"(?m)^(\d+)\t(\d+)\t", stats) for n in pair)


@_cached(64, if_missing=())
def blame_file(git: Git, tip_id: str, path: str) -> Sequence[str]:
    """For each line, the commit that last changed it."""
    return _BLAMED.findall(git.run("blame", *_BLAME_OPTIONS, tip_id, "--", path).text)


def fixup_subject(git: Git, files: Iterable[FileDiff], base: str, tip: str) -> str | None:
    """`fixup! ...` for the one commit from `base` to `tip` that last touched a diff's lines."""
    # A merge of the base branch brings in commits that a rebase would not offer as targets.
    own = read_commits(git, "--first-parent", "--no-merges", f"{base}..{tip}", "--")
    commits = {commit.id: commit for commit in own}
    blamed: set[str] = set()
    for file in files:
        if file.status == "A":
            continue
        changed, beside = _touched_lines(file)
        blamed |= _blame(git, tip, file.old_path, changed)
        blamed |= _blame(git, tip, file.old_path, beside) & commits.keys()
    if not blamed or blamed - commits.keys():
        return None
    # An earlier `fixup!` stands for the commit that it names.
    named = {re.sub("^(fixup! )+", "", commits[each].subject) for each in blamed}
    targets = [c for c in commits.values() if c.subject in named or c.id in named]
    originals = {each for each in blamed if not commits[each].subject.startswith("fixup! ")}
    if len(originals) > 1 or len(named) > 1:
        return None
    if len(targets) == 1:
        return f"fixup! {targets[0].subject}"
    # git would take the first commit with that subject.
    return f"fixup! {originals.pop()}" if originals else None


def _touched_lines(file: FileDiff) -> tuple[set[int], set[int]]:
    """The old side's removed lines, and its lines around those that are only inserted."""
    lines, changed, beside = file.lines, set(), set()
    for at, line in enumerate(lines):
        if line.kind == "removed":
            changed.add(line.old_number or 0)
        elif line.kind == "added" and lines[at - 1].kind in ("context", "hunk"):
            following = next((each for each in lines[at:] if each.kind != "added"), line)
            beside |= {each.old_number for each in (lines[at - 1], following) if each.old_number}
    return changed, beside


def _blame(git: Git, tip: str, path: str, lines: set[int]) -> set[str]:
    starts = sorted(number for number in lines if number - 1 not in lines)
    ends = sorted(number for number in lines if number + 1 not in lines)
    ranges = [f"-L{start},{end}" for start, end in zip(starts, ends, strict=True)]
    if not ranges:
        return set()
    return set(_BLAMED.findall(git.ask("blame", *_BLAME_OPTIONS, *ranges, tip, "--", path) or ""))
