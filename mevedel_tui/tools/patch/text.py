"""A file as lines that can be replaced while every other byte stays as it is. Pure."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from msgspec import Struct

from ...workspace.decoding import decode

_ENDING = re.compile(r"\r\n?|\n")
_STRIDE = 4096  # characters whose lines are counted at once


class Splice(Struct, frozen=True):
    """Puts `lines` in place of those at the indexes from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


class TextFile(Struct, frozen=True):
    """`stored` is the whole file as one string that `storage` turns back into its exact bytes.

    That is Latin-1, a character for each byte, unless the encoding's newline is wider than a byte.
    """

    lines: list[str]  # without their endings
    stored: str = ""
    storage: str = "latin-1"
    encoding: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def parse(cls, data: bytes) -> Self | None:
        """None for a binary file, and for one that could not be put together again."""
        decoded = decode(data)
        encoding = decoded.encoding
        if "\0" in decoded.text:
            return None
        mark = "\ufeff".encode(encoding, "ignore")
        bom = mark if data.startswith(mark) else b""
        storage = "latin-1" if "\n".encode(encoding) == b"\n" else encoding
        stored = data.removeprefix(bom).decode(storage, "replace")
        lines = _split(decoded.text)
        if len(lines) != _count(stored) or bom + stored.encode(storage, "replace") != data:
            return None
        return cls(lines, stored, storage, encoding, bom)

    def spliced(self, splices: Sequence[Splice], final_newline: bool | None = None) -> bytes:
        """The splices do not overlap, and hold only characters that the encoding has."""
        stored, unended = self.stored, self.stored[-1:] not in "\r\n"
        if unended:
            stored += _newline(stored, len(stored))
        offsets = _offsets(stored, (n for splice in splices for n in (splice.start, splice.end)))
        pieces, done = [], 0
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            newline = _newline(stored, offsets[splice.start])
            pieces.append(stored[done : offsets[splice.start]])
            pieces += (self._as_stored(line) + newline for line in splice.lines)
            done = offsets[splice.end]
        result = "".join([*pieces, stored[done:]])
        if unended if final_newline is None else not final_newline:
            result = result.removesuffix("\n").removesuffix("\r")
        return self.bom + result.encode(self.storage)

    def _as_stored(self, line: str) -> str:
        return line.encode(self.encoding).decode(self.storage)


def _split(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _count(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n") + (text[-1:] not in "\r\n")


def _offsets(text: str, indexes: Iterable[int]) -> dict[int, int]:
    """Where the lines with these indexes start, without making an object for every line."""
    marks = text.replace("\r\n", " \n").replace("\r", "\n")
    offsets, at, line = {}, 0, 0
    for index in sorted(indexes):
        while at < len(marks) and line + (ahead := marks.count("\n", at, at + _STRIDE)) < index:
            at, line = at + _STRIDE, line + ahead
        while line < index:
            at, line = marks.index("\n", at) + 1, line + 1
        offsets[index] = at
    return offsets


def _newline(text: str, offset: int) -> str:
    """A new line ends as the line in its place does, else as the one above."""
    if ending := _ENDING.search(text, offset):
        return ending[0]
    above = text[: max(text.rfind("\r"), text.rfind("\n")) + 1]
    return next(filter(above.endswith, ("\r\n", "\r")), "\n")
