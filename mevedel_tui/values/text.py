"""What outside text goes through before it is stored, sent or shown."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from operator import eq
from unicodedata import normalize
from urllib.parse import urlsplit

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


def abridged(text: str, length: int) -> str:
    """The start of a text as a title, with a mark where it is cut."""
    return one_line(text[: length - 1]) + "…" if len(text) > length else one_line(text)


def without_markup(markdown: str) -> str:
    """Without the marks of headings, bold and code, which only clutter a title."""
    return re.sub(r"(?m)^#+ |\B\*\*([^*\n]+)\*\*|`", r"\1", markdown)


def tool_label(name: str) -> str:
    """A tool's name for the screen. That of an MCP server's tool is spelt as in a rule."""
    return re.sub("^mcp__(.+?)__", r"\1:", name)


def inert(text: str) -> str:
    """Make text unable to open or close a reminder block."""
    return _REMINDER_TAG.sub("&lt;", text)


def reminder_block(text: str) -> str:
    return f"<system-reminder>\n{inert(text)}\n</system-reminder>"


def estimate_tokens(text: str) -> int:
    """For no model in particular, and so on the high side."""
    from .estimator import ANY_MODEL  # late, since `--version` imports this module

    return ANY_MODEL.count(text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_few(names: Sequence[str], most: int, noun: str = "") -> str:
    """`a, b, c and 2 more`, or with a `noun`, `a, b, c and 2 more files`."""
    listed, left = ", ".join(names[:most]), len(names) - most
    if left <= 0:
        return listed
    return f"{listed} and {counted(left, f'more {noun}') if noun else f'{left:,} more'}"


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


def composed(text: str) -> str:
    """Accents and Hangul as keyboards type them. macOS stores many names taken apart."""
    return normalize("NFC", text)


def holds_letters(query: str) -> Callable[[str], bool]:
    """A test of whether a name holds the query's letters in order."""
    wanted = composed(query).lower()

    def holds(name: str) -> bool:
        letters = iter(composed(name).lower())
        return all(letter in letters for letter in wanted)

    return holds


def fenced(text: str, language: str = "") -> str:
    """Outside text as a Markdown code block that it cannot close."""
    runs = re.findall("`{3,}", text) if "```" in text else []
    fence = "`" * (max(map(len, runs), default=2) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def aligned(
    old: Sequence[str],
    new: Sequence[str],
    too_costly: Callable[[Sequence[str], Sequence[str]], bool],
) -> Iterator[tuple[slice, slice]]:
    """Both sequences cut into pairs of stretches, each of which is unchanged or one change.

    difflib takes quadratic time, so it gets only what lies between the common start and end, and
    not even that if it is `too_costly`.
    """
    from difflib import SequenceMatcher

    head, tail = common_ends(old, new)
    old_middle, new_middle = slice(head, len(old) - tail), slice(head, len(new) - tail)
    yield slice(0, head), slice(0, head)
    if too_costly(old[old_middle], new[new_middle]):
        yield old_middle, new_middle
    else:
        matcher = SequenceMatcher(None, old[old_middle], new[new_middle])
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            yield slice(head + start, head + end), slice(head + new_start, head + new_end)
    yield slice(old_middle.stop, len(old)), slice(new_middle.stop, len(new))


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    head = _common_start(old, new)
    return head, _common_start(old[head:][::-1], new[head:][::-1])


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
