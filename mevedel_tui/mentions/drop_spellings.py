"""The many ways in which terminals spell dropped files. Pure: the disk picks among the readings."""

import os
import re
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

_PATH_START = r"""(?:\$?['"])?(?:/|file:/|[A-Za-z]:\\)"""
_STARTS_AS_PATH = re.compile(_PATH_START)
_GAP = re.compile(rf"(?<![ \t])([ \t]++|(?<=')(?='))(?={_PATH_START})")
_GNOME_HEADER = re.compile(r"\A(?:x-special/nautilus-clipboard\s+)?(?:copy|cut)[\r\n]+(?=file:)")
_QUOTED = re.compile(r"""\$?(['"])(.+)\1""")
_FILE_URI = re.compile(r"file:(?://([^/]*))?(/.*)")
_DRIVE = re.compile(r"([A-Za-z]):\\(.*)")
_C_ESCAPE = re.compile(rb"\\(x[0-9A-Fa-f]{2}|[0-3][0-7]{2}|.)")


def starts_as_path(text: str) -> bool:
    return bool(_STARTS_AS_PATH.match(text))


def pieces(text: str) -> Iterator[list[str]]:
    """Each line, cut wherever another path could begin: item, gap, item, gap, item."""
    for line in re.findall(r"[^\r\n]+", _GNOME_HEADER.sub("", text)):
        if bare := line.strip(" \t"):
            ends_in_escaped_space = bare.endswith("\\") and line.endswith(" ")
            yield _GAP.split(bare + (" " if ends_in_escaped_space else ""))


def readings(item: str) -> list[str]:
    """The absolute paths that one item could stand for, the most literal first."""
    paths = (_unwrapped(text) for text in _unquoted(item))
    return list(dict.fromkeys(path for path in paths if path[:1] == "/" and path.strip("/.")))


def _unquoted(item: str) -> Iterator[str]:
    yield item
    if quoted := _QUOTED.fullmatch(item):
        yield _c_unescaped(quoted[2]) if item[0] == "$" else quoted[2]
    yield re.sub(r"\\(.)", r"\1", quoted[2] if quoted else item)
    if "'" in item or '"' in item:
        yield from _shell_word(item)


def _shell_word(item: str) -> list[str]:
    try:
        words = shlex.split(item)
    except ValueError:
        return []
    return words if len(words) == 1 else []


def _c_unescaped(text: str) -> str:
    """The inside of `$'…'`."""

    def byte(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        if len(code) == 1:
            return {b"n": b"\n", b"t": b"\t", b"r": b"\r"}.get(code, code)
        return bytes([int(code[1:], 16) if code[:1] == b"x" else int(code, 8)])

    return os.fsdecode(_C_ESCAPE.sub(byte, text.encode(errors="replace")))


def _unwrapped(text: str) -> str:
    """The path in a `file:` URI of this machine, or where WSL mounts a Windows path."""
    if (uri := _FILE_URI.fullmatch(text)) and uri[1] in (
        None,
        "",
        "localhost",
        os.uname().nodename,
    ):
        return unquote(uri[2], errors="surrogateescape")
    if drive := _DRIVE.fullmatch(text):
        return f"/mnt/{drive[1].lower()}/" + drive[2].replace("\\", "/")
    return text
