"""The spelling of addresses. Every lenient spelling of an address parses to one equal value.

Text that looks like an address and is not a valid one is refused: it never becomes a path.
"""

import re
from typing import Self
from urllib.parse import quote, unquote

from msgspec import Struct

from ..values.address_families import SCHEMES
from ..values.text import well_formed
from .errors import InvalidSyntaxError

MAX_TARGET_CHARS = 16_384

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")


class Address(Struct, frozen=True):
    scheme: str
    parts: tuple[str, ...] = ()  # decoded
    pointer: str | None = None  # decoded; only `agent://` has one

    def __str__(self) -> str:
        parts = [_encode(part) for part in self.parts]
        if self.scheme == "skill" and parts:
            parts[0] = "@".join(parts[0].rsplit("%40", 1))
        fragment = "" if self.pointer is None else f"#{_encode(self.pointer, safe='/')}"
        return f"{self.scheme}://{'/'.join(parts)}{fragment}"

    def joined(self, *parts: str) -> Self:
        return type(self)(self.scheme, (*self.parts, *parts))


def spell(scheme: str, *parts: str) -> str:
    """The canonical address of these decoded parts."""
    return str(Address(scheme, parts))


def is_address(target: str) -> bool:
    """Whether it is spelt as one, valid or not."""
    return _SCHEME.match(target) is not None


def parse(target: str) -> Address | None:
    """The address that `target` spells, or None if it is a path."""
    if len(target) > MAX_TARGET_CHARS:
        raise _invalid(f"{target[:60]}…", f"it is over {MAX_TARGET_CHARS:,} characters long")
    if not (match := _SCHEME.match(target)):
        return None
    scheme, body = match[1].lower(), target[match.end() :]
    if scheme in ("http", "https"):
        raise _invalid(target, "it is a web page. WebFetch or a mention with @ reads one")
    if scheme not in SCHEMES:
        known = ", ".join(map(spell, SCHEMES))
        raise _invalid(target, f"its scheme is unknown. Use a file path or one of {known}")
    body, mark, fragment = body.partition("#") if scheme == "agent" else (body, "", "")
    pointer = _pointer(fragment, target) if mark else None
    return Address(scheme, _parts(scheme, body, target), pointer)


def _parts(scheme: str, body: str, target: str) -> tuple[str, ...]:
    spelt = body.removesuffix("/").split("/") if body else []
    parts = tuple(_decode(part, target) for part in spelt)
    if scheme == "mcp" and len(parts) > 2:
        meant = spell(scheme, parts[0], body.partition("/")[2])
        raise _invalid(target, f"the URI must be one encoded part. Write {meant}")
    for part in parts:
        if not part:
            raise _invalid(target, "it has an empty part. Remove the extra slash")
        if part in (".", ".."):
            raise _invalid(target, "`.` and `..` are not allowed. Name it from the root down")
        if scheme != "mcp" and ("/" in part or "\\" in part):
            raise _invalid(target, "a name holds a separator. Put a plain `/` between names")
    return parts


def _pointer(fragment: str, target: str) -> str:
    pointer = _decode(fragment, target)
    if pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
        raise _invalid(target, "a JSON pointer is written #/key/0, with ~0 for ~ and ~1 for /")
    return pointer


def _decode(text: str, target: str) -> str:
    if _BAD_ESCAPE.search(text):
        raise _invalid(target, "`%` needs two hex digits. Write a literal one as %25")
    try:
        decoded = unquote(text, errors="strict")
    except UnicodeDecodeError as error:
        raise _invalid(target, "its escapes are not UTF-8") from error
    if "\0" in decoded or decoded != well_formed(decoded):
        raise _invalid(target, "it holds NUL or a broken character")
    return decoded


def _encode(text: str, safe: str = "") -> str:
    return quote(text, safe=safe, errors="surrogatepass")


def _invalid(target: str, cause: str) -> InvalidSyntaxError:
    return InvalidSyntaxError(f"Invalid address {target}: {cause}.")
