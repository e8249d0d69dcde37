"""A command's output as plain text, in bounded memory, however much of it there is."""

import asyncio
import codecs
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...host.decoding import decode
from ...host.store import StoreError
from ...masking.masker import Masker
from ...storage.artifacts import Spool
from ...values.text import printable, well_formed

if TYPE_CHECKING:
    from ...permissions.withholding import Withholder

HEAD_CHARACTERS = 8_000
TAIL_CHARACTERS = 16_000
MAX_KEPT_BYTES = 64 * 1024 * 1024
MAX_OPEN_LINE = 64 * 1024  # past this, a line is final as far as it goes

_SEQUENCE = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]?"
    r"|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)|\x07"
)
INTERVAL_SECONDS = 0.05
MAX_UPDATE_CHARACTERS = 16_000


def cleaned(text: str) -> str:
    """What would be left on a terminal: no control sequences, and a progress bar's last state."""
    if "\x1b" in text or "\x07" in text:
        text = re.sub(_SEQUENCE, "", re.sub(r"\x1b\[[01]?G", "\r", text))
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if "\b" in text:
        text = re.sub(r"[^\n\x08]?\x08", "", text)
    return printable(text)


class Excerpt:
    """The start and the end of a text that keeps growing."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self.size = 0

    @property
    def whole(self) -> bool:
        return self.size <= HEAD_CHARACTERS + TAIL_CHARACTERS

    def add(self, text: str) -> None:
        room = HEAD_CHARACTERS - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-TAIL_CHARACTERS:]
        self.size += len(text)

    def text(self) -> str:
        if self.whole:
            return self._head + self._tail
        head = self._head.rpartition("\n")[0] or _whole_words(self._head[::-1])[::-1]
        tail = self._tail.partition("\n")[2] or _whole_words(self._tail)
        return f"{head}\n[… {self.size - len(head) - len(tail):,} characters left out …]\n{tail}"


def _whole_words(text: str) -> str:
    """The text without its first word, which was cut, as half of a secret may not be recognised."""
    return re.sub(r"""\A[^\s"']{1,2000}(?=[\s"'])""", "", text)


class LegacyLines:
    """Decodes the lines of output that are not UTF-8, such as those of an old file.

    The first of them decide the encoding of all, since a guess takes long.
    """

    def __init__(self) -> None:
        self.doubt = ""
        self._encoding = "utf-8"

    def readable(self, text: str) -> str:
        """Decode again the lines that are not UTF-8, whose bytes `text` holds as surrogates."""
        if well_formed(text) == text:
            return text
        lines = text.split("\n")
        if not self.doubt and "\0" not in text:  # binary output has no encoding
            decoded = decode(_bytes("\n".join(each for each in lines if well_formed(each) != each)))
            self._encoding, self.doubt = decoded.encoding, decoded.doubt
        return "\n".join(map(self._line, lines))

    def _line(self, line: str) -> str:
        return line if well_formed(line) == line else _bytes(line).decode(self._encoding, "replace")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Output:
    """Cleans, masks and keeps a command's output. `feed` and `finish` block, one at a time."""

    def __init__(
        self, spool: Callable[[], Spool], withholder: "Withholder", masker: Masker
    ) -> None:
        self.withholder = withholder
        self.legacy = LegacyLines()
        self.lines = 0
        self.address = ""
        self.problem = ""  # why the artifact does not hold everything
        self._open_line = ""  # as it came, since a carriage return may yet replace it
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="surrogateescape")
        self._new_spool = spool
        self._spool: Spool | None = None
        self._kept = 0
        self._masker = masker
        self._before = ""  # the last text, in which a private key may have begun

    @property
    def artifacts(self) -> tuple[str, ...]:
        """The handle that the output has, or will have once it is published."""
        return (self._spool.handle,) if self._spool else ()

    @property
    def open_line(self) -> str:
        """The unfinished last line, unless it may turn out to be from a withheld file."""
        return "" if self.withholder.watchful else self._open_line

    def feed(self, data: bytes) -> str:
        """The text that these bytes make final. No bytes mean the end."""
        text = self._open_line + self._decoder.decode(data, final=not data)
        end = text.rfind("\n") + 1
        if len(text) - end > MAX_OPEN_LINE:
            text = text[:end] + text[max(end, text.rfind("\r", 0, -1)) :]
        if not data or len(text) - end > MAX_OPEN_LINE:
            end = len(text)
        final = self.withholder.kept(cleaned(self.legacy.readable(text[:end])))
        self._open_line = text[end:]
        before, self._before = self._before, (self._before + final)[-TAIL_CHARACTERS:]
        final = self._masker.mask(final, before)  # before it is kept or cut
        self.lines += final.count("\n")
        if final and not data:  # the last line has no ending
            self.lines += 1
        self._keep(final.encode())
        return final

    def finish(self) -> None:
        if self._spool:
            try:
                self.address = self._spool.publish()
            except StoreError as error:
                self.problem = str(error)
            finally:
                self._spool.discard()

    def _keep(self, data: bytes) -> None:
        if not data or self.problem:
            return
        try:
            self._spool = self._spool or self._new_spool()
            self._spool.write(data[: MAX_KEPT_BYTES - self._kept])
        except StoreError as error:
            self.problem = str(error)
        self._kept += len(data)
        if self._kept > MAX_KEPT_BYTES:
            self.problem = f"Only the first {MAX_KEPT_BYTES >> 20} MiB of the output were kept."


class LiveOutput:
    """Output for the user to watch: a few updates a second, each of bounded size."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._waiting = ""
        self._open_shown = ""  # the part of the unfinished line that has been passed on
        self._timer: asyncio.TimerHandle | None = None

    def add(self, final: str, open_line: str) -> None:
        """Queue more output. An unfinished line is shown as it grows, unless it redraws itself."""
        steady = "\r" not in open_line and "\x1b[G" not in open_line
        if not (final or steady):
            return
        begun = cleaned(open_line) if steady else ""
        text, shown = final + begun, self._open_shown
        self._waiting += text[len(shown) :] if text.startswith(shown) else f"\n{text}"
        self._open_shown = begun
        if len(self._waiting) > MAX_UPDATE_CHARACTERS:
            self._waiting = "…\n" + self._waiting[-MAX_UPDATE_CHARACTERS:]
        if self._waiting and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(INTERVAL_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        text, self._waiting, self._timer = self._waiting, "", None
        if text:
            self._show(text)
