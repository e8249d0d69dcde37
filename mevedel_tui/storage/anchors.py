"""A range of lines that follows its text through edits, and is lost rather than guessed.

Text alone cannot identify a range, since files repeat themselves. So an anchor also keeps the
lines around it, and knows which were *landmarks*: lines that the file held exactly once. A
landmark that is still there once is a *pin*, which ties an old position to a new one. Repeated or
edited text is accepted only where pins vouch for it. Indentation and blank lines are ignored.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple, Self

from msgspec import Struct

from ..values.digests import text_digest
from ..values.errors import MevedelError
from ..values.text import counted

MAX_ANCHOR_LINES = 10_000

_CONTEXT_LANDMARKS = 6  # kept on each side...
_CONTEXT_LINES = 300  # ...if they are this near
_GROWTH = 200  # lines inserted at one place, beyond which a range counts as torn apart
_LIKENESS = 0.5  # for a line, or a range, to be an edit of another
_COMPARED_PAIRS = 400  # of changed lines; these two bound the work on a rewritten file
_COMPARED_CHARACTERS = 400
# The ends of a file are landmarks too. No stripped line begins with a space.
_TOP, _BOTTOM = " top", " bottom"


class RangeError(MevedelError):
    pass


class _Pin(NamedTuple):
    old: int
    new: int


class Anchor(Struct, frozen=True):
    first: int  # as saved, 1-based and inclusive
    last: int
    digest: str  # of the file down to `last`
    window: tuple[str, ...]  # the range's lines, and those around it
    start: int  # the range is `window[start:stop]`
    stop: int
    landmarks: tuple[int, ...]  # indexes into `window`
    unique: bool  # the file held the range's text only once

    @classmethod
    def capture(cls, text: str, first: int, last: int) -> Self:
        """Anchor these lines. A range that runs past the end stops there."""
        _check(first, last, line_count(text))
        last = min(last, line_count(text))
        numbers, lines = _significant(text)
        inside = [index for index, number in enumerate(numbers) if first <= number <= last]
        if not 0 < len(inside) <= MAX_ANCHOR_LINES:
            raise RangeError(f"Choose a range with 1 to {MAX_ANCHOR_LINES:,} lines of text in it.")
        start, stop, counts = inside[0], inside[-1] + 1, Counter(lines)
        above = _context(lines[:start][::-1], counts)[::-1]
        window = (*above, *lines[start:stop], *_context(lines[stop:], counts))
        return cls(
            first,
            last,
            _digest(text, last),
            window,
            start=len(above),
            stop=len(above) + len(inside),
            landmarks=tuple(index for index, line in enumerate(window) if counts[line] == 1),
            unique=len(_occurrences(lines[start:stop], lines, most=2)) == 1,
        )

    def locate(self, text: str) -> tuple[int, int] | None:
        """Where the range is in `text`, 1-based and inclusive, or None if it is gone."""
        if _digest(text, self.last) == self.digest:
            return self.first, self.last
        numbers, lines = _significant(text)
        found = _Search(self, lines).find()
        return (numbers[found[0]], numbers[found[-1]]) if found else None


def line_count(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def _check(first: int, last: int, total: int) -> None:
    if not 1 <= first <= last:
        raise RangeError(f"Lines {first}-{last} are not a range. Count from 1, first to last.")
    if first > total:
        raise RangeError(f"The file has {counted(total, 'line')}. Choose a range inside it.")


def _digest(text: str, last: int) -> str:
    return text_digest("\n".join(text.split("\n", last)[:last]))


def _significant(text: str) -> tuple[list[int], list[str]]:
    """The numbers and the stripped text of the lines that are not blank."""
    lines = [_TOP, *map(str.strip, text.split("\n")), _BOTTOM]
    return [number for number, line in enumerate(lines) if line], [line for line in lines if line]


def _context(outwards: list[str], counts: Counter[str]) -> list[str]:
    near = outwards[:_CONTEXT_LINES]
    ends = [index + 1 for index, line in enumerate(near) if counts[line] == 1]
    return near[: max(ends[:_CONTEXT_LANDMARKS], default=0)]


def _occurrences(part: Sequence[str], lines: Sequence[str], most: int | None = None) -> list[int]:
    """Where `part` starts in `lines`. A string search stays linear on repetitive files."""
    needle, haystack = ("\n" + "\n".join(each) + "\n" for each in (part, lines))

    def starts() -> Iterator[int]:
        index = previous = 0
        offset = haystack.find(needle)
        while offset >= 0:
            index += haystack.count("\n", previous, offset)
            yield index
            previous, offset = offset, haystack.find(needle, offset + 1)

    return list(islice(starts(), most))


class _Search:
    """Looks for an anchor's range in the new lines, by the surest evidence first."""

    def __init__(self, anchor: Anchor, new: list[str]) -> None:
        self.anchor, self.old, self.new = anchor, list(anchor.window), new
        self.body = range(anchor.start, anchor.stop)
        self.text = self.old[anchor.start : anchor.stop]
        wanted = {self.old[index]: index for index in anchor.landmarks}
        seen = [_Pin(wanted[line], index) for index, line in enumerate(new) if line in wanted]
        counts = Counter(pin.old for pin in seen)
        self.pins = [pin for pin in seen if counts[pin.old] == 1]  # in their new order
        self.above = max((pin for pin in self.pins if pin.old < anchor.start), default=None)
        self.below = min((pin for pin in self.pins if pin.old >= anchor.stop), default=None)

    def find(self) -> range | None:
        return self._only_copy() or self._under_heading() or self._by_own_pins() or self._fenced()

    def _only_copy(self) -> range | None:
        starts = _occurrences(self.text, self.new, most=2)
        return self._intact(starts[0]) if self.anchor.unique and len(starts) == 1 else None

    def _under_heading(self) -> range | None:
        """The range, if nothing has changed from the pin above down to its end."""
        if not (pin := self.above):
            return None
        run = self.old[pin.old : self.body.stop]
        unchanged = self.new[pin.new : pin.new + len(run)] == run
        return self._intact(pin.new + self.body.start - pin.old) if unchanged else None

    def _by_own_pins(self) -> range | None:
        """The range as edited, and perhaps moved, if landmarks inside it have survived."""
        cluster = max(self._clusters(), key=len, default=None)
        if not cluster:
            return None
        low, high, reach = cluster[0].new, cluster[-1].new, len(self.text) + _GROWTH
        floor = max([low - reach, -1, *(pin.new for pin in self.pins if pin.new < low)])
        ceiling = min([high + reach, *(pin.new for pin in self.pins if pin.new > high)])
        old = range(
            self.above.old + 1 if self.above else 0,
            self.below.old if self.below else len(self.old),
        )
        return self._edited(old, range(floor + 1, min(ceiling, len(self.new))))

    def _clusters(self) -> list[list[_Pin]]:
        """The pins inside the range, split wherever outside text has come between them."""
        clusters: list[list[_Pin]] = []
        previous = None
        for pin in self.pins:
            if pin.old in self.body:
                if not previous or pin.new - previous.new > abs(pin.old - previous.old) + _GROWTH:
                    clusters.append([])
                clusters[-1].append(pin)
            previous = pin if pin.old in self.body else None
        return clusters

    def _fenced(self) -> range | None:
        """The range between the pins on its two sides, if those are still neighbours."""
        above, below = self.above, self.below
        if not above or not below or self.pins.index(below) != self.pins.index(above) + 1:
            return None
        old, new = range(above.old + 1, below.old), range(above.new + 1, below.new)
        were = _occurrences(self.text, self.old[old.start : old.stop])
        are = _occurrences(self.text, self.new[new.start : new.stop], most=len(were) + 1)
        if len(were) == len(are):
            return self._intact(new.start + are[were.index(self.body.start - old.start)])
        sole = len(were) == 1 and not are  # otherwise a twin came or went, and which is unknown
        return self._edited(old, new) if sole and len(new) <= 2 * len(old) + _GROWTH else None

    def _intact(self, start: int) -> range:
        return range(start, start + len(self.text))

    def _edited(self, old: range, new: range) -> range | None:
        pairs = _align(self.old[old.start : old.stop], self.new[new.start : new.stop])
        kept = [(old[was], new[now], like) for was, now, like in pairs if old[was] in self.body]
        weight = sum(len(self.old[was]) * like for was, _, like in kept)
        if weight < _LIKENESS * sum(map(len, self.text)) and not self._same_ends(kept):
            return None
        return range(min(now for _, now, _ in kept), max(now for _, now, _ in kept) + 1)

    def _same_ends(self, kept: list[tuple[int, int, float]]) -> bool:
        """Whether its own heading and its last line survive, which makes it the same block."""
        survivors = {was for was, _, _ in kept}
        headed = any(pin.old == self.body[0] for pin in self.pins)
        return headed and {self.body[0], self.body[-1]} <= survivors


def _align(old: list[str], new: list[str]) -> Iterator[tuple[int, int, float]]:
    """The index of each old line that survives, the index of what it became, and their likeness."""
    from difflib import SequenceMatcher

    for change, was, was_end, now, now_end in SequenceMatcher(None, old, new).get_opcodes():
        olds, news = range(was, was_end), range(now, now_end)
        if change == "equal":
            yield from ((a, b, 1.0) for a, b in zip(olds, news, strict=True))
        elif len(olds) * len(news) <= _COMPARED_PAIRS:
            yield from _best_pairs(old, new, product(olds, news))
        elif len(olds) == len(news):
            yield from _best_pairs(old, new, zip(olds, news, strict=True))


def _best_pairs(
    old: list[str], new: list[str], pairs: Iterable[tuple[int, int]]
) -> Iterator[tuple[int, int, float]]:
    """Pair each line once, the most alike first, so that a neighbour's edit is not taken."""
    scored = [(was, now, _likeness(old[was], new[now])) for was, now in pairs]
    olds, news = set(), set()
    for was, now, likeness in sorted(scored, key=lambda pair: -pair[2]):
        if likeness >= _LIKENESS and was not in olds and now not in news:
            olds.add(was)
            news.add(now)
            yield was, now, likeness


def _likeness(old: str, new: str) -> float:
    """The share of three-character runs that two lines have in common."""
    if {old, new} & {_TOP, _BOTTOM}:
        return 0
    was, now = _trigrams(old[:_COMPARED_CHARACTERS]), _trigrams(new[:_COMPARED_CHARACTERS])
    shared = 2 * len(was & now) / (len(was) + len(now))
    extended = new.startswith(f"{old} ")  # as by a long comment
    return max(shared, _LIKENESS) if extended else shared


@lru_cache(maxsize=64)
def _trigrams(line: str) -> frozenset[str]:
    padded = f"  {line}  "
    return frozenset(padded[index : index + 3] for index in range(len(line) + 2))
