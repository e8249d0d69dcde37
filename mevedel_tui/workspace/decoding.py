"""The one place where a user's file becomes text."""

import io
import logging
from pathlib import Path

from msgspec import Struct

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class Decoded(Struct, frozen=True):
    text: str  # without a byte order mark, and with its line endings as they are
    encoding: str


def decode(data: bytes) -> Decoded:
    from bs4.dammit import UnicodeDammit

    result = UnicodeDammit(data, user_encodings=["utf-8"])
    return Decoded(result.unicode_markup or "", result.original_encoding or "utf-8")


def as_text(data: bytes) -> str:
    """Text whose lines all end in `\\n`."""
    return io.StringIO(decode(data).text, newline=None).read()


def read_text(path: Path) -> str:
    return as_text(path.read_bytes())
