"""A clone's remotes, and which repositories they lead to."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache, lru_cache
from urllib.parse import urlsplit

from address_review_comments.git.runner import Git
from address_review_comments.model.review import Repository

_PREFERRED = ("upstream", "github", "origin")
_SCP_LIKE = re.compile(r"([^/:]+):(?!//)(.*)")
_HTTP_LOGIN = re.compile(r"^(https?://)[^/]*@", re.IGNORECASE)
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_FULL_NAME = re.compile(r"([\w.-]+)/([\w.-]+?)(?:\.git)?", re.ASCII)
_HOST = re.compile(r"\w[\w.-]*(:\d+)?", re.ASCII)


@dataclass(frozen=True)
class Remote:
    name: str
    # Read from the URL as git uses it, then as it is configured, before `insteadOf`.
    # Both are empty for a local path.
    fetches_from: tuple[Repository, ...]
    pushes_to: tuple[Repository, ...]
    url: str

    @property
    def repositories(self) -> tuple[Repository, ...]:
        return self.fetches_from + self.pushes_to

    def leads_to(self, repository: Repository | None) -> bool:
        return _among(repository, self.repositories)


@dataclass(frozen=True)
class Remotes:
    """The remotes in gh's order, and the git settings that tie branches to them."""

    all: list[Remote]
    config: dict[str, str]

    def named(self, name_or_url: str | None) -> Remote | None:
        """What a `branch.*.remote` value means; it may be a URL."""
        if not name_or_url or name_or_url == ".":
            return None
        known = next((remote for remote in self.all if remote.name == name_or_url), None)
        return known or _remote(name_or_url, [name_or_url], [name_or_url])

    def upstream_of(self, branch: str) -> tuple[Remote | None, str | None]:
        """The remote and the ref that `branch` tracks."""
        remote = self.named(self.config.get(f"branch.{branch}.remote"))
        return remote, self.config.get(f"branch.{branch}.merge")

    def push_remote_of(self, branch: str) -> Remote | None:
        keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        return self.named(next(filter(None, map(self.config.get, keys)), None))

    def fetching(self, repository: Repository | None) -> list[Remote]:
        return [remote for remote in self.all if _among(repository, remote.fetches_from)]

    def pushing(self, repository: Repository | None) -> list[Remote]:
        return [remote for remote in self.all if _among(repository, remote.pushes_to)]

    @property
    def unidentified(self) -> list[Remote]:
        return [remote for remote in self.all if not remote.repositories]

    def sources(self, repository: Repository) -> list[str]:
        """Where to fetch `repository` from, best first."""
        remotes = self.fetching(repository) or self.unidentified
        return [remote.name for remote in remotes] or [self.url_of(repository)]

    def url_of(self, repository: Repository) -> str:
        """A URL in the form of a remote on that host, so that the same credentials work."""
        for remote in self.all:
            known = repository_at(remote.url)
            if known and known.host == repository.host:
                # A token in that URL must not reach an argument list.
                start = _HTTP_LOGIN.sub(r"\1", remote.url.rpartition(known.full_name)[0])
                return f"{start}{repository.full_name}.git"
        return f"https://{repository.host}/{repository.full_name}.git"


def read_remotes(git: Git) -> Remotes:
    return _remotes(git, tuple(git.run("config", "--list", "-z").fields))


@lru_cache(maxsize=32)
def _remotes(git: Git, settings: tuple[str, ...]) -> Remotes:
    """The remotes follow from the settings, so git is asked again only when those change."""
    entries = [entry.partition("\n") for entry in settings]
    config = {key: value for key, _, value in entries}
    used: dict[str, dict[str, str]] = {}
    for line in git.run("remote", "-v").text.split("\n"):
        if found := re.match(r"([^\t]+)\t(.*) \((fetch|push)\)", line):
            used.setdefault(found[1], {}).setdefault(found[3], found[2])
    remotes = []
    for name in sorted(used, key=_rank):
        written = config.get(f"remote.{name}.url", "")
        fetch = [used[name].get("fetch", ""), written]
        push = [used[name].get("push", ""), config.get(f"remote.{name}.pushurl", written)]
        remotes.append(_remote(name, fetch, push))
    return Remotes(remotes, config)


def repository_at(url: str) -> Repository | None:
    """The repository that a git URL names, if it has the form HOST/OWNER/NAME."""
    if scp := _SCP_LIKE.fullmatch(url):
        url = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    is_ssh = parts.scheme in _SSH_SCHEMES
    # An ssh port says nothing about where the API is.
    host = parts.netloc.rpartition("@")[2]
    host = host.partition(":")[0] if is_ssh else host
    name = _FULL_NAME.fullmatch(parts.path.strip("/"))
    if name is None or not _HOST.fullmatch(host):
        return None
    host = _ssh_hostname(host) if is_ssh and host != "github.com" else host
    return Repository(host=normal_host(host), owner=name[1], name=name[2])


def normal_host(host: str) -> str:
    host = host.strip().lower().split("://")[-1].rstrip("/").removesuffix(":443")
    return "github.com" if host.endswith(".github.com") else host


def same_repository(one: Repository | None, other: Repository | None) -> bool:
    if one is None or other is None:
        return False
    return (one.host, one.full_name.lower()) == (other.host, other.full_name.lower())


def _among(repository: Repository | None, others: tuple[Repository, ...]) -> bool:
    return any(same_repository(repository, other) for other in others)


def _remote(name: str, fetch_urls: list[str], push_urls: list[str]) -> Remote:
    def repositories(urls: list[str]) -> tuple[Repository, ...]:
        return tuple(filter(None, map(repository_at, dict.fromkeys(urls))))

    return Remote(name, repositories(fetch_urls), repositories(push_urls), url=fetch_urls[-1])


def _rank(name: str) -> int:
    return _PREFERRED.index(name.lower()) if name.lower() in _PREFERRED else len(_PREFERRED)


@cache
def _ssh_hostname(alias: str) -> str:
    try:
        said = subprocess.run(
            ["ssh", "-G", alias], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return alias
    found = re.search(r"^hostname (\S+)", said, re.MULTILINE)
    return found[1] if found else alias
