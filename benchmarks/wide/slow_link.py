"""`slow_link.py MILLISECONDS COMMAND...` runs a command behind that round trip, for `--via`."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO


def relay(source: IO[bytes], sink: IO[bytes], delay: float) -> Thread:
    chunks: SimpleQueue[tuple[float, bytes] | None] = SimpleQueue()

    def read() -> None:
        while data := os.read(source.fileno(), 1 << 20):
            chunks.put((time.monotonic() + delay, data))
        chunks.put(None)

    def write() -> None:
        with suppress(OSError), sink:
            for due, data in iter(chunks.get, None):
                time.sleep(max(due - time.monotonic(), 0))
                sink.write(data)
                sink.flush()

    Thread(target=read, daemon=True).start()
    (writer := Thread(target=write, daemon=True)).start()
    return writer


if __name__ == "__main__":
    one_way = float(sys.argv[1]) / 2000
    process = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    relay(sys.stdin.buffer, process.stdin, one_way)
    relay(process.stdout, sys.stdout.buffer, one_way).join()
    sys.exit(process.wait())
