"""A caller's regular expression as ripgrep's arguments.

Ripgrep takes a file's bytes for UTF-8 with `\\n` endings, and Read decodes them. So the walk also
names each file in which that could hide a match, and the match is then sought in its clean text.
"""

import re
from typing import Self
from unicodedata import normalize

from msgspec import Struct

# Told the encoding, ripgrep replaces bad bytes by one character, and a literal keeps it fast.
_NOT_UTF_8 = ("--encoding=utf-8", "--regexp", r"\x{FFFD}")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|(?<!\\)\.|\\[wWSDpPxuU]|\[\^")
_MARKS = "\u0300-\u036f\u1160-\u11ff\u3099\u309a"  # accents, Hangul's later parts, kana's voicing
_LETTER = re.compile(rf"\w[{_MARKS}]+|[^\0-\x7f][{_MARKS}]*")
_TOKEN = re.compile(rf"\\.|\(\?P?<\w+>|\[\^?\]?|\]|{_LETTER.pattern}|.", re.DOTALL)


class Pattern(Struct, frozen=True):
    regex: str
    ignore_case: bool = False
    multiline: bool = False

    @classmethod
    def literal(cls, text: str, ignore_case: bool) -> Self:
        return cls(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text), ignore_case)

    @property
    def exact(self) -> list[str]:
        """For clean text."""
        case = ["--ignore-case"] if self.ignore_case else []
        lines = ["--multiline", "--multiline-dotall"] if self.multiline else []
        return ["--crlf", *case, *lines, "--regexp", _however_composed(self.regex)]

    @property
    def generous(self) -> list[str]:
        """For files as they were saved. A pattern of plain words keeps its faster search."""
        encodings = _NOT_UTF_8 if _BEYOND_ASCII.search(self.regex) else ()
        endings = ["--regexp", r"\r"] if self.multiline else []
        return [*self.exact, *encodings, *endings]


def _however_composed(regex: str) -> str:
    """`é` is one character, or `e` and an accent. Nobody can tell which, so both match."""
    if regex.isascii():
        return regex
    parts: list[str] = []
    opened: list[int] = []  # where each unclosed `[` is among the parts
    for token in _TOKEN.findall(regex):
        if token[0] == "[":
            opened.append(len(parts))
        elif token == "]" and opened:
            start = opened.pop()
            members, parts = parts[start:], parts[:start]
            token = "".join([*members, token]) if opened else _class(members)
        elif not opened and _LETTER.fullmatch(token):
            token = _either(_forms(token))
        parts.append(token)
    return "".join(parts)


def _class(members: list[str]) -> str:
    """A class holds single characters, so the decomposed forms of its letters go beside it."""
    letters = [] if members[0].startswith("[^") else filter(_LETTER.fullmatch, members)
    longer = [form for letter in letters for form in _forms(letter) if len(form) > 1]
    composed = (normalize("NFC", each) if len(each) > 1 else each for each in members)
    return _either([*longer, "".join([*composed, "]"])])


def _forms(letter: str) -> list[str]:
    return list(dict.fromkeys((normalize("NFD", letter), letter, normalize("NFC", letter))))


def _either(choices: list[str]) -> str:
    return f"(?:{'|'.join(choices)})" if len(choices) > 1 else choices[0]
