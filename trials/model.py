"""A model on loopback that plays a script, for any of the five hosts.

steps = [Shell("make"), lambda request: Call("checkpoint", {"analysis": request.results[-1]})]
with ScriptedModel(steps) as model:
    env = prepare_home("codex", home, model.url, project)
"""

import json
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import urlsplit

from trials.apis import api_for
from trials.script import Call, Request, Say, Step


class ScriptedModel(ThreadingHTTPServer):
    """Each request of the agent's main conversation takes the next step; then it says "Done."."""

    def __init__(self, steps: Iterable[Step]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self._steps = iter(steps)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: Request) -> Say | Call:
        # Hosts also ask for titles and the like, and offer no shell with those.
        if request.shell_tool is None:
            return Say("Trial")
        with self._lock:
            self.requests.append(request)
            step = next(self._steps, Say("Done."))
            return request.answer(step(request) if callable(step) else step)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path
        api = api_for(path)
        if api is None:
            self.send_error(404)
            return
        whole = api.whole(self.server.answer(api.read(body)))
        if body.get("stream") or path.endswith(":streamGenerateContent"):
            self._send("text/event-stream", "".join(map(_event, api.events(whole))))
        else:
            self._send("application/json", json.dumps(whole))

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _send(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _event(event: dict[str, object]) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
