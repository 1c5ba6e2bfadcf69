"""The guard for an agent that asks no permission: no token, no `gh`, no push."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from address_review_comments.git.runner import Git
from address_review_comments.guard.advice import Offence, refusal_text
from address_review_comments.program import NAME, own_command

_TOKEN_VARIABLE = re.compile(r"(GH|GITHUB)_(\w+_)?(TOKEN|PAT)")
_GIT_CONFIG_VARIABLE = re.compile(r"GIT_CONFIG_(KEY|VALUE)_\d+")
# A shorter secret could be part of any path by chance, so it counts only as a whole value.
_SHORTEST_EMBEDDED_SECRET = 8

# git hands a `NAME::` address to the program git-remote-NAME, which here explains and fails.
_NO_PUSH = "addrev-no-push"
_NETWORK_PREFIXES = ("https://", "http://", "ssh://", "git://", "git@")


@contextmanager
def guarded_environment(
    git: Git, artifacts: Path | None, secrets: Iterable[str] = ()
) -> Iterator[dict[str, str]]:
    """The whole environment for the agent's process. It works until the block ends."""
    tokens = [value for name, value in os.environ.items() if _TOKEN_VARIABLE.fullmatch(name)]
    hidden = {secret.strip() for secret in (*secrets, *tokens)} - {""}
    env = {
        name: value
        for name, value in os.environ.items()
        if not (_TOKEN_VARIABLE.fullmatch(name) or _GIT_CONFIG_VARIABLE.fullmatch(name))
        and not _holds(value, hidden)
    }
    config = [pair for pair in _inherited_config() if not any(_holds(x, hidden) for x in pair)]
    env |= _as_variables(config + _push_blocks(git))

    with tempfile.TemporaryDirectory(prefix="addrev-guard-") as folder:
        _write_shims(Path(folder), artifacts)
        env["PATH"] = os.pathsep.join([folder, os.environ.get("PATH", os.defpath)])
        # A login shell may reset PATH. The real gh then finds no login, unless in a keyring.
        env["GH_CONFIG_DIR"] = str(Path(folder, "gh-config"))
        yield env


def for_commit_hooks(git: Git, *, keeps_token: bool) -> Git:
    """A git whose hooks cannot push. They run behind the screen, before the user has sent."""
    tokens = () if keeps_token else filter(_TOKEN_VARIABLE.fullmatch, os.environ)
    blocked = git.with_env(**_as_variables(_inherited_config() + _push_blocks(git)))
    return replace(blocked, unset=git.unset.union(tokens))


def _as_variables(config: list[tuple[str, str]]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(config))}
    for number, (key, value) in enumerate(config):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _holds(value: str, secrets: set[str]) -> bool:
    return value.strip() in secrets or any(
        len(secret) >= _SHORTEST_EMBEDDED_SECRET and secret in value for secret in secrets
    )


def _inherited_config() -> list[tuple[str, str]]:
    # git itself has refused to run by now if these variables do not add up.
    return [
        (os.environ[f"GIT_CONFIG_KEY_{number}"], os.environ[f"GIT_CONFIG_VALUE_{number}"])
        for number in range(int(os.environ.get("GIT_CONFIG_COUNT") or 0))
    ]


def _push_blocks(git: Git) -> list[tuple[str, str]]:
    """Git settings that refuse pushes to remotes and URLs. Other paths stay open to tests."""
    blocks = [(f"url.{_NO_PUSH}::.pushInsteadOf", prefix) for prefix in _NETWORK_PREFIXES]
    for entry in git.attempt("config", "-z", "--get-regexp", r"^remote\..*\.(push)?url$").fields:
        key, _, url = entry.partition("\n")
        remote, _, kind = key.rpartition(".")
        # A prefix is enough, and must end before the credentials that an address can hold.
        prefix = re.sub(r"^(https?://[^/@]{0,4})[^/@]*@.*", r"\1", url)
        if not prefix:
            continue
        blocks.append((f"url.{_NO_PUSH}::.pushInsteadOf", prefix))
        if kind == "pushurl":
            # git applies only insteadOf to a pushurl, and the user's own insteadOf wins a tie.
            blocks.append((f"url.{_NO_PUSH}::.insteadOf", prefix))
            blocks.append((f"{remote}.receivepack", f"git-remote-{_NO_PUSH}"))
    return blocks


def _write_shims(folder: Path, artifacts: Path | None) -> None:
    def refuse(what: str, *offences: Offence) -> str:
        return f"printf '%s\\n' {shlex.quote(refusal_text(what, artifacts, *offences))} >&2; exit 1"

    scripts = {
        # With no token, even what the hook lets `gh` read would fail.
        "gh": refuse("`gh`", Offence.READS_THREADS, Offence.READS_DIFF, Offence.WRITES),
        f"git-remote-{_NO_PUSH}": refuse("`git push`", Offence.PUSHES),
        NAME: f'exec {shlex.join(own_command())} "$@"',
    }
    for name, script in scripts.items():
        (folder / name).write_bytes(os.fsencode(f"#!/bin/sh\n{script}\n"))
        (folder / name).chmod(0o700)
