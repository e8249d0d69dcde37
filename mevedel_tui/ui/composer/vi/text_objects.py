"""The word, quotation, brackets or paragraph at the cursor: `i` is its inside, `a` all of it."""

import re
from itertools import islice

from ..positions import line_end, line_start, token_left
from .commands import ViCommand
from .motions import PAIRS, WORDS, Region, first_word, unmatched, whole_lines

_BRACKETS = {key: pair for pair in (*PAIRS, "<>") for key in pair} | {"b": "()", "B": "{}"}
_PARAGRAPH_OR_GAP = re.compile(r"(?:.*\S.*\n)+|(?:[^\S\n]*\n)+")


def text_object(text: str, at: int, command: ViCommand) -> Region | None:
    """None if there is no such thing at the cursor, or the command names no object."""
    side, kind = command.name[:1], command.name[1:]
    around, count = side == "a", command.times
    if side not in ("i", "a"):
        return None
    if kind in WORDS:
        return _runs(_words_near(text, at, kind, count), at, count, around)
    if kind == "p":
        found = _runs(list(_PARAGRAPH_OR_GAP.finditer(text + "\n")), at, count, around, True)
        return found and whole_lines(text, found.start, found.end - 1)
    if kind in _BRACKETS:
        return _bracketed(text, at, _BRACKETS[kind], count, around)
    return _quoted(text, at, kind, around) if kind in ("'", '"', "`") else None


def _words_near(text: str, at: int, kind: str, count: int) -> list[re.Match[str]]:
    """Enough of the line's words and blanks for `_runs`, since a line may hold a whole file."""
    start = max(token_left(text, token_left(text, at)), line_start(text, at))
    runs = re.compile(rf"{WORDS[kind]}|\s+").finditer(text, start, line_end(text, at))
    near = []
    for run in runs:
        near.append(run)
        if at < run.end():
            break
    return [*near, *islice(runs, 2 * count)]


def _runs(
    runs: list[re.Match[str]], at: int, count: int, around: bool, takes_indent: bool = False
) -> Region | None:
    """So many of the runs, which are things and the blanks between them.

    `around` counts only the things, and adds the blank after them, or else the one before.
    """
    first = next((index for index, run in enumerate(runs) if at < run.end()), len(runs))
    counted = (i for i in range(first, len(runs)) if not (around and runs[i][0].isspace()))
    if (last := next(islice(counted, count - 1, None), None)) is None:
        return None
    if around and not runs[first][0].isspace():
        if last + 1 < len(runs) and runs[last + 1][0].isspace():
            last += 1
        elif first > (not takes_indent) and runs[first - 1][0].isspace():
            first -= 1
    return Region(runs[first].start(), runs[last].end())


def _bracketed(text: str, at: int, pair: str, count: int, around: bool) -> Region | None:
    """The brackets around the cursor, or else the next ones."""
    openers = unmatched(text, at + text.startswith(pair[0], at), pair, forward=False)
    opener = next(islice(openers, count - 1, None), text.find(pair[0], at) if count == 1 else -1)
    if opener < 0 or (closer := next(unmatched(text, opener + 1, pair, True), None)) is None:
        return None
    if around:
        return Region(opener, closer + 1)
    start = opener + 1 + text.startswith("\n", opener + 1)
    if first_word(text, closer) != closer:
        return Region(start, closer)
    end = line_start(text, closer) - 1
    return Region(start, max(start, end), linewise=opener + 1 < start <= end)


def _quoted(text: str, at: int, quote: str, around: bool) -> Region | None:
    """On a quote, the line is paired from its start. Elsewhere the nearest quotes count."""
    first, last = line_start(text, at), line_end(text, at)
    marks = re.compile(rf"\\.|{quote}").finditer(text, first, last)
    quotes = [mark.start() for mark in marks if mark[0] == quote]
    before = sum(each < at for each in quotes)
    index = before - before % 2 if at in quotes else max(before - 1, 0)
    if index + 1 >= len(quotes):
        return None
    start, end = quotes[index], quotes[index + 1] + 1
    if not around:
        return Region(start + 1, end - 1)
    if (further := last - len(text[end:last].lstrip())) > end:
        return Region(start, further)
    return Region(first + len(text[first:start].rstrip()), end)
