"""Syntax highlighting, which keeps every character and takes bounded time for a line.

The first use of a language imports and compiles its lexer, which blocks. On the event loop, ask
`is_loaded` first, or wait for `ready`.
"""

import asyncio
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from .lines import Line, plain, shown, split_lines
from .palette import Palette

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MAX_HIGHLIGHTED_LINE = 500  # characters; many lexers take quadratic time on a longer line
CONTEXT_LINES = 60  # how far from a window to look for the ends of a string or comment

_lexers: dict[str, "Lexer | None"] = {}  # by alias; a language with no lexer has an empty one


def is_loaded(language: str) -> bool:
    return not language or (bool(_lexers) and _alias(language) in _lexers)


async def ready(*languages: str) -> None:
    for language in languages:
        if not is_loaded(language):
            await asyncio.to_thread(load, language)


def load(language: str) -> "Lexer | None":
    """Load a language's lexer.

    Blocking. A language is named as in a fence (`py`), or by a file's name (`src/a.py`).
    """
    if not language:
        return None
    if (alias := _alias(language)) not in _lexers:
        from pygments.lexers import get_lexer_by_name

        _lexers.update({alias: get_lexer_by_name(alias) if alias else None, "": None})
    return _lexers[alias]


def highlight(text: str, language: str, palette: Palette) -> list[Line]:
    """One unwrapped line for each line of `text`."""
    sources = shown(text).split("\n")
    lines: list[Line] = [[Segment(source)] if source else [] for source in sources]
    if lexer := load(language):
        short = "\n".join(each if len(each) <= MAX_HIGHLIGHTED_LINE else "" for each in sources)
        for index, line in enumerate(split_lines(_segments(short, lexer, palette))[: len(lines)]):
            if plain(line) == sources[index]:
                lines[index] = line
    return lines


def highlight_window(
    lines: Sequence[str], start: int, stop: int, language: str, palette: Palette
) -> list[Line]:
    """`lines[start:stop]`, in time that does not depend on the size of the file."""
    first = max(0, start - CONTEXT_LINES)
    first = next((at for at in range(first, start) if not at or _opens(lines[at])), start)
    window = lines[first:stop]
    code = "\n".join(window)
    if not is_balanced(code):  # a lexer knows a comment or a string only by its end
        code = "\n".join(lines[first : stop + CONTEXT_LINES])
    return highlight(code, language, palette)[start - first : len(window)]


def is_balanced(code: str) -> bool:
    """Whether code seems to end outside strings and comments, so that lexing can start afresh."""
    closed = not open_string(code) and code.count("`") % 2 == 0
    return closed and code.rfind("/*") <= code.rfind("*/")


def open_string(code: str) -> str:
    """The triple quotes of a string that code seems to end in."""
    return next((quotes for quotes in ('"""', "'''") if code.count(quotes) % 2), "")


def _opens(line: str) -> bool:
    opener = r"\s*/\*|(?:[A-Za-z@]| +(?:async )?def ).*[:{(;]$"
    return re.match(opener, line[:MAX_HIGHLIGHTED_LINE]) is not None


def _segments(text: str, lexer: "Lexer", palette: Palette) -> Line:
    segments: Line = []
    for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
        style = _style(token, palette)
        if segments and segments[-1].style is style:
            value = segments.pop().text + value
        segments.append(Segment(value, style))
    return segments


@lru_cache(1024)
def _style(token: tuple[str, ...], palette: Palette) -> Style | None:
    names = (".".join(token[:depth]) for depth in range(len(token), 0, -1))
    return next((palette.syntax[name] for name in names if name in palette.syntax), None)


def _alias(language: str) -> str:
    """The lexer's alias for a language.

    pygments' own look-ups scan every installed package for plug-ins, which takes long.
    """
    name = language.rpartition("/")[2].lower()
    return _aliases().get(name) or _aliases().get(name.rpartition(".")[2], "")


@cache
def _aliases() -> dict[str, str]:
    """By alias, suffix and whole file name. An alias wins, and then the first lexer to claim it."""
    from pygments.lexers import get_all_lexers

    lexers = [(names, globs) for _, names, globs, _ in get_all_lexers(plugins=False) if names]
    files = {
        glob.removeprefix("*.").lower(): names[0] for names, globs in lexers[::-1] for glob in globs
    }
    return (
        files
        | {name: name for names, _ in lexers for name in names}
        | {"env": "bash", "ipynb": "python"}
    )
