"""An image leaves here whole, upright, still, and small enough for every provider.

It carries no metadata. One that is all of the rest already is not encoded again.
"""

from __future__ import annotations

import io
import logging
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from ..values.messages import LoadedMedia, Upload
from .errors import MediaError
from .image_metadata import without_metadata

if TYPE_CHECKING:
    from PIL.Image import Image

# Anthropic's limits are the tightest: 5 MB of base64, and this edge once a request has 20 images.
MAX_IMAGE_BYTES = 3_750_000
MAX_EDGE = 2000
MAX_PIXELS = 64_000_000  # decoded at once
PIXELS_PER_TOKEN = 750
MIN_TOKENS = 85

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP")
_CONVERTED = ("image/tiff", "image/bmp")  # no provider takes these
_JPEG_QUALITIES = (85, 60, 30)

logging.getLogger("PIL").addHandler(logging.NullHandler())  # or its errors are printed


def load_image(data: bytes, mime: str, name: str) -> LoadedMedia:
    from PIL import Image

    # A warning about odd metadata would be printed over the screen.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if mime == "image/tiff":
        _silence_libtiff()
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            return _fitted(image, data, mime, name)
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(name) from error
    except (
        OSError,
        SyntaxError,
        ValueError,
        EOFError,
        TypeError,
        KeyError,
        OverflowError,
    ) as error:
        raise MediaError(f"{name} is a damaged image. Save or download it again.") from error


def encode(image: Image, name: str, lossless: bool, limit: int = MAX_IMAGE_BYTES) -> Upload:
    """An image as the bytes to send.

    A PNG keeps text sharp, so a JPEG is used only for a photograph or to fit `limit`.
    """
    if lossless and len(data := _saved(image, "PNG", compress_level=3)) <= limit:
        return Upload.of(data, "image/png", name, _tokens(image))
    opaque = _on_white(image)
    for quality in _JPEG_QUALITIES:
        if len(data := _saved(opaque, "JPEG", quality=quality)) <= limit:
            break
    return Upload.of(data, "image/jpeg", name, _tokens(image))


def _fitted(image: Image, data: bytes, mime: str, name: str) -> LoadedMedia:
    from PIL import ExifTags

    note = f"{name} is a {image.width}×{image.height} image"
    small = max(image.size) <= MAX_EDGE and len(data) <= MAX_IMAGE_BYTES
    # A phone's JPEG may hold a second picture, such as a depth map, which is no animation.
    moving = mime != "image/jpeg" and getattr(image, "is_animated", False)
    _decode(image, name)
    upright = image.getexif().get(ExifTags.Base.Orientation) not in range(2, 9)
    fit = small and upright and not moving and image.mode != "CMYK" and mime not in _CONVERTED
    if fit and (bare := without_metadata(data, image.format)):
        return LoadedMedia((Upload.of(bare, mime, name, _tokens(image)),), f"{note}.")
    shrunk = _shrunk(image)
    first = "page" if mime == "image/tiff" else "frame of the animation"
    cut = f"Only the first {first} is shown." if moving else ""
    text = f"{note}, shown at {shrunk.width}×{shrunk.height}. {cut}".strip()
    return LoadedMedia((encode(shrunk, name, lossless=mime != "image/jpeg"),), text, cut)


def _decode(image: Image, name: str) -> None:
    """Decode the whole image. Find damage now: a server would refuse the whole request for it."""
    scale = min(1, MAX_EDGE / max(image.size))
    image.draft(None, (round(image.width * scale) or 1, round(image.height * scale) or 1))
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels(name)
    image.load()


def _shrunk(image: Image) -> Image:
    from PIL import ImageOps

    if image.mode == "I;16" and image.format == "PNG":  # converting would clip it to white
        image = image.point(lambda value: value / 256)
    elif image.mode.startswith(("I", "F")):
        image = _stretched(image.convert("F"))
    if image.mode not in ("RGB", "RGBA", "L"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((MAX_EDGE, MAX_EDGE))
    return ImageOps.exif_transpose(image)


def _stretched(image: Image) -> Image:
    """Measurements, which have no set range, as greys from the least to the greatest."""
    low, high = cast(tuple[float, float], image.getextrema())
    return image.point(lambda value: (value - low) * (255 / ((high - low) or 1))).convert("L")


def _silence_libtiff() -> None:
    """It prints its errors over the screen, and Pillow has no switch for that."""
    import ctypes

    from PIL import _imaging

    with suppress(OSError, AttributeError):
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


def _on_white(image: Image) -> Image:
    from PIL import Image

    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _saved(image: Image, kind: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return without_metadata(buffer.getvalue(), kind) or b""  # Pillow copies comments and profiles


def _tokens(image: Image) -> int:
    return max(MIN_TOKENS, image.width * image.height // PIXELS_PER_TOKEN)


def _too_many_pixels(name: str) -> MediaError:
    return MediaError(f"{name} has over {MAX_PIXELS // 10**6} megapixels. Use a smaller copy.")
