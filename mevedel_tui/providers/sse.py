"""Server-sent events, taken from all that has arrived at once."""

import codecs
import io


class EventSplitter:
    """Gives the data of each event, however the stream is cut. No dialect needs other fields."""

    def __init__(self) -> None:
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._decode = io.IncrementalNewlineDecoder(utf8, translate=True).decode
        self._partial: list[str] = []  # of a line
        self._data: list[str] = []  # of an event

    def feed(self, piece: bytes) -> list[str]:
        """The events that this piece completes. An empty piece ends the stream."""
        *lines, partial = self._decode(piece, final=not piece).split("\n")
        if lines:
            lines[0] = "".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(partial)
        events, data = [], self._data
        for line in lines:
            if line.startswith("data:"):
                data.append(line[5:].removeprefix(" "))
            elif data and not line:
                events.append("\n".join(data))
                data.clear()
        return events
