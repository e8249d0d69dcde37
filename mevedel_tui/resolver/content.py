"""A document's bytes as media or as lines, in bounded memory however large or long they are."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO

from ..host.decoding import WIDE_MARKS, Decoded, charset_of, decode
from ..values.messages import LoadedMedia
from ..values.model import MediaLimits
from .budget import MAX_SECONDS, Budget
from .errors import BinaryError, TooLargeError, UnavailableContentError, explained
from .formatting import name
from .media import MAX_MEDIA_BYTES, load_media, load_pictures, media_type
from .nodes import Document
from .notebooks import PICTURE, Notebook, is_notebook_name, notebook_in
from .office import is_office
from .operations import MAX_WHOLE_BYTES

_CHUNK_CHARS = 32 * 1024  # with much larger pieces, the allocator can triple the time of a scan
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z")
_ON_CELLS = (
    "A notebook, as cells. Edit this text; a line `# %% [code]` adds a cell. `#>` is output."
)
_ON_OFFICE = "Converted to Markdown, without pictures, comments or hidden sheets."


class Content:
    """An open document. Take either its `media` or its `chunks`, once.

    The text of a notebook or an Office file is what it converts to.
    """

    def __init__(self, document: Document, file: IO[bytes], budget: Budget) -> None:
        self._shown = document.shown
        self._path = document.path
        self._filter = document.filter
        self._budget = budget
        self._start(file)
        self.is_media = media_type(self._head) is not None
        self.converted = False
        self._notebook: Notebook | None = None
        self._fault = ""
        if is_office(document.file_name, self._head):
            self._become(load_media(self.media(), name(document.file_name), None).text)
        elif is_notebook_name(document.file_name) and self._head:
            self._open_notebook(document.file_name)

    def extras(self, text: str, limits: MediaLimits | None) -> LoadedMedia:
        """What goes with this part of its text: a note on any conversion, and the pictures."""
        if not self._notebook:
            return LoadedMedia((), _ON_OFFICE if self.converted else "")
        held = self._notebook.pictures
        pictures = {tag: held[tag] for tag in PICTURE.findall(text) if tag in held}
        if not (pictures and limits):
            return LoadedMedia((), _ON_CELLS)
        loaded = load_pictures(pictures, name(self._shown), limits)
        return LoadedMedia(loaded.uploads, f"{_ON_CELLS} {loaded.text}")

    def _start(self, file: IO[bytes]) -> None:
        self._file = file
        self._head = file.read(MAX_WHOLE_BYTES + 1)
        self.large = len(self._head) > MAX_WHOLE_BYTES

    def _become(self, text: str) -> None:
        self._path, self.converted = None, True
        self._start(io.BytesIO(text.encode()))

    def _open_notebook(self, file_name: str) -> None:
        self._notebook = notebook_in(file_name, data := self.media())
        if self._notebook:
            self._become(self._notebook.text)
        else:
            self._start(io.BytesIO(data))
            self._fault = "not a valid notebook of format 4, so it is shown as it is stored"

    def media(self) -> bytes:
        data = self._head + self._file.read(MAX_MEDIA_BYTES) if self.large else self._head
        if len(data) > MAX_MEDIA_BYTES:
            limit = f"{MAX_MEDIA_BYTES >> 20} MiB"
            raise TooLargeError(f"{self._shown} is over {limit}. Use a smaller copy.")
        return data

    def require_text(self) -> None:
        if b"\0" in self._head and not self._head.startswith(WIDE_MARKS):
            raise BinaryError(f"{self._shown} is a binary file. Inspect it with a command instead.")

    def chunks(self) -> Iterator[str]:
        """Its text in pieces, with `\\n` endings."""
        self.require_text()
        return self._filter(self._streamed() if self.large else iter([self._decoded.plain]))

    @property
    def doubt(self) -> str:
        """Why its text may not be what was written, if there is a reason."""
        return "; ".join(filter(None, (self._fault, self._decoded.doubt)))

    @cached_property
    def _decoded(self) -> Decoded:
        """All of it, or the start of a large one."""
        matters = self.large or not self._head.isascii()
        charset = charset_of(self._path) if self._path and matters else ""
        return decode(_sample(self._head) if self.large else self._head, charset)

    def _streamed(self) -> Iterator[str]:
        self._file.seek(0)
        text = io.TextIOWrapper(self._file, self._decoded.encoding, "replace")
        first = text.read(_CHUNK_CHARS).removeprefix("\ufeff")
        for chunk in chain([first], iter(partial(text.read, _CHUNK_CHARS), "")):
            if self._budget.spent():
                raise TooLargeError(
                    f"{self._shown} is too large to go that far in {MAX_SECONDS} seconds. "
                    "Use a command such as tail."
                )
            yield chunk


def _sample(head: bytes) -> bytes:
    """The start of a large file, not cut in the middle of a character."""
    if head.startswith(WIDE_MARKS):
        return head[:1024]
    lines, _, _ = head.rpartition(b"\n")
    return lines or head[:-4] + _LAST_CHARACTER.sub(b"", head[-4:])


@contextmanager
def opened(document: Document, budget: Budget) -> Iterator[Content]:
    try:
        with explained(document.shown), document.open() as file:
            yield Content(document, file, budget)
    except (EOFError, zlib.error) as error:
        cause = "its compressed data is damaged"
        raise UnavailableContentError(f"{document.shown} cannot be read: {cause}.") from error


def start_of(path: str, size: int, budget: Budget) -> str:
    """A file's text: all of it, or somewhat more than `size` characters."""
    document = Document(path, lambda: open(path, "rb"), Path(path))  # noqa: SIM115
    with opened(document, budget) as content:
        return Lines(content.chunks()).rest(size)


class Lines:
    """Moves forward through text, holding one chunk of it at a time. Only `\\n` ends a line."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.passed = 0  # lines left behind
        self._chunks = chunks
        self._chunk = ""
        self._at = 0

    def at_end(self) -> bool:
        if self._at == len(self._chunk):
            self._chunk, self._at = next(self._chunks, ""), 0
        return not self._chunk

    def skip_to(self, number: int) -> None:
        """Stop before line `number`, or at the end, when `passed` is the count of lines."""
        while self.passed < number - 1 and not self.at_end():
            ahead = self._chunk.count("\n", self._at)
            if self.passed + ahead >= number - 1:
                break
            self.passed += ahead
            unfinished, self._at = not self._chunk.endswith("\n"), len(self._chunk)
            self.passed += unfinished and self.at_end()
        if (left := number - 1 - self.passed) > 0 and not self.at_end():
            rest = self._chunk[self._at :].split("\n", left)[-1]
            self._at, self.passed = len(self._chunk) - len(rest), number - 1

    def take(self, start: int, width: int) -> tuple[str, int]:
        """Pass one line. Gives `width` of its characters from `start`, and its whole length."""
        kept, length, ended = "", 0, False
        while not (ended or self.at_end()):
            newline = self._chunk.find("\n", self._at)
            ended = newline >= 0
            piece = self._chunk[self._at : newline if ended else None]
            kept += piece[max(0, start - length) : max(0, start + width - length)]
            length += len(piece)
            self._at += len(piece) + ended
        self.passed += 1
        return kept, length

    def rest(self, size: int) -> str:
        """The text from here on: all of it, or somewhat more than `size` characters."""
        pieces = []
        while size >= 0 and not self.at_end():
            pieces.append(self._chunk[self._at :])
            size, self._at = size - len(pieces[-1]), len(self._chunk)
        return "".join(pieces)
