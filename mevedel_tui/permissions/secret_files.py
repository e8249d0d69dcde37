"""Reads the secret values out of the withheld files of a workspace and of the home. Blocking.

A file is read again only after it has changed. A value stays known when its file has gone, since
git and old output still hold it.
"""

import os
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse, islice

from msgspec import Struct

from ..host.file_status import is_there, stamp_of
from ..masking.extraction import in_file
from ..masking.secret import Secret
from ..values.errors import MevedelError
from .files import FilePolicy
from .secret_names import is_secret_file, is_suspect

MAX_CREDENTIAL_BYTES = 1024 * 1024
MAX_RULED_OUT_BYTES = 64 * 1024  # a rule may cover a folder of data
MAX_RULED_OUT_FILES = 200
MAX_RULED_OUT_VALUES = 20_000
LEAST_VALUES = 100  # from each file even so, or a folder of data could use up the share of a key

_FILES_IN_A_PLACE = 50
_QUICK_SECONDS = 0.02
_PATIENCE_SECONDS = 1.0


class FoundSecrets(Struct, frozen=True):
    secrets: frozenset[Secret] = frozenset()
    opened: str = ""  # the text of the secret files that a rule lets the model read


class SecretFiles:
    def __init__(self) -> None:
        self._watched: set[str] = set()
        self._read: dict[str, tuple[tuple[int, ...], str]] = {}  # each file's stamp and text
        self._secrets = frozenset[Secret]()
        self._room = MAX_RULED_OUT_VALUES
        self._lock = threading.Lock()
        self._search: threading.Thread | None = None
        self._slow = False

    def search(self, files: FilePolicy, patient: bool) -> None:
        """Look for new files at any depth. Where that is slow, it ends in the background."""
        was_slow = self._slow
        if not (was_slow or files.survey.is_busy) and self._walk(files, _QUICK_SECONDS):
            return
        with self._lock:
            if not (self._search and self._search.is_alive()):
                self._search = threading.Thread(target=self._walk, args=(files,), daemon=True)
                self._search.start()
            search = self._search
        if patient or not was_slow:
            search.join(_PATIENCE_SECONDS)
            self._slow |= search.is_alive()

    def collect(self, files: FilePolicy, named: Iterable[str] = ()) -> FoundSecrets:
        """From the files found so far, those in the usual places, and the secret ones `named`."""
        fresh = [*_usual(files), *filter(files.protected.secret, named)]
        with self._lock:
            self._watched.update(fresh)
            self._watched = {path for path in self._watched if self._update(path, files)}
            allowed = (p for p in self._watched if files.protected.secret(p))
            texts = [self._read[path][1] for path in sorted(allowed) if not files.withheld(path)]
            return FoundSecrets(self._secrets, "\n".join(texts))

    def _walk(self, files: FilePolicy, seconds: float | None = None) -> bool:
        """False if the time ran out."""
        began = time.monotonic()
        try:
            found = files.survey.below(str(files.places.root), seconds=seconds)
        except MevedelError:
            self._slow = True
            return False
        ruled_out = (path for top in found.ruled_out for path in _files_below(top))
        paths = [*found.secrets, *islice(ruled_out, MAX_RULED_OUT_FILES)]
        with self._lock:
            self._watched.update(paths)
        self._slow = time.monotonic() - began > _QUICK_SECONDS
        return True

    def _update(self, path: str, files: FilePolicy) -> bool:
        """Read a file's secrets again if it has changed. False if there is no such file."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return False
        stamp = stamp_of(status)
        if path not in self._read or self._read[path][0] != stamp:
            credentials = files.protected.secret(path)
            text = text_of(path, MAX_CREDENTIAL_BYTES if credentials else MAX_RULED_OUT_BYTES)
            self._read[path] = stamp, text
            values = in_file(os.path.basename(path), text, credentials)
            if new := (set(values) - self._secrets) if credentials else self._share(values):
                self._secrets |= new
        return True

    def _share(self, values: Iterable[Secret]) -> set[Secret]:
        """As many of a ruled-out file's values as there is room for. A known one takes none."""
        share = set[Secret]()
        for value in filterfalse(self._secrets.__contains__, values):
            share.add(value)
            if len(share) >= max(self._room, LEAST_VALUES):
                break
        self._room -= len(share)
        return share


def text_of(path: str, limit: int = MAX_CREDENTIAL_BYTES) -> str:
    """The start of a text file. Some password managers make `.env` a pipe, which is not opened."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):
            with open(path, encoding="utf-8", errors="replace") as file:
                return "" if "\0" in (text := file.read(limit)) else text
    return ""


def _usual(files: FilePolicy) -> Iterator[str]:
    """The files that cost next to nothing to find."""
    root, protected = str(files.places.root), files.protected
    yield f"{root}/.git/config"  # a remote's URL may hold a token
    for folder in {root, str(files.places.cwd)}:
        with suppress(OSError):
            yield from filter(is_secret_file, _suspects(folder, os.stat(folder).st_ctime_ns))
    for place in filter(is_there, protected.secret_places):
        if not place.endswith("history"):  # large, and never the same twice
            yield from _entries(place)[:_FILES_IN_A_PLACE] or [place]


@lru_cache(maxsize=4)
def _suspects(folder: str, changed: int) -> list[str]:
    return [path for path in _entries(folder) if is_suspect(os.path.basename(path))]


def _entries(folder: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder)]
    except OSError:
        return []


def _files_below(top: str) -> Iterator[str]:
    yield top
    for folder, _, names in os.walk(top):
        yield from (f"{folder}/{name}" for name in names)
