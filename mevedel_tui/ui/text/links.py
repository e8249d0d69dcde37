"""Addresses and `path:line` in text. A link rides in its style, so it survives wrapping."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from rich.segment import Segment
from rich.style import Style

from ...values.address_families import SCHEMES
from .lines import Line
from .palette import Palette

_ADDRESS = rf"(?:{'|'.join(SCHEMES)})://(?:[^\s<>\"'`()\[\]，。]*[^\s<>\"'`()\[\]，。.,;:!?*])?"
_PATH = r"(?:[\w.~/+-]{0,255}\.(?!(?:com|org|net|io)\b)[A-Za-z]\w{0,9}|[\w./-]{0,255}[a-z]file)"
_PLACE = rf"(?<![:@])(?P<path>{_PATH})(?::|#L)(?P<line>\d{{1,9}})"
_LINK = rf"(?<![\w./~+-])(?:(?P<address>{_ADDRESS})|{_PLACE})"


class Link(Struct, frozen=True):
    target: str
    line: int | None = None


def parse_link(target: str) -> Link | None:
    """What the destination of a Markdown link opens. The terminal itself opens web addresses."""
    scheme, is_address, _ = target.partition("://")
    if (is_address and scheme not in SCHEMES) or not target or target.startswith(("#", "mailto:")):
        return None
    found = re.fullmatch(r"(.+?)(?::|#L)(\d{1,9})(?:[-:]L?\d+)?", target)
    return Link(found[1], int(found[2])) if found else Link(target)


@lru_cache(512)
def link_style(link: Link) -> Style:
    """Makes text open the link, and leaves its look alone."""
    return Style.from_meta({"link": (link.target, link.line)})


def link_of(style: Style | None) -> Link | None:
    return Link(*style.meta["link"]) if style and "link" in style.meta else None


def links_in(lines: Iterable[Line]) -> list[Link]:
    found = (link_of(segment.style) for line in lines for segment in line)
    return list(dict.fromkeys(filter(None, found)))


def linked(text: str, style: Style, palette: Palette) -> Line:
    """Printable text, with its links marked."""
    line: Line = []
    start = 0
    for found in re.finditer(_LINK, text) if re.search(r"://|(?::|#L)\d", text) else ():
        link = parse_link(found[0]) if found["address"] else Link(found["path"], int(found["line"]))
        assert link
        line.append(Segment(text[start : found.start()], style))
        line.append(Segment(found[0], style + palette.link + link_style(link)))
        start = found.end()
    return [*line, Segment(text[start:], style)]
