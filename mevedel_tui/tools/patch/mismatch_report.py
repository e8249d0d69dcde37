"""Tells the model why a hunk has no place, with enough of the file to retry without a Read."""

from collections.abc import Sequence

from .errors import PatchError
from .line_search import LineSearch, folded
from .syntax import Chunk

_QUOTED_LINES = 30
_QUOTED_WIDTH = 300
_MARGIN = 3
_LISTED_PLACES = 8


def listed_lines(starts: Sequence[int]) -> str:
    places = ", ".join(str(start + 1) for start in starts[:_LISTED_PLACES])
    return f"{places}, …" if len(starts) > _LISTED_PLACES else places


def ambiguity(label: str, starts: Sequence[int]) -> PatchError:
    return PatchError(
        f"{label} is ambiguous: it fits at lines {listed_lines(starts)}. "
        "Add context lines, or name the enclosing definition after `@@`."
    )


def miss(label: str, chunk: Chunk, search: LineSearch) -> PatchError:
    old = chunk.old
    if not old:
        anchor = _clipped(chunk.anchors[-1])
        return PatchError(f"{label} adds after `{anchor}`, which is not there. Add context lines.")
    if elsewhere := next(search.tiers(old), None):
        place = "at the end of the file" if chunk.at_end else "after its `@@` line"
        return PatchError(
            f"{label} fits at line {elsewhere[0] + 1}, which is not {place}. "
            "Correct the marker or the lines."
        )
    if len(old) == 1 and (holder := search.holding(old[0])) is not None:
        return PatchError(
            f"{label} is only a part of line {holder + 1}. Give whole lines, without their "
            f"numbers:\n{holder + 1}\t{_clipped(search.lines[holder])}"
        )
    start = search.nearest(old)
    if start is None:
        return PatchError(f"{label} does not match, and no line is like it. Read the file again.")
    return PatchError(f"{label} does not match. {_difference(old, search.lines, start)}")


def _difference(old: Sequence[str], lines: Sequence[str], start: int) -> str:
    found = [*map(folded, lines[start : start + len(old)]), None]
    offset = next((n for n, line in enumerate(old) if folded(line) != found[n]), 0)
    first = max(0, start - _MARGIN, start + offset - _QUOTED_LINES // 2)
    end = min(len(lines), start + len(old) + _MARGIN, first + _QUOTED_LINES)
    quoted = "\n".join(f"{n + 1}\t{_clipped(lines[n])}" for n in range(first, end))
    is_part = bool(part := folded(old[offset])) and part in (found[offset] or "")
    return (
        f"It expects `{_clipped(old[offset])}` at line {start + offset + 1}"
        f"{', and that is not the whole line' * is_part}. "
        f"Retry with the nearest current lines, without their numbers:\n{quoted}"
    )


def _clipped(line: str) -> str:
    return line if len(line) <= _QUOTED_WIDTH else f"{line[:_QUOTED_WIDTH]}… (cut)"
