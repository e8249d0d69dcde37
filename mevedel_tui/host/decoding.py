"""The one place where a user's file becomes text.

No guesser is right on little evidence, so text that rests on a guess says so, in `doubt`.
"""

import codecs
import io
import json
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

from msgspec import Struct

from .file_status import is_there
from .late_package import defer_package

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
MAX_EDITORCONFIG_BYTES = 1024 * 1024


class Decoded(Struct, frozen=True):
    text: str  # without a byte order mark, and with its line endings as they are
    encoding: str
    guessed: bool = False
    damaged: bool = False  # some bytes are not valid in the encoding that it states

    @property
    def doubt(self) -> str:
        """Why the text may not be what its author wrote, for the user and the model."""
        if self.guessed:
            return f"not UTF-8, and the encoding is a guess: {self.encoding}"
        return f"� stands for bytes that are not valid {self.encoding}" if self.damaged else ""

    @property
    def plain(self) -> str:
        """The text, with lines that all end in `\\n`."""
        return io.StringIO(self.text, newline=None).read()


def decode(data: bytes, charset: str = "") -> Decoded:
    """Decode by the byte order mark, or else by `charset`. With neither, the library guesses."""
    body, marked = _library().EncodingDetector.strip_byte_order_mark(data)
    if stated := marked or charset:
        text = body.decode(stated, "replace")
        return Decoded(text, stated, damaged="�" in text and text != body.decode(stated, "ignore"))
    result = _library().UnicodeDammit(data, user_encodings=["utf-8"])
    encoding, text = result.original_encoding or "utf-8", result.unicode_markup or ""
    sure = encoding in ("utf-8", result.detector.declared_encoding)
    doubtful = not sure or result.contains_replacement_characters
    return Decoded(text, encoding, guessed=bool(text) and doubtful)


def as_text(data: bytes) -> str:
    return decode(data).plain


def read_decoded(path: Path) -> Decoded:
    data = path.read_bytes()
    return decode(data, "" if data.isascii() else charset_of(path))


def read_text(path: Path) -> str:
    return read_decoded(path).plain


def read_settings_text(path: Path) -> str:
    """TOML and JSON are Unicode by definition, so start-up need not load the guesser for them.

    Raises UnicodeDecodeError.
    """
    data = path.read_bytes()
    return Decoded(data.decode(encoding := json.detect_encoding(data)), encoding).plain


def charset_of(path: Path) -> str:
    """The encoding that `.editorconfig` gives a file, if it is one that extends ASCII."""
    if not (files := list(filter(is_there, (f"{each}/.editorconfig" for each in path.parents)))):
        return ""
    import editorconfig

    try:
        if any(map(_is_unfit, map(Path, files))):
            return ""
        charset = editorconfig.get_properties(str(path)).get("charset", "").removesuffix("-bom")
        return codecs.lookup(charset).name if "a\\\n".encode(charset) == b"a\\\n" else ""
    except (editorconfig.EditorConfigError, LookupError, OSError, ValueError, re.error):
        return ""


@cache
def _library() -> ModuleType:
    """The library's decoder, with `_guess` as its guesser, for which it takes no options."""
    import logging

    defer_package("bs4")  # or its HTML parsers would load too
    defer_package("chardet")  # which text in UTF-8 never needs
    dammit = import_module("bs4.dammit")
    logging.getLogger(dammit.__name__).addHandler(logging.NullHandler())
    vars(dammit)["chardet_module"] = SimpleNamespace(detect=_guess)
    return dammit


def _guess(data: bytes) -> object:
    """Guess among today's encodings. By default a lone `©` would be read as DOS Arabic."""
    import chardet

    return chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)


def _is_unfit(path: Path) -> bool:
    """Whether it is a device or a huge file, which the library would read without end."""
    return not (path.is_file() and path.stat().st_size < MAX_EDITORCONFIG_BYTES)
