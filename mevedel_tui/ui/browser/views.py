"""All that decides how a preview looks, as one value that a thread can draw from."""

import re
from typing import Self

from msgspec import Struct

from .list_state import Shelf
from .preview_state import Reader


class View(Struct, frozen=True):
    target: str
    language: str
    rendered: bool
    cursor: int
    top: int | None
    wraps: bool  # a glance is tidier with each line on one row
    pointed: bool  # the cursor's line is shown as such
    selection: tuple[int, int] | None
    marked: tuple[int, int] | None
    marks: re.Pattern[str] | None
    width: int
    height: int

    @classmethod
    def of(cls, shelf: Shelf, reader: Reader, width: int, height: int) -> Self:
        language = "markdown" if reader.is_markdown else reader.target
        pointed = shelf.inside or reader.item.line is not None
        place = reader.cursor, reader.top, shelf.inside, pointed, reader.selection, reader.marked
        return cls(reader.target, language, reader.rendered, *place, shelf.marks, width, height)
