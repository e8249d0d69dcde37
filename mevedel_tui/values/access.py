"""The facts that a permission is decided on, and the decision."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

Mode = Literal["ask", "edits", "full-auto"]
# What a conversation may change at most, whatever the mode and the rules say.
Boundary = Literal["open", "plan", "read-only"]


def boundary_of(read_only: bool, plan: bool) -> Boundary:
    if read_only:
        return "read-only"
    return "plan" if plan else "open"


class FileAccess(Struct, frozen=True, tag="file"):
    """A file that the user keeps: an ordinary path, or one behind a shared or memory address."""

    write: bool
    path: Path  # absolute, as named
    real: Path  # with symlinks followed
    shown: str  # as the user and the model know it
    addressed: bool = False  # reached by an address, and contained in that address's root
    listing: bool = False  # if it is a folder, only the names in it are shown


class ResourceAccess(Struct, frozen=True, tag="resource"):
    """An address with no file of the user's behind it. Only session `work://` files are written."""

    write: bool
    shown: str


class CommandAccess(Struct, frozen=True, tag="command"):
    command: str
    escalate: bool = False
    why: str = ""  # the client set `escalate`, as this keeps it from working in the sandbox


class McpAccess(Struct, frozen=True, tag="mcp"):
    """A call of an MCP server's tool."""

    server: str
    tool: str
    read_only: bool = False  # the server's own claim


class WebAccess(Struct, frozen=True, tag="web"):
    """A connection to a host. It is decided by its name, and then by where that leads."""

    host: str  # as `permissions.hosts.host_name` spells it
    port: int = 0
    addresses: tuple[str, ...] = ()  # known only once the name is allowed


Access = FileAccess | ResourceAccess | CommandAccess | McpAccess | WebAccess


class Decision(Struct, frozen=True):
    verdict: Literal["allow", "review", "ask", "deny"]
    reason: str = ""  # completes "because ...", with no private path in it
    rules: tuple[str, ...] = ()  # the allow rules that would spare the user this question
    grantable: bool = False  # an exact-file grant would turn this `ask` into `allow`
    unconfined: bool = False  # allowing it consents to commands with no sandbox, from now on
