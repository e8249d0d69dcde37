"""A notebook as the lines of its cells, which are replaced while every other byte stays. Pure."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from ...host.decoding import decode
from ...resolver import notebooks
from ...resolver.notebooks import ESCAPED, HEADING, OUTPUT, Notebook, ShownCell, notebook_in
from .text_file import Splice, TextFile, UnwritableError, split_lines

EMPTY_NOTEBOOK = b'{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'

_HEADING = re.compile(r"# %%(?: \[(code|markdown|raw)\])?(?: cell (\d{1,9})(?: \(In .*\))?)?\s*")
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_HOW = "A cell starts with a line `# %% [code]`, `# %% [markdown]` or `# %% [raw]`."

_Span = tuple[int, int]


class NotebookFile(TextFile, frozen=True, kw_only=True):
    notebook: Notebook
    data: bytes

    def spliced(self, splices: Sequence[Splice], final_newline: bool | None = None) -> bytes:
        cells = _written_cells(split_lines(super().spliced(splices).decode()))
        _pair(cells, self.notebook.cells)
        _hand_back_outputs(cells)
        decoded = decode(self.data, "utf-8")
        mark = self.data[: len(self.data) - len(decoded.text.encode(decoded.encoding))]
        text = _JsonText(decoded.text, self.notebook).with_cells(cells)
        return mark + text.encode(decoded.encoding, "backslashreplace")


def lines_of(path: Path, data: bytes, charset: str = "") -> TextFile | None:
    """A file as the lines that Read shows."""
    if notebook := notebook_in(path.name, data):
        stored = notebook.text.encode().decode("latin-1")
        return NotebookFile(notebook.lines, stored, notebook=notebook, data=data)
    return TextFile.parse(data, charset)


def spells_cells(path: Path, lines: Sequence[str]) -> bool:
    """Whether the whole new text of a file is a notebook's cells, and not its JSON."""
    first = next(filter(str.strip, lines), "")
    return notebooks.is_notebook_name(path.name) and HEADING.match(first) is not None


class _WrittenCell(Struct):
    kind: str
    number: int  # in its heading, or 0
    source: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    was: int | None = None  # the index of the stored cell that it is


def _written_cells(lines: Sequence[str]) -> list[_WrittenCell]:
    cells: list[_WrittenCell] = []
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            cells.append(_WrittenCell(heading[1] or "code", int(heading[2] or 0)))
        elif HEADING.match(line) or (line.strip() and not cells):
            raise UnwritableError(f"is a notebook, and `{line[:60]}` starts no cell. {_HOW}")
        elif OUTPUT.match(line):
            cells[-1].outputs.append(line.rstrip())
        elif line.strip() or (cells and not cells[-1].outputs):
            cells[-1].source.append(line)
    return cells


def _pair(cells: list[_WrittenCell], stored: list[ShownCell]) -> None:
    """Find which stored cell each one is. Its source counts first, as a model may renumber."""
    free = dict(enumerate(stored))

    def take(cell: _WrittenCell, index: int | None) -> None:
        if cell.was is None and index in free:
            cell.was = index
            del free[index]

    for cell in cells:
        if (old := free.get(cell.number - 1)) and old.source == cell.source:
            take(cell, cell.number - 1)
    for cell in cells:
        if cell.was is None and cell.source:
            take(cell, next((n for n, old in free.items() if old.source == cell.source), None))
    for cell in cells:
        take(cell, cell.number - 1)


def _hand_back_outputs(cells: list[_WrittenCell]) -> None:
    """Give output back to its cell, where a new cell was added between that source and output."""
    for cell, above in pairwise(reversed(cells)):
        if cell.was is None:
            above.outputs, cell.outputs = above.outputs + cell.outputs, []


class _JsonText:
    """A notebook's JSON, into which new values go in the layout that it has."""

    def __init__(self, text: str, notebook: Notebook) -> None:
        self._text = text
        self._notebook = notebook
        self._start, self._end = self._members(text.index("{"))["cells"]
        self._spans = list(self._values(self._start))
        layout = re.match(r"\s*\{(\r\n?|\n)([ \t]*)", text)
        self._newline = layout[1] if layout else ""
        self._indent = layout[2] if layout else None

    def with_cells(self, cells: list[_WrittenCell]) -> str:
        text, spans = self._text, self._spans
        opening = text[self._start : spans[0][0]] if spans else "[" + self._margin(2)
        closing = text[spans[-1][1] : self._end] if spans else self._margin(1) + "]"
        gaps = iter([opening, *(text[one[1] : other[0]] for one, other in pairwise(spans))])
        body = "".join(next(gaps, "," + self._margin(2)) + self._cell(cell) for cell in cells)
        return text[: self._start] + (body + closing if cells else "[]") + text[self._end :]

    def _cell(self, cell: _WrittenCell) -> str:
        old = None if cell.was is None else self._notebook.cells[cell.was]
        if cell.outputs and not (old and cell.outputs == old.outputs):
            raise UnwritableError(
                "is a notebook, whose `#>` lines are output. Keep or delete all those of a cell, "
                "and delete them with their cell. In a source, write such a line as `\\#>`."
            )
        if cell.was is None or old is None:
            named = {"id": secrets.token_hex(4)} if self._notebook.has_ids else {}
            source = _source("\n".join(cell.source).rstrip("\n").split("\n"), None, self._notebook)
            return self._dumped(_of_kind({**named, "metadata": {}, "source": source}, cell.kind), 2)
        start, end = self._spans[cell.was]
        if (cell.kind, cell.source, cell.outputs) == (old.kind, old.source, old.outputs):
            return self._text[start:end]
        before = json.loads(self._text[start:end])
        after = _changed(before, cell, old, self._notebook)
        if before.keys() != after.keys():
            return self._dumped(after, 2)
        pieces = []
        for key, (first, last) in sorted(self._members(start).items(), key=lambda each: each[1]):
            if after[key] is not before[key]:
                pieces += [self._text[start:first], self._dumped(after[key], 3)]
                start = last
        return "".join([*pieces, self._text[start:end]])

    def _dumped(self, value: object, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._margin(depth))

    def _margin(self, depth: int) -> str:
        return self._newline + (self._indent or "") * depth

    def _members(self, start: int) -> dict[str, _Span]:
        spans = list(self._values(start))
        keys = (json.loads(self._text[first:last]) for first, last in spans[::2])
        return dict(zip(keys, spans[1::2], strict=True))

    def _values(self, start: int) -> Iterator[_Span]:
        """Where each item is, of the array or the object at `start`. Keys are items too."""
        decoder, end = json.JSONDecoder(), start + 1
        while (gap := _BETWEEN.match(self._text, end)) and self._text[gap.end()] not in "]}":
            _, end = decoder.raw_decode(self._text, gap.end())
            yield gap.end(), end


def _changed(
    before: dict[str, Any], cell: _WrittenCell, old: ShownCell, notebook: Notebook
) -> dict[str, Any]:
    after = dict(before)
    if cell.source != old.source:
        source = _source(cell.source, old, notebook)
        after["source"] = "".join(source) if isinstance(before.get("source"), str) else source
    if old.outputs and not cell.outputs and old.kind == "code":
        after |= {"outputs": [], "execution_count": None}
    return after if cell.kind == old.kind else _of_kind(after, cell.kind)


def _of_kind(cell: dict[str, Any], kind: str) -> dict[str, Any]:
    """A cell with the fields that this kind must have and none that it may not, sorted."""
    of_code: dict[str, Any] = {"execution_count": None, "outputs": []}
    added, barred = (of_code, ["attachments"]) if kind == "code" else ({}, list(of_code))
    fields = cell | added | {"cell_type": kind}
    return {key: fields[key] for key in sorted(fields) if key not in barred}


def _source(lines: list[str], old: ShownCell | None, notebook: Notebook) -> list[str]:
    """The lines as they are stored. One that is kept gets back its own characters and ending."""
    kept = dict(zip(old.source, old.stored, strict=True)) if old else {}
    newline = "\r\n" if old and old.stored and old.stored[0].endswith("\r\n") else "\n"
    stored = [kept.get(line) or _unshown(line, notebook) for line in lines]
    ended = [line if line.endswith(("\r", "\n")) else line + newline for line in stored[:-1]]
    return [line for line in (*ended, *(last.rstrip("\r\n") for last in stored[-1:])) if line]


def _unshown(line: str, notebook: Notebook) -> str:
    if ";base64,[" in line:
        sources = "".join(each for cell in notebook.cells for each in (*cell.stored, "\n"))
        for data in notebooks.EMBEDDED.findall(sources):
            line = line.replace(notebooks.stand_in(data), data)
    return line[1:] if ESCAPED.match(line) else line
