"""Changes as hunks with their context, and as a unified diff. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from ...values.approvals import FileDiff, Hunk
from .differences import differences
from .text_file import Splice, TextFile

CONTEXT = 3
NO_LINES = Hunk(1, 1, ())

SpliceGroup = Sequence[Splice]  # the changes of one hunk


def compare(old: Sequence[str], new: Sequence[str]) -> list[SpliceGroup]:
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
        result[index] = Hunk(start + 1, start + growth + 1, (*_signed(lines, group, start, done),))
        growth += sum(len(splice.lines) - (splice.end - splice.start) for splice in group)
    return tuple(result[index] for index in range(len(groups)))


def _signed(lines: Sequence[str], group: SpliceGroup, start: int, end: int) -> Iterator[str]:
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
