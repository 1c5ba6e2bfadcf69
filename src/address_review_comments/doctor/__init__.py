"""Whether everything that a run needs is in place. A broken part is a finding, not an error."""

import asyncio
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from pydantic import JsonValue

from address_review_comments.agent.presets import PRESETS, installed_presets, resolve_agent
from address_review_comments.doctor.diagnosis import Diagnosis, DiagnosisStatus
from address_review_comments.doctor.installs import check_install
from address_review_comments.errors import Problem, as_problem
from address_review_comments.git.runner import Git
from address_review_comments.github.account import RateLimit, read_account
from address_review_comments.github.client import GitHub
from address_review_comments.github.failures import RateLimited
from address_review_comments.github.finding import find_repository
from address_review_comments.github.hosts import (
    TOKEN_VARIABLES,
    default_host,
    find_token_and_source,
)
from address_review_comments.hosts import AGENT_HOSTS, ALL_HOSTS
from address_review_comments.hosts.layouts import Target
from address_review_comments.journal.database import journal_file, reading
from address_review_comments.launcher.terminal import template_words, terminals_here
from address_review_comments.model.base import Model
from address_review_comments.model.obstacles import LACKS_SCOPE, NEEDS_SCOPE
from address_review_comments.program import NAME
from address_review_comments.settings import Settings, Values, load_settings
from address_review_comments.workspace.pool import IDLE_DAYS, disk_usage

_OLDEST_GIT = (2, 33)
_PATIENCE_SECONDS = 15


class Setting(Model):
    name: str
    value: JsonValue
    source: str


class Health(Model):
    version: str
    # False if any check found a problem. A warning does not stop a run.
    ok: bool
    checks: list[Diagnosis]
    settings: list[Setting]


class _Examination:
    """Collects the findings, and the tokens that must not appear in them."""

    def __init__(self) -> None:
        self.checks: list[Diagnosis] = []
        self.secrets = {os.environ.get(name, "").strip() for name in TOKEN_VARIABLES} - {""}

    def note(
        self, name: str, detail: str, status: DiagnosisStatus = "ok", hint: str | None = None
    ) -> None:
        self.checks.append(Diagnosis(name=name, status=status, detail=detail, hint=hint))

    @contextmanager
    def checking(self, name: str, if_broken: DiagnosisStatus = "problem") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = as_problem(error)
            self.note(name, problem.cause, if_broken, problem.hint)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text


async def examine(folder: Path, agent: str | None = None) -> Health:
    """Run every check. If `agent` is given, as for `--agent`, that agent is started too."""
    exam = _Examination()
    root, settings, host = await asyncio.to_thread(_check_project, exam, folder)
    await _check_github(exam, host)
    await asyncio.to_thread(_check_machine, exam, settings or Settings())
    await asyncio.to_thread(_check_installs, exam, root)
    if agent is not None:
        from address_review_comments.doctor.agent import try_agent  # slow to load

        with exam.checking("agent"):
            command = resolve_agent(agent, settings.agent_args if settings else ())
            async for check in try_agent(command, root or folder):
                exam.checks.append(check)
    return Health(
        version=version(NAME),
        ok=all(check.status != "problem" for check in exam.checks),
        checks=[check.but(detail=exam.masked(check.detail)) for check in exam.checks],
        settings=_listed(exam, settings) if settings else [],
    )


def _check_project(exam: _Examination, folder: Path) -> tuple[Path | None, Settings | None, str]:
    git, settings, host = None, None, default_host()
    with exam.checking("git"):
        exam.note("git", _git_version())
        with exam.checking("checkout", "warning"):
            git = Git.find(folder)
            exam.note("checkout", f"{git.root}, on {git.branch() or 'a detached HEAD'}")
    with exam.checking("settings"):
        settings = load_settings(git.root if git else None)
        for warning in settings.warnings:
            exam.note("settings", warning, "warning")
    if git:
        with exam.checking("repository", "warning"):
            repository = find_repository(git, settings.repo if settings else None)
            host = repository.host
            exam.note("repository", f"{repository.full_name} on {host}")
            if settings:
                with exam.checking("settings"):
                    settings = load_settings(git.root, repository=repository)
    return git.root if git else None, settings, host


def _git_version() -> str:
    said = Git(Path("/")).run("version").text.removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        raise Problem(f"git {said} is too old.", "Install git {}.{} or newer.".format(*_OLDEST_GIT))
    return said


async def _check_github(exam: _Examination, host: str) -> None:
    with exam.checking("token"):
        token, source = await asyncio.to_thread(find_token_and_source, host)
        exam.secrets.add(token.get_secret_value())
        exam.note("token", f"for {host}, from {source}")
        with exam.checking("GitHub"):
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS), GitHub(host, token, _no_wait) as api:
                    account = await read_account(api)
            except TimeoutError:
                raise Problem(
                    f"{host} did not answer within {_PATIENCE_SECONDS} seconds.",
                    "Check the network and any proxy.",
                ) from None
            exam.note("GitHub", f"logged in as @{account.viewer.login}")
            if account.token_lacks_scope:
                exam.note("token's scopes", LACKS_SCOPE, "problem", NEEDS_SCOPE)
            _note_rate_limit(exam, account.rate_limit)


def _no_wait(reason: str, until: float) -> None:
    raise RateLimited(until)


def _note_rate_limit(exam: _Examination, limit: RateLimit | None) -> None:
    if limit is None:  # an Enterprise Server may have none
        exam.note("rate limit", "none on this host")
        return
    detail = f"{limit.remaining:,} of {limit.limit:,} points left until {limit.reset_at}"
    is_low = limit.remaining < limit.limit / 50
    exam.note("rate limit", detail, "warning" if is_low else "ok")


def _check_machine(exam: _Examination, settings: Settings) -> None:
    found = installed_presets()
    for name in found:
        with exam.checking(f"agent {name}", "warning"):
            exam.note(f"agent {name}", resolve_agent(name).argv[0])
    if settings.agent and settings.agent != "none":
        with exam.checking("chosen agent"):
            exam.note("chosen agent", resolve_agent(settings.agent, settings.agent_args).label)
    elif not (found or settings.agent):
        hint = f"Install one of {', '.join(PRESETS)}, or give --agent a command that speaks ACP."
        exam.note("agents", "None was found on PATH.", "warning", hint)
    with exam.checking("terminal", "warning"):
        exam.note("terminal", f"a host's picker opens in {_terminal_name(settings)}")
    with exam.checking("journal"):
        if journal_file().exists():
            with reading():
                pass
        exam.note("journal", str(journal_file()))
    with exam.checking("workspaces", "warning"):
        usage = disk_usage()
        size = f"{usage.workspaces:,}, taking {usage.bytes / 1e6:,.1f} MB"
        removal = f"each is removed once it has been unused for {IDLE_DAYS} days"
        exam.note("workspaces", f"{size}; {removal}" if usage.workspaces else "none yet")


def _check_installs(exam: _Examination, root: Path | None) -> None:
    targets = [Target(host) for host in ALL_HOSTS]
    if root and root != Path.home():
        targets += [Target(host, root) for host in (*AGENT_HOSTS, "cursor")]
    for target in targets:
        name = f"{target.host} here" if target.project else f"in {target.host}"
        with exam.checking(name):
            if check := check_install(name, target):
                exam.checks.append(check)


def _terminal_name(settings: Settings) -> str:
    if words := template_words(settings.terminal or ""):
        if not shutil.which(words[0]):
            raise Problem(f"{words[0]} is not on PATH.", "Correct the terminal setting.")
        return words[0]
    if here := terminals_here():
        return here[0].name
    raise Problem(
        "This is not tmux, Zellij, WezTerm or kitty, so a host's picker gets no pane of its own.",
        f"Run `{NAME} attach` in a second terminal, or use the terminal setting.",
    )


def _listed(exam: _Examination, settings: Settings) -> list[Setting]:
    def masked(value: JsonValue) -> JsonValue:
        if isinstance(value, list):
            return [masked(item) for item in value]
        return exam.masked(value) if isinstance(value, str) else value

    values = settings.model_dump(mode="json")
    return [
        Setting(name=name, value=masked(values[name]), source=settings.sources.get(name, "default"))
        for name in Values.model_fields
    ]
