"""The one formatter and the one pager. Whatever they cut, they say how to reach."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from ..values.text import counted, printable
from .errors import InvalidSyntaxError, PastEndError

T = TypeVar("T")

PAGE_LINES = 2000
MAX_ENTRIES = 10_000

_BYTE = re.compile("[\udc80-\udcff]")  # how Python holds a byte of a name that is not UTF-8


def name(shown: str) -> str:
    """A name on one line, which `names.on_disk` reads back. It may hold bytes that are not text."""
    spelt = _BYTE.sub(lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", shown)
    return printable(spelt).replace("\n", "␊")


def numbered(lines: Iterable[str], first: int) -> str:
    """Joined a page at a time, since millions of short strings take many times their text."""
    rows = (f"{number}\t{line}" for number, line in enumerate(lines, first))
    return "\n".join(iter(lambda: "\n".join(islice(rows, PAGE_LINES)), ""))


def read_call(shown: str, **options: int) -> str:
    spelt = "".join(f", {option}={value}" for option, value in options.items())
    return f"Read(file_path={json.dumps(name(shown), ensure_ascii=False)}{spelt})"


def cut_line(shown: str, number: int, reached: int) -> str:
    call = read_call(shown, offset=number, char_offset=reached, limit=1)
    return f" … [line cut; continue with {call}]"


def past_end(shown: str, asked: int, total: int, limit: int | None = None) -> PastEndError:
    """Only a read by pages, which has a `limit`, is told how to get the last one."""
    text = f"Line {asked} is past the end of {shown}, which has {counted(total, 'line')}."
    if limit:
        call = read_call(shown, offset=max(1, total - limit + 1), limit=limit)
        text += f" For the last page, call {call}."
    return PastEndError(text, total)


def with_notes(body: str, *notes: str) -> str:
    footer = "\n".join(f"[{note}]" for note in notes if note)
    return "\n\n".join(part for part in (body, footer) if part)


def take(entries: Iterable[T], limit: int, offset: int = 0) -> tuple[list[T], bool]:
    """One page of entries, and whether more follow. The rest are never produced."""
    page = list(islice(entries, offset, offset + limit + 1))
    return page[:limit], len(page) > limit


def require_range(option: str, value: int | None, least: int, most: int = 2**40) -> None:
    if value is not None and not least <= value <= most:
        bound = f"at least {least}" if value < least else f"at most {most}"
        raise InvalidSyntaxError(f"Invalid {option} {value}: it must be {bound}.")
