"""Which repository and pull request the user means, as far as can be told with no network."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.git.remotes import (
    Remote,
    normal_host,
    read_remotes,
    repository_at,
)
from address_review_comments.git.runner import Git
from address_review_comments.github.hosts import (
    chosen_host,
    default_host,
    has_endpoint_override,
    is_known_host,
    require_known_host,
)
from address_review_comments.model.review import Repository
from address_review_comments.settings import Settings, load_settings

_NUMBER = r"(?P<number>[0-9]{1,10})"
_FULL_NAME = r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?"
_HOST = r"(?P<host>\w[\w.-]*(?::\d+)?)"
_FLAGS = re.ASCII | re.IGNORECASE
_SELECTORS = [
    re.compile(rf"(?:#\s*)?{_NUMBER}", _FLAGS),
    re.compile(rf"{_FULL_NAME}#{_NUMBER}", _FLAGS),
    re.compile(
        rf"(?:https?://)?{_HOST}/(?:(?:api/v3/)?repos/)?{_FULL_NAME}/pulls?/{_NUMBER}(?:[/?#.].*)?",
        _FLAGS,
    ),
]
_REPOSITORY = re.compile(rf"(?:{_HOST}/)?{_FULL_NAME}/?", _FLAGS)
_LARGEST_NUMBER = 2**31 - 1
_LONGEST_TEXT = 2000


class Selector(NamedTuple):
    number: int
    # Only a URL, or OWNER/NAME#N, names one.
    repository: Repository | None = None


def locate(git: Git, settings: Settings, selector: str | None) -> tuple[Repository, int | None]:
    """The repository and number that are meant. The number is None if the branch decides."""
    if selector is None or not selector.strip():
        return find_repository(git, settings.repo), None
    number, repository = parse_selector(selector, git)
    return repository or find_repository(git, settings.repo), number


def parse_selector(text: str, git: Git | None = None) -> Selector:
    tidy = _tidy(text).removeprefix("<").removesuffix(">")
    found = next(filter(None, (form.fullmatch(tidy) for form in _SELECTORS)), None)
    if found is None or not 0 < int(found["number"]) <= _LARGEST_NUMBER:
        raise UsageProblem(
            f"{text[:200]!r} does not name a pull request.",
            "Give its number (42 or '#42') or its URL.",
        )
    if "owner" not in found.groupdict():
        return Selector(int(found["number"]))
    repository = _repository(found, git)
    require_known_host(repository.host)
    return Selector(int(found["number"]), repository)


def find_repository(git: Git, override: str | None = None) -> Repository:
    """`override` (--repo), else GH_REPO, else the first remote on GitHub, in gh's order."""
    if override and override.strip():
        return _parse_repository(override, "--repo", git)
    if named := os.environ.get("GH_REPO", "").strip():
        return _parse_repository(named, "GH_REPO", git)
    remotes = read_remotes(git)
    candidates = _on_github(remotes.all)
    for remote, repository in candidates:
        # Set by `gh repo set-default`.
        resolved = remotes.config.get(f"remote.{remote.name}.gh-resolved")
        if resolved == "base":
            return repository
        if resolved:
            chosen = _parse_repository(resolved, f"remote.{remote.name}.gh-resolved")
            return chosen.but(host=repository.host)
    return candidates[0][1]


def _on_github(remotes: list[Remote]) -> list[tuple[Remote, Repository]]:
    pairs = [(remote, repository) for remote in remotes for repository in remote.repositories]
    candidates = (
        [pair for pair in pairs if pair[1].host == chosen_host()]
        or [pair for pair in pairs if is_known_host(pair[1].host)]
        # With the endpoint given, no token goes to the remote's own host.
        or (pairs if has_endpoint_override() else [])
    )
    if candidates:
        return candidates
    if pairs:
        host = pairs[0][1].host
        raise Problem(
            f"No git remote points at a known GitHub host; {pairs[0][0].name} is on {host}.",
            f"If that is GitHub Enterprise, set GH_HOST={host}; else pass --repo OWNER/NAME.",
        )
    raise Problem(
        "No git remote of this clone points at a GitHub repository.",
        "Add one with `git remote add`, or pass --repo OWNER/NAME.",
    )


def _parse_repository(text: str, source: str, git: Git | None = None) -> Repository:
    tidy = _tidy(text)
    found = _REPOSITORY.fullmatch(tidy)
    if repository := _repository(found, git) if found else repository_at(tidy):
        require_known_host(repository.host)
        return repository
    kind = UsageProblem if source.startswith("--") else Problem
    raise kind(
        f"{text[:200]!r} ({source}) does not name a repository.",
        "Write it as OWNER/NAME or HOST/OWNER/NAME.",
    )


def _repository(found: re.Match[str], git: Git | None) -> Repository:
    """The matched repository. With no host it is on gh's default, or where a remote has it."""
    host = found.groupdict().get("host") or chosen_host()
    named = Repository(
        host=normal_host(host or default_host()), owner=found["owner"], name=found["name"]
    )
    if host or named.host == "github.com" or git is None:
        return named
    public = named.but(host="github.com")
    return public if read_remotes(git).fetching(public) else named


def _tidy(text: str) -> str:
    return text.replace("\ufeff", "").strip()[:_LONGEST_TEXT]


def settings_here(git: Git, flags: Mapping[str, object], selector: str | None) -> Settings:
    """The settings, with those for the repository that they and `selector` lead to."""
    repository, _ = locate(git, load_settings(git.root, flags), selector)
    return load_settings(git.root, flags, repository)
