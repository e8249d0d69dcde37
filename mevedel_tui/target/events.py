"""What a target says unasked. Each event carries all that it tells of."""

from msgspec import Struct

from ..masking.masker import Masker
from ..mcp.records import ServerStatus
from ..tools.base import Declaration
from ..tools.network.gate import HostAsked, HostSettled
from ..values.changes import FileChange


class Warned(Struct, frozen=True):
    text: str
    once: bool = False  # a lasting fault, which is not worth repeating


class JobsChanged(Struct, frozen=True):
    running: int


class ServersChanged(Struct, frozen=True):
    servers: tuple[ServerStatus, ...]
    tools: tuple[Declaration, ...]  # those that the model is offered


class ChangesFound(Struct, frozen=True):
    """What commands, jobs, hooks or MCP tools have changed, for the session to log."""

    changes: tuple[FileChange, ...]


class SecretsFound(Struct, frozen=True):
    """All that the target knows of, except the client's own keys."""

    masker: Masker


class Saved(Struct, frozen=True):
    """The log could not be written or, with no `problem`, it can again."""

    folder: str = ""
    problem: str = ""


TargetEvent = (
    Warned
    | JobsChanged
    | ServersChanged
    | ChangesFound
    | SecretsFound
    | Saved
    | HostAsked
    | HostSettled
)
