"""What the user searches for, in source text and in the lines that were drawn from it.

A query with no capital letter ignores case.
"""

import re
from bisect import bisect_right
from itertools import accumulate

from .lines import Line, Trim

LineSpan = tuple[int, int, int]  # a line, and characters in it


class TextQuery:
    def __init__(self, text: str = "") -> None:
        self.text = text
        self._any_case = text == text.lower()
        # On screen a line may be broken anywhere, and trim reads as newlines.
        words = (r"\n*".join(map(re.escape, word)) for word in text.split())
        self._pattern = re.compile(r"\s+".join(words), re.IGNORECASE * self._any_case)

    def count(self, source: str) -> int:
        return (source.lower() if self._any_case else source).count(self.text)

    def matches(self, lines: list[Line]) -> list[list[LineSpan]]:
        """Each match in some lines, as the spans that it covers."""
        if not self.text.strip():
            return []
        texts = [_readable(line) for line in lines]
        starts = list(accumulate(map(len, texts), initial=0))
        return [_spans(*each.span(), starts) for each in self._pattern.finditer("".join(texts))]


def _readable(line: Line) -> str:
    texts = ("\n" * len(each.text) if isinstance(each, Trim) else each.text for each in line)
    return "".join(texts) + "\n"


def _spans(start: int, end: int, starts: list[int]) -> list[LineSpan]:
    lines = range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
    return [(line, max(0, start - starts[line]), end - starts[line]) for line in lines]
