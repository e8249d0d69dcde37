"""Finds runs of lines in a file, exactly if it can, and else with more and more tolerance. Pure."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from .errors import PatchError

MAX_COMPARISONS = 10_000_000  # of lines, for all the hunks of one file
_BLOCK_COST = 5  # measuring a line's indentation takes about as long as so many comparisons
_COMMON = 200  # a line that occurs more often says little about where a hunk belongs
_COMPARED_LINES = 20_000  # letter by letter, when no line of a hunk is in the file
_COMPARED_WIDTH = 200
_SECTION_LINES = 1024

_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\u200b\ufeff", "")
)


def folded(line: str) -> str:
    """Without the differences of spacing and typography that a model does not notice."""
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line).translate(_PLAIN)
    return " ".join(line.split())


_Key = Callable[[str], str]
_TOLERANCES: tuple[_Key, ...] = (str, str.rstrip, str.strip, folded)


class _Index:
    """A file's lines, counted by section. A list of places for each line would take more memory."""

    def __init__(self, lines: Sequence[str], key: _Key) -> None:
        self.keys = list(lines if key is str else map(key, lines))
        self._totals = Counter(self.keys)
        self._sections = {
            start: Counter(self.keys[start : start + _SECTION_LINES])
            for start in range(0, len(lines), _SECTION_LINES)
        }

    def count(self, line: str) -> int:
        return self._totals[line]

    def places(self, line: str) -> Iterator[int]:
        for start, counts in self._sections.items() if line in self._totals else ():
            place = start - 1
            for _ in range(counts.get(line, 0)):
                yield (place := self.keys.index(line, place + 1))

    def rarest(self, lines: Sequence[str]) -> int:
        """The index of the line that occurs least. It stops at the first that occurs once."""
        counts = []
        for line in lines:
            counts.append(self.count(line))
            if counts[-1] <= 1:
                break
        return counts.index(min(counts))


class LineSearch:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._indexes: dict[_Key, _Index] = {}
        self._comparisons = 0

    def tiers(self, wanted: Sequence[str]) -> Iterator[list[int]]:
        """Where `wanted` starts, for each tolerance that finds it, the strictest first."""
        found = (self._starts(self._index(key), [*map(key, wanted)]) for key in _TOLERANCES)
        return filter(None, found)

    def across_blanks(self, wanted: Sequence[str]) -> list[int]:
        """Where `wanted` starts if the file's blank lines are passed over."""
        numbers, filled = self._filled
        return [numbers[start] for start in next(filled.tiers(wanted), [])]

    def anchors(self, anchor: str) -> list[int]:
        """The lines that an `@@` line may mean: those that equal it, else those that hold it."""
        index, wanted = self._index(folded), folded(anchor)
        equal = list(index.places(wanted))
        self._spend(0 if equal else len(self.lines))
        return equal or [n for n, line in enumerate(index.keys) if wanted in line]

    def holding(self, part: str) -> int | None:
        """The first line of which this is only a part, unless some line is all of it."""
        index, wanted = self._index(folded), folded(part)
        if not wanted or index.count(wanted):
            return None
        return next((n for n, line in enumerate(index.keys) if wanted in line), None)

    def block_end(self, start: int) -> int:
        """The end of the lines that are indented under the one at `start`."""
        depth = len(indentation(self.lines[start]))
        end = start + 1
        while end < len(self.lines) and _deeper(self.lines[end], depth):
            end += 1
        self._spend(_BLOCK_COST * (end - start))
        return end

    def nearest(self, wanted: Sequence[str]) -> int | None:
        """Where the lines that are most like `wanted` start."""
        index = self._index(folded)
        votes: Counter[int] = Counter()
        for offset, line in enumerate(map(folded, wanted)):
            for place in islice(index.places(line), _COMMON) if line else ():
                votes[place - offset] += len(line)
        start = votes.most_common(1)[0][0] if votes else self._resembling(wanted)
        return None if start is None else max(0, start)

    @cached_property
    def _filled(self) -> tuple[list[int], "LineSearch"]:
        numbers = [n for n, line in enumerate(self.lines) if line.strip()]
        return numbers, LineSearch([self.lines[n] for n in numbers])

    def _starts(self, index: _Index, wanted: list[str]) -> list[int]:
        rarest = index.rarest(wanted)
        self._spend(index.count(wanted[rarest]) * len(wanted))
        starts = (place - rarest for place in index.places(wanted[rarest]) if place >= rarest)
        return [start for start in starts if index.keys[start : start + len(wanted)] == wanted]

    def _spend(self, comparisons: int) -> None:
        self._comparisons += comparisons
        if self._comparisons > MAX_COMPARISONS:
            raise PatchError("Placing these hunks takes too long. Send fewer, with rarer lines.")

    def _resembling(self, wanted: Sequence[str]) -> int | None:
        from difflib import get_close_matches

        longest = max(wanted, key=len)
        lines = [line[:_COMPARED_WIDTH] for line in self._index(folded).keys[:_COMPARED_LINES]]
        words = set(folded(longest).split())
        likely = sorted(lines, key=lambda line: -len(words.intersection(line.split())))[:_COMMON]
        close = get_close_matches(folded(longest)[:_COMPARED_WIDTH], likely, n=1, cutoff=0.4)
        return lines.index(close[0]) - wanted.index(longest) if close else None

    def _index(self, key: _Key) -> _Index:
        if key not in self._indexes:
            self._indexes[key] = _Index(self.lines, key)
        return self._indexes[key]


def _deeper(line: str, depth: int) -> bool:
    return not line.strip() or len(indentation(line)) > depth


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
