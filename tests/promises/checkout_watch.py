"""Holds the user's checkout against how they left it, byte for byte."""

from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from tests.support.basics import git

_BRANCH = "refs/heads/feature"
# A fetch, and the refs that keep drafts, are no part of the user's work.
_OTHERS_REFS = ("refs/remotes/", "refs/address-review-comments/")


class _Snapshot(NamedTuple):
    # By path: the mode and the bytes.
    files: dict[str, tuple[int, bytes]]
    index: set[str]
    refs: dict[str, str]
    # By name: what is in git's own files.
    settings: dict[str, bytes]


class CheckoutWatch:
    def __init__(self, bench):
        self._bench, self._clone = bench, bench.clone
        self._left = self._snapshot()
        # With `--no-commit`: the lines of the patch that the user has let be written.
        self.patch = None
        self.seen = Counter()

    @contextmanager
    def users_turn(self):
        self.check()
        yield
        self._left = self._snapshot()

    def check(self):
        before, now = self._left, self._snapshot()
        assert now.settings == before.settings, f"checkout: {before.settings} is {now.settings}"
        moved = _differing(before.refs, now.refs)
        assert moved <= {_BRANCH}, f"checkout: {moved} moved"
        edited = _differing(before.files, now.files)
        staged = {entry.split("\t")[1] for entry in before.index ^ now.index}
        if moved:
            written = self._check_fast_forward(before, now)
        else:
            written = set()
            edited -= self._check_patch(before, now, edited)
        assert edited == staged == written, f"checkout: {edited} written, {staged} staged"
        self._left = now

    def _check_fast_forward(self, before, now):
        """Returns the files that it had to write."""
        old, new = before.refs[_BRANCH], now.refs[_BRANCH]
        heads = [head for _, head in self._bench.moves_of_head()]
        is_due = new in heads and set(heads) - self._bench.pushed_by_hand
        assert is_due, f"checkout: the branch was moved to {new} with no push"
        assert not git(self._clone, "rev-list", f"{new}..{old}"), "checkout: commits are lost"
        self.seen["fast-forward"] += 1
        if _BRANCH not in now.settings["HEAD"].decode():
            return set()
        paths = set(git(self._clone, "diff", "--name-only", old, new).split())
        for commit, snapshot in ((old, before), (new, now)):
            tracked = paths & set(git(self._clone, "ls-tree", "--name-only", commit).split())
            held = {p: snapshot.files[p][1].decode() for p in paths & snapshot.files.keys()}
            committed = {p: git(self._clone, "show", f"{commit}:{p}") + "\n" for p in tracked}
            assert held == committed, f"checkout: the fast-forward lost an edit in {paths}"
        return paths

    def _check_patch(self, before, now, edited):
        """Returns the files that it has written."""
        if not (edited and self.patch):
            return set()
        old, new = (
            Counter(line for p in edited for line in each.files.get(p, (0, b""))[1].splitlines())
            for each in (before, now)
        )
        signed = [("+", new - old), ("-", old - new)]
        lines = sorted(sign + line.decode() for sign, each in signed for line in each.elements())
        assert lines == sorted(self.patch), f"checkout: {lines} written, {self.patch} approved"
        self.patch = None
        self.seen["patch"] += 1
        return edited

    def _snapshot(self):
        clone, own = self._clone, self._clone / ".git"
        paths = [each for each in clone.iterdir() if each != own]
        files = {each.name: (each.stat().st_mode, each.read_bytes()) for each in paths}
        index = set(git(clone, "ls-files", "--stage", "-v").splitlines())
        listed = git(clone, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
        refs = dict(line.split() for line in listed if not line.startswith(_OTHERS_REFS))
        kept = [own / "HEAD", own / "config", *own.glob("info/*"), *own.glob("worktrees/*/HEAD")]
        settings = {str(each.relative_to(own)): each.read_bytes() for each in kept}
        return _Snapshot(files, index, refs, settings)


def _differing(one, other):
    return {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}
