"""The model APIs that the hosts speak: how to read a request, and how to stream an answer."""

import json
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from trials.script import Call, Request, Say

Json = dict[str, Any]
# Codex declares most tools inside the description of one, `exec`, which runs JavaScript.
_NESTED_TOOL = re.compile(r"declare const tools: \{ (\w+)\((.*?)\): Promise", re.DOTALL)


@dataclass(frozen=True)
class Api:
    read: Callable[[Json], Request]
    # From the step and the name of the model that was asked for.
    whole: Callable[[Say | Call, str], Json]
    # The same answer as server-sent events.
    events: Callable[[Json], list[Json]]


def api_for(path: str) -> Api | None:
    endings = {
        "/messages": Api(_read_anthropic, _anthropic, _anthropic_events),
        "/responses": Api(_read_responses, _responses, _responses_events),
        "generatecontent": Api(_read_gemini, _gemini, lambda whole: [whole]),
    }
    return next((api for ending, api in endings.items() if path.lower().endswith(ending)), None)


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def _arguments(schema: Json | None) -> set[str]:
    return set((schema or {}).get("properties", {}))


def _tokens(step: Say | Call) -> int:
    return step.tokens if isinstance(step, Say) else Say.tokens


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def _prompts(messages: list[Json], key: str = "content") -> list[str]:
    texts = (_text(message[key]) for message in messages if message.get("role") == "user")
    return [text for text in texts if text]


def _read_anthropic(body: Json) -> Request:
    contents = [each["content"] for each in body["messages"] if isinstance(each["content"], list)]
    blocks = [block for content in contents for block in content]
    # A tool that comes late is either named, if it was deferred, or defined on the spot.
    late = [block["tool"] for block in blocks if block["type"] == "tool_addition"]
    added = {tool.get("name") for tool in late}
    defined = [tool["definition"] for tool in late if "definition" in tool]
    return Request(
        {
            tool["name"]: _arguments(tool.get("input_schema"))
            for tool in (*body.get("tools", []), *defined)
            if not tool.get("defer_loading") or tool["name"] in added
        },
        _prompts(body["messages"]),
        [_text(block.get("content")) for block in blocks if block["type"] == "tool_result"],
    )


def _anthropic(step: Say | Call, model: str) -> Json:
    if isinstance(step, Say):
        block: Json = {"type": "text", "text": step.text}
    else:
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": step.name}
        block["input"] = step.arguments
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [block],
        "stop_reason": "end_turn" if isinstance(step, Say) else "tool_use",
        "usage": {"input_tokens": _tokens(step), "output_tokens": 1},
    }


def _anthropic_events(message: Json) -> list[Json]:
    [block] = message["content"]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    end = {"stop_reason": message["stop_reason"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def _read_responses(body: Json) -> Request:
    tools = {}
    for group in (tool for holder in (body, *body["input"]) for tool in holder.get("tools") or []):
        prefix = f"{group['name']}." if group["type"] == "namespace" else ""
        for tool in group.get("tools", [group]):
            if not tool.get("defer_loading"):
                tools[prefix + tool.get("name", "")] = _arguments(tool.get("parameters"))
            for name, declared in _NESTED_TOOL.findall(tool.get("description", "")):
                tools[f"exec.{name}"] = set(re.findall(r"^ +(\w+)\??:", declared, re.MULTILINE))
    outputs = [each for each in body["input"] if each.get("type", "").endswith("_call_output")]
    return Request(tools, _prompts(body["input"]), [_text(each["output"]) for each in outputs])


def _responses(step: Say | Call, model: str) -> Json:
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        item: Json = {"type": "message", "role": "assistant", "content": content}
    elif step.name.startswith("exec."):
        script = f"text(await tools.{step.name[5:]}({json.dumps(step.arguments)}))"
        item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": "exec"}
        item["input"] = script
    else:
        namespace, _, name = step.name.rpartition(".")
        item = {"type": "function_call", "call_id": _new_id("call"), "name": name}
        item["arguments"] = json.dumps(step.arguments)
        if namespace:
            item["namespace"] = namespace
    return {
        "id": _new_id("resp"),
        "object": "response",
        "status": "completed",
        "output": [{"id": _new_id("item"), **item}],
        "usage": {"input_tokens": _tokens(step), "output_tokens": 0, "total_tokens": _tokens(step)},
    }


def _responses_events(response: Json) -> list[Json]:
    [item] = response["output"]
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _read_gemini(body: Json) -> Request:
    groups = [group.get("functionDeclarations", []) for group in body.get("tools", [])]
    parts = [part for content in body["contents"] for part in content["parts"]]
    responses = [
        part["functionResponse"]["response"] for part in parts if "functionResponse" in part
    ]
    return Request(
        {
            tool["name"]: _arguments(tool.get("parametersJsonSchema"))
            for group in groups
            for tool in group
        },
        _prompts(body["contents"], "parts"),
        [response.get("output") or json.dumps(response) for response in responses],
    )


def _gemini(step: Say | Call, model: str) -> Json:
    if isinstance(step, Say):
        part: Json = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": _tokens(step), "candidatesTokenCount": 1},
    }
