"""JSON-RPC, one message a line, as both ACP and MCP use it."""

import itertools
import json
import queue
import threading
from collections.abc import Callable
from typing import IO, Any

Message = dict[str, Any]


class RpcError(Exception):
    def __init__(self, message: str, code: int = -32603) -> None:
        super().__init__(message)
        self.code = code


class Peer:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        # Each side has at most one request open, so the next response is its answer.
        self._responses: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def write_line(self, line: str) -> None:
        with self._writing:
            self._outgoing.write(f"{line}\n".encode())
            self._outgoing.flush()

    def send(self, **message: object) -> None:
        self.write_line(json.dumps({"jsonrpc": "2.0", **message}))

    def request(self, method: str, params: Message) -> Any:
        self.send(id=next(self._ids), method=method, params=params)
        response = self._responses.get()
        if "error" in response:
            raise RpcError(response["error"]["message"])
        return response["result"]

    def listen(self, handle: Callable[[Message], object]) -> None:
        """Pass on each request and notification, until the other side closes."""
        for line in self._incoming:
            message = json.loads(line)
            if "method" in message:
                handle(message)
            else:
                self._responses.put(message)
        self._responses.put({"error": {"message": "The other side closed the connection."}})
