"""Joins the HTTP chunks and TLS records that arrive together, before httpx sees them.

A server sends each token in a chunk and a record of its own, and the work that httpx does for each
would be most of what a reply costs. No library has a public way to join them, so all use of h11's
and httpcore's internals is here. h11 is pinned, and `tests/providers/test_joined_reads.py` checks
that they still hold.
"""

import re
import ssl

import h11
import httpx
from h11._readers import READERS, ChunkedReader
from h11._receivebuffer import ReceiveBuffer

_NEXT_CHUNK = re.compile(rb"\r\n0*([1-9A-Fa-f][0-9A-Fa-f]{0,7})\r\n")
_RECORD_BYTES = 16 * 2**10  # the most that one holds


class _JoiningReader(ChunkedReader):
    """Adds to a chunk the plain, whole ones that wait behind it. h11 itself reads all others."""

    def __call__(self, buf: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        event = super().__call__(buf)
        if not (isinstance(event, h11.Data) and event.chunk_end):
            return event
        waiting, taken, chunks = buf._data, 0, bytearray(event.data)
        while head := _NEXT_CHUNK.match(waiting, taken):
            start = head.end()
            if (end := start + int(head[1], 16)) > len(waiting):
                break
            chunks += waiting[start:end]
            taken = end
        buf.maybe_extract_at_most(taken)
        return h11.Data(bytes(chunks), event.chunk_start, chunk_end=True)


def join_chunks() -> None:
    """Have h11 join chunks, for all its users in this process. Each still reads the same bytes."""
    READERS[h11.SEND_BODY]["chunked"] = _JoiningReader  # type: ignore[index]


def join_records(response: httpx.Response) -> None:
    """Have each read of this response's connection give all the TLS records that have arrived."""
    stream = response.extensions["network_stream"]
    damage: ssl.SSLError | None = None  # it waits until the good records before it are read

    async def read(max_bytes: int, timeout: float | None = None) -> bytes:
        nonlocal damage
        if damage:
            raise damage
        records = [await type(stream).read(stream, max_bytes, timeout)]
        try:
            while records[-1]:
                records.append(tls.read(_RECORD_BYTES))  # from memory, so it never waits
        except (ssl.SSLWantReadError, ssl.SSLZeroReturnError):
            pass
        except ssl.SSLError as error:
            damage = error
        return b"".join(records)

    if tls := stream.get_extra_info("ssl_object"):
        stream.read = read
