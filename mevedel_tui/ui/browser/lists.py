"""A list as rows. Only those in view are made."""

import re

from rich.segment import Segment
from rich.style import Style

from ...completion.matching import matched_letters
from ...mentions.grammar import visible_name
from ...values.text import counted, one_line
from ..text.chrome import spread
from ..text.lines import Line, cells, clip, fill, hang, plain, restyle, under, wrap
from ..text.palette import Palette
from .items import HOME, Item, ItemBatch
from .list_state import MAX_ENTRIES, ListState
from .notices import empty_list, problem_rows, waiting
from .pane import PaneContent, tail

MARGIN = 2  # rows kept in view beyond the cursor

_NOTE_CELLS = 8  # with less room than this, a note is left out
_FAMILY_NOTE_CELLS = 18  # these show all together, and whole
_NAME_COLUMN = 14
_THIN = Style(bold=False)


def list_sheet(
    listing: ListState, top: int, width: int, height: int, palette: Palette
) -> tuple[PaneContent, int]:
    """Draw a list, and say which entry is first in view: near `top`, with the cursor in view."""
    notes = _notes(listing, width, palette)[: height // 3]
    if not listing.items:
        return PaneContent(
            _title(listing), _without_items(listing, width, height, palette) + notes
        ), top
    room, count = height - len(notes), len(listing.items)
    margin = min(MARGIN, (room - 1) // 2)
    top = min(max(top, listing.cursor + margin + 1 - room), listing.cursor - margin)
    top = max(0, min(top, count - room))
    rows = [_row(listing, at, width, palette) for at in range(top, min(top + room, count))]
    rows += [[]] * (room - len(rows))
    extent = top / count, (top + room) / count
    return PaneContent(_title(listing), rows + notes, _status(listing), extent), top


def folder_sheet(
    item: Item, batch: ItemBatch, width: int, height: int, palette: Palette
) -> PaneContent:
    """A list as a preview."""
    title = place_title(item)
    if not batch.items:
        return PaneContent(title, empty_list(item, width, height, palette))
    rows = [_item_line(each, width - 2, palette) for each in batch.items[:height]]
    status = ("over " if batch.partial else "") + counted(len(batch.items), "entry", "entries")
    status += f" · {item.note}" if item.kind == "family" else ""
    extent = 0, height / len(batch.items)
    return PaneContent(title, hang(rows, [Segment(" ")]), status, extent=extent)


def place_title(place: Item) -> str:
    if place.kind in ("home", "workspace", "references"):
        return place.name
    lacks_slash = place.kind == "folder" and not place.target.endswith("/")
    return f"{place.target}/" if lacks_slash else place.target


def _item_line(item: Item, width: int, palette: Palette, query: str = "") -> Line:
    """One row of a list. `query` is a fuzzy one, whose letters are marked."""
    indent = [Segment("  ")] if item.nested else []
    room = width - cells(indent)
    is_path = "/" in item.name[:-1] and item.name.rstrip("/") == item.target
    name = tail(item.name, room) if is_path else visible_name(item.name[: 8 * room])
    line = [Segment(name, _look(item, palette))]
    if is_path and item.kind != "family":
        line = restyle(line, 0, name.rstrip("/").rfind("/") + 1, palette.muted + _THIN)
    for at in matched_letters(query, name) if query else ():
        line = restyle(line, at, at + 1, palette.heading)
    if item.is_changed:
        line = [*clip(line, room - 2), Segment(" ~", palette.warning)]
    return clip([*indent, *line, *_aside(item, cells(line), room, palette)], width)


def _row(listing: ListState, at: int, width: int, palette: Palette) -> Line:
    item, room = listing.items[at], width - 2
    if item.kind == "hit":
        line = _hit(item, listing.pattern, room, palette)
    elif listing.asked == "search":
        heading = _item_line(Item(item.kind, item.target, item.name), room - 6, palette)
        heading = under(heading, palette.strong)
        line = spread(heading, [Segment(item.note, palette.muted)], room)
    else:
        query = listing.query.rpartition("/")[2] if listing.asked == "go" else listing.query
        line = _item_line(item, room, palette, query.strip())
    if at != listing.cursor:
        return [Segment(" "), *line]
    bar = Segment("▌", palette.muted if listing.inside else palette.accent)
    return [
        bar,
        *fill(line, width - 1, palette.panel if listing.inside else palette.selection),
    ]


def _hit(item: Item, pattern: re.Pattern[str] | None, width: int, palette: Palette) -> Line:
    """The line of a search result. Its start gives way, so that the match is in view."""
    number = Segment(f"{item.line:>5} ", palette.muted)
    text, room = one_line(item.name), width - len(number.text)
    if pattern and (match := pattern.search(text)) and match.end() >= room:
        text = "…" + text[max(0, match.start() - room // 3) :]
    return [number, *with_matches(clip([Segment(text)], room), pattern, palette)]


def with_matches(line: Line, pattern: re.Pattern[str] | None, palette: Palette) -> Line:
    for match in pattern.finditer(plain(line)) if pattern else ():
        line = restyle(line, *match.span(), palette.match)
    return line


def _look(item: Item, palette: Palette) -> Style:
    if item.kind in ("family", "references"):
        return palette.mention
    return palette.strong if item.is_list else palette.text


def _aside(item: Item, used: int, width: int, palette: Palette) -> Line:
    """What follows a name: its note, or the rule that sets the workspace apart."""
    if item.kind == "workspace":
        return [Segment(" " + "─" * (width - used - 1), palette.faint)]
    gap = max(2, _NAME_COLUMN - used)
    note = one_line(item.note[: 8 * width])
    needed = _FAMILY_NOTE_CELLS if item.kind in ("family", "references") else _NOTE_CELLS
    if not note or width - used - gap < needed:
        return []
    return [Segment(" " * gap), Segment(note, palette.muted)]


def _title(listing: ListState) -> str:
    place = "" if listing.place is HOME else f" in {place_title(listing.place)}"
    titles = {"search": f"“{listing.query}”{place}", "filter": f"“{listing.query}”", "go": "Go to"}
    return titles[listing.asked] if listing.asked else place_title(listing.place)


def _status(listing: ListState) -> str:
    busy = "… " if listing.task.slow else ""
    if listing.asked == "search":
        files = sum(item.kind == "file" for item in listing.items)
        return f"{busy}{counted(len(listing.items) - files, 'line')} in {counted(files, 'file')}"
    more = "+" if listing.batch.partial else ""
    return f"{busy}{listing.cursor + 1:,} of {len(listing.items):,}{more}"


def _notes(listing: ListState, width: int, palette: Palette) -> list[Line]:
    note = listing.batch.note
    if listing.batch.partial and len(listing.items) >= MAX_ENTRIES:
        note = f"These are the first {MAX_ENTRIES:,}. Find the others by name."
    rows = wrap([Segment(one_line(note), palette.warning)], width - 2) if note else []
    return hang(rows, [Segment(" ")])


def _without_items(listing: ListState, width: int, height: int, palette: Palette) -> list[Line]:
    if listing.problem:
        return problem_rows(listing.problem, width, height, palette)
    if listing.task.running:
        word = "Searching…" if listing.asked else "Reading…"
        return waiting(word, width, height, palette) if listing.task.slow else []
    if listing.asked:
        return waiting("Nothing matches.", width, height, palette)
    return empty_list(listing.place, width, height, palette)
