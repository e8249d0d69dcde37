"""The tools of MCP servers, in a form that every provider accepts.

One name or schema that a provider refuses would fail every request, so both are made to conform.
"""

import asyncio
import json
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from ..mcp.hub import McpHub
from ..mcp.records import Contents, RemoteTool
from ..resolver.media import load_parts
from ..values.access import McpAccess
from ..values.messages import ToolSpec
from ..values.model import MediaLimits
from ..values.text import counted
from .base import Caller, Effect, Outcome, Prepared, Run, Tool

PREFIX = "mcp__"
MAX_NAME_LENGTH = 64
MAX_DESCRIPTION_LENGTH = 4_000

_FOREIGN = re.compile(r"[^A-Za-z0-9_-]")
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_TOP = (*_COMBINATORS, "not", "enum", "$schema")
_HOLD_SCHEMAS = (*_COMBINATORS, "not", "items", "prefixItems", "additionalProperties")
_NAME_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def mcp_tools(hub: McpHub, offered: Callable[[str, str], bool]) -> list[Tool]:
    """The offered tools, sorted, so that the servers' order of starting cannot spoil the cache."""
    tools = [
        McpTool(hub, server, tool)
        for server in hub.names()
        for tool in hub.tools(server)
        if offered(server, tool.name)
    ]
    return [*sorted(tools, key=lambda tool: tool.spec.name)]


def tool_name(server: str, tool: str) -> str:
    """`mcp__SERVER__TOOL`. Where that is invalid or could be another's, it ends in a hash."""
    exact = f"{PREFIX}{server}__{tool}"
    ambiguous = "__" in f"{server}_"
    if len(exact) <= MAX_NAME_LENGTH and not ambiguous and not _FOREIGN.search(exact):
        return exact
    digest = sha256(json.dumps([server, tool]).encode()).hexdigest()[:8]
    conforming = _FOREIGN.sub("_", f"{PREFIX}{server[:20]}__{tool}")
    return f"{conforming[: MAX_NAME_LENGTH - 9]}_{digest}"


class McpTool:
    def __init__(self, hub: McpHub, server: str, remote: RemoteTool) -> None:
        self._hub, self._server, self._name = hub, server, remote.name
        description = remote.description or remote.name
        if len(description) > MAX_DESCRIPTION_LENGTH:
            description = f"{description[:MAX_DESCRIPTION_LENGTH]}… [cut]"
        self.spec = ToolSpec(tool_name(server, remote.name), description, _object(remote.schema))
        self.effect: Effect = "reads" if remote.read_only else "runs"

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        async def execute(run: Run) -> Outcome:
            contents = await self._hub.call(self._server, self._name, arguments)
            return await asyncio.to_thread(_outcome, contents, self.spec.name, caller.media)

        title = json.dumps(arguments, ensure_ascii=False) if arguments else ""  # all is approved
        access = McpAccess(self._server, self._name, read_only=self.effect == "reads")
        return Prepared(title, (access,), execute)


def _object(schema: dict[str, Any]) -> dict[str, Any]:
    """A plain object schema. Alternatives at the top become optional fields; the server checks."""
    branches = [branch for key in _COMBINATORS for branch in _listed(schema.get(key))]
    properties: dict[str, Any] = {}
    for each in (*branches, schema):
        if isinstance(each, dict) and isinstance(each.get("properties"), dict):
            properties |= each["properties"]
    kept = {k: v for k, v in schema.items() if k not in _REFUSED_AT_TOP and v is not None}
    return dict(_mended({**kept, "type": "object", "properties": properties}))


def _mended(schema: Any) -> Any:
    """A schema in which every array has `items`, and every tuple is spelt as in draft 2020-12."""
    if isinstance(schema, list):
        return [_mended(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    mended = {key: _mended(each) if key in _HOLD_SCHEMAS else each for key, each in schema.items()}
    for key in _NAME_SCHEMAS:
        if isinstance(named := schema.get(key), dict):
            mended[key] = {name: _mended(each) for name, each in named.items()}
    if isinstance(mended.get("items"), list):
        mended["prefixItems"] = mended.pop("items")
        mended.pop("additionalItems", None)
    if "array" in (schema.get("type"), *_listed(schema.get("type"))):
        mended.setdefault("items", {})
    return mended


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _outcome(contents: Contents, tool: str, limits: MediaLimits) -> Outcome:
    media = load_parts(contents.blobs, tool, limits)
    text = "\n".join(filter(None, (contents.text, media.text))) or "The tool returned nothing."
    if contents.failed:
        said = f"Error: {text.removeprefix('Error: ')}"  # the server's words are for both readers
        return Outcome(said, failed=True, uploads=media.uploads, preface="Error: ")
    return Outcome(text, counted(text.count("\n") + 1, "line"), uploads=media.uploads)
