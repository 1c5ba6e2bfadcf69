"""One request and its response, as resolvers, routes and faults see them."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

from address_review_comments_mock.github.state import Node, Site


class Refusal(Exception):
    """An entry of `errors`, with GitHub's `type`."""

    def __init__(self, kind: str, message: str, **extensions: object) -> None:
        super().__init__(message)
        self.kind, self.extensions = kind, extensions


@dataclass
class Request:
    site: Site = field(repr=False)
    method: str
    path: str
    # Names in lower case.
    headers: dict[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    # This server's own address, for redirects.
    origin: str = ""
    # Those of the URL.
    parameters: dict[str, str] = field(default_factory=dict)
    query: str = field(default="", repr=False)
    variables: dict[str, Any] = field(default_factory=dict)
    operation: str | None = None
    is_mutation: bool = False
    # The name of every field that the operation selects, at any depth.
    fields: set[str] = field(default_factory=set, repr=False)
    largest_page: int = 0
    cost: int = 1
    # Fields that a fault makes fail, and the nodes that this request has made.
    refused: dict[str, Refusal] = field(default_factory=dict, repr=False)
    created: list[Node] = field(default_factory=list, repr=False)
    arrived_at: float = field(default_factory=time.time)
    answered_at: float | None = None

    def is_about(self, name: str) -> bool:
        """`name` is an operation, a field, "query", "mutation", or a part of a REST path."""
        if not self.query:
            return name in self.path
        kind = "mutation" if self.is_mutation else "query"
        return name in (self.operation, kind) or name in self.fields


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def json_response(
    content: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    kind = {"Content-Type": "application/json; charset=utf-8"}
    body = json.dumps(content, ensure_ascii=False).encode(errors="replace")
    return Response(status, body, kind | (headers or {}))


class DropConnection(Exception):
    """Close the socket and send nothing."""
