"""A file as lines that can be replaced while every other byte stays as it is. Pure."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from msgspec import Struct

from ...host.decoding import decode
from .errors import PatchError

_ENDING = re.compile(r"\r\n?|\n")
_STRIDE = 4096  # characters whose lines are counted at once
_NEAR = 16  # lines, which are quicker to pass one by one


class UnwritableError(PatchError):
    """New text has no sure spelling in the file's encoding. The message follows the file's name."""


class Splice(Struct, frozen=True):
    """Puts `lines` in place of those at the indexes from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


class TextFile(Struct, frozen=True):
    """A file's lines, and what it takes to write them back.

    `stored` is the whole file as one string, which the codec `storage` turns back into its exact
    bytes. That is Latin-1, a character for each byte, unless the encoding's newline is wider than a
    byte.
    """

    lines: list[str]  # without their endings
    stored: str = ""
    storage: str = "latin-1"
    encoding: str = "utf-8"
    bom: bytes = b""
    guessed: bool = False
    doubt: str = ""

    @classmethod
    def parse(cls, data: bytes, charset: str = "") -> Self | None:
        """A file's lines. None if it is binary, or could not be put together again."""
        decoded = decode(data, charset)
        encoding = decoded.encoding
        if "\0" in decoded.text:
            return None
        mark = "\ufeff".encode(encoding, "ignore")
        bom = mark if data.startswith(mark) else b""
        storage = "latin-1" if "\n".encode(encoding) == b"\n" else encoding
        stored = data.removeprefix(bom).decode(storage, "replace")
        lines = split_lines(decoded.text)
        if len(lines) != _count(stored) or bom + stored.encode(storage, "replace") != data:
            return None
        return cls(lines, stored, storage, encoding, bom, decoded.guessed, decoded.doubt)

    @property
    def plain(self) -> str:
        """The text as the model reads it, with lines that end in `\\n`."""
        return "\n".join(self.lines) + "\n" * self.stored.endswith(("\r", "\n"))

    @property
    def mixes_endings(self) -> bool:
        returns, feeds, pairs = map(self.stored.count, ("\r", "\n", "\r\n"))
        return bool(returns and feeds) and not returns == feeds == pairs

    def spliced(self, splices: Sequence[Splice], final_newline: bool | None = None) -> bytes:
        """The file's bytes after splices that do not overlap. Raises UnwritableError."""
        stored, unended = self.stored, self.stored[-1:] not in "\r\n"
        if unended:
            stored += _newline(stored, len(stored))
        offsets = _offsets(stored, (n for splice in splices for n in (splice.start, splice.end)))
        splices = sorted(splices, key=lambda splice: (splice.start, splice.end))
        removed = "".join(stored[offsets[each.start] : offsets[each.end]] for each in splices)
        added = iter(self._encoded([line for each in splices for line in each.lines], removed))
        pieces, done = [], 0
        for splice in splices:
            newline = _newline(stored, offsets[splice.start])
            pieces.append(stored[done : offsets[splice.start]])
            pieces += (next(added).decode(self.storage) + newline for _ in splice.lines)
            done = offsets[splice.end]
        result = "".join([*pieces, stored[done:]])
        if unended if final_newline is None else not final_newline:
            result = result.removesuffix("\n").removesuffix("\r")
        return self.bom + result.encode(self.storage)

    def _encoded(self, lines: list[str], removed: str) -> list[bytes]:
        """Encode new lines. Under a guess, a character can only get back the bytes that it had."""
        if self.guessed:
            carried = set(removed.encode(self.storage).decode(self.encoding, "ignore"))
            for character in "".join(lines):
                if not (character.isascii() or character in carried):
                    raise UnwritableError(
                        f"is {self.doubt}, so `{character}` is not written. Use an ASCII escape, "
                        "or ask the user for the encoding, to set as `charset` in .editorconfig."
                    )
        elif self.doubt and any("�" in line for line in lines):
            raise UnwritableError(
                f"has bytes that are not valid {self.encoding}, which writing `�` would lose. "
                "Leave that line alone, write the character that was meant, or use a command."
            )
        try:
            return [line.encode(self.encoding) for line in lines]
        except UnicodeEncodeError as error:
            raise UnwritableError(
                f"is in {self.encoding}, which has no `{error.object[error.start]}`. "
                "Write it another way."
            ) from None


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    lines = with_lf(text).split("\n")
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
        while index - line > _NEAR and at < len(marks):
            if line + (ahead := marks.count("\n", at, at + _STRIDE)) >= index:
                break
            at, line = at + _STRIDE, line + ahead
        while line < index:
            at, line = marks.index("\n", at) + 1, line + 1
        offsets[index] = at
    return offsets


def _newline(text: str, offset: int) -> str:
    """The ending for a new line: that of the line in its place, else of the one above."""
    if ending := _ENDING.search(text, offset):
        return ending[0]
    above = text[: max(text.rfind("\r"), text.rfind("\n")) + 1]
    return next(filter(above.endswith, ("\r\n", "\r")), "\n")
