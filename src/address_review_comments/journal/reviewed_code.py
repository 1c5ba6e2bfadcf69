"""A private copy of reviewed code that was never committed, which `git gc` would prune.

A ref would keep it too. But a ref shows in `git log --all` and goes out with `git push --mirror`,
and the code may include an untracked file of secrets. So each change is a pack in our state folder.
"""

from contextlib import suppress
from pathlib import Path

from address_review_comments.errors import Problem
from address_review_comments.files import replacing
from address_review_comments.git.runner import Git
from address_review_comments.git.trees import MODES_WITHOUT_BLOB, tree_of
from address_review_comments.paths import make_state_dir, remove_files_older_than, state_dir

_FOLDER = "reviewed-code"
_KEPT_DAYS = 90


def keep(git: Git, old: str, new: str) -> None:
    """Copy both ends, each a commit or a tree, with every folder and file that differs."""
    objects = {old, new, tree_of(git, old), tree_of(git, new)}
    for entry in git.run("diff-tree", "-r", "-t", "-z", "--no-renames", old, new).fields[::2]:
        old_mode, new_mode, old_id, new_id, _ = entry[1:].split()
        sides = ((old_mode, old_id), (new_mode, new_id))
        objects |= {object_id for mode, object_id in sides if mode not in MODES_WITHOUT_BLOB}
    listed = "".join(f"{object_id}\n" for object_id in objects).encode()
    pack = git.run("pack-objects", "--stdout", "--window=0", stdin=listed).stdout
    folder = make_state_dir(_FOLDER)
    with replacing(_file(old, new)) as draft:
        draft.write_bytes(pack)
    remove_files_older_than(_KEPT_DAYS * 24 * 3600, folder)


def restore(checkout: Path, old: str, new: str) -> bool:
    """Put back whatever git has pruned, under no ref. Returns whether both ends are there."""
    if not (checkout / ".git").exists():
        return False
    git = Git(checkout)
    with suppress(FileNotFoundError):
        git.attempt("unpack-objects", "-q", stdin=_file(old, new).read_bytes())
    return all(git.attempt("cat-file", "-e", end).ok for end in (old, new))


def gone(review_id: str) -> Problem:
    return Problem(
        f"The code of review {review_id} is no longer in its checkout, and our copy of "
        f"uncommitted code lasts {_KEPT_DAYS} days.",
        "Start a new review.",
    )


def _file(old: str, new: str) -> Path:
    return state_dir() / _FOLDER / f"{old}-{new}.pack"
