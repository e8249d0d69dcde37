"""A private, read-only file for an editor to show what has no file of the user's behind it."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from ...resolver.core import Resolver
from ...resolver.errors import TooLargeError
from ...resolver.operations import Load, Loaded
from .items import base_name

MAX_COPY_BYTES = 16 * 1024 * 1024


@asynccontextmanager
async def read_only_copy(resolver: Resolver, target: str) -> AsyncIterator[Path]:
    """The file is gone after the block."""
    from tempfile import TemporaryDirectory

    loaded = await resolver.fetch(Load(target, max_bytes=MAX_COPY_BYTES))
    if loaded.cut and loaded.kind == "text":
        raise TooLargeError(f"{target} is over {MAX_COPY_BYTES >> 20} MiB. Read or search it here.")
    with TemporaryDirectory(prefix="mevedel-") as folder:
        path = Path(folder, re.sub(r"[^\w.-]+|^\.+$", "-", base_name(target))[-60:])
        await asyncio.to_thread(_write, path, loaded)
        yield path


def _write(path: Path, loaded: Loaded) -> None:
    text = loaded.text + loaded.cut * (loaded.kind == "listing")
    path.write_bytes(loaded.uploads[0].data if loaded.uploads else text.encode(errors="replace"))
    path.chmod(0o400)
