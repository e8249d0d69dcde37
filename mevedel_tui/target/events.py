"""What a target says unasked. Each event carries all that it tells of."""

from msgspec import Struct

from ..mcp.records import ServerStatus


class Warned(Struct, frozen=True):
    text: str
    once: bool = False  # a standing fault, which is not worth repeating


class JobsChanged(Struct, frozen=True):
    running: int


class ServersChanged(Struct, frozen=True):
    servers: tuple[ServerStatus, ...]


TargetEvent = Warned | JobsChanged | ServersChanged
