"""Places in a text: graphemes, words and lines. The work does not grow with the text's length."""

import re
from collections.abc import Callable
from itertools import pairwise
from unicodedata import category

from rich.cells import split_graphemes

from ...values.text import visible

_REACH = 256  # characters looked at on each side of the cursor
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")


def graphemes(text: str) -> list[str]:
    """What a reader takes for one character each."""
    if text.isascii():
        return list(text)
    # Rich would join a control character to its neighbour, and splits a flag in two.
    spans, _ = split_graphemes(visible(text).replace("\n", " ").replace("\t", " "))
    inside_flags = {flag.start() + 1 for flag in _FLAG.finditer(text)}
    starts = [start for start, _, _ in spans if start not in inside_flags]
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def left(text: str, at: int) -> int:
    if at > 1 and text[at - 2 : at].isascii():
        return at - 1
    before = text[max(at - _REACH, 0) : at].rpartition("\n")[2]
    return at - len(graphemes(before)[-1]) if before else max(at - 1, 0)


def right(text: str, at: int) -> int:
    if text[at : at + 2].isascii():
        return min(at + 1, len(text))
    after = text[at : at + _REACH].partition("\n")[0]
    return at + len(graphemes(after)[0]) if after else min(at + 1, len(text))


def along_line(text: str, at: int, steps: int) -> int:
    """So many graphemes to the right, or to the left if negative, but not out of the line."""
    start, end = line_start(text, at), line_end(text, at)
    reach = abs(steps) + _REACH
    while True:
        near = text[at : min(at + reach, end)] if steps > 0 else text[max(at - reach, start) : at]
        passed = graphemes(near)[:steps] if steps > 0 else graphemes(near)[steps:]
        distance = sum(map(len, passed))
        if len(near) < reach or distance + _REACH <= reach:  # not cut short by the reach
            return at + distance if steps > 0 else at - distance
        reach *= 2


def word_left(text: str, at: int) -> int:
    return _skip_left(text, _skip_left(text, at, _is_between_words), _is_word)


def word_right(text: str, at: int) -> int:
    return _skip_right(text, _skip_right(text, at, _is_between_words), _is_word)


def token_left(text: str, at: int) -> int:
    return _skip_left(text, _skip_left(text, at, str.isspace), _is_solid)


def token_around(text: str, at: int) -> tuple[int, int]:
    """The run of characters between two spaces."""
    return _skip_left(text, at, _is_solid), _skip_right(text, at, _is_solid)


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _is_word(character: str) -> bool:
    return character.isalnum() or category(character).startswith("M")


def _is_between_words(character: str) -> bool:
    return not character.isalnum()


def _is_solid(character: str) -> bool:
    return not character.isspace()


def _skip_left(text: str, at: int, skipped: Callable[[str], bool]) -> int:
    while at and skipped(text[at - 1]):
        at -= 1
    return at


def _skip_right(text: str, at: int, skipped: Callable[[str], bool]) -> int:
    while at < len(text) and skipped(text[at]):
        at += 1
    return at
