"""The agent's side of ACP."""

import os
import re
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from address_review_comments_mock.agent.checkpoint import McpServer
from address_review_comments_mock.agent.rpc import Message, Peer, RpcError
from address_review_comments_mock.agent.script import Script
from address_review_comments_mock.agent.steps import SESSION_ID, Player

_THREAD_ID = re.compile(r"^Thread ID: (\S+)", re.MULTILINE)
_INSTRUCTIONS = re.compile(r"^<instructions>\n(.*?)\n</instructions>$", re.MULTILINE | re.DOTALL)


def serve(script: Script) -> None:
    client = Peer(sys.stdin.buffer, sys.stdout.buffer)
    player = Player(client, script)

    def handle(message: Message) -> None:
        if message["method"] == "session/cancel":
            player.cancelled.set()
        elif "id" in message:
            if message["method"] == "session/prompt":
                player.cancelled.clear()
            threading.Thread(target=_answer, args=[player, message], daemon=True).start()

    def leave(*_: object) -> None:
        if not player.is_hanging:
            os._exit(0)

    signal.signal(signal.SIGTERM, leave)
    client.listen(handle)
    leave()
    threading.Event().wait()


def _answer(player: Player, request: Message) -> None:
    try:
        if request["method"] not in _METHODS:
            raise RpcError("Method not found", -32601)
        result = _METHODS[request["method"]](player, request["params"])
    except Exception as error:
        code = error.code if isinstance(error, RpcError) else -32603
        message = str(error) if isinstance(error, RpcError) else repr(error)
        player.client.send(id=request["id"], error={"code": code, "message": message})
    else:
        player.client.send(id=request["id"], result=result)


def _initialize(player: Player, params: Message) -> Message:
    info = {"name": player.script.get("name", "scripted-agent"), "version": "1"}
    return {"protocolVersion": 1, "agentCapabilities": {}, "agentInfo": info, "authMethods": []}


def _new_session(player: Player, params: Message) -> Message:
    player.cwd = Path(params["cwd"])
    player.script.log("start", cwd=params["cwd"], env=dict(os.environ), argv=sys.argv[2:])
    if params["mcpServers"] and player.script.get("via") != "cli":
        player.server = McpServer(params["mcpServers"][0], player.cwd)
    player.play(player.script.get("start", []))
    return {"sessionId": SESSION_ID}


def _prompt(player: Player, params: Message) -> Message:
    text = "\n".join(block.get("text", "") for block in params["prompt"])
    return {"stopReason": play_prompt(player, text)}


def play_prompt(player: Player, text: str) -> str:
    """Play the turn that answers `text`, and return its stop reason."""
    values = {
        name: match[1] if (match := pattern.search(text)) else ""
        for name, pattern in (("thread_id", _THREAD_ID), ("instructions", _INSTRUCTIONS))
    }
    if "\n<refused>\n" in text:
        player.script.log("refused", thread_id=player.thread_id, text=text)
        turn = _filled(player.script.get("refused", []), values | {"thread_id": player.thread_id})
        return player.play(turn) or "end_turn"
    player.thread_id = values["thread_id"]
    is_revision = bool(values["instructions"]) and "\nRequest: instructions\n" not in text
    turn = player.script.next_turn(player.thread_id, is_revision=is_revision)
    player.script.log("prompt", thread_id=player.thread_id, text=text)
    return player.play(_filled(turn, values)) or "end_turn"


def _filled(part: Any, values: dict[str, str]) -> Any:
    if isinstance(part, str):
        return re.sub(r"\{(thread_id|instructions)\}", lambda match: values[match[1]], part)
    if isinstance(part, list):
        return [_filled(item, values) for item in part]
    if isinstance(part, dict):
        return {key: _filled(item, values) for key, item in part.items()}
    return part


_METHODS = {"initialize": _initialize, "session/new": _new_session, "session/prompt": _prompt}
