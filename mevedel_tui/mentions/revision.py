"""Carries bindings and pastes over to a text that was rewritten outside, where we saw no edits.

Lines are compared first, then the words of the lines that differ. Whatever is in doubt becomes
plain text, which binds afresh at send.
"""

import re
from collections.abc import Callable, Iterator

from ..values.draft import Draft

_MAX_COMPARISONS = 25_000_000
_LEVELS: tuple[Callable[[str], list[str]], ...] = (
    re.compile(r"[^\n]*\n|[^\n]+").findall,
    re.compile(r"[@$]?\w+|\W").findall,
)


def carried_over(draft: Draft, text: str) -> Draft:
    if text == draft.text:
        return draft
    if not draft.bindings and not draft.pastes:
        return Draft(text)
    revised = Draft.joined(_pieces(draft, text, level=0))
    for piece in _movable(draft):
        if draft.text.count(piece.text) == 1 == text.count(piece.text):
            start = text.index(piece.text)
            revised = revised.replace(start, start + len(piece.text), piece)
    return revised


def _pieces(old: Draft, new: str, level: int) -> Iterator[Draft]:
    """`new` in pieces, each cut from `old` where it is unchanged."""
    from difflib import SequenceMatcher

    if level == len(_LEVELS) or not (old.bindings or old.pastes):
        yield Draft(new)
        return
    before, after = _LEVELS[level](old.text), _LEVELS[level](new)
    if level and len(before) * len(after) > _MAX_COMPARISONS:
        yield Draft(new)
        return
    start = 0
    for tag, first, last, new_first, new_last in SequenceMatcher(None, before, after).get_opcodes():
        end = start + sum(map(len, before[first:last]))
        if tag == "equal":
            yield old.slice(start, end)
        else:
            yield from _pieces(old.slice(start, end), "".join(after[new_first:new_last]), level + 1)
        start = end


def _movable(draft: Draft) -> Iterator[Draft]:
    """Tokens and fold labels, which stay what they are wherever they are moved to."""
    for binding in draft.bindings:
        yield draft.slice(binding.start, binding.end)
    for paste in draft.pastes:
        if paste.folded is not None:
            yield draft.slice(paste.start, paste.end)
