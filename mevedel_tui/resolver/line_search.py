"""Finds the matching lines of documents, numbered as Read numbers them.

Ripgrep reads a plain UTF-8 file in place, and anything else from a clean, disposable copy.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Self
from unicodedata import normalize

from msgspec import Struct

from . import ripgrep
from .budget import Budget
from .content import opened
from .errors import BinaryError, MediaError, ResolverError
from .nodes import Document
from .notebooks import is_notebook_name
from .operations import MAX_WHOLE_BYTES, Hit, Side

PREVIEW_CHARS = 500
MAX_COPIED_BYTES = 64 * 1024 * 1024  # a larger file is searched as it is

_FIRST_BATCH, _LARGEST_BATCH = 16, 256
_LINE = re.compile(rb"([^\0]+)\0(\d+)([:-]?)([^\n]*)\n")
# Wide enough that a line which ripgrep has cut is always longer than a preview.
_LINES = ("--line-number", f"--max-columns={4 * PREVIEW_CHARS + 8}", "--max-columns-preview")
# Told the encoding, ripgrep replaces bad bytes by one character, and a literal keeps it fast.
_NOT_UTF_8 = ("--encoding=utf-8", "--regexp", r"\x{FFFD}")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]|(?<!\\)\.|\\[wWSDpPxuU]|\[\^")
_NOTEBOOKS = ("--regexp", '"cell_type":')  # their JSON escapes quotes, and hides where lines end
_PLAIN_WORDS = re.compile(r"[\w |-]*", re.ASCII)
_MARKS = "\u0300-\u036f\u1160-\u11ff\u3099\u309a"  # accents, Hangul's later parts, kana's voicing
_LETTER = re.compile(rf"\w[{_MARKS}]+|[^\0-\x7f][{_MARKS}]*")
_TOKEN = re.compile(rf"\\.|\(\?P?<\w+>|\[\^?\]?|\]|{_LETTER.pattern}|.", re.DOTALL)


class Pattern(Struct, frozen=True):
    """A caller's regular expression as ripgrep's arguments.

    Ripgrep takes a file's bytes for UTF-8 with `\\n` endings, and Read decodes them. So the walk
    also names each file in which that could hide a match, which is then sought in its clean text.
    """

    regex: str
    ignore_case: bool = False
    multiline: bool = False

    @classmethod
    def literal(cls, text: str, ignore_case: bool) -> Self:
        return cls(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text), ignore_case)

    @property
    def exact(self) -> list[str]:
        """For clean text."""
        case = ["--ignore-case"] if self.ignore_case else []
        lines = ["--multiline", "--multiline-dotall"] if self.multiline else []
        return ["--crlf", *case, *lines, "--regexp", _however_composed(self.regex)]

    @property
    def generous(self) -> list[str]:
        """For files as they were saved. A pattern of plain words keeps its faster search."""
        encodings = _NOT_UTF_8 if _BEYOND_ASCII.search(self.regex) else ()
        endings = ["--regexp", r"\r"] if self.multiline else []
        notebooks = () if _PLAIN_WORDS.fullmatch(self.regex) else _NOTEBOOKS
        return [*self.exact, *encodings, *endings, *notebooks]


def validate(pattern: Pattern, budget: Budget) -> None:
    list(ripgrep.output([*pattern.exact, os.devnull], Path("/"), budget))


def lines(
    documents: Iterable[Document],
    pattern: Pattern,
    budget: Budget,
    context: int = 0,
    side: Side = "both",
) -> Iterator[Hit]:
    option = "--context" if side == "both" else f"--{side}-context"
    mode = [*_LINES, f"{option}={context}", "--no-context-separator"]
    return _search(documents, [*mode, *pattern.exact], budget)


def counts(
    documents: Iterable[Document], pattern: Pattern, budget: Budget, exact: bool = True
) -> Iterator[tuple[str, int]]:
    """Each document that has a match, and how many of its lines do (1, unless `exact`)."""
    mode = ["--count"] if exact else ["--count", "--max-count=1"]
    hits = _search(documents, [*mode, *pattern.exact], budget)
    return ((hit.target, hit.line) for hit in hits)


def _search(documents: Iterable[Document], arguments: list[str], budget: Budget) -> Iterator[Hit]:
    """Run ripgrep over the documents.

    In growing batches, since a page is often full after the first few.
    """
    remaining, size = iter(documents), _FIRST_BATCH
    for first in remaining:
        with closing(_Files(budget)) as files:
            for document in chain([first], islice(remaining, size - 1)):
                if budget.spent():
                    return
                files.add(document)
                if files.copied > MAX_COPIED_BYTES:
                    break
            yield from files.search(arguments)
        size = min(4 * size, _LARGEST_BATCH)


class _Files:
    """Files for one run of ripgrep, and the name that each is shown by."""

    def __init__(self, budget: Budget) -> None:
        self.copied = 0  # bytes
        self._budget = budget
        self._shown: dict[bytes, str] = {}
        self._doubts: dict[str, str] = {}
        self._cleanup = ExitStack()
        self._copies: Path | None = None

    def add(self, document: Document) -> None:
        try:
            path = _in_place(document) or self._copy(document)
        except BinaryError:
            return
        except (ResolverError, MediaError) as error:
            self._budget.miss(str(error))
        else:
            self._shown[bytes(path)] = document.shown

    def search(self, arguments: list[str]) -> Iterator[Hit]:
        if not self._shown:
            return
        # One thread keeps the files in order, and prints a large one's hits as it goes.
        options = ["--threads=1", "--text", "--with-filename", *arguments, "--"]
        paths = map(os.fsdecode, self._shown)
        buffer = b""
        for chunk in ripgrep.output([*options, *paths], Path("/"), self._budget):
            buffer, at = buffer + chunk, 0
            while match := _LINE.match(buffer, at):
                text = match[4].removesuffix(b"\r").decode(errors="replace")
                shown = self._shown[match[1]]
                yield Hit(shown, int(match[2]), text, match[3] != b"-", self._doubts.get(shown, ""))
                at = match.end()
            buffer = buffer[at:]

    def close(self) -> None:
        self._cleanup.close()

    def _copy(self, document: Document) -> Path:
        from tempfile import TemporaryDirectory

        with opened(document, self._budget) as content:
            chunks = content.chunks()
            self._doubts[document.shown] = content.doubt
            if self._copies is None:
                self._copies = Path(self._cleanup.enter_context(TemporaryDirectory("-mevedel")))
            path = self._copies / str(len(self._shown))
            with path.open("w", encoding="utf-8", errors="replace") as copy:
                copy.writelines(chunks)
                self.copied += copy.tell()
        return path


def _in_place(document: Document) -> Path | None:
    """Its file, if ripgrep will see the same lines there as Read does."""
    if document.path is None or is_notebook_name(document.file_name):
        return None
    try:
        with document.open() as file:
            if os.fstat(file.fileno()).st_size > MAX_COPIED_BYTES:
                return document.path
            start = file.read(MAX_WHOLE_BYTES)
    except OSError:
        return None  # the attempt to copy it will say why
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(start)
    return None if any(odd in text for odd in "\r\0\ufffd") else document.path


def _however_composed(regex: str) -> str:
    """A pattern that matches accents in either form.

    `é` is one character, or `e` and an accent. Nobody can tell which, so both match.
    """
    if regex.isascii():
        return regex
    parts: list[str] = []
    opened: list[int] = []  # where each unclosed `[` is among the parts
    for token in _TOKEN.findall(regex):
        if token[0] == "[":
            opened.append(len(parts))
        elif token == "]" and opened:
            start = opened.pop()
            members, parts = parts[start:], parts[:start]
            token = "".join([*members, token]) if opened else _class(members)
        elif not opened and _LETTER.fullmatch(token):
            token = _either(_forms(token))
        parts.append(token)
    return "".join(parts)


def _class(members: list[str]) -> str:
    """A class holds single characters, so the decomposed forms of its letters go beside it."""
    letters = [] if members[0].startswith("[^") else filter(_LETTER.fullmatch, members)
    longer = [form for letter in letters for form in _forms(letter) if len(form) > 1]
    composed = (normalize("NFC", each) if len(each) > 1 else each for each in members)
    return _either([*longer, "".join([*composed, "]"])])


def _forms(letter: str) -> list[str]:
    return list(dict.fromkeys((normalize("NFD", letter), letter, normalize("NFC", letter))))


def _either(choices: list[str]) -> str:
    return f"(?:{'|'.join(choices)})" if len(choices) > 1 else choices[0]
