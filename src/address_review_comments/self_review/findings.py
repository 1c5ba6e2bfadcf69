"""Reading the agent's findings, and checking their places against the revision."""

import functools
import json
import posixpath
import re
from pathlib import Path

from pydantic import ValidationError

from address_review_comments.git.runner import Git
from address_review_comments.git.utf16 import lines_of
from address_review_comments.journal.self_reviews import AgentFinding

_ANSWER_START = re.compile(r'\{\s*"findings"\s*:')


class UnreadableAnswer(ValueError):
    pass


def read_findings(said: str, folder: Path) -> list[AgentFinding]:
    """The findings of the last JSON answer in `said`. An earlier one may be a draft or a quote."""
    starts = [match.start() for match in _ANSWER_START.finditer(said)]
    if not starts:
        raise UnreadableAnswer('it holds no JSON object that starts with "findings"')
    try:
        answer, _ = json.JSONDecoder(strict=False).raw_decode(said, starts[-1])
    except (ValueError, RecursionError) as error:
        raise UnreadableAnswer(f"its JSON is broken ({error})") from None
    written = answer["findings"]
    if not isinstance(written, list) or not all(isinstance(each, dict) for each in written):
        raise UnreadableAnswer('"findings" is not a list of objects')
    return list(dict.fromkeys(_finding(each, folder) for each in written))


def misplaced(git: Git, tree: str, findings: list[AgentFinding]) -> dict[AgentFinding, str]:
    """The findings that are at no line of `tree`, and why. The agent's files may differ."""
    entries = (each.split("\t", 1) for each in git.run("ls-tree", "-r", "-z", tree).fields)
    objects = {path: about.split()[1:] for about, path in entries}

    @functools.cache
    def last_line(path: str) -> int:
        kind, object_id = objects[path]
        content = git.run("cat-file", "blob", object_id).stdout if kind == "blob" else b""
        return len(lines_of(content)) or 1

    reasons = {}
    for finding in findings:
        if finding.file not in objects:
            reasons[finding] = f"there is no file {finding.file!r}"
        elif not 1 <= finding.line <= (last := last_line(finding.file)):
            reasons[finding] = f"{finding.file!r} has lines 1 to {last}, not {finding.line}"
    return reasons


def _finding(written: dict[str, object], folder: Path) -> AgentFinding:
    tidy = {
        key: value.strip().encode(errors="replace").decode() if isinstance(value, str) else value
        for key, value in written.items()
    }
    if isinstance(severity := tidy.get("severity"), str):
        tidy["severity"] = severity.lower()
    if isinstance(file := tidy.get("file"), str):
        tidy["file"] = posixpath.normpath(file.removeprefix(f"{folder}/"))
    try:
        finding = AgentFinding.model_validate(tidy)
    except ValidationError as error:
        first = error.errors()[0]
        raise UnreadableAnswer(f"a finding's {first['loc'][0]} is wrong ({first['msg']})") from None
    if not finding.reason:
        raise UnreadableAnswer("a finding has no reason")
    return finding
