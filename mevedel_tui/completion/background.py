"""Runs the index's helper programs so that they yield to the user's keys, and reads them."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..values.text import well_formed

_NICENESS = 5


@contextmanager
def started(
    command: Sequence[str], folder: Path, environ: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """The process ends with the block."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=folder, env=environ, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet
    ) as process:
        with suppress(OSError):  # it may be over already, or be nicer than this
            os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
        try:
            yield process
        finally:
            process.kill()


def utf8_names(listing: bytes) -> list[str]:
    """The names between NULs. One that is not UTF-8 can be neither shown nor bound."""
    names = os.fsdecode(listing).removesuffix("\0").split("\0") if listing else []
    return names if listing.isascii() else [name for name in names if well_formed(name) == name]
