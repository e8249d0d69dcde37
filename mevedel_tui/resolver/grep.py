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

from . import ripgrep
from .budget import Budget
from .content import opened
from .errors import BinaryError, ResolverError
from .nodes import Document
from .operations import MAX_WHOLE_BYTES, Hit
from .patterns import Pattern

PREVIEW_CHARS = 500
MAX_COPIED_BYTES = 64 * 1024 * 1024  # a larger file is searched as it is

_FIRST_BATCH, _LARGEST_BATCH = 16, 256
_LINE = re.compile(rb"([^\0]+)\0(\d+)([:-]?)([^\n]*)\n")
# Wide enough that a line which ripgrep has cut is always longer than a preview.
_LINES = ("--line-number", f"--max-columns={4 * PREVIEW_CHARS + 8}", "--max-columns-preview")


def validate(pattern: Pattern, budget: Budget) -> None:
    list(ripgrep.output([*pattern.exact, os.devnull], Path("/"), budget))


def lines(
    documents: Iterable[Document], pattern: Pattern, budget: Budget, context: int = 0
) -> Iterator[Hit]:
    mode = [*_LINES, f"--context={context}", "--no-context-separator"]
    return _search(documents, [*mode, *pattern.exact], budget)


def counts(
    documents: Iterable[Document], pattern: Pattern, budget: Budget, exact: bool = True
) -> Iterator[tuple[str, int]]:
    """Each document that has a match, and how many of its lines do (1, unless `exact`)."""
    mode = ["--count"] if exact else ["--count", "--max-count=1"]
    hits = _search(documents, [*mode, *pattern.exact], budget)
    return ((hit.target, hit.line) for hit in hits)


def _search(documents: Iterable[Document], arguments: list[str], budget: Budget) -> Iterator[Hit]:
    """In growing batches, since a page is often full after the first few."""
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
        except ResolverError as error:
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
    if document.path is None:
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
