"""Sifting a server's lists before the SDK reads them, since one bad item fails its whole page."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types
from pydantic import BaseModel, ValidationError

from ..values.text import first_few

_LISTS: dict[str, tuple[str, str, type[BaseModel]]] = {
    "tools/list": ("tools", "tool", types.Tool),
    "prompts/list": ("prompts", "prompt", types.Prompt),
    "resources/list": ("resources", "resource", types.Resource),
    "resources/templates/list": ("resourceTemplates", "template", types.ResourceTemplate),
}
_NAMED = 5  # of the bad items on one page

_Json = dict[str, Any]


class ListingSieve:
    """The client's middleware. It mends what has one meaning, and names what it leaves out."""

    def __init__(self, troubled: Callable[[str], None]) -> None:
        self._troubled = troubled

    async def __call__(self, message: Any, call_next: Callable[[Any], Awaitable[_Json]]) -> _Json:
        result = await call_next(message)
        if message.method not in _LISTS:
            return result
        field, noun, model = _LISTS[message.method]
        if not isinstance(listed := result.get(field), list):
            return result
        items = [_mended_tool(each) if model is types.Tool else each for each in listed]
        faults = [_fault(each, model) for each in items]
        if bad := [fault for fault in faults if fault]:
            self._troubled(f"lists a bad {noun}, which is left out: {first_few(bad, _NAMED)}")
        return {**result, field: [e for e, fault in zip(items, faults, strict=True) if not fault]}


def _mended_tool(tool: object) -> object:
    """Arguments are always an object, whether or not the schema says so. No output is checked."""
    if not isinstance(tool, dict) or not isinstance(schema := tool.get("inputSchema") or {}, dict):
        return tool
    kept = {key: value for key, value in tool.items() if key != "outputSchema"}
    return {**kept, "inputSchema": {**schema, "type": "object"}}


def _fault(item: Any, model: type[BaseModel]) -> str:
    """Its name and what is wrong with it, or nothing."""
    try:
        model.model_validate(item, by_name=False)
        if model is types.Tool:
            _ObjectSchema.model_validate(item["inputSchema"])
    except ValidationError as error:
        first = error.errors()[0]
        name = item.get("name") or item.get("uri") if isinstance(item, dict) else None
        return f"{name or 'one with no name'} ({'.'.join(map(str, first['loc']))}: {first['msg']})"
    return ""


class _ObjectSchema(BaseModel):
    """What the SDK asks of a tool's schema, beyond its `types.Tool`."""

    properties: dict[str, _Json | bool] | None = None
    required: list[str] | None = None
