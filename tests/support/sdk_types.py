"""Checks a request body against the official SDKs' types, and against the rules they cannot state.

assert_valid("chat", body)
"""

import json
from functools import cache
from importlib import import_module
from itertools import pairwise

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import TypeAdapter

REQUEST_TYPES = {
    "chat": ("openai.types.chat.completion_create_params", "CompletionCreateParamsStreaming"),
    "responses": ("openai.types.responses.response_create_params", "ResponseCreateParamsStreaming"),
    "anthropic": ("anthropic.types.message_create_params", "MessageCreateParamsStreaming"),
}


def assert_valid(dialect, body):
    assert_typed(dialect, body)
    assert_well_ordered(dialect, body)


def assert_typed(dialect, body):
    error = best_match(_validator(dialect).iter_errors(body))
    assert error is None, f"{error.json_path}: {error.message[:500]}"


def assert_well_ordered(dialect, body):
    """The user begins, roles alternate, and each call is answered at once and only once."""
    steps = list(_STEPS[dialect](body))
    kinds = [kind for kind, _ in steps]
    assert kinds[0] == "user" and kinds[-1] in ("user", "result"), kinds
    forbidden = {("user", "user"), ("assistant", "assistant")}
    if dialect != "anthropic":
        forbidden.add(("result", "user"))
    assert not forbidden & set(pairwise(kinds)), kinds
    called, waiting = [], set()
    for kind, ids in steps:
        if kind == "result":
            assert ids[0] in waiting, f"no call has the id {ids[0]}"
            waiting.remove(ids[0])
        else:
            assert not waiting, f"calls without results: {waiting}"
            waiting = set(ids)
            called += ids
    assert not waiting, f"calls without results: {waiting}"
    assert len(called) == len(set(called)), f"ids repeat: {called}"


@cache
def _validator(dialect):
    """pydantic checks `Iterable` fields only when they are read, so its schema is used instead."""
    module, name = REQUEST_TYPES[dialect]
    schema = TypeAdapter(getattr(import_module(module), name)).json_schema()
    records = [each for each in (schema, *schema["$defs"].values()) if "properties" in each]
    for record in records:
        record["additionalProperties"] = record.get("additionalProperties", False)
    return Draft202012Validator(schema)


def _chat_steps(body):
    messages = body["messages"]
    for message in messages[messages[0]["role"] == "system" :]:
        calls = message.get("tool_calls", [])
        assert message["role"] != "system" and (message["content"] or calls), message
        assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
        if message["role"] == "tool":
            yield "result", [message["tool_call_id"]]
        else:
            yield message["role"], [call["id"] for call in calls]


def _responses_steps(body):
    reply = None
    for item in body["input"]:
        if item.get("role") != "user" and item["type"] != "function_call_output":
            reply = reply or []
            if item["type"] == "function_call":
                assert isinstance(json.loads(item["arguments"]), dict)
                reply.append(item["call_id"])
            continue
        if reply is not None:
            yield "assistant", reply
        reply = None
        yield ("user", []) if "role" in item else ("result", [item["call_id"]])
    if reply is not None:
        yield "assistant", reply


def _anthropic_steps(body):
    for earlier, later in pairwise(body["messages"]):
        assert earlier["role"] != later["role"]
    for message in body["messages"]:
        blocks = message["content"]
        assert blocks and all(block.get("text", "-").strip() for block in blocks), message
        results = [block for block in blocks if block["type"] == "tool_result"]
        assert blocks[: len(results)] == results, "results come first"
        yield from (("result", [block["tool_use_id"]]) for block in results)
        if len(blocks) > len(results):
            yield message["role"], [block["id"] for block in blocks if block["type"] == "tool_use"]


_STEPS = {"chat": _chat_steps, "responses": _responses_steps, "anthropic": _anthropic_steps}
