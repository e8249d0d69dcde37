"""Finds saved sessions by what was said in them. Blocking.

What was said is the messages, the replies and the titles of calls, such as a command line. Results
and attachments are left out, since nearly any word is in some file that was read.
"""

import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..values.text import one_line

CACHE_CHARACTERS = 32 * 1024 * 1024
_BEFORE, _AFTER = 16, 120  # characters around a match
_SPOKEN = (b'{"type":"prompt"', b'{"type":"reply"', b'{"type":"result"')


class _Text(Struct):
    text: str = ""


class _Spoken(Struct):
    """Only these fields of an entry are decoded, which spares the long ones."""

    draft: _Text | None = None
    message: _Text | None = None
    title: str = ""


_decoder = msgspec.json.Decoder(_Spoken)


class SessionSearch:
    """Searches logs, and keeps what was said in each until that log changes."""

    def __init__(self) -> None:
        self._kept: dict[Path, tuple[tuple[int, int], str]] = {}
        self._room = CACHE_CHARACTERS
        self._lock = threading.Lock()

    def excerpts(self, logs: dict[str, Path], query: str) -> dict[str, str]:
        """For each session that holds every word, in any case, the text around the match."""
        words = query.lower().split()
        with self._lock:
            found = {name: _excerpt(self._said(path), words) for name, path in logs.items()}
        return {name: excerpt for name, excerpt in found.items() if excerpt}

    def _said(self, path: Path) -> str:
        try:
            status = path.stat()
            stamp = status.st_size, status.st_mtime_ns
            known, said = self._kept.get(path, (None, ""))
            if known != stamp:
                self._room += len(self._kept.pop(path, (stamp, ""))[1])
                if len(said := _said_in(path)) <= self._room:
                    self._kept[path] = stamp, said
                    self._room -= len(said)
        except OSError:  # deleted meanwhile
            return ""
        return said


def _said_in(path: Path) -> str:
    texts = []
    with path.open("rb", buffering=1 << 20) as lines:
        for line in lines:
            if line.startswith(_SPOKEN):
                with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
                    spoken = _decoder.decode(line)
                    part = spoken.draft or spoken.message
                    texts.append(part.text if part else spoken.title)
    return "\n".join(filter(None, texts))


def _excerpt(said: str, words: list[str]) -> str:
    if not words:
        return ""
    lowered = said.replace("İ", "i").lower()  # the one letter whose lower case is longer
    if not all(word in lowered for word in words):
        return ""
    if (at := lowered.find(" ".join(words))) < 0:
        at = lowered.find(max(words, key=len))
    start = said.rfind("\n", 0, at) + 1
    lead = said[start:at] if at - start <= _BEFORE else f"…{said[at - _BEFORE : at]}"
    return one_line(lead + said[at : at + _AFTER].partition("\n")[0])
