"""How much a server may send, on either transport, before it counts as flooding."""

import time

from .records import McpFault

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_MESSAGES = 5_000  # in one window
WINDOW_SECONDS = 10

_BYTES_PER_MESSAGE = 64 * 1024  # so that a large message counts as many


class FloodLimit:
    def __init__(self) -> None:
        self._since = time.monotonic()
        self._count = 0.0

    def check(self, messages: int, received: int, unfinished: int) -> None:
        """Count the `received` bytes. `unfinished` is the size so far of the last message."""
        if time.monotonic() - self._since > WINDOW_SECONDS:
            self._since, self._count = time.monotonic(), 0
        self._count += messages + received / _BYTES_PER_MESSAGE
        if unfinished > MAX_MESSAGE_BYTES:
            raise McpFault(f"sent a message of over {MAX_MESSAGE_BYTES // 1024**2} MiB")
        if self._count > MAX_MESSAGES:
            rate = f"{MAX_MESSAGES:,} messages in {WINDOW_SECONDS} seconds"
            raise McpFault(f"flooded the connection, with over {rate}")
