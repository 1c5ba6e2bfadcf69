"""Points what names the user's checkout, or their Python environment, at the workspace."""

import base64
import hashlib
import os
import re
import shlex
import stat
from collections.abc import Mapping
from contextlib import suppress
from copy import copy as shallow_copy
from pathlib import Path

from address_review_comments.workspace.copying import copy_file, is_environment
from address_review_comments.workspace.slot import REPOSITORY_VARIABLES, Slot

# These say where the user's own files are, wherever that is.
_USERS_VARIABLE = re.compile(r"HOME|TMPDIR|(XDG|ADDREV|GIT|GH|SSH|GNUPG)\w+")
_VENV_VARIABLES = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX")
VENV_NAMES = (".venv", "venv")
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml", "go.mod")
_IMPORT_FILE = re.compile(r".*\.(pth|egg-link)|direct_url\.json|_.*editable.*\.py")
_SETTINGS_FILE = re.compile(r"pyvenv\.cfg|\.modules\.yaml|\.pnpm-.*\.json|\.env.*")


class Relocation:
    def __init__(self, slot: Slot) -> None:
        self._slot = slot
        checkout = slot.checkout
        # In a linked worktree, an environment may import from the main one.
        self.checkouts = [checkout, *_main_worktree(checkout)]
        self._poetry = _poetry_environment(checkout)
        # The dependencies and environments outside the checkout, by their place from the workspace.
        self.outside = {os.path.relpath(path, checkout): path for path in _siblings(slot)}
        # The environments inside it, relative to it.
        self.inner_venvs = {name for name in VENV_NAMES if is_environment(checkout / name)}
        self.moves = {str(checkout): str(slot.path), str(slot.folder): str(slot.folder)}
        for named in self._venv_candidates():
            venv = named.resolve()
            if venv.is_relative_to(checkout):
                self.moves[str(named)] = str(slot.path / venv.relative_to(checkout))
                if venv != checkout and is_environment(venv):
                    self.inner_venvs.add(str(venv.relative_to(checkout)))
            elif is_environment(venv) and not venv.is_relative_to(slot.folder):
                copy = slot.folder / "venvs" / hashlib.sha256(bytes(venv)).hexdigest()[:8]
                self.outside[os.path.relpath(copy, slot.path)] = venv
                self.moves[str(named)] = str(copy)
        for place, named in self.outside.items():
            moved = os.path.normpath(slot.path / place)
            self.moves |= {str(named): moved, str(named.resolve()): moved}

    def text(self, text: str) -> str:
        return self._replace(text, self.moves)

    def command(self, command: str) -> str:
        """Like `text`, but also for a path that starts with `~` or `$HOME`."""
        home = f"{Path.home()}/"
        short = {
            f"{spelling}/{old.removeprefix(home)}": new
            for old, new in self.moves.items()
            for spelling in ("~", "$HOME", "${HOME}")
            if old.startswith(home)
        }
        return self._replace(command, self.moves | short)

    def leads_outside(self, link: Path) -> Path | None:
        """The file or folder behind a link, if a write through its copy would reach the user's."""
        # Bazel points its own links at the workspace's output when it is first run there.
        if not link.is_symlink() or link.name.startswith("bazel-"):
            return None
        target = Path(os.path.realpath(link))
        holds_ours = any(p.is_relative_to(target) for p in (self._slot.checkout, self._slot.folder))
        is_apart = self.text(str(target)) == str(target) and not holds_ours
        # A program or a package needs what lies around it.
        if target.is_dir():
            stands_alone = not any((target / name).exists() for name in MANIFESTS)
        else:
            stands_alone = target.is_file() and not os.access(target, os.X_OK)
        return target if is_apart and stands_alone else None

    def with_move(self, old: Path, new: Path) -> "Relocation":
        other = shallow_copy(self)
        other.moves = self.moves | {str(old): str(new)}
        return other

    def _content(self, file: str, data: bytes) -> bytes:
        if b"\0" in data:
            return data
        moves = self._import_moves if _IMPORT_FILE.fullmatch(Path(file).name) else self.moves
        old = os.fsdecode(data)
        new = self._replace(old, moves)
        first, _, rest = new.partition("\n")
        if new != old and re.fullmatch(r"#!/.* .*/python[\d.]*", first):
            # A `#!` line cannot hold a space. Both sh and Python can read this one.
            new = f"#!/bin/sh\n'''exec' {shlex.quote(first[2:])} \"$0\" \"$@\"\n' '''\n{rest}"
        return os.fsencode(new)

    def copy(self, source: str, copy: str, mode: int, size: int) -> None:
        """Copy a file or a link, so that the paths in it lead into the workspace."""
        if stat.S_ISLNK(mode):
            target = os.readlink(source)  # noqa: PTH115 (Path would tidy it)
            wanted = self.text(os.path.normpath(Path(source).parent / target))
            leads_there = os.path.normpath(Path(copy).parent / target) == wanted
            Path(copy).symlink_to(target if leads_there else wanted)
        elif size < 2**20 and (_holds_paths(copy) or "/.git/hooks/" in copy):
            Path(copy).write_bytes(self._content(copy, Path(source).read_bytes()))
            Path(copy).chmod(stat.S_IMODE(mode))
        else:
            copy_file(source, copy, mode)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        slot = self._slot
        # Where the checkout is the home folder, most paths in it are not the project's.
        is_home = Path.home().is_relative_to(slot.checkout)
        moved = {}
        for name, value in env.items():
            stays = _USERS_VARIABLE.fullmatch(name) or (is_home and name != "PYTHONPATH")
            if name not in REPOSITORY_VARIABLES:
                moved[name] = value if stays else self.text(value)
        if self._poetry and "VIRTUAL_ENV" not in moved:
            moved["VIRTUAL_ENV"] = self.text(str(self._poetry))
        if _shares_cargo_target():
            # Cargo goes by time stamps, and would take one folder's build for the other's.
            moved["CARGO_TARGET_DIR"] = str(slot.folder / "cargo-target")
        ceilings = filter(None, [str(slot.folder), env.get("GIT_CEILING_DIRECTORIES")])
        return moved | {
            "PWD": str(slot.path),
            # A damaged clone must not turn into whichever repository lies above it.
            "GIT_CEILING_DIRECTORIES": os.pathsep.join(ceilings),
            # Outside an environment, `pip install -e .` would re-point the user's own install.
            "PIP_REQUIRE_VIRTUALENV": "1",
        }

    @property
    def _import_moves(self) -> dict[str, str]:
        moves = {str(folder): str(self._slot.path) for folder in self.checkouts} | self.moves
        return moves | {Path(old).as_uri(): Path(new).as_uri() for old, new in moves.items()}

    @staticmethod
    def _replace(text: str, moves: Mapping[str, str]) -> str:
        """Whole paths only: /code/app is neither in /code/app-old nor in /my/code/app."""
        if not any(old in text for old in moves):
            return text
        choices = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
        return re.sub(
            rf"(?<![\w.*~)}}])(?:{choices})(?![\w.+@~-])", lambda old: moves[old[0]], text
        )

    def _venv_candidates(self) -> list[Path]:
        checkout = self._slot.checkout
        named = [checkout / os.environ[name] for name in _VENV_VARIABLES if os.environ.get(name)]
        named += [checkout / name for name in VENV_NAMES if (checkout / name).is_symlink()]
        on_path = [Path(folder).parent for folder in os.get_exec_path() if folder.startswith("/")]
        named += filter(self._imports_checkout, on_path)
        return [path for path in (*named, self._poetry) if path and path != checkout]

    def _imports_checkout(self, venv: Path) -> bool:
        with suppress(OSError):
            if (venv / "pyvenv.cfg").is_file():
                files = venv.glob("lib/*/site-packages/*.dist-info/direct_url.json")
                ours = {folder.as_uri(): "" for folder in self.checkouts}
                return any(self._replace(text, ours) != text for text in map(Path.read_text, files))
        return False


def _holds_paths(file: str) -> bool:
    """Whether it is of a kind that installers write with absolute paths in it."""
    folder, _, name = file.rpartition("/")
    if folder.endswith(("/bin", "/.bin")) or (folder.endswith("/site-packages") and name[0] == "_"):
        return True
    return bool(_IMPORT_FILE.fullmatch(name) or _SETTINGS_FILE.fullmatch(name))


def _siblings(slot: Slot) -> list[Path]:
    """What the project depends on by a path such as `../other`, and what those depend on."""
    patterns = (f"*{name}" for name in (*MANIFESTS, "requirements*.txt"))
    listed = slot.source.attempt("ls-files", "-z", *patterns).fields
    manifests = [slot.checkout / path for path in listed]
    found = {slot.checkout, slot.folder}
    for manifest in filter(Path.is_file, manifests):
        for relative in re.findall(rb"(?:\.\./)+[\w.@/-]+", manifest.read_bytes()):
            named = Path(os.path.normpath(manifest.parent / os.fsdecode(relative)))
            own = [named / name for name in MANIFESTS if (named / name).is_file()]
            # A package may need the rest of its repository.
            whole = (p for p in named.parents if (p / ".git").exists())
            top = next((p for p in whole if not slot.checkout.is_relative_to(p)), named)
            has_place = top.is_relative_to(slot.checkout.parents[:3][-1])
            is_apart = not any(top.is_relative_to(p) or p.is_relative_to(top) for p in found)
            if has_place and is_apart and (own or named.is_file()):
                found.add(top)
                manifests += own
    return sorted(found - {slot.checkout, slot.folder})


def _main_worktree(checkout: Path) -> list[Path]:
    with suppress(OSError):
        line = os.fsdecode((checkout / ".git").read_bytes())
        if found := re.fullmatch(r"gitdir: (.*)/\.git/worktrees/[^/]+\n?", line):
            return [(checkout / found[1]).resolve()]
    return []


def _poetry_environment(checkout: Path) -> Path | None:
    """Poetry names an environment after a digest of the project's path, so a copy finds none."""
    if (checkout / ".venv").is_dir() or not (checkout / "pyproject.toml").exists():
        return None
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(checkout)).digest()).decode()[:8]
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), Path("~/Library/Caches")
    places = [os.environ.get("POETRY_CACHE_DIR") or cache / "pypoetry" for cache in caches]
    folders = [os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(p, "virtualenvs") for p in places]
    found = [venv for f in folders for venv in Path(f).expanduser().glob(f"*-{digest}-py*")]
    return max(found, key=lambda venv: venv.stat().st_mtime, default=None)


def _shares_cargo_target() -> bool:
    if os.environ.get("CARGO_TARGET_DIR") or os.environ.get("CARGO_BUILD_TARGET_DIR"):
        return True
    with suppress(OSError):
        config = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
        return re.search(rb"(?m)^[^#\n]*target-dir\s*=", config.read_bytes()) is not None
    return False
