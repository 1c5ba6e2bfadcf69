"""A workspace's own git directory. It is small, so it is written anew for each use."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from stat import S_ISDIR

from address_review_comments.git.runner import Git
from address_review_comments.workspace.copying import remove, with_parents
from address_review_comments.workspace.relocation import Relocation
from address_review_comments.workspace.slot import REPOSITORY_VARIABLES
from address_review_comments.workspace.tracked import TrackedFiles

Config = list[tuple[str, str]]

_SHARED_FILES = ("shallow", "info/exclude", "info/attributes", "info/grafts")
_NOT_COPIED = re.compile(
    r"(include|includeif|extensions|maintenance)\..*|lfs\.storage|index\.sparse"
    r"|core\.(bare|worktree|hookspath|repositoryformatversion|fsmonitor|splitindex)"
)
_PUSH_SETTING = re.compile(r".*\.(pushurl|lfspushurl|pushinsteadof)")
# Git takes this for a kind of address that it has no program for, and LFS the next for a folder.
_NO_PUSH = "addrev-no-push::"
_NO_LFS_PUSH = "file:///dev/null/addrev-no-push"


class Clone:
    def __init__(self, files: TrackedFiles) -> None:
        self._files, self._source = files, files.source
        self._folder = files.folder / ".git"
        self._git = Git(files.folder, env={"GIT_DIR": ".git"}, unset=REPOSITORY_VARIABLES)
        self._theirs = _config(self._source)
        self._last = {key: value for _, key, value in self._theirs}
        self._common = self._source.folders.common
        self.lfs_store = self._common / self._last.get("lfs.storage", "lfs") / "objects"

    @property
    def hooks(self) -> Path:
        """The folder of the user's hooks."""
        chosen = self._last.get("core.hookspath")
        folder = self._source.root / Path(chosen).expanduser() if chosen else self._common / "hooks"
        return Path(os.path.normpath(folder))

    def write(self, branch: str | None, commit: str, for_build: bool, secrets: list[str]) -> None:
        """With no branch, HEAD is detached. It has no hooks, and no index yet."""
        folder = self._folder
        remove(folder)
        for name in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"):
            (folder / name).mkdir(parents=True)
        _write(folder / "HEAD", [f"ref: refs/heads/{branch}" if branch else commit])
        _write(folder / "objects/info/alternates", [str(self._common / "objects")])
        own = self._source.folders.own
        for origin, name in (
            *((self._common, n) for n in _SHARED_FILES),
            (own, "info/sparse-checkout"),
        ):
            if (origin / name).exists():
                shutil.copyfile(origin / name, folder / name)
        if (own / "git-crypt/keys").is_dir() and not self._files.withheld_filters:
            shutil.copytree(own / "git-crypt/keys", folder / "git-crypt/keys")
        self._write_refs(branch, commit)
        self._write_config(for_build, secrets)

    def write_index(self, commit: str, is_same_tree: bool, excluded: Iterable[str]) -> None:
        shutil.copy2(self._files.index, self._folder / "index")
        if not is_same_tree:
            self._git.run("read-tree", "--reset", "--no-recurse-submodules", commit)
        # Only the checkout's branch may ignore what was copied.
        prefix = self._files.prefix
        ours = (path.removeprefix(prefix) for path in excluded if path.startswith(prefix))
        patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", p).replace("\n", "?") for p in ours]
        _write(self._folder / "info/exclude", ["", *patterns], "ab")

    def add_hooks(self, relocation: Relocation) -> None:
        """Hooks among the project's files are used from the workspace; the others are copied."""
        hooks, root = self.hooks, self._source.root
        if not hooks.is_relative_to(self._common):
            is_inside = hooks.is_relative_to(root)
            place = hooks.relative_to(root) if is_inside else hooks
            if (self._files.folder / place).is_dir():
                self._add_config([("core.hookspath", str(place))])
                return
        for hook in hooks.rglob("*"):
            copy, status = self._folder / "hooks" / hook.relative_to(hooks), hook.lstat()
            if S_ISDIR(status.st_mode):
                copy.mkdir()
                continue
            relocation.copy(str(hook), str(copy), status.st_mode, status.st_size)
            if not copy.exists():  # a link to a script that the workspace lacks
                copy.unlink()
                copy.symlink_to(hook.resolve())

    def add_lfs_hook(self) -> None:
        """Without it, a push would send pointers to files that the server lacks."""
        if self.lfs_store.is_dir():
            _write(self._folder / "hooks/pre-push", ["#!/bin/sh", 'exec git lfs pre-push "$@"'])
            (self._folder / "hooks/pre-push").chmod(0o700)

    def _write_refs(self, branch: str | None, commit: str) -> None:
        kinds = ("refs/heads", "refs/tags", "refs/remotes", "refs/replace")
        listed = self._source.run(
            "for-each-ref", "--format=%(objectname) %(refname) %(symref)", *kinds
        )
        own = f"refs/heads/{branch or ''}"
        packed, in_the_way = [f"{commit} {own}"] if branch else [], with_parents(own)
        for line in filter(None, listed.text.split("\n")):
            target, name, symbolic = line.split(" ")
            if name in in_the_way or name.startswith(f"{own}/"):
                continue
            if symbolic:
                (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                _write(self._folder / name, [f"ref: {symbolic}"])
            else:
                packed.append(f"{target} {name}")
        _write(self._folder / "packed-refs", packed)

    def _write_config(self, for_build: bool, secrets: list[str]) -> None:
        wanted = [(file, key, self._placed(key, value)) for file, key, value in self._wanted()]
        if not for_build:
            wanted = [entry for entry in wanted if not _PUSH_SETTING.fullmatch(entry[1])]
            for secret in secrets:
                wanted = [(f, k.replace(secret, ""), v.replace(secret, "")) for f, k, v in wanted]
        formats = ("extensions.objectformat", "extensions.partialclone")
        extensions = [(key, self._last[key]) for key in formats if key in self._last]
        version = ("core.repositoryformatversion", "1" if extensions else "0")
        # The remotes come first, since the user's global settings can depend on them.
        urls = [(key, value) for _, key, value in wanted if re.fullmatch(r"remote\..*\.url", key)]
        self._add_config([version, ("core.bare", "false"), *extensions, *urls])
        present = _config(self._git)
        read_anyway = {file for file, _, _ in present}
        added: Config = []
        overridden = set()
        for file, key, value in wanted:
            if (file not in read_anyway or key in overridden) and (key, value) not in urls:
                added.append((key, value))
                overridden.add(key)
        # `pre-commit install` refuses to work where this is set, so it is set only when it must be.
        if any(key == "core.hookspath" for _, key, _ in present):
            added.append(("core.hookspath", str(self._folder / "hooks")))
        added += [("core.fsmonitor", ""), ("gc.auto", "0"), ("maintenance.auto", "false")]
        # A push needs every file of every commit. An agent's `git lfs prune` must reach none.
        added.append(("lfs.storage", str(self.lfs_store.parent) if for_build else "lfs"))
        self._add_config(added if for_build else added + _drafting_settings(urls))

    def _wanted(self) -> Iterator[tuple[Path, str, str]]:
        """The checkout's settings. What depends on the branch is left for the clone to work out."""
        for_branches = set()
        for file, key, value in self._theirs:
            if (
                file in for_branches
                or key.partition(".")[2].rpartition(".")[0] in self._files.withheld_filters
            ):
                continue
            if key.startswith("includeif.onbranch:"):
                included = file.parent / Path(value).expanduser()
                for_branches.add(included)
                yield file, key, str(included)
            elif not _NOT_COPIED.fullmatch(key):
                yield file, key, value

    def _placed(self, key: str, value: str) -> str:
        """The value, with what is relative to the checkout made to work from elsewhere."""
        root = self._source.root
        if re.fullmatch(r"credential\.(.*\.)?helper", key) and value:
            command = value[1:] if value[0] == "!" else value
            command = command if value[0] in "!/" else f"git credential-{command}"
            return f"!cd {shlex.quote(str(root))} && {command}"
        is_path = re.fullmatch(r"remote\..*\.(push)?url|user\.signingkey", key)
        return str(root / value) if is_path and value and os.path.lexists(root / value) else value

    def _add_config(self, config: Config) -> None:
        lines = []
        for key, value in config:
            group, _, name = key.rpartition(".")
            section, dot, subsection = group.partition(".")
            lines.append(f"[{section} {_quoted(subsection)}]" if dot else f"[{section}]")
            lines.append(f"\t{name} = {_quoted(value)}")
        _write(self._folder / "config", lines, "ab")


def _drafting_settings(urls: Config) -> Config:
    settings = [("commit.gpgsign", "false"), ("tag.gpgsign", "false")]
    settings += [(f"url.{_NO_PUSH}.pushinsteadof", ""), ("lfs.pushurl", _NO_LFS_PUSH)]
    for key, url in urls:
        settings.append((f"{key.removesuffix('.url')}.pushurl", _NO_PUSH))
        # The longest match wins, and the user's global settings may have one.
        settings.append((f"url.{_NO_PUSH}.pushinsteadof", url))
    return settings


def _config(git: Git) -> list[tuple[Path, str, str]]:
    """The file, key and value of each setting."""
    fields, found = git.run("config", "--list", "--show-origin", "-z").fields, []
    for origin, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if origin.startswith("file:"):
            found.append((git.root / origin[5:], key, value if has_value else "true"))
    return found


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _write(file: Path, lines: Iterable[str], mode: str = "wb") -> None:
    with file.open(mode) as opened:
        opened.write(os.fsencode("".join(f"{line}\n" for line in lines)))
