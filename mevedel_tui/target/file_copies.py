"""The copies of files as the model saw them, with which a later version is compared.

They reach the store a moment later and together, since no request should wait for the disk to sync
one. A copy that a kill takes costs only a diff: the change is then told without it.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

from ..host.store import StoreError

if TYPE_CHECKING:
    from ..storage.checkpoints.core import Checkpoints

_DELAY_SECONDS = 0.25


class FileCopies:
    """Holds new copies until a timer saves them. Its methods block."""

    def __init__(self, checkpoints: Callable[[], "Checkpoints"]) -> None:
        self._checkpoints = checkpoints
        self._waiting: dict[str, tuple[bytes, str]] = {}  # by digest, each with its likeness
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._saving = threading.Lock()

    def keep(self, data: bytes, like: str) -> str:
        """Keep a copy, and give its digest. `like` names an earlier version, to save room."""
        digest = sha256(data).hexdigest()
        with self._lock:
            self._waiting.setdefault(digest, (data, like))
            if not self._timer:
                self._timer = threading.Timer(_DELAY_SECONDS, self.save)
                self._timer.start()
        return digest

    def get(self, digest: str, session: str) -> bytes | None:
        with self._saving, suppress(StoreError):  # so that a copy is either waiting or stored
            if waiting := self._waiting.get(digest):
                return waiting[0]
            with self._checkpoints().reading(session) as content:
                return content(digest)
        return None

    def save(self) -> None:
        with self._saving, suppress(StoreError):
            with self._lock:
                timer, self._timer, waiting, self._waiting = self._timer, None, self._waiting, {}
            if timer:
                timer.cancel()
                self._checkpoints().keep(waiting.values())
