"""What a terminal sends, cut into whole sequences. All of a paste is data, and never keys.

A paste that the terminal does not bracket is known by its lines arriving together.
"""

import codecs
import os
import re
import select
import time
from collections.abc import Generator, Iterable, Iterator

from msgspec.structs import replace

from .keys import keys_in
from .presses import Pasted, Press

ESCAPE_SECONDS = 0.04  # with nothing after it for this long, an escape byte is the Esc key
BURST_SECONDS = 0.04  # with nothing more for this long, a paste with no brackets is over
NEXT_LINE_SECONDS = 0.008  # a line that follows another this soon was not typed
UNFINISHED_SECONDS = 5.0  # for the rest of a sequence or a paste, over a slow link

_READ_BYTES = 2048  # each read is handled in one turn of the loop
_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_UNFINISHED = r"\x1b(?:\[M.{0,2}|\[\[|\[(?!\d\d?\$)[0-?]*[ -/]*|O)?\Z"
_WHOLE = r"\x1b(?:\[M...|\[\[[A-E]|\[\d\d?\$|\[[0-?]*[ -/]*[@-~]|O[ -~]|[^\x1b])?|[^\x1b]+"
_TEXT = re.compile(r"(?:[^\x00-\x08\x0b\x0e-\x1f\x7f]++|\x1b\[[0-9;]*m)++")  # perhaps coloured
# Where Enter or Tab would act. One character after Enter is only the next key, over a slow link.
_LINES = re.compile(r"[^\r\n]\r[\r\n]*+[^\r\n].|\n\t", re.DOTALL)
_NEXT = re.compile(f"(?P<unfinished>{_UNFINISHED})|{_WHOLE}", re.DOTALL)


def read_input(descriptor: int) -> bytes:
    """One read from the terminal. Nothing once the terminal has closed."""
    try:
        return os.read(descriptor, _READ_BYTES)
    except OSError:
        return b""


def lines_typed_ahead(descriptor: int) -> bytes:
    """What was typed before the start, with Enter restored.

    Before raw mode, a terminal turns each Enter into Ctrl+J, which would not send.
    """
    typed = b""
    while select.select([descriptor], [], [], 0)[0] and (line := read_input(descriptor)):
        typed += line
    return typed.replace(b"\n", b"\r")


def decode(pieces: Iterable[str | Pasted]) -> Iterator[Press | str]:
    """Keys and pastes with their time. What is no key, such as a click, stays as it is."""
    now = time.monotonic()
    for piece in pieces:
        if isinstance(piece, Pasted):
            yield replace(piece, time=now)
        elif keys := [replace(key, time=now) for key in keys_in(piece)]:
            yield from keys
        else:
            yield piece


class InputSplitter:
    """Yields pastes, single escape sequences and runs of plain text, however reads cut them."""

    def __init__(self) -> None:
        self._held = ""
        self._paste: list[str] | None = None
        self._burst: list[str] = []  # what is, or may turn out to be, a paste with no brackets
        self._is_paste = False  # of the burst
        # A dropped file's name need not be UTF-8.
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode

    @property
    def patience(self) -> float | None:
        """How long to wait for more before `flush`, if anything is unfinished."""
        if self._burst:
            return BURST_SECONDS if self._is_paste else NEXT_LINE_SECONDS
        if self._paste is None and len(self._held) < len("\x1b[2"):
            return ESCAPE_SECONDS if self._held else None
        return UNFINISHED_SECONDS

    def feed(self, read: bytes) -> Iterator[str | Pasted]:
        data, self._held = self._held + self._decode(read), ""
        if self._paste is None and self._joins_burst(data):
            self._burst.append(data)
        else:
            yield from self._end_burst()
            yield from self._split(data)

    def typed_ahead(self, lines: bytes) -> Iterator[str | Pasted]:
        """Split lines that were typed ahead, never as a paste.

        These come together only because nobody was reading yet.
        """
        return self._split(self._decode(lines))

    def flush(self) -> Iterator[str | Pasted]:
        yield from self._end_burst()
        held, paste = self._held, self._paste
        self._held, self._paste = "", None
        if paste is not None:
            yield Pasted("".join(paste) + held)
        elif held:
            yield held

    def _joins_burst(self, data: str) -> bool:
        """Whether this read may be part of a paste with no brackets.

        One line with its Enter is held for a moment, to see whether another follows.
        """
        if self._is_paste or not _TEXT.fullmatch(data):
            return self._is_paste and _PASTE_START not in data
        text = "".join([*self._burst, data])
        self._is_paste = bool(_LINES.search(text))
        return self._is_paste or (text[-1] in "\r\n" and bool(text.strip("\r\n")))

    def _end_burst(self) -> Iterator[str | Pasted]:
        text, is_paste = "".join(self._burst), self._is_paste
        self._burst, self._is_paste = [], False
        yield from [Pasted(text)] if is_paste else self._split(text)

    def _split(self, data: str) -> Iterator[str | Pasted]:
        while data:
            if self._paste is None:
                data = yield from self._keys(data)
            else:
                data = yield from self._pasted(self._paste, data)

    def _keys(self, data: str) -> Generator[str, None, str]:
        for match in _NEXT.finditer(data):
            if match[0] == _PASTE_START:
                self._paste = []
                return data[match.end() :]
            if match["unfinished"]:
                self._held = match[0]
            else:
                yield match[0]
        return ""

    def _pasted(self, parts: list[str], data: str) -> Generator[Pasted, None, str]:
        text, ended, rest = data.partition(_PASTE_END)
        if ended:
            self._paste = None
            yield Pasted("".join([*parts, text]))
        else:  # the end marker may be cut in two
            parts.append(text[: -len(_PASTE_END)])
            self._held = text[-len(_PASTE_END) :]
        return rest


class TerminalReader:
    """Reads for a thread. What is half read stays here, so another thread can go on with it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._splitter = InputSplitter()
        self._last_read = 0.0

    def typed_ahead(self) -> list[Press | str]:
        return list(decode(self._splitter.typed_ahead(lines_typed_ahead(self.descriptor))))

    def read(self, wait: float) -> list[Press | str] | None:
        """What arrives within so many seconds. None once the terminal has closed."""
        patience = self._splitter.patience
        if select.select([self.descriptor], [], [], min(patience or wait, wait))[0]:
            data, self._last_read = read_input(self.descriptor), time.monotonic()
            return list(decode(self._splitter.feed(data))) if data else None
        is_over = patience and time.monotonic() - self._last_read >= patience
        return list(decode(self._splitter.flush())) if is_over else []
