"""The few lines that a collapsed row shows of a diff. They go to what changed, not to context."""

from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from ...values.approvals import Hunk
from ...values.unified_diff import parse_unified
from ..text.markdown_blocks import split_blocks
from .parts import Detail, DiffPart, RowPart

PREVIEW_DIFF_LINES = 14
_READ_SIZE = 16_000  # characters
_LONGEST_LINE = 240  # characters


def first_changes(diff: str, title: str) -> Iterator[RowPart]:
    """A file's name heads its changes, unless the row's title has just said it."""
    hunks = list(parse_unified(diff[:_READ_SIZE]))
    if len(diff) <= _READ_SIZE and len(hunks) == 1 and _is_new_plan(*hunks[0]):
        yield from split_blocks("".join(f"{line[1:]}\n" for line in hunks[0][1].lines))
        return
    changes = [(name, change) for name, hunk in hunks for change in _changes_in(hunk)]
    whole = sum(len(change.lines) for _, change in changes) <= PREVIEW_DIFF_LINES
    room, named, left_out = PREVIEW_DIFF_LINES, title, len(diff) > _READ_SIZE
    for at, (name, change) in enumerate(changes):
        if not whole and room < 2:
            left_out = True
            break
        is_new_file = name != named
        if is_new_file:
            yield Detail(named := name, "clip", continues=True)
            room -= 1
        shown = change if whole else _fitted(change, room)
        if at and not is_new_file and all(line[0] == "-" for line in shown.lines[:2]):
            yield Detail("⋮", "clip", continues=True)  # no line number is near to show the jump
            room -= 1
        lines = tuple(map(cut_short, shown.lines))
        yield DiffPart(name, replace(shown, lines=lines), continues=True)
        room -= len(shown.lines)
        left_out |= lines != shown.lines
        left_out |= len(shown.lines) < sum(line[0] in "+-" for line in change.lines)
    if left_out:
        yield Detail("… expand for the whole diff", "clip", continues=True)


def cut_short(line: str) -> str:
    """A line as a collapsed row shows it, so that a minified file does not fill the screen."""
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _is_new_plan(name: str, hunk: Hunk) -> bool:
    """A plan is written to be read, so it shows whole, as Markdown."""
    return name.startswith("work://plans/") and not hunk.old_start


def _changes_in(hunk: Hunk) -> Iterator[Hunk]:
    """Each run of changed lines, after the one line before it unless that is blank."""
    old, new, before = hunk.old_start, hunk.new_start, list[str]()
    for changed, run in groupby(hunk.lines, lambda line: line[0] in "+-"):
        lines = list(run)
        if changed:
            yield Hunk(old - len(before), new - len(before), (*before, *lines))
        before = lines[-1:] if lines[-1].strip() else []
        old += sum(line[0] != "+" for line in lines)
        new += sum(line[0] != "-" for line in lines)


def _fitted(change: Hunk, room: int) -> Hunk:
    """With no context. What it removes takes only half the room, if what it adds needs the rest."""
    context = int(change.lines[0][0] not in "+-")
    removed, added = ([line for line in change.lines if line[0] == sign] for sign in "-+")
    removed = removed[: max(room // 2, room - len(added))]
    lines = (*removed, *added[: room - len(removed)])
    return Hunk(change.old_start + context, change.new_start + context, lines)
