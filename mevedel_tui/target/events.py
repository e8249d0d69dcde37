"""The events of a target. Each carries its data, so that hearing one costs no further call."""

from msgspec import Struct

from ..masking.masker import Masker
from ..mcp.records import ServerStatus
from ..storage.holder import Holder
from ..tools.base import Declaration
from ..tools.network.gate import HostAsked, HostSettled
from ..values.changes import FileChange
from ..values.status import LinkState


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
    """All the secrets that the target knows of, except the client's own keys."""

    masker: Masker


class Saved(Struct, frozen=True):
    """With a `problem`, the log could not be written. With none, it can be again."""

    folder: str = ""
    problem: str = ""


class TakenOver(Struct, frozen=True):
    """Another client has asked for the session. `ReleaseSession` lets it in."""

    by: Holder


class NeighboursChanged(Struct, frozen=True):
    count: int  # of the other sessions that are open in this folder


class BranchChanged(Struct, frozen=True):
    name: str


class LinkChanged(Struct, frozen=True):
    state: LinkState


class Reconnected(Struct, frozen=True):
    """A new worker has the session, and nothing that was posted to the one before.

    What the listener posts on hearing this takes effect before any call that has waited.
    """

    newest: int  # the number of the last entry that was saved, or 0


TargetEvent = (
    Warned
    | JobsChanged
    | ServersChanged
    | ChangesFound
    | SecretsFound
    | Saved
    | TakenOver
    | NeighboursChanged
    | BranchChanged
    | LinkChanged
    | Reconnected
    | HostAsked
    | HostSettled
)
