"""A file as lines that can be replaced while every other byte stays as it is. Pure."""

import io
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from ...workspace.decoding import decode


class Splice(Struct, frozen=True):
    """Puts `lines` in place of those at the indexes from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


class TextFile(Struct, frozen=True):
    lines: list[str]  # without their endings
    raw: list[bytes]  # the same lines as they are stored, with their endings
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
        lines = list(io.StringIO(decoded.text, newline=""))
        if "\n".encode(encoding) == b"\n":
            raw = data.removeprefix(bom).splitlines(keepends=True)
        else:
            raw = [line.encode(encoding, "replace") for line in lines]
        if len(raw) != len(lines) or bom + b"".join(raw) != data:
            return None
        return cls([line.rstrip("\r\n") for line in lines], raw, encoding, bom)

    def spliced(self, splices: Sequence[Splice], final_newline: bool | None = None) -> bytes:
        """The splices do not overlap, and hold only characters that the encoding has."""
        unended = bool(self.raw) and not self._ending(self.raw[-1])
        raw = [*self.raw[:-1], self.raw[-1] + self._newline(len(self.raw))] if unended else self.raw
        result: list[bytes] = []
        done = 0
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            newline = self._newline(splice.start)
            result += raw[done : splice.start]
            result += (line.encode(self.encoding) + newline for line in splice.lines)
            done = splice.end
        result += raw[done:]
        if result and (unended if final_newline is None else not final_newline):
            result[-1] = result[-1].removesuffix(self._ending(result[-1]))
        return self.bom + b"".join(result)

    def _ending(self, line: bytes) -> bytes:
        endings = (ending.encode(self.encoding) for ending in ("\r\n", "\n", "\r"))
        return next(filter(line.endswith, endings), b"")

    def _newline(self, index: int) -> bytes:
        """A new line ends as the line in its place does, else as the one above."""
        nearby = reversed(self.raw[max(0, index - 2) : index + 1])
        return next(filter(None, map(self._ending, nearby)), "\n".encode(self.encoding))
