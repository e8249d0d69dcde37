"""Lines of a command's output that are not UTF-8, such as those of an old file."""

from ...host.decoding import decode
from ...values.text import well_formed


class LegacyLines:
    """The first of them decide the encoding of all, since a guess takes long. Others stay."""

    def __init__(self) -> None:
        self.doubt = ""
        self._encoding = "utf-8"

    def readable(self, text: str) -> str:
        """`text` was decoded as UTF-8, with `surrogateescape` for the bytes that are not."""
        if well_formed(text) == text:
            return text
        lines = text.split("\n")
        if not self.doubt and "\0" not in text:  # binary output has no encoding
            decoded = decode(_bytes("\n".join(each for each in lines if well_formed(each) != each)))
            self._encoding, self.doubt = decoded.encoding, decoded.doubt
        return "\n".join(map(self._line, lines))

    def _line(self, line: str) -> str:
        return line if well_formed(line) == line else _bytes(line).decode(self._encoding, "replace")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
