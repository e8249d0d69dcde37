"""A session's kept tool output. An artifact appears whole or not at all, and never changes.

Everything here blocks.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..host.store import StoreError, make_private, replacing

COMPRESS_OVER_BYTES = 64 * 1024

_STORED_NAME = re.compile(r"([^.].*\.log)(\.gz)?")


class Spool:
    """Output that is still arriving. It has no address until it is published."""

    def __init__(self, folder: Path, handle: str) -> None:
        self.path = folder / f".{handle}.spool"
        self.handle = handle
        with _keeping():
            make_private(folder)
            self.path.touch(0o600)

    def write(self, data: bytes) -> None:
        with _keeping(), self.path.open("ab") as file:
            file.write(data.replace(b"\0", "␀".encode()))  # or it could not be read as text

    def publish(self) -> str:
        with _keeping():
            if self.path.stat().st_size > COMPRESS_OVER_BYTES:
                self._publish_compressed()
            else:
                self.path.replace(self.path.with_name(self.handle))
        return f"artifact://{self.handle}"

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _publish_compressed(self) -> None:
        import gzip

        with replacing(self.path.with_name(f"{self.handle}.gz")) as staged:
            staged.touch(0o600)
            with self.path.open("rb") as plain, gzip.open(staged, "wb", compresslevel=1) as packed:
                shutil.copyfileobj(plain, packed)
        self.discard()


class Artifacts:
    def __init__(self, folder: Path) -> None:
        """`folder` is the session's `artifacts` folder, which need not exist."""
        self._folder = folder

    def save(self, name_hint: str, text: str) -> str:
        spool = self.spool(name_hint)
        try:
            spool.write(text.encode(errors="replace"))
            return spool.publish()
        finally:
            spool.discard()

    def spool(self, name_hint: str) -> Spool:
        return Spool(self._folder, f"{unique_name(name_hint)}.log")

    def published(self) -> dict[str, Path]:
        """The file behind each handle, sorted by handle. A `.gz` one is compressed."""
        try:
            with os.scandir(self._folder) as entries:
                names = [each.name for each in entries if each.is_file(follow_symlinks=False)]
        except FileNotFoundError:
            return {}
        matches = filter(None, map(_STORED_NAME.fullmatch, sorted(names)))
        return {match[1]: self._folder / match[0] for match in matches}


def unique_name(hint: str) -> str:
    """A file name that recalls `hint` and needs no escape in an address."""
    words = "-".join(re.findall("[a-z0-9]+", hint[:40].lower()))
    return f"{words}-{os.urandom(4).hex()}".lstrip("-")


@contextmanager
def _keeping() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"The output could not be kept: {error.strerror}.") from error
