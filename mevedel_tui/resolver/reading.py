"""Read: one page of a target, with the exact call that reaches whatever the page leaves out."""

from ..values.digests import text_digest
from ..values.entries import Shown
from ..values.text import counted
from . import listing
from .budget import Budget
from .content import Content, Lines, opened
from .errors import InvalidSyntaxError, PastEndError, TooLargeError
from .formatting import (
    PAGE_LINES,
    cut_line,
    name,
    numbered,
    past_end,
    read_call,
    require_range,
    with_notes,
)
from .media import load_media, load_parts
from .nodes import Document, Folder, Node, PendingContent
from .operations import MAX_WHOLE_BYTES, Page, Read

PAGE_CHARS = 50 * 1024
LINE_CHARS = 2000

_FOOTER_CHARS = 400  # kept free on a page for the call that continues it


def check(read: Read) -> None:
    require_range("offset", read.offset, 0)  # models that count from 0 can mean only line 1
    require_range("limit", read.limit, 1)
    require_range("char_offset", read.char_offset, 0)


def page(read: Read, node: Node, budget: Budget, key: str | None) -> Page:
    """One page of a Read.

    `key` is what the whole of this node would be remembered by, if it is an ordinary file.
    """
    if isinstance(node, Document):
        with opened(node, budget) as content:
            if content.is_media:
                return _media(read, node.shown, content)
            _refuse_pages(read, node.shown)
            text = _with_doubt(_text(read, node, content, key), content.doubt)
            text = _with_extras(text, read, content)
            return _with_parts(text, read, node)
    _refuse_pages(read, node.shown)
    if isinstance(node, PendingContent):
        return Page(node.text, node.summary)
    return _listing(read, node, budget)


def _is_ranged(read: Read) -> bool:
    return read.offset is not None or read.limit is not None or read.char_offset > 0


def _refuse_pages(read: Read, shown: str) -> None:
    if read.pages:
        raise InvalidSyntaxError(f"{shown} is not a PDF. Use offset and limit instead of pages.")


def _media(read: Read, shown: str, content: Content) -> Page:
    if (read.offset or 1) > 1 or read.char_offset:
        raise InvalidSyntaxError(f"{shown} has no lines. Leave out offset; a PDF takes pages.")
    loaded = load_media(content.media(), name(shown), read.media, read.pages)
    summary = counted(len(loaded.uploads), "attachment") if loaded.uploads else "as text"
    return Page(loaded.text, summary, loaded.uploads)


def _with_doubt(page: Page, doubt: str) -> Page:
    if not doubt:
        return page
    return Page(with_notes(page.text, doubt), f"{page.summary}; {doubt}", shown=page.shown)


def _with_extras(page: Page, read: Read, content: Content) -> Page:
    if not content.converted or page.summary == "unchanged":
        return page
    extras = content.extras(page.text, read.media)
    return Page(with_notes(page.text, extras.text), page.summary, extras.uploads, page.shown)


def _with_parts(page: Page, read: Read, document: Document) -> Page:
    if not document.parts or (read.offset or 1) > 1 or read.char_offset:
        return page
    media = load_parts(document.parts, name(document.shown), read.media)
    return Page(f"{page.text}\n\n{media.text}", page.summary, media.uploads)


def _text(read: Read, document: Document, content: Content, key: str | None) -> Page:
    shown, chunks = document.shown, content.chunks()
    if content.large and not (document.virtual or content.converted or _is_ranged(read)):
        call = read_call(shown, offset=1, limit=PAGE_LINES)
        raise TooLargeError(
            f"{shown} is over {MAX_WHOLE_BYTES // 1024} KiB, so it needs a range. "
            f"Find the place with Grep, or start with {call}."
        )
    if content.large or key is None:
        return _paged(read, shown, Lines(chunks), None)
    text = "".join(chunks)
    whole = Shown(key, text_digest(text))
    if read.seen.get(key) == whole.digest and not _is_ranged(read):
        where = "Its content is earlier in this conversation; give offset=1 to get it again."
        return Page(f"{name(shown)} is unchanged. {where}", "unchanged")
    return _paged(read, shown, Lines(iter([text])), whole)


def _listing(read: Read, folder: Folder, budget: Budget) -> Page:
    lines = Lines(f"{row}\n" for row in listing.rows(folder, budget))
    rows, _ = _rows(read, folder.shown, lines)
    body = "\n".join(rows) or f"{name(folder.shown)} {_nothing_shown(folder)}."
    text = with_notes(body, _onward(folder.shown, lines), budget.gaps)
    return Page(text, counted(len(rows), "entry", "entries"))


def _nothing_shown(folder: Folder) -> str:
    if not (withheld := len(folder.withheld)):
        return "is empty"
    return f"holds only {counted(withheld, 'entry', 'entries')}, secret or under a Read rule"


def _paged(read: Read, shown: str, lines: Lines, whole: Shown | None) -> Page:
    first = read.offset or 1
    rows, cut = _rows(read, shown, lines)
    onward = _onward(shown, lines)
    text = with_notes(numbered(rows, first) or f"{name(shown)} is empty.", onward)
    if onward or (rows and first > 1):
        return Page(text, f"lines {first:,}–{lines.passed:,}")
    return Page(text, counted(len(rows), "line"), shown=(whole,) if whole and not cut else ())


def _rows(read: Read, shown: str, lines: Lines) -> tuple[list[str], bool]:
    """The lines of one page, and whether any of them is not whole."""
    first, limit = read.offset or 1, min(read.limit or PAGE_LINES, PAGE_LINES)
    lines.skip_to(first)
    if lines.at_end() and lines.passed:
        raise past_end(shown, first, lines.passed, limit)
    rows, cut, start = list[str](), read.char_offset > 0, read.char_offset
    room = PAGE_CHARS - _FOOTER_CHARS
    while len(rows) < limit and room > LINE_CHARS + _FOOTER_CHARS and not lines.at_end():
        row, length = lines.take(start, LINE_CHARS)
        if start and start >= length:
            raise _past_line_end(shown, first, length)
        if start + len(row) < length:
            row, cut = row + cut_line(shown, lines.passed, start + len(row)), True
        rows.append(row)
        room, start = room - len(row) - len(f"{lines.passed}\t\n"), 0
    return rows, cut


def _onward(shown: str, lines: Lines) -> str:
    if lines.at_end():
        return ""
    return f"There is more. Continue with {read_call(shown, offset=lines.passed + 1)}."


def _past_line_end(shown: str, number: int, length: int) -> PastEndError:
    call = read_call(shown, offset=number, char_offset=max(0, length - LINE_CHARS), limit=1)
    return PastEndError(
        f"Line {number} of {shown} has only {counted(length, 'character')}. "
        f"For its end, call {call}.",
        length,
    )
