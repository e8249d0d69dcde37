"""The stretches of a draft where a mention is only text: code, folded pastes and quotations."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..values.draft import Draft

Stretch = tuple[int, int]

_FENCE = re.compile(
    r"\n[ \t>]*+((?:[-*+]|[0-9]{1,9}[.)]) ++)?(?:(`{3,}+)([^`\n]*+)|(~{3,}+)([^\n]*+))(?=\n|\Z)"
)
_TICKS_OR_BREAK = re.compile(r"`+|\n[ \t]*+(?=\n)")
_QUOTES = "\"'“‘„«「『"
_MAX_QUOTATION = 200


class Stretches:
    """Answers which of some stretches holds a position, in logarithmic time."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._edges: list[int] = []
        for start, end in sorted(stretches):
            if self._edges and start <= self._edges[-1]:
                self._edges[-1] = max(end, self._edges[-1])
            else:
                self._edges += (start, end)

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1

    def next_edge(self, position: int, default: int) -> int:
        """The end of the stretch that holds `position`, else the start of the next one."""
        index = bisect_right(self._edges, position)
        return self._edges[index] if index < len(self._edges) else default


def literal_stretches(draft: Draft, start: int, end: int) -> Stretches:
    """The stretches of a draft in which nothing is a mention.

    Right between `start` and `end`; elsewhere it may leave code spans out.
    """
    text = draft.text
    paragraph_end = text.find("\n\n", end)
    first = max(text.rfind("\n\n", 0, start), 0)
    return _in_paragraphs(draft, (first, len(text) if paragraph_end < 0 else paragraph_end))


@lru_cache(maxsize=1)  # each row on screen, and the menu, ask about the same draft
def _in_paragraphs(draft: Draft, window: Stretch) -> Stretches:
    folds = [(paste.start, paste.end) for paste in draft.pastes if paste.folded is not None]
    fences = _all_fences(draft.text)
    opaque = Stretches([*folds, *((binding.start, binding.end) for binding in draft.bindings)])
    paragraphs = _backticks(draft.text, window, Stretches(fences), opaque)
    return Stretches([*folds, *fences, *(span for runs in paragraphs for span in _paired(runs))])


@lru_cache(maxsize=1)
def _all_fences(text: str) -> tuple[Stretch, ...]:
    return tuple(_fences(text)) if "```" in text or "~~~" in text else ()


def is_quoted(text: str, position: int) -> bool:
    """Whether `position` directly follows a quote, or lies in a quotation on its line."""
    before = text[max(position - _MAX_QUOTATION, 0) : position].rpartition("\n")[2]
    after = text[position : position + _MAX_QUOTATION].partition("\n")[0]
    return (
        before.endswith(tuple(_QUOTES))
        or (before.count('"') % 2 == 1 and '"' in after)
        or (before.rfind("“") > before.rfind("”") and "”" in after)
    )


def _fences(text: str) -> Iterator[Stretch]:
    """The fenced code blocks. As in CommonMark, a fence that is never closed runs to the end."""
    opener, opened_at = "", 0
    # With a newline put first, a match starts at the index that its line has in `text`.
    for line in _FENCE.finditer("\n" + text):
        bullet, marks, rest = line[1], line[2] or line[4], line[3] or line[5] or ""
        if not opener:
            opener, opened_at = marks, line.start()
        elif marks.startswith(opener) and not bullet and not rest.strip():
            yield opened_at, line.end() - 1
            opener = ""
    if opener:
        yield opened_at, len(text) + 1


def _backticks(
    text: str, window: Stretch, fences: Stretches, opaque: Stretches
) -> Iterator[list[Stretch]]:
    """The runs of backticks in each paragraph."""
    if text.find("`", *window) < 0:
        return
    runs: list[Stretch] = []
    for found in _TICKS_OR_BREAK.finditer(text, *window):
        if found[0][0] == "\n" or found.start() in fences:
            yield runs
            runs = []
        elif found.start() not in opaque:
            runs.append(found.span())
    yield runs


def _paired(runs: list[Stretch]) -> Iterator[Stretch]:
    """The code spans. A code span runs to the next run of backticks of the same length."""
    last = {end - start: start for start, end in runs}
    opened: Stretch | None = None
    for start, end in runs:
        if opened is None:
            opened = (start, end) if last[end - start] > start else None
        elif end - start == opened[1] - opened[0]:
            yield opened[0], end
            opened = None
