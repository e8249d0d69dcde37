"""The working set at a glance, for the panel beside the transcript.

The transcript already tells what happened in which order, so this is grouped by kind, and spends
its rows on what the user has marked, what has gone stale, and what costs the most.
"""

from collections.abc import Sequence

from rich.segment import Segment

from ...values.text import compact_number, counted
from ...values.working_set import ContextItem, ContextKind, WorkingSet
from ..text.chrome import ruled
from ..text.lines import Line, clip
from ..text.palette import Palette
from .drawing import brief_row, kind_key, window_bars

OverviewRow = tuple[Line, ContextItem | None]  # with the item that a click on it opens

_LISTED: frozenset[ContextKind] = frozenset({"memory", "instructions", "attachments"})
_SMALL_RESULT = 100  # tokens; about what the receipt of an edit takes


def overview(held: WorkingSet, width: int, height: int, palette: Palette) -> list[OverviewRow]:
    """The window's bars, then each kind with its total and its most notable items."""
    groups = held.by_kind()
    notable = sorted(filter(_is_notable, held.items), key=_rank)
    listed_kinds = {item.kind for item in notable}
    rows: list[OverviewRow] = [(line, None) for line in (*window_bars(held, width, palette), [])]
    room = height - len(rows) - len(groups) - 2 * len(listed_kinds)  # a blank and a remainder each
    shown = {item.key for item in notable[: max(room, 0)]}
    largest = max((item.tokens for item in notable), default=0)
    for kind in sorted(groups, key=lambda kind: kind in listed_kinds):
        items = groups[kind]
        listed = [item for item in items if item.key in shown]
        rows += [([], None)] * bool(listed)
        rows.append((_heading(kind, items, width, palette), items[-1]))
        rows += [(brief_row(item, largest, width, palette), item) for item in listed]
        if listed and (rest := [item for item in items if item.key not in shown]):
            rows.append((clip([Segment(f"  {_remainder(rest)}", palette.muted)], width), None))
    return rows[:height]


def _is_notable(item: ContextItem) -> bool:
    if item.state in ("pinned", "dropped", "folded"):
        return item.state != "folded"
    if item.kind == "results":
        return bool(item.file) or item.tokens >= _SMALL_RESULT
    return item.kind in _LISTED


def _rank(item: ContextItem) -> tuple[bool, bool, bool, int]:
    """Pinned and stale items first, then what no tool brought, then the largest."""
    return item.state == "dropped", item.state == "fresh", item.kind == "results", -item.tokens


def _heading(kind: ContextKind, items: Sequence[ContextItem], width: int, palette: Palette) -> Line:
    total = Segment(compact_number(sum(item.sent for item in items)))
    return ruled(
        [kind_key(kind, palette), Segment(f" {kind}", palette.strong)], [total], width, palette
    )


def _remainder(items: Sequence[ContextItem]) -> str:
    folded = sum(item.state == "folded" for item in items)
    others = len(items) - folded
    parts = [counted(others, "other")] * bool(others) + [f"{folded:,} folded"] * bool(folded)
    return f"and {', '.join(parts)}"
