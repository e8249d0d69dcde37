"""What the rest of the client learns from MCP servers, as plain values with no SDK in them."""

from typing import Any, Literal

from msgspec import Struct

from ..values.errors import MevedelError
from ..values.text import counted, one_line

ServerState = Literal["starting", "ready", "failed", "stopped"]

NEEDS_SIGN_IN = "needs you to sign in"
NO_SERVERS = "No MCP server is set up. See mevedel://mcp.md"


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
    is_template: bool = False  # then `uri` has `{variables}` to fill in

    @property
    def fixed_start(self) -> str:
        return self.uri.partition("{")[0]


class PromptArgument(Struct, frozen=True):
    name: str
    required: bool


class RemotePrompt(Struct, frozen=True):
    name: str
    description: str
    arguments: tuple[PromptArgument, ...] = ()


class RemoteTool(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool  # the server's own claim


class ServerOffer(Struct, frozen=True):
    tools: tuple[RemoteTool, ...] = ()
    resources: tuple[Resource, ...] = ()
    prompts: tuple[RemotePrompt, ...] = ()
    instructions: str = ""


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
    prompts: tuple[RemotePrompt, ...] = ()
    instructions: str = ""  # for the model

    @property
    def summary(self) -> str:
        counts = {"tool": self.tools, "resource": self.resources, "prompt": len(self.prompts)}
        if self.state == "ready":
            offered = ", ".join(counted(count, noun) for noun, count in counts.items())
            return one_line(f"{self.name}: ready, {offered}, {self.detail}")
        return one_line(f"{self.name}: {self.state}" + (self.detail and f". It {self.detail}."))
