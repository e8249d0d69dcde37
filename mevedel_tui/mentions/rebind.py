"""Carries bindings and pastes over to a text that was rewritten outside, where we saw no edits.

Lines are compared first, then the words of the lines that differ. Whatever is in doubt becomes
plain text, which binds afresh at send.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from ..values.draft import Draft

_MAX_COMPARISONS = 1_000_000
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def carried_over(draft: Draft, text: str) -> Draft:
    if text == draft.text:
        return draft
    revised = _revised(draft, text, [_LINE, _words(draft)])
    for piece in _movable(draft):
        if draft.text.count(piece.text) == 1 == text.count(piece.text):
            start = text.index(piece.text)
            if revised.slice(start, start + len(piece.text)) != piece:
                revised = revised.replace(start, start + len(piece.text), piece)
    return revised


def _words(draft: Draft) -> re.Pattern[str]:
    """A token or a fold's label is one word."""
    wholes = sorted({piece.text for piece in _movable(draft)}, key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, wholes), r"\w+|\W"]))


def _revised(old: Draft, new: str, units: list[re.Pattern[str]]) -> Draft:
    """`new`, cut from `old` wherever it is unchanged. Each of `units` is finer than the last."""
    if not units or not (old.bindings or old.pastes):
        return Draft(new)
    before, after = units[0].findall(old.text), units[0].findall(new)
    parts, start = [], 0
    for was, now in _blocks(before, after):
        end = start + len(was)
        part = old.slice(start, end)
        parts.append(part if was == now else _revised(part, now, units[1:]))
        start = end
    return Draft.joined(parts)


def _blocks(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    """Both texts in step. A middle too long to compare in good time counts as one change."""
    from difflib import SequenceMatcher

    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    yield ("".join(before[:head]),) * 2
    if _comparisons(old, new) > _MAX_COMPARISONS:
        yield "".join(old), "".join(new)
    else:
        for _, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
            yield "".join(old[first:last]), "".join(new[new_first:new_last])
    yield ("".join(before[len(before) - tail :]),) * 2


def _shared(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _comparisons(old: list[str], new: list[str]) -> int:
    """difflib visits each pair of equal units, but passes over those that are very common."""
    counts = Counter(new)
    common = len(new) // 100 + 1 if len(new) >= 200 else len(new)
    return sum(counts[unit] for unit in old if counts[unit] <= common)


def _movable(draft: Draft) -> Iterator[Draft]:
    """Tokens and fold labels, which stay what they are wherever they are moved to."""
    for binding in draft.bindings:
        yield draft.slice(binding.start, binding.end)
    for paste in draft.pastes:
        if paste.folded is not None:
            yield draft.slice(paste.start, paste.end)
