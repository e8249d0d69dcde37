"""When a hunk is indented otherwise than the file, its new lines follow the file. Pure."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from .search import indentation
from .syntax import Chunk

_TAB_WIDTHS = (4, 2, 8)


def reindenter(chunk: Chunk, found: Sequence[str]) -> Callable[[str], str]:
    """The one rule that turns the hunk's indentation into that of the `found` lines, if any."""
    pairs = _evidence(chunk, found)
    for rule in _rules(pairs):
        if all(rule(written) == actual for written, actual in pairs):
            return lambda line: rule(indentation(line)) + line.lstrip() if line.strip() else line
    return str


def _evidence(chunk: Chunk, found: Sequence[str]) -> list[tuple[str, str]]:
    """Indentation as written and as it is. Context that only lost its sign says nothing."""
    old = (line for line in chunk.lines if line[0] != "+")
    return [
        (indentation(line[1:]), indentation(actual))
        for line, actual in zip(old, found, strict=True)
        if actual.strip() and not (line[0] == " " and indentation(line) == indentation(actual))
    ]


def _rules(pairs: list[tuple[str, str]]) -> Iterator[Callable[[str], str]]:
    for written, actual in [pair for pair in pairs if pair[0] != pair[1]][:1]:
        yield from (partial(_tabbed, width) for width in _TAB_WIDTHS)
        yield from (partial(str.expandtabs, tabsize=width) for width in _TAB_WIDTHS)
        if actual.endswith(written):
            yield partial(_shifted, "", actual.removesuffix(written))
        if written.endswith(actual):
            yield partial(_shifted, written.removesuffix(actual), "")


def _tabbed(width: int, indent: str) -> str:
    return indent.replace(" " * width, "\t")


def _shifted(surplus: str, lacking: str, indent: str) -> str:
    return lacking + indent.removeprefix(surplus)
