"""Images, PDFs and Office files, in the form that a model takes. Blocking.

One file is converted at a time, since pdfium is not thread-safe and decoded pixels are large.
Recent results are kept by content, so loading the same bytes again costs only their hash.
"""

import re
import threading
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from hashlib import sha256

from ..values.messages import LoadedMedia, Upload
from ..values.model import MediaLimits
from ..values.text import counted
from .errors import MediaError
from .images import load_image
from .office import is_office, office_markdown
from .pdfs import load_pdf

MAX_MEDIA_BYTES = 64 * 1024 * 1024
MAX_PARTS = 10
PICTURES_SHARE = 1 / 8  # of the window, for those of a notebook
CACHE_BYTES = 24 * 1024 * 1024
CACHE_ENTRIES = 256

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    "image/tiff": rb"II[*+]\0|MM\0[*+]",
    "image/bmp": rb"(?s)BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "application/pdf": rb"%PDF-\d",
}

_Key = tuple[bytes, str, MediaLimits | None, str]
_Result = LoadedMedia | str  # a string says why the file was refused


class _Recent:
    """The results used last, within a bound on their bytes."""

    def __init__(self) -> None:
        self._results: OrderedDict[_Key, _Result] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: _Key) -> _Result | None:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
            return self._results.get(key)

    def keep(self, key: _Key, result: _Result) -> _Result:
        with self._lock:
            self._results[key] = result
            while len(self._results) > CACHE_ENTRIES or self._bytes() > CACHE_BYTES:
                self._results.popitem(last=False)
        return result

    def _bytes(self) -> int:
        loaded = (each for each in self._results.values() if isinstance(each, LoadedMedia))
        return sum(len(each.text) + sum(len(one.data) for one in each.uploads) for each in loaded)


_recent = _Recent()
_converting = threading.Lock()


def media_type(head: bytes) -> str | None:
    """The MIME type of a file that begins with these bytes, whatever it is called."""
    return next((mime for mime, start in _SIGNATURES.items() if re.match(start, head)), None)


def load_media(data: bytes, name: str, limits: MediaLimits | None, pages: str = "") -> LoadedMedia:
    """Load an image, a PDF or an Office file.

    With no model the reader is a person, who gets an image as it is sent and a PDF as text.
    """
    if len(data) > MAX_MEDIA_BYTES:
        raise MediaError(f"{name} is over {MAX_MEDIA_BYTES >> 20} MiB. Use a smaller copy.")
    key = (sha256(data).digest(), name, limits, pages)
    result = _recent.get(key)
    if result is None:
        with _converting:
            result = _recent.get(key) or _recent.keep(key, _convert(data, name, limits, pages))
    if isinstance(result, str):
        raise MediaError(result)
    return result


def load_parts(parts: Sequence[bytes], name: str, limits: MediaLimits | None) -> LoadedMedia:
    """The binary parts of one reply. A part that cannot be had is named, and spoils no other."""
    notes, uploads = [], list[Upload]()
    for number, part in enumerate(parts[:MAX_PARTS], 1):
        try:
            loaded = load_media(part, f"{name} part {number}", limits)
        except MediaError as error:
            loaded = LoadedMedia((), f"[left out: {error}]")
        notes.append(loaded.text)
        uploads += loaded.uploads
    if len(parts) > MAX_PARTS:
        notes.append(f"[{counted(len(parts) - MAX_PARTS, 'more binary part')} left out]")
    return LoadedMedia(tuple(uploads), "\n".join(notes))


def load_pictures(pictures: Mapping[str, str], name: str, limits: MediaLimits) -> LoadedMedia:
    """A notebook's pictures, given in base64 by their tags: as many as leave room for its text."""
    if not limits.images:
        return LoadedMedia((), f"Its pictures are left out, since {limits.name} takes none.")
    sent, notes, room = dict[str, Upload](), [], limits.window * PICTURES_SHARE
    for tag, encoded in pictures.items():
        if len(sent) == MAX_PARTS or room <= 0:
            notes.append(f"Picture {tag} and those after it are left out: Read their lines.")
            break
        try:
            (sent[tag],) = load_media(b64decode(encoded), f"{name} picture {tag}", limits).uploads
            room -= sent[tag].media.tokens
        except (MediaError, ValueError):
            notes.append(f"Picture {tag} is damaged.")
    order = [f"Pictures attached, in order: {', '.join(sent)}."] if sent else []
    return LoadedMedia(tuple(sent.values()), " ".join(order + notes))


def _convert(data: bytes, name: str, limits: MediaLimits | None, pages: str) -> _Result:
    mime = media_type(data)
    try:
        if mime == "application/pdf":
            return load_pdf(data, name, limits, pages)
        if is_office(name, data):
            return LoadedMedia((), office_markdown(data, name))
        if mime is None:
            return f"{name} is not a PNG, JPEG, GIF, WebP, TIFF, BMP or PDF file. Convert it."
        if pages:
            return f"{name} is an image, and only a PDF has pages. Leave `pages` out."
        if limits and not limits.images:
            return f"{name} is an image, and {limits.name} takes none. Use a model that does."
        return load_image(data, mime, name)
    except MediaError as error:
        return str(error)
