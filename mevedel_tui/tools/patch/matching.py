"""Gives each hunk its one place in a file. Pure.

A hunk is placed by its lines, its anchors and its order among the others. If that leaves a choice
the patch is refused: a guess would change the wrong code and report success. When a hunk is
indented otherwise than the file, its new lines follow the file.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from .errors import PatchError, all_or_every_error
from .line_search import LineSearch, indentation
from .mismatch_report import ambiguity, miss
from .syntax import Chunk
from .text_file import Splice

_TAB_WIDTHS = (4, 2, 8)
_EXPLAINED_MISSES = 10  # in one file. The rest are only named


class HunkMatch(Struct, frozen=True):
    splices: tuple[Splice, ...]
    loose: bool = False  # the file's lines differ from the hunk's in spacing or typography
    final_newline: bool | None = None
    bare: bool = False  # it only adds lines, and no line of the file told it where

    @property
    def start(self) -> int:
        return self.splices[0].start

    @property
    def end(self) -> int:
        return self.splices[-1].end


class _Candidates(Struct, frozen=True):
    chunk: Chunk
    starts: list[int]
    lead: int  # the lines of context before its first change
    reach: int  # from its start to the end of its last change


def locate(
    chunks: Sequence[Chunk], lines: Sequence[str], name: str, label: str = ""
) -> list[HunkMatch]:
    """Place each chunk. `label` names a lone chunk in errors, if it was not written as a hunk."""
    search = LineSearch(lines)
    options = [_candidates(chunk, search) for chunk in chunks]
    ordered = iter(_in_order([each for each in options if each.starts]))
    misses = count(1)

    def placed(number: int, each: _Candidates) -> HunkMatch:
        called = label or f"Hunk {number} of {name}"
        if not each.starts and next(misses) > _EXPLAINED_MISSES:
            raise PatchError(f"{called} does not match.")
        if not each.starts:
            raise miss(called, each.chunk, search)
        if len(starts := next(ordered)) > 1:
            raise ambiguity(called, starts)
        return _match(each.chunk, starts[0], lines)

    matches = all_or_every_error(partial(placed, *each) for each in enumerate(options, 1))
    for first, second in pairwise(sorted(matches, key=lambda match: (match.start, match.end))):
        if second.start < first.end:
            raise PatchError(f"Two hunks of {name} overlap at line {second.start + 1}. Join them.")
    return matches


def _candidates(chunk: Chunk, search: LineSearch) -> _Candidates:
    starts = _starts(chunk, search)
    if not starts and chunk.lines[-1].isspace():
        # A blank last line of context often stands for the file's final newline.
        last = max(n for n, line in enumerate(chunk.lines) if not line.isspace())
        shorter = replace(chunk, lines=chunk.lines[: last + 1])
        chunk, starts = shorter, _starts(shorter, search)
    if not starts and (spaced := _with_blank_lines(chunk, search)):
        chunk, starts = spaced, _starts(spaced, search)
    changed = [n for n, line in enumerate(chunk.lines) if line[0] != " "]
    trail = len(chunk.lines) - changed[-1] - 1
    return _Candidates(chunk, starts, changed[0], len(chunk.old) - trail)


def _with_blank_lines(chunk: Chunk, search: LineSearch) -> Chunk | None:
    """The hunk with the blank lines that its context has left out, if it then has one place."""
    wanted = [line for line in chunk.old if line.strip()]
    if len(wanted) < 2 or len(starts := search.across_blanks(wanted)) != 1:
        return None
    file, at, begun = search.lines, starts[0], False
    lines: list[str] = []
    for line in chunk.lines:
        has_text = line[0] != "+" and not line[1:].isspace() and len(line) > 1
        while begun and has_text and at < len(file) and not file[at].strip():
            if lines[-1][0] == "+" or lines[-1][0] == line[0] == "-":
                return None  # it is not plain which side of the change they are on
            lines.append(f" {file[at]}")
            at += 1
        begun |= has_text
        at += begun and line[0] != "+"
        lines.append(line)
    return replace(chunk, lines=tuple(lines))


def _starts(chunk: Chunk, search: LineSearch) -> list[int]:
    old, anchors = chunk.old, _anchors(chunk, search)
    if not old:
        return _insertion_points(chunk, anchors, len(search.lines))
    for starts in search.tiers(old):
        if chunk.at_end:
            starts = [start for start in starts[-1:] if _ends_file(start + len(old), search.lines)]
        if anchors:
            starts = _under(anchors, starts, len(old), search)
        if starts:
            return [chunk.hint] if chunk.hint is not None and chunk.hint in starts else starts
    return []


def _ends_file(end: int, lines: Sequence[str]) -> bool:
    return not any(line.strip() for line in lines[end:])


def _insertion_points(chunk: Chunk, anchors: list[int], length: int) -> list[int]:
    if chunk.at_end:
        return [length]
    if chunk.hint is not None:
        return [min(chunk.hint, length)]
    return [anchor + 1 for anchor in anchors] if chunk.anchors else [length]


def _anchors(chunk: Chunk, search: LineSearch) -> list[int]:
    """The lines that the innermost anchor may mean. One that is not there is only a comment."""
    places: list[int] = []
    for found in filter(None, map(search.anchors, chunk.anchors)):
        places = (_under(places, found, 0, search) or places) if places else found
    return places


def _under(anchors: list[int], starts: list[int], length: int, search: LineSearch) -> list[int]:
    """The runs that reach into an anchor's indented block, or else the first after each anchor."""
    inside: set[int] = set()
    following: set[int] = set()
    for anchor in anchors:
        first = bisect_left(starts, anchor - length + 1)
        inside.update(starts[first : bisect_left(starts, search.block_end(anchor))])
        following.update(starts[first : first + 1])
    return sorted(inside or following)


def _in_order(options: list[_Candidates]) -> list[list[int]]:
    """Each hunk's starts that let it follow the one before. All its starts, if no order fits."""
    remaining = []
    floor = 0
    for each in options:
        starts = each.starts[bisect_left(each.starts, floor - each.lead) :]
        if not starts:
            return [each.starts for each in options]
        remaining.append(starts)
        floor = starts[0] + each.reach
    for n in reversed(range(len(options) - 1)):
        ceiling = remaining[n + 1][-1] + options[n + 1].lead
        remaining[n] = remaining[n][: bisect_left(remaining[n], ceiling - options[n].reach + 1)]
    return remaining


def _match(chunk: Chunk, start: int, lines: Sequence[str]) -> HunkMatch:
    """A hunk's splices at `start`. Context is never written, so the file keeps its spelling."""
    old = chunk.old
    found = list(lines[start : start + len(old)])
    reindent = _reindenter(chunk, found)
    splices = []
    for is_context, group in groupby(chunk.lines, key=lambda line: line[0] == " "):
        run = list(group)
        added = tuple(reindent(line[1:]) for line in run if line[0] == "+")
        end = start + len(run) - len(added)
        if not is_context:
            splices.append(Splice(start, end, added))
        start = end
    final_newline = chunk.final_newline if start == len(lines) else None
    return HunkMatch(tuple(splices), found != old, final_newline, not (old or chunk.anchors))


def _reindenter(chunk: Chunk, found: Sequence[str]) -> Callable[[str], str]:
    """The one rule that turns the hunk's indentation into that of the `found` lines, if any."""
    pairs = _evidence(chunk, found)
    for rule in _indent_rules(pairs):
        if all(rule(written) == actual for written, actual in pairs):
            return lambda line: rule(indentation(line)) + line.lstrip() if line.strip() else line
    return str


def _evidence(chunk: Chunk, found: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of indentation, as written and as found. Context that lost its sign is left out."""
    old = (line for line in chunk.lines if line[0] != "+")
    return [
        (indentation(line[1:]), indentation(actual))
        for line, actual in zip(old, found, strict=True)
        if actual.strip() and not (line[0] == " " and indentation(line) == indentation(actual))
    ]


def _indent_rules(pairs: list[tuple[str, str]]) -> Iterator[Callable[[str], str]]:
    for written, actual in [pair for pair in pairs if pair[0] != pair[1]][:1]:
        yield from (partial(_tabbed, width) for width in _TAB_WIDTHS)
        yield from (partial(str.expandtabs, tabsize=width) for width in _TAB_WIDTHS)
        if actual.endswith(written):
            yield partial(_shifted, "", actual.removesuffix(written))
        if written.endswith(actual):
            yield partial(_shifted, written.removesuffix(actual), "")


def _tabbed(width: int, indent: str) -> str:
    return indent.replace(" " * width, "\t")


def _shifted(surplus: str, lacking: str, indent: str) -> str:
    return lacking + indent.removeprefix(surplus)
