"""One Struct gives a tool both its JSON Schema and its validated arguments."""

from typing import Any, TypeVar

import msgspec

from ..values.errors import MevedelError
from ..values.messages import ToolSpec


class Arguments(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base of a tool's arguments. A field's text and bounds go in a `msgspec.Meta`."""


A = TypeVar("A", bound=Arguments)


def describe(name: str, description: str, kind: type[Arguments]) -> ToolSpec:
    definitions = msgspec.json.schema(kind)["$defs"]
    return ToolSpec(name, description, _object(kind.__name__, definitions))


def parse(arguments: dict[str, Any], kind: type[A]) -> A:
    """Validate a call's arguments. Models send `null` for "not given", and `"20"` for 20."""
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(kind.__struct_fields__)
        raise MevedelError(f"Bad arguments: {error}. Call again using only: {names}.") from error


def _object(name: str, definitions: dict[str, Any]) -> dict[str, Any]:
    schema = definitions[name]
    properties = {field: _plain(each, definitions) for field, each in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema["required"]}


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """A schema with no `anyOf`, `$ref` or default, which cost tokens and may be refused."""
    if "$ref" in schema:
        return _object(schema["$ref"].rpartition("/")[2], definitions)
    choices = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
    merged = {**(choices[0] if choices else {}), **schema}
    if "enum" in merged:
        merged["type"] = "string"
    if "items" in merged:
        merged["items"] = _plain(merged["items"], definitions)
    return {key: merged[key] for key in ("type", "items", "enum", "description") if key in merged}
