"""Server-sent events, taken from all that has arrived at once.

A server sends each token as an event, in an HTTP chunk and a TLS record of its own. Work done
for each of those would be most of what a reply costs, so they are joined before httpx sees them.
"""

import codecs
import io
import re
import ssl
from contextlib import suppress

import h11
import httpx
from h11._readers import READERS, ChunkedReader
from h11._receivebuffer import ReceiveBuffer

_NEXT_CHUNK = re.compile(rb"\r\n0*([1-9A-Fa-f][0-9A-Fa-f]{0,7})\r\n")
_RECORD_BYTES = 16 * 2**10  # the most that one holds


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


class _JoiningReader(ChunkedReader):
    """Adds to a chunk the plain, whole ones that wait behind it. h11 judges all others as ever."""

    def __call__(self, buf: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        event = super().__call__(buf)
        if not (isinstance(event, h11.Data) and event.chunk_end):
            return event
        waiting, taken, chunks = bytes(buf), 0, [event.data]
        while head := _NEXT_CHUNK.match(waiting, taken):
            start = head.end()
            if (end := start + int(head[1], 16)) > len(waiting):
                break
            chunks.append(waiting[start:end])
            taken = end
        buf.maybe_extract_at_most(taken)
        return h11.Data(b"".join(chunks), event.chunk_start, chunk_end=True)


def join_chunks() -> None:
    """Have h11 join chunks. It has no public way to, so its version is pinned."""
    READERS[h11.SEND_BODY]["chunked"] = _JoiningReader  # type: ignore[index]


def join_records(response: httpx.Response) -> None:
    """Have each read of this response's connection give all the TLS records that have arrived."""
    stream = response.extensions["network_stream"]

    async def read(max_bytes: int, timeout: float | None = None) -> bytes:
        records = [await type(stream).read(stream, max_bytes, timeout)]
        with suppress(ssl.SSLWantReadError, ssl.SSLZeroReturnError):
            while records[-1]:
                records.append(tls.read(_RECORD_BYTES))  # from memory, so it never waits
        return b"".join(records)

    if tls := stream.get_extra_info("ssl_object"):
        stream.read = read
