"""From the SDK's types to our plain values. Nothing that a server sends is dropped unannounced."""

import base64
import json
from collections.abc import Iterable
from typing import Any

from mcp import types

from ..host.decoding import as_text
from ..values.text import one_line, well_formed
from .records import Contents, PromptArgument, RemotePrompt, RemoteTool, Resource, ServerOffer

MAX_INSTRUCTION_CHARACTERS = 4_000

_NOTE_LENGTH = 200
_TEXT_TYPES = ("json", "xml", "yaml")


def offer(
    tools: Iterable[types.Tool],
    resources: Iterable[types.Resource | types.ResourceTemplate],
    prompts: Iterable[types.Prompt],
    instructions: str,
) -> ServerOffer:
    cut = "… [cut]" if len(instructions) > MAX_INSTRUCTION_CHARACTERS else ""
    return ServerOffer(
        tuple({tool.name: _tool(tool) for tool in tools}.values()),
        tuple({each.uri: each for each in map(_resource, resources)}.values()),
        tuple({prompt.name: _prompt(prompt) for prompt in prompts}.values()),
        well_formed(instructions[:MAX_INSTRUCTION_CHARACTERS]).strip() + cut,
    )


def resource_contents(result: types.ReadResourceResult) -> Contents:
    return _joined([_embedded(each) for each in result.contents])


def tool_contents(result: types.CallToolResult) -> Contents:
    parts = [_block(each) for each in result.content]
    structured = result.structured_content
    if structured is not None and not _repeats(
        structured, [p for p in parts if isinstance(p, str)]
    ):
        parts.append(json.dumps(structured, ensure_ascii=False))
    return _joined(parts, failed=result.is_error)


def prompt_contents(result: types.GetPromptResult) -> Contents:
    """Its messages as one. Those that it puts in the model's mouth are marked."""
    parts: list[str | bytes] = []
    is_dialogue = any(message.role != "user" for message in result.messages)
    for message in result.messages:
        parts += [f"[{message.role}]"] * is_dialogue + [_block(message.content)]
    return _joined(parts)


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Whether the texts say the same. Servers wrap a plain value in an object with one field."""
    wrapped = [*structured.values()] if isinstance(structured, dict) else []
    parsed = [_parsed(text) for text in texts]
    said = [*texts, *parsed, texts, parsed] if texts else []
    return structured in said or (len(wrapped) == 1 and wrapped[0] in said)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _tool(tool: types.Tool) -> RemoteTool:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return RemoteTool(tool.name, tool.description or tool.title or "", tool.input_schema, read_only)


def _resource(resource: types.Resource | types.ResourceTemplate) -> Resource:
    name, note = _note(resource.title or resource.name), _note(resource.description)
    if isinstance(resource, types.Resource):
        return Resource(resource.uri, name, note)
    return Resource(resource.uri_template, name, note, is_template="{" in resource.uri_template)


def _prompt(prompt: types.Prompt) -> RemotePrompt:
    arguments = (PromptArgument(each.name, bool(each.required)) for each in prompt.arguments or ())
    return RemotePrompt(prompt.name, _note(prompt.description or prompt.title), tuple(arguments))


def _note(text: str | None) -> str:
    return one_line((text or "")[:_NOTE_LENGTH])


def _joined(parts: list[str | bytes], failed: bool = False) -> Contents:
    text = "\n".join(part for part in parts if isinstance(part, str))
    return Contents(text, tuple(part for part in parts if isinstance(part, bytes)), failed)


def _block(block: types.ContentBlock) -> str | bytes:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            return f"[resource {block.name}: {block.uri}]"
        case types.EmbeddedResource():
            return _embedded(block.resource)
    return _binary(block.data, block.mime_type)


def _embedded(part: types.TextResourceContents | types.BlobResourceContents) -> str | bytes:
    if isinstance(part, types.TextResourceContents):
        return part.text
    return _binary(part.blob, part.mime_type or "")


def _binary(encoded: str, mime: str) -> str | bytes:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return "[binary data that is not valid base64 was left out]"
    kind = mime.partition(";")[0]
    return as_text(data) if kind.startswith("text/") or kind.endswith(_TEXT_TYPES) else data
