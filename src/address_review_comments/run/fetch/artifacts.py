"""The four read-only files from which an agent, or a script, reads a review."""

import json
import os
import re
import stat
import tempfile
import zlib
from pathlib import Path

from pydantic_core import to_json

from address_review_comments.errors import Problem
from address_review_comments.files import replacing
from address_review_comments.model.base import Model
from address_review_comments.model.review import Comment, PullRequest, Review, ReviewThread, Stack
from address_review_comments.program import NAME
from address_review_comments.triage.cleaning import cleaned
from address_review_comments.triage.items import WorkItems
from address_review_comments.triage.severity import severity_of

FORMAT_VERSION = 1
DIFF_FILE = "authored.diff"
RESPONSE_FILE = "fetch-response.json"
_WITHHELD = "(From an outsider. You get it with its thread, once the user has read it.)"
_MINIMIZED = "(Minimized on GitHub.)"


class CommandRequest(Model):
    version: int = FORMAT_VERSION
    arguments: str
    cwd: str
    include_author_comments: bool
    requested_pull_number: int | None
    started_at: str


class FetchResponse(Model):
    version: int = FORMAT_VERSION
    repository: str
    github_username: str
    pull_request: PullRequest
    review_threads: list[ReviewThread]
    review_summaries: list[Comment]
    stack: Stack | None
    authored_diff_path: str
    pull_request_comments: list[Comment]


def top_folder(suffix: str = "") -> Path:
    """A temporary folder that is closed to other users. With no suffix, it has the artifacts."""
    top = Path(
        os.environ.get("TMPDIR") or tempfile.gettempdir(), f"{NAME}-{os.getuid()}{suffix}"
    ).absolute()
    top.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = top.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise Problem(
            f"{top} is not a folder that you own.", "Remove it, or set TMPDIR to another folder."
        )
    top.chmod(0o700)
    return top


def private_folder(checkout: Path, review: Review, purpose: str) -> Path:
    """The same folder each time, so that paths in a resumed conversation still hold."""
    name = re.sub(r"[^\w.-]", "-", review.repository.full_name)
    place = zlib.crc32(os.fsencode(f"{review.repository.host} {checkout}"))
    return top_folder() / f"{name}-{review.pull_request.number}-{purpose}-{place:08x}"


def listed_threads(review: Review, items: WorkItems, author_comments: bool) -> list[ReviewThread]:
    """The unresolved and reopened threads in GitHub's order, rated as the run rates them."""
    read = {item.id: item for item in (*items.information, *items.items)}
    listed = []
    for thread in review.threads:
        if item := read.get(thread.id):
            if item.is_reopened or not thread.is_resolved:
                listed.append(item.but(comments=thread.comments))
        elif not thread.is_resolved and (
            author_comments or not thread.is_only_by(review.pull_request.author)
        ):
            listed.append(thread.but(severity=severity_of(thread.comments[0])))
    return listed


def withheld(comments: list[Comment]) -> list[Comment]:
    """Without outsiders' text, which a run's agent gets only once the user has read it."""
    return [one if one.author_is_trusted else _emptied(one, _WITHHELD) for one in comments]


def screened(review: Review, threads: list[ReviewThread]) -> tuple[Review, list[ReviewThread]]:
    """As a run's agent may read them: no outsider's or minimized text, and no bot's prompt."""

    def for_agent(comments: list[Comment]) -> list[Comment]:
        return [
            _emptied(one, _MINIMIZED) if one.is_minimized else cleaned(one).but(raw_body=None)
            for one in withheld(comments)
        ]

    pull = review.pull_request
    if pull.is_by_outsider and pull.author.lower() != review.login.lower():
        review = review.but(pull_request=pull.but(title=_WITHHELD, body=_WITHHELD))
    return (
        review.but(summaries=for_agent(review.summaries), comments=for_agent(review.comments)),
        [thread.but(comments=for_agent(thread.comments)) for thread in threads],
    )


def _emptied(comment: Comment, note: str) -> Comment:
    return comment.but(body=note, raw_body=None, co_author="")


def write_artifacts(
    folder: Path,
    command: CommandRequest,
    selector: str | None,
    review: Review,
    threads: list[ReviewThread],
    diff: bytes,
) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    request = {
        "version": FORMAT_VERSION,
        "repository": review.repository.full_name,
        "selector": selector,
        "pull_request_number": review.pull_request.number,
    }
    write_file(folder / DIFF_FILE, diff)
    write_file(folder / "command-request.json", _as_json(command.model_dump()))
    write_file(folder / "fetch-request.json", _as_json(request))
    write_response(folder, review, threads)


def write_response(folder: Path, review: Review, threads: list[ReviewThread]) -> None:
    response = FetchResponse(
        repository=review.repository.full_name,
        github_username=review.login,
        pull_request=review.pull_request,
        review_threads=threads,
        review_summaries=review.summaries,
        stack=review.stack,
        authored_diff_path=str(folder / DIFF_FILE),
        pull_request_comments=review.comments,
    )
    write_file(folder / RESPONSE_FILE, to_json(response, indent=2) + b"\n")


def _as_json(content: object) -> bytes:
    return json.dumps(content, indent=2).encode() + b"\n"


def write_file(path: Path, content: bytes) -> None:
    with replacing(path, mode=0o400) as draft:
        draft.write_bytes(content)
