"""The working set as lines: a picture of the window, its legend, and a row for each item."""

import re
from collections.abc import Sequence
from functools import partial
from math import ceil

from rich.segment import Segment
from rich.style import Style

from ...values.text import compact_number, one_line
from ...values.working_set import ContextItem, ContextKind, WorkingSet
from ..text.chrome import GAP, flowed, padded
from ..text.highlighting import highlight, load
from ..text.lines import Line, cells, clip, fold, hang, under
from ..text.palette import Palette
from ..text.scroll import Piece, cut_text, text_pieces

_NUMBERED = re.compile(r"(?m)^(\d+)\t")
_FULL = 0.7  # of the window, where a compaction is near
_SOURCE_FROM = 64  # columns, from which a row has room for its source
_WEIGHT_FROM = 84  # and for a bar of its size
_SOURCE_WIDTH = 14
_WEIGHT_WIDTH = 8
_EIGHTHS = " ▏▎▍▌▋▊▉█"
_SHADES = "█▓▒"  # which tell neighbours apart where there is no colour


def window_picture(held: WorkingSet, width: int, palette: Palette) -> list[Line]:
    """How full the window is, then what fills it in the order of the request, and a legend."""
    shares = held.shares()
    total = sum(shares.values())
    spare = max(width - len(shares), 0)  # each kind gets one cell, however small it is
    bar: Line = []
    legend: list[Line] = []
    before = 0
    for at, (kind, tokens) in enumerate(shares.items()):
        size = 1 + spare * (before + tokens) // total - spare * before // total
        before += tokens
        block, ink = _SHADES[at % 3 if palette.name == "plain" else 0], _ink(kind, palette)
        bar.append(Segment(block * size, ink))
        key = [Segment(block if palette.name == "plain" else "■", ink), Segment(f" {kind} ")]
        legend.append([*key, Segment(compact_number(tokens), palette.muted)])
    return [_gauge(held, width, palette), clip(bar, width), *flowed(legend, width)]


def _gauge(held: WorkingSet, width: int, palette: Palette) -> Line:
    if not held.window:
        return []
    note = f" {compact_number(max(held.window - held.tokens, 0))} free"
    room, share = max(width - len(note), 0), min(held.tokens / held.window, 1)
    used = Segment("━" * ceil(room * share), palette.warning if share > _FULL else palette.accent)
    free = Segment("─" * (room - len(used.text)), palette.faint)
    return clip([used, free, Segment(note, palette.muted)], width)


def content_pieces(text: str, language: str, palette: Palette) -> list[Piece]:
    """An item's text. A file's numbered lines are highlighted, for which `language` is loaded."""
    if not (language and (first := _NUMBERED.search(text))):
        return text_pieces(text, "", palette)
    load(language)
    code = (each for _, each in cut_text(text[first.start() :]) if each)
    heading = text_pieces(text[: first.start()], "", palette)
    return [*heading, *(partial(_code_lines, each, language, palette) for each in code)]


def _code_lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    rows = [_NUMBERED.split(row, 1)[-2:] for row in text.removesuffix("\n").split("\n")]
    lines = highlight("\n".join(row[-1] for row in rows), language, palette)
    numbers = (Segment(f"{row[0] if row[1:] else '':>4}  ", palette.muted) for row in rows)
    hung = (hang(fold(line, width - 6), [n]) for n, line in zip(numbers, lines, strict=False))
    return [clip(row, width) for each in hung for row in each]


def item_rows(
    items: Sequence[ContextItem], selected: int | None, largest: int, width: int, palette: Palette
) -> list[Line]:
    """`largest` is the size that fills a row's bar."""
    return [_row(item, at == selected, largest, width, palette) for at, item in enumerate(items)]


def state_segment(item: ContextItem, palette: Palette) -> Segment:
    inks = {"stale": palette.warning, "pinned": palette.heading, "dropped": palette.error}
    ink = palette.warning if item.outdated else inks.get(item.state, palette.muted)
    return Segment(item.condition, ink)


def _row(item: ContextItem, selected: bool, largest: int, width: int, palette: Palette) -> Line:
    gone = item.state in ("dropped", "folded")
    ink = palette.faint if gone else _ink(item.kind, palette)
    right = [Segment(f"{compact_number(item.tokens):>7} ", palette.muted if gone else None)]
    if width >= _WEIGHT_FROM:
        right.append(Segment(_weight(item.tokens / max(largest, 1)), ink))
    if width >= _SOURCE_FROM:
        source = [Segment(one_line(item.source), palette.muted)]
        right = [Segment(" " * GAP), *padded(source, _SOURCE_WIDTH), *right]
    right += [Segment(" "), Segment(item.state.ljust(7), state_segment(item, palette).style)]
    struck = palette.muted + Style(strike=item.state == "dropped") if gone else None
    label = [Segment("❯ " if selected else "  ", palette.heading), Segment("■ ", ink)]
    label.append(Segment(one_line(item.label), struck))
    row = clip([*padded(label, max(width - cells(right), 0)), *right], width)
    return under(row, palette.selection) if selected else row


def _weight(share: float) -> str:
    whole, part = divmod(max(1, round(min(share, 1) * _WEIGHT_WIDTH * 8)), 8)
    return ("█" * whole + _EIGHTHS[part].strip()).ljust(_WEIGHT_WIDTH)


def _ink(kind: ContextKind, palette: Palette) -> Style:
    colours = palette.colours
    inks = {
        "system": colours.foreground,
        "skills": colours.error,
        "memory": colours.success,
        "instructions": colours.warning,
        "messages": colours.accent,
        "attachments": colours.secondary,
        "results": colours.function,
    }
    return Style(color=inks.get(kind, colours.muted))
