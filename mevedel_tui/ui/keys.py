"""Decodes what a terminal sends into keys, with the names that the keymap uses, for both fronts.

The toolkits' own parsers miss Shift+Enter, garble what an input method commits, and type out a
sequence that they do not know. Here such a sequence is no key at all.
"""

import re
import sys
from collections.abc import Iterator
from unicodedata import name as unicode_name

from .presses import Key

# In the order of a name.
_MODIFIERS = (("alt", 2), ("ctrl", 4), ("hyper", 16), ("meta", 32), ("shift", 1), ("super", 8))
_SHIFT, _ALT, _CTRL, _CHORD = 1, 2, 4, 0b111110
_ENDING_HOLDS = {"$": _SHIFT, "^": _CTRL, "@": _CTRL | _SHIFT}  # rxvt's way to say so
_CODED = re.compile(r"\x1b\[(\d{0,7})[\d:]*(?:;(\d{0,3})(?::([123]))?(?:;([\d:]+))?)?u")
_OTHER_KEY = re.compile(r"\x1b\[27;(\d{1,3});(\d{1,7})~")
_DIGIT = re.compile(r"\x1b\[1;([5-8])([p-y])")  # mintty's Ctrl with 0 to 9
_FUNCTION = re.compile(r"\x1b[\[O](\d*)(?:;(\d{1,3})(?::[12])?)?([A-Z~$^@])")

_BY_LETTER = dict(
    zip("ABCDHFPQRSM", "up down right left home end f1 f2 f3 f4 enter".split(), strict=True)
)
_F_NUMBERS = (11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34)
_BY_NUMBER = {
    **dict(enumerate("home insert delete end pageup pagedown home end".split(), 1)),
    **{number: f"f{nth}" for nth, number in enumerate(_F_NUMBERS, 1)},
}
_BY_CODE = {
    8: "backspace",
    9: "tab",
    13: "enter",
    27: "escape",
    127: "backspace",
    **dict(enumerate(("print_screen", "pause", "menu"), 57361)),
    **dict(enumerate((f"f{nth}" for nth in range(13, 36)), 57376)),
    57414: "enter",  # this and the rest are the keypad's
    **dict(enumerate("left right up down pageup pagedown home end insert delete".split(), 57417)),
}
_SHORT_NAMES = {
    "/": "slash",
    "\\": "backslash",
    "@": "at",
    "_": "underscore",
    "-": "minus",
    "+": "plus",
}
_IRREGULAR = {
    "\x1b[Z": Key("shift+tab"),
    "\x1b\t": Key("shift+tab"),  # this and the next are the Linux console's
    **{f"\x1b[[{letter}": Key(f"f{number}") for number, letter in enumerate("ABCDE", 1)},
    **{f"\x1b[{letter.lower()}": Key(f"shift+{_BY_LETTER[letter]}") for letter in "ABCD"},  # rxvt
    **{f"\x1bO{letter.lower()}": Key(f"ctrl+{_BY_LETTER[letter]}") for letter in "ABCD"},
}
_KEYPAD = {f"\x1bO{chr(ord(each) + 0x40)}": each for each in "*+-./0123456789"}
_KEYPAD_CODES = {**dict(enumerate(b"0123456789./*-+", 57399)), 57415: ord("=")}
_PRIVATE_USE = range(0xE000, 0xF900)  # where the kitty protocol puts keys that type nothing


def keys_in(piece: str) -> Iterator[Key]:
    """The keys that a piece of input stands for.

    `piece` is one escape sequence, or a run of characters with no escape in it.
    """
    piece = _KEYPAD.get(piece, piece)
    if piece in _IRREGULAR:
        yield _IRREGULAR[piece]
    elif len(piece) == 1 or not piece.startswith("\x1b"):
        yield from map(_key, map(ord, piece))
    elif len(piece) == 2:
        alone = _key(ord(piece[1]))
        yield Key(_key(ord(piece[1]), _ALT).name, after_escape=alone if alone.text else None)
    elif digit := _DIGIT.fullmatch(piece):
        yield _chord(str(ord(digit[2]) - ord("p")), _held(digit[1]))
    elif coded := _CODED.fullmatch(piece):
        yield from _kitty(*coded.groups(""))
    elif other := _OTHER_KEY.fullmatch(piece):
        yield _key(int(other[2]), _held(other[1]))
    elif function := _FUNCTION.fullmatch(piece):
        number, held, letter = function.groups("")
        if name := _BY_LETTER.get(letter) or _BY_NUMBER.get(int(number[:3] or 0)):
            yield _chord(name, _held(held) | _ENDING_HOLDS.get(letter, 0))


def _kitty(code: str, held: str, event: str, text: str) -> Iterator[Key]:
    if event == "3":  # a release
        return
    # macOS types with Alt held, and an input method can commit many characters at once.
    if text and not _held(held) & _CHORD & ~_ALT:
        yield from (_key(int(each[:7])) for each in text.split(":") if each)
    elif code:
        number = _KEYPAD_CODES.get(int(code), int(code))
        if number in _BY_CODE or number not in _PRIVATE_USE:
            yield _key(number, _held(held))


def _held(parameter: str) -> int:
    """The modifiers, less Caps Lock and Num Lock."""
    return max(int(parameter or 1) - 1, 0) & (_CHORD | _SHIFT)


def _key(code: int, held: int = 0) -> Key:
    if name := _BY_CODE.get(code):
        return _chord(name, held)
    if code < 0x20:
        return _chord(_name(chr(code + 0x40).lower()) if code else "@", held | _CTRL)
    character = chr(code) if code <= sys.maxunicode else "\ufffd"
    if held & _CHORD:
        return _chord(_name(character.lower()), (held | _SHIFT) if character.isupper() else held)
    character = character.upper() if held else character
    return Key(_name(character), character)


def _chord(name: str, held: int) -> Key:
    return Key("+".join([*(word for word, bit in _MODIFIERS if held & bit), name]))


def _name(character: str) -> str:
    if character.isalnum():
        return character
    spelt = _SHORT_NAMES.get(character) or unicode_name(character[0], character)
    return re.sub("[ -]", "_", spelt.lower())
