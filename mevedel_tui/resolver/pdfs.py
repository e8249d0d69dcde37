"""A PDF as itself, as pictures of its pages, or as text: the best form that the model takes.

What does not fit is left out by whole pages, and the result names the `pages` that continue.
Callers take turns, since pdfium is not thread-safe; each of its objects is closed here, so that
no finalizer calls it from another thread.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from ..values.messages import LoadedMedia, Upload
from ..values.model import MediaLimits
from ..values.text import counted, estimate_tokens, well_formed
from .errors import MediaError
from .images import encode

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument

# Providers take 100 pages and 32 MB a request, and media is sent again with each one.
MAX_NATIVE_PAGES = 100
MAX_NATIVE_BYTES = 10 * 1024 * 1024
NATIVE_PAGE_TOKENS = 2300  # its text and its picture
MAX_PAGE_IMAGES = 20
MAX_PAGE_BYTES = 512 * 1024
PAGE_EDGE = 1400
MAX_TEXT_PAGES = 500
MAX_TEXT_TOKENS = 100_000
WINDOW_SHARE = 0.5  # the most of a model's window that one load takes

T = TypeVar("T")


def load_pdf(data: bytes, name: str, limits: MediaLimits | None, pages: str) -> LoadedMedia:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            return _best_form(document, data, name, limits, pages)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise MediaError(f"{name} is encrypted. Use a copy without a password.") from error
        raise MediaError(f"{name} is a damaged PDF. Save or download it again.") from error


def _best_form(
    document: PdfDocument, data: bytes, name: str, limits: MediaLimits | None, pages: str
) -> LoadedMedia:
    total = len(document)
    wanted = _selection(pages, total, name)
    room = int(limits.window * WINDOW_SHARE) if limits else MAX_TEXT_TOKENS
    if limits and limits.pdf and len(wanted) == total and _fits_whole(document, data, room):
        whole = Upload.of(data, "application/pdf", name, total * NATIVE_PAGE_TOKENS)
        return LoadedMedia((whole,), f"{name} is a PDF of {counted(total, 'page')}.")
    if limits and limits.images:
        return _as_pictures(document, name, wanted, room)
    return _as_text(document, name, wanted, min(room, MAX_TEXT_TOKENS))


def _selection(pages: str, total: int, name: str) -> range:
    """The page numbers, from 1, that `3`, `3-7` or `3-` asks for."""
    match = re.fullmatch(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?", pages.strip() or "1-")
    if match:
        first = int(match[1])
        last = int(match[3] or total) if match[2] else first
        if 1 <= first <= min(last, total):
            return range(first, min(last, total) + 1)
    raise MediaError(
        f'{name} has {counted(total, "page")}, and pages="{pages[:40]}" is no range of them. '
        f'Give one page or one range, such as pages="{_spelt(range(1, total + 1))}".'
    )


def _fits_whole(document: PdfDocument, data: bytes, room: int) -> bool:
    import pypdfium2

    # Providers refuse encryption even where it needs no password to read.
    encrypted = pypdfium2.raw.FPDF_GetSecurityHandlerRevision(document) != -1
    most_pages = min(MAX_NATIVE_PAGES, room // NATIVE_PAGE_TOKENS)
    return not encrypted and len(data) <= MAX_NATIVE_BYTES and len(document) <= most_pages


def _as_pictures(document: PdfDocument, name: str, wanted: range, room: int) -> LoadedMedia:
    pictures = (_picture(document, number, name) for number in wanted[:MAX_PAGE_IMAGES])
    uploads = _within(room, pictures, lambda each: each.media.tokens)
    heading = f"{name}: {_span(wanted[: len(uploads)], len(document))}, as images."
    advice, cut = _continuation(wanted[len(uploads) :])
    return LoadedMedia(tuple(uploads), f"{heading} {advice}{cut}".strip(), cut)


def _as_text(document: PdfDocument, name: str, wanted: range, room: int) -> LoadedMedia:
    texts = (_text(document, number) for number in wanted[:MAX_TEXT_PAGES])
    taken = _within(room, texts, estimate_tokens)
    heading = f"{name}: the text of {_span(wanted[: len(taken)], len(document))}."
    advice, cut = _continuation(wanted[len(taken) :])
    return LoadedMedia((), "\n\n".join((heading, *taken, advice + cut)).strip(), cut)


def _within(room: int, pages: Iterable[T], tokens: Callable[[T], int]) -> list[T]:
    """The leading pages that fit, and always one, so that going on makes progress."""
    taken: list[T] = []
    for page in pages:
        room -= tokens(page)
        if taken and room < 0:
            break
        taken.append(page)
    return taken


def _picture(document: PdfDocument, number: int, name: str) -> Upload:
    with closing(document[number - 1]) as page:
        scale = PAGE_EDGE / max(*page.get_size(), 1)
        with closing(page.render(scale=scale)) as bitmap:
            label = f"{name}, page {number}"
            return encode(bitmap.to_pil(), label, lossless=True, limit=MAX_PAGE_BYTES)


def _text(document: PdfDocument, number: int) -> str:
    with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
        text = well_formed(layer.get_text_bounded()).replace("\r\n", "\n").strip()
    # pdfium marks a hyphen at the end of a line with U+0002.
    text = text.replace("\x02", "-\n") or "(No text: the page is blank or a picture.)"
    return f"[Page {number}]\n{text}"


def _spelt(pages: range) -> str:
    return f"{pages.start}-{pages.stop - 1}" if len(pages) > 1 else str(pages.start)


def _span(pages: range, total: int) -> str:
    return f"{'pages' if len(pages) > 1 else 'page'} {_spelt(pages)} of {total}"


def _continuation(rest: range) -> tuple[str, str]:
    """How the model gets the pages that are left out, and a sentence on them for the user too."""
    if not rest:
        return "", ""
    advice = f'To go on, Read with pages="{_spelt(rest)}". '
    return advice, f"Cut with {counted(len(rest), 'page')} to go."
