"""The screens that are being served to a browser now, and the tickets that open them.

Each has a folder, which counts while its server holds a lock. An agent may be able to read these
folders, so a ticket is stored only as its hash.
"""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from address_review_comments.errors import Problem
from address_review_comments.journal.locks import hold, is_held
from address_review_comments.model.base import Model
from address_review_comments.paths import state_dir


class ServedPage(Model):
    # No secret: only a browser that has used a ticket gets the screen there.
    address: str
    folder: Path
    command: list[str]


@contextmanager
def announce(page: ServedPage) -> Iterator[None]:
    """List the page in `served_pages` until the block ends."""
    own = _folder_of(page)
    with hold(_lock(own), Problem("That page is being served already.", "Try again.")):
        for other in _root().glob("*"):
            if other == own or not is_held(_lock(other)):  # left by a server that was killed
                shutil.rmtree(other, ignore_errors=True)
        own.mkdir(mode=0o700, parents=True)
        (own / "page.json").write_text(page.model_dump_json(), "utf-8")
        try:
            yield
        finally:
            shutil.rmtree(own, ignore_errors=True)


def served_pages() -> list[ServedPage]:
    pages = []
    for folder in sorted(_root().glob("*")):
        with suppress(FileNotFoundError, ValidationError):  # its server is starting or ending
            if is_held(_lock(folder)):
                pages.append(ServedPage.model_validate_json((folder / "page.json").read_bytes()))
    return pages


def one_time_address(page: ServedPage) -> str:
    """An address with a new ticket, which lets one browser in."""
    ticket = secrets.token_urlsafe(32)
    (_folder_of(page) / _hash(ticket)).touch()
    return page.address + ticket


def redeem(page: ServedPage, ticket: str) -> bool:
    """Use the ticket up. False if it was never given out, or has been used."""
    try:
        (_folder_of(page) / _hash(ticket)).unlink()
    except FileNotFoundError:
        return False
    return True


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _lock(folder: Path) -> str:
    return f"page {folder.name}"


def _folder_of(page: ServedPage) -> Path:
    return _root() / _hash(page.address)


def _root() -> Path:
    # The number is the version of the files' format.
    return state_dir() / "pages-2"
