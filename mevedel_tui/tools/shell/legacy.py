"""Lines of a command's output that are not UTF-8, such as those of an old file."""

from ...values.text import well_formed
from ...workspace.decoding import decode

MAX_GUESSES = 4  # for one command, since each takes long and its output may be endless noise


class LegacyLines:
    """Reads them as Read would read the file, and leaves the other lines alone."""

    def __init__(self) -> None:
        self.doubt = ""
        self._encoding = "utf-8"
        self._guesses = 0

    def readable(self, text: str) -> str:
        """`text` was decoded as UTF-8, with `surrogateescape` for the bytes that are not."""
        if well_formed(text) == text:
            return text
        if self._guesses < MAX_GUESSES and "\0" not in text:
            self._guesses += 1
            decoded = decode(_bytes(text))
            self._encoding, self.doubt = decoded.encoding, decoded.doubt
        return "\n".join(map(self._line, text.split("\n")))

    def _line(self, line: str) -> str:
        return line if well_formed(line) == line else _bytes(line).decode(self._encoding, "replace")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
