"""Carries bindings and pastes over to a text that was rewritten outside, where we saw no edits.

Lines are compared first, then the words of the lines that differ. Whatever is in doubt becomes
plain text, which binds afresh at send.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..values.draft import Draft
from ..values.text import aligned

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
    """A pattern for a draft's words. A token or a fold's label is one word."""
    wholes = sorted({piece.text for piece in _movable(draft)}, key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, wholes), r"\w+|\W"]))


def _revised(old: Draft, new: str, units: list[re.Pattern[str]]) -> Draft:
    """`new`, cut from `old` wherever it is unchanged. Each of `units` is finer than the last."""
    if not units or not (old.bindings or old.pastes):
        return Draft(new)
    before, after = units[0].findall(old.text), units[0].findall(new)
    parts, start = [], 0
    for was_at, now_at in aligned(before, after, _too_costly):
        was, now = "".join(before[was_at]), "".join(after[now_at])
        end = start + len(was)
        part = old.slice(start, end)
        parts.append(part if was == now else _revised(part, now, units[1:]))
        start = end
    return Draft.joined(parts)


def _too_costly(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether comparing would take too long.

    difflib visits each pair of equal units, but passes over those that are very common.
    """
    counts = Counter(new)
    common = len(new) // 100 + 1 if len(new) >= 200 else len(new)
    return sum(counts[unit] for unit in old if counts[unit] <= common) > _MAX_COMPARISONS


def _movable(draft: Draft) -> Iterator[Draft]:
    """Tokens and fold labels, which stay what they are wherever they are moved to."""
    for binding in draft.bindings:
        yield draft.slice(binding.start, binding.end)
    for paste in draft.pastes:
        if paste.folded is not None:
            yield draft.slice(paste.start, paste.end)
