"""Where each motion leads, and what it covers when an operator uses it. Pure."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec import Struct

from ..positions import along_line, left, line_end, line_start, right
from .commands import ViCommand

WORDS = {"w": r"[\w\u0300-\u036f]+|[^\w\s\u0300-\u036f]+", "W": r"\S+"}
PAIRS = ("()", "[]", "{}")

_EMPTY_LINE = r"(?<=\n)(?=\n|\Z)"
_INDENT = re.compile(r"[ \t]*")
_BRACKET = re.compile(r"[][(){}]")
_BY_LINE = ("j", "k", "+", "-", "_", "G", "gg")
_INCLUSIVE = ("e", "E", "ge", "gE", "f", "t", "%", "g_")

ViMotion = Callable[[str, int, ViCommand], int | None]  # None if there is no such place


class Region(Struct, frozen=True):
    """What an operator acts on. Whole lines are held without the newline of the last."""

    start: int
    end: int
    linewise: bool = False


def whole_lines(text: str, start: int, end: int) -> Region:
    return Region(line_start(text, start), line_end(text, end), linewise=True)


def after(text: str, at: int) -> int:
    """Past the character at a place, but not past the end of its line."""
    return min(right(text, at), line_end(text, at))


def first_word(text: str, at: int) -> int:
    indent = _INDENT.match(text, line_start(text, at))
    return indent.end() if indent else at


def line_from(text: str, at: int, lines: int) -> int | None:
    """The start of the line so many below, or of the last. None if there is none that way."""
    start = here = line_start(text, at)
    for _ in range(abs(lines)):
        if lines > 0 and (end := line_end(text, start)) < len(text):
            start = end + 1
        elif lines < 0 and start:
            start = line_start(text, start - 1)
        else:
            break
    return None if lines and start == here else start


def unmatched(text: str, at: int, pair: str, forward: bool) -> Iterator[int]:
    """The brackets that close what is open at a place, or that open it, the nearest first."""
    wanted, depth = pair[forward], 0
    for bracket in re.finditer(f"[{re.escape(pair)}]", text[at:] if forward else text[:at][::-1]):
        depth += -1 if bracket[0] == wanted else 1
        if depth < 0:
            depth = 0
            yield at + bracket.start() if forward else at - bracket.end()


def covered(text: str, at: int, command: ViCommand) -> Region | None:
    """What an operator gets with this motion, by vi's rules for the ends of lines."""
    name, operator = command.name, command.operator
    if name in WORDS and operator == "c" and text[at : at + 1].strip():
        ends = (word.end() for word in re.compile(WORDS[name]).finditer(text, at))
        return Region(at, _nth(ends, command.times, len(text)))
    if (to := (_words_on_line if name in WORDS else MOTIONS[name])(text, at, command)) is None:
        return None
    start, end = sorted((at, to))
    if name in _BY_LINE:
        return whole_lines(text, start, end)
    in_indent = start <= first_word(text, start)
    if name in _INCLUSIVE:
        end = after(text, end)
    elif start < end == line_start(text, end) and name != "$":
        return whole_lines(text, start, end - 1) if in_indent else Region(start, end - 1)
    is_all = in_indent and "\n" in text[start:end] and not text[end : line_end(text, end)].strip()
    return whole_lines(text, start, end) if is_all and operator == "d" else Region(start, end)


def _nth(places: Iterable[int], count: int, otherwise: int) -> int:
    return next(islice(places, count - 1, None), otherwise)


def _sideways(direction: int, text: str, at: int, command: ViCommand) -> int:
    return along_line(text, at, direction * command.times)


def _vertical(direction: int, text: str, at: int, command: ViCommand) -> int | None:
    if (start := line_from(text, at, direction * command.times)) is None:
        return None
    return min(start + at - line_start(text, at), line_end(text, start))


def _to_line(
    place: Callable[[str, int], int], lines: Callable[[int], int] = lambda count: count - 1
) -> ViMotion:
    """A motion to a place in the line that the count leads to."""

    def motion(text: str, at: int, command: ViCommand) -> int | None:
        start = line_from(text, at, lines(command.times))
        return None if start is None else place(text, start)

    return motion


def _last_word(text: str, start: int) -> int:
    return max(start, left(text, start + len(text[start : line_end(text, start)].rstrip())))


def _numbered_line(text: str, at: int, command: ViCommand) -> int:
    is_last = command.name == "G" and not command.count
    return first_word(text, len(text) if is_last else line_from(text, 0, command.times - 1) or 0)


def _column(text: str, at: int, command: ViCommand) -> int:
    return min(line_start(text, at) + command.times - 1, line_end(text, at))


def _word_starts(kind: str, text: str, at: int) -> Iterator[int]:
    words = re.compile(f"{WORDS[kind]}|{_EMPTY_LINE}").finditer(text, at)
    return (word.start() for word in words if word.start() > at)


def _word(text: str, at: int, command: ViCommand) -> int:
    return _nth(_word_starts(command.name, text, at), command.times, len(text))


def _words_on_line(text: str, at: int, command: ViCommand) -> int:
    """As `w`, but the last word does not take the end of its line with it."""
    last = _nth(_word_starts(command.name, text, at), command.times - 1 or 1, len(text))
    last = last if command.times > 1 else at
    return min(_word(text, at, command), max(line_end(text, last), last + 1))


def _word_end(kind: str, text: str, at: int, command: ViCommand) -> int:
    ends = (left(text, word.end()) for word in re.compile(WORDS[kind]).finditer(text, at))
    return _nth((end for end in ends if end > at), command.times, len(text))


def _word_back(kind: str, text: str, at: int, command: ViCommand) -> int | None:
    words = re.finditer(f"{WORDS[kind]}|{_EMPTY_LINE}", text[:at][::-1])
    return _nth((at - word.end() for word in words), command.times, 0) if at else None


def _word_end_back(kind: str, text: str, at: int, command: ViCommand) -> int | None:
    before = (text[:at] + (text[at : at + 1] or "\n"))[::-1]
    words = re.finditer(f"{WORDS[kind]}|{_EMPTY_LINE}", before)
    ends = (at - word.start() + (not word[0]) for word in words)
    return _nth((end for end in ends if end < at), command.times, 0) if at else None


def _find(text: str, at: int, command: ViCommand) -> int | None:
    """`f`, `F`, `t` and `T`. The last two skip a neighbour if the argument is doubled."""
    wanted, skips = command.argument[0], len(command.argument) > 1
    step = 1 if command.name.islower() else -1
    edge = line_end(text, at) if step > 0 else line_start(text, at) - 1
    places = (each for each in range(at + step * (1 + skips), edge, step) if text[each] == wanted)
    found = _nth(places, command.times, -1)
    return None if found < 0 else found - step * (command.name in "tT")


def _partner(text: str, at: int, command: ViCommand) -> int | None:
    if not (bracket := _BRACKET.search(text, at, line_end(text, at))):
        return None
    pair = next(each for each in PAIRS if bracket[0] in each)
    opens = bracket[0] == pair[0]
    return next(unmatched(text, bracket.start() + opens, pair, opens), None)


def _paragraph(text: str, at: int, command: ViCommand) -> int:
    if command.name == "}":
        gaps = re.compile(r"[^\n]\n(?=\n|\Z)").finditer(text, at)
        return _nth((gap.end() for gap in gaps), command.times, len(text))
    gaps = re.finditer(r"[^\n]\n(?=\n|\Z)", text[: line_end(text, at)][::-1])
    return _nth((line_end(text, at) - gap.end() for gap in gaps), command.times, 0)


MOTIONS: dict[str, ViMotion] = {
    "h": partial(_sideways, -1),
    "l": partial(_sideways, 1),
    " ": partial(_sideways, 1),
    "j": partial(_vertical, 1),
    "k": partial(_vertical, -1),
    "0": lambda text, at, _: line_start(text, at),
    "^": lambda text, at, _: first_word(text, at),
    "$": _to_line(line_end),
    "_": _to_line(first_word),
    "g_": _to_line(_last_word),
    "+": _to_line(first_word, lambda count: count),
    "-": _to_line(first_word, lambda count: -count),
    "|": _column,
    "%": _partner,
    "b": partial(_word_back, "w"),
    "B": partial(_word_back, "W"),
    "e": partial(_word_end, "w"),
    "E": partial(_word_end, "W"),
    "ge": partial(_word_end_back, "w"),
    "gE": partial(_word_end_back, "W"),
    **dict.fromkeys(WORDS, _word),
    **dict.fromkeys(("G", "gg"), _numbered_line),
    **dict.fromkeys("fFtT", _find),
    **dict.fromkeys("{}", _paragraph),
}
