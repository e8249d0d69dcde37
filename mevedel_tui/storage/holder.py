"""Who holds a session, as a note beside its log.

The lock on the log decides who may write. The note names that client to the others, and is how
one of them asks for the session: it puts its own name there, which the holder sees in a second.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

_NAME = "holder"


class Holder(Struct, frozen=True):
    machine: str = ""  # the client's, for people to read
    client: str = ""  # tells it from every other
    link: int = 0  # counts its reconnections, since each has a worker of its own


def new_holder() -> Holder:
    return Holder(os.uname().nodename, os.urandom(8).hex())


def read_holder(folder: Path) -> Holder | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((folder / _NAME).read_bytes(), type=Holder)
    return None


def write_holder(folder: Path, holder: Holder) -> None:
    """Name a session's holder. Errors are ignored, or a full disk would lock the user out."""
    with suppress(OSError):
        (folder / _NAME).touch(0o600)
        (folder / _NAME).write_bytes(msgspec.json.encode(holder))
