"""The working set as lines: a picture of the window, its legend, and a row for each item."""

import re
from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import get_args

from rich.segment import Segment
from rich.style import Style

from ...values.text import compact_number, one_line
from ...values.working_set import ContextItem, ContextKind, WorkingSet
from ..text.chrome import GAP, flowed, padded
from ..text.highlighting import highlight, load
from ..text.lines import Line, cells, clip, clip_start, fold, hang, under
from ..text.palette import Palette
from ..text.scroll import Piece, cut_text, text_pieces

_NUMBERED = re.compile(r"(?m)^(\d+)\t")
_PATH_LABEL = re.compile(r"(\w+ |)([^\s@]*/\S*)")  # alone, or after a tool's name
_FULL = 0.7  # of the window, where a compaction is near
_SOURCE_FROM = 64  # columns, from which a row has room for its source
_WEIGHT_FROM = 76  # and for a bar of its size
_SOURCE_WIDTH = 14
_WEIGHT_WIDTH = 8
_SHADES = "█▓▒"  # which tell neighbours apart where there is no colour


def window_picture(held: WorkingSet, width: int, palette: Palette) -> list[Line]:
    """The window's bars, and their legend."""
    legend = [
        [kind_key(kind, palette), Segment(f" {kind} "), Segment(compact_number(n), palette.muted)]
        for kind, n in held.shares().items()
    ]
    return [*window_bars(held, width, palette), *flowed(legend, width)]


def window_bars(held: WorkingSet, width: int, palette: Palette) -> list[Line]:
    """How full the window is, then what fills it in the order of the request."""
    shares = held.shares()
    total = sum(shares.values())
    spare = max(width - len(shares), 0)  # each kind gets one cell, however small it is
    bar: Line = []
    before = 0
    for kind, tokens in shares.items():
        size = 1 + spare * (before + tokens) // total - spare * before // total
        before += tokens
        bar.append(Segment(_block(kind, palette) * size, _ink(kind, palette)))
    return [_gauge(held, width, palette), clip(bar, width)]


def kind_key(kind: ContextKind, palette: Palette) -> Segment:
    """What stands for a kind in a legend."""
    return Segment(_block(kind, palette) if palette.name == "plain" else "■", _ink(kind, palette))


def _block(kind: ContextKind, palette: Palette) -> str:
    return _SHADES[get_args(ContextKind).index(kind) % 3 if palette.name == "plain" else 0]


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


def brief_row(item: ContextItem, largest: int, width: int, palette: Palette) -> Line:
    """A row with no source, and with a state only where that is news."""
    right = [Segment(" "), state_segment(item, palette)] if item.state != "fresh" else []
    right += [Segment(" "), _weight(item, largest, palette), _size(item, palette)]
    return clip([Segment("  "), *_label(item, width - 2 - cells(right), palette), *right], width)


def _row(item: ContextItem, selected: bool, largest: int, width: int, palette: Palette) -> Line:
    right = [_size(item, palette), Segment(" ")]
    if width >= _WEIGHT_FROM:
        right.append(_weight(item, largest, palette))
    if width >= _SOURCE_FROM:
        source = [Segment(one_line(item.source), palette.muted)]
        right = [Segment(" " * GAP), *padded(source, _SOURCE_WIDTH), Segment(" "), *right]
    right += [Segment(" "), Segment(item.state.ljust(7), state_segment(item, palette).style)]
    left = [Segment("❯ " if selected else "  ", palette.heading)]
    left.append(Segment("■ ", _item_ink(item, palette)))
    row = clip([*left, *_label(item, width - cells([*left, *right]), palette), *right], width)
    return under(row, palette.selection) if selected else row


def _label(item: ContextItem, width: int, palette: Palette) -> Line:
    """Exactly so wide. A path loses its start, since its end tells it from its neighbours."""
    ink = palette.muted + Style(strike=item.state == "dropped") if _is_gone(item) else None
    line = [Segment(one_line(item.label), ink)]
    if item.kind != "messages" and (found := _PATH_LABEL.fullmatch(line[0].text)):
        tool, path = Segment(found[1], ink), Segment(found[2], ink)
        line = [tool, *clip_start([path], max(width - tool.cell_length, 1))]
    return padded(line, max(width, 0))


def _size(item: ContextItem, palette: Palette) -> Segment:
    return Segment(f"{compact_number(item.tokens):>6}", palette.muted if _is_gone(item) else None)


def _is_gone(item: ContextItem) -> bool:
    return item.state in ("dropped", "folded")


def _item_ink(item: ContextItem, palette: Palette) -> Style:
    return palette.faint if _is_gone(item) else _ink(item.kind, palette)


def _weight(item: ContextItem, largest: int, palette: Palette) -> Segment:
    """A thin bar, so that those of neighbouring rows do not run together."""
    halves = round(min(item.tokens / max(largest, 1), 1) * _WEIGHT_WIDTH * 2)
    bar = "━" * (halves // 2) + "╸" * (halves % 2)
    return Segment(bar.ljust(_WEIGHT_WIDTH), _item_ink(item, palette))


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
    return Style(color=inks[kind]) if kind in inks else palette.muted
