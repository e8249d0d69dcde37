"""An image file less all that is not its picture: EXIF, XMP, text, profiles and trailing bytes.

The parts that draw it are listed, so an unknown part is left out. No pixel is encoded again.
"""

import re
from collections.abc import Iterator

_PNG_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"IDAT", b"IEND")
_WEBP_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH")
_WEBP_ALPHA = 0x10  # the other flags announce chunks that are left out
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # of a segment, or of the end
_JPEG_END, _JPEG_SCAN, _JPEG_APPLICATIONS = 0xD9, 0xDA, 0xE0
# JFIF's and Adobe's headers, with no thumbnail, say how the colours are encoded.
_JPEG_HEADERS = (b"\xff\xe0\x00\x10JFIF\0", b"\xff\xee\x00\x0eAdobe")
_GIF_EXTENSION = re.compile(rb"\x21[\x01\xfe\xff]")  # text, a comment, or an application's data


def without_metadata(data: bytes, kind: str | None) -> bytes | None:
    """`data` is a sound, still image of Pillow's format `kind`. None if it must be drawn anew."""
    match kind:
        case "PNG":
            return b"".join(_png_parts(data))
        case "JPEG" | "MPO":
            return b"".join(_jpeg_parts(data))
        case "WEBP":
            body = b"".join(_webp_parts(data))
            return b"RIFF" + len(body).to_bytes(4, "little") + body
    return data if data.endswith(b"\0;") and not _GIF_EXTENSION.search(data) else None


def _png_parts(data: bytes) -> Iterator[bytes]:
    at, name = 8, b""
    yield data[:at]
    while at < len(data) and name != b"IEND":
        name, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        if name in _PNG_CHUNKS:
            yield data[at:end]
        at = end


def _jpeg_parts(data: bytes) -> Iterator[bytes]:
    at, in_scan = 2, False
    yield data[:at]
    while marker := _JPEG_MARKER.search(data, at):
        start, code = marker.start(), marker[0][1]
        if in_scan:
            yield data[at:start]
        if code == _JPEG_END:
            yield marker[0]
            return
        at, in_scan = start + 2 + int.from_bytes(data[start + 2 : start + 4]), code == _JPEG_SCAN
        if code < _JPEG_APPLICATIONS or data.startswith(_JPEG_HEADERS, start):
            yield data[start:at]
    yield data[at:]


def _webp_parts(data: bytes) -> Iterator[bytes]:
    at, last = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    yield b"WEBP"
    while at < last:
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        chunk = data[at : (at := at + 8 + size + size % 2)]
        if chunk.startswith(b"VP8X"):
            yield chunk[:8] + bytes([chunk[8] & _WEBP_ALPHA]) + chunk[9:]
        elif chunk.startswith(_WEBP_CHUNKS):
            yield chunk
