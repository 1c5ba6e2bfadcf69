"""Settings that the repository calls for. Each is offered once, and none holds drafts up.

Only the base branch is read, and it only chooses among commands that are written here.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from address_review_comments.git.runner import Git
from address_review_comments.journal.store import Store
from address_review_comments.model.run import Run
from address_review_comments.model.run_events import OptionChosen
from address_review_comments.settings import load_settings
from address_review_comments.text import one_line
from address_review_comments.workspace.relocation import VENV_NAMES

_POLICY = re.compile(
    r"(?:\.github/|docs?/)?(?:(?:gen(?:erative)?[-_]?)?ai|llm)[-_]?"
    r"(?:\w+[-_])?(?:polic(?:y|ies)|usage|guidelines|contribut\w+)(?:\.(?:md|rst|txt))?",
    re.IGNORECASE,
)
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
_PYTHON_LOCKS = {"uv.lock": "uv run pytest", "poetry.lock": "poetry run pytest"}
# A file, what it must hold, the command, and other commands by the lock file that calls for them.
_TEST_COMMANDS: tuple[tuple[str, str, str, dict[str, str]], ...] = (
    ("scripts/test", "^#!", "scripts/test", {}),
    ("script/test", "^#!", "script/test", {}),
    ("Makefile", r"^test\s*:(?!=)", "make test", {}),
    ("package.json", r'"test"\s*:\s*"(?!echo )', "npm test", _NODE_LOCKS),
    ("pyproject.toml", "pytest", "python3 -m pytest", _PYTHON_LOCKS),
    ("pytest.ini", "", "python3 -m pytest", _PYTHON_LOCKS),
    ("setup.cfg", r"^\[tool:pytest", "python3 -m pytest", {}),
    ("tox.ini", r"^\[pytest", "python3 -m pytest", {}),
    ("Cargo.toml", "", "cargo test", {}),
    ("go.mod", "", "go test ./...", {}),
    ("gradlew", "", "./gradlew test", {}),
    ("pom.xml", "", "mvn test", {"mvnw": "./mvnw test"}),
    ("mix.exs", "", "mix test", {}),
    (".rspec", "", "bundle exec rspec", {}),
    ("Package.swift", "", "swift test", {}),
)


@dataclass(frozen=True)
class SettingOffer:
    name: str
    if_accepted: str
    if_refused: str
    question: str
    detail: str
    # The words for accepting, and for refusing.
    answers: tuple[str, str]


def unanswered_offers(git: Git, store: Store) -> tuple[SettingOffer, ...]:
    """An answer that the user has given in another run, since this one began, is taken over."""
    if not (offers := _offers(git, store.run)):
        return ()
    now = load_settings(None, repository=store.run.repository)
    answered = [offer.name for offer in offers if offer.name in now.sources]
    store.apply_to_run(*(OptionChosen(name, getattr(now, name)) for name in answered))
    return tuple(offer for offer in offers if offer.name not in answered)


def _offers(git: Git, run: Run) -> tuple[SettingOffer, ...]:
    pull, offers = run.pull_request, []
    base = git.commit_id(pull.base_tip or pull.base_sha) or git.commit_id(pull.base_sha)
    if not base:
        return ()
    folders = (".", ".github/", "doc/", "docs/", "script/", "scripts/")
    paths = git.run("ls-tree", "--name-only", "-z", base, "--", *folders).fields
    policy = next(filter(_POLICY.fullmatch, paths), None)
    if policy and run.has_agent and run.options.draft_replies == "all":
        offers.append(_offer_to_write(policy))
    if run.options.check is None and not run.obstacle_to_changes:
        command = usual_test_command(
            paths, lambda path: git.ask("cat-file", "blob", f"{base}:{path}") or ""
        )
        # It need not be activated, and pytest is seldom installed anywhere else.
        venv = next(
            (name for name in VENV_NAMES if (git.root / name / "bin/python").exists()), None
        )
        if command and venv:
            command = re.sub("^python3 ", f"{venv}/bin/python ", command)
        offers += [_offer_to_check(command, pull.base_branch)] if command else []
    return tuple(offers)


def usual_test_command(paths: Collection[str], read: Callable[[str], str]) -> str | None:
    for path, sign, command, by_lock in _TEST_COMMANDS:
        if path in paths and (not sign or re.search(sign, read(path), re.MULTILINE)):
            return next((other for lock, other in by_lock.items() if lock in paths), command)
    return None


def _offer_to_check(command: str, branch: str) -> SettingOffer:
    return SettingOffer(
        *("check", command, ""),
        f"Check each change with `{command}`?",
        f"That is how {one_line(branch)} seems to be tested. It runs in a copy of your files, "
        "and a failure goes back to the agent before it comes to you.",
        ("Check with it", "No check"),
    )


def _offer_to_write(policy: str) -> SettingOffer:
    return SettingOffer(
        *("draft_replies", "bots", "all"),
        "Write to people in your own words?",
        f"This repository has a policy on AI, in {one_line(policy)}, and some forbid replies that "
        "a model has written. The agent can still fix the code, explain it to you and answer bots.",
        ("I write to people myself", "Let the agent draft every reply"),
    )
