"""Changes as hunks with their context, and as a unified diff. Pure.

Comparing takes about linear time. difflib takes quadratic time, so it gets only the stretches
between lines that occur once on each side. A stretch that is still too long counts as replaced
whole, which is coarse but true.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest

from msgspec.structs import replace

from ...values.approvals import FileDiff, Hunk
from ...values.text import aligned, common_ends
from .text_file import Splice, TextFile

CONTEXT = 3
NO_LINES = Hunk(1, 1, ())

SpliceGroup = Sequence[Splice]  # the changes of one hunk
MAX_STRETCH = 1000  # lines


def compare(old: Sequence[str], new: Sequence[str]) -> list[SpliceGroup]:
    """The splices that turn one list of lines into the other, grouped into hunks."""
    groups: list[list[Splice]] = []
    for splice in differences(old, new):
        if groups and splice.start - groups[-1][-1].end <= 2 * CONTEXT:
            groups[-1].append(splice)
        else:
            groups.append([splice])
    return [*groups]


def hunks(lines: Sequence[str], groups: Sequence[SpliceGroup]) -> tuple[Hunk, ...]:
    """A hunk for each group, in their order. Neighbours share out the lines between them."""
    order = sorted(range(len(groups)), key=lambda n: (groups[n][0].start, groups[n][-1].end))
    result: dict[int, Hunk] = {}
    done = growth = 0
    for index, following in zip_longest(order, order[1:]):
        group = groups[index]
        start, end = max(done, group[0].start - CONTEXT), group[-1].end
        limit = len(lines) if following is None else (end + groups[following][0].start + 1) // 2
        done = min(end + CONTEXT, limit)
        result[index] = Hunk(start + 1, start + growth + 1, (*signed(lines, group, start, done),))
        growth += sum(len(splice.lines) - (splice.end - splice.start) for splice in group)
    return tuple(result[index] for index in range(len(groups)))


def with_new_lines(hunk: Hunk, new: Sequence[str]) -> Hunk:
    """The hunk that makes these lines of the same old ones."""
    old = hunk.old
    return replace(hunk, lines=(*signed(old, [*differences(old, new)], 0, len(old)),))


def splices_of(hunk: Hunk) -> tuple[Splice, ...]:
    """The changes of a hunk, at their places in its file."""
    above, found = hunk.old_start - 1, differences(hunk.old, hunk.new)
    return tuple(Splice(above + each.start, above + each.end, each.lines) for each in found)


def signed(lines: Sequence[str], group: SpliceGroup, start: int, end: int) -> Iterator[str]:
    """The lines from `start` to `end` as a hunk has them, each after a space, `-` or `+`."""
    for splice in group:
        yield from (f" {line}" for line in lines[start : splice.start])
        yield from (f"-{line}" for line in lines[splice.start : splice.end])
        yield from (f"+{line}" for line in splice.lines)
        start = splice.end
    yield from (f" {line}" for line in lines[start:end])


def file_diff(name: str, before: bytes | None, after: bytes | None) -> FileDiff:
    """The diff between two contents. A binary file has no lines to show."""
    old, new = (text.lines if (text := TextFile.parse(x or b"")) else [] for x in (before, after))
    found = hunks(old, compare(old, new)) or (NO_LINES,)
    if before is None:
        return FileDiff("add", name, found)
    return FileDiff("delete" if after is None else "update", name, found)


def tally(hunks: Iterable[Hunk]) -> tuple[int, int]:
    """The lines added and the lines removed."""
    signs = [line[0] for hunk in hunks for line in hunk.lines]
    return signs.count("+"), signs.count("-")


def unified(diffs: Iterable[FileDiff]) -> str:
    return "".join(f"{line}\n" for diff in diffs for line in _unified(diff))


def _unified(diff: FileDiff) -> Iterator[str]:
    yield "--- /dev/null" if diff.action == "add" else f"--- a/{diff.path}"
    yield "+++ /dev/null" if diff.action == "delete" else f"+++ b/{diff.destination or diff.path}"
    for hunk in sorted((hunk for hunk in diff.hunks if hunk.lines), key=lambda h: h.old_start):
        added, removed = tally([hunk])
        old, new = len(hunk.lines) - added, len(hunk.lines) - removed
        # An empty range is named by the line before it.
        yield f"@@ -{hunk.old_start - (not old)},{old} +{hunk.new_start - (not new)},{new} @@"
        yield from hunk.lines


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[Splice]:
    """The splices that turn one list of lines into the other."""
    head, tail = common_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    landmarks = [(-1, -1), *_landmarks(old, new), (len(old), len(new))]
    for (old_start, new_start), (old_end, new_end) in pairwise(landmarks):
        before, after = old[old_start + 1 : old_end], new[new_start + 1 : new_end]
        if before != after:
            yield from _stretch(before, after, head + old_start + 1)


def _landmarks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The most lines that occur once on each side and in the same order, by patience sorting."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: n for n, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    partners = {places[line]: n for n, line in enumerate(new) if line in places}
    tops: list[int] = []
    previous: dict[int, int] = {}
    for place in partners:
        pile = bisect_left(tops, place)
        previous[place] = tops[pile - 1] if pile else -1
        tops[pile : pile + 1] = [place]
    chain = []
    place = tops[-1] if tops else -1
    while place >= 0:
        chain.append((place, partners[place]))
        place = previous[place]
    return chain[::-1]


def _stretch(old: Sequence[str], new: Sequence[str], start: int) -> Iterator[Splice]:
    if set(old).isdisjoint(new):  # as most are, so that difflib has nothing to find
        yield Splice(start, start + len(old), tuple(new))
        return
    for was, now in aligned(old, new, lambda old, new: max(len(old), len(new)) > MAX_STRETCH):
        if old[was] != new[now]:
            yield Splice(start + was.start, start + was.stop, tuple(new[now]))
