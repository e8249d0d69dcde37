"""From the SDK's types to our plain values. Nothing that a server sends is dropped unannounced."""

import base64
import json
from collections.abc import Iterable

from mcp import types

from ..host.decoding import as_text
from ..values.text import one_line
from .records import Contents, RemoteTool, Resource, ServerOffer

_NOTE_LENGTH = 200
_TEXT_TYPES = ("json", "xml", "yaml")


def offer(tools: Iterable[types.Tool], resources: Iterable[types.Resource]) -> ServerOffer:
    return ServerOffer(
        tuple({tool.name: _tool(tool) for tool in tools}.values()),
        tuple({each.uri: _resource(each) for each in resources}.values()),
    )


def resource_contents(result: types.ReadResourceResult) -> Contents:
    return _joined([_embedded(each) for each in result.contents])


def tool_contents(result: types.CallToolResult) -> Contents:
    parts = [_block(each) for each in result.content]
    if result.structured_content is not None and not any(isinstance(p, str) for p in parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return _joined(parts, failed=result.is_error)


def _tool(tool: types.Tool) -> RemoteTool:
    read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return RemoteTool(tool.name, tool.description or tool.title or "", tool.input_schema, read_only)


def _resource(resource: types.Resource) -> Resource:
    name, note = resource.title or resource.name, resource.description or ""
    return Resource(resource.uri, one_line(name[:_NOTE_LENGTH]), one_line(note[:_NOTE_LENGTH]))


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
