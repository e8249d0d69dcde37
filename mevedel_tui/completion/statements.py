"""A file's lines of code, without the comments and strings that could pass for code. Linear."""

import re
from collections.abc import Iterator

from msgspec import Struct

MAX_LINE = 240
_MAX_HEAD_LINES = 30
_MAX_HEAD_DEPTH = 3

_HASH_COMMENTED = (".py", ".pyi", ".rb", ".sh", ".bash", ".zsh", ".pl", ".ex", ".exs", ".jl", ".r")
_IN_STRING = "\0"
_HASH_ASIDES = r"(?<!\S)#[^\n]*"
_SLASH_ASIDES = (
    r"//[^\n]*|(?<![\w/])/\*.*?(?:\*/|\Z)"
    # A directive or a label stands at the margin however deep it is.
    r"|^[ \t]*+(?:#[ a-z](?!\w*(?:\(| =))(?:\\\n|[^\n])*+|\w+:$)"
)
_PARENTHESIS = re.compile(r"([()])")


class Statement(Struct, frozen=True):
    number: int
    indent: int  # a line within a long string is deeper than any other
    code: str
    head: str  # `code` and the lines that it runs on to, with all parentheses emptied


def statements(name: str, text: str) -> Iterator[Statement]:
    lines = _without_asides(name.lower(), text).split("\n")
    codes = [line.strip()[:MAX_LINE] for line in lines]
    for index, (line, code) in enumerate(zip(lines, codes, strict=True)):
        if line.startswith(_IN_STRING):
            yield Statement(index + 1, len(text), "", "")
        elif code:
            head = _head(codes[index : index + _MAX_HEAD_LINES])
            yield Statement(index + 1, len(line) - len(line.lstrip()), code, head)


def _without_asides(name: str, text: str) -> str:
    """Line for line, with each string as `""`. Only long quotes reach past their line."""
    has_hashes = name.endswith(_HASH_COMMENTED)
    long = ['"""', "'''" if has_hashes else "`"]
    short = ['"'] if name.endswith(".rs") else ['"', "'"]  # in Rust, `'a` is a lifetime
    strings = [
        *(rf"{quote}(?:\\.|[^\\])*?(?:{quote}|\Z)" for quote in long),
        *(rf"{quote}(?:\\.|[^\\\n{quote}])*+{quote}?" for quote in short),
        r"'[^\\\n]'|\\[^\n]",
    ]
    pattern = f"({_HASH_ASIDES if has_hashes else _SLASH_ASIDES})|{'|'.join(strings)}"

    def blanked(found: re.Match[str]) -> str:
        breaks = found[0].count("\n")
        return "\n" * breaks if found[1] else '""' + f"\n{_IN_STRING}" * breaks

    return re.sub(pattern, blanked, text, flags=re.DOTALL | re.MULTILINE)


def _head(codes: list[str]) -> str:
    kept, depth = "", 0
    for code, following in zip(codes, [*codes[1:], ""], strict=True):
        for part in _PARENTHESIS.split(code):
            depth -= part == ")"
            kept += part if depth <= 0 else ""
            depth += part == "("
        goes_on = depth > 0 or following == "{" or following.startswith("throws ")
        if not goes_on or depth > _MAX_HEAD_DEPTH:
            break
    return kept[:MAX_LINE]
