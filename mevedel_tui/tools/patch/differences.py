"""The splices that turn one list of lines into another, in about linear time. Pure.

difflib takes quadratic time, so it gets only the stretches between lines that occur once on each
side. A stretch that is still too long counts as replaced whole, which is coarse but true.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...values.text import aligned
from .text_file import Splice

MAX_STRETCH = 1000  # lines


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[Splice]:
    landmarks = [(-1, -1), *_landmarks(old, new), (len(old), len(new))]
    for (old_start, new_start), (old_end, new_end) in pairwise(landmarks):
        before, after = old[old_start + 1 : old_end], new[new_start + 1 : new_end]
        if before != after:
            yield from _stretch(before, after, old_start + 1)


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
    for was, now in aligned(old, new, lambda old, new: max(len(old), len(new)) > MAX_STRETCH):
        if old[was] != new[now]:
            yield Splice(start + was.start, start + was.stop, tuple(new[now]))
