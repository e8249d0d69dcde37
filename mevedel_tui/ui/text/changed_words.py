"""Finds the words that differ between a diff's removed and added lines. Pure.

A line that is mostly new gets no marks, since they would cover it and point at nothing.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from ...values.text import aligned

WordSpan = tuple[int, int]  # characters of a line, counted after its sign

_WORD = re.compile(r"[^\W_\u2e80-\U0010ffff]+|[^\S\n]+|.", re.DOTALL)  # CJK has no spaces
_INDENT = re.compile(r"^[ \t]*", re.MULTILINE)
MOST_CHARACTERS = 4000  # of a side that is compared
_MOST_WORDS = 80  # between the common start and end. More count as one change
_MOST_CHANGED = 0.7  # of a line


def changed_words(lines: Sequence[str]) -> list[list[WordSpan]]:
    """For each line of a hunk, where it differs from what it replaces or is replaced by."""
    spans: list[list[WordSpan]] = [[] for _ in lines]
    for old, new in _replacements(lines):
        texts = ["\n".join(lines[at][1:] for at in side) for side in (old, new)]
        if max(map(len, texts)) <= MOST_CHARACTERS:
            indents = set(_INDENT.findall(texts[0])) & set(_INDENT.findall(texts[1]))
            for side, text, changes in zip((old, new), texts, _changes(*texts), strict=True):
                for at, found in zip(side, _by_line(text, changes, indents), strict=True):
                    spans[at] = found
    return spans


def _replacements(lines: Sequence[str]) -> Iterator[tuple[list[int], list[int]]]:
    """The indexes of removed lines with those added in their place, one to one if they can be."""
    for _, run in groupby(range(len(lines)), lambda at: lines[at][:1] in ("-", "+")):
        indexes = list(run)
        old, new = ([at for at in indexes if lines[at][:1] == sign] for sign in "-+")
        if len(old) == len(new):
            yield from (([was], [now]) for was, now in zip(old, new, strict=True))
        elif old and new:
            yield old, new


def _changes(old: str, new: str) -> tuple[list[WordSpan], list[WordSpan]]:
    was, now = _WORD.findall(old), _WORD.findall(new)
    stretches = aligned(was, now, lambda *sides: max(map(len, sides)) > _MOST_WORDS)
    changed = [(one, other) for one, other in stretches if was[one] != now[other]]
    return _spans(was, [one for one, _ in changed]), _spans(now, [other for _, other in changed])


def _spans(words: list[str], changed: list[slice]) -> list[WordSpan]:
    """Changes with a single character between them read better as one."""
    offsets = [0, *accumulate(map(len, words))]
    spans: list[WordSpan] = []
    for start, end in ((offsets[each.start], offsets[each.stop]) for each in changed):
        if start < end:
            spans.append((spans.pop()[0] if spans and start - spans[-1][1] <= 1 else start, end))
    return spans


def _by_line(text: str, changes: list[WordSpan], indents: set[str]) -> Iterator[list[WordSpan]]:
    """An indent that both sides have is not marked, or it would seem that a block had moved."""
    offset = 0
    for line, indent in zip(text.split("\n"), _INDENT.findall(text), strict=True):
        first = len(indent) if indent in indents else 0
        clipped = ((max(a - offset, first), min(b - offset, len(line))) for a, b in changes)
        spans = [(start, end) for start, end in clipped if start < end]
        changed = sum(len(line[start:end].strip()) for start, end in spans)
        yield spans if changed <= _MOST_CHANGED * len(line.strip()) else []
        offset += len(line) + 1
