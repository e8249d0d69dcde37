"""Frames over a pair of pipes, the same at both ends.

Each direction is one zlib stream of frames: a kind, a number, a length and a body. Threads do the
writing, compressing and reading, so neither a large frame nor a stalled pipe holds up an event
loop, and the heartbeat goes on while the loop is busy.
"""

import asyncio
import os
import select
import struct
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

from ...values.errors import MevedelError

MARKER = b"\0mevedel worker\0"  # precedes the worker's frames, as a login may print anything
BEAT_SECONDS = 2.0
MAX_FRAME_BYTES = 256 << 20
_MAX_BANNER_BYTES = 1 << 20
_CHUNK = 1 << 20
_HEAD = struct.Struct(">BII")


class FrameKind(IntEnum):
    BEAT = 0
    # From the client. A worker has no frame with which to ask for anything.
    CALL = 1
    POST = 2
    CANCEL = 3
    CLOSE = 4
    # From the worker. Each call ends in one of the first three.
    ANSWER = 5
    ERROR = 6
    CANCELLED = 7
    PROGRESS = 8
    EVENT = 9


class WireFrame(NamedTuple):
    kind: FrameKind
    number: int = 0  # of the call that it belongs to
    body: bytes = b""


def within_limit(body: bytes) -> bytes:
    """Fails the one call. The other end would close the link, and again at each new attempt."""
    if len(body) > MAX_FRAME_BYTES:
        raise MevedelError(f"It is over the {MAX_FRAME_BYTES >> 20} MiB that the link can carry.")
    return body


class Channel:
    def __init__(self, reading: IO[bytes], writing: IO[bytes]) -> None:
        self._reading = reading
        self._inflater = zlib.decompressobj()
        self._packed = b""  # read, and not yet inflated
        self._inflated = bytearray()
        self._outbox: SimpleQueue[WireFrame | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write, args=[writing], daemon=True)
        self._writer.start()

    def send(self, kind: FrameKind, number: int = 0, body: bytes = b"") -> None:
        self._outbox.put(WireFrame(kind, number, body))

    def finish(self, patience: float = 0) -> None:
        """Close the writing end, behind what has been sent."""
        self._outbox.put(None)
        self._writer.join(patience)

    def skip_banner(self, patience: float) -> None:
        banner = b""
        while MARKER not in banner:
            if len(banner) > _MAX_BANNER_BYTES:
                raise ConnectionError("What answers there is not a worker")
            banner += self._read(patience)
        self._packed = banner.partition(MARKER)[2]

    def receive(self, patience: float) -> WireFrame:
        """Blocking. After a `TimeoutError` it can be tried again, after a `ConnectionError` not.

        Any byte is a sign of life, so a large frame on a slow link is no stall.
        """
        try:
            self._fill(_HEAD.size, patience)
            kind, number, size = _HEAD.unpack_from(self._inflated)
            kind = FrameKind(kind)
            if size > MAX_FRAME_BYTES:
                raise ConnectionError(f"A message was over {MAX_FRAME_BYTES >> 20} MiB")
            self._fill(end := _HEAD.size + size, patience)
        except (zlib.error, ValueError) as error:
            raise ConnectionError("Something else has written to the link") from error
        body = bytes(memoryview(self._inflated)[_HEAD.size : end])
        del self._inflated[:end]
        return WireFrame(kind, number, body)

    def listen(self, hear: Callable[[WireFrame | OSError], object], patience: float) -> None:
        """Tell `hear`, on the running loop, of each frame, each spell of silence and the end."""
        soon = asyncio.get_running_loop().call_soon_threadsafe

        def read() -> None:
            with self._reading, suppress(RuntimeError):  # the loop may have closed
                while True:
                    try:
                        soon(hear, self.receive(patience))
                    except TimeoutError as silence:
                        soon(hear, silence)
                    except OSError as end:
                        soon(hear, end)
                        return

        threading.Thread(target=read, daemon=True).start()

    def _fill(self, size: int, patience: float) -> None:
        while len(self._inflated) < size:
            more = self._inflater.decompress(self._packed, _CHUNK)
            self._inflated += more
            if self._inflater.eof:
                raise ConnectionError("The link was closed")
            self._packed = self._inflater.unconsumed_tail if more else self._read(patience)

    def _read(self, patience: float) -> bytes:
        if not select.select([self._reading], [], [], patience)[0]:
            raise TimeoutError("There was no answer")
        if not (data := os.read(self._reading.fileno(), _CHUNK)):
            raise ConnectionError("The link was closed")
        return data

    def _write(self, pipe: IO[bytes]) -> None:
        deflater = zlib.compressobj(1)
        with suppress(OSError), pipe:  # the reader learns of a broken link too
            while frame := self._next():
                head = _HEAD.pack(frame.kind, frame.number, len(frame.body))
                _write_all(pipe, deflater.compress(head))
                for start in range(0, len(frame.body), _CHUNK):
                    _write_all(pipe, deflater.compress(frame.body[start : start + _CHUNK]))
                if self._outbox.empty():
                    _write_all(pipe, deflater.flush(zlib.Z_SYNC_FLUSH))
            _write_all(pipe, deflater.flush(zlib.Z_SYNC_FLUSH))

    def _next(self) -> WireFrame | None:
        try:
            return self._outbox.get(timeout=BEAT_SECONDS)
        except Empty:
            return WireFrame(FrameKind.BEAT)


def _write_all(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(pipe.fileno(), rest) :]
