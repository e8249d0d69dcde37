"""How keys spell a command: `["x][count][operator][count]name[argument]`. Pure."""

import re
from math import prod

from msgspec import Struct

from ....values.draft import Draft

MAX_COUNT = 99_999

_COUNT = "([1-9][0-9]*)?"
_SPELLING = re.compile(rf'{_COUNT}(?:"(.))?{_COUNT}(?:([dcy<>]|g[~uU]){_COUNT})?(.*)', re.DOTALL)
_TAKE_A_CHARACTER = tuple("fFtTrq@")
_SHORT_FOR = {"x": "dl", "X": "dh", "D": "d$", "C": "c$", "s": "cl", "S": "c_", "Y": "y_"}
_VISUAL_OPERATORS = {"x": "d", "s": "c", "~": "g~", "u": "gu", "U": "gU"}
_VISUAL_LINE_OPERATORS = {"X": "d", "D": "d", "C": "c", "S": "c", "R": "c", "Y": "y"}


class Typed(Struct, frozen=True):
    """What a stay in insert mode came to, with its mentions and pastes."""

    fragment: Draft = Draft()
    erased: int = 0  # characters before the place where it began


class ViCommand(Struct, frozen=True):
    name: str  # a motion, a text object or a command. Empty for an operator on the selection
    count: int = 0  # as given, so 0 for none
    operator: str = ""
    argument: str = ""
    register: str = '"'
    typed: Typed | None = None  # known once insert mode has ended

    @property
    def times(self) -> int:
        return self.count or 1


def parse(keys: str, visual: bool) -> ViCommand | None:
    """The command that the keys spell, or None while more must follow. It may mean nothing."""
    spelt = _SPELLING.fullmatch(keys)
    assert spelt, "its last group takes anything"
    first, register, second, operator, third, name = spelt.groups("")
    counts = [int(each[:9]) for each in (first, second, third) if each]
    if visual and name in _VISUAL_LINE_OPERATORS:
        operator, name = _VISUAL_LINE_OPERATORS[name], "_"
    elif visual and name in _VISUAL_OPERATORS:
        operator, name = _VISUAL_OPERATORS[name], ""
    elif not operator and name in _SHORT_FOR:
        operator, name = _SHORT_FOR[name][0], _SHORT_FOR[name][1]
    elif operator and name in (operator, operator[-1]):
        name = "_"
    objects = ("i", "a") if visual or operator else ()
    if name in ("", '"', "g", *_TAKE_A_CHARACTER, *objects) and not (visual and operator):
        return None
    name, argument = (name[0], name[1]) if name.startswith(_TAKE_A_CHARACTER) else (name, "")
    count = min(prod(counts), MAX_COUNT) if counts else 0
    return ViCommand(name, count, operator, argument, register or '"')
