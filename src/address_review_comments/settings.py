"""Settings, strongest first: flags, ADDREV_* variables, the project's file, the user's file.

In the user's file, a table `[repos."OWNER/NAME"]` is stronger than the rest.
"""

import difflib
import json
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from address_review_comments.errors import Problem, UsageProblem
from address_review_comments.files import replacing
from address_review_comments.model.review import Repository
from address_review_comments.model.run import Options, Run
from address_review_comments.paths import user_settings_file

FORMAT_VERSION = 1
PROJECT_FILE = ".address-review-comments.toml"
# The project's file comes with the branch under review, so it may not name commands or hosts.
_PROJECT_KEYS = {"bot_logins"}
_PI_FILE = "extensions/address-review-comments.json"


def _split_with(split: Callable[[str], list[str]]) -> BeforeValidator:
    return BeforeValidator(lambda value: split(value) if isinstance(value, str) else value)


class Values(Options):
    agent: str | None = None
    agent_args: Annotated[list[str], _split_with(shlex.split)] = Field(
        default=[], description="For the agent. Dropped if a stronger source names another agent."
    )
    jobs: Annotated[int, Field(ge=1, le=32)] = 1
    push_first: bool = False
    stack: bool = False
    watch: bool = False
    repo: str | None = None
    bot_logins: Annotated[list[str], _split_with(re.compile(r"[^,\s]+").findall)] = Field(
        default=[], description="More logins that are bots: a list, or separated by commas."
    )
    reply_style: str | None = Field(default=None, description="Told to the agent, in your words.")
    theme: str | None = Field(default=None, description="dark, light, or a Textual theme's name.")
    terminal: str | None = Field(
        default=None, description="Opens a screen for you, as in `alacritty -e {command}`."
    )
    worktree_setup: str | None = Field(
        default=None, description="Run in a workspace when it is new, or a lock file has changed."
    )
    visualizer: str | None = Field(default=None, description="Another program for `review`.")
    decision_log: Path | None = Field(
        default=None,
        description="A file that gets a JSON line for each decision: version, at, pull_request, "
        "thread_id, action, instructions, reply.",
    )


class Settings(Values):
    sources: dict[str, str] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    # What the user's file says of the options.
    filed_options: dict[str, Any] = Field(default_factory=dict)

    @property
    def options(self) -> Options:
        return Options(**self.model_dump(include=set(Options.model_fields)))

    def resuming(self, run: Run) -> "Settings":
        """With the run's options, but for those given now or changed in the file since."""
        kept = {
            name: value
            for name, value in run.options
            if not self.sources.get(name, "").startswith(("--", "ADDREV_"))
            and self.filed_options.get(name) == run.filed_options.get(name)
        }
        sources = {name: f"the unfinished run; ADDREV_{name.upper()} changes it" for name in kept}
        return _compatible(self.but(**kept, sources=self.sources | sources))


def load_settings(
    project: Path | None,
    flags: Mapping[str, object] | None = None,
    repository: Repository | None = None,
) -> Settings:
    """`project` is the checkout's top folder. A flag that is None was not given."""
    warnings: list[str] = []
    layers = [(source, _with_timer(layer, source)) for source, layer in _read_user_file(repository)]
    filed = {k: v for _, layer in layers for k, v in layer.items() if k in Options.model_fields}
    if project is not None:
        layers.append((str(project / PROJECT_FILE), _read_project_file(project, warnings)))
    for name in Values.model_fields:
        variable = f"ADDREV_{name.upper()}"
        if value := os.environ.get(variable, "").strip():
            layers.append((variable, {name: value}))
    # Of the two flags that say when to send, the one that waits for a key wins.
    for name, flag in sorted((flags or {}).items(), key=lambda each: each[0] == "one_review"):
        if flag is not None:
            layers.append((f"--{name.replace('_', '-')}", {name: flag}))

    values: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for source, layer in layers:
        layer = _with_timer(layer, source)
        checked = _checked(layer, source)
        if values.get("agent") and checked.get("agent", values["agent"]) != values["agent"]:
            # Those arguments were for another agent.
            values.pop("agent_args", None)
            sources.pop("agent_args", None)
        values |= checked
        sources |= dict.fromkeys(layer, source)
    if pi_file := _find_pi_file(project):
        values["bot_logins"] = [*values.get("bot_logins", []), *_read_pi_logins(pi_file)]
        sources["bot_logins"] = ", ".join(filter(None, [sources.get("bot_logins"), str(pi_file)]))
    if (log := values.get("decision_log")) and not log.expanduser().parent.is_dir():
        raise Problem(
            f"decision_log ({sources['decision_log']}) is in {log.parent}, which is not a folder.",
            "Create that folder, or correct the setting.",
        )
    return _compatible(Settings(**values, sources=sources, warnings=warnings, filed_options=filed))


def _with_timer(layer: dict[str, Any], source: str) -> dict[str, Any]:
    """`push_first` is the opposite of `one_review`, which wins where one source gives both."""
    if "push_first" not in layer:
        return layer
    is_set = _checked({"push_first": layer["push_first"]}, source)["push_first"]
    return {"one_review": not is_set, **layer}


def _compatible(settings: Settings) -> Settings:
    sources = settings.sources
    needing_commits = {
        "stack": settings.stack,
        "commits": settings.commits != "each" or sources.get("commits") == "--commits",
        "update": sources.get("update") == "--update",
    }
    for name, is_set in needing_commits.items():
        if is_set and settings.no_commit:
            raise UsageProblem(
                f"--{name.replace('_', '-')} needs commits, and --no-commit makes none.",
                f"Drop one of them (set by {sources[name]} and {sources['no_commit']}).",
            )
    return settings


def remember_setting(name: str, value: str, repository: Repository | None = None) -> None:
    """Write it into the user's file, for one repository or for all. The rest stays as typed."""
    import tomlkit

    def spelled(table: Mapping[str, Any], key: str) -> str:
        return next((each for each in table if _plain(each) == _plain(key)), key)

    path = user_settings_file()
    document = table = _parse(path, tomlkit.parse) if path.exists() else tomlkit.document()
    document.setdefault(spelled(document, "version"), FORMAT_VERSION)
    if repository:
        tables = document.setdefault(spelled(document, "repos"), tomlkit.table(True))
        # The name alone would stand for a repository of that name on every host.
        host = "" if repository.host == "github.com" else f"{repository.host}/"
        key = host + repository.full_name
        key = next((each for each in tables if each.strip().lower() == key.lower()), key)
        is_inline = isinstance(tables, tomlkit.items.InlineTable)
        table = tables.setdefault(key, tomlkit.inline_table() if is_inline else tomlkit.table())
    table[spelled(table, name)] = value
    # After dotted keys, tomlkit may put a new table above settings that would then be a part of it.
    if tomllib.loads(text := tomlkit.dumps(document)) != document.unwrap():
        raise Problem(f"It cannot be added to {path} as that is laid out.", "Set it there.")
    try:
        with replacing(path.resolve()) as draft:
            draft.write_text(text, "utf-8")
    except OSError as error:
        raise Problem(f"{path} cannot be written: {error.strerror}.", "Set it there.") from None


def _checked(layer: Mapping[str, object], source: str) -> dict[str, Any]:
    tidy = {key: value.strip() if isinstance(value, str) else value for key, value in layer.items()}
    for name in ("commits", "update", "draft_replies"):
        if isinstance(choice := tidy.get(name), str):
            tidy[name] = choice.lower()
    try:
        return Values.model_validate(tidy).model_dump(exclude_unset=True)
    except ValidationError as error:
        first = error.errors()[0]
        kind = UsageProblem if source.startswith("--") else Problem
        raise kind(
            f"{first['loc'][0]} cannot be {first['input']!r} ({source}): {first['msg'].lower()}.",
            "Correct it or take it out.",
        ) from None


def _read_user_file(repository: Repository | None) -> list[tuple[str, dict[str, Any]]]:
    """Its general settings, and those for `repository`. Every table is checked."""
    path = user_settings_file()
    values = _read_toml(path)
    tables = values.pop("repos", {})
    layers = [(str(path), _known(values, str(path)))]
    names = (
        [repository.full_name, f"{repository.host}/{repository.full_name}"] if repository else []
    )
    for name, table in tables.items() if isinstance(tables, dict) else [("", tables)]:
        if not (isinstance(table, dict) and re.fullmatch(r"([^/]+/){1,2}[^/]+", name)):
            raise Problem(
                f"{path} has a table under `repos` that names no repository: {name!r}.",
                'Write it as [repos."OWNER/NAME"].',
            )
        source = f'{path}, [repos."{name}"]'
        _checked(layer := _known(_with_plain_keys(table, source), source), source)
        if name.strip().lower() in map(str.lower, names):
            layers.append((source, layer))
    return layers


def _known(values: dict[str, Any], path: str) -> dict[str, Any]:
    for key in values:
        if key not in Values.model_fields:
            close = difflib.get_close_matches(key, Values.model_fields, n=1)
            known = ", ".join(Values.model_fields)
            raise Problem(
                f"{path} sets {key!r}, which is not a setting.",
                f"Did you mean {close[0]}?" if close else f"The settings are {known}.",
            )
    return values


def _read_project_file(project: Path, warnings: list[str]) -> dict[str, Any]:
    values = _read_toml(project / PROJECT_FILE)
    if ignored := sorted(values.keys() - _PROJECT_KEYS):
        warnings.append(f"{PROJECT_FILE} may set only bot_logins; ignored: {', '.join(ignored)}.")
    return {key: value for key, value in values.items() if key in _PROJECT_KEYS}


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    values = _with_plain_keys(_parse(path, tomllib.loads), str(path))
    if str(version := values.pop("version", FORMAT_VERSION)).strip() != str(FORMAT_VERSION):
        raise Problem(
            f"{path} has version {version!r}, and this release reads version {FORMAT_VERSION}.",
            "Upgrade address-review-comments, or correct the version.",
        )
    return values


def _with_plain_keys(written: dict[str, Any], source: str) -> dict[str, Any]:
    values = {_plain(key): value for key, value in written.items()}
    if len(values) < len(written):
        raise Problem(f"{source} has one setting in two spellings.", "Keep one of them.")
    return values


def _plain(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _find_pi_file(project: Path | None) -> Path | None:
    folders = [*([project / ".pi"] if project else []), Path.home() / ".pi" / "agent"]
    return next((folder / _PI_FILE for folder in folders if (folder / _PI_FILE).is_file()), None)


def _read_pi_logins(path: Path) -> list[str]:
    written = _parse(path, json.loads)
    if not isinstance(written, dict):
        raise Problem(f"{path} is not a JSON object.", 'Write it as {"botLogins": ["name"]}.')
    logins = [value for key, value in written.items() if key.strip().lower() == "botlogins"]
    return [
        login
        for value in logins
        for login in _checked({"bot_logins": value}, str(path))["bot_logins"]
    ]


def _parse(path: Path, loads: Callable[[str], Any]) -> Any:
    try:
        return loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except ValueError as error:
        raise Problem(f"{path} cannot be read: {error}.", "Correct that line.") from None
