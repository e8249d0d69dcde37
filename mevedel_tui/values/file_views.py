"""Which lines of which version of a file the model holds. A stored format: see docs/formats.md.

An entry records the view that it adds, and a context joins those of the entries that it still has.
So a line stops counting as seen when the entry that showed it is dropped, folded or compacted.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

LineRange = tuple[int, int]  # the first and the last line, from 1


class FileView(Struct, frozen=True, omit_defaults=True):
    path: str  # absolute, with symlinks followed
    digest: str = ""  # the SHA-256 of the file's bytes; empty if it is gone
    total: int | None = None  # its lines, if it is text and they were counted
    lines: tuple[LineRange, ...] = ()  # in order, and no two touch
    copy: str = ""  # the blob with its text, masked, which a later version is compared with
    base: str = ""  # the version before, if the entry tells how that became this one
    kept: tuple[tuple[int, int, int], ...] = ()  # unchanged runs: line then, line now, length

    @property
    def whole(self) -> bool:
        return self.total is not None and self.covers(1, self.total)

    def covers(self, first: int, last: int) -> bool:
        return first > last or any(start <= first and last <= end for start, end in self.lines)

    def after(self, held: "FileView | None") -> "FileView":
        """What the model holds once this joins `held`.

        A glimpse of a newer version leaves the old view in place, so that the change is reported.
        """
        if held and held.digest == self.digest:
            carried: Iterable[LineRange] = held.lines
        elif held and held.digest == self.base:
            carried = self._moved(held.lines)
        elif held and not self.whole:
            return held
        else:
            carried = ()
        return replace(self, lines=joined_ranges([*carried, *self.lines]), base="", kept=())

    def _moved(self, ranges: Iterable[LineRange]) -> Iterator[LineRange]:
        for first, last in ranges:
            for then, now, length in self.kept:
                start, end = max(first, then), min(last, then + length - 1)
                yield start + now - then, end + now - then


def joined_ranges(ranges: Iterable[LineRange]) -> tuple[LineRange, ...]:
    """Sorted, without the empty ones, and with those that touch made one."""
    joined: list[LineRange] = []
    for first, last in sorted(each for each in ranges if each[0] <= each[1]):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return tuple(joined)


def spelt_ranges(ranges: Iterable[LineRange]) -> str:
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
