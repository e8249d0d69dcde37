"""Tool calls that a model wrote as text, because its server did not parse them.

They are taken as calls only where they cannot be a quotation: they end the reply, outside any code
block, and name tools that were offered. Then they ask for permission like any other.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from ..values.messages import AssistantMessage, ToolCall
from .reply_reader import new_call_id
from .wire import Json

UNPARSED = (
    "The model wrote a tool call as text, so nothing ran. Check that the server has tool calling "
    "turned on for this model, with the model's own chat template."
)
_OPEN, _CLOSE = "<tool_call>", "</tool_call>"
_FUNCTION = r"(?s)<function=([\w.-]+)>(.*)</function>"  # Qwen's form; Hermes's is JSON
_PARAMETER = r"(?s)\s*<parameter=([\w.-]+)>\n?(.*?)\n?"
_MARKED_LINE = r"\n(<\|?tool_calls?\b|<function=|<function_calls>|\[TOOL_CALLS\]|<\|python_tag\|>)"
_BARE_JSON = r'\s*(```\w*\s*)?\{\s*"name":\s*"[\w.-]+",\s*"(arguments|parameters)"'


def with_written_calls(message: AssistantMessage, tools: Mapping[str, Json]) -> AssistantMessage:
    """The message with its written calls as real ones, if all can be read by `tools`' schemas."""
    start = re.search(f"(?m)^{_OPEN}", message.text)
    if not start or (text := message.text[: start.start()]).count("```") % 2:
        return message
    *blocks, rest = message.text[start.start() :].split(_CLOSE)
    with suppress(ValueError, KeyError, RecursionError, msgspec.DecodeError):
        if blocks and not rest.strip():
            calls = tuple(_call(block.strip(), tools) for block in blocks)
            return replace(message, text=text.rstrip(), calls=calls, native=None)
    return message


def looks_like_a_call(text: str) -> bool:
    return bool(re.search(_MARKED_LINE, f"\n{text}") or re.match(_BARE_JSON, text))


def _call(block: str, tools: Mapping[str, Json]) -> ToolCall:
    if not block.startswith(_OPEN):
        raise ValueError(block)
    inner = block.removeprefix(_OPEN).strip()
    if function := re.fullmatch(_FUNCTION, inner):
        written: object = {
            "name": function[1],
            "arguments": _parameters(function[2], tools[function[1]]),
        }
    else:
        written = msgspec.json.decode(inner)
    match written:
        case {"name": str(name), "arguments": dict(arguments)} if name in tools:
            encoded = msgspec.json.encode(arguments).decode()
            return ToolCall(new_call_id(), name, encoded)
    raise ValueError(block)


def _parameters(text: str, schema: Json) -> Json:
    """A call's arguments. They are bare, so only the schema tells the text `1` from the number."""
    *written, rest = text.split("</parameter>")
    parameters = {}
    for each in written:
        if rest.strip() or not (found := re.fullmatch(_PARAMETER, each)):
            raise ValueError(each)
        is_text = schema["properties"][found[1]].get("type", "string") == "string"
        parameters[found[1]] = found[2] if is_text else msgspec.json.decode(found[2])
    return parameters
