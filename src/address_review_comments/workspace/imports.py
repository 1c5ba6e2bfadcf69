"""Makes sure that a command in the workspace runs the workspace's code, and not the user's."""

import asyncio
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from address_review_comments.agent.shell import run_shell
from address_review_comments.workspace.relocation import VENV_NAMES, Relocation
from address_review_comments.workspace.slot import Slot

_PROBE_SECONDS = 60
_RECIPE_FILES = {"make": "Makefile", "just": "justfile"} | dict.fromkeys(
    ("npm", "pnpm", "yarn", "bun"), "package.json"
)


class Imports:
    def __init__(self, slot: Slot, relocation: Relocation) -> None:
        self._slot, self._relocation = slot, relocation

    async def python_path(
        self, command: str, env: Mapping[str, str]
    ) -> tuple[list[str], str | None]:
        """What must come first on Python's path, and the reason if even that is not enough."""
        roots = await asyncio.to_thread(self._python_names)
        path: list[str] = []
        for python in await asyncio.to_thread(self._interpreters, command, env) if roots else ():
            if not (astray := await self._astray(python, roots, with_python_path(env, path))):
                continue
            path += dict.fromkeys(root for _, root in astray.values() if root not in ("", *path))
            for name, (place, _) in (
                await self._astray(python, roots, with_python_path(env, path))
            ).items():
                return path, (
                    f"Python imports {name} from {place}, not from the workspace. Install the "
                    "project into a virtual environment in your checkout, with `pip install -e .`."
                )
        return path, None

    def other_fault(self, command: str, env: Mapping[str, str], copied: list[str]) -> str | None:
        """The reason, if a Node package or a script in the command leads to the checkout."""
        for path in copied:
            if path.rpartition("/")[2] == "node_modules":
                folder = self._slot.path / path
                for package in (*folder.glob("*"), *folder.glob("@*/*")):
                    place = package.resolve()
                    if self._users(place) and "node_modules" not in place.parts:
                        return (
                            f"Node loads {package.relative_to(folder)} from {place}, not from the "
                            f"workspace. Give this checkout a {path} of its own, with no link out."
                        )
        for script, text in self._scripts(command, env):
            code = re.sub(r"(?m)^\s*#(?!!).*", "", text)
            if self._relocation.command(code) != code:
                return (
                    f"{script.name} names your checkout or its environment by its full path. "
                    "Use a relative path there."
                )
        return None

    def _users(self, place: Path) -> Path | None:
        """The checkout that holds it, if one does."""
        if place.is_relative_to(self._slot.folder):
            return None
        return next((c for c in self._relocation.checkouts if place.is_relative_to(c)), None)

    def _python_names(self) -> dict[str, str]:
        """Each name under which the checkout's code could be imported, and its folder."""
        files = self._slot.source.run("ls-files", "-z", "--", "*.py").fields
        packages = {file.rpartition("/")[0] for file in files if file.endswith("/__init__.py")}
        names: dict[str, str] = {}
        for file in sorted(files, key=lambda file: file.count("/")):
            parts = file.removesuffix(".py").split("/")
            for depth, name in enumerate(parts):
                if name.isidentifier() and not name.startswith("__"):
                    names.setdefault(name, "/".join(parts[:depth]))
                if "/".join(parts[: depth + 1]) in packages:
                    break
        return names

    def _interpreters(self, command: str, env: Mapping[str, str]) -> list[str]:
        venvs = [self._slot.path / name for name in VENV_NAMES]
        venvs += [self._slot.path / env["VIRTUAL_ENV"]] if env.get("VIRTUAL_ENV") else []
        found = [str(venv / "bin/python") for venv in venvs]
        named = [word for word in _words(command) if re.search(r"(^|/)(python|pypy)[\d.]*$", word)]
        named += re.findall(
            r"(?m)^#!(/\S*python[\d.]*)", "\n".join(t for _, t in self._scripts(command, env))
        )
        found += [self._program(word, env) for word in named or ["python3"]]
        # Those of one environment differ only in name.
        unique = {(Path(p).parent, Path(p).resolve()): p for p in found if os.access(p, os.X_OK)}
        return list(unique.values())

    def _program(self, word: str, env: Mapping[str, str]) -> str:
        if "/" in word:
            return str(self._slot.path / os.path.expanduser(word))  # noqa: PTH111 (Path's can raise)
        return shutil.which(word, path=env.get("PATH")) or ""

    def _scripts(self, command: str, env: Mapping[str, str]) -> Iterator[tuple[Path, str]]:
        for word in _words(command):
            for file in (
                self._slot.path / _RECIPE_FILES.get(word, word),
                Path(self._program(word, env)),
            ):
                with suppress(OSError, UnicodeError):
                    if file.is_file() and file.stat().st_size < 2**18:
                        text = file.read_text()
                        if text.startswith("#!") or file.suffix == ".sh" or word in _RECIPE_FILES:
                            yield file, text

    async def _astray(
        self, python: str, roots: dict[str, str], env: Mapping[str, str]
    ) -> dict[str, tuple[Path, str]]:
        """Each name that leads to the checkout: where to, and the folder with the right code."""
        with tempfile.TemporaryDirectory(prefix="addrev-probe-") as folder:
            file = Path(folder, "names")
            file.write_bytes(os.fsencode("\0".join(roots)))
            probe = shlex.join([python, "-B", str(Path(__file__).with_name("probe.py")), str(file)])
            if not (await run_shell(probe, self._slot.path, env, _PROBE_SECONDS)).passed:
                # A Python that does not start imports nothing, and the check will say so.
                return {}
            places = os.fsdecode(file.read_bytes()).split("\0")
            return await asyncio.to_thread(
                self._judge, dict(zip(roots, places, strict=True)), roots
            )

    def _judge(self, found: dict[str, str], roots: dict[str, str]) -> dict[str, tuple[Path, str]]:
        astray = {}
        for name, text in found.items():
            if text.startswith("/"):
                place = Path(text).resolve()
                if place.parent.name in ("site-packages", "dist-packages"):
                    if files := self._installed_copy(place):
                        # Sources alone cannot stand in for compiled code.
                        root = "" if ".so," in files else str(self._slot.path / roots[name])
                        astray[name] = place, root
                elif (checkout := self._users(place)) and not re.search(
                    r"/lib/python\d", str(place)
                ):
                    astray[name] = place, str(self._slot.path / place.relative_to(checkout).parent)
        return astray

    def _installed_copy(self, place: Path) -> str | None:
        """Its list of files, if `pip install .` put it there, and so froze the user's code."""
        for file in place.parent.glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, KeyError):
                origin = Path(unquote(urlparse(json.loads(file.read_bytes())["url"]).path))
                if origin.is_dir() and (
                    self._users(origin) or origin.is_relative_to(self._slot.path)
                ):
                    record = (file.parent / "RECORD").read_text()
                    if re.search(rf"(?m)^{re.escape(place.name)}[/,]", record):
                        return record
        return None


def with_python_path(env: Mapping[str, str], first: list[str]) -> dict[str, str]:
    folders = dict.fromkeys([*first, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))])
    return {**env, "PYTHONPATH": os.pathsep.join(folders)} if first else dict(env)


def _words(command: str) -> list[str]:
    return [
        "".join(found) for found in re.findall(r"\"([^\"]+)\"|'([^']+)'|([^\s;&|()=]+)", command)
    ]
