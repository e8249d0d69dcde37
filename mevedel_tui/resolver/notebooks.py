"""A Jupyter notebook as the text of its cells, which is what is read, searched and edited. Pure.

The text depends only on the file's bytes, so a line's number means the same to every reader.
No line of a source can pass for a heading or for output, so the text can be taken apart again.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from ..host.decoding import decode
from ..values.digests import text_digest
from ..values.text import counted, well_formed

MAX_OUTPUT_LINES = 100  # of one cell
MAX_OUTPUT_HTML = 50_000
HEADING, OUTPUT = re.compile(r"# %%(?!\S)"), re.compile(r"#>")
ESCAPED = re.compile(rf"\\*(?:{HEADING.pattern}|{OUTPUT.pattern})")
EMBEDDED = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
PICTURE = re.compile(r"#> \[picture (\w{6})\]")

_SOURCE_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+|(?<=[\r\n])\Z")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_NO_TEXT = re.compile(r"(<[^\n]*>)?")  # such as <IPython.core.display.HTML object>

_Text = str | list[str]
_Bundle = dict[str, Any]  # one thing in several forms, by MIME type


class CellOutput(Struct, frozen=True):
    text: _Text = ""
    data: _Bundle = {}
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class NotebookCell(Struct, frozen=True):
    cell_type: str
    source: _Text = ""
    execution_count: int | None = None
    outputs: list[CellOutput] | None = None
    attachments: dict[str, _Bundle] | None = None


class _Stored(Struct, frozen=True):
    cells: list[NotebookCell]
    nbformat_minor: int = 0


class ShownCell(Struct, frozen=True):
    kind: str
    heading: str
    source: list[str]
    outputs: list[str]
    stored: list[str]  # the source's own lines, with their endings


class Notebook(Struct, frozen=True):
    cells: list[ShownCell]
    pictures: dict[str, str]  # in base64, by the tag that the text gives each
    has_ids: bool

    @property
    def lines(self) -> list[str]:
        return [line for c in self.cells for line in (c.heading, *c.source, *c.outputs)]

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)


def is_notebook_name(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def notebook_in(name: str, data: bytes) -> Notebook | None:
    """None for any other file, and for a broken notebook, which is then mended as plain text."""
    return _parsed(data) if is_notebook_name(name) else None


def tag(data: str) -> str:
    """Stands for data that is not shown, and changes when that does."""
    return text_digest(data)[:6]


def stand_in(embedded: str) -> str:
    return f"[data {tag(embedded)}]"


@lru_cache(maxsize=1)  # an edit looks at its file several times
def _parsed(data: bytes) -> Notebook | None:
    if (decoded := decode(data, "utf-8")).damaged:
        return None
    pictures: dict[str, str] = {}
    try:
        stored = msgspec.convert(json.loads(decoded.text), _Stored)  # Jupyter writes NaN
        cells = [_shown(cell, number, pictures) for number, cell in enumerate(stored.cells, 1)]
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
    return Notebook(cells, pictures, stored.nbformat_minor >= 5)


def _shown(cell: NotebookCell, number: int, pictures: dict[str, str]) -> ShownCell:
    kind = cell.cell_type if cell.cell_type in ("code", "markdown") else "raw"
    run = f" (In [{cell.execution_count}])" if cell.execution_count else ""
    stored = _SOURCE_LINE.findall("".join(cell.source))
    source = [_plain(line.rstrip("\r\n")) for line in stored]
    escaped = [f"\\{line}" if ESCAPED.match(line) else line for line in source]
    outputs = [f"#> {line}".rstrip() for line in _clipped([*_output_lines(cell, pictures)])]
    return ShownCell(kind, f"# %% [{kind}] cell {number}{run}", escaped, outputs, stored)


def _plain(text: str) -> str:
    return EMBEDDED.sub(lambda data: stand_in(data[0]), well_formed(text).replace("\0", "␀"))


def _output_lines(cell: NotebookCell, pictures: dict[str, str]) -> Iterator[str]:
    attached = (CellOutput(data=bundle) for bundle in (cell.attachments or {}).values())
    for output in (*attached, *(cell.outputs or ())):
        error = "\n".join(output.traceback) or (output.ename and f"{output.ename}: {output.evalue}")
        text = "".join(output.text) or error or _bundle_text(output.data, pictures)
        for line in _plain(_COLOUR.sub("", text)).rstrip("\r\n").split("\n") if text else ():
            yield line.rstrip("\r").rpartition("\r")[2]  # a progress bar, as it was left


def _bundle_text(bundle: _Bundle, pictures: dict[str, str]) -> str:
    def form(*kinds: str) -> str:
        value = next(filter(None, map(bundle.get, kinds)), "")
        return "".join(map(str, value)) if isinstance(value, list) else str(value)

    if picture := form(*_PICTURE_TYPES):
        pictures[tag(picture)] = picture
        return f"[picture {tag(picture)}]"
    if not _NO_TEXT.fullmatch(plain := form("text/plain")):
        return plain
    richer = form("text/markdown", "text/latex", "application/json") or _html(form("text/html"))
    others = ", ".join(kind for kind in bundle if kind != "text/plain")
    return richer or f"{plain} {others and f'[not shown: {others}]'}".strip()


def _html(html: str) -> str:
    if not 0 < len(html) <= MAX_OUTPUT_HTML:
        return ""
    from markdownify import markdownify

    return markdownify(
        f"<div>{html}</div>", escape_underscores=False, escape_asterisks=False
    ).strip()


def _clipped(lines: list[str]) -> list[str]:
    """The start and the end of long output, and all its pictures.

    A private key is never cut, since its lines are masked only below its first.
    """
    half = MAX_OUTPUT_LINES // 2
    if len(lines) <= MAX_OUTPUT_LINES or any("PRIVATE KEY" in line for line in lines):
        return lines
    middle = lines[half:-half]
    kept = [line for line in middle if PICTURE.fullmatch(f"#> {line}")]
    count = counted(len(middle) - len(kept), "line")
    return [
        *lines[:half],
        f"[{count} left out: a command can read the JSON]",
        *kept,
        *lines[-half:],
    ]
