"""How a definition is mentioned: as `@symbol:NAME`, or as `#NAME` after a file. Pure.

The second is a file's token that is narrowed, so the file is chosen first, by its own rules.
"""

import re

from msgspec.structs import replace

from ..resolver.languages import has_outline
from ..values.draft import Draft
from .tokens import Token, readings, spell, whole_readings

PREFIX = "@symbol:"

_LONGEST = 512
_NAME_START = re.compile(r"#(?!L[0-9])[\w${]")


def narrowings(draft: Draft, file: Token) -> list[Token]:
    """The ways to read `#NAME` after a file's token as part of it, the longest first."""
    if file.lines or not _NAME_START.match(draft.text, file.end):
        return []
    begin = file.end + 1
    starts = [each.start for each in draft.bindings] + [each.start for each in draft.pastes]
    edges = (start for start in starts if start >= begin)
    rest = draft.text[begin : min((begin + _LONGEST, *edges))].partition("\n")[0]
    return [
        replace(each, start=file.start, end=begin + each.end - len(PREFIX))
        for each in readings(PREFIX + rest, 0, len(PREFIX + rest))
        if each.name
    ]


def before_hash(choices: list[Token]) -> list[Token]:
    """The file in `a.py#Shop.sell`, where the dot makes all of it look like one path."""
    for whole in choices[:1]:
        name, hashed, rest = whole.name.rpartition("#")
        if has_outline(name) and not whole.braced and _NAME_START.match(hashed + rest):
            return [replace(whole, name=name, end=whole.end - len(hashed + rest))]
    return []


def whole_symbol(token: str) -> list[Token]:
    """All of `token` read as a mention of a definition, if it can be."""
    if token.startswith(PREFIX):
        return whole_readings(token)
    file, _, name = token.rpartition("#")
    is_file = any(each.kind in ("file", "path") for each in whole_readings(file))
    return whole_readings(PREFIX + name) if is_file and _NAME_START.match(f"#{name}") else []


def spell_in_file(file: str, name: str) -> str:
    """After the token `file`. A name such as `L2` would read as a range, so it stands alone."""
    alone = spell(PREFIX, name)
    suffix = "#" + alone.removeprefix(PREFIX)
    return file + suffix if _NAME_START.match(suffix) else alone
