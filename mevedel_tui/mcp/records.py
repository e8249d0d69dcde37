"""What the rest of the client learns from MCP servers, as plain values with no SDK in them."""

from typing import Any, Literal

from msgspec import Struct

from ..values.errors import MevedelError

ServerState = Literal["starting", "ready", "failed", "stopped"]


class McpError(MevedelError):
    pass


class McpUnavailableError(McpError):
    """The server itself is unknown or down, whatever was asked of it."""


class McpFault(Exception):
    """Internal. Its text completes "The MCP server NAME ...", and may still hold a secret."""


class ExpiredFault(McpFault):
    """The server has forgotten the session, and did not act on the request."""


class Resource(Struct, frozen=True):
    uri: str
    name: str
    description: str = ""


class RemoteTool(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool  # the server's own claim


class ServerOffer(Struct, frozen=True):
    tools: tuple[RemoteTool, ...] = ()
    resources: tuple[Resource, ...] = ()


class Contents(Struct, frozen=True):
    text: str
    blobs: tuple[bytes, ...] = ()
    failed: bool = False  # a tool's own report of failure


class ServerStatus(Struct, frozen=True):
    name: str
    state: ServerState
    detail: str  # the protocol version, or why it failed
    tools: int
    resources: int
