"""The secrets in the user's ignored `.env` files, of which an agent's workspace has copies."""

import re
from collections.abc import Mapping
from contextlib import suppress

from address_review_comments.git.runner import Git
from address_review_comments.workspace.ignored import ignored_by

_ENV_FILE = re.compile(r"(^|/)\.env[^/]*$|\.env$")
# A shorter value could be part of any text by chance.
_SECRET = re.compile(
    r"(?im)^[ \t]*(?:export +)?"
    r"(\w*(?:pass(?:word|phrase|wd)?|secret|token|key|credentials?|salt|dsn)(?:_\w*)?) *= *"
    r"""(?:"([^"\n]{8,})"|'([^'\n]{8,})'|([^\s"']\S{7,}))"""
)
_PLAIN_WORD = re.compile(r"[a-z]{8,15}")


def secrets_in_env_files(checkout: Git) -> Mapping[str, str]:
    """For each value, its variable and its file in words."""
    found = {}
    for path in sorted(filter(_ENV_FILE.search, ignored_by(checkout))):
        with suppress(OSError):
            if (file := checkout.root / path).is_file():
                for name, *value in _SECRET.findall(file.read_text("utf-8-sig", "replace")):
                    found["".join(value)] = f"{name} in your {path}"
    return {value: name for value, name in found.items() if not _PLAIN_WORD.fullmatch(value)}


def is_committed(git: Git, value: str, commit: str) -> bool:
    """As a placeholder from `.env.example` is. The value must not be a process's argument."""
    return git.attempt("grep", "--quiet", "-F", "-f", "-", commit, "--", stdin=value.encode()).ok
