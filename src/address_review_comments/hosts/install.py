"""Adding our parts to a host's files, and taking them out. Nothing is written unless all can be."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from address_review_comments.errors import Problem
from address_review_comments.files import replacing
from address_review_comments.hosts.layouts import Target, setup_for
from address_review_comments.hosts.parts import Emptiness, OwnFile, Part, SomeoneElsesFile
from address_review_comments.model.base import Model
from address_review_comments.paths import make_state_dir, state_dir

_BOM = "\ufeff"
_OUR_NAME = re.compile(rb"address[-_]review[-_]comments|addrev")


class FileChange(Model):
    action: Literal["added", "updated", "removed"]
    what: str
    path: Path


class Outcome(Model):
    changes: list[FileChange] = []
    warnings: list[str] = []
    further_steps: list[str] = []


class _Receipts(Model):
    """Which files or containers were there but empty, so that `uninstall` leaves them so."""

    version: Literal[1] = 1
    was_empty: dict[str, Emptiness] = {}


def install(target: Target) -> Outcome:
    parts, further_steps = setup_for(target)
    files, receipts = _Files(), _load_receipts()
    changes, warnings = [], []
    for part in parts:
        with _explained(part.path):
            before = files.read(part.path)
            try:
                after = part.add(before)
            except SomeoneElsesFile:
                warnings.append(
                    f"{part.path} is not ours, so it stays and {part.what} is left out."
                )
                continue
            if after == before:
                continue
            if emptiness := part.emptiness(before):
                receipts[_receipt_key(part)] = emptiness
            was_there = before is not None and part.remove(before, None) != before
        files.new[part.path] = after
        changes.append(
            FileChange(action="updated" if was_there else "added", what=part.what, path=part.path)
        )
    files.save()
    _save_receipts(receipts)
    return Outcome(changes=changes, warnings=warnings, further_steps=further_steps)


def uninstall(target: Target) -> Outcome:
    parts = setup_for(target).parts
    files, receipts = _Files(), _load_receipts()
    changes: list[FileChange] = []
    for part in reversed(parts):
        with _explained(part.path):
            before = files.read(part.path)
            was_empty = receipts.pop(_receipt_key(part), None)
            if before is not None and (after := part.remove(before, was_empty)) != before:
                files.new[part.path] = after
                changes.insert(0, FileChange(action="removed", what=part.what, path=part.path))
    files.save()
    _save_receipts(receipts)
    for part in parts:
        if isinstance(part, OwnFile) and part.path in files.new:
            with suppress(OSError):  # the folder holds more than our files
                part.path.parent.rmdir()
    return Outcome(changes=changes)


class Installed(NamedTuple):
    # What the host runs because of our parts, each with the file that says so.
    commands: list[tuple[list[str], Path]]
    # The parts that `install` would add or change.
    outdated: list[str]


def find_installed(target: Target) -> Installed | None:
    """What the host's files hold of ours, or None if they hold nothing."""
    files, found, has_any = _Files(), Installed([], []), False
    for part in setup_for(target).parts:
        # A file that never names us is not ours to judge, whatever is wrong with it.
        if not (part.path.is_file() and _OUR_NAME.search(part.path.read_bytes())):
            if not (isinstance(part, OwnFile) and part.path.exists()):
                found.outdated.append(part.what)
            continue
        with _explained(part.path), suppress(SomeoneElsesFile):
            text = files.read(part.path) or ""
            if part.remove(text, None) != text:
                has_any = True
                found.commands.append((part.command(text), part.path))
            if part.add(text) != text:
                found.outdated.append(part.what)
    return found if has_any else None


class _Files:
    """The new texts of a host's files. None is written until every edit has succeeded."""

    def __init__(self) -> None:
        self.new: dict[Path, str | None] = {}
        self._marks: dict[Path, str] = {}

    def read(self, path: Path) -> str | None:
        if path in self.new or not path.exists():
            return self.new.get(path)
        text = path.read_bytes().decode()
        self._marks[path] = _BOM if text.startswith(_BOM) else ""
        return text.removeprefix(_BOM)

    def save(self) -> None:
        for path in self.new:
            real = path.resolve()
            nearest = next(each for each in (real, *real.parents) if each.exists())
            if not os.access(nearest, os.W_OK):
                raise Problem(
                    f"{nearest} is read-only, so nothing was changed.",
                    "Make it writable, then run the command again.",
                )
        for path, text in self.new.items():
            _write(path, text if text is None else self._marks.get(path, "") + text)


def _write(path: Path, text: str | None) -> None:
    """Replace the file in one step, since the host may be reading it. A link stays a link."""
    if text is None:
        path.resolve().unlink(missing_ok=True)
    else:
        with replacing(path.resolve()) as draft:
            draft.write_bytes(text.encode())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Problem(
            f"{path} is not UTF-8 text, so nothing was changed.", "Save it as UTF-8."
        ) from None
    except (ValueError, RecursionError) as error:
        raise Problem(
            f"{path} cannot be parsed, so nothing was changed: {error}.",
            "Correct that, then run the command again.",
        ) from None


def _receipt_key(part: Part) -> str:
    return f"{part.what} in {part.path}"


def _receipts_file() -> Path:
    return state_dir() / "installs.json"


def _load_receipts() -> dict[str, Emptiness]:
    try:
        return _Receipts.model_validate_json(_receipts_file().read_bytes()).was_empty
    except (FileNotFoundError, ValidationError):
        # Without them, `uninstall` also clears away a container that was empty to begin with.
        return {}


def _save_receipts(receipts: dict[str, Emptiness]) -> None:
    if receipts:
        make_state_dir()
    _write(_receipts_file(), _Receipts(was_empty=receipts).model_dump_json() if receipts else None)
