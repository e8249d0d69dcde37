"""A caller's regular expression as ripgrep's arguments.

Ripgrep takes a file's bytes for UTF-8 with `\\n` endings, and Read decodes them. So the walk also
names each file in which that could hide a match, and the match is then sought in its clean text.
"""

import re
from typing import Self

from msgspec import Struct

# Told the encoding, ripgrep replaces bad bytes by one character, and a literal keeps it fast.
_NOT_UTF_8 = ("--encoding=utf-8", "--regexp", r"\x{FFFD}")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|(?<!\\)\.|\\[wWSDpPxuU]|\[\^")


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
        return ["--crlf", *case, *lines, "--regexp", self.regex]

    @property
    def generous(self) -> list[str]:
        """For files as they were saved. A pattern of plain words keeps its faster search."""
        encodings = _NOT_UTF_8 if _BEYOND_ASCII.search(self.regex) else ()
        endings = ["--regexp", r"\r"] if self.multiline else []
        return [*self.exact, *encodings, *endings]
