"""Finds runs of lines in a file, exactly if it can, and else with more and more tolerance. Pure."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from .errors import PatchError

MAX_COMPARISONS = 20_000_000  # of lines, for one hunk
_COMMON = 200  # a line that occurs more often says little about where a hunk belongs
_COMPARED_LINES = 20_000  # letter by letter, when no line of a hunk is in the file
_COMPARED_WIDTH = 200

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
    def __init__(self, lines: Sequence[str], key: _Key) -> None:
        self.keys = [key(line) for line in lines]
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, line in enumerate(self.keys):
            self.places[line].append(place)

    def starts(self, wanted: list[str]) -> list[int]:
        rarest = min(range(len(wanted)), key=lambda n: len(self.places[wanted[n]]))
        starts = [place - rarest for place in self.places[wanted[rarest]] if place >= rarest]
        if len(starts) * len(wanted) > MAX_COMPARISONS:
            raise PatchError("A hunk's lines are all very common. Include a distinctive one.")
        return [start for start in starts if self.keys[start : start + len(wanted)] == wanted]


class Search:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._indexes: dict[_Key, _Index] = {}

    def tiers(self, wanted: Sequence[str]) -> Iterator[list[int]]:
        """Where `wanted` starts, for each tolerance that finds it, the strictest first."""
        found = (self._index(key).starts([*map(key, wanted)]) for key in _TOLERANCES)
        return filter(None, found)

    def anchors(self, anchor: str) -> list[int]:
        """The lines that an `@@` line may mean: those that equal it, else those that hold it."""
        index, wanted = self._index(folded), folded(anchor)
        return index.places[wanted] or [n for n, line in enumerate(index.keys) if wanted in line]

    def block_end(self, start: int) -> int:
        """The end of the lines that are indented under the one at `start`."""
        depth = len(indentation(self.lines[start]))
        for place in range(start + 1, len(self.lines)):
            line = self.lines[place]
            if line.strip() and len(indentation(line)) <= depth:
                return place
        return len(self.lines)

    def nearest(self, wanted: Sequence[str]) -> int | None:
        """Where the lines that are most like `wanted` start."""
        index = self._index(folded)
        votes: Counter[int] = Counter()
        for offset, line in enumerate(map(folded, wanted)):
            for place in index.places[line][:_COMMON] if line else ():
                votes[place - offset] += len(line)
        start = votes.most_common(1)[0][0] if votes else self._resembling(wanted)
        return None if start is None else max(0, start)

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


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
