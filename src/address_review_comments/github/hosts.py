"""A GitHub host's endpoints and token, found as gh finds them."""

import ipaddress
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import SecretStr

from address_review_comments.errors import Problem
from address_review_comments.git.remotes import normal_host

_CLOUD_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
_SERVER_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
TOKEN_VARIABLES = (*_CLOUD_VARIABLES, *_SERVER_VARIABLES)


class Endpoints(NamedTuple):
    graphql: str
    rest: str


def default_host() -> str:
    """GH_HOST, else the only host that gh is logged in to, else github.com."""
    known = [chosen] if (chosen := chosen_host()) else _hosts_gh_knows()
    return known[0] if len(known) == 1 else "github.com"


def chosen_host() -> str | None:
    return normal_host(os.environ.get("GH_HOST", "")) or None


def is_known_host(host: str) -> bool:
    """Whether the host is GitHub's own, or one that the user has named as a GitHub."""
    in_gh_repo = os.environ.get("GH_REPO", "").strip().split("://")[-1].split("/")
    named = [chosen_host(), normal_host(in_gh_repo[0]) if len(in_gh_repo) > 2 else None]
    return _is_cloud(host) or host in named or host in _hosts_gh_knows()


def require_known_host(host: str) -> None:
    """Refuse a host that only a URL names. Anyone can write a URL, and it would get the token."""
    if not is_known_host(host):
        raise Problem(
            f"{host} is not a known GitHub host, so no token is sent to it.",
            f"If it is your GitHub Enterprise, set GH_HOST={host} or log in to it with gh.",
        )


def has_endpoint_override() -> bool:
    return bool(os.environ.get("GITHUB_GRAPHQL_URL", "").strip())


def find_endpoints(host: str) -> Endpoints:
    """The addresses of the two APIs: a known host's own, or those that the environment names."""
    graphql, rest = _override("GITHUB_GRAPHQL_URL", host), _override("GITHUB_API_URL", host)
    if graphql:
        return Endpoints(graphql, rest or _rest_beside(graphql))
    require_known_host(host)
    graphql = f"https://api.{host}/graphql" if _is_cloud(host) else f"https://{host}/api/graphql"
    return Endpoints(graphql, rest or _rest_beside(graphql))


def _rest_beside(graphql: str) -> str:
    base = graphql.removesuffix("/graphql")
    return f"{base}/v3" if base.endswith("/api") else base


def find_token(host: str) -> SecretStr:
    return find_token_and_source(host)[0]


def find_token_and_source(host: str) -> tuple[SecretStr, str]:
    variables = _token_variables(host)
    for source in (*variables, "gh auth token"):
        written = os.environ.get(source, "") if source in variables else _ask_gh(host)
        token = SecretStr(written.strip("\ufeff \t\r\n"))
        if token and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise Problem(
                f"The token from {source} has a space or another character that no token has.",
                "Copy the token again, and nothing else.",
            )
        if token:
            return token, source
    login = f"`gh auth login --hostname {host}`"
    raise Problem(
        f"No token for {host} was found.",
        f"Set {variables[0]}, or run {login}." if variables else f"Run {login}.",
    )


def _token_variables(host: str) -> tuple[str, ...]:
    """Where the host's token may be. If GH_HOST names a server, no other gets its token."""
    if _is_cloud(host):
        return _CLOUD_VARIABLES
    chosen = chosen_host() or host
    return _SERVER_VARIABLES if chosen == host or _is_cloud(chosen) else ()


def _is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _ask_gh(host: str) -> str:
    try:
        done = subprocess.run(
            ["gh", "auth", "token", f"--hostname={host}"],
            # gh would answer with a variable that was passed over for this host.
            env={name: value for name, value in os.environ.items() if name not in TOKEN_VARIABLES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace") if done.returncode == 0 else ""


def _hosts_gh_knows() -> list[str]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    file = Path(os.environ.get("GH_CONFIG_DIR") or config / "gh") / "hosts.yml"
    listed = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return [normal_host(host) for host in re.findall(r"^(\S+):\s*$", listed, re.MULTILINE)]


def _override(variable: str, host: str) -> str | None:
    """The URL in the variable, unless it is another GitHub's, as Actions sets it for its own."""
    url = os.environ.get(variable, "").strip().rstrip("/")
    if url and not _is_safe(url):
        raise Problem(
            f"{variable} is not an https URL, and plain http is allowed only on loopback.",
            "Correct it or unset it.",
        )
    server = normal_host(urlsplit(url).netloc)
    server = server.removeprefix("api.") if _is_cloud(server) else server
    return url if url and (server == host or not is_known_host(server)) else None


def _is_safe(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or not url.isprintable():
            return False
        if parts.scheme != "http":
            return parts.scheme == "https"
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname).is_loopback
    except ValueError:
        return False
