"""What outside text goes through before it is stored, sent or shown."""

import re
from collections.abc import Collection

from .invisible import marked

_SURROGATES = re.compile("[\ud800-\udfff]")
_REMINDER_TAG = re.compile(r"<(?=\s*/?\s*system-reminder)", re.IGNORECASE)
_CONTROLS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"},
    0x7F: 0x2421,
    **dict.fromkeys(range(0x80, 0xA0), 0xFFFD),
    **dict.fromkeys((0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)), 0xFFFD),
}


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no encoder accepts."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """Make control and direction characters visible, one for one. Tabs and newlines stay."""
    return text if text.isprintable() else well_formed(text).translate(_CONTROLS)


def visible(text: str) -> str:
    """Printable, and with invisible characters marked too. For the screen, never for data."""
    return marked(printable(text))


def one_line(text: str) -> str:
    """Printable text for a title, a row or a status line."""
    return visible(" ".join(text.split()))


def inert(text: str) -> str:
    """Make text unable to open or close a reminder block."""
    return _REMINDER_TAG.sub("&lt;", text)


def reminder_block(text: str) -> str:
    return f"<system-reminder>\n{inert(text)}\n</system-reminder>"


def estimate_tokens(text: str) -> int:
    """About four bytes a token, which also holds for scripts with multi-byte characters."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return (size + 3) // 4


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def compact_number(count: int) -> str:
    """`950`, `1.2k`, `128k`, `1M`."""
    for unit, size in (("M", 999_500), ("k", 1_000)):
        if count >= size:
            scaled = count / round(size, -3)
            return f"{round(scaled, 1 if scaled < 10 else 0):g}{unit}"
    return str(count)


def nearest(name: str, known: Collection[str], cutoff: float = 0) -> str:
    """The known name most like a misspelt one, or nothing if none is alike enough."""
    if name in known:
        return name
    from difflib import get_close_matches

    return next(iter(get_close_matches(name[:100], known, 1, cutoff)), "")
